package calendar

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func instantOf(text string) time.Time { return must(time.Parse(time.RFC3339, text)) }

func TestCronFirings(t *testing.T) {
	cases := map[string]struct {
		cron, zone, from string
		want             []string
	}{
		"Berlin keeps 08:00 across the change to summer time": {"0 8 * * *", "Europe/Berlin", "2026-03-27T00:00:00Z",
			[]string{"2026-03-27T07:00:00Z", "2026-03-28T07:00:00Z", "2026-03-29T06:00:00Z", "2026-03-30T06:00:00Z"}},
		"New York's 02:30 in the gap acts at 03:00": {"30 2 * * *", "America/New_York", "2026-03-07T12:00:00Z",
			[]string{"2026-03-08T03:00:00-04:00", "2026-03-09T02:30:00-04:00"}},
		"New York's 01:30 in the overlap acts once, the first time": {"30 1 * * *", "America/New_York", "2026-10-31T12:00:00Z",
			[]string{"2026-11-01T01:30:00-04:00", "2026-11-02T01:30:00-05:00"}},
		"several times in a gap act as one": {"*/20 2 * * *", "America/New_York", "2026-03-07T12:00:00Z",
			[]string{"2026-03-08T03:00:00-04:00", "2026-03-09T02:00:00-04:00"}},
		"a repeated hour is silent": {"*/30 * * * *", "America/New_York", "2026-11-01T01:00:00-04:00",
			[]string{"2026-11-01T01:30:00-04:00", "2026-11-01T02:00:00-05:00"}},
		"a half-hour gap": {"15 2 * * *", "Australia/Lord_Howe", "2026-10-03T12:00:00+10:30",
			[]string{"2026-10-04T02:30:00+11:00", "2026-10-05T02:15:00+11:00"}},
		"a whole day that Samoa skipped": {"0 12 * * *", "Pacific/Apia", "2011-12-29T13:00:00-10:00",
			[]string{"2011-12-31T00:00:00+14:00", "2011-12-31T12:00:00+14:00"}},
		"29 February across a century": {"0 0 29 2 *", "UTC", "2092-03-01T00:00:00Z",
			[]string{"2096-02-29T00:00:00Z", "2104-02-29T00:00:00Z"}},
		"the last day of a leap year beyond the zone's table": {"0 12 31 12 *", "Europe/Berlin", "2040-12-31T00:00:00Z",
			[]string{"2040-12-31T11:00:00Z", "2041-12-31T11:00:00Z"}},
		"either day field is enough": {"0 0 13 * FRI", "UTC", "2027-01-07T00:00:00Z",
			[]string{"2027-01-08T00:00:00Z", "2027-01-13T00:00:00Z", "2027-01-15T00:00:00Z"}},
		"the expressions of a list keep their own days": {"0 20 * * FRI; 30 14 * * SAT", "UTC", "2027-01-01T00:00:00Z",
			[]string{"2027-01-01T20:00:00Z", "2027-01-02T14:30:00Z", "2027-01-08T20:00:00Z"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			c, zone, now := must(ParseCron(tc.cron)), must(ParseZone(tc.zone)), instantOf(tc.from)
			for i, want := range tc.want {
				next := c.Next(now, zone)
				g.Expect(next).To(BeTemporally("==", instantOf(want)))
				g.Expect(c.Prev(next, zone)).To(BeTemporally("==", next))
				if i > 0 {
					g.Expect(c.Prev(next.Add(-time.Nanosecond), zone)).To(BeTemporally("==", now))
				}
				now = next
			}
		})
	}
}

func TestCronSpellings(t *testing.T) {
	for plain, spellings := range map[string][]string{
		"0 8 * * 0,6":       {"0 8 * * sat-sun", "0 8 * * 6-7", "0 8 * * 6,0", "0 8 * * SAT-SUN", "0 8 * * Saturday, Sunday", "0 8 ? * 6,7"},
		"0 8 * * 1,2,3,4,5": {" 00  08\t* * MON-FRI\r\n", "0 8 * * Mon-Fri;", "0\u00a08 * * 1-5"},
		"0 0 * * *":         {"@daily", "@DAILY ", "@midnight"},
		"0 22,23,0,1 * * *": {"0 22-1 * * *"},
		"0 0 1 1,7,12 *":    {"0 0 1 jan,JULY,Dec *"},
		"0,20,40 * * * *":   {"*/20 * * * *", "0/20 * * * *", "0-59/20 * * * *"},
		"0 8 * * 2,3,4":     {"0 8 * * tues,wed,thurs"},

		"0 8 * * *;0 9 * * *": {"0 8 * * * ; 0 9 * * *", "0 8 * * *\r\n0 9 * * *\r\n"},

		"CRON_TZ=Europe/Berlin 0 0 * * *": {"TZ=europe/berlin @daily", "cron_tz=\"Europe/Berlin\"\t0 0 * * *"},
	} {
		for _, spelling := range spellings {
			t.Run(spelling, func(t *testing.T) {
				NewWithT(t).Expect(ParseCron(spelling)).To(Equal(must(ParseCron(plain))))
			})
		}
	}
}

