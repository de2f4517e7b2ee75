package disruption

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	stock "sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pause"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// blockers is all that keeps nodes from one of Karpenter's methods at one instant, budgets and the cooldown aside.
type blockers struct {
	now     time.Time
	reason  v1alpha1.BatchReason
	pauses  pause.List
	runs    runs
	soaking sets.Set[string]
	halted  sets.Set[types.UID]
	// reserved is empty for any reason but Underutilized.
	reserved reserved
}

func (m *method) blockers(ctx context.Context) (blockers, error) {
	all, err := fetch.Runs(ctx, m.Client)
	if err != nil {
		return blockers{}, err
	}
	return m.blockersAmong(ctx, all)
}

// finalBlockers is blockers for a command that is about to start.
func (m *method) finalBlockers(ctx context.Context) (blockers, error) {
	all, err := fetch.Runs(ctx, m.Client)
	if err == nil && m.reason() == v1alpha1.ReasonUnderutilized {
		all, err = runs(all).withLiveConsolidations(ctx, m.Ledger.Live)
	}
	if err != nil {
		return blockers{}, err
	}
	return m.blockersAmong(ctx, all)
}

func (m *method) blockersAmong(ctx context.Context, all runs) (blockers, error) {
	pauses, err := fetch.Pauses(ctx, m.Client)
	return newBlockers(m.Ledger.Clock.Now(), m.reason(), pauses, all), err
}

func newBlockers(now time.Time, reason v1alpha1.BatchReason, pauses pause.List, all runs) blockers {
	r := blockers{now: now, reason: reason, pauses: pauses.InForce(now), runs: all, soaking: all.soaking(), halted: all.haltedRollouts()}
	if reason == v1alpha1.ReasonUnderutilized {
		r.reserved = all.reserved(now)
	}
	return r
}

// blockPool reports whether none of the pool's nodes may leave.
func (r blockers) blockPool(pool *karpv1.NodePool, policy *settings.Policy) bool {
	switch {
	case settingsBlock(policy, policy.At(pool, r.now), r.reason) || len(r.pauses.For(pool)) > 0:
		return true
	case r.reason == v1alpha1.ReasonEmpty:
		return false
	case r.halted.Has(pool.UID):
		return true
	case r.reason == v1alpha1.ReasonDrifted:
		return policy.Rollout.Drift || policy.DriftWindow.Invalid
	default:
		return !policy.ConsolidationWindow.Open(r.now) || policy.BadSurgeConsolidation || r.reserved.pools.Has(pool.Name) ||
			(policy.SurgeConsolidation && r.runs.haltedIn(pool.Name))
	}
}

// blockNode reports whether this node has to stay, in a pool that is not blocked. node may be nil.
func (r blockers) blockNode(claim *karpv1.NodeClaim, node *corev1.Node, empty bool, policy *settings.Policy) bool {
	return r.runs.keep(claim, node, r.reason, policy.Rollout) || (r.reason != v1alpha1.ReasonEmpty && r.soaking.Has(claim.Name)) ||
		r.reserved.claims.Has(claim.Name) ||
		(r.reason == v1alpha1.ReasonDrifted && !empty && !policy.DriftWindow.Open(r.now)) ||
		(r.reason != v1alpha1.ReasonDrifted && r.now.Before(pools.WarmUntil(claim)))
}

// blockCommand reports whether a consolidation would move pods into room that a batch or a warm-up has launched for others.
func (r blockers) blockCommand(command stock.Command) bool {
	return r.reason == v1alpha1.ReasonUnderutilized && slices.ContainsFunc(receivers(command), func(node *scheduling.ExistingNode) bool {
		return node.NodeClaim != nil && (r.runs.awaitsPods(node.NodeClaim) || r.now.Before(pools.WarmUntil(node.NodeClaim)))
	})
}

// settingsBlock reports whether the pool's state or an invalid setting rules out disruption for this reason.
func settingsBlock(policy *settings.Policy, verdict settings.Verdict, reason v1alpha1.BatchReason) bool {
	switch {
	case policy.Maintenance || policy.HoldsVoluntary():
		return true
	case verdict.Open() || verdict.State == settings.Deleting:
		return false
	default:
		return reason != v1alpha1.ReasonEmpty
	}
}
