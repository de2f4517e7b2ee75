package suites

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/report"
	"github.com/ebbtide-k8s/ebbtide/test/fixture"
)

var _ = Describe("kubectl ebbtide optimize", func() {
	It("shows the plan for the fleet, carries it out, reports the saving, and then finds nothing", func() {
		installPlacement()
		startPlacing()
		create(nodePool("prod", requiring(corev1.LabelInstanceTypeStable, fixture.Small, fixture.Large, huge)))
		Expect(plugin("optimize")).To(containing("nothing to save", "No run was started"))

		old := launch("prod", requiring(corev1.LabelInstanceTypeStable, huge))
		eventuallyNodes("prod", 1)
		create(deployment("db", 1, requesting("3500m")), deployment("web", 3, requesting("600m"), onHugeOr(fixture.Small)))
		eventuallyReady("db", 1)
		eventuallyReady("web", 3)
		create(nodePool("dev"))
		kept := launch("dev")
		eventuallyNodes("dev", 1)
		pin("keeper", kept, doNotDisrupt(), requesting("1800m"))

		Expect(pluginExits(1, "optimize", "prod", "deb")).To(ContainSubstring("did you mean dev?"))
		Expect(pluginExits(1, "optimize", "prod", "--min-savings-percent", "101")).To(ContainSubstring("minSavingsPercent"))
		Expect(plugin("optimize", "prod", "--min-savings-percent", "50", "--yes")).To(containing("within the limits given", "No run was started"))
		Expect(pluginExits(1, "optimize")).To(containing(
			"remove 1 node, launch 2 and move 4 pods, to save about $0.0543 an hour, or $39.64 a month", huge+" on-demand 1 -> 0",
			"From "+nodeOf(old), "Stays: "+nodeOf(kept), "list prices", "pass --yes"))
		Expect(pluginJSON[report.Plan]("optimize", "prod", "dev", "--dry-run").Status.Victims).To(ConsistOf(old.Name))
		Expect(allRuns()).To(BeEmpty())

		const saved = "saved $0.0543 an hour, or $39.64 a month; its plan was to save $39.64 a month"
		Expect(plugin("optimize", "--surge", "--yes", "--name", "optimize-now")).To(ContainSubstring("Started run optimize-"))
		Expect(plugin("optimize", "--surge", "--yes", "--name", "optimize-now", "--timeout", "2m")).To(containing("was already started", saved))
		Expect(exists(old)).To(BeFalse())
		Expect(plugin("history", "prod")).To(ContainSubstring(saved))
		Expect(plugin("explain", "run/"+allRuns()[0].Name)).To(containing(saved, "Result", "Lower bound"))
		Expect(plugin("explain", claimsOf("prod")[0].Name)).To(ContainSubstring("an optimization has moved pods to it"))
		Expect(plugin("optimize", "--yes", "--wait")).To(ContainSubstring("nothing to save"))
		Expect(allRuns()).To(HaveLen(1))
	})
})
