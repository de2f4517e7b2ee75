package suites

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
)

// seriesOf is a series' line in a scrape, or empty if it has none yet.
func seriesOf(name string) string {
	line, _ := lo.Find(controller.metrics(), func(line string) bool { return strings.HasPrefix(line, name) })
	return line
}

func provisionerPasses() string {
	return seriesOf(`karpenter_scheduler_scheduling_duration_seconds_count{controller="provisioner"}`)
}

var _ = Describe("A pod that a budget holds on a run's draining node", func() {
	It("wakes the provisioner only once its room is taken, and gets a node before it is evicted", func() {
		controller.start()
		old := nodeOf(emptyNodes(nodePool("prod"), 1)[0])
		create(deployment("web", 2, requesting("600m"), neverReady), maxUnavailable("web", "web", 1))
		eventuallyStarted("web", 2)
		before := provisionerPasses()
		create(retirement("roll", ofPool("prod")))

		// The pod that has moved does not start, so the other stays.
		onOld := func(pod *corev1.Pod) bool { return pod.Spec.NodeName == old }
		Eventually(podsOf).WithArguments("web").Should(ConsistOf(Satisfy(onOld), HaveField("Spec.NodeName", Not(BeElementOf("", old)))))
		held, moved := lo.FilterReject(podsOf("web"), func(pod *corev1.Pod, _ int) bool { return onOld(pod) })
		Eventually(eventsOn).WithArguments(held[0]).Should(ContainElement(containing("Nominated", moved[0].Spec.NodeName)))
		// The draining node comes up again every 10 seconds.
		Consistently(provisionerPasses, 12*time.Second, time.Second).Should(Equal(before))
		Expect(seen.launched("prod")).To(HaveLen(2))

		create(barePod("taker", requesting("1"), boundTo(moved[0].Spec.NodeName)))
		Eventually(seen.launched).WithArguments("prod").Should(HaveLen(3))
		Expect(provisionerPasses()).NotTo(Equal(before))
		Expect(seen.evictions("web")).To(Equal(1))
	})
})
