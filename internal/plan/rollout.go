package plan

import (
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/due"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/victim"
)

// A rollout's selection: it follows the nodes that are due, as they come and go.

// maxGoneVictims is how many names of nodes that are gone a rollout keeps. One blocked node can keep it going for months.
const maxGoneVictims = 1000

// dueRule judges the nodes of the run's pool. Removing the annotation does not hand a halted rollout's nodes to Karpenter.
func (v *view) dueRule() due.Rule {
	owner := v.pool(v.run.Spec.Scope.NodePoolName)
	if owner.rule == nil {
		rollout := owner.Policy.Rollout
		rollout.Drift = rollout.Drift || v.halted()
		owner.rule = new(due.For(owner.NodePool, rollout))
	}
	return *owner.rule
}

func (v *view) judge(claim *karpv1.NodeClaim) due.Verdict {
	return v.dueRule().Judge(claim, v.nodeOf(claim), v.APINow)
}

// dueNodes returns the due nodes of the run's pool that no other run has a use for.
func (v *view) dueNodes() []victim.Subject {
	return lo.FilterMap(sortedByName(v.byPool[v.run.Spec.Scope.NodePoolName]), func(claim *karpv1.NodeClaim, _ int) (victim.Subject, bool) {
		free := !pools.KeptFromRollout(claim, v.runs)
		return victim.Subject{Claim: claim, Node: v.nodeOf(claim)}, free && claim.DeletionTimestamp.IsZero() && v.judge(claim).Due()
	})
}

func claimNames(subjects []victim.Subject) []string {
	return lo.Map(subjects, func(s victim.Subject, _ int) string { return s.Claim.Name })
}

// followDue releases the nodes that are no longer due, and selects those that have become so.
func (p *planner) followDue() {
	status, owner, wanted := p.status, p.pool(p.run.Spec.Scope.NodePoolName), p.dueNodes()
	gone, present := lo.FilterReject(status.Victims, func(name string, _ int) bool { return p.claims[name] == nil })
	leaving, waiting := lo.FilterReject(present, func(name string, _ int) bool { return !p.claims[name].DeletionTimestamp.IsZero() })
	leaving = where(leaving, func(name string) bool { return !pools.KeptFromRollout(p.claims[name], p.runs) })
	names := claimNames(wanted)
	released, joined := lo.Difference(waiting, names)
	if waiting = lo.Without(waiting, released...); len(joined) > 0 {
		p.restartCanary(joined)
		waiting = lo.Map(p.rank(wanted, []*pool{owner}), func(pick victim.Pick, _ int) string { return pick.Claim.Name })
	}
	p.forgotten += max(len(gone)-maxGoneVictims, 0)
	status.Victims = slices.Concat(lo.Subset(gone, -maxGoneVictims, maxGoneVictims), leaving, waiting)
	if batch := status.Batch; batch != nil {
		batch.NodeClaims = lo.Without(batch.NodeClaims, released...)
	}
	status.BatchSize = p.rolloutBatchSize(owner)

	victims := sets.New(status.Victims...)
	outdated, current := lo.FilterReject(p.replacements, func(claim *karpv1.NodeClaim, _ int) bool { return victims.Has(claim.Name) })
	if p.replacements = current; len(outdated) > 0 {
		status.Launched = lo.Union(status.Launched, namesOf(outdated)) // It may have become due before it was first seen.
	}
	p.unmarkAllBut(victims)
	p.mark(status.Victims)
}

// rolloutBatchSize is the pool's budget for drift, which batch-size can only lower.
func (v *view) rolloutBatchSize(owner *pool) int32 {
	size, ok := budget(owner.NodePool, karpv1.DisruptionReasonDrifted, max(owner.size, 1), 1, v.Now)
	if asked := v.policy.spec.BatchSize; asked != nil {
		return int32(min(size, scaled(asked, owner.size)))
	}
	return int32(lo.Ternary(ok, size, defaultBatchSize(owner.size)))
}

// awaitsMarks reports whether a new rollout should give Karpenter a moment to mark the pool's other nodes. Pods that
// moved to them would move twice.
func (p *planner) awaitsMarks() bool {
	if !p.policy.rollsOut || p.status.Batch != nil || p.status.LastBatchEndedAt != nil {
		return false
	}
	size := p.pool(p.run.Spec.Scope.NodePoolName).size
	return !p.elapsed(p.status.StartedAt, max(markTimeout, time.Duration(size)*markTime)) && p.APINow.Sub(p.lastDriftedAt()) < markSettle && len(p.nodes) < size
}

// lastDriftedAt is when Karpenter last marked one of the waiting nodes, or zero.
func (v *view) lastDriftedAt() time.Time {
	return lo.Latest(lo.Map(v.those((*node).waiting), func(n *node, _ int) time.Time { return due.DriftedAt(n.claim) })...)
}

// stockReason is that of Karpenter's own disruption in whose place the nodes leave, if any. Its metrics and events then
// count them.
func (v *view) stockReason(nodes ...*node) karpv1.DisruptionReason {
	switch {
	case v.run.Consolidates():
		return karpv1.DisruptionReasonUnderutilized
	case v.policy.rollsOut && slices.ContainsFunc(nodes, func(n *node) bool { return v.dueRule().Drifted(n.claim) }):
		return karpv1.DisruptionReasonDrifted
	default:
		return ""
	}
}
