// Package calendar owns crons, time zones and dates. Everything in it is a pure function of a time.
//
// Crons and dates are reckoned on a wall clock that never runs backwards: where daylight saving repeats an hour, it
// stands still until the real one has caught up. A wall time acts at the first instant at which that clock has reached
// it. So a time in a gap acts as the gap ends, a time in an overlap acts once, and of two times that share an instant
// the later one has the last word.
package calendar

import (
	"sort"
	"time"
)

// wall is a wall-clock reading, in minutes since 1970-01-01 00:00 on that clock.
type wall int64

const (
	hour wall = 60
	day       = 24 * hour
)

// reach, in seconds, exceeds every zone's offset, and no zone changes its offset twice within twice that.
const reach = 26 * 60 * 60

// wallOf reads a time whose UTC fields stand for wall-clock fields.
func wallOf(t time.Time) wall { return wall(t.Truncate(time.Minute).Unix() / 60) }

// fields is the inverse of wallOf.
func (w wall) fields() time.Time { return time.Unix(int64(w)*60, 0).UTC() }

func (w wall) midnight() wall { return w - (w%day+day)%day }

// reached returns the latest reading that the zone's clocks have shown by t.
func reached(t time.Time, zone *time.Location) wall {
	now := t.Unix()
	before, after := offset(now-reach, zone), offset(now, zone)
	reading := now + after
	if before > after {
		reading = max(reading, transition(now-reach, now, zone)-1+before)
	}
	return wallOf(time.Unix(reading, 0))
}

// instant returns the first instant at which the zone's clocks show w or later. time.Date will not do: it leaves open
// which side of a gap or an overlap it picks.
func (w wall) instant(zone *time.Location) time.Time {
	reading := int64(w) * 60
	before, after := offset(reading-reach, zone), offset(reading+reach, zone)
	at := reading - before
	if before != after {
		if change := transition(reading-reach, reading+reach, zone); at >= change {
			at = max(change, reading-after)
		}
	}
	return time.Unix(at, 0).In(zone)
}

func offset(unix int64, zone *time.Location) int64 {
	_, seconds := time.Unix(unix, 0).In(zone).Zone()
	return int64(seconds)
}

// transition returns the first second after from that has another offset. It searches because Time.ZoneBounds also
// reports bounds at which nothing changes, in the years that a zone describes by rule.
func transition(from, to int64, zone *time.Location) int64 {
	old := offset(from, zone)
	return from + int64(sort.Search(int(to-from), func(i int) bool { return offset(from+int64(i), zone) != old }))
}
