// Package inflight owns a bound on the requests that a client has open at once.
//
// Karpenter gives each node of a batch a worker of its own. An API server that gets all their requests together answers
// everyone late, and its watches fall behind, so that the workers act on old copies and do their work twice.
package inflight

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

const (
	// maxHold is how long a request counts against the bound. One that hangs, as on a dead webhook, then makes way.
	maxHold = 2 * time.Second
	// pause is how long a backlog waits for an order. Pauses draw on an allowance, which grows back by pauseShare of the time.
	pause, allowance, pauseShare = 3 * time.Second, 12 * time.Second, 0.2
)

// Limiter bounds requests while it is on. Evictions have a bound of their own, so that slow ones delay no launch.
type Limiter struct {
	on                atomic.Bool
	evictions, others *semaphore.Weighted

	mu          sync.Mutex
	pausedUntil time.Time
	// pauses has a token for each millisecond.
	pauses *rate.Limiter
}

// NewLimiter returns one that is off.
func NewLimiter(requests int64) *Limiter {
	return &Limiter{
		evictions: semaphore.NewWeighted(requests), others: semaphore.NewWeighted(requests),
		pauses: rate.NewLimiter(rate.Every(time.Millisecond)*pauseShare, int(allowance.Milliseconds())),
	}
}

// Set turns it on or off.
func (l *Limiter) Set(on bool) { l.on.Store(on) }

// MakeWay begins or prolongs a pause, so that another client finds the API server free. Only the requests that have to
// queue wait for its end. While the Limiter is off, it does nothing.
func (l *Limiter) MakeWay() {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	left := max(l.pausedUntil.Sub(now), 0)
	if more := min(int((pause - left).Milliseconds()), int(l.pauses.TokensAt(now))); l.on.Load() && l.pauses.AllowN(now, more) {
		l.pausedUntil = now.Add(left + time.Duration(more)*time.Millisecond)
	}
}

// PauseLeft is zero if there is no pause.
func (l *Limiter) PauseLeft() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(time.Until(l.pausedUntil), 0)
}

// AwaitPause returns once there is no pause.
func (l *Limiter) AwaitPause(ctx context.Context) error {
	for left := l.PauseLeft(); left > 0; left = l.PauseLeft() {
		select {
		case <-time.After(left):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Wrap returns a transport that keeps to the bound.
func (l *Limiter) Wrap(next http.RoundTripper) http.RoundTripper { return transport{l, next} }

type transport struct {
	*Limiter
	next http.RoundTripper
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if !t.on.Load() {
		return t.next.RoundTrip(r)
	}
	slots := t.others
	if strings.HasSuffix(r.URL.Path, "/eviction") {
		slots = t.evictions
	}
	if err := t.acquire(r.Context(), slots); err != nil {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, err
	}
	release := sync.OnceFunc(func() { slots.Release(1) })
	defer release()
	defer time.AfterFunc(maxHold, release).Stop()
	return t.next.RoundTrip(r)
}

func (l *Limiter) acquire(ctx context.Context, slots *semaphore.Weighted) error {
	if slots.TryAcquire(1) {
		return nil
	}
	if err := slots.Acquire(ctx, 1); err != nil {
		return err
	}
	// It keeps its slot meanwhile, so a backlog soon stops them all.
	err := l.AwaitPause(ctx)
	if err != nil {
		slots.Release(1)
	}
	return err
}
