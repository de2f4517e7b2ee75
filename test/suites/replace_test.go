package suites

import (
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	kwokv1alpha1 "sigs.k8s.io/karpenter/kwok/apis/v1alpha1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/test/rig"
)

var _ = Describe("A NodeRetirement in Replace mode", func() {
	It("moves each pod of five half-full nodes once, and ends after the original five", func() {
		controller.start()
		create(nodePool("prod", withBudget("2")))
		original := lo.Times(5, func(int) *karpv1.NodeClaim { return launch("prod") })
		eventuallyNodes("prod", 5)
		create(deployment("web", 5, requesting("900m")))
		eventuallyReady("web", 5)
		create(retirement("roll", ofPool("prod")))
		Expect(eventuallyRun("roll", v1alpha1.RetirementSucceeded).Counts).To(Equal(v1alpha1.RetirementCounts{Selected: 5, Gone: 5}))
		eventuallyReady("web", 5)
		Expect(seen.taken("prod")).To(ConsistOf(names(original)))
		Expect(seen.evictions("web")).To(Equal(5))
		Expect(len(claimsOf("prod"))).To(BeNumerically("<", 5), "the replacements are not bin-packed")
		expectNoMarks()
	})

	It("spares a node on which a protected pod lands after selection, and counts a node that someone else deletes", func() {
		controller.start()
		claims := fill(nodePool("prod", withBudget("2"), orderedBy("name_asc")), 3)
		slices.SortFunc(claims, func(a, b *karpv1.NodeClaim) int { return strings.Compare(a.Status.NodeName, b.Status.NodeName) })
		// The throttle holds the first batch until the pod has landed.
		controller.setRig(func(r *rig.Rig) { r.Throttled = []rig.Launches{{}} })
		spec := ofPool("prod")
		spec.BatchSize = new(intstr.FromInt32(1))
		create(retirement("roll", spec))
		Eventually(statusOf).WithArguments("roll").Should(HaveField("Batch", And(Not(BeNil()), HaveField("Replacements", HaveLen(1)))))
		Expect(eventuallyRun("roll", v1alpha1.RetirementLaunching).Batch.NodeClaims).To(ConsistOf(claims[0].Name))
		pin("job", claims[0], doNotDisrupt())
		remove(claims[2])
		controller.setRig(func(r *rig.Rig) { r.Throttled = nil })

		Eventually(statusOf).WithArguments("roll").Should(HaveField("Message", containing("2 of 3 nodes gone", "default/job")))
		Expect(readyPods("job")).To(Equal(1))
		cancel("roll")
		expectNoMarks()
		Expect(cordonedNodes()).To(BeEmpty())
	})

	It("skips the node of a do-not-disrupt job, although the pool has a terminationGracePeriod", func() {
		controller.start()
		fill(nodePool("prod", func(pool *karpv1.NodePool) {
			pool.Spec.Template.Spec.TerminationGracePeriod = &metav1.Duration{Duration: 5 * time.Minute}
		}), 1, doNotDisrupt())
		spec := ofPool("prod")
		spec.DrainTimeout = "10m"
		create(retirement("roll", spec))
		eventuallyRun("roll", v1alpha1.RetirementBlocked)
		controller.advance(10 * time.Minute)
		Expect(eventuallyRun("roll", v1alpha1.RetirementIncomplete).Message).To(containing("1 skipped", karpv1.DoNotDisruptAnnotationKey))
		Expect(seen.taken("prod")).To(BeEmpty())
		Expect(readyPods("web")).To(Equal(1))
		expectNoMarks()
	})

	It("forces a protected node after the default drainTimeout, with capacity for its pods", func() {
		controller.start()
		fill(nodePool("old"), 1, doNotDisrupt())
		create(nodePool("new", func(pool *karpv1.NodePool) { pool.Spec.Weight = new(int32(10)) }))
		eventuallyUsable("new")
		run := retirement("roll", ofPool("old"))
		run.Spec.ForceDrain = true
		create(run)
		eventuallyRun("roll", v1alpha1.RetirementBlocked)
		Expect(reread(run).Spec.DrainTimeout).To(BeEquivalentTo("10m"))
		controller.advance(10 * time.Minute)
		eventuallyRun("roll", v1alpha1.RetirementSucceeded)
		expectCapacityFirst()
		Expect(eventsOn(run)).To(ContainElement(HavePrefix("DrainForced")))
	})

	It("does not force a node that is already draining while its pool is held", func() {
		controller.start()
		claim := fill(nodePool("prod"), 1)[0]
		run := retirement("roll", ofPool("prod"))
		run.Spec.ForceDrain = true
		create(volumeAttachment(claim.Status.NodeName), run)
		marks := func() map[string]string { return reread(claim).Annotations }
		Eventually(marks).Should(HaveKey(v1alpha1.BlockedSinceAnnotation))
		updatePool("prod", overridden("held"))
		Eventually(marks).ShouldNot(HaveKey(v1alpha1.BlockedSinceAnnotation))
		controller.advance(11 * time.Minute)
		Consistently(marks).ShouldNot(HaveKey(karpv1.NodeClaimTerminationTimestampAnnotationKey))
		updatePool("prod", without(v1alpha1.OverrideAnnotation))
		Eventually(marks).Should(HaveKey(v1alpha1.BlockedSinceAnnotation))
		controller.advance(11 * time.Minute)
		Eventually(eventsOn).WithArguments(run).Should(ContainElement(HavePrefix("DrainForced")))
	})

	It("leaves a static pool's busy replacement alone under a hold, and spares it for a PodDisruptionBudget", func() {
		controller.start()
		create(nodePool("fixed", withReplicas(1)))
		original := eventuallyNodes("fixed", 1)[0]
		nextSecond()
		update(nodeClass("default"), func(class *kwokv1alpha1.KWOKNodeClass) { class.Spec.NodeRegistrationDelay.Duration = 10 * time.Second })
		create(retirement("swap", ofPool("fixed")))
		Eventually(statusOf).WithArguments("swap").Should(HaveField("Message", ContainSubstring("to initialize")))
		// A hold would refuse a replacement that the cloud has yet to launch.
		Eventually(claimsOf).WithArguments("fixed").Should(And(HaveLen(2), HaveEach(HaveField("Status.ProviderID", Not(BeEmpty())))))
		updatePool("fixed", overridden("held"))
		replacement := eventuallyNodes("fixed", 2)[1]
		create(maxUnavailable("web", "web", 1), deployment("web", 1))
		eventuallyReady("web", 1)
		eventuallyRun("swap", v1alpha1.RetirementBlocked)
		controller.advance(11 * time.Minute)
		Eventually(cordonedNodes).Should(BeEmpty())
		Consistently(seen.taken).WithArguments("fixed").Should(BeEmpty())

		create(maxUnavailable("second", "web", 1))
		controller.restart()
		cancel("swap")
		Consistently(seen.taken).WithArguments("fixed").Should(BeEmpty(), "scale-in did not wait for the hold")
		updatePool("fixed", without(v1alpha1.OverrideAnnotation))
		Eventually(seen.taken).WithArguments("fixed").Should(ConsistOf(original.Name))
		Expect(podsOf("web")[0].Spec.NodeName).To(Equal(replacement.Status.NodeName))
	})

	It("keeps the instance while a VolumeAttachment lingers, and says so", func() {
		controller.start()
		claim := fill(nodePool("prod"), 1)[0]
		attachment := volumeAttachment(claim.Status.NodeName)
		create(attachment, retirement("roll", ofPool("prod")))
		Eventually(statusOf).WithArguments("roll").Should(HaveField("Message", ContainSubstring("VolumeAttachment stuck still holds volume data")))
		Consistently(exists).WithArguments(claim).Should(BeTrue())
		remove(attachment)
		eventuallyRun("roll", v1alpha1.RetirementSucceeded)
	})

	It("replaces a static pool one for one within limits.nodes, and refuses to remove from it", func() {
		controller.start()
		create(nodePool("fixed", withReplicas(3), withLimit("nodes", "3")))
		original := eventuallyNodes("fixed", 3)
		shrink := ofPool("fixed")
		shrink.Mode = v1alpha1.ModeRemove
		create(retirement("shrink", shrink))
		Expect(eventuallyRun("shrink", v1alpha1.RetirementFailed).Message).To(ContainSubstring("lower its replicas"))

		create(retirement("roll", ofPool("fixed")))
		Expect(eventuallyRun("roll", v1alpha1.RetirementBlocked).Message).To(ContainSubstring("limits.nodes of 3"))
		updatePool("fixed", withLimit("nodes", "4"))
		eventuallyRun("roll", v1alpha1.RetirementSucceeded)
		eventuallyNodes("fixed", 3)
		Expect(seen.taken("fixed")).To(ConsistOf(names(original)))
		Expect(seen.launched("fixed")).To(HaveLen(6))
	})

	It("drains no further node while moved pods are not Ready, and names them", func() {
		controller.start()
		fill(nodePool("prod", withBudget("1")), 2)
		breakNextPods()
		create(retirement("roll", ofPool("prod")))
		Eventually(statusOf).WithArguments("roll").Should(HaveField("Message", ContainSubstring("waiting for moved pods")))
		controller.advance(6 * time.Minute)
		Expect(eventuallyRun("roll", v1alpha1.RetirementBlocked).Message).To(MatchRegexp(`pod default/web-\S+ is not Ready`))
		Consistently(seen.taken).WithArguments("prod").Should(HaveLen(1))
	})

	It("plans fewer nodes at a time after a simulation has run out of time", func() {
		controller.setRig(func(r *rig.Rig) { r.StallSimulations = true })
		controller.start()
		fill(nodePool("prod", withBudget("8")), 8)
		run := retirement("roll", ofPool("prod"))
		create(run)
		Eventually(controller.log).Should(ContainElement(HaveField("Message", rig.Stalling)))
		controller.setRig(func(r *rig.Rig) { r.StallSimulations = false })
		Eventually(eventsOn, 2*time.Minute).WithArguments(run).Should(ContainElement(containing("SimulationTimedOut", "8 nodes")))
		eventuallyRun("roll", v1alpha1.RetirementSucceeded)
		Expect(seen.mostLeaving("prod")).To(BeNumerically("<", 8))
		Expect(seen.evictions("web")).To(Equal(8))
	})

	It("fails after three batches in a row find no capacity, and lets go of its nodes", func() {
		controller.start()
		fill(nodePool("prod"), 1)
		controller.setRig(func(r *rig.Rig) { r.NoCapacity = []rig.Launches{{}} })
		create(retirement("roll", ofPool("prod")))
		failBatches(3, func() v1alpha1.NodeRetirementStatus { return statusOf("roll") })
		Expect(eventuallyRun("roll", v1alpha1.RetirementFailed).Message).To(ContainSubstring("no capacity"))
		Expect(seen.evictions("web")).To(BeZero())
		expectNoMarks()
	})

	It("obeys a zero budget, and lifts its cordons when it is deleted", func() {
		controller.start()
		fill(nodePool("prod", withBudget("0")), 1, doNotDisrupt())
		run := retirement("roll", ofPool("prod"))
		create(run)
		Expect(eventuallyRun("roll", v1alpha1.RetirementBlocked).Message).To(ContainSubstring("disruption budget"))
		updatePool("prod", withBudget("1"))
		Eventually(cordonedNodes).Should(HaveLen(1))
		controller.kill()
		remove(run)
		controller.start()
		expectNoMarks()
		Expect(cordonedNodes()).To(BeEmpty())
	})
})
