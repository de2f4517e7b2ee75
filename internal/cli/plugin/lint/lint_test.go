package lint

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
)

const poolHead = `apiVersion: karpenter.sh/v1
kind: NodePool
spec: {template: {spec: {requirements: [], nodeClassRef: {group: g, kind: K, name: default}}}}
metadata:
  name: dev
  annotations:
`

const badZone = poolHead + "    ebbtide.dev/timezone: Mars/Olympus\n"

func indented(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

func TestFindingsCarryTheirLine(t *testing.T) {
	const policy = "apiVersion: ebbtide.dev/v1alpha1\nkind: RebalancePolicy\nmetadata: {name: weekly}\nspec:\n  scope: {nodePoolName: dev}\n"
	const optimize = "apiVersion: ebbtide.dev/v1alpha1\nkind: NodeRetirement\nmetadata: {name: cheaper}\nspec:\n  scope: {nodePoolName: dev}\n  optimize: true\n"
	const values = "replicas: 2\nebbtide:\n  image: {repository: r}\n  schedules:\n"
	const nights = "    - name: %s\n      nodePools: [dev]\n      enableCron: 0 8 * * *\n      disableCron: %s\n"
	const pause = "apiVersion: ebbtide.dev/v1alpha1\nkind: DisruptionPause\nmetadata: {name: freeze}\nspec:\n"
	rollingOut := func(name, annotation string) string {
		return strings.Replace(poolHead, "name: dev", "name: "+name, 1) + "    ebbtide.dev/rollout: \"true\"\n    ebbtide.dev/" + annotation + "\n---\n"
	}
	templated := func(text, field string) string {
		return strings.Replace(text, "requirements:", field+", requirements:", 1)
	}
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"a sound pool":             {poolHead + "    ebbtide.dev/drain-first: \"True\" # yes\n", nil},
		"a bad value":              {badZone, []string{"7 error: .*Mars/Olympus"}},
		"a mark and CRLF":          {"\ufeff" + strings.ReplaceAll(badZone, "\n", "\r\n"), []string{"7 error: .*Mars"}},
		"other kinds and comments": {"---\n# nothing\n---\napiVersion: v1\nkind: Secret\n---\n" + badZone, []string{"13 error: .*Mars"}},
		"a List":                   {"kind: List\nitems:\n- kind: Secret\n-\n" + indented(badZone), []string{"11 error: .*Mars"}},
		"JSON with tabs": {
			"{\n\t\"apiVersion\": \"ebbtide.dev/v1alpha1\", \"kind\": \"NodeRetirement\", \"metadata\": {\"name\": \"a\"},\n\t\"spec\": {\n\t\t\"scope\": {}}}",
			[]string{"4 error: .*selecting by nothing"},
		},
		"unquoted values": {
			poolHead + "    ebbtide.dev/drain-first: true\n    ebbtide.dev/surge: yes\n    ebbtide.dev/batch-size: 0\n",
			[]string{`7 error: .*write "true"`, `8 error: .*write "yes"`, `9 error: .*write "0"`, "9 error: .*not a batch size"},
		},
		"a misspelled key":  {poolHead + "    ebbtide.dev/timezon: UTC\n", []string{"7 error: .*nearest real one is ebbtide.dev/timezone"}},
		"a key twice":       {badZone + "    ebbtide.dev/timezone: UTC\n", []string{"8 error: .*already defined"}},
		"broken YAML":       {poolHead + "\tebbtide.dev/timezone: UTC\n", []string{"7 error: .*not tabs"}},
		"a miscased kind":   {"apiVersion: karpenter.sh/v1\nkind: Nodepool\n", []string{"2 error: .*write NodePool"}},
		"an escaped emoji":  {poolHead + `    note: "\ud83d\ude00"`, nil},
		"an old version":    {"kind: NodePool\napiVersion: karpenter.sh/v1beta1\n", []string{"2 error: .*karpenter.sh/v1$"}},
		"another NodePool":  {"kind: NodePool\napiVersion: hypershift.openshift.io/v1beta1\n", []string{"1 warning: nothing to check"}},
		"a policy's fields": {policy + "  cron: 0 3 * *\n  batchsize: 2\n  mode: Delete\n", []string{"6 error: spec.cron", "7 error: unknown field spec.batchsize", "8 error: .*Delete"}},
		"Helm values":       {values + fmt.Sprintf(nights, "nights", "0 25 * * *") + "  timezon: UTC\n", []string{`8 error: .*schedules\[nights\].disableCron`, "9 error: .*unknown key;"}},
		"optimize":          {policy + "  cron: 0 3 * * *\n  optimize: true\n---\n" + optimize + "  surge: true\n", nil},
		"optimize by force": {policy + "  cron: 0 3 * * *\n  optimize: true\n  forceDrain: true\n", []string{"4 error: .*forces none"}},
		"optimize's limits": {
			optimize + "  mode: Remove\n---\n" + optimize + "  unmanagedNodes: Drain\n", []string{"4 error: .*optimize replaces", "12 error: .*optimize replaces"},
		},
		"force at once": {poolHead + "    ebbtide.dev/force-drain-after: \"0\"\n", []string{"7 warning: .*at once"}},
		"near misses": {
			poolHead + "    ebbtide.io/surge: \"true\"\n  labels:\n    ebbtide.dev/drain-first: \"true\"\n",
			[]string{"7 error: ebbtide.io/surge .*ebbtide.dev/surge", "9 error: .*a label sets nothing"},
		},
		"a pool's spec": {
			"apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: dev}\nspec:\n  template:\n    spec: {requirements: [], nodeClassRef: {group: g, kind: K, name: d}}\n" +
				"    metadata:\n      annotations:\n        ebbtide.dev/rollout: \"true\"\n  disruption:\n    consolidateAfter: 1m\n    budgets:\n    - nodes: \"0\"\n      duration: 1h\n      schedule: 0 0 * * sat-sun\n",
			[]string{"9 error: .*sets nothing in the template", "15 error: .*Karpenter cannot read this.*drift-window"},
		},
		"keys in the wrong place": {
			"timezone: UTC\nsettings:\n  maintenanceEnabled: true\ncontroller: {image: {}}\nEbtide: {}\n",
			[]string{"1 error: timezone .*ebbtide.timezone", "3 error: settings.maintenanceEnabled .*ebbtide.maintenanceEnabled", "5 error: nothing reads Ebtide"},
		},
		"nothing but a key in the wrong place": {"settings:\n  maintenanceEnabled: true\n", []string{"2 error: .*move it to"}},
		"another chart's values":               {"timezone: UTC\n---\n" + poolHead, nil},
		"what the chart's schema refuses": {
			"ebbtide:\n  surge: true\n  placement: {enable: true}\n  schedules:\n  - nodePools: [007]\n  soak: 10\n  rbac: {userRoles: maybe}\n",
			[]string{"2 error: .*not a mapping.*: enabled$", "3 error: ebbtide.placement.enable is unknown", `5 error: .*write "007"`, "6 error: .*no unit", "7 error: .*true or false"},
		},
		"a hook with no namespace":          {"ebbtide:\n  checkHook: errors\n", []string{"2 error: .*hooks.namespace"}},
		"a hook's namespace in its own set": {"ebbtide: {checkHook: errors}\n---\nebbtide: {hooks: {namespace: jobs}}\n", nil},
		"a HelmRelease": {
			"apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec:\n  chart: {spec: {chart: ebbtide}}\n  values:\n    timezone: UTC\n",
			[]string{"6 error: .*ebbtide.timezone"},
		},
		"another chart's HelmRelease": {
			"apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec: {chart: {spec: {chart: db}}, values: {timezone: UTC}}\n", []string{"1 warning: nothing to check"},
		},
		"an Application": {
			"apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  source:\n    helm:\n      values: |\n        ebbtide:\n          surge: true\n",
			[]string{"8 error: ebbtide.surge"},
		},
		"an Application with several sources": {
			"apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  sources:\n  - ref: values\n  - helm:\n      valueFiles: [a]\n      valuesObject:\n        ebbtide: {checkHook: errors}\n",
			[]string{"9 warning: .*hooks.namespace"},
		},
		"a pool that two schedules select": {
			values + fmt.Sprintf(nights, "a", "0 20 * * *") + fmt.Sprintf(nights, "b", "0 21 * * *") + "---\n" + poolHead,
			[]string{"19 error: .*selects this pool too"},
		},
		"a window as people type it": {rollingOut("a", "drift-window: mon-fri 9:00 - 17:00; Sat, Sun 22:00-24:00"), nil},
		"a bad window":               {rollingOut("a", "drift-window: MON 9-25"), []string{"8 error: .*drift-window"}},
		"a guard with no rollout":    {poolHead + "    ebbtide.dev/soak: 5m\n", []string{"7 warning: .*guards only rollouts"}},
		"pools in order":             {rollingOut("a", "soak: 5m") + rollingOut("b", "rollout-after: a"), nil},
		"a pool from elsewhere":      {rollingOut("b", "rollout-after: a"), []string{"8 warning: .*NodePool a is not in these files"}},
		"a cycle": {
			rollingOut("a", "rollout-after: b") + rollingOut("b", "rollout-after: a"), []string{"8 error: .*a after b after a", "17 error: .*b after a after b"},
		},
		"nodes that are born due":    {templated(rollingOut("a", "replace-before-expiry: 2d"), "expireAfter: 24h"), []string{"8 error: .*expireAfter"}},
		"a grace period":             {templated(rollingOut("a", "soak: 5m"), "terminationGracePeriod: 1h"), []string{"7 warning: .*forces nothing"}},
		"a sound pause":              {pause + "  nodePools: [dev]\n  until: 2027-01-04T08:00:00Z\n", nil},
		"a pause with no offset":     {pause + "  until: 2027-01-04 08:00\n", []string{"5 error: .*UTC offset"}},
		"a pause on no real day":     {pause + "  until: 2027-02-30 08:00Z\n", []string{"5 error: spec.until"}},
		"a pause of a mistyped pool": {pause + "  nodePools: [deb]\n---\n" + poolHead, []string{"5 warning: NodePool deb"}},
		"the ConfigMap": {
			"kind: ConfigMap\nmetadata: {name: ebbtide-settings}\ndata:\n  settings.yaml: |\n    timezone: UTC\n    disruptionCooldown: 10\n",
			[]string{"6 error: .*disruptionCooldown"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := lo.Map(Files([]File{{"f", []byte(c.text)}}).Findings(), func(f Finding, _ int) string {
				return fmt.Sprintf("%d %s: %s", f.Line, f.Severity, f.Message)
			})
			NewWithT(t).Expect(got).To(HaveExactElements(lo.Map(c.want, func(want string, _ int) any { return MatchRegexp("^" + want) })...))
		})
	}
}

func FuzzFiles(f *testing.F) {
	for _, seed := range []string{badZone, "ebbtide: {schedules: [[a], {name: 1}]}", "{apiVersion: argoproj.io/v1, kind: Application, spec: {sources: [1, {helm: {values: 'ebbtide: 1'}}]}}", "- &a {kind: List, items: [x]}\n- *a", "kind: NodePool\napiVersion: karpenter.sh/v1\nmetadata: 1\nspec: [a]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, finding := range Files([]File{{"f", data}}).Findings() {
			if finding.Line < 1 {
				t.Errorf("no line in %+v", finding)
			}
		}
	})
}
