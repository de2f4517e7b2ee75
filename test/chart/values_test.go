package chart

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-k8s/ebbtide/internal/cli/plugin/lint"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

const withoutUpstreamCRDs = "--set=ebbtide.upstreamCRDs.enabled=false"

func renderedSettings(t *testing.T, flags ...string) map[string]string {
	t.Helper()
	g := newGomega(t)
	all, err := render(t, ourChart, append(flags, ours("kwok"), withoutUpstreamCRDs)...)
	g.Expect(err).NotTo(HaveOccurred())
	data, _, err := unstructured.NestedStringMap(all["ConfigMap/scaling/"+settings.ConfigMapName].Object, "data")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(settings.ParseCluster(data)).Error().NotTo(HaveOccurred())
	return data
}

func TestSettingsReachTheConfigMap(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ typed, want string }{
		"none":                 {`{}`, `{}`},
		"the chart's own keys": {`{surge: {enabled: true}, hooks: {namespace: hooks}, timezone: null}`, `{}`},
		"false and zero": {
			`{maintenanceEnabled: false, enableDiskMonitor: 0, enableDiversityInstanceType: "No", disruptionCooldown: 0s}`,
			`{maintenanceEnabled: false, enableDiskMonitor: 0, enableDiversityInstanceType: "No", disruptionCooldown: 0s}`,
		},
		"as people type": {
			`{TimeZone: " europe/berlin", victim-order: "OldestFirst, name_asc", disruptionCooldown: 0, maintenanceEnabled: yes}`,
			`{timezone: " europe/berlin", victimOrder: "OldestFirst, name_asc", disruptionCooldown: 0, maintenanceEnabled: true}`,
		},
		"text stays text": {
			`{schedules: [{name: "{{ .Release.Name }}", nodePools: ["no", "007"], disableCron: "@daily\n*/5 * * * *\n", disabledDates: 2027-01-01}]}`,
			`{schedules: [{name: "{{ .Release.Name }}", nodePools: ["no", "007"], disableCron: "@daily\n*/5 * * * *\n", disabledDates: "2027-01-01"}]}`,
		},
		"rollouts": {
			`{rollout: yes, warm-up: 15m, canary: 1, soak: 0, checkHook: off, replace-before-expiry: 2d, replaceCordonedAfter: off, driftWindow: 22:00-06:00, consolidationWindow: [Sat, Sun]}`,
			`{rollout: true, warmUp: 15m, canary: 1, soak: 0, checkHook: false, replaceBeforeExpiry: 2d, replaceCordonedAfter: false, driftWindow: "22:00-06:00", consolidationWindow: [Sat, Sun]}`,
		},
		"one schedule, with no list": {
			`{schedules: {nodePoolSelector: env=dev, enabled: false}}`, `{schedules: {nodePoolSelector: env=dev, enabled: false}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			NewWithT(t).Expect(renderedSettings(t, values(t, "ebbtide: "+c.typed))).To(HaveKeyWithValue(settings.ConfigMapKey, MatchYAML(c.want)))
		})
	}
}

// The manual's table is checked against the controller, so this ties the chart to both.
func TestEveryDocumentedSettingIsAValue(t *testing.T) {
	t.Parallel()
	g := newGomega(t)
	manual, err := os.ReadFile("../../docs/settings.md")
	g.Expect(err).NotTo(HaveOccurred())
	_, section, _ := strings.Cut(string(manual), "\n## Cluster settings")
	section, _, _ = strings.Cut(section, "\n#")
	rows := regexp.MustCompile("(?m)^\\| `(\\w+)` \\| `([^`]+)`").FindAllStringSubmatch(section, -1)
	g.Expect(rows).NotTo(BeEmpty())
	typed := "ebbtide:\n  hooks: {namespace: hooks}\n"
	for _, row := range rows {
		typed += "  " + row[1] + ": " + row[2] + "\n"
	}
	rendered := renderedSettings(t, values(t, typed))[settings.ConfigMapKey]

	text, err := os.ReadFile(ourChart + "/values.schema.json")
	g.Expect(err).NotTo(HaveOccurred())
	var top schema
	g.Expect(json.Unmarshal(text, &top)).To(Succeed())
	for _, row := range rows {
		g.Expect(rendered).To(MatchRegexp("(?m)^%s:", row[1]))
		g.Expect(top.Properties["ebbtide"].Properties).To(HaveKey(row[1]))
	}
}

type schema struct{ Properties map[string]schema }

func TestMistakesAreRefused(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		`cloud: null`:       `set it to aws, azure or kwok`,
		`cloud: gcp`:        `cloud is "gcp"`,
		`cloud: " AWS"`:     `settings.clusterName is empty`,
		`ebbtide: null`:     `ebbtide.image.repository is ""`,
		`victimOrder: name`: `move it under ebbtide`,
		`ebbtide: {image: {repository: "example.com:5000/ebbtide:1"}}`:         `with no tag or digest`,
		`ebbtide: {image: {tag: 1.10}}`:                                        `/ebbtide/image/tag`,
		`ebbtide: {maintenance: true}`:                                         `ebbtide.maintenance is unknown`,
		`ebbtide: {maintenanceEnabled: enabled}`:                               `/ebbtide/maintenanceEnabled`,
		`ebbtide: {TimeZone: UTC}`:                                             `ebbtide.timezone is given twice`,
		`ebbtide: {disruptionCooldown: 10}`:                                    `/ebbtide/disruptionCooldown`,
		`ebbtide: {soak: 10}`:                                                  `/ebbtide/soak`,
		`ebbtide: {canary: 0.5}`:                                               `/ebbtide/canary`,
		`ebbtide: {checkHook: error-rate}`:                                     `set ebbtide.hooks.namespace`,
		`ebbtide: {rolloutAfter: staging}`:                                     `ebbtide.rolloutAfter is unknown`,
		`ebbtide: {surge: {enable: true}}`:                                     `/ebbtide/surge`,
		`ebbtide: {schedules: [{node_pools: [007]}]}`:                          `/ebbtide/schedules/0/node_pools/0`,
		`ebbtide: {schedules: [{nodePoolSelector: {matchLabels: {gpu: no}}}]}`: `/matchLabels/gpu`,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			newGomega(t).Expect(render(t, ourChart, "--values=testdata/settings.yaml", values(t, typed))).Error().To(MatchError(ContainSubstring(want)))
			// What is missing from one file, or given twice with it, only shows once Helm has merged them all.
			if !regexp.MustCompile(`null|AWS|TimeZone`).MatchString(typed) {
				findings := lint.Files([]lint.File{{Data: []byte("settings: {clusterName: test}\n" + typed)}}).Findings()
				newGomega(t).Expect(findings).To(ContainElement(HaveField("Severity", lint.Error)), "lint refuses it too")
			}
		})
	}
}

