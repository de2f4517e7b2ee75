package calendar

import (
	"errors"
	"fmt"
	"time"
)

// Status is what a Schedule says at one instant, and why.
type Status int

// The statuses. A date outranks the crons.
const (
	// On means that there are no crons, and no date applies.
	On Status = iota
	// OnByCron means that the enable cron fired last.
	OnByCron
	// OffByCron means that the disable cron fired last.
	OffByCron
	// OffByDate means that the local day is one of the dates.
	OffByDate
)

// Schedule turns something off and on by a pair of crons, and keeps it off on certain dates. It is immutable.
type Schedule struct {
	disable, enable *Cron
	dates           Dates
	zone            *time.Location
}

// NewSchedule takes both crons or neither. It refuses a pair that would ever fire in the same minute.
func NewSchedule(disable, enable *Cron, dates Dates, zone *time.Location) (*Schedule, error) {
	if (disable == nil) != (enable == nil) {
		return nil, errors.New("only one of the two crons is set; set both or neither")
	}
	if disable != nil {
		if when, ok := tie(disable, enable); ok {
			return nil, fmt.Errorf("the disable and enable crons both fire at %s; move one of them", when)
		}
	}
	return &Schedule{disable: disable, enable: enable, dates: dates, zone: zone}, nil
}

// At returns the status at t.
func (s *Schedule) At(t time.Time) Status { return s.at(reached(t, s.zone)) }

func (s *Schedule) at(w wall) Status {
	if dates, ok := s.dates.from(w); ok && dates.start <= w {
		return OffByDate
	}
	switch {
	case s.disable == nil:
		return On
	case s.disable.upTo(w) > s.enable.upTo(w):
		return OffByCron
	default:
		return OnByCron
	}
}

// NextChange returns the first instant after t that has another status, or the zero time if there is none.
func (s *Schedule) NextChange(t time.Time) time.Time {
	// A gap can swallow a change together with its undoing. The bound matters only if a zone's gap fell on the same
	// date every year and swallowed them all.
	const maxSwallowed = 100
	w := reached(t, s.zone)
	status := s.at(w)
	for range maxSwallowed {
		next, ok := s.nextChange(w, status)
		if !ok {
			break
		}
		t = next.instant(s.zone)
		if w = max(next, reached(t, s.zone)); s.at(w) != status {
			return t
		}
	}
	return time.Time{}
}

// nextChange looks only at what can end the status, so firings that change nothing cost nothing.
func (s *Schedule) nextChange(w wall, status Status) (wall, bool) {
	dates, datesAhead := s.dates.from(w)
	var next wall
	switch status {
	case OffByDate:
		return dates.end, true
	case On:
		return dates.start, datesAhead
	case OnByCron:
		next = s.disable.after(w)
	case OffByCron:
		next = s.enable.after(w)
	}
	if datesAhead {
		next = min(next, dates.start)
	}
	return next, true
}

// tie describes a minute in which both crons fire, if there will ever be one.
func tie(a, b *Cron) (string, bool) {
	// Most days bring the same expressions into play, and each combination needs one look.
	cleared := map[[2]exprSet]bool{}
	for d := range kindsOfDay {
		inA, inB := a.on(d.month, d.date, d.weekday), b.on(d.month, d.date, d.weekday)
		if inA == 0 || inB == 0 || cleared[[2]exprSet{inA, inB}] {
			continue
		}
		for h := range a.hours {
			liveA, liveB := inA&a.hours[h], inB&b.hours[h]
			for m := 0; m < len(a.minutes) && liveA != 0 && liveB != 0; m++ {
				if liveA&a.minutes[m] != 0 && liveB&b.minutes[m] != 0 {
					return fmt.Sprintf("%02d:%02d on some days, such as a %s that is %d %s", h, m, d.weekday, d.date, d.month), true
				}
			}
		}
		cleared[[2]exprSet{inA, inB}] = true
	}
	return "", false
}
