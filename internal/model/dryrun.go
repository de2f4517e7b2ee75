package model

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/instant"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

const (
	// elsewhere is the node on which a dry run puts every pod that a simulation has found a place for.
	elsewhere = "(elsewhere)"
	// madeUp is in the name of each object that a dry run creates, and in that of no real one.
	madeUp = "#"
	// maxIdleSteps without progress end a dry run: what is left is blocked.
	maxIdleSteps = 6
)

// Scheduler is the real cluster's oracle, which can also suppose that a dry run's batches so far have happened.
type Scheduler interface {
	plan.Oracle
	// SupposeSelected takes these nodes to receive no pod.
	SupposeSelected([]*karpv1.NodeClaim)
	// SupposeLaunched takes the answer to this question to have been launched.
	SupposeLaunched(plan.Question)
	// SupposeGone takes this node to have left. Its pods keep the room that they would have found.
	SupposeGone(*karpv1.NodeClaim)
	// Late reports whether the dry run has had its time. It then plans all the remaining batches as one.
	Late() bool
	// Stopped reports whether its result is no longer wanted.
	Stopped() bool
}

// dryRun is one run played through on a model.
type dryRun struct {
	*Cluster
	name     string
	replaces bool
	oracle   *dryRunOracle
	batches  []*batch
	// victims holds the selected nodes' NodeClaims by name, and forced the detail of those that left only by force.
	victims map[string]*karpv1.NodeClaim
	forced  map[string]v1alpha1.NodeDetail
	// original holds the pods that each node has in the real cluster.
	original map[string][]*corev1.Pod
}

// batch is nodes that left together.
type batch struct {
	startedAt time.Time
	claims    []*karpv1.NodeClaim
	launches  []plan.NewNode
}

// DryRun plays the snapshot's run through, and returns its status with the plan. The status is not final if the
// cluster is not fit to be simulated yet.
func DryRun(s plan.Snapshot, scheduler Scheduler) v1alpha1.NodeRetirementStatus {
	d := &dryRun{name: s.Name, forced: map[string]v1alpha1.NodeDetail{}, replaces: s.Run.Spec.Mode != v1alpha1.ModeRemove, oracle: newDryRunOracle(scheduler, s.Run.Spec.Mode)}
	d.Cluster = New(s, d.oracle)
	d.oracle.cluster, d.original = d.Cluster, lo.GroupBy(s.Pods, func(pod *corev1.Pod) string { return pod.Spec.NodeName })
	d.separator = madeUp
	d.withoutWaits(s.Run)

	before := d.Snapshot(d.name, plan.Memory{})
	selected := *plan.Decide(&before, d.oracle).Status
	run := s.Run.DeepCopy()
	run.Status = *selected.DeepCopy()
	switch {
	case selected.Optimization != nil:
		// The search has laid out every batch, from the nodes that the gates let go.
		plan.PreviewOptimization(before, &run.Status)
		run.Status.Phase, run.Status.FinishedAt = v1alpha1.RetirementSucceeded, new(metav1.NewTime(before.Now))
	case selected.StartedAt != nil:
		d.SetStatus(d.name, plan.Result{Status: &selected})
		d.victims = lo.SliceToMap(selected.Victims, func(name string) (string, *karpv1.NodeClaim) {
			if node, unmanaged := strings.CutPrefix(name, v1alpha1.UnmanagedPrefix); unmanaged {
				return name, plan.StandIn(d.Nodes.Named(node))
			}
			return name, d.Claims.Named(name)
		})
		scheduler.SupposeSelected(lo.Values(d.victims))
		d.play()
		d.report(&run.Status, before)
	}
	run.Status.Conditions, run.Status.Health, run.Status.Canary = s.Run.Status.DeepCopy().Conditions, nil, nil
	plan.SetConditions(run, s.Now)
	return run.Status
}

// withoutWaits puts the run into the model, less all that changes when its batches go and not what is in them.
func (d *dryRun) withoutWaits(run *v1alpha1.NodeRetirement) {
	run = run.DeepCopy()
	run.Status = v1alpha1.NodeRetirementStatus{}
	run.Spec.Hooks, run.Spec.StartBatchesWithin, run.Spec.DrainTimeout = nil, "", lo.Ternary[v1alpha1.Duration](run.Spec.ForceDrain, "0s", "")
	run.Spec.Soak, run.Spec.CanaryApproval = "", false
	maps.DeleteFunc(d.Runs, func(_ types.NamespacedName, other *v1alpha1.NodeRetirement) bool {
		return run.Origin() != "" && other.NodePoolUID() == run.NodePoolUID() && !other.Status.Phase.Finished()
	})
	d.Runs.Put(run)
	for name, pool := range d.Facts.Pools {
		policy := *pool.Policy
		policy.Cooldown, pool.Policy = 0, &policy
		pool.NodePool = withBudgets(pool.NodePool, lo.FilterMap(pool.Spec.Disruption.Budgets, func(b karpv1.Budget, _ int) (karpv1.Budget, bool) {
			active, err := b.IsActive(instant.Clock(d.Now))
			return karpv1.Budget{Nodes: lo.Ternary(err == nil, b.Nodes, "0"), Reasons: b.Reasons}, active || err != nil
		}))
		if pools.Closes(run) && name == run.Spec.Scope.NodePoolName {
			pool.Verdict.State = lo.Ternary(run.Origin() == v1alpha1.OriginDisable, settings.Disabled, settings.Decommissioning)
		}
		d.Facts.Pools[name] = pool
	}
}