func TestFeaturesGrantOnlyTheirOwnRights(t *testing.T) {
	t.Parallel()
	g := newGomega(t)
	with := func(typed string) sets.Set[string] {
		all, err := render(t, ourChart, ours("kwok"), values(t, "ebbtide: "+typed))
		g.Expect(err).NotTo(HaveOccurred())
		return facts(all)
	}
	plain := with(`{}`)
	g.Expect(diff(plain, with(`{surge: {enabled: "false"}, hooks: null, rbac: {userRoles: "false"}}`))).To(BeEmpty())
	policy, rest := lo.FilterReject(diff(plain, with(`{surge: {enabled: "Yes"}}`)), func(line string, _ int) bool {
		return strings.Contains(line, "/ebbtide-pod-patches ")
	})
	g.Expect(policy).NotTo(BeEmpty())
	g.Expect(rest).To(ConsistOf(
		"+ClusterRole/karpenter-ebbtide may patch /pods []",
		"+ClusterRole/karpenter-cleanup may patch /pods []",
		"+ClusterRole/karpenter-cleanup may get /pods []",
		"+ClusterRole/karpenter-cleanup may list apps/deployments []",
		"+ClusterRole/karpenter-cleanup may list apps/replicasets []",
	))
	g.Expect(diff(with(`{surge: {enabled: true}}`), with(`{surge-by-default: "Yes"}`))).To(HaveEach(ContainSubstring(settings.ConfigMapName)))
	g.Expect(diff(with(`{surge: {enabled: true}}`), with(`{surge-consolidation: true}`))).To(HaveEach(ContainSubstring(settings.ConfigMapName)))
	g.Expect(diff(plain, with(`{surgeByDefault: "false", surgeConsolidation: "false"}`))).To(HaveEach(ContainSubstring(settings.ConfigMapName)))
	hooks := diff(plain, with(`{hooks: {namespace: jobs}}`))
	g.Expect(hooks).To(ContainElement(HaveSuffix(`.env[HOOKS_NAMESPACE].value="jobs"`)))
	var granted []string
	g.Expect(hooks).To(ContainElement(ContainSubstring(" may "), &granted))
	g.Expect(granted).To(ConsistOf(
		"+Role/jobs/karpenter-ebbtide-hooks may get batch/cronjobs []",
		"+Role/jobs/karpenter-ebbtide-hooks may get batch/jobs []",
		"+Role/jobs/karpenter-ebbtide-hooks may create batch/jobs []",
		"+Role/jobs/karpenter-ebbtide-hooks may delete batch/jobs []",
	))
	g.Expect(diff(plain, with(`{upstreamCRDs: {enabled: false}}`))).To(And(
		HaveEach(HavePrefix("-CustomResourceDefinition/")), Not(ContainElement(ContainSubstring("ebbtide.dev")))))
}

func TestImage(t *testing.T) {
	t.Parallel()
	g := newGomega(t)
	all, err := render(t, ourChart, "--set=cloud=kwok,controller.image.repository=stock",
		"--set=ebbtide.image.repository=example.com:5000/ebbtide,ebbtide.image.tag=1.10,ebbtide.image.digest=sha256:abc")
	g.Expect(err).NotTo(HaveOccurred())
	var images []string
	g.Expect(sets.List(facts(all))).To(ContainElement(ContainSubstring("].image="), &images))
	g.Expect(images).To(And(HaveLen(2), HaveEach(HaveSuffix(`="example.com:5000/ebbtide:1.10@sha256:abc"`))))
}
