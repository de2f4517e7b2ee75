package calendar

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// The oracle shares no code with the package. It watches a zone's clock minute by minute, and acts on each wall time
// that it has not seen or passed before.

// TestMain fixes the seed, so that a failure repeats. -rapid.seed and -rapid.checks explore further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "20270101", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

var awkwardZones = []string{
	"UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata", "Asia/Kathmandu", "America/St_Johns",
	"America/Havana", "America/Santiago", "Asia/Beirut", "Pacific/Chatham", "Africa/Casablanca", "Antarctica/Troll",
	"America/Nuuk", "Pacific/Apia", "Europe/Dublin",
}

// plainCron lists the values of each field. An empty list is a star.
type plainCron struct{ minutes, hours, days, months, weekdays []int }

func (c plainCron) firesOn(t time.Time) bool {
	byDate, byWeekday := allows(c.days, t.Day()), allows(c.weekdays, int(t.Weekday()))
	if len(c.days) > 0 && len(c.weekdays) > 0 {
		return allows(c.months, int(t.Month())) && (byDate || byWeekday)
	}
	return allows(c.months, int(t.Month())) && byDate && byWeekday
}

func allows(values []int, v int) bool { return len(values) == 0 || slices.Contains(values, v) }

type plainCrons []plainCron

func (cs plainCrons) firesAt(t time.Time) bool {
	return slices.ContainsFunc(cs, func(c plainCron) bool {
		return allows(c.minutes, t.Minute()) && allows(c.hours, t.Hour()) && c.firesOn(t)
	})
}

func (cs plainCrons) String() string {
	var text strings.Builder
	for _, c := range cs {
		for _, values := range [][]int{c.minutes, c.hours, c.days, c.months, c.weekdays} {
			if len(values) == 0 {
				text.WriteString("*")
			}
			text.WriteString(strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ",") + " ")
		}
		text.WriteString(";")
	}
	return text.String()
}

// drawCrons favours the hours at which clocks change, and dates near the one under test.
func drawCrons(t *rapid.T, near time.Time, minutes ...int) plainCrons {
	some := func(label string, least int, values ...int) []int {
		return rapid.SliceOfN(rapid.SampledFrom(values), least, 3).Draw(t, label)
	}
	crons := make(plainCrons, rapid.IntRange(1, 3).Draw(t, "crons"))
	for i := range crons {
		crons[i] = plainCron{minutes: some("minutes", 1, minutes...), hours: some("hours", 0, 0, 1, 2, 3, 4, 12, 22, 23)}
		if rapid.Bool().Draw(t, "only some days") {
			crons[i].days = some("days", 0, 1, min(near.Day(), 28), min(near.AddDate(0, 0, 1).Day(), 28))
			crons[i].months = some("months", 0, int(near.Month()), int(near.Month())%12+1)
			crons[i].weekdays = some("weekdays", 0, 0, 1, 2, 3, 4, 5, 6)
		}
	}
	return crons
}

// drawStart returns a UTC midnight one to two days before a change of the zone's clocks, if the year has one.
func drawStart(t *rapid.T, zone *time.Location) time.Time {
	year := rapid.SampledFrom([]int{2006, 2011, 2026, 2027, 2028, 2040, 2100}).Draw(t, "year")
	starts := []time.Time{time.Date(year, 12, 30, 0, 0, 0, 0, time.UTC)}
	for d := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC); d.Year() == year; d = d.AddDate(0, 0, 1) {
		if d.In(zone).Format("-0700") != d.AddDate(0, 0, 1).In(zone).Format("-0700") {
			starts = slices.Insert(starts, 0, d.AddDate(0, 0, -1))
		}
	}
	return rapid.SampledFrom(starts).Draw(t, "start")
}

func clockFace(t time.Time, zone *time.Location) time.Time {
	t = t.In(zone)
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), 0, 0, time.UTC)
}

type observation struct {
	at           time.Time
	status       Status
	disableFired bool
}

