package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestEmptyClusterSettingsMeanDefaults(t *testing.T) {
	want := Resolve(poolWith(), nil)
	NewWithT(t).Expect(Resolve(poolWith(), must(ParseCluster(nil)))).To(Equal(want))
	for name, text := range map[string]string{
		"no text":   "",
		"a comment": "---\n# nothing yet\n---\n",
		"no keys":   "{}",
		"from Helm": "timezone: \"\"\nvictimOrder: []\ndisruptionCooldown: null\nmaintenanceEnabled:\nawsSpotAllocationStrategy: ''\nschedules: [~]",
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(Resolve(poolWith(), clusterOf(text))).To(Equal(want)) })
	}
}

func TestUnreadableClusterSettings(t *testing.T) {
	bomb := "a0: &a0 [x]\n"
	for i := range 20 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	var manyKeys strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&manyKeys, "k%d: 1\n", i)
	}
	cases := map[string]struct{ text, want string }{
		"bad YAML":                {"timezone: UTC\n  schedules: []", "line 2"},
		"a tab":                   {"schedules:\n\t- name: a", "indented with spaces"},
		"a no-break space":        {"timezone:\u00a0UTC\nschedules: []", "no-break space"},
		"an unquoted cron":        {"schedules:\n- disableCron: */5 * * * *", "quote a value that starts with *"},
		"a list":                  {"- timezone: UTC", "not a mapping"},
		"a word":                  {"timezone=UTC", "not a mapping"},
		"a repeated key":          {"timezone: UTC\ntimezone: UTC", "at line 1 and again at line 2"},
		"a repeated key, deep":    {"schedules: [{name: a, name: b}]", `"name"`},
		"a key in two spellings":  {"timezone: UTC\ntimeZone: UTC", "two spellings"},
		"two documents":           {"timezone: UTC\n---\nschedules: []", "second document"},
		"an unrendered template":  {"timezone: {{ .Values.zone }}", "template"},
		"one schedule too many":   {"schedules:\n" + strings.Repeat("- nodePools: a\n", maxSchedules+1), "limit of 1000"},
		"too large":               {strings.Repeat("#", maxDocumentBytes+1), "larger than 1 MiB"},
		"too many keys":           {manyKeys.String(), "more than 100 keys"},
		"aliases that multiply":   {bomb, "aliases"},
		"an alias within its own": {"schedules: &a [*a]", "aliases"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g, start := NewWithT(t), time.Now()
			g.Expect(parseYAML(tc.text)).Error().To(MatchError(ContainSubstring(tc.want)))
			g.Expect(time.Since(start)).To(BeNumerically("<", 3*time.Second))
		})
	}
	t.Run("another key", func(t *testing.T) {
		NewWithT(t).Expect(ParseCluster(map[string]string{"settings.yml": ""})).Error().To(MatchError(ContainSubstring(`"settings.yml" but no settings.yaml`)))
	})
}

