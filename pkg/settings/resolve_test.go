package settings

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func TestResolve(t *testing.T) {
	const defaults = "{victimOrder: [name_asc, zone-balance], disruptionCooldown: 10m, enableNodePoolDecommission: yes}"
	cases := map[string]struct {
		cluster string
		own     own
		want    Policy
		problem string
	}{
		"nothing set": {},
		"cluster defaults": {cluster: defaults, want: Policy{
			VictimOrder: []v1alpha1.OrderKey{v1alpha1.NameAsc, v1alpha1.ZoneBalance}, Cooldown: 10 * time.Minute, DrainFirst: DrainFirstOn}},
		"zero, false and empty beat the cluster": {cluster: defaults,
			own: own{"victim-order": " ", "disruption-cooldown": "0s", "drain-first": "False"}, want: Policy{DrainFirst: DrainFirstDeclined}},
		"another empty annotation is unset": {cluster: "disruptionCooldown: 1m", own: own{"disruption-cooldown": "", "override": ""},
			want: Policy{Cooldown: time.Minute}},
		"the cluster's false declines nothing": {cluster: "enableNodePoolDecommission: false"},
		"values as typed": {
			own: own{"victim-order": "OldestFirst, oldest-first,\n", "cooldown-exempt": "EMPTY,drifted", "batch-size": " 020 %\n", "force-drain-after": "1 Min"},
			want: Policy{
				VictimOrder: []v1alpha1.OrderKey{v1alpha1.OldestFirst}, CooldownExempt: []v1alpha1.BatchReason{v1alpha1.ReasonEmpty, v1alpha1.ReasonDrifted},
				BatchSize: new(intstr.FromString("20%")), ForceDrainAfter: new(time.Minute)}},
		"the largest count": {own: own{"batch-size": "1000000"}, want: Policy{BatchSize: new(intstr.FromInt32(1000000))}},
		"maintenance":       {cluster: "maintenanceEnabled: On", want: Policy{Maintenance: true}},

		"a bad annotation does not fall back": {cluster: "victimOrder: name_asc", own: own{"victim-order": "name_asc,oldest"},
			want: Policy{BadOrder: true}, problem: `ebbtide.dev/victim-order "name_asc,oldest": "oldest" is none of .* the nearest is oldest_first`},
		"a contradiction":  {own: own{"victim-order": "newest_first,oldest_first"}, want: Policy{BadOrder: true}, problem: "contradict"},
		"a bad exemption":  {own: own{"cooldown-exempt": "Retirement"}, want: Policy{BadCooldown: true}, problem: "none of Empty, Underutilized, Drifted"},
		"too large a size": {own: own{"batch-size": "1000001"}, want: Policy{BadBatchSize: true}, problem: "from 1 to 1000000"},
		"a bad force":      {own: own{"force-drain-after": "10"}, problem: "no unit"},
		"a bad drain-first": {cluster: "enableNodePoolDecommission: true", own: own{"drain-first": "maybe"},
			want: Policy{DrainFirst: DrainFirstInvalid}, problem: "neither true nor false"},
		"a bad default of drain-first":     {cluster: "enableNodePoolDecommission: [true]", want: Policy{DrainFirst: DrainFirstInvalid}, problem: "enableNodePoolDecommission"},
		"a bad cluster value":              {cluster: "disruptionCooldown: 10", want: Policy{BadCooldown: true}, problem: `cluster setting disruptionCooldown "10"`},
		"a bad cluster value, unused":      {cluster: "disruptionCooldown: 10", own: own{"disruption-cooldown": "0"}},
		"bad maintenance is on":            {cluster: "maintenanceEnabled: ture", want: Policy{Maintenance: true}, problem: "maintenanceEnabled"},
		"an unknown annotation":            {own: own{"disable_corn": "x"}, problem: "nearest real one is ebbtide.dev/disable-cron$"},
		"a setting that has no annotation": {own: own{"maintenance": "true"}, problem: "unknown annotation"},
		"a value at the limit":             {own: own{"victim-order": strings.Repeat(",", maxValueBytes)}},
		"a value over the limit":           {own: own{"victim-order": strings.Repeat(",", maxValueBytes+1)}, want: Policy{BadOrder: true}, problem: "longer than 4 KiB"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			got := *Resolve(poolWith(tc.own), clusterOf(tc.cluster))
			expectReport(g, got.Problems, tc.problem)
			g.Expect(got.HoldsVoluntary()).To(Equal(tc.want.BadOrder || tc.want.BadCooldown || tc.want.BadBatchSize))
			got.Problems, got.Effective, got.zone = nil, nil, nil
			g.Expect(got).To(Equal(tc.want))
		})
	}
}

