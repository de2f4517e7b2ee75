package protection_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

var now = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

type (
	pods = []*corev1.Pod
	pdbs = []*policyv1.PodDisruptionBudget
)

// pod is a Ready pod of the ReplicaSet web that started an hour ago.
func pod(name string, changes ...func(*corev1.Pod)) *corev1.Pod {
	p := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: name, Labels: map[string]string{"app": "web", "tier": "front"},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "web", Controller: new(true)}},
		},
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, StartTime: &metav1.Time{Time: now.Add(-time.Hour)},
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		},
	}
	for _, change := range changes {
		change(p)
	}
	return p
}

func doNotDisrupt(value string) func(*corev1.Pod) {
	return func(p *corev1.Pod) { p.Annotations = map[string]string{karpv1.DoNotDisruptAnnotationKey: value} }
}

func unready(p *corev1.Pod)     { p.Status.Conditions = nil }
func finished(p *corev1.Pod)    { p.Status.Phase = corev1.PodSucceeded }
func pending(p *corev1.Pod)     { p.Status.Phase = corev1.PodPending }
func terminating(p *corev1.Pod) { p.DeletionTimestamp = &metav1.Time{Time: now} }
func bare(p *corev1.Pod)        { p.OwnerReferences = nil }
func daemon(p *corev1.Pod)      { p.OwnerReferences[0].Kind = "DaemonSet" }

func tolerant(p *corev1.Pod) {
	p.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
}

func pdb(name string, allowed int32, changes ...func(*policyv1.PodDisruptionBudget)) *policyv1.PodDisruptionBudget {
	b := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}},
		Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: allowed, DesiredHealthy: 2, CurrentHealthy: 1},
	}
	for _, change := range changes {
		change(b)
	}
	return b
}

func selector(s *metav1.LabelSelector) func(*policyv1.PodDisruptionBudget) {
	return func(b *policyv1.PodDisruptionBudget) { b.Spec.Selector = s }
}

