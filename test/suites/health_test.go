package suites

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

var _ = Describe("An unhealthy batch", func() {
	// haltAfter waits until the run says what it is waiting for, and then lets the time for that run out.
	haltAfter := func(run, waiting string) v1alpha1.NodeRetirementStatus {
		GinkgoHelper()
		Eventually(func() string {
			status := statusOf(run)
			if status.Phase.Finished() {
				StopTrying(fmt.Sprintf("the run ended %s: %s", status.Phase, status.Message)).Now()
			}
			return status.Message
		}).Should(ContainSubstring(waiting))
		controller.advance(6 * time.Minute)
		halted := eventuallyRun(run, v1alpha1.RetirementBlocked)
		Expect(halted.Health).To(HaveField("HaltedAt", Not(BeNil())))
		Expect(meta.IsStatusConditionFalse(halted.Conditions, v1alpha1.ConditionHealthy)).To(BeTrue(), "%+v", halted.Conditions)
		return halted
	}

	It("halts a policy's run, though it is the only one, and nothing but a person gets past that", func() {
		const run = "hourly-20270301-1300"
		controller.setTime("2027-03-01T12:10:00Z")
		controller.start()
		fillFragile(nodePool("prod"), 2)
		old := claimsOf("prod")
		spec := ofPool("prod")
		spec.NodeConstraints = &v1alpha1.NodeConstraints{MaxNodes: 1}
		create(&v1alpha1.RebalancePolicy{ObjectMeta: metav1.ObjectMeta{Name: "hourly"}, Spec: v1alpha1.RebalancePolicySpec{Cron: "@hourly", NodeRetirementSpec: spec}})
		fire("hourly")
		halted := haltAfter(run, "waiting for moved pods")
		Expect(halted.Message).To(ContainSubstring("default/web"))
		Expect(cluster.Kubectl(ctx, "wait", "noderetirement/"+run, "--for=condition=Healthy=false", "--timeout=60s")).Error().NotTo(HaveOccurred())

		fire("hourly")
		Expect(policyStatus("hourly").LastStatus).To(Equal(v1alpha1.RunSkipped))
		controller.restart()
		for range 3 {
			nextSecond() // kubectl refuses two restarts in one second.
			Expect(cluster.Kubectl(ctx, "rollout", "restart", "deployment/web")).Error().NotTo(HaveOccurred())
			eventuallyObserved("web")
		}
		Consistently(statusOf).WithArguments(run).Should(And(
			HaveField("Phase", v1alpha1.RetirementBlocked), HaveField("Health.HaltedAt", halted.Health.HaltedAt)))
		Expect(seen.taken("prod")).To(HaveLen(1))

		plugin("continue", run)
		Expect(eventuallyRun(run, v1alpha1.RetirementIncomplete).Counts.Gone).To(BeEquivalentTo(1))
		Expect(runsOf("prod")).To(HaveLen(1))
		// The run may also have discarded its replacement, if the restarts left that empty.
		Expect(lo.Intersect(seen.taken("prod"), []string{old[0].Name, old[1].Name})).To(HaveLen(1))
		Expect(seen.fewestReady("web", 2)).To(Equal(1))
	})

	It("halts before any drain if a DaemonSet does not start on the new nodes, and goes on once it does", func() {
		controller.start()
		prefill(nodePool("prod", withBudget("1")), 2)
		create(&appsv1.DaemonSet{ObjectMeta: inDefault("agent"), Spec: appsv1.DaemonSetSpec{
			Selector: appSelector("agent"), Template: podTemplate("agent", requesting("10m"), neverReady),
		}})
		eventuallyStarted("agent", 2)
		// A run excuses a DaemonSet that its cache still shows as failing when it starts.
		controller.whileDown(func() { create(retirement("roll", ofPool("prod"))) })
		Expect(haltAfter("roll", "waiting for the new nodes").Message).To(ContainSubstring("agent"))
		Eventually(cordonedNodes).Should(BeEmpty())
		Expect(seen.taken("prod")).To(BeEmpty())
		Expect(seen.evictions("web")).To(BeZero())

		Eventually(func() v1alpha1.RetirementPhase {
			startPods("agent")
			return statusOf("roll").Phase
		}).Should(Equal(v1alpha1.RetirementSucceeded))
		Expect(readyPods("web")).To(Equal(2))
	})
})

// eventuallyObserved waits until Kubernetes has acted on a Deployment's latest spec.
func eventuallyObserved(name string) {
	GinkgoHelper()
	Eventually(func() bool {
		d := reread(deployment(name, 0))
		return d.Status.ObservedGeneration == d.Generation
	}).Should(BeTrue())
}