// expectReport expects one problem that matches the pattern or, if that is empty, none.
func expectReport(g Gomega, problems []Problem, pattern string) {
	if pattern == "" {
		g.ExpectWithOffset(1, report(problems)).To(BeEmpty())
		return
	}
	g.ExpectWithOffset(1, problems).To(HaveLen(1))
	g.ExpectWithOffset(1, report(problems)).To(MatchRegexp(pattern))
}

func TestZoneOfAPool(t *testing.T) {
	const entry = "{timezone: Asia/Tokyo, schedules: [{nodePools: dev, timezone: Asia/Kolkata, " + weekendsYAML + "}]}"
	prefixed := own{"disable-cron": "CRON_TZ=Europe/Berlin 0 20 * * FRI", "enable-cron": "0 8 * * MON"}
	cases := map[string]struct {
		cluster                string
		own                    []own
		want, problem, warning string
	}{
		"the default":                       {want: "UTC"},
		"the cluster's":                     {cluster: "timezone: asia/tokyo", want: "Asia/Tokyo"},
		"the entry's":                       {cluster: entry, want: "Asia/Kolkata"},
		"the pool's beats the entry's":      {cluster: entry, own: []own{{"timezone": "utc"}}, want: "UTC"},
		"own crons drop the entry's":        {cluster: entry, own: []own{weekends}, want: "Asia/Tokyo"},
		"a prefix beats the cluster's":      {cluster: "timezone: Mars", own: []own{prefixed}, want: "Europe/Berlin"},
		"given twice alike":                 {own: []own{prefixed, {"timezone": "europe/berlin"}}, want: "Europe/Berlin"},
		"given twice unalike":               {own: []own{prefixed, {"timezone": "UTC"}}, want: "UTC", problem: "given twice"},
		"two prefixes":                      {own: []own{prefixed, {"enable-cron": "TZ=UTC 0 8 * * MON"}}, want: "Europe/Berlin", problem: "enable-cron.*given twice"},
		"a bad default under a schedule":    {cluster: "timezone: EST", own: []own{weekends}, want: "UTC", problem: "America/New_York"},
		"a bad default with no schedule":    {cluster: "timezone: EST", want: "UTC", warning: "America/New_York"},
		"a bad annotation with no schedule": {own: []own{{"timezone": "EST"}}, want: "UTC", problem: "America/New_York"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			p := Resolve(poolWith(tc.own...), clusterOf(tc.cluster))
			g.Expect(p.Location().String()).To(Equal(tc.want))
			expectReport(g, p.Problems, tc.problem)
			expectReport(g, p.Warnings, tc.warning)
		})
	}
}

func TestEffective(t *testing.T) {
	cluster := clusterOf("{victimOrder: [name_asc, oldest_first], schedules: [{name: ends, nodePools: dev, " + weekendsYAML + "}]}")
	NewWithT(t).Expect(Resolve(poolWith(own{"batch-size": " 3\n"}), cluster).Effective).To(Equal([]v1alpha1.EffectiveSetting{
		{Name: "disable-cron", Value: "0 20 * * FRI", Source: v1alpha1.SourceSchedule, Schedule: "ends"},
		{Name: "enable-cron", Value: "0 8 * * MON", Source: v1alpha1.SourceSchedule, Schedule: "ends"},
		{Name: "timezone", Value: "UTC", Source: v1alpha1.SourceDefault},
		{Name: "drain-first", Value: "false", Source: v1alpha1.SourceDefault},
		{Name: "batch-size", Value: "3", Source: v1alpha1.SourceAnnotation},
		{Name: "disruption-cooldown", Value: "0s", Source: v1alpha1.SourceDefault},
		{Name: "victim-order", Value: "name_asc, oldest_first", Source: v1alpha1.SourceCluster},
		{Name: "maintenance", Value: "false", Source: v1alpha1.SourceDefault},
	}))
}

