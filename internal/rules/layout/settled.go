package layout

import (
	"strings"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// SettleTime is how long after an optimization the nodes that it filled are left alone, so that no pod moves twice.
const SettleTime = time.Hour

// Optimizing reports whether the run is moving pods to a cheaper fleet, or may yet.
func Optimizing(run *v1alpha1.NodeRetirement) bool {
	return run.Status.Optimization != nil && !run.Spec.DryRun && !run.Status.Phase.Finished()
}

// Settled names the NodeClaims that neither a search nor Karpenter's consolidation of busy nodes may remove now. A run
// that was cancelled or failed may have left nodes half empty, and settles none.
func Settled(runs []*v1alpha1.NodeRetirement, now time.Time) sets.Set[string] {
	settled := sets.New[string]()
	for _, run := range runs {
		status := run.Status
		ranItsCourse := status.Phase == v1alpha1.RetirementSucceeded || status.Phase == v1alpha1.RetirementIncomplete
		if status.Optimization != nil && (Optimizing(run) || (ranItsCourse && status.FinishedAt != nil && now.Sub(status.FinishedAt.Time) < SettleTime)) {
			settled.Insert(status.Launched...).Insert(status.Optimization.Receivers...)
		}
	}
	return settled
}

// ReservedPools names those in which Karpenter may consolidate no busy node for as long as the run goes on. The empty
// name stands for the nodes that have no pool.
func ReservedPools(run *v1alpha1.NodeRetirement) []string {
	if !Optimizing(run) && (len(Consolidated(run)) == 0 || run.Status.Phase.Finished()) {
		return nil
	}
	var named []string
	if names, ok := run.Annotations[v1alpha1.NodePoolsAnnotation]; ok {
		named = strings.Split(names, ",")
	}
	return lo.Union(lo.FromPtr(run.Status.Health).NodePools, named)
}

// Consolidated names the NodeClaims of a run that carries out one of Karpenter's consolidations. Those that it fails to
// remove are not tried again while it exists.
func Consolidated(run *v1alpha1.NodeRetirement) []string {
	return lo.Ternary(run.Consolidates() && !run.Spec.DryRun, run.Spec.Scope.NodeNames, nil)
}
