package layout

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	maxWeight = 100
	// outweigh is how many times a steered pod repeats its preference for a node, if it has preferences of its own.
	outweigh = 4
	// maxFallbacks keeps a pod's preferences few.
	maxFallbacks = 6
)

// Mark is the value of v1alpha1.SteeredToAnnotation for a pod that a layout sends to a node.
func Mark(l *v1alpha1.BatchLayout, node string) string { return l.ID + "/" + node }

// Steer has a new pod prefer a node. It requires nothing, so the pod runs wherever it could have.
//
// The preference is by matchFields, which Karpenter ignores. One by hostname would make it give up some of the pod's own
// rules whenever that node is full or gone. Karpenter heeds only the first of a pod's heaviest preferences, so these
// come last, and weigh no more than the pod's own.
//
// The fallbacks count only if that node is ruled out. That happens when two pods of a spread are scheduled in another
// order than they were admitted in, and they then swap places.
func Steer(pod *corev1.Pod, l *v1alpha1.BatchLayout, node string, fallbacks []string) {
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, v1alpha1.SteeredToAnnotation, Mark(l, node))
	pod.Spec.Affinity = lo.CoalesceOrEmpty(pod.Spec.Affinity, &corev1.Affinity{})
	pod.Spec.Affinity.NodeAffinity = lo.CoalesceOrEmpty(pod.Spec.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	preferred := &pod.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	weight, times := int32(maxWeight), 1
	if len(*preferred) > 0 {
		weight, times = lo.Max(lo.Map(*preferred, func(own corev1.PreferredSchedulingTerm, _ int) int32 { return own.Weight })), outweigh
	}
	*preferred = append(*preferred, lo.Times(times, func(int) corev1.PreferredSchedulingTerm { return prefer(node, weight) })...)
	for _, fallback := range lo.Slice(fallbacks, 0, maxFallbacks) {
		*preferred = append(*preferred, prefer(fallback, 1))
	}
	// kube-scheduler spreads a pod that has no spread of its own by default, which can outweigh any preference.
	if len(pod.Spec.TopologySpreadConstraints) == 0 {
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway,
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.SteeredToAnnotation: "no-pod"}},
		}}
	}
}

func prefer(node string, weight int32) corev1.PreferredSchedulingTerm {
	return corev1.PreferredSchedulingTerm{Weight: weight, Preference: corev1.NodeSelectorTerm{
		MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
	}}
}

// IsNeutral reports whether a spread is the one that Steer adds, which counts no pod.
func IsNeutral(spread corev1.TopologySpreadConstraint) bool {
	return lo.FromPtr(spread.LabelSelector).MatchLabels[v1alpha1.SteeredToAnnotation] != ""
}

// Unsteer undoes Steer, on the copy of a pod that stands for its replacement.
func Unsteer(pod *corev1.Pod) {
	if !metav1.HasAnnotation(pod.ObjectMeta, v1alpha1.SteeredToAnnotation) {
		return
	}
	delete(pod.Annotations, v1alpha1.SteeredToAnnotation)
	pod.Spec.TopologySpreadConstraints = slices.DeleteFunc(pod.Spec.TopologySpreadConstraints, IsNeutral)
	if affinity := lo.FromPtr(pod.Spec.Affinity).NodeAffinity; affinity != nil {
		preferred := &affinity.PreferredDuringSchedulingIgnoredDuringExecution
		*preferred = slices.DeleteFunc(*preferred, func(term corev1.PreferredSchedulingTerm) bool {
			return len(term.Preference.MatchFields) > 0 && len(term.Preference.MatchExpressions) == 0
		})
	}
}