func TestManyUnknownAnnotationsAreCounted(t *testing.T) {
	g := NewWithT(t)
	annotations := own{}
	for i := range 5000 {
		annotations[fmt.Sprintf("key-%04d", i)] = "x"
	}
	problems := Resolve(poolWith(annotations), nil).Problems
	g.Expect(problems).To(HaveLen(maxAlike))
	g.Expect(problems[maxAlike-1].String()).To(MatchRegexp("key-0009.*and 4990 more"))
}

func TestAnnotationsStayLiveWhileTheConfigMapIsUnreadable(t *testing.T) {
	g := NewWithT(t)
	cluster := clusterOf("{disruptionCooldown: 1h, maintenanceEnabled: true, schedules: [{nodePools: dev, " + weekendsYAML + "}]}")
	stored := Resolve(poolWith(own{"override": "enabled"}), cluster).Effective

	pool := poolWith(own{"disruption-cooldown": "5m"})
	p := ResolveStored(pool, stored, errors.New("line 3 is bad"))
	g.Expect(p.At(pool, instantOf(saturday))).To(Equal(Verdict{Disabled, "by schedule"}))
	g.Expect(p.Cooldown).To(Equal(5 * time.Minute))
	g.Expect(p.Maintenance).To(BeTrue())
	expectReport(g, p.Problems, "^ebbtide-settings: .*line 3 is bad")
}

func TestAScheduleNeverRunsInAGuessedZone(t *testing.T) {
	crons := own{"disable-cron": "0 20 * * FRI", "enable-cron": "0 8 * * MON"}
	berlin, tokyo := clusterOf("timezone: Europe/Berlin"), own{"timezone": "Asia/Tokyo"}
	pinned := own{"disable-cron": "CRON_TZ=Asia/Tokyo 0 20 * * FRI"}
	listed := clusterOf("{timezone: Europe/Berlin, schedules: [{nodePools: dev, timezone: Asia/Tokyo, " + weekendsYAML + "}]}")
	for name, c := range map[string]struct {
		// earlier is the pool's policy when the ConfigMap could last be read.
		earlier *Policy
		pool    *karpv1.NodePool
		want    State
		unknown bool
	}{
		"a new pool with crons":          {&Policy{}, poolWith(crons), Open, true},
		"a new pool with dates":          {&Policy{}, poolWith(own{"disabled-dates": "2020-01-01..2040-01-01"}), Open, true},
		"a new pool with no schedule":    {&Policy{}, poolWith(), Open, false},
		"a new pool with its own zone":   {&Policy{}, poolWith(crons, tokyo), Disabled, false},
		"a new pool with CRON_TZ":        {&Policy{}, poolWith(crons, pinned), Disabled, false},
		"a new pool with an override":    {&Policy{}, poolWith(crons, own{"override": "disabled"}), Disabled, true},
		"crons are added to a new pool":  {ResolveStored(poolWith(), nil, errors.New("bad")), poolWith(crons), Open, true},
		"the pool's own zone is removed": {Resolve(poolWith(crons, tokyo), berlin), poolWith(crons), Open, true},
		"CRON_TZ is removed":             {Resolve(poolWith(crons, pinned), berlin), poolWith(crons), Open, true},
		"crons hide an entry's zone":     {Resolve(poolWith(), listed), poolWith(crons), Open, true},
		"the cluster's zone is stored":   {Resolve(poolWith(), berlin), poolWith(crons), Disabled, false},
		"the cluster had no zone":        {Resolve(poolWith(), nil), poolWith(crons), Disabled, false},
	} {
		t.Run(name, func(t *testing.T) {
			g, p := NewWithT(t), c.earlier
			// The second policy is made from what the first one stored.
			for range 2 {
				p = ResolveStored(c.pool, p.Effective, errors.New("bad"))
				g.Expect(p.At(c.pool, instantOf(saturday)).State).To(Equal(c.want))
				if c.unknown {
					g.Expect(p.Problems).To(HaveLen(2))
					g.Expect(p.Problems[0].String()).To(MatchRegexp("^ebbtide.dev/timezone: the schedule is ignored.*ebbtide-settings"))
				} else {
					g.Expect(p.Problems).To(HaveExactElements(HaveField("Key", ConfigMapName)))
				}
			}
		})
	}
}