func watch(disable, enable plainCrons, dates []string, zone *time.Location, start time.Time) []observation {
	seen := clockFace(start, zone)
	last := seen
	for !disable.firesAt(last) && !enable.firesAt(last) {
		last = last.Add(-time.Minute)
	}
	off := disable.firesAt(last)
	log := make([]observation, 3*24*60)
	for i := range log {
		o := observation{at: start.Add(time.Duration(i) * time.Minute), status: OnByCron}
		for seen.Before(clockFace(o.at, zone)) {
			seen = seen.Add(time.Minute)
			if disable.firesAt(seen) {
				off, o.disableFired = true, true
			} else if enable.firesAt(seen) {
				off = false
			}
		}
		if slices.Contains(dates, seen.Format(time.DateOnly)) {
			o.status = OffByDate
		} else if off {
			o.status = OffByCron
		}
		log[i] = o
	}
	return log
}

func TestScheduleAgainstOracle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := must(ParseZone(rapid.SampledFrom(awkwardZones).Draw(t, "zone")))
		start := drawStart(t, zone)
		near := start.AddDate(0, 0, 1)
		// Separate minutes rule out ties. Either cron may get the full hour, at which gaps end.
		minutes := rapid.Permutation([][]int{{0, 15, 31, 59}, {1, 30, 44, 45}}).Draw(t, "minutes")
		disable, enable := drawCrons(t, near, minutes[0]...), drawCrons(t, near, minutes[1]...)
		var dates []string
		for _, days := range rapid.SliceOfN(rapid.IntRange(-1, 4), 0, 2).Draw(t, "dates") {
			dates = append(dates, start.AddDate(0, 0, days).Format(time.DateOnly))
		}
		s := must(scheduleText{disable.String(), enable.String(), strings.Join(dates, ","), zone.String()}.build())
		into := time.Duration(rapid.Int64Range(0, int64(time.Minute)-1).Draw(t, "into the minute"))

		log := watch(disable, enable, dates, zone, start)
		end := log[len(log)-1].at
		// Going backwards, what comes next is known at each step. Zero stands for beyond the log.
		var change, firing time.Time
		agree := func(got, want time.Time) bool { return got.Equal(want) || want.IsZero() && got.After(end) }
		for i, o := range slices.Backward(log) {
			now := o.at.Add(into)
			if got := s.At(now); got != o.status {
				t.Fatalf("At(%s) = %d, want %d", now, got, o.status)
			}
			if i%7 == 0 && (!agree(s.NextChange(now), change) || !agree(s.disable.Next(now, zone), firing)) {
				t.Fatalf("at %s: change %s and firing %s, want %s and %s", now, s.NextChange(now), s.disable.Next(now, zone), change, firing)
			}
			if o.disableFired {
				if firing = o.at; !s.disable.Prev(now, zone).Equal(firing) {
					t.Fatalf("Prev(%s) = %s, want %s", now, s.disable.Prev(now, zone), firing)
				}
			}
			if i > 0 && log[i-1].status != o.status {
				change = o.at
			}
		}
	})
}

func TestTiesAgainstOracle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		near := time.Date(2028, time.February, rapid.IntRange(1, 29).Draw(t, "day"), 0, 0, 0, 0, time.UTC)
		disable, enable := drawCrons(t, near, 0, 1), drawCrons(t, near, 0, 1)
		meet := func(a, b []int) bool {
			return len(a) == 0 || slices.ContainsFunc(a, func(v int) bool { return allows(b, v) })
		}
		want := false
		for _, a := range disable {
			for _, b := range enable {
				// 28 years bring every date on every weekday.
				for d := near; !want && meet(a.minutes, b.minutes) && meet(a.hours, b.hours) && d.Year() <= 2056; d = d.AddDate(0, 0, 1) {
					want = a.firesOn(d) && b.firesOn(d)
				}
			}
		}
		if _, err := (scheduleText{disable.String(), enable.String(), "", "UTC"}).build(); (err != nil) != want {
			t.Fatalf("%q and %q: got %v, but a tie is %t", disable, enable, err, want)
		}
	})
}
