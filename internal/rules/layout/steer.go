package layout

import (
	"path"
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
)

// Mark is the value of v1alpha1.SteeredToAnnotation for a pod that a layout sends to a node.
func Mark(l *v1alpha1.BatchLayout, node string) string { return l.ID + "/" + node }

// Steer has a new pod prefer a node. It requires nothing, so the pod runs wherever it could have.
//
// The preference is by matchFields, which Karpenter ignores. One by hostname would make it give up some of the pod's own
// rules whenever that node is full or gone. Karpenter heeds only the first of a pod's heaviest preferences, so these
// come last, and weigh no more than the pod's own.
func Steer(pod *corev1.Pod, l *v1alpha1.BatchLayout, node string) {
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, v1alpha1.SteeredToAnnotation, Mark(l, node))
	pod.Spec.Affinity = lo.CoalesceOrEmpty(pod.Spec.Affinity, &corev1.Affinity{})
	pod.Spec.Affinity.NodeAffinity = lo.CoalesceOrEmpty(pod.Spec.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	preferred := &pod.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	term, times := corev1.PreferredSchedulingTerm{Weight: maxWeight}, 1
	term.Preference.MatchFields = []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}}
	if len(*preferred) > 0 {
		term.Weight, times = lo.Max(lo.Map(*preferred, func(own corev1.PreferredSchedulingTerm, _ int) int32 { return own.Weight })), outweigh
	}
	*preferred = append(*preferred, slices.Repeat([]corev1.PreferredSchedulingTerm{term}, times)...)
	// kube-scheduler spreads a pod that has no spread of its own by default, which can outweigh any preference.
	if len(pod.Spec.TopologySpreadConstraints) == 0 {
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway,
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.SteeredToAnnotation: "no-pod"}},
		}}
	}
}

// IsNeutral reports whether a spread is the one that Steer adds, which counts no pod.
func IsNeutral(spread corev1.TopologySpreadConstraint) bool {
	return lo.FromPtr(spread.LabelSelector).MatchLabels[v1alpha1.SteeredToAnnotation] != ""
}

// Unsteer undoes Steer, on the copy of a pod that stands for its replacement.
func Unsteer(pod *corev1.Pod) {
	mark, steered := pod.Annotations[v1alpha1.SteeredToAnnotation]
	if !steered {
		return
	}
	delete(pod.Annotations, v1alpha1.SteeredToAnnotation)
	pod.Spec.TopologySpreadConstraints = slices.DeleteFunc(pod.Spec.TopologySpreadConstraints, IsNeutral)
	if affinity := lo.FromPtr(pod.Spec.Affinity).NodeAffinity; affinity != nil {
		preferred := &affinity.PreferredDuringSchedulingIgnoredDuringExecution
		*preferred = slices.DeleteFunc(*preferred, func(term corev1.PreferredSchedulingTerm) bool {
			return slices.Contains(lo.FirstOrEmpty(term.Preference.MatchFields).Values, path.Base(mark))
		})
	}
}
