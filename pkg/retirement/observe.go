package retirement

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	crcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	nodeclaimutils "sigs.k8s.io/karpenter/pkg/utils/nodeclaim"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func (c *Controller) openStores(ctx context.Context, informers crcache.Informers) error {
	var errs [3]error
	c.pods, errs[0] = fetch.Store(ctx, informers, &corev1.Pod{})
	c.nodes, errs[1] = fetch.Store(ctx, informers, &corev1.Node{})
	c.claims, errs[2] = fetch.Store(ctx, informers, &karpv1.NodeClaim{})
	return errors.Join(errs[:]...)
}

// observe reads the cluster from the cache. For a run that has ended and left no mark it reads next to nothing.
func (c *Controller) observe(ctx context.Context, name string, run *v1alpha1.NodeRetirement, memory plan.Memory) (plan.Snapshot, error) {
	s := plan.Snapshot{Now: c.deps.Clock.Now(), APINow: c.deps.StockClock.Now(), Name: name, Run: run, Memory: memory}
	s.Self, s.TerminateOff, s.Steering = c.deps.Self, c.deps.Groups == nil, c.deps.Steering
	if run == nil || run.Status.Phase.Finished() {
		policies, err := fetch.All[*v1alpha1.RebalancePolicy](ctx, c.deps.Client, &v1alpha1.RebalancePolicyList{})
		s.Policies = sets.New(lo.Map(policies, func(policy *v1alpha1.RebalancePolicy, _ int) string { return policy.Name })...)
		if marked, markErr := c.hasMarks(ctx, name); err != nil || !marked {
			return s, errors.Join(err, markErr)
		}
	}
	if err := errors.Join(c.observeNodes(ctx, &s), c.observeWorkloads(ctx, &s), c.observePools(ctx, &s)); err != nil {
		return s, err
	}
	if run == nil || run.Status.Phase.Finished() {
		return s, nil
	}
	return s, c.observeEquipment(ctx, &s)
}

func (c *Controller) hasMarks(ctx context.Context, run string) (bool, error) {
	for label, kinds := range map[string][]client.ObjectList{
		v1alpha1.RetirementLabel:  {&karpv1.NodeClaimList{}, &corev1.NodeList{}},
		v1alpha1.ReplacementLabel: {&karpv1.NodeClaimList{}, &corev1.NodeList{}},
		v1alpha1.DetachedLabel:    {&corev1.PodList{}},
	} {
		for _, list := range kinds {
			if err := c.deps.Client.List(ctx, list, client.MatchingLabels{label: run}, client.UnsafeDisableDeepCopy); err != nil {
				return false, fmt.Errorf("looking for marks, %w", err)
			}
			if meta.LenList(list) > 0 {
				return true, nil
			}
		}
	}
	return false, nil
}

func (c *Controller) observeNodes(ctx context.Context, s *plan.Snapshot) error {
	var errs [2]error
	cache := c.deps.Client
	s.Runs, errs[0] = fetch.All[*v1alpha1.NodeRetirement](ctx, cache, &v1alpha1.NodeRetirementList{})
	s.Claims, s.Nodes = fetch.Stored[*karpv1.NodeClaim](c.claims), fetch.Stored[*corev1.Node](c.nodes)
	s.Attachments, errs[1] = fetch.All[*storagev1.VolumeAttachment](ctx, cache, &storagev1.VolumeAttachmentList{})
	s.Claims = slices.DeleteFunc(s.Claims, func(claim *karpv1.NodeClaim) bool { return !nodeclaimutils.IsManaged(claim, c.deps.Provider) })
	s.Disrupting = c.disrupting(s.Claims)
	return errors.Join(errs[:]...)
}

func (c *Controller) disrupting(claims []*karpv1.NodeClaim) sets.Set[string] {
	return sets.New(lo.FilterMap(claims, func(claim *karpv1.NodeClaim, _ int) (string, bool) {
		return claim.Status.ProviderID, c.deps.Disrupting(claim.Status.ProviderID)
	})...)
}

