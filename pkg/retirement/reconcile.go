package retirement

import (
	"context"
	"time"

	"github.com/samber/lo"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
)

// maxRestarts is how often in a row a reconcile starts over because it lacks an answer at its admission.
const maxRestarts = 2

// reconciliation is one reconcile of one run.
type reconciliation struct {
	*Controller
	// ctx is the reconcile's, and ordered ends as soon as the run's orders change.
	ctx, ordered context.Context
	name         string
	tracked      *tracked
	oracle       *oracle
	// looking is how long the latest look at the cluster took, with its plan and without its simulations.
	looking  time.Duration
	outcomes []plan.Outcome
	// yielded is true if some actions were left for the next reconcile.
	yielded bool
}

func (r *reconciliation) decide() (decision, error) {
	return r.decideBy(func(s *plan.Snapshot) plan.Result { return plan.Decide(s, r.oracle) })
}

// replan keeps the other runs waiting, so it asks for no new answer. A run that keeps lacking one does in the end.
func (r *reconciliation) replan(earlier decision) (decision, error) {
	d, err := r.decideBy(func(s *plan.Snapshot) plan.Result {
		if s.Answers = earlier.snapshot.Answers; r.tracked.restarts >= maxRestarts {
			return plan.Decide(s, r.oracle)
		}
		return plan.Plan(*s)
	})
	if err == nil && d.LacksAnswers() {
		r.tracked.restarts++
		return d, errOutdated
	}
	return d, err
}

func (r *reconciliation) decideBy(planner func(*plan.Snapshot) plan.Result) (d decision, err error) {
	d.seen = r.admission.versions()
	run, err := r.readRun(r.ctx, r.name)
	if err != nil {
		return d, err
	}
	if lo.FromPtr(run).UID != r.tracked.uid {
		return d, errOutdated
	}
	began := r.deps.StockClock.Now()
	if d.snapshot, err = r.observe(r.ctx, r.name, run, r.tracked.memory); err != nil {
		return d, err
	}
	answering := r.oracle.took
	d.Result = planner(&d.snapshot)
	r.looking = r.deps.StockClock.Since(began) - (r.oracle.took - answering)
	d.movesRoom = !d.KeepRoom.Equal(r.tracked.marked)
	r.tracked.makesWay = makesWay(run) && !d.givesBack()
	return d, context.Cause(r.ordered)
}

// write records the status, and only then acts. A failed action is no error: it goes into the run's memory, and the
// next plan shows it as a blocker.
func (r *reconciliation) write(d *decision, yield func() bool) error {
	if err := r.record(r.ctx, d.snapshot.Run, d.Status); err != nil {
		return err
	}
	r.deps.Recorder.Publish(d.Events...)
	r.deps.Simulator.Nominate(r.ctx, d.Nominate)

	irreversible, others := lo.FilterReject(d.Actions, func(a plan.Action, _ int) bool { return a.Operation().Verb.Irreversible() })
	r.actAll(d, lo.Reject(others, followsWrites), yield)
	if len(irreversible) == 0 {
		return nil
	}
	if live, unread, err := r.reread(r.ordered, d.snapshot, d.Reread, yield); r.ordered.Err() != nil {
		r.yielded = true
	} else if err != nil {
		log.FromContext(r.ctx).Error(err, "failed confirming actions")
		for _, a := range irreversible {
			r.outcomes = append(r.outcomes, plan.Outcome{Op: a.Operation(), Err: err})
		}
	} else {
		r.yielded = r.yielded || len(unread) > 0
		r.actAll(d, plan.Confirm(live, d.Result, unread...), yield)
	}
	return nil
}

func (r *reconciliation) finish(d *decision) {
	r.actAll(d, lo.Filter(d.Actions, followsWrites), never)
	if r.yielded && r.ordered.Err() != nil && lo.SomeBy(d.Actions, func(a plan.Action) bool { return a.Operation().Verb == plan.Launch }) {
		d.LaunchCalledOff(r.tracked.memory)
	}
	d.Record(r.outcomes, r.deps.Clock.Now(), r.deps.StockClock.Now())
	r.tracked.memory, r.tracked.restarts, r.tracked.admittedAt = d.Memory, 0, r.deps.StockClock.Now()
	r.markForDeletion(r.tracked, d.KeepRoom)
}

// followsWrites picks the actions that come by the hundred and cannot wait. None uses an allowed disruption, so other
// runs need not wait for them.
func followsWrites(a plan.Action, _ int) bool {
	return a.Operation().Verb == plan.Launch || a.Operation().Verb == plan.HandOver
}

func never() bool { return false }
