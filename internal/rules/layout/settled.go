package layout

import (
	"time"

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
