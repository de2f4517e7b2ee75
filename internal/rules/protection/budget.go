package protection

import (
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

type budget struct {
	*policyv1.PodDisruptionBudget
	// selector is for the pods that have the label under which the budget is filed.
	selector labels.Selector
}

// allowed is how many evictions the API server would grant now. It grants none on an outdated status.
func (b *budget) allowed() int32 {
	if b.Status.ObservedGeneration < b.Generation {
		return 0
	}
	return b.Status.DisruptionsAllowed
}

// waives reports whether the budget lets this pod go without counting it, as it may when the pod is not Ready.
func (b *budget) waives(pod *corev1.Pod) bool {
	if Ready(pod) {
		return false
	}
	return ptr.Deref(b.Spec.UnhealthyPodEvictionPolicy, policyv1.IfHealthyBudget) == policyv1.AlwaysAllow ||
		(b.Status.DesiredHealthy > 0 && b.met())
}

// met reports whether one more healthy pod would let the budget allow a disruption.
func (b *budget) met() bool { return b.Status.CurrentHealthy >= b.Status.DesiredHealthy }

// Ready reports whether a pod's Ready condition is true.
func Ready(pod *corev1.Pod) bool {
	return Available(pod, 0, time.Time{})
}

// Available reports whether a pod has been Ready for as long as its controller asks.
func Available(pod *corev1.Pod, minReadySeconds int32, now time.Time) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue &&
			(minReadySeconds == 0 || now.Sub(c.LastTransitionTime.Time) >= time.Duration(minReadySeconds)*time.Second)
	})
}

// index files each budget, by namespace, under one label that its pods must have. So a pod is not tried against every
// budget of its namespace. Budgets that require no particular label are filed under the empty one.
type index map[string][]byLabel

// byLabel holds the budgets that are filed under one label, by its value.
type byLabel struct {
	label   string
	budgets map[string][]*budget
}

func newIndex(pdbs []*policyv1.PodDisruptionBudget) index {
	idx := index{}
	for _, pdb := range pdbs {
		selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
		if err != nil || pdb.Spec.Selector == nil {
			continue // The API server holds that such a budget covers no pod.
		}
		var label, value string
		for label, value = range pdb.Spec.Selector.MatchLabels {
			break
		}
		filed, ok := lo.Find(idx[pdb.Namespace], func(filed byLabel) bool { return filed.label == label })
		if !ok {
			filed = byLabel{label, map[string][]*budget{}}
			idx[pdb.Namespace] = append(idx[pdb.Namespace], filed)
		}
		// An empty value also finds the pods that lack the label.
		onlyLabel := value != "" && len(pdb.Spec.Selector.MatchLabels) == 1 && len(pdb.Spec.Selector.MatchExpressions) == 0
		filed.budgets[value] = append(filed.budgets[value], &budget{PodDisruptionBudget: pdb, selector: lo.Ternary(onlyLabel, labels.Everything(), selector)})
	}
	return idx
}

// appendCovering appends the budgets that select the pod.
func (idx index) appendCovering(found []*budget, pod *corev1.Pod) []*budget {
	for _, filed := range idx[pod.Namespace] {
		for _, b := range filed.budgets[pod.Labels[filed.label]] {
			if b.selector.Matches(labels.Set(pod.Labels)) {
				found = append(found, b)
			}
		}
	}
	return found
}
