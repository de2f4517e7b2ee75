// Package layout owns batches that are planned beforehand: which node each moved pod is meant for, and which nodes an
// optimization has settled. The executor, its simulations and the placement webhook share these rules, and so agree.
package layout

import (
	"cmp"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// Key is what a pod has in common with its replacement, and what a Destination counts it by. The pods of a
// StatefulSet or a database's operator are not interchangeable, since each has its own volumes.
func Key(pod *corev1.Pod) string {
	owner := lo.FromPtr(metav1.GetControllerOfNoCopy(pod))
	hasClaim := slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
	if owner.Kind == "StatefulSet" || (hasClaim && owner.Kind != "ReplicaSet" && owner.Kind != "Job") {
		return string(owner.UID) + "/" + pod.Name
	}
	return string(owner.UID)
}

// Of returns the layout of the run's open batch, or nil.
func Of(run *v1alpha1.NodeRetirement) *v1alpha1.BatchLayout {
	if run.Status.Batch == nil || run.Status.Phase.Finished() {
		return nil
	}
	return run.Status.Batch.Layout
}

// Choose returns the one of the nodes that a pod should go to, or nil if it may run on none. All of them have a place
// left for its Key. siblings counts its controller's other pods by zone.
//
// A pod with a spread goes to the zone with the fewest siblings, the only order that the spread is sure to allow. Next
// comes spot, which leaves the other nodes to the pods of a floor.
func Choose(pod *corev1.Pod, nodes []*corev1.Node, siblings map[string]int) *corev1.Node {
	required := nodeaffinity.GetRequiredNodeAffinity(pod)
	nodes = lo.Filter(nodes, func(node *corev1.Node, _ int) bool {
		matches, _ := required.Match(node)
		return matches
	})
	if len(nodes) == 0 {
		return nil
	}
	offSpot := func(node *corev1.Node) int {
		return lo.Ternary(pools.CapacityType(node.Labels) == karpv1.CapacityTypeSpot, 0, 1)
	}
	return slices.MinFunc(nodes, func(a, b *corev1.Node) int {
		byZone := cmp.Compare(siblings[a.Labels[corev1.LabelTopologyZone]], siblings[b.Labels[corev1.LabelTopologyZone]])
		return cmp.Or(lo.Ternary(len(pod.Spec.TopologySpreadConstraints) > 0, byZone, 0), cmp.Compare(offSpot(a), offSpot(b)), byZone)
	})
}
