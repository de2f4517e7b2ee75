package simulation

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/resourcelist"
)

// omitFullNodes keeps from the scheduler the nodes that have room for none of the pods. It would try each pod on each
// of them, which is most of a large simulation. They stay if a pod's place depends on what runs on other nodes.
func (sc *scenario) omitFullNodes() {
	pods := slices.Concat(sc.pending, sc.moving)
	if slices.ContainsFunc(pods, dependsOnOtherPods) {
		return
	}
	least := resources.RequestsForPods(pods[0])
	for _, pod := range pods[1:] {
		requests := resources.RequestsForPods(pod)
		for name, quantity := range least {
			if requested := requests[name]; requested.Cmp(quantity) < 0 {
				least[name] = requested
			}
		}
	}
	var full []*state.StateNode
	sc.targets, full = lo.FilterReject(sc.targets, func(node *state.StateNode, _ int) bool { return resources.Fits(least, available(node)) })
	for _, node := range full {
		usage := sc.usageOf(node)
		usage.omitted = resources.MergeInto(usage.omitted, node.Capacity())
	}
}

func available(node *state.StateNode) corev1.ResourceList {
	return resourcelist.Subtract(node.Allocatable(), node.PodRequests())
}

func dependsOnOtherPods(pod *corev1.Pod) bool {
	affinity := lo.FromPtr(pod.Spec.Affinity)
	return len(pod.Spec.TopologySpreadConstraints) > 0 || affinity.PodAffinity != nil || affinity.PodAntiAffinity != nil
}
