package simulation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/state"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// cordonTaint is what a cordon brings, with a delay. A spread that honours taints leaves out the nodes that have it.
var cordonTaint = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

func victimOrCordoned(node *state.StateNode) bool {
	if node.NodeClaim != nil && node.NodeClaim.Labels[v1alpha1.RetirementLabel] != "" {
		return true
	}
	return node.Node != nil && (node.Node.Labels[v1alpha1.RetirementLabel] != "" || node.Node.Spec.Unschedulable)
}

// shield returns a copy of the node with no room, which no toleration gets past. It still counts against its pool's
// limits, and for topology just as kube-scheduler counts a cordoned node.
func (sc *scenario) shield(node *state.StateNode) *state.StateNode {
	node = withoutPods(node)
	setAllocatable(node, nil)
	if node.Node != nil {
		node.Node.Spec.Taints = append(slices.Clip(node.Node.Spec.Taints), cordonTaint)
		sc.view.cordoned.Insert(node.Node.Name)
	}
	return node
}

// setAllocatable edits both objects, since the NodeClaim stands in for whatever a booting Node does not report.
func setAllocatable(node *state.StateNode, allocatable corev1.ResourceList) {
	if node.Node != nil {
		node.Node.Status.Allocatable = allocatable
	}
	if node.NodeClaim != nil {
		node.NodeClaim.Status.Allocatable = allocatable
	}
}
