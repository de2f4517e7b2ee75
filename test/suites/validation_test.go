package suites

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The API server", func() {
	apply := func(kind, spec string) error {
		return cluster.Apply(ctx, fmt.Appendf(nil, "{apiVersion: ebbtide.dev/v1alpha1, kind: %s, metadata: {name: x}, spec: %s}", kind, spec))
	}

	It("refuses a NodeRetirement that makes no sense, and says how to mend it", func() {
		for spec, says := range map[string]string{
			`{scope: {}}`:                                                    "selecting by nothing",
			`{scope: {excludeNodeNames: [a]}}`:                               "selecting by nothing",
			`{scope: {nodeNames: []}}`:                                       "at least 1",
			`{scope: {nodePoolName: a}, batchSize: 0}`:                       "use a count from 1",
			`{scope: {nodePoolName: a}, batchSize: 150%}`:                    "1% to 100%",
			`{scope: {nodePoolName: a}, drainTimeout: "10"}`:                 "with a unit",
			`{scope: {nodePoolName: a}, mode: Drain}`:                        `"Replace", "Remove"`,
			`{scope: {nodePoolName: a}, selectionOrder: [first]}`:            "oldest_first",
			`{scope: {nodePoolName: a}, mode: Remove, surge: true}`:          "use mode Replace",
			`{scope: {nodePoolName: a}, mode: Remove, minSavingsPercent: 5}`: "use mode Replace",
		} {
			Expect(apply("NodeRetirement", spec)).To(MatchError(ContainSubstring(says)), spec)
		}
	})

	It("applies a run's rules to a RebalancePolicy, but lets it be edited", func() {
		Expect(apply("RebalancePolicy", `{cron: "@daily", scope: {}}`)).To(MatchError(ContainSubstring("selecting by nothing")))
		Expect(apply("RebalancePolicy", `{cron: "@daily", scope: {nodePoolName: a}, mode: Remove, surge: true}`)).To(MatchError(ContainSubstring("use mode Replace")))
		Expect(apply("RebalancePolicy", `{cron: "@daily", scope: {nodePoolName: a}, cancel: true}`)).To(MatchError(ContainSubstring("set enabled to false")))
		Expect(apply("RebalancePolicy", `{cron: "@daily", scope: {nodePoolName: a}}`)).To(Succeed())
		Expect(apply("RebalancePolicy", `{cron: "@daily", scope: {nodePoolName: b}, surge: true}`)).To(Succeed())
	})

	It("lets only cancel change in a NodeRetirement, and only one way", func() {
		const start = `{scope: {nodePoolName: a}, drainTimeout: 1h 30m`
		Expect(apply("NodeRetirement", start+`}`)).To(Succeed())
		for _, spec := range []string{start + `, forceDrain: true}`, start + `, batchSize: 3}`, start + `, dryRun: true}`,
			start + `, unmanagedNodes: Drain}`, start + `, hooks: {preRun: a}}`, `{scope: {nodePoolName: b}, drainTimeout: 1h 30m}`, `{scope: {nodePoolName: a}}`} {
			Expect(apply("NodeRetirement", spec)).To(MatchError(ContainSubstring("only spec.cancel may change")), spec)
		}
		Expect(apply("NodeRetirement", start+`, cancel: true}`)).To(Succeed())
		Expect(apply("NodeRetirement", start+`, cancel: false}`)).To(MatchError(ContainSubstring("cannot be resumed")))
	})
})