func TestCronRefusals(t *testing.T) {
	cases := map[string]struct{ cron, want string }{
		"nothing":                 {" ; ", "no cron"},
		"six fields":              {"0 0 8 * * *", "six fields are ambiguous"},
		"four fields":             {"0 8 * *", "five fields, not 4"},
		"a time of day":           {"08:00", "five fields, not 1"},
		"an interval":             {"@every 1h", "no fixed start"},
		"another shorthand":       {"@reboot", "unknown shorthand"},
		"30 February":             {"0 0 30 2 *", "never fires"},
		"one of a list is dead":   {"@daily; 0 0 31 4,6 *", "in cron 2 of 2, it never fires"},
		"hour 24":                 {"0 24 * * *", `"24" is no hour; use 0 to 23`},
		"a range from nowhere":    {"70-5 8 * * *", `"70" is no minute`},
		"a range to nowhere":      {"0 8 5-0 * *", `"0" is no day of month`},
		"a range from a star":     {"*-5 8 * * *", "is no minute"},
		"an empty item":           {"0 8 * * 1,", "is no day of week"},
		"a step of zero":          {"*/0 * * * *", "step"},
		"a step over the weekend": {"0 8 * * FRI-MON/2", "list the days"},
		"an unclear name":         {"0 8 * * t", "a name such as MON"},
		"Quartz's last day":       {"0 8 L * *", "is no day of month"},
		"a zone alone":            {"CRON_TZ=UTC", "five fields, not 0"},
		"the machine's zone":      {"CRON_TZ=Local 0 8 * * *", "depends on the machine"},
		"two zones":               {"TZ=UTC @daily; TZ=Asia/Tokyo @hourly", "given twice, as UTC and as Asia/Tokyo"},
		"one too many":            {strings.Repeat("@daily;", MaxCrons+1), "more than 32 crons"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(ParseCron(tc.cron)).Error().To(MatchError(ContainSubstring(tc.want)))
		})
	}
}

func TestTheLastOfAFullListFires(t *testing.T) {
	c := must(ParseCron(strings.Repeat("@yearly;", MaxCrons-1) + "0 9 * * *"))
	NewWithT(t).Expect(c.Next(instantOf("2027-05-05T00:00:00Z"), time.UTC)).To(BeTemporally("==", instantOf("2027-05-05T09:00:00Z")))
}

func TestEitherDay(t *testing.T) {
	for cron, want := range map[string]bool{
		"0 18 1-7,15-21 * TUE":   true,
		"@daily; 0 18 */2 * TUE": true,
		"0 18 * * TUE":           false,
		"0 18 1-7 * ?":           false,
		"@weekly; @monthly":      false,
	} {
		t.Run(cron, func(t *testing.T) { NewWithT(t).Expect(must(ParseCron(cron)).EitherDay()).To(Equal(want)) })
	}
}

func FuzzParseCron(f *testing.F) {
	for _, seed := range []string{"0 20 * * MON-FRI", "@daily; */5 22-2 1,15 jan-mar 7", "CRON_TZ=Asia/Tokyo 0 0 29 2 *", "5-1/2 * * * *"} {
		f.Add(seed, uint32(1_800_000_000))
	}
	zone := must(ParseZone("America/Havana"))
	f.Fuzz(func(t *testing.T, text string, unix uint32) {
		c, err := ParseCron(text)
		if err != nil {
			return
		}
		now := time.Unix(int64(unix), 0)
		prev, next := c.Prev(now, zone), c.Next(now, zone)
		if prev.After(now) || !next.After(now) || !c.Next(prev, zone).Equal(next) {
			t.Fatalf("%q at %s: previous %s, next %s", text, now, prev, next)
		}
	})
}
