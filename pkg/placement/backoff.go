package placement

import "time"

const (
	firstDelay   = 5 * time.Second
	longestDelay = 10 * time.Minute
	// forgetAfter is long, so that a repair which something else keeps undoing slows down too.
	forgetAfter = 3 * longestDelay
)

// backoff paces one workload's repair. Each attempt doubles the wait, and a narrower gap starts it afresh.
type backoff struct {
	gap   int
	delay time.Duration
	last  time.Time
	// launched is set from the launch of a node until the eviction that it is for, which does not wait.
	launched bool
}

// due reports whether to try to close this gap now.
func (b *backoff) due(gap int, now time.Time) bool {
	if gap < b.gap || now.Sub(b.last) >= forgetAfter {
		*b = backoff{}
	}
	return b.launched || !now.Before(b.last.Add(b.delay))
}

func (b *backoff) attempted(gap int, now time.Time) {
	*b = backoff{gap: gap, last: now, delay: min(max(2*b.delay, firstDelay), longestDelay)}
}
