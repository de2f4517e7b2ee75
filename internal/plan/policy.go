package plan

import (
	"cmp"
	"time"

	"github.com/samber/lo"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// policy is how one run behaves. It follows from the run's origin and its spec.
type policy struct {
	// poolOwned runs answer to their pool: they follow its settings, take on latecomers, and end when it says so.
	poolOwned bool
	// emptiesPool covers all the pool's nodes, those of other runs too, and rollsOut those that are due.
	emptiesPool, rollsOut bool
	// reason picks the disruption budgets that apply, and is recorded with each batch of a pool that has a cooldown.
	reason v1alpha1.BatchReason
	// obeysBudgets keeps the run within each pool's disruption budget.
	obeysBudgets bool
	// honorsOptOuts leaves out the nodes of workloads that are not rebalanceable.
	honorsOptOuts bool
	// maySkip lets the run give up on a node.
	maySkip bool
	// keepsCordons never gives a waiting node back to the scheduler.
	keepsCordons bool
	// laidOut runs choose no batch themselves: each comes whole, from a search or from Karpenter's consolidation.
	laidOut bool
	// mayLapse ends a run that has failed as Cancelled, since nobody asked for it and Karpenter will decide again.
	mayLapse bool
	// maxFailedBatches in a row fail the run. With zero it never gives up.
	maxFailedBatches int32

	spec v1alpha1.NodeRetirementSpec
	// replaces is true in Replace mode: capacity comes first, a cooldown follows, and health is verified.
	replaces bool
	// drainTimeout is nil if the run waits for ever.
	drainTimeout *time.Duration
	soak         time.Duration
}

func (p policy) capsPrices() bool { return p.laidOut || p.spec.MinSavingsPercent > 0 }

// window returns the one of a pool's windows that the run keeps to, if any, and its key.
func (p policy) window(pool *settings.Policy) (window settings.Window, key string) {
	switch {
	case p.rollsOut:
		return pool.DriftWindow, "drift-window"
	case p.laidOut:
		return pool.ConsolidationWindow, "consolidation-window"
	default:
		return settings.Window{}, ""
	}
}

func (p policy) checkHook() string { return lo.FromPtr(p.spec.Hooks).Check }

// policies has a row for each producer of runs. People, RebalancePolicies and the disk monitor share the first.
var policies = map[v1alpha1.Origin]policy{
	"":                          {obeysBudgets: true, honorsOptOuts: true, maySkip: true, maxFailedBatches: 3},
	v1alpha1.OriginDecommission: {poolOwned: true, emptiesPool: true},
	v1alpha1.OriginRollout:      {poolOwned: true, rollsOut: true, obeysBudgets: true, reason: v1alpha1.ReasonDrifted},
	// New pods would keep a disabled pool's last nodes busy all night.
	v1alpha1.OriginDisable: {poolOwned: true, emptiesPool: true, keepsCordons: true},
}

// These are for the runs that lower a price, which count as Karpenter's consolidation of busy nodes does.
var (
	optimization  = policy{laidOut: true, obeysBudgets: true, honorsOptOuts: true, maySkip: true, maxFailedBatches: 3, reason: v1alpha1.ReasonUnderutilized}
	consolidation = policy{laidOut: true, obeysBudgets: true, mayLapse: true, maySkip: true, maxFailedBatches: 1, reason: v1alpha1.ReasonUnderutilized}
)

// policyOf reads a pool's own run's settings from the pool, so that an edit needs no new run and no comparison of specs.
// A dry run's spec stands, since it may preview an edit.
func policyOf(run *v1alpha1.NodeRetirement, nodePools map[string]Pool) policy {
	p := policies[run.Origin()]
	switch {
	case p.poolOwned || run.Spec.Mode == v1alpha1.ModeRemove:
	case run.Spec.Optimize:
		p = optimization
	case run.Consolidates() && !run.Spec.DryRun:
		p = consolidation
	}
	p.spec = run.Spec
	p.spec.Optimize = p.spec.Optimize && p.laidOut
	if owner, ok := nodePools[run.Spec.Scope.NodePoolName]; ok && p.poolOwned && !run.Spec.DryRun && owner.UID == run.NodePoolUID() {
		p.spec = pools.RunSpec(owner.Name, owner.Policy, run.Origin())
	}
	if p.spec.ForceDrain {
		p.spec.DrainTimeout = cmp.Or(p.spec.DrainTimeout, v1alpha1.DefaultDrainTimeout)
	}
	p.replaces, p.drainTimeout = p.spec.Mode != v1alpha1.ModeRemove, durationOf(p.spec.DrainTimeout)
	p.reason, p.soak = cmp.Or(p.reason, v1alpha1.ReasonRetirement), lo.FromPtr(durationOf(p.spec.Soak))
	return p
}

// durationOf reads a duration of the spec, or nil if it is unset. The API server has checked its form.
func durationOf(d v1alpha1.Duration) *time.Duration {
	if d == "" {
		return nil
	}
	parsed, err := settings.ParseDuration(string(d))
	return lo.Ternary(err == nil, &parsed, nil)
}
