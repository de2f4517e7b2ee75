package suites

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// provisionerPasses is the line of the scrape that counts them, or empty before the first.
func provisionerPasses() string {
	line, _ := lo.Find(controller.metrics(), func(line string) bool {
		return strings.HasPrefix(line, `karpenter_scheduler_scheduling_duration_seconds_count{controller="provisioner"}`)
	})
	return line
}

var _ = Describe("A batch of over 100 nodes", func() {
	It("drains without waking the provisioner, until a restart loses what it has simulated", func() {
		const nodes = 101
		controller.start()
		create(nodePool("prod", withBudget("100%")))
		for range nodes {
			launch("prod")
		}
		slow := eventuallyNodes("prod", nodes)[0]
		spec := ofPool("prod")
		spec.BatchSize = new(intstr.FromInt32(nodes))
		before := provisionerPasses()
		create(volumeAttachment(slow.Status.NodeName), retirement("roll", spec))
		Eventually(statusOf).WithArguments("roll").Should(HaveField("Counts.Gone", BeEquivalentTo(nodes-1)))
		// Karpenter would come back to the last node every 10 seconds.
		Consistently(provisionerPasses, 12*time.Second, time.Second).Should(Equal(before))

		controller.restart()
		Eventually(provisionerPasses).WithPolling(time.Second).ShouldNot(BeEmpty())
	})
})
