package savings

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// runLifetime is the longest that a run's change counts. By then Karpenter's default would have replaced its nodes.
const runLifetime = 30 * 24 * time.Hour

// PoolOf names the pool to whose record a run's change of cost belongs. It is empty for a run that does not count: one
// that is unfinished, a pool's own, one whose saving Karpenter would have made too, or whose change is nil or unknown.
func PoolOf(run *v1alpha1.NodeRetirement) string {
	status, cost := &run.Status, lo.FromPtr(run.Status.Cost)
	if run.Spec.DryRun || run.Spec.Mode != v1alpha1.ModeReplace || run.Origin() != "" || run.Consolidates() ||
		status.FinishedAt == nil || status.Counts.Gone == 0 || cost.After == "" || cost.After == cost.Before || cost.Unpriced > 0 {
		return ""
	}
	if run.Spec.Scope.NodePoolName != "" {
		return run.Spec.Scope.NodePoolName
	}
	return cmp.Or(commonestPool(status.Victims), commonestPool(status.Launched))
}

// commonestPool goes by the names of NodeClaims, which may be gone. Karpenter names each after its pool.
func commonestPool(claims []string) string {
	counts := map[string]int{}
	for _, name := range claims {
		if end := strings.LastIndex(name, "-"); end > 0 && !strings.HasPrefix(name, v1alpha1.UnmanagedPrefix) {
			counts[name[:end]]++
		}
	}
	return lo.MaxBy(slices.Sorted(maps.Keys(counts)), func(a, b string) bool { return counts[a] > counts[b] })
}

// followRuns adds the runs that have finished since, and lets those lapse whose change no longer stands.
func followRuns(recorded []v1alpha1.RunSavings, o Observation, off bool) []v1alpha1.RunSavings {
	all := slices.Clone(recorded)
	for _, run := range o.Runs {
		if !slices.ContainsFunc(recorded, func(r v1alpha1.RunSavings) bool { return r.UID == run.UID }) {
			all = append(all, v1alpha1.RunSavings{
				UID: run.UID, FinishedAt: *run.Status.FinishedAt, Launched: run.Status.Launched,
				Before: v1alpha1.Decimal(run.Status.Cost.Before), After: v1alpha1.Decimal(run.Status.Cost.After),
			})
		}
	}
	var kept []v1alpha1.RunSavings
	for _, r := range all {
		if r.Lapsed || off || shareLeft(r, o) == 0 {
			r.Lapsed, r.Launched = true, nil
		}
		exists := slices.ContainsFunc(o.Runs, func(run *v1alpha1.NodeRetirement) bool { return run.UID == r.UID })
		if o.Now.Before(r.FinishedAt.Add(runLifetime)) && (exists || !r.Lapsed) {
			kept = append(kept, r)
		}
	}
	return kept
}

// shareLeft is how much of a run's change still stands. One that only removed nodes stands until its pool launches another.
func shareLeft(r v1alpha1.RunSavings, o Observation) float64 {
	switch {
	case len(r.Launched) > 0:
		return float64(lo.CountBy(r.Launched, o.Exists)) / float64(len(r.Launched))
	case slices.ContainsFunc(o.Claims, func(claim *karpv1.NodeClaim) bool { return r.FinishedAt.Before(&claim.CreationTimestamp) }):
		return 0
	default:
		return 1
	}
}

// fromRuns is what the runs change by the hour, and when the first of them is too old to count.
func fromRuns(runs []v1alpha1.RunSavings, o Observation) (hourly Amounts, until time.Time) {
	for _, r := range runs {
		if r.Lapsed {
			continue
		}
		saved := (Number(r.Before) - Number(r.After)) * shareLeft(r, o)
		hourly = hourly.Plus(Amounts{Cheaper: max(saved, 0), Dearer: max(-saved, 0)})
		until = earlier(until, r.FinishedAt.Add(runLifetime))
	}
	return hourly, until
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
