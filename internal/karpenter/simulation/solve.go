package simulation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	karpscheduling "sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/resourcelist"
)

var errNodeLimit = errors.New("a new node for it would exceed its NodePool's limits.nodes")

// scheduler returns Karpenter's for these pods, with its copies of the targets. ctx must hold the view.
func (sc *scenario) scheduler(ctx context.Context, pods []*corev1.Pod, targets []*state.StateNode) (*scheduling.Scheduler, []*scheduling.ExistingNode, error) {
	opts := []scheduling.Options{scheduling.MinValuesPolicy(options.FromContext(ctx).MinValuesPolicy)}
	if options.FromContext(ctx).PreferencePolicy == options.PreferencePolicyIgnore {
		opts = append(opts, scheduling.IgnorePreferences)
	}
	// The scheduler books host ports and volumes on its nodes. While it is built, it may also lower their allocatable room.
	nodes := copies(targets)
	for _, node := range nodes {
		setAllocatable(node, node.Allocatable().DeepCopy())
	}
	scheduler, err := sc.provisioner.NewScheduler(ctx, pods, nodes, uids(sc.moving).Intersection(uids(pods)), opts...)
	if err != nil {
		return nil, nil, fmt.Errorf("creating scheduler, %w", err)
	}
	for i, node := range nodes {
		shareObjects(node, targets[i])
	}
	// It shows its nodes only in a result.
	empty, err := scheduler.Solve(ctx, nil)
	return scheduler, empty.ExistingNodes, err
}

// solve asks Karpenter's scheduler to place the pods on the targets, or on new nodes of the pools.
func (sc *scenario) solve(ctx context.Context, pods []*corev1.Pod, targets []*state.StateNode, pools []karpv1.NodePool) (scheduling.Results, error) {
	ctx = sc.view.with(pools).into(ctx)
	scheduler, nodes, err := sc.scheduler(ctx, pods, targets)
	if err != nil {
		return scheduling.Results{}, err
	}
	results, err := scheduler.Solve(ctx, sc.firstFit(ctx, nodes, pods))
	if err != nil {
		return scheduling.Results{}, fmt.Errorf("simulating scheduling, %w", err)
	}
	for _, claim := range results.NewNodeClaims {
		maps.DeleteFunc(claim.Requirements, avoidsRestrictedLabel)
	}
	return results.TruncateInstanceTypes(ctx, scheduling.MaxInstanceTypes), nil
}

// avoidsRestrictedLabel picks out the requirements of pods that the API server refuses in a NodeClaim, and that a new
// node meets by not having the label.
func avoidsRestrictedLabel(key string, requirement *karpscheduling.Requirement) bool {
	operator := requirement.Operator()
	return (operator == corev1.NodeSelectorOpNotIn || operator == corev1.NodeSelectorOpDoesNotExist) && karpv1.IsRestrictedLabel(key) != nil
}

// solveWithin places the pods so that no pool's targets and new nodes together exceed what limitsOf gives for it.
func (sc *scenario) solveWithin(ctx context.Context, pods []*corev1.Pod, limitsOf func(*poolUsage) corev1.ResourceList) (scheduling.Results, error) {
	results, err := sc.solve(ctx, pods, sc.targets, sc.limitedTo(limitsOf))
	if err != nil {
		return results, err
	}
	// The scheduler holds the existing nodes against limits.nodes, but not the ones that it adds.
	for name, claims := range byPool(results.NewNodeClaims) {
		usage := sc.pools[name]
		room, limited := resourcelist.Subtract(limitsOf(usage), usage.staying)[resources.Node]
		if !limited {
			continue
		}
		slices.SortStableFunc(claims, func(a, b *scheduling.NodeClaim) int { return len(b.Pods) - len(a.Pods) })
		surplus := lo.Drop(claims, max(int(room.Value()), 0))
		results.NewNodeClaims = lo.Without(results.NewNodeClaims, surplus...)
		for _, pod := range podsOf(surplus) {
			results.PodErrors[pod] = errNodeLimit
		}
	}
	return results, nil
}

// limitedTo returns the pools with these limits, less what the nodes that the scheduler is not shown use of them.
func (sc *scenario) limitedTo(limitsOf func(*poolUsage) corev1.ResourceList) []karpv1.NodePool {
	return lo.MapToSlice(sc.pools, func(_ string, usage *poolUsage) karpv1.NodePool {
		pool := *usage.NodePool
		pool.Spec.Limits = karpv1.Limits(resourcelist.Subtract(limitsOf(usage), usage.omitted))
		return pool
	})
}

// launches returns the new nodes that the plan has to provide.
func (sc *scenario) launches(results scheduling.Results) []*scheduling.NodeClaim {
	return lo.Filter(results.NewNodeClaims, func(claim *scheduling.NodeClaim, _ int) bool {
		return slices.ContainsFunc(claim.Pods, sc.plannedFor)
	})
}

// unplaced returns the pods that the plan has to provide for and that got no place.
func (sc *scenario) unplaced(results scheduling.Results) []*corev1.Pod {
	return lo.Filter(lo.Keys(results.PodErrors), func(pod *corev1.Pod, _ int) bool { return sc.plannedFor(pod) })
}

func byPool(claims []*scheduling.NodeClaim) map[string][]*scheduling.NodeClaim {
	return lo.GroupBy(claims, func(claim *scheduling.NodeClaim) string { return claim.NodePoolName })
}

func podsOf(claims []*scheduling.NodeClaim) []*corev1.Pod {
	return lo.FlatMap(claims, func(claim *scheduling.NodeClaim, _ int) []*corev1.Pod { return claim.Pods })
}
