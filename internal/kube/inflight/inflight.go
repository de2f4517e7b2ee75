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
	// pause is how long a backlog waits for an order. After pauseBurst in a row it does so once every pauseInterval.
	pause, pauseInterval, pauseBurst = 2 * time.Second, 10 * time.Second, 6
)

// Limiter bounds requests while it is on. Evictions have a bound of their own, so that slow ones delay no launch.
type Limiter struct {
	on                atomic.Bool
	evictions, others *semaphore.Weighted
	// backlog counts the requests that wait for their turn.
	backlog     atomic.Int32
	pauses      *rate.Limiter
	pausedUntil atomic.Pointer[time.Time]
}

// NewLimiter returns one that is off.
func NewLimiter(requests int64) *Limiter {
	return &Limiter{
		evictions: semaphore.NewWeighted(requests), others: semaphore.NewWeighted(requests),
		pauses: rate.NewLimiter(rate.Every(pauseInterval), pauseBurst),
	}
}

// Set turns it on or off.
func (l *Limiter) Set(on bool) { l.on.Store(on) }

// MakeWay has the backlog wait for a moment, so that another client finds the API server free. With no backlog it does nothing.
func (l *Limiter) MakeWay() {
	if l.backlog.Load() > 0 && l.pauses.Allow() {
		l.pausedUntil.Store(new(time.Now().Add(pause)))
	}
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
	if !slots.TryAcquire(1) {
		l.backlog.Add(1)
		defer l.backlog.Add(-1)
		if err := slots.Acquire(ctx, 1); err != nil {
			return err
		}
	}
	for until := l.pausedUntil.Load(); until != nil && time.Now().Before(*until); until = l.pausedUntil.Load() {
		select {
		case <-time.After(time.Until(*until)):
		case <-ctx.Done():
			slots.Release(1)
			return ctx.Err()
		}
	}
	return nil
}
