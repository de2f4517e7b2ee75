package calendar

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestDateSpellings(t *testing.T) {
	want := must(ParseDates("2027-01-01, 2027-12-24..2027-12-26"))
	for name, text := range map[string]string{
		"unsorted and unpadded": "2027-12-24 .. 2027-12-26,2027-1-1,",
		"one a line":            "2027-01-01\r\n2027-12-24\r\n2027-12-25\r\n2027-12-26\r\n",
		"overlapping":           "2027-01-01; 2027-12-24..2027-12-26; 2027-12-25; 2027-01-01",
		"slashes and dots":      "2027/01/01 2027.12.24..2027.12.26",
		"through a YAML tool":   "2027-01-01T00:00:00Z, 2027-12-24..2027-12-26",
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(ParseDates(text)).To(Equal(want)) })
	}
}

func TestDateRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"01/02/2027":               "ambiguous",
		"1.2.27":                   "ambiguous",
		"2027-02-29":               "not a day of the calendar",
		"2027-01-01T10:00:00Z":     "not a day of the calendar",
		"2027-12-24 - 2027-12-26":  "2027-12-24..2027-12-26",
		"2027-12-24 to 2027-12-26": "2027-12-24..2027-12-26",
		"2027-12-26..2027-12-24":   "ends before it starts",
		"2027-12-24..":             "open end",
	} {
		t.Run(text, func(t *testing.T) {
			NewWithT(t).Expect(ParseDates(text)).Error().To(MatchError(ContainSubstring(want)))
		})
	}
}

func FuzzParseDates(f *testing.F) {
	f.Add("2027-01-01, 2027-12-24..2027-12-26")
	f.Add("0000-1-1 .. 9999/12/31;1969-12-31")
	f.Fuzz(func(t *testing.T, text string) {
		dates, _ := ParseDates(text)
		for i, s := range dates.spans {
			if s.start >= s.end || s.start%day != 0 || s.end%day != 0 || i > 0 && dates.spans[i-1].end >= s.start {
				t.Fatalf("%q gives spans that are not whole days, in order and apart: %v", text, dates.spans)
			}
		}
	})
}
