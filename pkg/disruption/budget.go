package disruption

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	stock "sigs.k8s.io/karpenter/pkg/controllers/disruption"
	nodeutils "sigs.k8s.io/karpenter/pkg/utils/node"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
)

// batchMembers counts, by pool, the nodes in the batches of unfinished runs that Karpenter does not count against its
// budgets: those that are Ready and not marked for deletion. A pool whose members it all counts is present, with zero.
type batchMembers map[string]int

func (w *methodWrapper) batchMembers(ctx context.Context) (batchMembers, error) {
	all, err := fetch.Runs(ctx, w.Client)
	if err != nil {
		return nil, err
	}
	names := sets.New[string]()
	for _, run := range all {
		switch status := &run.Status; {
		case status.Phase.Finished():
		case status.Batch != nil:
			names.Insert(status.Batch.NodeClaims...)
		case run.Consolidates() && status.LastBatchEndedAt == nil:
			// Karpenter has already spent the budget on the batch that it is about to open.
			names.Insert(run.Spec.Scope.NodeNames...)
		}
	}
	members := batchMembers{}
	if names.Len() == 0 {
		return members, nil
	}
	for n := range w.Cluster.Nodes() {
		if n.NodeClaim == nil || n.Node == nil || !names.Has(n.NodeClaim.Name) {
			continue
		}
		uncounted := 0
		if !n.MarkedForDeletion() && nodeutils.GetCondition(n.Node, corev1.NodeReady).Status == corev1.ConditionTrue {
			uncounted = 1
		}
		members[pools.NameOf(n.NodeClaim)] += uncounted
	}
	return members, nil
}

// deductFrom returns what the members leave of Karpenter's budgets.
func (m batchMembers) deductFrom(budgets map[string]int) map[string]int {
	left := maps.Clone(budgets)
	for pool, budget := range budgets {
		left[pool] = max(budget-m[pool], 0)
	}
	return left
}

// sharedBudgets is how many more nodes may leave each pool in which a run has a batch. Other pools are absent.
type sharedBudgets map[string]int

// sharedBudgets works the budgets out afresh, since a run may have begun a batch while a command was being validated.
func (w *methodWrapper) sharedBudgets(ctx context.Context, reason karpv1.DisruptionReason) (sharedBudgets, error) {
	// In this order, a member that is marked in between is counted twice rather than not at all.
	members, err := w.batchMembers(ctx)
	if err != nil || len(members) == 0 {
		return nil, err
	}
	budgets, err := stock.BuildDisruptionBudgetMapping(ctx, w.Cluster, w.StockClock, w.Client, w.Provider, silent{}, reason)
	if err != nil {
		return nil, fmt.Errorf("building disruption budgets, %w", err)
	}
	maps.DeleteFunc(budgets, func(pool string, _ int) bool {
		_, shared := members[pool]
		return !shared
	})
	return members.deductFrom(budgets), nil
}

// after returns what a command would leave, and whether it fits.
func (b sharedBudgets) after(command stock.Command) (sharedBudgets, bool) {
	left := maps.Clone(b)
	for _, candidate := range command.Candidates {
		pool := candidate.NodePool.Name
		if budget, shared := left[pool]; shared {
			if budget == 0 {
				return nil, false
			}
			left[pool]--
		}
	}
	return left, true
}
