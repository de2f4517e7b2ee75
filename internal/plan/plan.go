// Package plan owns every decision of the executor. Plan turns a Snapshot into a status and actions; it has no client,
// no context and no clock, so the same code serves real runs, dry runs, explain and the tests.
package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/karpenter/pkg/events"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// planner gathers one Result. It changes only its own copies of the status and the memory.
type planner struct {
	*view
	result Result

	// wait is what the run as a whole is waiting for.
	wait wait
	// refusal is an action that keeps failing.
	refusal string
	// problems are all that keeps the run from being healthy, whether or not it holds the run up yet.
	problems []problem
	// provided is true once the batch is known to need no further launch.
	provided bool
	// undoing is true while the run has a mark to remove, a pod to give back or a replacement to let go of.
	undoing bool
	// discarded names the replacements that this Plan deletes.
	discarded sets.Set[string]
	// reattaching names the Nodes on which a pod is going back to its ReplicaSet.
	reattaching sets.Set[string]
	// evictions counts what the run's own evictions use of the budgets. It is nil until there is one.
	evictions   *protection.PDBLimits
	simulations simulations
	starving    []*corev1.Pod
}

// wait is a reason for the whole run to stand still.
type wait struct {
	phase   v1alpha1.RetirementPhase
	message string
}

// Plan decides what a run does next. Call it through Decide, which supplies the answers that it may lack.
func Plan(s Snapshot) Result {
	p := &planner{view: newView(&s), reattaching: sets.New[string](), discarded: sets.New[string]()}
	switch {
	case s.Run == nil:
		p.release()
	case p.status.Phase.Finished():
		p.afterRun()
	default:
		p.advance()
	}
	if s.Run != nil {
		p.setConditions()
		p.result.Status = p.status
	}
	p.result.Reread.Pools, p.result.Simulated = sets.KeySet(p.pools), len(p.simulations.keys) > 0 || p.Answers.groupBlockers != nil
	p.schedule()
	p.memory.keptRoom = p.result.KeepRoom
	p.result.Memory = p.memory
	return p.result
}

func (p *planner) advance() {
	stop := p.stopReason()
	if !p.status.Phase.Started() && stop.why == "" && !p.start() {
		return
	}
	if p.policy.poolOwned && stop.why == "" {
		p.followPool()
	}
	if p.status.Optimization != nil && stop.why == "" {
		optimizer{p}.follow()
	}
	p.loadNodes()
	p.upgrade()
	p.adoptReplacements()
	p.setAsideNextBatch()
	p.trackProgress()
	if p.status.Optimization != nil {
		optimizer{p}.noteReceivers()
	}
	p.judgeHealth()
	finishing := follower{p}.finishesBatch()
	if phase, why := p.outcome(stop); phase != "" && !finishing {
		p.finish(phase, why)
		return
	}
	p.checkGroups()
	p.returnPods(p.stillSurging)
	p.starving = p.starvingPods()
	if p.policy.replaces {
		p.replace()
	} else {
		p.remove()
	}
	p.applyTimers()
	p.syncCordons()
	p.keepRoom()
	if p.report(); finishing {
		p.status.Message += "; " + finishingBatch
	}
}

// stop is a reason for a run to end early.
type stop struct {
	why string
	// ordered is false if the pool has merely ceased to call for the run, which then still verifies its last batch.
	ordered bool
}

// stopReason makes a pool's own run answer to the pool directly: after a restart in the morning it must not delete one
// more node while it waits for someone to cancel it.
func (p *planner) stopReason() stop {
	switch {
	case p.run.Spec.Cancel:
		return stop{"cancelled", true}
	case !p.run.DeletionTimestamp.IsZero():
		return stop{"the run was deleted", true}
	case !p.policy.poolOwned:
		return stop{}
	}
	switch owner := p.pool(p.run.Spec.Scope.NodePoolName); {
	case owner.UID != p.run.NodePoolUID():
		return stop{why: "the NodePool is gone"}
	case !p.calledFor(owner):
		return stop{why: fmt.Sprintf("the NodePool's %s was called off", p.run.Origin())}
	case slices.ContainsFunc(p.Runs, func(other *v1alpha1.NodeRetirement) bool { return p.isTwin(other) && newer(other, p.run) }):
		return stop{"a later run of the NodePool took its place", true}
	default:
		return stop{}
	}
}

