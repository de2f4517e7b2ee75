package fleet

import (
	"cmp"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/template"
)

// class is pods that may run on the same nodes.
type class struct {
	NodeSelector map[string]string
	Required     *corev1.NodeSelector
	Tolerations  []corev1.Toleration
	Topology     [][]corev1.NodeSelectorRequirement
	// Keeps is what the pod's node has and its next one must have too: what it prefers, and a zone in which it has to
	// stay for another pod's sake.
	Keeps []corev1.NodeSelectorRequirement
	// Weight is that of its pool. Karpenter launches from a lighter one only as a last resort.
	Weight int32

	pod *corev1.Pod
	// These are compiled on first use.
	selection, topology []scheduling.Requirements
	keeps               scheduling.Requirements
}

func (c *cluster) classOf(n *node, pod *corev1.Pod, next Replacement, s *shape) *class {
	affinity := lo.FromPtr(lo.FromPtr(pod.Spec.Affinity).NodeAffinity)
	k := &class{
		NodeSelector: pod.Spec.NodeSelector, Required: affinity.RequiredDuringSchedulingIgnoredDuringExecution, Tolerations: pod.Spec.Tolerations,
		Topology: lo.Map(next.Topology, func(r scheduling.Requirements, _ int) []corev1.NodeSelectorRequirement { return Expressions(r) }),
		Weight:   c.weightOf(n), pod: pod, topology: next.Topology,
	}
	if preferred := affinity.PreferredDuringSchedulingIgnoredDuringExecution; len(preferred) > 0 && !c.IgnorePreferences {
		// Karpenter heeds only the heaviest.
		heaviest := slices.MaxFunc(preferred, func(a, b corev1.PreferredSchedulingTerm) int { return cmp.Compare(a.Weight, b.Weight) })
		if wanted := heaviest.Preference.DeepCopy().MatchExpressions; (site{labels: n.Labels}).meets(scheduling.NewNodeSelectorRequirements(wanted...)) {
			k.Keeps = wanted
		}
	}
	if slices.ContainsFunc(slices.Concat(s.Has, s.Selected), func(i int) bool { return c.rules.all[i].Kind == keepsZone }) {
		k.Keeps = append(k.Keeps, in(corev1.LabelTopologyZone, n.Labels[corev1.LabelTopologyZone]))
	}
	return k
}

func in(key string, values ...string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

// Expressions writes requirements out, in an order of their own and without their minValues.
func Expressions(requirements scheduling.Requirements) []corev1.NodeSelectorRequirement {
	var all []corev1.NodeSelectorRequirement
	for _, r := range requirements.NodeSelectorRequirements() {
		all = append(all, corev1.NodeSelectorRequirement{Key: r.Key, Operator: r.Operator, Values: slices.Sorted(slices.Values(r.Values))})
	}
	slices.SortFunc(all, func(a, b corev1.NodeSelectorRequirement) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Operator, b.Operator))
	})
	return all
}

func (k *class) compile() *class {
	if k.selection == nil {
		k.selection, k.keeps = template.Requirements(k.pod), scheduling.NewNodeSelectorRequirements(k.Keeps...)
	}
	return k
}

// site is a node, existing or not, as a pod sees it.
type site struct {
	labels map[string]string
	// undecided are the labels whose value is chosen at the launch.
	undecided sets.Set[string]
	taints    []corev1.Taint
	// weight is nil for a node that exists.
	weight *int32
}

// meets reports whether the site is sure to meet the requirements, and mayMeet whether it can.
func (s site) meets(wanted scheduling.Requirements) bool   { return s.check(wanted, false) }
func (s site) mayMeet(wanted scheduling.Requirements) bool { return s.check(wanted, true) }

func (s site) check(wanted scheduling.Requirements, ifUndecided bool) bool {
	for key, r := range wanted {
		met := ifUndecided
		if value, has := s.labels[key]; has {
			met = r.Has(value)
		} else if !s.undecided.Has(key) {
			met = r.Operator() == corev1.NodeSelectorOpNotIn || r.Operator() == corev1.NodeSelectorOpDoesNotExist
		}
		if !met {
			return false
		}
	}
	return true
}

// tolerates leaves out the taints that are only a preference, unless those count.
func (s site) tolerates(pod *corev1.Pod, preferences bool) bool {
	return scheduling.Taints(lo.Filter(s.taints, func(t corev1.Taint, _ int) bool {
		return preferences || t.Effect != corev1.TaintEffectPreferNoSchedule
	})).ToleratesPod(pod) == nil
}

func (s site) admits(k *class, r rigor) bool {
	meets := lo.Ternary(r == strict, s.meets, s.mayMeet)
	if !slices.ContainsFunc(k.compile().selection, meets) || (len(k.topology) > 0 && !slices.ContainsFunc(k.topology, meets)) {
		return false
	}
	return s.tolerates(k.pod, r == strict) && (r == relaxed || (s.meets(k.keeps) && (s.weight == nil || *s.weight >= k.Weight)))
}
