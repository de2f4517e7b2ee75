package plan

import (
	"cmp"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// finish lets go of the nodes before it says so, so that a finished run never has a cordon left.
func (p *planner) finish(phase v1alpha1.RetirementPhase, why string) {
	// A successor can use the nodes that have booted ahead, unless it is held up too. A static pool drops its surplus anyway.
	if p.nextBatchIsOff() && p.pool(p.run.Spec.Scope.NodePoolName).Spec.Replicas == nil {
		p.untilDone(p.callOffNextBatch)
	} else {
		p.mergeNextBatch()
	}
	p.release()
	for _, n := range p.those(func(n *node) bool { return !n.deleting() }) {
		n.released, n.blockers = true, p.whyReleased(n)
	}
	if !p.undoing {
		p.settleCost()
		p.settleResult()
		p.conclude(phase, why)
		p.owePostRun()
		p.result.Urgent = true
		return
	}
	p.count()
	p.status.Message = summary(*p.status, cmp.Or(p.refusal, "releasing its nodes"))
	if p.refusal != "" && p.status.Phase.Started() {
		p.status.Phase, p.status.BlockedSince = v1alpha1.RetirementBlocked, cmp.Or(p.status.BlockedSince, p.timestamp())
	}
}

// afterRun follows a finished run's hooks, and prunes the run in the end.
func (p *planner) afterRun() {
	if p.release(); p.run.Active() {
		p.postRun()
		return
	}
	if p.result.RequeueAfter > 0 || !p.prunable() {
		return
	}
	expiry := cmp.Or(p.status.FinishedAt, &p.run.CreationTimestamp).Add(lo.Ternary(p.run.Consolidates(), consolidationRetention, retention))
	switch {
	case p.Now.Before(expiry):
		p.result.RequeueAfter = expiry.Sub(p.Now)
	case p.Policies.Has(p.run.Labels[v1alpha1.PolicyLabel]):
		p.result.RequeueAfter = retention // While its policy exists, the policy's historyLimit decides.
	default:
		p.act(Deletion{Op: Op{Prune, p.Name, describe(p.Run)}, Target: p.Run})
		p.result.RequeueAfter = maxBackoff
	}
}

// prunable is false for a run that a person applied. It may be kept in Git, and would then be applied and run again.
func (v *view) prunable() bool {
	return v.run.Origin() != "" || lo.SomeBy([]string{v1alpha1.PolicyLabel, v1alpha1.DiskMonitorLabel, v1alpha1.RequestLabel, v1alpha1.ConsolidationLabel},
		func(label string) bool { return v.run.Labels[label] != "" })
}

// release undoes all that a run has done to nodes and pods that are staying. Nodes that it has deleted keep their marks.
func (p *planner) release() {
	needed := p.returnPods(func(*corev1.Pod) bool { return false })
	p.unmarkAllBut(nil)
	// A replacement may be left idle once the surge's extra pods have gone.
	if len(p.reattaching) == 0 && !(follower{p}).takeBackLaunches() {
		p.untilDone(func() { p.handOver(nil) })
	}
	if needed || p.undoing {
		p.result.RequeueAfter = IdlePoll
	}
}

// unmarkAllBut gives back the nodes that carry the run's mark, apart from the NodeClaims named.
func (p *planner) unmarkAllBut(kept sets.Set[string]) {
	for _, claim := range sortedByName(where(p.Claims, func(claim *karpv1.NodeClaim) bool {
		return claim.Labels[v1alpha1.RetirementLabel] == p.Name && claim.DeletionTimestamp.IsZero() && !kept.Has(claim.Name)
	})) {
		// Its Node may still carry the marks of a run that came before.
		p.unmark(claim.Name, claim, p.nodeOf(claim))
	}
	for _, node := range sortedByName(where(p.Nodes, func(node *corev1.Node) bool { return node.Labels[v1alpha1.RetirementLabel] == p.Name })) {
		claim := p.claimOf(node)
		if (claim == nil && node.Labels[karpv1.NodePoolLabelKey] == "") || (claim != nil && claim.Labels[v1alpha1.RetirementLabel] == "" && !kept.Has(claim.Name)) {
			p.unmark(node.Name, nil, node)
		}
	}
}

// undo is act for an action that has to succeed before the run can finish.
func (p *planner) undo(a Action) {
	p.undoing = true
	if p.act(a) {
		p.result.Urgent = true
	}
}

// unmark gives a victim back. Either object may be nil.
func (p *planner) unmark(subject string, claim *karpv1.NodeClaim, node *corev1.Node) {
	if node != nil && node.Labels[v1alpha1.RetirementLabel] != "" && node.DeletionTimestamp.IsZero() && !p.deleting(node) {
		p.undo(patch(Unmark, describe(node), node, func(node *corev1.Node) {
			if node.Annotations[v1alpha1.TakenAnnotation] == "" {
				setCordon(node, false)
				pools.UnmarkNode(node)
			}
		}))
		// Only the NodeClaim ties such a Node to this run, so it keeps its label until the Node is clean.
		if node.Labels[v1alpha1.RetirementLabel] != p.Name {
			return
		}
	}
	if claim != nil && !isStandIn(claim) {
		run := p.Name
		p.undo(patch(Unmark, subject, claim, func(claim *karpv1.NodeClaim) {
			if claim.Labels[v1alpha1.RetirementLabel] == run {
				pools.UnmarkClaim(claim)
			}
		}))
	}
}

// releaseStray unmarks the Node of a skipped victim whose NodeClaim alone has lost the label.
func (p *planner) releaseStray(n *node) {
	if n.node != nil && n.node.Labels[v1alpha1.RetirementLabel] == p.Name && n.claim.Labels[v1alpha1.RetirementLabel] == "" {
		p.unmark(n.id(), nil, n.node)
	}
}
