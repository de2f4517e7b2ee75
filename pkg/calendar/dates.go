package calendar

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"
	"time"
	"unicode"
)

// Dates is a set of whole days, in no particular zone. The zero value is empty.
type Dates struct {
	// spans are sorted, and no two touch.
	spans []span
}

// span is the wall times from start up to, but not including, end.
type span struct{ start, end wall }

var (
	looseRange = regexp.MustCompile(`\s*\.\.\s*`)
	yearLast   = regexp.MustCompile(`^\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}$`)
	// The last layout is what YAML tools make of an unquoted date.
	dateLayouts = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2006-01-02T00:00:00Z"}
)

// ParseDates reads a list of dates and inclusive ranges, such as "2027-01-01, 2027-12-24..2027-12-26".
func ParseDates(text string) (Dates, error) {
	separator := func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }
	var spans []span
	for item := range strings.FieldsFuncSeq(looseRange.ReplaceAllString(text, ".."), separator) {
		s, err := parseSpan(item)
		if err != nil {
			return Dates{}, err
		}
		spans = append(spans, s)
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var merged []span
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start <= merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return Dates{merged}, nil
}

func parseSpan(item string) (span, error) {
	from, to, isRange := strings.Cut(item, "..")
	if !isRange {
		to = from
	}
	if from == "" || to == "" {
		return span{}, fmt.Errorf("the range %.30q has an open end; give both, such as 2027-12-24..2027-12-26", item)
	}
	first, err := parseDate(from)
	if err != nil {
		return span{}, err
	}
	last, err := parseDate(to)
	if err != nil {
		return span{}, err
	}
	if last < first {
		return span{}, fmt.Errorf("the range %q ends before it starts; put the earlier date first", item)
	}
	return span{first, last + day}, nil
}

func parseDate(text string) (wall, error) {
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return wallOf(t), nil
		}
	}
	if yearLast.MatchString(text) {
		return 0, fmt.Errorf("%q is ambiguous, as day or month may come first; write year-month-day, such as 2027-02-01", text)
	}
	return 0, fmt.Errorf("%.30q is not a day of the calendar; write year-month-day, such as 2027-01-01 or 2027-12-24..2027-12-26", text)
}

// from returns the span that holds w or, failing that, the next one.
func (d Dates) from(w wall) (span, bool) {
	i := sort.Search(len(d.spans), func(i int) bool { return d.spans[i].end > w })
	if i == len(d.spans) {
		return span{}, false
	}
	return d.spans[i], true
}