func (c *Controller) observeWorkloads(ctx context.Context, s *plan.Snapshot) error {
	var errs [4]error
	cache := c.deps.Client
	s.Pods = fetch.Stored[*corev1.Pod](c.pods)
	s.Budgets, errs[0] = fetch.Budgets(ctx, cache)
	s.Volumes, errs[1] = fetch.All[*corev1.PersistentVolume](ctx, cache, &corev1.PersistentVolumeList{})
	s.VolumeClaims, errs[2] = fetch.All[*corev1.PersistentVolumeClaim](ctx, cache, &corev1.PersistentVolumeClaimList{})
	s.Owners, errs[3] = fetch.Index(ctx, cache, []client.ObjectList{&appsv1.DeploymentList{}, &appsv1.ReplicaSetList{}, &appsv1.StatefulSetList{}, &appsv1.DaemonSetList{}})
	// A nomination alone says little: the provisioner also nominates for the pods of a batch that was given up.
	s.Awaited = sets.New[string]()
	for _, pod := range s.Pods {
		if pod.Spec.NodeName == "" {
			s.Awaited.Insert(c.deps.Cluster.PodNodeClaimMapping(client.ObjectKeyFromObject(pod)))
		}
	}
	return errors.Join(errs[:]...)
}

func (c *Controller) observePools(ctx context.Context, s *plan.Snapshot) error {
	nodePools, err := fetch.All[*karpv1.NodePool](ctx, c.deps.Client, &karpv1.NodePoolList{})
	if err != nil {
		return err
	}
	states, err := fetch.All[*v1alpha1.PoolState](ctx, c.deps.Client, &v1alpha1.PoolStateList{})
	if err != nil {
		return err
	}
	if s.Pauses, err = fetch.Pauses(ctx, c.deps.Client); err != nil {
		return err
	}
	records := lo.SliceToMap(states, func(state *v1alpha1.PoolState) (types.UID, *v1alpha1.Pacing) {
		return state.Spec.NodePoolUID, &state.Status.Pacing
	})
	s.Pools = map[string]plan.Pool{}
	for _, nodePool := range append(nodePools, &karpv1.NodePool{}) {
		if s.Pools[nodePool.Name], err = c.resolve(ctx, nodePool, records[nodePool.UID]); err != nil {
			return err
		}
	}
	return nil
}

func (c *Controller) resolve(ctx context.Context, nodePool *karpv1.NodePool, record *v1alpha1.Pacing) (plan.Pool, error) {
	policy, err := c.deps.Settings.Policy(ctx, nodePool)
	if err != nil {
		return plan.Pool{}, err
	}
	return plan.Pool{NodePool: nodePool, Policy: policy, Verdict: policy.At(nodePool, c.deps.Clock.Now()), Pacing: record}, nil
}

// observeEquipment finds out whether this installation can do what the run asks for.
func (c *Controller) observeEquipment(ctx context.Context, s *plan.Snapshot) (err error) {
	owner, pooled := s.Pools[s.Run.Spec.Scope.NodePoolName]
	var wanted *v1alpha1.Hooks
	switch {
	case s.Run.Origin() == v1alpha1.OriginRollout && pooled && s.Run.Status.Batch == nil:
		wanted = &v1alpha1.Hooks{Check: owner.Policy.Rollout.CheckHook}
	case s.Run.Status.StartedAt == nil:
		wanted = s.Run.Spec.Hooks
	}
	if s.HookProblem, err = c.deps.Hooks.Check(ctx, wanted); err != nil {
		return err
	}
	if s.Run.Spec.Surge || (pooled && owner.Policy.Surge) {
		allowed, err := c.podPatch.Allowed(ctx, c.deps.Client.Client, s.Now)
		s.SurgeDenied = !allowed
		return err
	}
	return nil
}
