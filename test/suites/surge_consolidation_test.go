package suites

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kwokv1alpha1 "sigs.k8s.io/karpenter/kwok/apis/v1alpha1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/savings"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/surge"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/test/environment"
	"github.com/ebbtide-k8s/ebbtide/test/fixture"
)

var surgingConsolidation = annotated(v1alpha1.SurgeConsolidationAnnotation, "true")

var _ = Describe("Under surge-consolidation, a single replica on a node that is too large", func() {
	var old *karpv1.NodeClaim
	large := requiring(corev1.LabelInstanceTypeStable, fixture.Large)
	slowStarter := func(app string) {
		GinkgoHelper()
		create(deployment(app, 1, requesting("500m"), startingIn(time.Second)))
		eventuallyReady(app, 1)
	}
	consolidate := func(opts ...poolOption) {
		GinkgoHelper()
		updatePool("prod", append(opts, consolidating(karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized))...)
	}
	// nthRun waits until the pool has had this many runs, and returns the last.
	nthRun := func(n int) *v1alpha1.NodeRetirement {
		GinkgoHelper()
		Eventually(runsOf).WithArguments("prod").Should(HaveLen(n))
		return &runsOf("prod")[n-1]
	}
	// stalledPod waits until the pod that a surge has started, and that does not become Ready, has a node.
	stalledPod := func() *corev1.Pod {
		GinkgoHelper()
		Eventually(podsOf).WithArguments("web").Should(And(HaveLen(2), HaveEach(HaveField("Spec.NodeName", Not(BeEmpty())))))
		return lo.Reject(podsOf("web"), func(pod *corev1.Pod, _ int) bool { return surge.Detached(pod) })[0]
	}

	BeforeEach(func() {
		controller.start()
		pool := nodePool("prod", surgingConsolidation, requiring(corev1.LabelInstanceTypeStable, fixture.Small, fixture.Large, "c-8x-amd64-linux"))
		// Karpenter turns this into Gte, an operator of its own, which has to survive the trip through the run.
		pool.Spec.Template.Spec.Requirements = append(pool.Spec.Template.Spec.Requirements, karpv1.NodeSelectorRequirementWithMinValues{
			Key: kwokv1alpha1.InstanceCPULabelKey, Operator: corev1.NodeSelectorOpGt, Values: []string{"1"},
		})
		create(pool)
		launch("prod", large)
		old = eventuallyNodes("prod", 1)[0]
		slowStarter("web")
	})

	It("moves to one of the types that Karpenter chose with no downtime, which counts as Karpenter's decision", func() {
		consolidate()
		run := nthRun(1)
		done := eventuallyRun(run.Name, v1alpha1.RetirementSucceeded)

		Expect(savings.Number(v1alpha1.Decimal(done.Cost.After))).To(BeNumerically("~", smallPrice, 0.001))
		Expect(eventuallyNodes("prod", 1)[0].Spec.Requirements).To(ContainElement(And(
			HaveField("Key", corev1.LabelInstanceTypeStable), HaveField("Values", ConsistOf(fixture.Small)))))
		Expect(seen.launched("prod")).To(HaveLen(2))
		Expect(seen.fewestReady("web", 1)).To(Equal(1))
		Eventually(controller.metrics).Should(ContainElements(
			`karpenter_voluntary_disruption_decisions_total{consolidation_type="single",decision="replace",reason="underutilized"} 1`,
			`karpenter_nodeclaims_disrupted_total{capacity_type="on-demand",nodepool="prod",reason="underutilized"} 1`,
			`ebbtide_nodes_retired_total{nodepool="prod",reason="consolidation"} 1`,
		))
		Eventually(eventsOn).WithArguments(old).Should(ContainElement(containing("DisruptionTerminating", "Underutilized")))
		expectNoMarks()
		Expect(controller.ownErrors()).To(BeEmpty())
	})

	It("keeps serving if its new pod never starts, and is left alone while that run exists", func() {
		pod := podsOf("web")[0]
		breakNextPods()
		consolidate()
		run := nthRun(1)
		stalledPod()
		controller.advance(6 * time.Minute)
		eventuallyRun(run.Name, v1alpha1.RetirementBlocked)
		controller.advance(5 * time.Minute)
		eventuallyRun(run.Name, v1alpha1.RetirementIncomplete)
		Eventually(podsOf).WithArguments("web").Should(ConsistOf(HaveField("UID", pod.UID)))
		Consistently(seen.launched, onePass).WithArguments("prod").Should(HaveLen(2))
		Expect(seen.taken("prod")).NotTo(ContainElement(old.Name))

		remove(run)
		Eventually(runsOf).WithArguments("prod").Should(ConsistOf(HaveField("UID", Not(Equal(run.UID)))))
		Expect(seen.fewestReady("web", 1)).To(Equal(1))
	})

	It("still surges if the controller dies and the annotation is removed halfway", func() {
		breakNextPods()
		consolidate()
		run, next := nthRun(1), stalledPod()
		controller.whileDown(func() { updatePool("prod", without(v1alpha1.SurgeConsolidationAnnotation)) })
		Consistently(seen.taken).WithArguments("prod").Should(BeEmpty())

		update(next, func(pod *corev1.Pod) { delete(pod.Annotations, environment.PodNeverReadyAnnotation) })
		eventuallyRun(run.Name, v1alpha1.RetirementSucceeded)
		Expect(seen.taken("prod")).To(ConsistOf(old.Name))
		Expect(seen.launched("prod")).To(HaveLen(2))
		Expect(seen.fewestReady("web", 1)).To(Equal(1))
	})

	It("joins another on one node, and moves to a cheaper one only after the cooldown", func() {
		launch("prod", large)
		eventuallyNodes("prod", 2)
		cordon(old.Status.NodeName)
		slowStarter("api")
		first := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: old.Status.NodeName}}
		update(first, func(node *corev1.Node) { node.Spec.Unschedulable = false })
		Eventually(func() []corev1.Taint { return reread(first).Spec.Taints }).Should(BeEmpty())
		consolidate(withBudget("1"), coolingFor("10m"))

		eventuallyRun(nthRun(1).Name, v1alpha1.RetirementSucceeded)
		until := eventuallyCooling("prod")
		Expect(stateOf("prod").RecentReasons).To(ConsistOf(v1alpha1.ReasonUnderutilized))
		Expect(seen.launched("prod")).To(HaveLen(2))
		Consistently(runsOf, onePass).WithArguments("prod").Should(HaveLen(1))

		controller.advance(until.Sub(controller.now()))
		eventuallyRun(nthRun(2).Name, v1alpha1.RetirementSucceeded)
		Expect(eventuallyNodes("prod", 1)[0].Labels).To(HaveKeyWithValue(corev1.LabelInstanceTypeStable, fixture.Small))
		Expect([]int{seen.fewestReady("web", 1), seen.fewestReady("api", 1)}).To(HaveEach(1))
	})

	It("stays while the CRDs are missing, and its pool says why", func() {
		controller.whileDown(func() { uninstallCRDs() })
		consolidate()
		Eventually(eventsOn).WithArguments(reread(nodePool("prod"))).Should(ContainElement(containing("SurgeConsolidationBlocked", "not installed")))
		Consistently(seen.launched).WithArguments("prod").Should(HaveLen(1))
	})

	It("counts in its pool's savings if an optimization moves it instead", func() {
		spec := ofPool("prod")
		spec.Optimize = true
		create(retirement("optimize", spec))
		eventuallyRun("optimize", v1alpha1.RetirementSucceeded)
		Eventually(recordOf).WithArguments("prod").Should(HaveField("Status.Runs", ConsistOf(WithTransform(func(r v1alpha1.RunSavings) float64 {
			return savings.Number(r.Before) - savings.Number(r.After)
		}, BeNumerically("~", smallPrice, 0.001)))))
	})
})
