package suites

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/test/fixture"
)

var _ = Describe("A disable", func() {
	It("removes a busy node and a NodeClaim that has not registered, whatever the budget", func() {
		controller.start()
		create(fixture.NodeClass("slow", time.Hour))
		fill(nodePool("dev", withBudget("0")), 1)
		unregistered := launch("dev", withClass("slow"))
		Eventually(func() string { return reread(unregistered).Status.ProviderID }).ShouldNot(BeEmpty())
		updatePool("dev", overridden("disabled"))
		eventuallyPhase("dev", v1alpha1.PoolDisabled)
		Expect(seen.taken("dev")).To(HaveLen(2))
	})

	It("leaves in service the node that a PodDisruptionBudget needs, until force-drain-after", func() {
		controller.start()
		create(keepingOne("keep-one", "web"))
		fill(nodePool("dev"), 2)
		updatePool("dev", overridden("disabled"))
		eventuallySays("dev", "1 of 2 nodes gone", "default/keep-one")
		controller.advance(time.Hour)
		Consistently(seen.taken).WithArguments("dev").Should(HaveLen(1))
		Expect(readyPods("web")).To(Equal(1))
		Expect(stateOf("dev").Phase).To(Equal(v1alpha1.PoolDisabling))

		updatePool("dev", annotated(v1alpha1.ForceDrainAfterAnnotation, "10m"))
		Eventually(func() map[string]string { return claimsOf("dev")[0].Annotations }).Should(HaveKey(v1alpha1.BlockedSinceAnnotation))
		controller.advance(8 * time.Minute)
		Consistently(seen.taken).WithArguments("dev").Should(HaveLen(1))
		controller.advance(2 * time.Minute)
		eventuallyPhase("dev", v1alpha1.PoolDisabled)
	})

	It("takes only what a PodDisruptionBudget allows, and an enable gives back the rest but not a person's cordon", func() {
		controller.start()
		create(maxUnavailable("one-at-most", "web", 1))
		fill(nodePool("dev"), 3)
		updatePool("dev", overridden("disabled"))
		eventuallySays("dev", "1 of 3 nodes gone", "2 blocked")
		Consistently(seen.taken).WithArguments("dev").Should(HaveLen(1))
		Expect(seen.fewestReady("web", 3)).To(Equal(2))
		Expect(cordonedNodes()).To(HaveLen(2))

		theirs := nodesOf("dev")[0]
		update(theirs, func(node *corev1.Node) { delete(node.Annotations, v1alpha1.CordonedAnnotation) })
		updatePool("dev", without(v1alpha1.OverrideAnnotation))
		eventuallyReady("web", 3)
		expectNoMarks()
		Expect(cordonedNodes()).To(ConsistOf(theirs.Name))
		Eventually(runsOf).WithArguments("dev").Should(ConsistOf(HaveField("Status.Phase", v1alpha1.RetirementCancelled)))
		Eventually(func() v1alpha1.Outcome { return stateOf("dev").Executions[0].Outcome }).Should(Equal(v1alpha1.OutcomeCancelled))
	})

	It("moves pods to another open pool, and launches nothing once that closes too", func() {
		controller.start()
		create(keepingOne("keep-one", "web"))
		fill(nodePool("a"), 2)
		create(nodePool("b"))
		updatePool("a", overridden("disabled"))
		eventuallyPhase("a", v1alpha1.PoolDisabled)
		eventuallyReady("web", 2)
		Expect(seen.fewestReady("web", 2)).To(Equal(1))

		remove(keepingOne("keep-one", "web"))
		launchedInB := len(seen.launched("b"))
		updatePool("b", overridden("disabled"))
		eventuallyPhase("b", v1alpha1.PoolDisabled)
		Consistently(seen.launched).WithArguments("b").Should(HaveLen(launchedInB))
		Expect(seen.launched("a")).To(HaveLen(2))
	})

	It("leaves the node that runs the controller, even under force, and still wakes", func() {
		controller.env["POD_NAME"] = "ebbtide"
		controller.start()
		home := fill(nodePool("dev", annotated(v1alpha1.ForceDrainAfterAnnotation, "0s")), 2)[0]
		self := barePod("ebbtide", requesting("10m"), boundTo(home.Status.NodeName))
		self.Namespace = metav1.NamespaceSystem
		create(self)
		updatePool("dev", overridden("disabled"))
		eventuallySays("dev", "1 of 2 nodes gone", "it runs the controller")
		Consistently(seen.taken).WithArguments("dev").ShouldNot(ContainElement(home.Name))
		updatePool("dev", overridden("enabled"))
		eventuallyReady("web", 2)
		expectNoMarks()
	})

	It("goes on in batches after the real binary is killed mid-drain, under stock's lease and with its metrics", func() {
		controller.binary, controller.env["DISABLE_LEADER_ELECTION"] = "ebbtide-kwok", "false"
		controller.start()
		fill(nodePool("dev", annotated(v1alpha1.BatchSizeAnnotation, "50%")), 4)
		Expect(controller.metrics()).To(ContainElement(HavePrefix("karpenter_nodeclaims_created_total")))
		updatePool("dev", overridden("disabled"))
		Eventually(seen.taken).WithArguments("dev").ShouldNot(BeEmpty())
		controller.kill()
		// This spares the wait for the dead leader's lease to lapse.
		remove(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "karpenter-leader-election"}})
		controller.start()
		eventuallyPhase("dev", v1alpha1.PoolDisabled)
		Expect(seen.mostLeaving("dev")).To(Equal(2))
		Expect(seen.launched("dev")).To(HaveLen(4))
		Expect(runsOf("dev")).To(HaveLen(1))
	})
})

var _ = Describe("A held pool", func() {
	It("launches nothing and evicts nothing, but loses its empty nodes", func() {
		controller.start()
		busy := fill(nodePool("dev"), 1)[0]
		empty := launch("dev", requiring(corev1.LabelInstanceTypeStable, defaultInstanceType))
		nodeOf(empty)
		updatePool("dev", overridden("held"), consolidating(karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized))
		eventuallyPhase("dev", v1alpha1.PoolHeld)
		drift(busy)
		Eventually(claimsOf).WithArguments("dev").Should(HaveLen(1))
		create(deployment("more", 1))
		Consistently(seen.taken, 12*time.Second).WithArguments("dev").Should(ConsistOf(empty.Name))
		Expect(seen.launched("dev")).To(HaveLen(2))
		Expect(cordonedNodes()).To(BeEmpty())
	})
})