func withBudgets(pool *karpv1.NodePool, budgets []karpv1.Budget) *karpv1.NodePool {
	changed := *pool
	changed.Spec.Disruption.Budgets = budgets
	return &changed
}

func (d *dryRun) play() {
	d.Nodes.Put(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: elsewhere}})
	var memory plan.Memory
	late := false
	for idle := 0; idle < maxIdleSteps && !d.Runs.Named(d.name).Status.Phase.Finished() && d.oracle.unknown == nil && !d.oracle.Stopped(); idle++ {
		if !late && d.oracle.Late() {
			late = true
			d.allAtOnce()
		}
		s, tried, pods := d.Snapshot(d.name, memory), len(d.oracle.tried), d.oracle.created
		result := plan.Decide(&s, d.oracle)
		d.SetStatus(d.name, result)
		var outcomes []plan.Outcome
		for _, action := range result.Actions {
			d.note(action, result.Status)
			if outcome, done := d.Apply(d.name, action); done {
				outcomes = append(outcomes, outcome)
			}
		}
		result.Record(outcomes, s.Now, s.APINow)
		memory = result.Memory
		d.Tick(time.Second)
		if len(d.oracle.tried) > tried || d.oracle.created > pods || lo.SomeBy(outcomes, func(o plan.Outcome) bool { return o.Verb == plan.Delete }) {
			idle = 0
		}
	}
}

// allAtOnce lifts the batch size, and the budgets that allow any node at all.
func (d *dryRun) allAtOnce() {
	d.Runs.Edit(d.Runs.Named(d.name), func(run *v1alpha1.NodeRetirement) {
		run.Spec.BatchSize, run.Status.BatchSize = new(intstr.FromString("100%")), int32(len(run.Status.Victims))
	})
	for name, pool := range d.Facts.Pools {
		pool.NodePool = withBudgets(pool.NodePool, lo.Filter(pool.Spec.Disruption.Budgets, func(b karpv1.Budget, _ int) bool {
			return strings.TrimSuffix(b.Nodes, "%") == "0"
		}))
		d.Facts.Pools[name] = pool
	}
}

// note adds an action to the batch that the status shows.
func (d *dryRun) note(action plan.Action, status *v1alpha1.NodeRetirementStatus) {
	op := action.Operation()
	if op.Verb == plan.Evict {
		d.oracle.leaves(action.(plan.Eviction).Pod)
	}
	if op.Verb != plan.Launch && op.Verb != plan.Delete {
		return
	}
	if startedAt := lo.FromPtr(status.Batch).StartedAt.Time; len(d.batches) == 0 || !d.batches[len(d.batches)-1].startedAt.Equal(startedAt) {
		d.batches = append(d.batches, &batch{startedAt: startedAt})
	}
	b := d.batches[len(d.batches)-1]
	if launching, ok := action.(plan.Launching); ok {
		for _, q := range launching.Questions {
			b.launches = append(b.launches, d.oracle.answerTo(q).Launches...)
		}
		return
	}
	claim := d.victims[op.Subject]
	if claim == nil {
		return // It joined the pool in the model.
	}
	if detail, ok := lo.Find(status.Nodes, func(detail v1alpha1.NodeDetail) bool { return detail.NodeClaim == claim.Name }); ok && len(detail.Blockers) > 0 {
		d.forced[claim.Name] = detail
	}
	b.claims = append(b.claims, claim)
	d.oracle.deleted(claim, d.podsOf(claim))
}

// nameOf is the name of the NodeClaim's Node, if it has one.
func nameOf(claim *karpv1.NodeClaim) string {
	return cmp.Or(claim.Status.NodeName, strings.TrimPrefix(claim.Name, v1alpha1.UnmanagedPrefix))
}

func (d *dryRun) podsOf(claim *karpv1.NodeClaim) []*corev1.Pod {
	return lo.Filter(d.original[nameOf(claim)], func(pod *corev1.Pod, _ int) bool { return podutils.IsReschedulable(pod) })
}
