package settings

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func TestVerdicts(t *testing.T) {
	const fridayNight, monday = "2027-01-08T20:00:00Z", "2027-01-04T08:00:00Z"
	until := func(state, end string) own { return own{"override": state, "override-until": end} }
	// Each case is at noon on a Saturday, in a pool that is off at weekends.
	cases := map[string]struct {
		own                     own
		want                    Verdict
		disable, enable, change string
		problem, warning        string
	}{
		"off by schedule": {want: Verdict{Disabled, "by schedule"}, disable: fridayNight, enable: monday, change: monday},
		"on by schedule": {own: own{"enable-cron": "0 8 * * *"}, want: Verdict{Open, "by schedule"},
			disable: fridayNight, enable: "2027-01-09T08:00:00Z", change: fridayNight},
		"a date changes only the cause": {own: own{"disabled-dates": "2027-01-02, 2027-01-04"}, want: Verdict{Disabled, "disabled date"},
			disable: fridayNight, enable: "2027-01-05T00:00:00Z", change: "2027-01-03T00:00:00Z"},
		"dates alone": {own: own{"disable-cron": "", "enable-cron": "", "disabled-dates": "2027-01-02..2036-12-31"},
			want: Verdict{Disabled, "disabled date"}, enable: "2037-01-01T00:00:00Z", change: "2037-01-01T00:00:00Z"},
		"enabled for good": {own: own{"override": "Enabled", "disabled-dates": "2027-01-02"}, want: Verdict{Open, "by override"}},
		"enabled until 14:00": {own: own{"override": "enabled", "override-until": "2027-01-02T13:00:00Z", "timezone": "Europe/Berlin"},
			want:    Verdict{Open, "by override until 2027-01-02 14:00 CET"},
			disable: "2027-01-02T13:00:00Z", enable: "2027-01-04T07:00:00Z", change: "2027-01-02T13:00:00Z"},
		"held into the week": {own: until("held", "2027-01-05T09:30:00Z"), want: Verdict{Held, "by override until 2027-01-05 09:30 UTC"},
			disable: fridayNight, enable: "2027-01-05T09:30:00Z", change: "2027-01-05T09:30:00Z"},
		"disabled into the weekend": {own: until("disabled", "2027-01-03T00:00:00Z"), want: Verdict{Disabled, "by override until 2027-01-03 00:00 UTC"},
			disable: fridayNight, enable: monday, change: "2027-01-03T00:00:00Z"},
		"lapsed this instant":     {own: until("enabled", saturday), want: Verdict{Disabled, "by schedule"}, disable: fridayNight, enable: monday, change: monday},
		"lapsed at the zero time": {own: until("held", "0001-01-01T00:00:00Z"), want: Verdict{Disabled, "by schedule"}, disable: fridayNight, enable: monday, change: monday},
		"an end with no override": {own: own{"override-until": monday}, want: Verdict{Disabled, "by schedule"},
			disable: fridayNight, enable: monday, change: monday, warning: "no override to end"},
		"decommission beats all": {own: own{"decommission": "yes", "override": "enabled"}, want: Verdict{Decommissioning, causeDecommission}},
		"both day fields": {own: own{"disable-cron": "0 18 1-7,15-21 * TUE"}, want: Verdict{Disabled, "by schedule"},
			disable: "2027-01-04T18:00:00Z", enable: monday, change: monday, warning: "either one is enough"},

		"a bad override":     {own: own{"override": "off"}, want: Verdict{Held, causeBadOverride}, enable: monday, change: monday, problem: "write enabled, disabled or held"},
		"a bad end":          {own: until("disabled", "2027-01-05"), want: Verdict{Held, causeBadOverride}, enable: monday, change: monday, problem: "UTC offset"},
		"a bad decommission": {own: own{"decommission": "now", "override": "enabled"}, want: Verdict{Open, "by override"}, problem: "decommission"},
		"a bad cron":         {own: own{"enable-cron": "0 0 8 * * MON", "disabled-dates": "2027-01-02"}, problem: "six fields"},
		"one cron":           {own: own{"enable-cron": ""}, problem: "both crons or neither"},
		"a tie":              {own: own{"enable-cron": "0 20 13 * *"}, problem: "both fire at 20:00"},
		"a bad zone":         {own: own{"timezone": "Berlin"}, problem: "unknown time zone"},
		"bad dates":          {own: own{"disabled-dates": "01/02/2027"}, problem: "ambiguous"},

		"an override of a bad schedule": {own: own{"timezone": "Berlin", "override": "disabled"}, want: Verdict{Disabled, "by override"}, problem: "timezone"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g, pool := NewWithT(t), poolWith(weekends, tc.own)
			p := Resolve(pool, nil)
			expectReport(g, p.Problems, tc.problem)
			expectReport(g, p.Warnings, tc.warning)
			g.Expect(p.At(pool, instantOf(saturday))).To(Equal(tc.want))
			g.Expect(p.At(pool, instantOf(saturday)).Open()).To(Equal(tc.want.State == Open))
			g.Expect(p.Outlook(pool, instantOf(saturday))).To(BeComparableTo(Outlook{instantOf(tc.disable), instantOf(tc.enable), instantOf(tc.change)}))
		})
	}
}

