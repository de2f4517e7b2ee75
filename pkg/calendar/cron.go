package calendar

import (
	"time"
)

// MaxCrons is how many expressions one Cron may join.
const MaxCrons = 32

// exprSet has one bit for each expression of a Cron, so that a list costs no more to evaluate than one expression.
type exprSet uint32

// Cron is one or more five-field cron expressions. It fires whenever one of them does, and it always fires again.
type Cron struct {
	// For each value of each field, the expressions that allow it.
	minutes  [60]exprSet
	hours    [24]exprSet
	days     [32]exprSet
	months   [13]exprSet
	weekdays [7]exprSet
	// eitherDay holds the expressions that restrict both day fields.
	eitherDay exprSet
	zone      *time.Location
}

// Zone returns the zone that a CRON_TZ= prefix named, or nil. The caller settles it against any other zone it was given.
func (c *Cron) Zone() *time.Location { return c.zone }

// EitherDay reports whether an expression restricts both day fields. It then fires on days that match either one,
// which is seldom what its author meant.
func (c *Cron) EitherDay() bool { return c.eitherDay != 0 }

// Next returns the first instant after t at which c fires in the zone.
func (c *Cron) Next(t time.Time, zone *time.Location) time.Time {
	return c.after(reached(t, zone)).instant(zone)
}

// Prev returns the latest instant, t included, at which c fired in the zone.
func (c *Cron) Prev(t time.Time, zone *time.Location) time.Time {
	return c.upTo(reached(t, zone)).instant(zone)
}

func (c *Cron) after(w wall) wall { return c.seek(w+1, 1) }

func (c *Cron) upTo(w wall) wall { return c.seek(w, -1) }

// seek returns the first firing from w on, forwards (step 1) or backwards (step -1). It passes over a whole month, day
// or hour that cannot match, and it ends because ParseCron refuses an expression that never fires.
func (c *Cron) seek(w, step wall) wall {
	for {
		t := w.fields()
		year, month, date := t.Date()
		first, length := w.midnight(), day
		if c.months[month] == 0 {
			first -= wall(date-1) * day
			length = wall(daysIn(year, month)) * day
		} else if today := c.on(month, date, t.Weekday()); today != 0 {
			if minute, ok := c.seekInDay(today, w-first, step); ok {
				return first + minute
			}
		}
		w = beyond(first, length, step)
	}
}

func (c *Cron) seekInDay(today exprSet, minute, step wall) (wall, bool) {
	for minute >= 0 && minute < day {
		switch live := today & c.hours[minute/hour]; {
		case live == 0:
			minute = beyond(minute-minute%hour, hour, step)
		case live&c.minutes[minute%hour] == 0:
			minute += step
		default:
			return minute, true
		}
	}
	return 0, false
}

// beyond returns the minute next to a span, on the side that step points to.
func beyond(first, length, step wall) wall {
	if step > 0 {
		return first + length
	}
	return first - 1
}

// on returns the expressions that fire on a day.
func (c *Cron) on(month time.Month, date int, weekday time.Weekday) exprSet {
	byDate, byWeekday := c.days[date], c.weekdays[weekday]
	return c.months[month] & (byDate&byWeekday | c.eitherDay&(byDate|byWeekday))
}

// kindOfDay is all that a cron can tell about a day.
type kindOfDay struct {
	month   time.Month
	date    int
	weekday time.Weekday
}

// kindsOfDay yields every date of a leap year on every weekday. Each of these comes round sooner or later, so what
// holds for all of them holds for ever.
func kindsOfDay(yield func(kindOfDay) bool) {
	const leapYear = 2000
	for month := time.January; month <= time.December; month++ {
		for date := range daysIn(leapYear, month) {
			for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
				if !yield(kindOfDay{month, date + 1, weekday}) {
					return
				}
			}
		}
	}
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// everFires reports whether any of the expressions has a day to fire on.
func (c *Cron) everFires(exprs exprSet) bool {
	for d := range kindsOfDay {
		if c.on(d.month, d.date, d.weekday)&exprs != 0 {
			return true
		}
	}
	return false
}
