package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/cooldown"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/workload"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// replace advances a run in Replace mode. A batch is chosen, gets its capacity, drains, and ends when its nodes are
// gone and what it moved is healthy.
func (p *planner) replace() {
	p.choosing = p.status.Batch == nil
	p.askWaiting()
	p.deleteUnregistered()
	p.surgeDeleted()
	if p.choosing {
		p.startBatch()
	} else {
		if p.policy.rollsOut {
			p.cordonLatecomers()
		}
		follower{p}.follow()
		p.advanceBatch()
	}
	p.runCheck()
	p.followNextBatch()
	if p.status.Batch == nil && len(p.replacements) > 0 && (p.stalled() || p.resting()) && p.mayHandOverIdle() {
		p.handOverMidRun()
	}
}

// cordonLatecomers keeps the open batch's pods off the nodes that have become due since it was chosen.
func (p *planner) cordonLatecomers() {
	waiting, simulated := p.wait, p.simulations
	p.cordonReschedulable()
	// The batch does not wait for an answer that is not about it.
	p.wait, p.simulations.failed = waiting, simulated.failed
}

// resting reports whether no waiting node's turn will come soon.
func (p *planner) resting() bool {
	return p.choosing && lo.EveryBy(p.those((*node).waiting), func(n *node) bool {
		return slices.ContainsFunc(n.blockers, func(b blocker) bool { return b.rests })
	}) && p.policy.rollsOut
}

// askWaiting finds what keeps each waiting node out of a batch.
func (p *planner) askWaiting() {
	for _, n := range p.those((*node).waiting) {
		n.blockers = p.ask(n, stepLaunch)
	}
}

// mayHandOverIdle reports whether a stalled run may let go of its replacements. They are the evidence of a halt, and
// a retry would launch them again. In a static pool the surplus would go with its pods, which a pause or a closed
// window forbids.
func (p *planner) mayHandOverIdle() bool {
	return !p.halted() && !lo.SomeBy(p.nodes, func(n *node) bool {
		retried := slices.ContainsFunc(n.blockers, func(b blocker) bool { return b.gate == GateFailure })
		_, uncordonable := p.memory.failures[attempt{Cordon, n.id()}]
		return (retried && !uncordonable) || (n.pool.Spec.Replicas != nil && (p.paused(n.pool) || p.rests(n)))
	})
}

// startBatch chooses the next nodes that can go.
func (p *planner) startBatch() {
	if failure := p.status.LastFailure; failure != nil && p.Now.Before(failure.RetryAt.Time) {
		p.wait = p.awaitingRetry(failure)
		return
	}
	if p.policy.laidOut {
		follower{p}.startBatch()
		return
	}
	if p.awaitsMarks() {
		p.wait = wait{v1alpha1.RetirementLaunching, "waiting for Karpenter to mark the other nodes"}
		return
	}
	p.cordonReschedulable()
	p.awaitGates(p.those((*node).waiting))
	members, ok := p.chooseBatch()
	if !ok {
		return
	}
	if len(members) == 0 {
		p.skipInsufficientSavings()
		return
	}
	if p.predecessorsClear() {
		p.openBatch(members, nil)
	}
}

// openBatch records a batch, whose layout may be nil, and takes its first step.
func (p *planner) openBatch(members []*node, l *v1alpha1.BatchLayout) {
	for _, n := range members {
		n.member = true
	}
	p.mergeNextBatch()
	p.status.Batch = &v1alpha1.RetirementBatch{StartedAt: *p.timestamp(), NodeClaims: slices.Sorted(slices.Values(ids(members))), Layout: l}
	p.enter(v1alpha1.BatchLaunching)
	if p.culprit(members[0]) {
		p.status.Health.ReplacingSince = p.status.Batch.StartedAt.DeepCopy()
	}
	p.memory.launched, p.memory.launchError, p.memory.nextBootAhead = nil, "", time.Time{}
	p.wait = wait{v1alpha1.RetirementLaunching, "preparing a batch of " + text.Count(len(members), "node")}
	p.prepare(p.those((*node).waitingMember))
}

// awaitGates has the run show the first wait that the gates have given for these nodes.
func (p *planner) awaitGates(nodes []*node) {
	for _, n := range nodes {
		if b, ok := lo.Find(n.blockers, func(b blocker) bool { return b.wait != "" }); ok {
			p.wait = wait{b.wait, b.Message}
			return
		}
	}
}

func (v *view) awaitingRetry(failure *v1alpha1.BatchFailure) wait {
	return wait{v1alpha1.RetirementBlocked, fmt.Sprintf("%s; trying again at %s", failure.Message, text.Second(failure.RetryAt.Time, v.zone()))}
}

