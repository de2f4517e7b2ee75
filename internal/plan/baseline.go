package plan

import (
	"cmp"
	"slices"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/victim"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/workload"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// The record in a run's status of how things stood before it touched them.

// maxExcused keeps the list within the run's status. Beyond it, a failing pod halts the run though it is not its doing.
const maxExcused = 1000

// maxInheritedNodes does the same for the new nodes of a halted run that came before. The latest are kept.
const maxInheritedNodes = 100

// beginHealth notes what is broken already.
func (p *planner) beginHealth(selected []victim.Subject) {
	health := &v1alpha1.RunHealth{}
	p.status.Health = health
	health.NodePools = sets.List(sets.New(lo.Map(selected, func(s victim.Subject, _ int) string { return pools.NameOf(s.Claim) })...))
	if p.policy.rollsOut {
		health.NodePools = []string{p.run.Spec.Scope.NodePoolName}
	}

	broken := p.failingDaemonSets(selected)
	for _, pod := range p.Pods {
		if !protection.Ready(pod) && podutils.IsActive(pod) && !podutils.IsOwnedByDaemonSet(pod) && p.Owners.Top(pod).Kind != "Job" {
			broken.Insert(p.Owners.Top(pod).UID)
		}
	}
	health.Excused = lo.Slice(sets.List(broken), 0, maxExcused)
}

// failingDaemonSets are those that fail on more than half of the selected Ready nodes that they run on. A pod that
// happens to be starting on one node of many excuses nothing.
func (v *view) failingDaemonSets(selected []victim.Subject) sets.Set[types.UID] {
	balance, unplaced := map[types.UID]int{}, v.unplacedDaemons()
	for _, subject := range selected {
		if !staysReady(subject.Node) {
			continue
		}
		for _, pod := range slices.Concat(v.podsOn[subject.Node.Name], unplaced[subject.Node.Name]) {
			if podutils.IsOwnedByDaemonSet(pod) && podutils.IsActive(pod) {
				balance[v.Owners.Top(pod).UID] += lo.Ternary(protection.Ready(pod), -1, 1)
			}
		}
	}
	return sets.KeySet(lo.PickBy(balance, func(_ types.UID, failing int) bool { return failing > 0 }))
}

// inherit takes on what other runs have left unverified. Otherwise a cancel and a new run would get past a halt.
func (p *planner) inherit() {
	health := p.status.Health
	for _, run := range p.predecessors() {
		resumes := p.resumes(run)
		if slices.Contains(health.Follows, run.Name) || (!resumes && run.Status.Phase.Finished() && meta.IsStatusConditionTrue(run.Status.Conditions, v1alpha1.ConditionHealthy)) {
			continue
		}
		if earlier := lo.FromPtr(run.Status.Health); resumes || earlier.HaltedAt != nil {
			health.Soak = cmp.Or(health.Soak, earlier.Soak.DeepCopy())
			lo.CoalesceOrEmpty(health.Soak, &v1alpha1.BatchSoak{}).Check = nil // Its Job was the other run's.
			health.ReplacingSince = cmp.Or(health.ReplacingSince, earlier.ReplacingSince)
		}
		if resumes {
			p.status.Canary, health.Replacing = cmp.Or(p.status.Canary, run.Status.Canary.DeepCopy()), slices.Clone(lo.FromPtr(run.Status.Health).Replacing)
		}
		theirs := p.byTopOwner(slices.Concat(lo.FromPtr(run.Status.Batch).Workloads, lo.FromPtr(run.Status.Health).Workloads))
		moving := lo.FromPtr(p.status.Batch).Workloads
		theirs = where(theirs, func(w v1alpha1.Workload) bool { return indexOfWorkload(moving, w.UID) < 0 })
		health.Workloads = lo.Slice(lo.UniqBy(append(theirs, health.Workloads...), func(w v1alpha1.Workload) types.UID { return w.UID }), 0, maxWorkloads-len(moving))
		health.Follows = append(health.Follows, run.Name)
		if earlier := lo.FromPtr(run.Status.Health); earlier.HaltedAt != nil {
			// What this run found broken at its start may be that one's doing.
			health.HaltedAt, health.Excused = cmp.Or(health.HaltedAt, earlier.HaltedAt), slices.Clone(earlier.Excused)
			health.NodeClaims = lo.Subset(namesOf(p.staying(lo.Union(health.NodeClaims, earlier.NodeClaims, run.Status.Launched))), -maxInheritedNodes, maxInheritedNodes)
		}
	}
}

// resumes reports whether the other run is this pool's rollout too, and was cut short in a soak or before its canary was
// approved. What it launched must still be there, and up to date.
func (v *view) resumes(other *v1alpha1.NodeRetirement) bool {
	if !v.policy.rollsOut || other.Origin() != v1alpha1.OriginRollout || other.NodePoolUID() != v.run.NodePoolUID() {
		return false
	}
	health, canary := lo.FromPtr(other.Status.Health), lo.FromPtr(other.Status.Canary)
	witnesses := v.staying(lo.Union(other.Status.Launched, canary.NodeClaims, lo.FromPtr(health.Soak).NodeClaims))
	return (health.Soak != nil || canary.Phase == v1alpha1.CanaryAwaitingApproval) && len(witnesses) > 0 && !slices.ContainsFunc(witnesses, v.dueRule().Drifted)
}

// predecessors are, for each of the run's pools and for its policy, the runs that have ended since this one began and
// the last to end before that. That one has taken on its own predecessors.
func (v *view) predecessors() []*v1alpha1.NodeRetirement {
	found := where(v.Runs, v.isTwin)
	ended := where(v.Runs, func(run *v1alpha1.NodeRetirement) bool {
		return run.Status.Health != nil && run.Status.FinishedAt != nil
	})
	add := func(related func(*v1alpha1.NodeRetirement) bool) {
		earlier, since := lo.FilterReject(where(ended, related), func(run *v1alpha1.NodeRetirement, _ int) bool {
			return run.Status.FinishedAt.Before(v.status.StartedAt)
		})
		found = append(append(found, since...), lo.MaxBy(earlier, func(a, b *v1alpha1.NodeRetirement) bool {
			return cmp.Or(a.Status.FinishedAt.Compare(b.Status.FinishedAt.Time), lo.Ternary(newer(a, b), 1, -1)) > 0
		}))
	}
	for _, name := range v.status.Health.NodePools {
		add(func(run *v1alpha1.NodeRetirement) bool { return slices.Contains(run.Status.Health.NodePools, name) })
	}
	if policy := v.run.Labels[v1alpha1.PolicyLabel]; policy != "" {
		add(func(run *v1alpha1.NodeRetirement) bool { return run.Labels[v1alpha1.PolicyLabel] == policy })
	}
	return sortedByName(lo.Uniq(lo.Compact(found)))
}

// noteWorkloads records how many available pods the nodes' workloads have before any is moved. An earlier batch's
// count still stands, so that losses cannot add up. A pod that is forced out with nowhere to go is not waited for.
func (p *planner) noteWorkloads(nodes []*node) {
	batch, health := p.status.Batch, p.status.Health
	forcedOut := map[types.UID]int32{}
	for _, n := range nodes {
		for _, pod := range n.movers() {
			w := p.Owners.Top(pod)
			if workload.ParentOf(pod) == nil || p.unchecked(pod) {
				continue
			}
			if n.admitted && !p.reschedulable(n)(pod) && p.available(pod) {
				forcedOut[w.UID]++
			}
			if indexOfWorkload(batch.Workloads, w.UID) >= 0 {
				continue
			}
			available := p.availableOf(w.UID)
			w.Ready = available
			if i := indexOfWorkload(health.Workloads, w.UID); i >= 0 {
				earlier := health.Workloads[i]
				w.Ready = max(available, earlier.Ready)
				w.Waived = min(earlier.Waived, w.Ready-available)
				health.Workloads = slices.Delete(health.Workloads, i, i+1)
			}
			batch.Workloads = append(batch.Workloads, w)
		}
	}
	for i, w := range batch.Workloads {
		if lost := forcedOut[w.UID]; lost > 0 {
			down := max(w.Ready-p.availableOf(w.UID), 0)
			batch.Workloads[i].Waived = min(max(w.Waived, min(w.Waived, down)+lost), w.Ready)
		}
	}
	health.Workloads = lo.Slice(health.Workloads, 0, max(maxWorkloads-len(batch.Workloads), 0))
}

func indexOfWorkload(workloads []v1alpha1.Workload, uid types.UID) int {
	return slices.IndexFunc(workloads, func(w v1alpha1.Workload) bool { return w.UID == uid })
}

// eachBaseline calls change for every workload on record.
func (p *planner) eachBaseline(change func(*v1alpha1.Workload)) {
	for _, list := range [][]v1alpha1.Workload{lo.FromPtr(p.status.Batch).Workloads, p.status.Health.Workloads} {
		for i := range list {
			change(&list[i])
		}
	}
}

// lowerBaselines follows a workload that is scaled down, so that the run does not answer for its scaling up again.
func (p *planner) lowerBaselines() {
	p.eachBaseline(func(w *v1alpha1.Workload) {
		if p.Owners[w.UID] == nil {
			return
		}
		if wanted, known := p.Owners.Replicas(w.UID); known && wanted < w.Ready {
			w.Ready, w.Waived = wanted, max(w.Waived-(w.Ready-wanted), 0)
		}
	})
}

// accept stops the run from waiting for these problems. Further losses halt it again.
func (p *planner) accept(problems []problem) {
	health := p.status.Health
	accepted := lo.Compact(lo.Uniq(lo.Map(problems, func(pr problem, _ int) types.UID { return pr.uid })))
	if soak := health.Soak; soak != nil && soak.Failure != nil {
		soak.Failure, soak.Check = nil, &v1alpha1.HookStatus{Phase: v1alpha1.HookSucceeded, Message: "its failure was accepted"}
	}
	health.Excused = lo.Slice(lo.Union(accepted, health.Excused), 0, maxExcused)
	p.eachBaseline(func(w *v1alpha1.Workload) {
		if slices.Contains(accepted, w.UID) {
			w.Waived = max(w.Waived, w.Ready-p.availableOf(w.UID))
		}
	})
	if batch := p.status.Batch; batch != nil {
		batch.StageStartedAt = p.timestamp()
		batch.ProgressedAt = lo.Ternary(batch.ProgressedAt == nil, nil, p.timestamp())
	}
	health.HaltedAt, health.DegradedSince, p.status.BlockedSince = nil, nil, nil
}