func TestDeletedPools(t *testing.T) {
	const ours, orphan = v1alpha1.DecommissionFinalizer, metav1.FinalizerOrphanDependents
	cases := map[string]struct {
		own        own
		finalizers []string
		want       State
	}{
		"no finalizer":                 {own: own{"drain-first": "true"}, want: Deleting},
		"drain-first":                  {own: own{"drain-first": "true", "override": "enabled"}, finalizers: []string{ours}, want: Decommissioning},
		"the default has since gone":   {finalizers: []string{ours}, want: Decommissioning},
		"a bad drain-first":            {own: own{"drain-first": "?"}, finalizers: []string{ours}, want: Decommissioning},
		"declined":                     {own: own{"drain-first": "false"}, finalizers: []string{ours}, want: Deleting},
		"declined, but decommissioned": {own: own{"drain-first": "false", "decommission": "true"}, want: Decommissioning},
		"orphaned":                     {own: own{"decommission": "true"}, finalizers: []string{ours, orphan}, want: Deleting},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g, pool := NewWithT(t), poolWith(weekends, tc.own)
			p := Resolve(pool, nil)
			pool.DeletionTimestamp, pool.Finalizers = &metav1.Time{Time: instantOf(friday)}, tc.finalizers
			g.Expect(p.At(pool, instantOf(friday))).To(Equal(Verdict{tc.want, "the NodePool is being deleted"}))
			g.Expect(p.Outlook(pool, instantOf(friday))).To(BeZero())
		})
	}
}

// dailyPlan is a schedule and an override that are simple enough to follow by watching a clock.
type dailyPlan struct {
	zone *time.Location
	// off and on are times of day, as 15:04.
	off, on  string
	dates    []string
	override string
	until    time.Time
}

// watch returns the state at each minute from start on. It shares no code with the calendar.
func (d dailyPlan) watch(start time.Time, minutes int) []State {
	face := func(t time.Time) time.Time {
		_, offset := t.In(d.zone).Zone()
		return t.UTC().Add(time.Duration(offset) * time.Second)
	}
	var states []State
	seen, off := face(start).AddDate(0, 0, -1), false
	for i := range minutes {
		now := start.Add(time.Duration(i) * time.Minute)
		for seen.Before(face(now)) {
			seen = seen.Add(time.Minute)
			clock := seen.Format("15:04")
			off = clock == d.off || off && clock != d.on
		}
		ordered, valid := map[string]State{"enabled": Open, "held": Held, "disabled": Disabled}[d.override]
		switch {
		case valid && now.Before(d.until):
			states = append(states, ordered)
		case !off && !slices.Contains(d.dates, seen.Format(time.DateOnly)):
			states = append(states, Open)
		case !valid && d.override != "":
			states = append(states, Held)
		default:
			states = append(states, Disabled)
		}
	}
	return states
}

func TestOutlookAgainstOracle(t *testing.T) {
	// Each zone with a day on which its clocks change.
	changes := [][2]string{
		{"America/New_York", "2026-03-08"}, {"America/New_York", "2026-11-01"}, {"Australia/Lord_Howe", "2026-04-05"},
		{"Australia/Lord_Howe", "2026-10-04"}, {"America/St_Johns", "2026-03-08"}, {"America/Havana", "2026-03-08"},
		{"America/Havana", "2026-11-01"}, {"America/Santiago", "2026-04-05"}, {"America/Santiago", "2026-09-06"},
		{"Asia/Beirut", "2026-03-29"}, {"Asia/Beirut", "2026-10-25"}, {"Pacific/Chatham", "2026-09-27"}, {"Asia/Kolkata", "2026-06-01"},
	}
	clocks := []string{"00:00", "00:30", "01:00", "01:45", "02:00", "02:15", "02:45", "03:00", "12:00", "23:30"}
	const day = 24 * 60
	rapid.Check(t, func(t *rapid.T) {
		change := rapid.SampledFrom(changes).Draw(t, "change")
		start := must(time.Parse(time.DateOnly, change[1])).AddDate(0, 0, -1)
		minute := func(i int) time.Time { return start.Add(time.Duration(i) * time.Minute) }
		times := rapid.Permutation(clocks).Draw(t, "times")
		d := dailyPlan{
			zone: must(time.LoadLocation(change[0])), off: times[0], on: times[1],
			override: rapid.SampledFrom([]string{"", "enabled", "held", "disabled", "invalid"}).Draw(t, "override"),
			until:    minute(30 * rapid.IntRange(0, 96).Draw(t, "until")),
		}
		pool := poolWith(own{
			"disable-cron": fmt.Sprintf("%s %s * * *", d.off[3:], d.off[:2]), "enable-cron": fmt.Sprintf("%s %s * * *", d.on[3:], d.on[:2]),
			"timezone": change[0], "override": d.override, "override-until": d.until.Format(time.RFC3339),
		})
		for _, days := range rapid.SliceOfN(rapid.IntRange(0, 2), 0, 2).Draw(t, "dates") {
			d.dates = append(d.dates, minute(days*day).Format(time.DateOnly))
			pool.Annotations[v1alpha1.DisabledDatesAnnotation] += minute(days*day).Format(time.DateOnly) + ","
		}
		p, states := Resolve(pool, nil), d.watch(start, 6*day)

		// Going backwards, what comes next is known at each step.
		var want Outlook
		for i := len(states) - 2; i >= 0; i-- {
			if next := states[i+1]; next != states[i] {
				want.NextChange = minute(i + 1)
				if next == Open {
					want.NextEnable = want.NextChange
				}
				if next == Disabled {
					want.NextDisable = want.NextChange
				}
			}
			if i > 2*day || i%15 != 0 {
				continue
			}
			verdict, got := p.At(pool, minute(i)), p.Outlook(pool, minute(i))
			if verdict.State != states[i] || !got.NextEnable.Equal(want.NextEnable) || !got.NextDisable.Equal(want.NextDisable) ||
				got.NextChange.After(want.NextChange) || !got.NextChange.After(minute(i)) || p.At(pool, got.NextChange.Add(-1)) != verdict {
				t.Fatalf("at %s: %v and %v, want %v and %v", minute(i), verdict, got, states[i], want)
			}
		}
	})
}