// zone is that of the run's pools if they share one, else UTC.
func (v *view) zone() *time.Location {
	zones := lo.UniqBy(lo.Map(v.selectedPools, func(p *pool, _ int) *time.Location { return p.Policy.Location() }), (*time.Location).String)
	return lo.Ternary(len(zones) == 1, lo.FirstOrEmpty(zones), time.UTC)
}

// chooseBatch judges each node's protections on their own. With somewhere to go, any number of pods can pass a budget
// in turn.
func (p *planner) chooseBatch() ([]*node, bool) {
	candidate := func(n *node) bool { return n.waiting() && !n.neverRegistered() && p.mayGo(n) }
	if p.culpritComing() || !p.priceStatic(p.those(candidate)) {
		return nil, false
	}
	culprits, others := lo.FilterReject(p.those(candidate), func(n *node, _ int) bool { return p.culprit(n) })
	allStuck := lo.EveryBy(slices.Concat(culprits, others), func(n *node) bool { return len(p.memory.fits[n.id()].unschedulable) > 0 })
	if allStuck && p.APINow.Before(p.memory.nextSearch) {
		return nil, true
	}
	members, ok := p.chooseAmong(culprits, p.batchQuota(true))
	if ok && len(members) == 0 {
		members, ok = p.chooseAmong(p.preferredFirst(others), p.batchQuota(false))
	}
	p.memory.nextSearch = p.APINow.Add(searchRest * p.simulations.took)
	return members, ok
}

func (p *planner) chooseAmong(candidates []*node, q quota) ([]*node, bool) {
	p.leastRejectedFirst(candidates)
	// An open static pool's pods go to the replacement that the pool has room for.
	best, ok := p.search(candidates, q, true, func(n *node) bool { return !n.pool.Refills() })
	return best.nodes, ok
}

// preferredFirst puts first the nodes for which replacements have booted or, for a canary, those that have pods to move.
func (p *planner) preferredFirst(nodes []*node) []*node {
	return slices.Concat(lo.FilterReject(nodes, func(n *node, _ int) bool {
		return slices.Contains(lo.FromPtr(p.status.NextBatch).NodeClaims, n.id()) || (p.canaryPending() && len(n.movers()) > 0)
	}))
}

// batchQuota is the limits of the batch that is being chosen.
func (p *planner) batchQuota(culprits bool) quota {
	q := p.newQuota(culprits)
	q.owners = lo.Ternary(p.Owners == nil, workload.Index{}, p.Owners)
	if !culprits {
		if !p.elapsed(p.status.StartedAt, cooldown.LongestBatch) {
			// A run that follows another may find that one's batch still leaving.
			q.total -= len(p.those(func(n *node) bool { return n.deleting() && n.node != nil }))
		}
		q.total = min(q.total, p.canaryLeft())
	}
	if next := p.status.NextBatch; next != nil {
		q.total = min(q.total, len(next.NodeClaims)) // One more would have it wait for another boot.
	}
	q.total = p.memory.simulable(min(q.total, maxBatchNodes))
	return q
}

// skipInsufficientSavings lets go of the nodes that would not get cheaper, once every node has been tried and no batch
// has formed.
func (p *planner) skipInsufficientSavings() {
	untried := func(n *node) bool { return n.waiting() && p.mayGo(n) && len(p.memory.fits[n.id()].unschedulable) == 0 }
	if p.wait.phase != "" || lo.SomeBy(p.nodes, untried) {
		return
	}
	for _, n := range p.those((*node).waiting) {
		// A canary that no node is worth will never pass.
		free := lo.EveryBy(p.ask(n, stepCordon), func(b blocker) bool { return b.gate == GateCanary })
		if free && slices.ContainsFunc(n.blockers, func(b blocker) bool { return b.gate == GateSavings }) {
			p.skip(n, "it would not get cheaper")
		}
	}
}

// keepRoom has Karpenter keep room for the batch's pods, once its provisioner would not launch for them. A static
// pool's nodes wait until they are deleted: the pool would replace them a second time if it is open, or the moment
// that its decommission is cancelled.
func (p *planner) keepRoom() {
	if !p.policy.replaces {
		return
	}
	p.result.KeepRoom = sets.New[string]()
	// If a cheap replacement were lost, the provisioner would launch any node at all in its place.
	safe := !p.policy.capsPrices() || (p.stage() != v1alpha1.BatchLaunching && (len(p.replacements) > 0 || layout.Of(p.run) != nil))
	for _, n := range p.those(func(n *node) bool { return n.member && !n.released }) {
		provided := safe && (p.provided || p.Memory.keptRoom.Has(n.providerID()))
		if n.deleted || (provided && n.pool.Spec.Replicas == nil) {
			p.result.KeepRoom.Insert(n.providerID())
		}
	}
}
