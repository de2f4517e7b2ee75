package suites

import (
	"path"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kwokv1alpha1 "sigs.k8s.io/karpenter/kwok/apis/v1alpha1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/placement"
	"github.com/ebbtide-k8s/ebbtide/test/fixture"
)

const huge = "c-8x-amd64-linux"

// onHugeOr lets a pod run only on the node that is too large, and on its planned one. It then needs no steering.
func onHugeOr(instanceType string) podOption {
	return func(template *corev1.PodTemplateSpec) {
		template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
				{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: []string{huge, instanceType}},
			}}},
		}}}
	}
}

var _ = Describe("An optimization", func() {
	apps := map[string]int{"db": 1, "web": 3, "cron": 1}
	var old *karpv1.NodeClaim

	// oversize puts pods on a node of 8 CPUs that fill one of 4 and one of 2, but only if each lands where it should.
	// Karpenter never splits a node.
	oversize := func(web ...podOption) {
		GinkgoHelper()
		create(nodePool("prod", requiring(corev1.LabelInstanceTypeStable, fixture.Small, fixture.Large, huge)))
		old = launch("prod", requiring(corev1.LabelInstanceTypeStable, huge))
		eventuallyNodes("prod", 1)
		create(deployment("db", 1, requesting("3500m")), deployment("web", 3, append(web, requesting("600m"))...), deployment("cron", 1, requesting("400m")))
		for app, pods := range apps {
			eventuallyReady(app, pods)
		}
	}
	optimize := func(name string, changes ...func(*v1alpha1.NodeRetirementSpec)) {
		GinkgoHelper()
		spec := ofPool("prod")
		spec.Optimize = true
		for _, change := range changes {
			change(&spec)
		}
		create(retirement(name, spec))
	}
	preview := func(name string) v1alpha1.NodeRetirementStatus {
		GinkgoHelper()
		optimize(name, func(spec *v1alpha1.NodeRetirementSpec) { spec.DryRun = true })
		return eventuallyRun(name, v1alpha1.RetirementSucceeded)
	}
	types := func() []string {
		return lo.Map(claimsOf("prod"), func(claim *karpv1.NodeClaim, _ int) string { return claim.Labels[corev1.LabelInstanceTypeStable] })
	}
	bootIn := func(d time.Duration) {
		update(nodeClass("default"), func(class *kwokv1alpha1.KWOKNodeClass) { class.Spec.NodeRegistrationDelay.Duration = d })
	}

	It("splits a node as its plan said, steers each pod to its place, and then finds nothing more", func() {
		installPlacement()
		// On a busy machine the API server would otherwise give up on the webhook, and admit a pod as it is.
		update(&admissionregistrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: placement.ObjectName}},
			func(config *admissionregistrationv1.MutatingWebhookConfiguration) {
				config.Webhooks[0].TimeoutSeconds = new(int32(30))
			})
		startPlacing()
		oversize()

		planned := preview("plan")
		Expect(planned.Optimization).To(And(HaveField("Now", "0.2172"), HaveField("Proposed", "0.1629"), HaveField("Steering", true)))
		Expect(planned.Plan).To(And(HaveField("Nodes", BeEquivalentTo(1)), HaveField("Moves", HaveLen(5)), HaveField("Notes", BeEmpty())))
		Expect(seen.launched("prod")).To(HaveLen(1))

		optimize("real")
		result := eventuallyRun("real", v1alpha1.RetirementSucceeded)
		Expect(result.Optimization.Result).To(Equal(planned.Optimization.Proposed))
		Expect(types()).To(ConsistOf(fixture.Small, fixture.Large))
		Expect(seen.launched("prod")).To(HaveLen(3), "Karpenter launched for pods that had a place")
		for app, pods := range apps {
			Expect(seen.evictions(app)).To(Equal(pods))
			for _, pod := range lo.Filter(podsOf(app), func(pod *corev1.Pod, _ int) bool { return serving(pod) }) {
				Expect(pod.Spec.NodeName).To(Equal(path.Base(pod.Annotations[v1alpha1.SteeredToAnnotation])))
			}
		}
		expectNoMarks()
		Expect(preview("again")).To(And(HaveField("Victims", BeEmpty()), HaveField("Message", ContainSubstring("no cheaper fleet"))))

		By("leaving no steered pod Pending when its node has gone")
		for _, claim := range claimsOf("prod") {
			remove(claim)
		}
		Eventually(func() []string { return names(claimsOf("prod")) }).ShouldNot(ContainElement(BeElementOf(result.Launched)))
		for app, pods := range apps {
			eventuallyReady(app, pods)
		}
	})

	It("goes on after the controller dies in the middle of a batch, and surges", func() {
		controller.start()
		oversize(onHugeOr(fixture.Small))
		update(deployment("cron", 0), func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(0)) })
		Eventually(func() []*corev1.Pod { return podsOf("cron") }).Should(BeEmpty())
		optimize("real", func(spec *v1alpha1.NodeRetirementSpec) { spec.Surge = true })
		// The kwok provider loses a booting node if it is killed.
		Eventually(func() []*corev1.Node { return nodesOf("prod") }).Should(ContainElements(
			HaveField("Labels", HaveKeyWithValue(corev1.LabelInstanceTypeStable, fixture.Small)),
			HaveField("Labels", HaveKeyWithValue(corev1.LabelInstanceTypeStable, fixture.Large))))
		controller.kill()
		controller.start()

		eventuallyRun("real", v1alpha1.RetirementSucceeded)
		Expect(types()).To(ConsistOf(fixture.Small, fixture.Large))
		Expect(seen.fewestReady("db", 1)).To(Equal(1))
		Expect(seen.fewestReady("web", 3)).To(Equal(3))
	})

	It("finishes the batch whose pods have begun to move when it is cancelled, and so leaves a cheaper fleet", func() {
		controller.start()
		oversize(onHugeOr(fixture.Small), startingIn(8*time.Second))
		update(deployment("cron", 0), func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(0)) })
		Eventually(func() []*corev1.Pod { return podsOf("cron") }).Should(BeEmpty())
		optimize("real", func(spec *v1alpha1.NodeRetirementSpec) { spec.Surge = true })
		Eventually(func() int { return seen.evictions("db") }).Should(Equal(1))
		cancel("real")

		Eventually(types).Should(ConsistOf(fixture.Small, fixture.Large))
		Expect([]int{seen.fewestReady("db", 1), seen.fewestReady("web", 3)}).To(Equal([]int{1, 3}))
	})

	It("says that steering is off and what it leaves, and a cancel leaves the fleet as it was", func() {
		controller.start()
		oversize()
		Expect(preview("plan").Plan.Notes).To(ContainElement(ContainSubstring("Steering is off")))

		bare := pin("bare", old)
		Expect(preview("left").LeftOut).To(ConsistOf(HaveField("Reason", ContainSubstring("pod default/bare has no controller"))))
		remove(bare)
		Eventually(func() bool { return exists(bare) }).Should(BeFalse())

		bootIn(time.Hour)
		optimize("real")
		Eventually(func() []string { return seen.launched("prod") }).Should(HaveLen(3))
		cancel("real")
		Eventually(types).Should(ConsistOf(huge))
		Expect(seen.evictions("web")).To(BeZero())
		expectNoMarks()
	})
})
