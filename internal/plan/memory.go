package plan

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	// maxAttempts is how often in a row an action may fail before its node makes way for the others.
	maxAttempts = 3
	// failureLifetime is how long past its retry a failure is remembered, if nothing wants the action any more.
	failureLifetime = 10 * time.Minute
)

// Memory is what the executor knows of a run beyond its status. A restart loses it, and it is found out again.
type Memory struct {
	// since is when this process first worked on the run.
	since time.Time
	// fits holds, by victim, what the latest simulation said of it.
	fits map[string]fit
	// rejected holds, by victim, when it was last turned down for a batch.
	rejected map[string]time.Time
	// toCordon is true of the victims whose pods have somewhere to go, until their cordon is in place.
	toCordon map[string]bool
	// maxSimulated is how many nodes one simulation may remove. Zero is unbounded, until one runs out of time.
	maxSimulated int
	// nextSearch and nextCordonCheck rest the simulations of a run whose pods fit nowhere.
	nextSearch, nextCordonCheck time.Time
	// nextBootAhead rests the simulations of a next batch that needs no launch, or can have none.
	nextBootAhead time.Time
	// unmarkedDrift is what the cloud provider had against a rollout's rollout-after at driftCheckedAt.
	unmarkedDrift  string
	driftCheckedAt time.Time
	// groupBlockers holds, by Node, why its machine could not be removed when the cloud was last asked.
	groupBlockers  map[string]string
	groupCheckedAt time.Time
	// keptRoom holds the provider IDs for whose pods Karpenter was last told to keep room.
	keptRoom sets.Set[string]
	// fleet is the plan of a run with optimize.
	fleet fleetPlan
	// launchCalledOff is true if the replacements may be too few.
	launchCalledOff bool
	// heldUpSince is since when every Plan has found a laid-out batch unable to go on.
	heldUpSince time.Time

	// The rest is what came of actions.
	cordonedAt  time.Time
	failures    map[attempt]failure
	launched    []string
	launchError string
	// startupProblem is what kept the replacements that were last discarded from initializing.
	startupProblem string
	hooks          map[string]v1alpha1.HookStatus
}

// attempt is one kind of action on one subject.
type attempt struct {
	verb    Verb
	subject string
}

type failure struct {
	message string
	count   int
	retryAt time.Time
	force   forcing
}

// forcing says whether force overrides a failure.
type forcing bool

const (
	neverForced forcing = false
	forceable   forcing = true
)

func newFailure(message string, count int, now time.Time) failure {
	return failure{message: text.Clip(message, 400), count: count, retryAt: now.Add(backoff(time.Second, count))}
}

// backoff doubles with each failure in a row.
func backoff(first time.Duration, failures int) time.Duration {
	return min(first<<min(failures-1, 10), maxBackoff)
}

// Outcome is what came of an action. One that lost a race with another writer, or was called off, has none.
type Outcome struct {
	Op
	Err error
	// Launched names the NodeClaims that a Launch created.
	Launched []string
	// Hook is where a hook stands after an AdvanceHook.
	Hook v1alpha1.HookStatus
}

// Record notes the outcomes of a Result's actions in its Memory, and brings its wake-up forward if they call for that.
func (r *Result) Record(outcomes []Outcome, now, apiNow time.Time) {
	m, failed, again := &r.Memory, map[attempt]failure{}, false
	for _, o := range outcomes {
		if key := (attempt{o.Verb, o.Subject}); o.Err != nil && o.Verb != Launch {
			failed[key] = newFailure(fmt.Sprintf("could not %s %s: %s", o.Verb, o.Object, o.Err), m.failures[key].count+1, now)
		}
	}
	for _, o := range outcomes {
		delete(m.failures, attempt{o.Verb, o.Subject})
		switch {
		case o.Subject == nextBatchSubject: // The batch launches what it lacks when its turn comes.
		case o.Verb == Launch:
			// The next simulation finds out what a launch that failed in part has left without a place.
			if m.launched = append(m.launched, o.Launched...); len(o.Launched) == 0 {
				m.launchError, again = fmt.Sprintf("launching replacements, %s", o.Err), true
				// The provisioner would launch in the run's place.
				r.KeepRoom, m.keptRoom = nil, nil
			}
		case o.Err != nil:
		case o.Verb == Cordon:
			m.cordonedAt = apiNow
		case o.Verb == AdvanceHook:
			again = again || m.hooks[o.Subject].Phase != o.Hook.Phase
			m.hooks[o.Subject] = o.Hook
		}
	}
	maps.Copy(m.failures, failed)
	if again {
		r.RequeueAfter, r.Urgent = urgentPoll, true
	}
}

// LaunchCalledOff has Karpenter keep room as it did before, until a simulation has found what is still to be launched.
// Its provisioner would otherwise launch in the run's place.
func (r *Result) LaunchCalledOff(before Memory) {
	r.KeepRoom, r.Memory.keptRoom, r.Memory.launchCalledOff = before.keptRoom, before.keptRoom, true
}

// next returns the copy that a Plan at this time may change.
func (m Memory) next(now time.Time) Memory {
	m.since = cmp.Or(m.since, now)
	m.fits, m.rejected, m.failures, m.hooks = lo.Assign(m.fits), lo.Assign(m.rejected), lo.Assign(m.failures), lo.Assign(m.hooks)
	m.toCordon, m.heldUpSince = lo.Assign(m.toCordon), time.Time{}
	maps.DeleteFunc(m.failures, func(_ attempt, f failure) bool { return now.Sub(f.retryAt) > failureLifetime })
	return m
}

// simulable is how many of this many nodes one simulation may remove.
func (m *Memory) simulable(nodes int) int {
	return min(nodes, cmp.Or(m.maxSimulated, nodes))
}