func TestCheck(t *testing.T) {
	for name, c := range map[string]struct {
		protectedNode  bool
		pods, draining pods
		pdbs           pdbs
		// unschedulable names the pods that have nowhere to go.
		unschedulable []string
		want          string
	}{
		"nothing in the way":          {pods: pods{pod("a")}},
		"the node's annotation":       {protectedNode: true, want: "the node has karpenter.sh/do-not-disrupt"},
		"a pod's annotation":          {pods: pods{pod("a", doNotDisrupt("true"))}, want: "pod shop/a has karpenter.sh/do-not-disrupt"},
		"a DaemonSet pod's":           {pods: pods{pod("a", daemon, doNotDisrupt("true"))}, want: "pod shop/a has"},
		"a duration that still runs":  {pods: pods{pod("a", doNotDisrupt("2h"))}, want: "pod shop/a has"},
		"a duration that has run out": {pods: pods{pod("a", doNotDisrupt("30m"))}},
		"a finished protected pod":    {pods: pods{pod("a", doNotDisrupt("true"), finished)}},

		"a pod that tolerates every taint": {pods: pods{pod("a", tolerant)}, pdbs: pdbs{pdb("web", 0)}, want: "shop/web allows no disruption"},
		"a DaemonSet pod that does":        {pods: pods{pod("a", tolerant, daemon)}, pdbs: pdbs{pdb("web", 0)}},
		"a budget at zero":                 {pods: pods{pod("a")}, pdbs: pdbs{pdb("web", 0)}, want: "shop/web allows no disruption of pod shop/a"},
		"reschedulable pods go in turn":    {pods: pods{pod("a"), pod("b"), pod("c")}, pdbs: pdbs{pdb("web", 1)}},
		"a unschedulable pod fits":         {pods: pods{pod("a")}, pdbs: pdbs{pdb("web", 1)}, unschedulable: []string{"a"}},
		"two unschedulable pods do not":    {pods: pods{pod("a"), pod("b")}, pdbs: pdbs{pdb("web", 1)}, unschedulable: []string{"a", "b"}, want: "2 pods under it would have nowhere to go"},
		"nor one beside a reschedulable":   {pods: pods{pod("a"), pod("b")}, pdbs: pdbs{pdb("web", 1)}, unschedulable: []string{"a"}, want: "allows 1 disruption"},
		"bare pods never come back":        {pods: pods{pod("a", bare), pod("b", bare)}, pdbs: pdbs{pdb("web", 1)}, want: "nowhere to go"},
		"DaemonSet pods need no room": {
			pods: pods{pod("a", daemon)}, draining: pods{pod("b", daemon)}, pdbs: pdbs{pdb("web", 1)}, unschedulable: []string{"a", "b"},
		},
		"a draining node has used the budget up": {
			pods: pods{pod("a")}, draining: pods{pod("b")}, pdbs: pdbs{pdb("web", 1)}, unschedulable: []string{"b"}, want: "shop/web",
		},
		"its evicted pods are in the status already": {
			pods: pods{pod("a")}, draining: pods{pod("b", terminating)}, pdbs: pdbs{pdb("web", 1)}, unschedulable: []string{"a", "b"},
		},
		"two budgets on one pod": {pods: pods{pod("a")}, pdbs: pdbs{pdb("web", 5), pdb("all", 5, selector(&metav1.LabelSelector{}))}, want: "(shop/all, shop/web)"},
		"a status behind its spec": {
			pods: pods{pod("a")}, pdbs: pdbs{pdb("web", 5, func(b *policyv1.PodDisruptionBudget) { b.Generation = 2 })}, want: "allows no disruption",
		},
		"a pending pod":                    {pods: pods{pod("a", pending, unready)}, pdbs: pdbs{pdb("web", 0)}},
		"an unready pod of a sick service": {pods: pods{pod("a", unready)}, pdbs: pdbs{pdb("web", 0)}, want: "shop/web"},
		"an unready pod of a healthy one": {
			pods: pods{pod("a", unready)}, pdbs: pdbs{pdb("web", 0, func(b *policyv1.PodDisruptionBudget) { b.Status.CurrentHealthy = 2 })},
		},
		"an unready pod under AlwaysAllow": {
			pods: pods{pod("a", unready)},
			pdbs: pdbs{pdb("web", 0, func(b *policyv1.PodDisruptionBudget) { b.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow) })},
		},
		"another namespace's budget": {pods: pods{pod("a")}, pdbs: pdbs{pdb("web", 0, func(b *policyv1.PodDisruptionBudget) { b.Namespace = "other" })}},
		"a budget with no selector":  {pods: pods{pod("a")}, pdbs: pdbs{pdb("web", 0, selector(nil))}},
		"a selector that half matches": {
			pods: pods{pod("a")}, pdbs: pdbs{pdb("web", 0, selector(&metav1.LabelSelector{MatchLabels: map[string]string{"app": "web", "tier": "back"}}))},
		},
		"a label that matches beside an expression that does not": {
			pods: pods{pod("a")},
			pdbs: pdbs{pdb("web", 0, func(b *policyv1.PodDisruptionBudget) {
				b.Spec.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "tier", Operator: metav1.LabelSelectorOpDoesNotExist}}
			})},
		},
		"an empty label that the pod lacks": {
			pods: pods{pod("a")}, pdbs: pdbs{pdb("web", 0, selector(&metav1.LabelSelector{MatchLabels: map[string]string{"canary": ""}}))},
		},
		"a selector of expressions": {
			pods: pods{pod("a")}, want: "shop/web",
			pdbs: pdbs{pdb("web", 0, selector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "tier", Operator: metav1.LabelSelectorOpExists}}}))},
		},
	} {
		t.Run(name, func(t *testing.T) {
			node := &corev1.Node{}
			if c.protectedNode {
				node.Annotations = map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"}
			}
			reschedulable := func(p *corev1.Pod) bool { return !lo.Contains(c.unschedulable, p.Name) }
			limits := protection.NewPDBLimits(now, c.pdbs)
			limits.Count(c.draining, reschedulable)

			messages := lo.Map(limits.Check(node, c.pods, reschedulable), func(b v1alpha1.Blocker, _ int) string { return b.Message })
			if c.want == "" {
				NewWithT(t).Expect(messages).To(BeEmpty())
			} else {
				NewWithT(t).Expect(messages).To(ConsistOf(ContainSubstring(c.want)))
			}
		})
	}
}

// A status that changed with the order of the pods would be written again on every pass.
func TestBlockersDoNotDependOnTheOrderOfPods(t *testing.T) {
	limits := protection.NewPDBLimits(now, pdbs{pdb("web", 0)})
	a, b := pod("a", doNotDisrupt("true")), pod("b", doNotDisrupt("true"))
	forwards := limits.Check(nil, pods{a, b}, protection.Anywhere)
	NewWithT(t).Expect(limits.Check(nil, pods{b, a}, protection.Anywhere)).To(And(HaveLen(3), Equal(forwards)))
}
