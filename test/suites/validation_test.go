package suites

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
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
			`{scope: {nodePoolName: a}, optimize: true, forceDrain: true}`:   "forces none",
			`{scope: {nodePoolName: a}, optimize: true, mode: Remove}`:       "remove mode",
			`{scope: {nodePoolName: a}, mode: Remove, minSavingsPercent: 5}`: "use mode Replace",
			`{scope: {drifted: false}}`:                                      "selecting by nothing",
			`{scope: {drifted: true}, canary: 0}`:                            "use a count from 1",
			`{scope: {drifted: true}, canary: 2.5%}`:                         "1% to 100%",
			`{scope: {drifted: true}, canaryApproval: true}`:                 "set canary",
			`{scope: {drifted: true}, soak: "10"}`:                           "with a unit",
			`{scope: {drifted: true}, mode: Remove, canary: 1}`:              "use mode Replace",
			`{scope: {drifted: true}, mode: Remove, soak: 1m}`:               "use mode Replace",
			`{scope: {drifted: true}, mode: Remove, hooks: {check: a}}`:      "use mode Replace",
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
		Expect(apply("RebalancePolicy", `{cron: "@daily", scope: {drifted: true}, canaryApproval: true}`)).To(MatchError(ContainSubstring("set canary")))
		Expect(apply("RebalancePolicy", `{cron: "@daily", scope: {drifted: true}, canary: 5%, canaryApproval: true, soak: 1h 30m, ignorePause: true}`)).To(Succeed())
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

	It("lets nobody loosen what guards a NodeRetirement's batches", func() {
		const spec = `{scope: {nodePoolName: a, drifted: true}, canary: 1, canaryApproval: true, soak: 10m, hooks: {check: a}, ignorePause: false}`
		Expect(apply("NodeRetirement", spec)).To(Succeed())
		for from, to := range map[string]string{
			"drifted: true": "drifted: false", "canary: 1": "canary: 100%", "canaryApproval: true,": "", "soak: 10m,": "", "10m": "1m",
			"check: a": "check: b", "ignorePause: false": "ignorePause: true",
		} {
			Expect(apply("NodeRetirement", strings.Replace(spec, from, to, 1))).To(MatchError(ContainSubstring("only spec.cancel may change")), from)
		}
		Expect(apply("NodeRetirement", strings.Replace(spec, "ignorePause: false", "cancel: true", 1))).To(Succeed())
	})

	It("refuses a DisruptionPause that makes no sense, and says how to mend it", func() {
		for spec, says := range map[string]string{
			`{nodePools: []}`:       "at least 1",
			`{nodePools: ["a, b"]}`: "should match",
			`{nodePools: [a], nodePoolSelector: {matchLabels: {a: b}}}`:          "not both",
			`{from: "2027-01-02T14:00:00Z", until: "2027-01-02T14:30:00+01:00"}`: "until must come after from",
			`{until: 4h}`:                                "a UTC offset",
			`{until: "2027-01-02"}`:                      "a UTC offset",
			`{until: "2027-01-02 14:00"}`:                "a UTC offset",
			`{until: "01/02/2027 14:00Z"}`:               "a UTC offset",
			`{from: "2027-13-02T14:00:00Z"}`:             "a UTC offset",
			`{reason: ` + strings.Repeat("a", 257) + `}`: "256",
		} {
			Expect(apply("DisruptionPause", spec)).To(MatchError(ContainSubstring(says)), spec)
		}
	})

	It("takes the examples of a rollout and a freeze, whose settings are valid", func() {
		controller.start()
		for _, file := range []string{"rollout.yaml", "freeze.yaml"} {
			Expect(cluster.Apply(ctx, example(file))).To(Succeed(), file)
		}
		Expect(cluster.Kubectl(ctx, "apply", "--namespace=default", "--filename=../../examples/error-rate.yaml")).To(ContainSubstring("created"))
		Eventually(conditionOf).WithArguments("prod", v1alpha1.ConditionSettingsValid).Should(HavePrefix("True"))
	})

	It("takes a DisruptionPause's times as people type them, and the controller reads each the same", func() {
		Expect(apply("DisruptionPause", `{}`)).To(Succeed())
		for _, typed := range []string{
			"2027-01-02T13:00:00Z", "2027-01-02T14:00:00+01:00", "2027-01-02 14:00:00 +0100", "2027-01-02 13:00 UTC", "2027-01-02t13:00z",
			"2027-01-02T13:00:00.000Z", "2027-01-02T08:00-05",
		} {
			Expect(apply("DisruptionPause", `{from: "2027-01-01T00:00:00Z", until: `+typed+`}`)).To(Succeed(), typed)
			Expect(fetch.Pauses(ctx, kube)).To(ConsistOf(HaveField("Until", BeTemporally("==", time.Date(2027, 1, 2, 13, 0, 0, 0, time.UTC)))), typed)
		}
	})
})
