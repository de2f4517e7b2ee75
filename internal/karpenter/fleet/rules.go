package fleet

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
)

// ruleKind is what a rule between pods asks of the search.
type ruleKind int

const (
	// spreadOverZones and spreadOverNodes bound the skew of the selected pods.
	spreadOverZones ruleKind = iota
	spreadOverNodes
	// apart keeps the pods that have the rule off the nodes of those that it selects.
	apart
	// keepsZone stands for an affinity or an anti-affinity by zone, which holds for as long as no pod on either side
	// changes its zone.
	keepsZone
)

// rule is a spread, a pod affinity or a pod anti-affinity.
type rule struct {
	Kind     ruleKind
	Selector string
	// Namespaces is empty for all of them.
	Namespaces          []string
	MaxSkew, MinDomains int
	// Exact is false for a preference, and for a rule that is taken to select more than it does.
	Exact bool

	selector labels.Selector
}

// ruleSet holds each distinct rule once.
type ruleSet struct {
	ignorePreferences bool
	all               []*rule
	index             map[string]int
	byPod             map[*corev1.Pod]podRules
	// selected remembers selecting's answers, by namespace and labels.
	selected map[string][]int
}

// podRules are the rules that one pod has.
type podRules struct {
	indices []int
	// unmodelled describes one that the search cannot keep if the pod moves.
	unmodelled string
}

func newRuleSet(ignorePreferences bool) ruleSet {
	return ruleSet{ignorePreferences: ignorePreferences, index: map[string]int{}, byPod: map[*corev1.Pod]podRules{}, selected: map[string][]int{}}
}

// of returns a pod's rules, and adds them to the set.
func (rs *ruleSet) of(pod *corev1.Pod) podRules {
	if pod.Spec.Affinity == nil && len(pod.Spec.TopologySpreadConstraints) == 0 {
		return podRules{}
	}
	found, known := rs.byPod[pod]
	if known {
		return found
	}
	for _, spread := range pod.Spec.TopologySpreadConstraints {
		rs.addSpread(&found, pod, spread)
	}
	affinity := lo.FromPtr(pod.Spec.Affinity)
	with, without := lo.FromPtr(affinity.PodAffinity), lo.FromPtr(affinity.PodAntiAffinity)
	rs.addTerms(&found, pod, false, with.RequiredDuringSchedulingIgnoredDuringExecution, with.PreferredDuringSchedulingIgnoredDuringExecution)
	rs.addTerms(&found, pod, true, without.RequiredDuringSchedulingIgnoredDuringExecution, without.PreferredDuringSchedulingIgnoredDuringExecution)
	rs.byPod[pod] = found
	return found
}

func (rs *ruleSet) addSpread(to *podRules, pod *corev1.Pod, spread corev1.TopologySpreadConstraint) {
	required := spread.WhenUnsatisfiable == corev1.DoNotSchedule
	if (!required && rs.ignorePreferences) || layout.IsNeutral(spread) {
		return
	}
	selector := spread.LabelSelector.DeepCopy()
	for key, value := range lo.PickByKeys(pod.Labels, spread.MatchLabelKeys) {
		if selector != nil {
			metav1.AddLabelToSelector(selector, key, value)
		}
	}
	r := newRule(spreadOverZones, selector, pod.Namespace)
	r.MaxSkew, r.MinDomains = max(int(spread.MaxSkew), 1), int(lo.FromPtr(spread.MinDomains))
	switch {
	case spread.TopologyKey != corev1.LabelTopologyZone && spread.TopologyKey != corev1.LabelHostname:
		to.unmodelled = "is spread by " + spread.TopologyKey + ", which the search does not model"
	case !r.selector.Matches(labels.Set(pod.Labels)):
		to.unmodelled = "has a spread that does not select the pod itself, which the search does not model"
	default:
		r.Kind = lo.Ternary(spread.TopologyKey == corev1.LabelHostname, spreadOverNodes, spreadOverZones)
		to.indices = append(to.indices, intern(&rs.all, rs.index, r))
	}
}

func (rs *ruleSet) addTerms(to *podRules, pod *corev1.Pod, anti bool, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
	terms := slices.Clone(required)
	for _, term := range lo.Ternary(rs.ignorePreferences, nil, preferred) {
		terms = append(terms, term.PodAffinityTerm)
	}
	for i, term := range terms {
		r := newRule(keepsZone, term.LabelSelector, lo.CoalesceSliceOrEmpty(term.Namespaces, []string{pod.Namespace})...)
		if r.Exact = i < len(required); term.NamespaceSelector != nil {
			r.Namespaces, r.Exact = nil, false
		}
		switch {
		case term.TopologyKey == corev1.LabelTopologyZone:
		case term.TopologyKey == corev1.LabelHostname && anti:
			r.Kind = apart
		default:
			to.unmodelled = "has a pod " + lo.Ternary(anti, "anti-affinity", "affinity") + " by " + term.TopologyKey + ", which the search does not model"
			continue
		}
		to.indices = append(to.indices, intern(&rs.all, rs.index, r))
	}
}

func newRule(kind ruleKind, given *metav1.LabelSelector, namespaces ...string) *rule {
	selector, err := metav1.LabelSelectorAsSelector(given)
	if err != nil {
		selector = labels.Nothing()
	}
	// Both the selector of all pods and that of none print as nothing.
	return &rule{Kind: kind, Selector: lo.Ternary(selector.Empty(), "(all)", selector.String()), Namespaces: namespaces, selector: selector}
}

// selecting returns the rules that count a pod. Call it once every rule is in the set.
func (rs *ruleSet) selecting(pod *corev1.Pod) []int {
	if len(rs.all) == 0 {
		return nil
	}
	key := pod.Namespace + "/" + labels.Set(pod.Labels).String()
	found, known := rs.selected[key]
	if !known {
		for i, r := range rs.all {
			if (len(r.Namespaces) == 0 || slices.Contains(r.Namespaces, pod.Namespace)) && r.selector.Matches(labels.Set(pod.Labels)) {
				found = append(found, i)
			}
		}
		rs.selected[key] = found
	}
	return found
}