func TestSchedulesList(t *testing.T) {
	entries := func(heads ...string) string {
		return "schedules: [{" + strings.Join(heads, ", "+weekendsYAML+"}, {") + ", " + weekendsYAML + "}]"
	}
	cases := map[string]struct {
		cluster, pool    string
		own              own
		off              bool
		problem, warning string
	}{
		"by name":             {cluster: entries("nodePools: [ci, dev]"), off: true},
		"by names in a text":  {cluster: entries("nodePools: 'ci, Dev'"), off: true},
		"a pool named no":     {cluster: entries("nodePools: [no]"), pool: "no", off: true},
		"a pool named 007":    {cluster: entries("nodePools: 007"), pool: "007", off: true},
		"another pool's":      {cluster: entries("nodePools: dev-2")},
		"by labels":           {cluster: entries("nodePoolSelector: {matchLabels: {env: dev}}"), off: true},
		"by other labels":     {cluster: entries("nodePoolSelector: {matchLabels: {env: dev, spot: true}}")},
		"by an expression":    {cluster: entries("nodePoolSelector: {matchExpressions: [{key: env, operator: notin, values: [prod, 1]}]}"), off: true},
		"by a selector text":  {cluster: entries("nodePoolSelector: 'env in (dev),!gpu'"), off: true},
		"Helm's leftovers":    {cluster: entries("nodePools: dev, nodePoolSelector: {}, timezone: '', enabled: null, disabledDates: []"), off: true},
		"disabled":            {cluster: entries("nodePools: dev, enabled: no, typo: 1")},
		"one of two disabled": {cluster: entries("nodePools: dev, enabled: false", "nodePools: dev"), off: true},
		"as many as allowed":  {cluster: entries(append(slices.Repeat([]string{"nodePools: ci"}, maxSchedules-1), "nodePools: dev")...), off: true},
		"Windows, bare dates": {cluster: "\ufeffschedules:\r\n  - NodePools: dev\r\n    disabled_dates:\r\n      - 2027-01-02\r\n", off: true},
		"one entry, no list":  {cluster: "schedules: {nodePools: dev, disabledDates: 2027-01-02}", off: true},
		"crons in a list":     {cluster: "schedules: [{nodePools: dev, disableCron: ['@yearly', '0 9 * * SAT'], enableCron: '0 8 * * *'}]", off: true},
		"a merge":             {cluster: "schedules: [&a {nodePools: ci, " + weekendsYAML + "}, {<<: *a, nodePools: dev}]", off: true},

		"own crons beat the entry and its dates": {cluster: entries("nodePools: dev, disabledDates: 2027-01-02"), own: own{"disable-cron": "0 20 * * *", "enable-cron": "0 8 * * *"}},
		"own crons beat a double match":          {cluster: entries("nodePools: dev", "nodePools: dev"), own: weekends, off: true},
		"one own cron borrows none":              {cluster: entries("nodePools: dev"), own: own{"disable-cron": "@daily"}, problem: "ebbtide.dev/enable-cron is missing"},
		"own dates beat the entry's":             {cluster: "schedules: [{nodePools: dev, disabledDates: 2027-01-02}]", own: own{"disabled-dates": "2027-05-01"}},
		"empty dates clear the entry's":          {cluster: "schedules: [{nodePools: dev, disabledDates: 2027-01-02}]", own: own{"disabled-dates": ""}},

		"matched twice":        {cluster: entries("name: a, nodePools: dev", "nodePoolSelector: env=dev"), own: own{"disabled-dates": "2027-01-02"}, problem: `schedules\[a\]: schedules\[1\] selects this pool too`},
		"a bad value":          {cluster: entries("name: a, nodePools: dev, timezone: Mars"), problem: `schedules\[a\].timezone "Mars"`},
		"a value's wrong form": {cluster: entries("nodePools: dev, disabledDates: {from: 2027-01-01}"), problem: "disabledDates"},
		"an unknown key":       {cluster: entries("nodePools: dev, timezon: UTC"), problem: `"timezon"; the nearest real one is timezone`},
		"a bad enabled":        {cluster: entries("nodePools: dev, enabled: flase"), problem: `enabled "flase" is neither`},
		"names and a selector": {cluster: entries("nodePools: ci, nodePoolSelector: env=dev"), problem: "both nodePools and nodePoolSelector"},
		"a pattern for a name": {cluster: entries("nodePools: [dev, ci-*]"), problem: `"ci-\*" cannot name a NodePool`},
		"a bad neighbour":      {cluster: entries("nodePools: ci, typo: 1", "nodePools: dev"), off: true},

		"no selection":            {cluster: entries("name: a"), warning: `schedules\[a\]: applies to no pool: it selects nothing`},
		"an empty selector":       {cluster: entries("nodePoolSelector: {}"), warning: "selects nothing"},
		"empty labels":            {cluster: entries("nodePoolSelector: {matchLabels: {}, matchExpressions: []}"), warning: "selects nothing"},
		"labels with no heading":  {cluster: entries("nodePoolSelector: {env: dev}"), warning: "put labels under matchLabels"},
		"a bad operator":          {cluster: entries("nodePoolSelector: {matchExpressions: [{key: env, operator: Is}]}"), warning: `"Is" is none of In`},
		"an entry that is a word": {cluster: "schedules: [nights]", warning: "not a mapping"},
		"an unknown top key":      {cluster: "schedule: []", warning: "nearest real one is schedules"},
		"pasted Helm values":      {cluster: "ebbtide: {timezone: UTC}", warning: "top level"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g, pool := NewWithT(t), poolWith(tc.own)
			if tc.pool != "" {
				pool.Name = tc.pool
			}
			p := Resolve(pool, clusterOf(tc.cluster))
			expectReport(g, p.Problems, tc.problem)
			expectReport(g, p.Warnings, tc.warning)
			want := Open
			if tc.off {
				want = Disabled
			}
			g.Expect(p.At(pool, instantOf(saturday)).State).To(Equal(want))
		})
	}
}

func TestSpotAllocationStrategy(t *testing.T) {
	cases := map[string]struct {
		cluster       *Cluster
		want, warning string
	}{
		"no ConfigMap":     {cluster: (*Cluster)(nil).WithoutAWS("Azure")},
		"as typed":         {cluster: clusterOf("awsSpotAllocationStrategy: Capacity_Optimized"), want: "capacity-optimized"},
		"invalid":          {cluster: clusterOf("awsSpotAllocationStrategy: lowest"), warning: "nearest is lowest-price"},
		"on Azure":         {cluster: clusterOf("awsSpotAllocationStrategy: diversified").WithoutAWS("Azure"), warning: "unsupported on Azure"},
		"invalid on Azure": {cluster: clusterOf("awsSpotAllocationStrategy: lowest").WithoutAWS("Azure"), warning: "unsupported on Azure"},
		"unset on Azure":   {cluster: clusterOf("timezone: UTC").WithoutAWS("Azure")},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			tc.cluster.WithoutAWS("kwok") // It must leave the original alone.
			g.Expect(tc.cluster.AWSSpotAllocationStrategy()).To(Equal(tc.want))
			expectReport(g, Resolve(poolWith(), tc.cluster).Warnings, tc.warning)
		})
	}
}

func FuzzParseCluster(f *testing.F) {
	f.Add("timezone: utc\nvictimOrder: [name_asc]\nschedules:\n- &a {name: a, nodePools: [dev], " + weekendsYAML + "}\n- <<: *a\n  enabled: no\n")
	f.Add("schedules:\n- nodePoolSelector: {matchLabels: {env: dev}, matchExpressions: [{key: a, operator: NotIn, values: [b]}]}\n  disabledDates: [2027-01-02]")
	f.Add("schedules: {nodePoolSelector: 'env in (dev)', timezone: !x y}")
	f.Fuzz(func(t *testing.T, text string) {
		cluster, err := parseYAML(text)
		if err != nil {
			return
		}
		pool := poolWith()
		live := Resolve(pool, cluster)
		expectBounded(t, live)
		stored := ResolveStored(pool, live.Effective, errors.New("unreadable"))
		g := NewWithT(t)
		g.Expect(stored.Effective).To(Equal(live.Effective))
		g.Expect(stored.Outlook(pool, instantOf(friday))).To(Equal(live.Outlook(pool, instantOf(friday))))
	})
}
