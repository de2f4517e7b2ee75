package simulation

import (
	"context"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/resourcelist"
)

// Pending pods, and those of nodes that are leaving already, get to the room on existing nodes before a plan's pods do.
// The provisioner launches nothing for a pod that it sees room for, so a plan that took that room would be a node short.

// solveAfterOthers places all the pods, and gives the plan's only the room that the others leave.
func (sc *scenario) solveAfterOthers(ctx context.Context) (scheduling.Results, error) {
	together := func() (scheduling.Results, error) {
		return sc.solveWithin(ctx, slices.Concat(sc.pending, sc.moving), (*poolUsage).replacementLimits)
	}
	results, err := together()
	if err != nil {
		return results, err
	}
	others := slices.DeleteFunc(slices.Concat(sc.pending, sc.moving), sc.plannedFor)
	hosted := hostedPods(results)
	if !slices.ContainsFunc(hosted, sc.plannedFor) || uids(hosted).IsSuperset(uids(others)) {
		return results, nil
	}
	alone, err := sc.solve(ctx, others, sc.targets, nil)
	if err != nil || uids(hosted).IsSuperset(uids(hostedPods(alone))) {
		return results, err
	}
	// The scheduler knows nothing of a booked pod but its requests, so it could not keep another away from it.
	if slices.ContainsFunc(slices.Concat(sc.pending, sc.moving), func(pod *corev1.Pod) bool { return lo.FromPtr(pod.Spec.Affinity).PodAntiAffinity != nil }) {
		for _, node := range alone.ExistingNodes {
			if len(node.Pods) > 0 {
				setAllocatable(node.StateNode, nil)
			}
		}
	}
	sc.book(alone)
	return together()
}

// book takes the pods that have a place on existing nodes out of the scenario, together with the room that they use.
func (sc *scenario) book(results scheduling.Results) {
	sc.targets = nil
	for _, node := range results.ExistingNodes {
		if len(node.Pods) > 0 {
			setAllocatable(node.StateNode, resourcelist.Subtract(node.Allocatable(), resources.RequestsForPods(node.Pods...)))
		}
		sc.targets = append(sc.targets, node.StateNode)
	}
	booked := uids(hostedPods(results))
	isBooked := func(pod *corev1.Pod, _ int) bool { return booked.Has(pod.UID) }
	sc.pending, sc.moving = lo.Reject(sc.pending, isBooked), lo.Reject(sc.moving, isBooked)
}

// hostedPods are those that have a place on existing nodes.
func hostedPods(results scheduling.Results) []*corev1.Pod {
	return lo.FlatMap(results.ExistingNodes, func(node *scheduling.ExistingNode, _ int) []*corev1.Pod { return node.Pods })
}
