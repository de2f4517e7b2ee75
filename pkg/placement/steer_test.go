package placement

import (
	"path"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// steering knows a batch with places for the revision v1: two on a, an on-demand node in zone a, and one on b, a spot
// node in zone b.
func steering(t *testing.T) (a admitter, sends func(*corev1.Pod) string) {
	a = admitterOf("0")
	node := func(name, capacityType string) *corev1.Node {
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelTopologyZone: name, karpv1.CapacityTypeLabelKey: capacityType}}}
	}
	run := &v1alpha1.NodeRetirement{ObjectMeta: metav1.ObjectMeta{Name: "run"}}
	run.Status.Batch = &v1alpha1.RetirementBatch{Layout: &v1alpha1.BatchLayout{ID: "batch", Destinations: []v1alpha1.Destination{
		{Node: "a", Pods: map[string]int32{"v1": 2}}, {Node: "b", Pods: map[string]int32{"v1": 1}}, {Node: "gone", Pods: map[string]int32{"v1": 1}},
	}}}
	for _, obj := range []client.Object{run, node("a", karpv1.CapacityTypeOnDemand), node("b", karpv1.CapacityTypeSpot)} {
		NewWithT(t).Expect(a.cache.(client.Client).Create(t.Context(), obj)).To(Succeed())
	}
	return a, func(pod *corev1.Pod) string {
		NewWithT(t).Expect(a.steer(t.Context(), pod, string(uuid.NewUUID()))).To(Succeed())
		return path.Base(pod.Annotations[v1alpha1.SteeredToAnnotation])
	}
}

// nowhere is what path.Base makes of no mark.
const nowhere = "."

func TestEachPlaceGoesToOnePod(t *testing.T) {
	g := NewWithT(t)
	a, sends := steering(t)
	g.Expect(sends(podOf("v2"))).To(Equal(nowhere))
	pods := lo.Times(4, func(int) *corev1.Pod { return podOf("v1") })
	g.Expect(lo.Map(pods, func(pod *corev1.Pod, _ int) string { return sends(pod) })).To(Equal([]string{"b", "a", "a", nowhere}))

	// Only the first of them was really created.
	a.tracker.OnAdd(pods[0], false)
	a.clock.Sleep(reservationTimeout)
	g.Expect(lo.Times(3, func(int) string { return sends(podOf("v1")) })).To(Equal([]string{"a", "a", nowhere}))
}

func TestSteeringHeedsFloorsAndSpreads(t *testing.T) {
	g := NewWithT(t)
	_, sends := steering(t)
	g.Expect(sends(pinnedPod())).To(Equal("a"))

	a, sends := steering(t)
	sibling, spread := podOf("v1"), podOf("v1")
	sibling.Spec.NodeName, spread.Spec.TopologySpreadConstraints = "b", []corev1.TopologySpreadConstraint{{TopologyKey: corev1.LabelTopologyZone}}
	a.tracker.OnAdd(sibling, false)
	g.Expect(sends(spread)).To(Equal("a"))
	g.Expect(lo.SliceToMap(nodeAffinityOf(spread).PreferredDuringSchedulingIgnoredDuringExecution, func(term corev1.PreferredSchedulingTerm) (string, int32) {
		return term.Preference.MatchFields[0].Values[0], term.Weight
	})).To(Equal(map[string]int32{"a": 100, "b": 1}))
}

func TestSteeringChangesNothingThatKarpenterAsksOfANode(t *testing.T) {
	g := NewWithT(t)
	a, sends := steering(t)
	own := podOf("v1")
	own.Annotations = map[string]string{}
	nodeAffinityOf(own).PreferredDuringSchedulingIgnoredDuringExecution = []corev1.PreferredSchedulingTerm{{
		Weight: 10, Preference: corev1.NodeSelectorTerm{MatchExpressions: otherThan("m5.large").choices[0]},
	}}
	steered := own.DeepCopy()
	g.Expect(sends(steered)).To(Equal("b"))
	g.Expect(scheduling.NewPodRequirements(steered.DeepCopy())).To(Equal(scheduling.NewPodRequirements(own)))

	layout.Unsteer(steered)
	g.Expect(steered.Spec.Affinity).To(Equal(own.Spec.Affinity))
	g.Expect(steered.Spec.TopologySpreadConstraints).To(BeEmpty())
	g.Expect(a.Handle(t.Context(), requestFor(podOf("v1"), true)).Patches).To(BeEmpty(), "a dry run used a place")
	g.Expect(a.Handle(t.Context(), requestFor(podOf("v1"), false)).Patches).To(ContainElement(HaveField("Path", "/spec/topologySpreadConstraints")))
}
