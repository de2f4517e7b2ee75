package retirement

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
)

// Runs observe, plan and simulate side by side, and are admitted one at a time. A run that finds that another was
// admitted since it looked plans again, so no two count on the same room or the same allowed disruption.

// errOutdated ends a reconcile whose decision no longer stands. The next one follows at once.
var errOutdated = errors.New("the decision is outdated")

// errCrowded ends a reconcile that would wait for room with too many others. A cancel must still find a worker.
var errCrowded = errors.New("too many runs are waiting")

// admission holds the locks that the workers share. They are acquired in this order.
type admission struct {
	// room is for acting on a simulation. It is kept while the run simulates again, and while it launches.
	room *lock
	// writes is for recording a status and for most actions. It is kept briefly, so that a run that needs no
	// simulation, such as a disable or one that is cancelled, waits for no other's.
	writes *lock
}

func newAdmission() admission { return admission{room: newLock(), writes: newLock()} }

// versions tells whether a lock has been released since.
type versions struct{ room, writes uint64 }

func (a admission) versions() versions {
	return versions{a.room.version.Load(), a.writes.version.Load()}
}

// lock is granted in the order of asking.
type lock struct {
	held    chan struct{}
	waiting atomic.Int32
	version atomic.Uint64
}

func newLock() *lock { return &lock{held: make(chan struct{}, 1)} }

func (l *lock) acquire(ctx context.Context) error {
	l.waiting.Add(1)
	defer l.waiting.Add(-1)
	select {
	case l.held <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l *lock) release() {
	l.version.Add(1)
	<-l.held
}

// decision is a plan with what it rests on.
type decision struct {
	plan.Result
	snapshot plan.Snapshot
	// seen is from before the snapshot was read.
	seen versions
	// movesRoom is true if it changes the nodes for whose pods Karpenter keeps room.
	movesRoom bool
}

// acts reports whether carrying it out would change anything.
func (d decision) acts() bool {
	return len(d.Actions) > 0 || d.movesRoom || (d.Status != nil && !equality.Semantic.DeepEqual(d.snapshot.Run.Status, *d.Status))
}

// takesRoom reports whether it acts on what a simulation has said.
func (d decision) takesRoom() bool { return d.Simulated && (len(d.Actions) > 0 || d.movesRoom) }

// executor is one reconcile's steps, as admission orders them.
type executor interface {
	// decide observes, plans and simulates.
	decide() (decision, error)
	// replan is decide with an earlier decision's simulations.
	replan(earlier decision) (decision, error)
	// write records the status and carries out the actions, less launches and handovers. It leaves out some if yield says so.
	write(d *decision, yield func() bool) error
	// finish does the rest.
	finish(*decision)
	// standBack is how long the run should leave the turns to another's new order.
	standBack() time.Duration
}

// admit carries out a decision, or the one that takes its place, and returns that. ctx ends if the run's orders change.
func (a admission) admit(ctx context.Context, e executor, d decision) (_ decision, err error) {
	if !d.acts() {
		if err = e.write(&d, never); err == nil {
			e.finish(&d)
		}
		return d, err
	}
	if e.standBack() > 0 {
		return d, errOutdated
	}
	hasRoom := d.takesRoom()
	if hasRoom {
		if a.room.waiting.Load() >= workers/2 {
			return d, errCrowded
		}
		if err = a.room.acquire(ctx); err != nil {
			return d, err
		}
		defer a.room.release()
		if a.versions().room != d.seen.room {
			if d, err = e.decide(); err != nil {
				return d, err
			}
		}
	}
	if d, err = a.write(ctx, e, d, hasRoom); err == nil {
		e.finish(&d)
	}
	return d, err
}

func (a admission) write(ctx context.Context, e executor, d decision, hasRoom bool) (_ decision, err error) {
	if err = a.writes.acquire(ctx); err != nil {
		return d, err
	}
	defer a.writes.release()
	if a.versions().writes != d.seen.writes {
		if d, err = e.replan(d); err != nil {
			return d, err
		}
	}
	if d.takesRoom() && !hasRoom {
		return d, errOutdated
	}
	err = e.write(&d, func() bool { return a.writes.waiting.Load() > 0 || ctx.Err() != nil || e.standBack() > 0 })
	return d, err
}
