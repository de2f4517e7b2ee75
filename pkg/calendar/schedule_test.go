package calendar

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

type scheduleText struct{ disable, enable, dates, zone string }

func (s scheduleText) build() (*Schedule, error) {
	cronOf := func(text string) *Cron {
		if text == "" {
			return nil
		}
		return must(ParseCron(text))
	}
	return NewSchedule(cronOf(s.disable), cronOf(s.enable), must(ParseDates(s.dates)), must(ParseZone(s.zone)))
}

func TestScheduleChanges(t *testing.T) {
	type step struct {
		at     string
		status Status
	}
	cases := map[string]struct {
		schedule scheduleText
		// The first step is the start, and the others are the changes that follow.
		steps []step
		ends  bool
	}{
		"a weekend": {schedule: scheduleText{"0 20 * * MON-FRI", "0 8 * * MON-FRI", "", "UTC"}, steps: []step{
			{"2027-01-01T12:00:00Z", OnByCron}, {"2027-01-01T20:00:00Z", OffByCron}, {"2027-01-04T08:00:00Z", OnByCron}}},
		"a date outranks the crons, and they resume after it": {schedule: scheduleText{"0 20 * * *", "0 8 * * *", "2027-01-02", "UTC"}, steps: []step{
			{"2027-01-01T21:00:00Z", OffByCron}, {"2027-01-02T00:00:00Z", OffByDate}, {"2027-01-03T00:00:00Z", OffByCron}, {"2027-01-03T08:00:00Z", OnByCron}}},
		"dates alone, two of them adjacent": {schedule: scheduleText{"", "", "2027-01-02, 2027-01-03", "Asia/Kolkata"}, ends: true, steps: []step{
			{"2026-01-01T00:00:00Z", On}, {"2027-01-02T00:00:00+05:30", OffByDate}, {"2027-01-04T00:00:00+05:30", On}}},
		"a day with no midnight": {schedule: scheduleText{"", "", "2026-03-08", "America/Havana"}, ends: true, steps: []step{
			{"2026-03-07T12:00:00Z", On}, {"2026-03-08T01:00:00-04:00", OffByDate}, {"2026-03-09T00:00:00-04:00", On}}},
		"a day with two midnights": {schedule: scheduleText{"", "", "2026-11-01", "America/Havana"}, ends: true, steps: []step{
			{"2026-10-31T12:00:00Z", On}, {"2026-11-01T00:00:00-04:00", OffByDate}, {"2026-11-02T00:00:00-05:00", On}}},
		"a day that never was": {schedule: scheduleText{"", "", "2011-12-30", "Pacific/Apia"}, ends: true, steps: []step{
			{"2011-12-01T00:00:00Z", On}}},
		"a gap swallows a short night": {schedule: scheduleText{"10 2 * * *", "40 2 * * *", "", "America/New_York"}, steps: []step{
			{"2026-03-07T12:00:00Z", OnByCron}, {"2026-03-09T02:10:00-04:00", OffByCron}}},
		"in a gap the later wall time wins": {schedule: scheduleText{"0 3 * * *", "30 2 * * *", "", "America/New_York"}, steps: []step{
			{"2026-03-07T12:00:00Z", OffByCron}, {"2026-03-09T02:30:00-04:00", OnByCron}}},
		"an overlap does not repeat a night": {schedule: scheduleText{"10 1 * * *", "40 1 * * *", "", "America/New_York"}, steps: []step{
			{"2026-11-01T01:20:00-05:00", OnByCron}, {"2026-11-02T01:10:00-05:00", OffByCron}}},
		"millennia of dates over busy crons": {schedule: scheduleText{"*/2 * * * *", "1-59/2 * * * *", "2027-01-01..9000-12-31", "Europe/Berlin"}, steps: []step{
			{"2027-06-01T00:00:00Z", OffByDate}, {"9001-01-01T00:00:00+01:00", OffByCron}}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			s, now := must(tc.schedule.build()), instantOf(tc.steps[0].at)
			g.Expect(s.At(now)).To(Equal(tc.steps[0].status))
			for i, step := range tc.steps[1:] {
				now = s.NextChange(now)
				g.Expect(now).To(BeTemporally("==", instantOf(step.at)))
				g.Expect(s.At(now.Add(-time.Nanosecond))).To(Equal(tc.steps[i].status))
				g.Expect(s.At(now)).To(Equal(step.status))
			}
			g.Expect(s.NextChange(now).IsZero()).To(Equal(tc.ends))
		})
	}
}

func TestScheduleRefusals(t *testing.T) {
	cases := map[string]struct{ disable, enable, want string }{
		"one cron":                       {"@daily", "", "both or neither"},
		"the same cron":                  {"@daily", "0 0 * * *", "both fire at 00:00"},
		"a tie once in 28 years":         {"5 8 29 2 *", "5 8 * * MON", "08:05 on some days, such as a Monday that is 29 February"},
		"a tie through either day field": {"0 8 1 * MON", "0 8 * * TUE", "a Tuesday that is 1 January"},
		"a tie deep in two lists":        {"0 1 * * *; 0 2 * * SAT", "0 3 * * *; 0 2 * 12 *", "02:00"},
		"one time on other weekdays":     {"0 8 * * SAT", "0 8 * * MON", ""},
		"one time in other months":       {"0 8 31 * *", "0 8 * 2,4 *", ""},
		"fields that match only apart":   {"0 8 * * *; 30 9 * * *", "30 8 * * *; 0 9 * * *", ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			want := Succeed()
			if tc.want != "" {
				want = MatchError(ContainSubstring(tc.want))
			}
			_, err := scheduleText{tc.disable, tc.enable, "", "UTC"}.build()
			NewWithT(t).Expect(err).To(want)
		})
	}
}

func BenchmarkSchedule(b *testing.B) {
	now := instantOf("2103-12-01T12:00:00Z")
	for name, text := range map[string]scheduleText{
		"weekdays": {"0 20 * * MON-FRI", "0 8 * * MON-FRI", "2027-12-24..2027-12-26", "Europe/Berlin"},
		"leap day": {strings.Repeat("* * * 3-12 *;", MaxCrons), strings.Repeat("59 23 29 2 *;", MaxCrons), "", "Europe/Berlin"},
	} {
		s := must(text.build())
		b.Run(name+"/At", func(b *testing.B) {
			for b.Loop() {
				s.At(now)
			}
		})
		b.Run(name+"/build", func(b *testing.B) {
			for b.Loop() {
				must(text.build())
			}
		})
	}
}
