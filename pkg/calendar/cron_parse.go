package calendar

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/netresearch/go-cron"
)

// Only the library's parser is used. Its evaluation treats daylight saving differently and gives up after five years,
// which is too soon for 29 February.
var cronParser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom)

// starBit is how the library marks a field that was written as * or ?.
const starBit = 1 << 63

var (
	descriptors = []string{"@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually"}
	zonePrefix  = regexp.MustCompile(`^(?i:(?:CRON_)?TZ)\s*=\s*(\S*)`)
	looseComma  = regexp.MustCompile(`\s*,\s*`)
	fieldItem   = regexp.MustCompile(`^(?:[*?]|([a-z]+|\d+)(?:-([a-z]+|\d+))?)(/\d+)?$`)
)

// ParseCron reads up to MaxCrons expressions, joined by ";" or by line breaks.
func ParseCron(text string) (*Cron, error) {
	var exprs []string
	for expr := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' || r == '\n' }) {
		if expr = strings.TrimSpace(expr); expr == "" {
			continue
		}
		if len(exprs) == MaxCrons {
			return nil, fmt.Errorf("more than %d crons; merge some with lists and ranges, such as 0 8,20 * * MON-FRI", MaxCrons)
		}
		exprs = append(exprs, expr)
	}
	if len(exprs) == 0 {
		return nil, errors.New("no cron; write five fields, such as 0 20 * * MON-FRI")
	}
	c := &Cron{}
	for i, expr := range exprs {
		if err := c.add(1<<i, expr); err != nil {
			if len(exprs) > 1 {
				return nil, fmt.Errorf("in cron %d of %d, %w", i+1, len(exprs), err)
			}
			return nil, err
		}
	}
	return c, nil
}

func (c *Cron) add(bit exprSet, expr string) error {
	expr, err := c.takeZone(expr)
	if err != nil {
		return err
	}
	if expr, err = normalize(expr); err != nil {
		return err
	}
	parsed, err := cronParser.Parse(expr)
	if err != nil {
		return fmt.Errorf("%w; write a field like 5, 1-5, 1,3 or */2", err)
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return errors.New("it names no times of day; write five fields, such as 0 20 * * MON-FRI")
	}
	allow(c.minutes[:], spec.Minute, bit)
	allow(c.hours[:], spec.Hour, bit)
	allow(c.days[:], spec.Dom, bit)
	allow(c.months[:], spec.Month, bit)
	allow(c.weekdays[:], spec.Dow, bit)
	if (spec.Dom|spec.Dow)&starBit == 0 {
		c.eitherDay |= bit
	}
	if !c.everFires(bit) {
		return errors.New("it never fires, because none of its months has that day; change the day or the month")
	}
	return nil
}

func allow(table []exprSet, values uint64, bit exprSet) {
	for v := range table {
		if values&(1<<v) != 0 {
			table[v] |= bit
		}
	}
}

// takeZone moves a CRON_TZ= prefix into c. The library would read the name with exact case and accept Local.
func (c *Cron) takeZone(expr string) (string, error) {
	prefix := zonePrefix.FindStringSubmatch(expr)
	if prefix == nil {
		return expr, nil
	}
	zone, err := ParseZone(strings.Trim(prefix[1], `"'`))
	if err != nil {
		return "", fmt.Errorf("after CRON_TZ=, %w", err)
	}
	if c.zone != nil && !SameZone(c.zone, zone) {
		return "", fmt.Errorf("the zone is given twice, as %s and as %s; keep one", c.zone, zone)
	}
	c.zone = zone
	return expr[len(prefix[0]):], nil
}

// normalize rewrites an expression in the one form that the library reads, or says what is wrong with it.
func normalize(expr string) (string, error) {
	words := strings.Fields(looseComma.ReplaceAllString(strings.ToLower(expr), ","))
	switch {
	case len(words) == 1 && slices.Contains(descriptors, words[0]):
		return words[0], nil
	case len(words) > 0 && words[0] == "@every":
		return "", errors.New("@every has no fixed start; name the times, such as 0 */2 * * *")
	case len(words) > 0 && words[0][0] == '@':
		return "", fmt.Errorf("unknown shorthand; write five fields, or just one of %s", strings.Join(descriptors, ", "))
	case len(words) == len(fields)+1:
		return "", errors.New("six fields are ambiguous, as the extra one may be seconds or a year; " +
			"write five: minute, hour, day of month, month, day of week")
	case len(words) != len(fields):
		return "", fmt.Errorf("a cron has five fields, not %d; write minute, hour, day of month, month and day of week, "+
			"such as 0 20 * * MON-FRI, and join several crons with ;", len(words))
	}
	for i, f := range fields {
		items := strings.Split(words[i], ",")
		for j, item := range items {
			var err error
			if items[j], err = f.normalize(item); err != nil {
				return "", err
			}
		}
		words[i] = strings.Join(items, ",")
	}
	return strings.Join(words, " "), nil
}

// field describes one of the five fields. The library lets slips such as 70-5 and *-5 through, and its errors do not
// name the field, so the bounds are checked here first.
type field struct {
	name      string
	low, high int
	// word returns the English name of a value, in the fields that have names.
	word func(int) string
}

const weekdayField = "day of week"

var fields = []field{
	{name: "minute", high: 59},
	{name: "hour", high: 23},
	{name: "day of month", low: 1, high: 31},
	{name: "month", low: 1, high: 12, word: func(v int) string { return time.Month(v).String() }},
	{name: weekdayField, high: 7, word: func(v int) string { return time.Weekday(v % 7).String() }},
}

func (f field) normalize(item string) (string, error) {
	parts := fieldItem.FindStringSubmatch(item)
	if parts == nil {
		return "", fmt.Errorf("%.20q is no %s; write a value, a range or a step, such as 5, 1-5 or */2", item, f.name)
	}
	first, last, step := parts[1], parts[2], parts[3]
	if first == "" {
		return item, nil
	}
	from, err := f.value(first)
	if err != nil {
		return "", err
	}
	if last == "" {
		return strconv.Itoa(from) + step, nil
	}
	to, err := f.value(last)
	if err != nil {
		return "", err
	}
	// Sunday is both 7 and 0, so the library would count it twice on its way round.
	if f.name == weekdayField && step != "" && from > to {
		return "", fmt.Errorf("%.20q steps across the end of the week; list the days, such as FRI,SUN", item)
	}
	return fmt.Sprintf("%d-%d%s", from, to, step), nil
}

func (f field) value(text string) (int, error) {
	if v, err := strconv.Atoi(text); err == nil && v >= f.low && v <= f.high {
		return v, nil
	}
	if f.word == nil {
		return 0, fmt.Errorf("%.20q is no %s; use %d to %d", text, f.name, f.low, f.high)
	}
	for v := f.low; v <= f.high; v++ {
		if len(text) >= 3 && strings.HasPrefix(strings.ToLower(f.word(v)), text) {
			return v, nil
		}
	}
	return 0, fmt.Errorf("%.20q is no %s; use %d to %d, or a name such as %.3s", text, f.name, f.low, f.high, strings.ToUpper(f.word(1)))
}
