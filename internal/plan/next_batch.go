package plan

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// A rollout launches the next batch's replacements while this one drains. They are only capacity: the next batch is
// chosen, simulated and put to the gates like any other when its turn comes.

// setAsideNextBatch tells the next batch's replacements from the open batch's.
func (p *planner) setAsideNextBatch() {
	if p.status.NextBatch != nil {
		p.replacements, p.nextReplacements = lo.FilterReject(p.replacements, func(claim *karpv1.NodeClaim, _ int) bool {
			return slices.Contains(lo.FromPtr(p.status.Batch).Replacements, claim.Name)
		})
	}
}

// mergeNextBatch makes its replacements the run's ordinary ones.
func (p *planner) mergeNextBatch() {
	p.replacements, p.nextReplacements, p.status.NextBatch = slices.Concat(p.replacements, p.nextReplacements), nil, nil
}

// keepIdleForNextBatch spares the replacements that the open batch's pods passed by, for those of the next.
func (p *planner) keepIdleForNextBatch() {
	if p.status.NextBatch != nil {
		kept, others := lo.FilterReject(p.replacements, func(claim *karpv1.NodeClaim, _ int) bool {
			return p.pool(pools.NameOf(claim)).Spec.Replicas == nil && p.loadOf(claim) == idle
		})
		p.replacements, p.nextReplacements = others, slices.Concat(p.nextReplacements, kept)
	}
}

// callOffNextBatch deletes those of its replacements that nothing uses, and only then forgets it.
func (p *planner) callOffNextBatch() {
	unused := where(p.nextReplacements, func(claim *karpv1.NodeClaim) bool { return p.loadOf(claim) == idle && !p.Awaited.Has(claim.Name) })
	for _, claim := range unused {
		p.discard(claim)
	}
	if len(unused) == 0 {
		p.mergeNextBatch()
	}
}

// mayBootAhead reports whether nothing but the open batch stands before the next.
func (v *view) mayBootAhead() bool {
	owner := v.pool(v.run.Spec.Scope.NodePoolName)
	return v.policy.rollsOut && owner.Policy.Cooldown == 0 && !v.soaks() && !v.halted() &&
		len(lo.FromPtr(v.status.Health).Replacing) == 0 && !v.drainStuck(startupTimeout)
}

// nextBatchIsOff reports whether replacements have booted ahead for a batch that is not about to start.
func (v *view) nextBatchIsOff() bool {
	if v.status.NextBatch == nil {
		return false
	}
	next := sets.New(v.status.NextBatch.NodeClaims...)
	wanted := lo.SomeBy(v.nodes, func(n *node) bool { return n.waiting() && next.Has(n.id()) && !v.paused(n.pool) && !v.rests(n) })
	overdue := v.stage() == "" && (v.status.LastBatchEndedAt == nil || v.elapsed(v.status.LastBatchEndedAt, nextBatchTimeout))
	return !wanted || !v.mayBootAhead() || overdue
}

// followNextBatch launches for the next batch, or calls that off.
func (p *planner) followNextBatch() {
	switch {
	case !p.policy.rollsOut:
	case p.nextBatchIsOff():
		p.untilDone(p.callOffNextBatch)
	case p.status.NextBatch != nil:
	case p.batchHasLaunched() && p.mayBootAhead() && !p.Now.Before(p.memory.nextBootAhead):
		// Until Karpenter keeps room for the open batch's pods, a simulation would give that room away.
		if lo.EveryBy(p.those((*node).waitingMember), func(n *node) bool { return n.pool.Refills() || p.Memory.keptRoom.Has(n.providerID()) }) {
			waiting := p.wait
			p.bootAhead()
			p.wait = waiting
		} else {
			p.result.Urgent = p.result.Urgent || p.provided
		}
	}
}

// batchHasLaunched reports whether the open batch is past its own launches. One that booted ahead is so while it waits for
// the rest of that boot. A first batch has to come up before more of its kind are paid for.
func (p *planner) batchHasLaunched() bool {
	stage := p.stage()
	return stage == v1alpha1.BatchDraining || stage == v1alpha1.BatchVerifying ||
		(stage == v1alpha1.BatchLaunching && p.provided && p.status.Batch.Launches == 0 && p.status.LastBatchEndedAt != nil)
}

func (p *planner) bootAhead() {
	owner := p.pool(p.run.Spec.Scope.NodePoolName)
	size := min(int(p.status.BatchSize), owner.allowedDisruptions-owner.otherDisruptions, maxBatchNodes)
	if owner.Refills() {
		size = min(size, int(pools.NodeLimit(owner.NodePool))-len(owner.claims))
	}
	candidates := p.those(p.likelyNext)
	p.leastRejectedFirst(candidates)
	nodes := lo.Slice(candidates, 0, p.memory.simulable(max(size, 0)))
	if len(nodes) == 0 {
		return
	}
	questions := []Question{moveOf(nodes)}
	if owner.Refills() {
		questions = lo.Map(nodes, func(n *node, _ int) Question { return p.staticQuestion(n) })
	}
	launches, answered, fits := 0, true, true
	for _, q := range questions {
		answer, ok := p.simulate(q)
		launches, answered, fits = launches+len(answer.Launches), answered && ok, fits && len(answer.Unschedulable)+len(answer.OverLimit) == 0
	}
	if !answered {
		return
	}
	if p.memory.nextBootAhead = p.Now.Add(cordonCheckInterval); !fits || launches == 0 || !p.predecessorsClear() {
		return
	}
	p.status.Batch.Replacements = namesOf(p.replacements)
	p.status.NextBatch = &v1alpha1.NextBatch{NodeClaims: ids(nodes)}
	p.act(Launching{Op: Op{Launch, nextBatchSubject, text.Count(launches, "replacement") + " for the next batch"}, Questions: questions, Reason: p.stockReason(nodes...)})
}

// nextBatchSubject keeps the outcome of its launch from being taken for the open batch's.
const nextBatchSubject = "the next batch"

// likelyNext reports whether the node could join a batch, but for the PodDisruptionBudgets that the open one is using.
func (p *planner) likelyNext(n *node) bool {
	if !n.waiting() || n.member || slices.ContainsFunc(n.blockers, func(b blocker) bool { return b.gate != GatePDB }) {
		return false
	}
	others := where(n.pods, func(pod *corev1.Pod) bool {
		return indexOfWorkload(p.status.Batch.Workloads, p.Owners.Top(pod).UID) < 0
	})
	return len(n.blockers) == 0 || len(p.budgets.Exceeded(others, protection.Anywhere)) == 0
}
