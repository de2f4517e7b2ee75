package disruption

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	stock "sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/metrics"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
)

// Karpenter copies every node and its pods for each method, only to find that most have no candidate. A method picks
// only NodeClaims that have a certain condition, so one look at the conditions says which can be skipped.

// conditions says which of those conditions any NodeClaim has.
type conditions struct {
	consolidatable, drifted, staticDrifted bool
	// driftedForKarpenter is true if one of the drifted is in a pool that has no rollout.
	driftedForKarpenter bool
	nodes               int
}

const (
	// With no node to disrupt, the loop only publishes metrics and events and lifts stale taints, once in this time for
	// each node.
	idleTimePerNode = 50 * time.Millisecond
	maxIdleTime     = time.Minute
	// conditionsPoll is how often the conditions are read meanwhile, which is as often as Karpenter's loop runs.
	conditionsPoll = 10 * time.Second
)

// idleTime is how long the loop may rest after it has run, for as long as the conditions stay as they are.
func (c conditions) idleTime() time.Duration {
	if c.consolidatable || c.driftedForKarpenter {
		return 0
	}
	return min(time.Duration(c.nodes)*idleTimePerNode, maxIdleTime)
}

func (w *methodWrapper) readConditions(ctx context.Context) (found conditions, err error) {
	nodePools, err := fetch.All[*karpv1.NodePool](ctx, w.Client, &karpv1.NodePoolList{})
	static := sets.New(lo.FilterMap(nodePools, func(pool *karpv1.NodePool, _ int) (string, bool) { return pool.Name, pool.Spec.Replicas != nil })...)
	rollsOut := sets.New[string]()
	for _, pool := range nodePools {
		if policy, err := w.Settings.Policy(ctx, pool); err == nil && policy.Rollout.Drift {
			rollsOut.Insert(pool.Name)
		}
	}
	for node := range w.Cluster.Nodes() {
		found.nodes++
		if claim := node.NodeClaim; claim != nil {
			drifted := pools.Is(claim, karpv1.ConditionTypeDrifted)
			found.consolidatable = found.consolidatable || pools.Is(claim, karpv1.ConditionTypeConsolidatable)
			found.drifted = found.drifted || drifted
			found.driftedForKarpenter = found.driftedForKarpenter || (drifted && !rollsOut.Has(pools.NameOf(claim)))
			found.staticDrifted = found.staticDrifted || (drifted && static.Has(pools.NameOf(claim)))
		}
	}
	return found, err
}

// needs reports whether the method has to run. Emptiness always does, for the events that say what blocks a node.
func (c conditions) needs(m stock.Method) bool {
	switch m.(type) {
	case *stock.StaticDrift:
		return c.staticDrifted
	case *stock.Drift:
		return c.drifted
	case *stock.MultiNodeConsolidation, *stock.SingleNodeConsolidation:
		return c.consolidatable
	default:
		return true
	}
}

// withoutIdle returns the methods that have to run, and publishes what the others would have.
func withoutIdle(methods []*method, found conditions) []stock.Method {
	needed, idle := lo.FilterReject(methods, func(m *method, _ int) bool { return found.needs(m.Method) })
	for _, m := range idle {
		reason := strings.ToLower(string(m.Reason()))
		stock.EvaluationDurationSeconds.Observe(0, map[string]string{metrics.ReasonLabel: reason, stock.ConsolidationTypeLabel: m.ConsolidationType()})
		if !slices.ContainsFunc(needed, func(other *method) bool { return other.Reason() == m.Reason() }) {
			stock.EligibleNodes.Set(0, map[string]string{metrics.ReasonLabel: reason})
		}
	}
	running := lo.Map(needed, func(m *method, _ int) stock.Method { return m })
	running[0] = withEventsOf{needed[0], idle}
	return running
}

// withEventsOf shows a method's nodes to the skipped methods too, which say in events why a node is not theirs.
type withEventsOf struct {
	*method
	skipped []*method
}

// ShouldDisrupt implements stock.Method.
func (m withEventsOf) ShouldDisrupt(ctx context.Context, candidate *stock.Candidate) bool {
	should := m.method.ShouldDisrupt(ctx, candidate)
	for _, other := range m.skipped {
		other.ShouldDisrupt(ctx, candidate)
	}
	return should
}