// calledFor reports whether a pool still wants its own run. Neither removing an annotation nor a night's disable ends
// a rollout's halt, for which other pools may be waiting.
func (v *view) calledFor(owner *pool) bool {
	if v.policy.rollsOut {
		if v.halted() {
			return pools.MayRollOut(owner.Verdict) || owner.Verdict.State == settings.Disabled
		}
		return pools.MayRollOut(owner.Verdict) && owner.Policy.Rollout.Enabled()
	}
	return pools.OriginFor(owner.Verdict) == v.run.Origin()
}

// isTwin reports whether another unfinished run does the same for the same pool.
func (v *view) isTwin(other *v1alpha1.NodeRetirement) bool {
	return v.policy.poolOwned && v.otherActive(other.Name) && !other.Spec.DryRun &&
		other.Origin() == v.run.Origin() && other.NodePoolUID() == v.run.NodePoolUID()
}

func newer(a, b *v1alpha1.NodeRetirement) bool {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name)) > 0
}

// outcome returns the run's final phase, if it has reached one.
func (p *planner) outcome(s stop) (v1alpha1.RetirementPhase, string) {
	status := p.status
	done := status.Phase.Started() && len(p.problems) == 0 && !p.soakAhead() && !p.searchAhead() && !lo.SomeBy(p.nodes, func(n *node) bool { return !n.released })
	switch {
	case s.why == "" && p.preRunFailed():
		return v1alpha1.RetirementFailed, "the pre-run hook failed: " + status.PreRunHook.Message
	case done && len(p.nodes) == 0:
		lost := p.stillDown()
		return lo.Ternary(lost == "", v1alpha1.RetirementSucceeded, v1alpha1.RetirementIncomplete), lost
	case s.ordered || (s.why != "" && (len(p.nodes) > 0 || !status.Phase.Started())):
		return v1alpha1.RetirementCancelled, s.why
	case p.failedTooOften() && p.policy.mayLapse:
		return v1alpha1.RetirementCancelled, status.LastFailure.Message
	case p.failedTooOften():
		return v1alpha1.RetirementFailed, fmt.Sprintf("%d batches in a row failed: %s", status.FailedBatches, status.LastFailure.Message)
	case done:
		return v1alpha1.RetirementIncomplete, p.stillDown()
	default:
		return "", ""
	}
}

func (v *view) failedTooOften() bool {
	limit := v.policy.maxFailedBatches
	return limit > 0 && v.status.FailedBatches >= limit && v.status.LastFailure != nil && !v.halted()
}

// act adds an action to the Result, unless it has failed and its next try is not yet due. It reports whether it did.
func (p *planner) act(a Action) bool {
	op := a.Operation()
	if f := p.memory.failures[attempt{op.Verb, op.Subject}]; f.count >= maxAttempts {
		p.refusal = cmp.Or(p.refusal, f.message)
	}
	return p.try(a)
}

// try is act for an action whose failure holds nothing up.
func (p *planner) try(a Action) bool {
	op := a.Operation()
	if f, failed := p.memory.failures[attempt{op.Verb, op.Subject}]; failed && p.Now.Before(f.retryAt) {
		return false
	}
	p.result.Actions = append(p.result.Actions, a)
	return true
}

// reread has a Node, which may be nil, read live before an irreversible action.
func (p *planner) reread(node *corev1.Node) {
	if node != nil && !slices.Contains(p.result.Reread.Nodes, node) {
		p.result.Reread.Nodes = append(p.result.Reread.Nodes, node)
	}
}

func (p *planner) warn(reason, message string) {
	p.result.Events = append(p.result.Events, events.Event{InvolvedObject: p.Run, Type: corev1.EventTypeWarning, Reason: reason, Message: text.Clip(message, 1000)})
}

// schedule sets the next wake-up. An active run polls, since pods and budgets send it no events.
func (p *planner) schedule() {
	r := &p.result
	switch phase := p.status.Phase; {
	case r.Settling:
		r.RequeueAfter, r.Urgent = cmp.Or(p.settleLeft(), cordonSettle), true
	case r.Urgent:
		r.RequeueAfter = urgentPoll
	case p.Run == nil || !p.run.Active():
	case phase == v1alpha1.RetirementPending || phase == v1alpha1.RetirementBlocked || phase == v1alpha1.RetirementCoolingDown:
		r.RequeueAfter = IdlePoll
	default:
		r.RequeueAfter = activePoll
	}
}