// samples has valid and invalid texts for each setting.
var samples = map[*setting][]string{
	disableCron:     {"0 20 * * FRI", "0 20 1 * FRI", "CRON_TZ=Asia/Tokyo 0 20 * * *", "0 8 * * *", "0 25 * * *"},
	enableCron:      {"0 8 * * MON", "TZ=Europe/Berlin 0 7 * * *", "@every 1h"},
	timezone:        {"asia/tokyo", "Europe/Berlin", "EST"},
	disabledDates:   {"2027-01-01..2027-01-03", "01/02/2027"},
	overrideState:   {"enabled", "held", "off"},
	overrideUntil:   {saturday, "noon"},
	decommission:    {"no", "soon"},
	drainFirst:      {"true", "false", "maybe"},
	batchSize:       {"3", "0"},
	forceDrainAfter: {"1h", "10"},
	cooldown:        {" 10m\n", "10"},
	cooldownExempt:  {"Empty", "Full"},
	victimOrder:     {"name_asc", "oldest"},
	maintenance:     {"true", "false", "ture"},
	dedicatedTo:     {"payments, ledger", "team-*"},
	diversity:       {"true", "ture"},
	surge:           {"true", "ture"},
	diskMonitor:     {"true", "ture"},

	rollout:              {"true", "false", "ture"},
	replaceBeforeExpiry:  {"2d", "off", "2"},
	replaceCordonedAfter: {"1h", "never", "true"},
	canary:               {"1", "5%", "off", "0.5"},
	canaryApproval:       {"true", "false", "manual"},
	soak:                 {"10m", "0", "10"},
	checkHook:            {"errors", "none", "ops/errors"},
	rolloutAfter:         {"staging, ci", "staging-*"},
	driftWindow:          {"mon-fri 9:00 - 17:00", "Sat, Sun", "soon"},
	consolidationWindow:  {"22:00-06:00", "25:00-26:00"},
	surgeConsolidation:   {"true", "false", "ture"},
	warmUp:               {"15m", "off", "15h"},
}

func drawTexts(t *rapid.T, key func(*setting) string) map[string]string {
	texts := map[string]string{}
	for _, s := range allSettings {
		switch choice := rapid.IntRange(0, 9).Draw(t, s.name); {
		case key(s) == "" || choice < 4:
		case choice == 8:
			texts[key(s)] = ""
		case choice == 7:
			texts[key(s)] = strings.Repeat(" ", rapid.IntRange(0, 20).Draw(t, "pad")) + strings.Repeat("€", 1365)
		default:
			texts[key(s)] = rapid.SampledFrom(samples[s]).Draw(t, "text")
		}
	}
	return texts
}

func drawCluster(t *rapid.T) *Cluster {
	fields := func(texts map[string]string) (text string) {
		for key, value := range texts {
			text += fmt.Sprintf("%s: %q, ", key, value)
		}
		return text
	}
	heads := []string{"nodePools: dev", "name: a, nodePoolSelector: env=dev", "nodePools: ci", "nodePools: dev, typo: 1", "nodePools: dev, enabled: no"}
	var entries string
	for _, head := range rapid.SliceOfN(rapid.SampledFrom(heads), 0, 2).Draw(t, "entries") {
		entries += "{" + fields(drawTexts(t, func(s *setting) string { return s.entryKey })) + head + "}, "
	}
	return clusterOf("{" + fields(drawTexts(t, func(s *setting) string { return s.clusterKey })) + "schedules: [" + entries + "]}")
}

func TestStoredSettingsGiveTheSamePolicy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pool := poolWith()
		pool.Annotations = drawTexts(t, func(s *setting) string { return s.annotation })
		if rapid.Bool().Draw(t, "follows the list") {
			delete(pool.Annotations, disableCron.annotation)
			delete(pool.Annotations, enableCron.annotation)
		}
		live := Resolve(pool, drawCluster(t))
		stored := ResolveStored(pool, live.Effective, errors.New("unreadable"))
		stored.Problems, stored.Stored = append([]Problem(nil), stored.Problems[1:]...), false
		NewWithT(t).Expect(stored).To(Equal(live))
	})
}
