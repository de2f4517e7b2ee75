package plan

import (
	"github.com/samber/lo"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/due"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// The gates that concern when a pool's nodes may leave.

func pauseGate(v *view, n *node, _ step) []blocker {
	if len(n.pool.pauses) == 0 || v.policy.spec.IgnorePause {
		return nil
	}
	longest := n.pool.pauses[0]
	return refuse(v1alpha1.BlockerPool, longest.Describe(n.pool.Policy.Location()), blocker{until: longest.Until})
}

// underWay reports whether the node's pods have begun to leave, so that the end of a window no longer stops it.
func (v *view) underWay(n *node) bool { return n.member && v.stage() == v1alpha1.BatchDraining }

func windowGate(v *view, n *node, _ step) []blocker {
	window, key := v.policy.window(n.pool.Policy)
	if !window.Limits() || v.underWay(n) || (v.policy.rollsOut && v.judge(n.claim).Reason == due.Cordoned) {
		return nil
	}
	switch opens, closed := n.pool.window(); {
	case window.Invalid:
		return refuse(v1alpha1.BlockerPool, invalidSetting(n.pool, key+" or timezone"), blocker{rests: true})
	case !closed || (v.policy.rollsOut && len(n.movers()) == 0):
		return nil
	default:
		message := "outside the " + key + ", which " + lo.Ternary(opens.IsZero(), "never opens", "opens "+text.Moment(opens, n.pool.Policy.Location()))
		return refuse(v1alpha1.BlockerPool, message, blocker{wait: v1alpha1.RetirementCoolingDown, rests: true, until: opens})
	}
}

func cooldownGate(v *view, n *node, _ step) []blocker {
	if !v.policy.replaces || !v.choosing || n.member || n.neverRegistered() || v.culprit(n) {
		return nil
	}
	like := blocker{wait: v1alpha1.RetirementCoolingDown}
	ended := lo.Ternary(n.pool.paced(), lo.FromPtr(n.pool.Pacing).LastBatchEndedAt, v.status.LastBatchEndedAt)
	if ended != nil && lo.FromPtr(n.pool.Pacing).Batch == nil {
		like.until = ended.Add(n.pool.Policy.Cooldown)
	}
	why := v.cooling(n.pool)
	if why == "" && v.consolidationsTurn(n.pool) {
		like.until, why = like.until.Add(turnTimeout), "it is consolidation's turn in NodePool "+n.pool.Name
	}
	return refuse(v1alpha1.BlockerPool, why, like)
}

// consolidationsTurn reports whether a rollout leaves the pool's next batch to Karpenter for now. It looks far more
// often than Karpenter does, and would otherwise win after every cooldown.
func (v *view) consolidationsTurn(p *pool) bool {
	if !v.policy.rollsOut || !p.paced() || p.Pacing.Batch != nil || p.Pacing.LastBatchEndedAt == nil ||
		p.Spec.Replicas != nil || p.Spec.Disruption.ConsolidateAfter.Duration == nil {
		return false
	}
	exempt := lo.Every(p.Policy.CooldownExempt, []v1alpha1.BatchReason{v1alpha1.ReasonEmpty, v1alpha1.ReasonUnderutilized})
	return !exempt && lo.LastOrEmpty(p.Pacing.RecentReasons) == v1alpha1.ReasonDrifted && !v.elapsed(p.Pacing.LastBatchEndedAt, p.Policy.Cooldown+turnTimeout)
}
