package report

import (
	"context"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/due"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// clusterState is all that can block a node from outside it.
type clusterState struct {
	plan.Snapshot
	// down is the controller's namespace if it is not running.
	down string
	// allClaims are the NodeClaims of every pool. They are read only if a remedy may free other pools too: under
	// maintenance or a pause, or while a pool is closed.
	allClaims []*karpv1.NodeClaim
}

// add puts nodes into the snapshot, unless it has them.
func (s *clusterState) add(machines []*Machine) {
	for _, m := range machines {
		s.Claims, s.Nodes, s.Pods = append(s.Claims, m.Claim), append(s.Nodes, m.Node), append(s.Pods, m.Pods...)
	}
	s.Claims, s.Nodes = lo.UniqBy(lo.Compact(s.Claims), (*karpv1.NodeClaim).GetName), lo.UniqBy(lo.Compact(s.Nodes), (*corev1.Node).GetName)
}

func (s *clusterState) setPools(found []Pool) {
	s.Pools = map[string]plan.Pool{"": {NodePool: &karpv1.NodePool{}, Policy: &settings.Policy{}}}
	for _, pool := range found {
		s.Pools[pool.Name] = planPool(pool, s.Now)
		if s.Pools[pool.Name].Policy.Maintenance { // It is the cluster's setting, so it blocks a node that has no pool too.
			s.Pools[""].Policy.Maintenance = true
		}
	}
}

func planPool(pool Pool, now time.Time) plan.Pool {
	policy := pool.Policy()
	return plan.Pool{NodePool: pool.NodePool, Policy: policy, Verdict: policy.At(pool.NodePool, now), Pacing: &pool.State.Pacing}
}

// poolsToRead names the pools of the snapshot's nodes, and those that roll out before them.
func (s clusterState) poolsToRead() []string {
	policies := lo.MapValues(s.Pools, func(pool plan.Pool, _ string) *settings.Policy { return pool.Policy })
	own := lo.Uniq(lo.Compact(lo.Map(s.Claims, func(claim *karpv1.NodeClaim, _ int) string { return pools.NameOf(claim) })))
	return lo.Union(own, lo.FlatMap(own, func(name string, _ int) []string {
		before, _ := lo.FromPtr(policies[name]).Rollout.Predecessors(name, policies) // A gate reports an invalid setting.
		return before
	}))
}

// due says why a node's pool would replace it with a rollout, if it would.
func (s clusterState) due(m *Machine) due.Reason {
	pool, ok := s.Pools[pools.NameOf(m.Claim)]
	if !ok {
		return ""
	}
	return due.For(pool.NodePool, pool.Policy.Rollout).Judge(m.Claim, m.Node, s.APINow).Reason
}

// claimsOf returns those of a pool's NodeClaims that have been read.
func (s clusterState) claimsOf(pool string) []*karpv1.NodeClaim {
	return lo.Filter(s.Claims, func(claim *karpv1.NodeClaim, _ int) bool { return pools.NameOf(claim) == pool })
}

// activeRun returns nil unless a run has this name and has not ended.
func (s clusterState) activeRun(name string) *v1alpha1.NodeRetirement {
	run, _ := lo.Find(s.Runs, func(run *v1alpha1.NodeRetirement) bool { return run.Name == name && !run.Status.Phase.Finished() })
	return run
}

// observe reads what it can, and reports whether that was everything.
func (r *Reader) observe(ctx context.Context, m *Meta, machines []*Machine) (clusterState, bool) {
	s := clusterState{Snapshot: plan.Snapshot{Now: r.Clock.Now(), APINow: r.Clock.Now()}}
	complete := true
	read := func(source string, err error) { complete = m.Read(source, err) && complete }
	read("the pods", r.ReadPods(ctx, machines))
	s.add(machines)
	var err error
	s.Budgets, err = fetch.Budgets(ctx, r.Client)
	read("the PodDisruptionBudgets", err)
	runs, err := r.retirements(ctx)
	read("the runs", err)
	s.Runs = lo.ToSlicePtr(runs)
	found, err := r.Pools(ctx, m, "")
	read("the pools", err)
	s.setPools(found)
	s.Pauses, err = fetch.Pauses(ctx, r.Client)
	read("the pauses", err)
	for _, name := range s.poolsToRead() {
		siblings, err := r.Machines(ctx, name)
		read("the NodeClaims", err)
		s.add(siblings)
	}
	closed := lo.SomeBy(lo.Values(s.Pools), func(pool plan.Pool) bool { return !pool.Verdict.Open() })
	if closed || s.Pools[""].Policy.Maintenance || len(s.Pauses.InForce(s.Now)) > 0 {
		s.allClaims, err = fetch.ListClaims(ctx, r.Client)
		read("the NodeClaims", err)
	}
	owners := fetch.NewOwners(r.Client)
	for _, pod := range s.Pods {
		if _, err := owners.Of(ctx, pod); err != nil {
			read("the pods' owners", err)
			break
		}
	}
	s.Owners = owners.Read
	s.Volumes, err = fetch.All[*corev1.PersistentVolume](ctx, r.Client, &corev1.PersistentVolumeList{})
	if read("the PersistentVolumes", err); len(s.Volumes) > 0 {
		s.VolumeClaims, err = fetch.All[*corev1.PersistentVolumeClaim](ctx, r.Client, &corev1.PersistentVolumeClaimList{})
		read("the PersistentVolumeClaims", err)
	}
	if slices.ContainsFunc(machines, (*Machine).Leaving) {
		s.Attachments, err = fetch.All[*storagev1.VolumeAttachment](ctx, r.Client, &storagev1.VolumeAttachmentList{})
		read("the VolumeAttachments", err)
	}
	if controller := r.Controller(ctx, m); controller.State == Down {
		s.down = controller.Namespace
	}
	return s, complete
}
