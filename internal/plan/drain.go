package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	disruptionevents "sigs.k8s.io/karpenter/pkg/controllers/disruption/events"
	"sigs.k8s.io/karpenter/pkg/events"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/instant"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/victim"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// maxDeletions bounds one Plan's deletions, each of which is read live while no other run can act.
const maxDeletions = 100

// admit asks the gates about the nodes in order, and returns those that may go, within the quota. Each counts against
// the PodDisruptionBudgets for those after it.
func (p *planner) admit(nodes []*node, q quota) []*node {
	if p.evictions == nil {
		p.evictions = p.limits.Clone()
	}
	return where(nodes, func(n *node) bool {
		n.blockers = p.ask(n, stepDelete)
		if n.admitted = p.mayGo(n) && q.claim(n); n.admitted {
			p.limits.Count(n.pods, p.reschedulable(n))
		}
		return n.admitted
	})
}

func (v *view) reschedulable(n *node) protection.Reschedulable {
	if f := v.memory.fits[n.id()]; v.fresh(f) {
		return f.reschedulable
	}
	return protection.Anywhere
}

// drain moves admitted nodes on: first the surge, then the evictions that Karpenter cannot be left with, then the deletion.
func (p *planner) drain(nodes []*node) {
	deletions := 0
	for _, n := range p.surge(nodes) {
		if deletions == maxDeletions {
			p.result.Urgent = true
			return
		}
		if n.node != nil && p.reattaching.Has(n.node.Name) {
			continue
		}
		if !p.forced(n) && !p.evict(n) {
			continue
		}
		if p.delete(n); n.going {
			deletions++
		}
	}
}

// forced reports whether an admitted node goes only because it is forced.
func (p *planner) forced(n *node) bool {
	return slices.ContainsFunc(n.blockers, func(b blocker) bool { return !b.retry })
}

// passedOver reports whether Karpenter's drain would leave the pod to go down with its node, past any budget.
func passedOver(pod *corev1.Pod) bool {
	return len(pod.Spec.Tolerations) > 0 && !podutils.IsOwnedByDaemonSet(pod) && !podutils.IsOwnedByNode(pod) && podutils.ToleratesDisruptedNoScheduleTaint(pod)
}

// toEvict returns the pods that the run evicts itself, before it deletes their node. Those are the pods that Karpenter
// passes over and, if the deletion would start a terminationGracePeriod, those that a budget may hold for longer.
func (v *view) toEvict(n *node) []*corev1.Pod {
	if n.unmanaged() && v.policy.spec.UnmanagedNodes == v1alpha1.UnmanagedDrain {
		return nil // The node stays up, so no pod goes down with it.
	}
	deadline := n.claim.Spec.TerminationGracePeriod != nil
	return where(n.pods, func(pod *corev1.Pod) bool {
		return podutils.IsActive(pod) && (passedOver(pod) || (deadline && podutils.IsReschedulable(pod) && len(v.budgets.Covering(pod)) > 0))
	})
}

// evict moves the run's own evictions on, and reports whether the node can be deleted.
//
// A pod that tolerates every taint may be replaced on the same node. Such replacements go with the node, as soon as
// their budgets can spare them all at once.
func (p *planner) evict(n *node) bool {
	returned, pods := lo.FilterReject(p.toEvict(n), func(pod *corev1.Pod, _ int) bool {
		return passedOver(pod) && p.createdSince(pod, *p.status.Batch.StageStartedAt)
	})
	stopping := slices.ContainsFunc(n.pods, func(pod *corev1.Pod) bool {
		return passedOver(pod) && podutils.IsTerminating(pod) && !podutils.IsStuckTerminating(pod, instant.Clock(p.APINow))
	})
	done := false
	switch {
	case len(pods) > 0 && n.member && p.drainStuck(startupTimeout) && len(p.problems) == 0:
		p.makeWay(n, fmt.Sprintf("the eviction of %s has been refused for %s", describe(pods[0]), startupTimeout), forceable)
		return false
	case len(pods) > 0:
	case stopping:
		return false
	case len(p.evictions.Exceeded(returned, protection.Nowhere)) == 0:
		pods, done = returned, true
	case p.drainStuck(startupTimeout):
		p.makeWay(n, describe(returned[0])+" tolerates the cordon, and its replacements keep landing on the same node", forceable)
		return false
	default:
		pods = returned
	}
	for _, pod := range pods {
		if one := []*corev1.Pod{pod}; len(p.evictions.Exceeded(one, protection.Nowhere)) == 0 {
			p.evictions.Count(one, protection.Nowhere)
			p.reread(n.node)
			p.act(Eviction{Op{Evict, n.id(), describe(pod)}, pod})
		}
	}
	return done
}

// makeWay takes a member whose pods cannot be moved now out of the batch, to be tried again in a minute or more.
func (p *planner) makeWay(n *node, why string, force forcing) {
	// The seventh failure in a row is the first to back off for a minute.
	const leastCount = 7
	key := attempt{Evict, n.id()}
	f := newFailure(why, max(p.memory.failures[key].count+1, leastCount), p.Now)
	f.force = force
	p.memory.failures[key], p.memory.rejected[n.id()] = f, p.Now
	p.drop([]*node{n})
	n.blockers = p.ask(n, stepLaunch)
}

// delete has Karpenter, or the takeover controller, drain and terminate a node.
func (p *planner) delete(n *node) {
	if n.unmanaged() {
		p.askGroups()
	}
	why := victim.Describe(victim.Subject{Claim: n.claim, Node: n.node}, n.pods).Why(p.orderKeys(p.selectedPools), p.APINow)
	if p.policy.laidOut {
		why = lo.Ternary(p.policy.spec.Optimize, "the plan for a cheaper fleet removes it", "Karpenter's consolidation removes it")
	}
	chosen := victim.Chosen(n.claim, n.node, "NodeRetirement "+p.Name, why)
	var force *Patch
	if p.forced(n) {
		force = p.force(n)
	}
	reason := lo.Ternary(n.node == nil, "", p.stockReason(n))
	if reason != "" {
		chosen = append(chosen, disruptionevents.Terminating(n.node, n.claim, string(reason))...)
	}
	drift := lo.Ternary(reason == karpv1.DisruptionReasonDrifted, &DriftDecision{Replaced: len(p.replacements) > 0}, nil)
	var action Action = Deletion{Op: Op{Delete, n.id(), describe(n.claim)}, Target: n.claim, Reason: reason, Drift: drift, Then: force, Events: chosen}
	if n.unmanaged() {
		handOff := n.annotate(Delete, v1alpha1.TakenAnnotation, string(p.policy.spec.UnmanagedNodes))
		if handOff.Events = chosen; force != nil {
			mark := handOff.Edit
			handOff.Edit, handOff.Events = func(obj Object) { mark(obj); force.Edit(obj) }, slices.Concat(chosen, force.Events)
		}
		action = handOff
	}
	if n.going = p.act(action); n.going {
		p.reread(n.node)
		p.status.BlockedSince = nil
	}
}

// deleteUnregistered removes the NodeClaims that have no Node. They need no batch.
func (p *planner) deleteUnregistered() {
	for _, n := range p.those(func(n *node) bool { return n.waiting() && n.neverRegistered() }) {
		if n.blockers = p.ask(n, stepDelete); p.mayGo(n) {
			p.delete(n)
		}
	}
}

// force returns the patch that gives a deleted node a deadline, which Karpenter's termination enforces. It is nil if
// the node has a sooner one.
func (p *planner) force(n *node) *Patch {
	deadline, sooner := forceDeadline(n.claim.Annotations[karpv1.NodeClaimTerminationTimestampAnnotationKey], n.pods, p.APINow)
	if !sooner {
		return nil
	}
	force := n.annotate(Force, karpv1.NodeClaimTerminationTimestampAnnotationKey, text.Instant(deadline))
	overridden, _ := lo.Find(n.blockers, func(b blocker) bool { return !b.retry })
	message := fmt.Sprintf("Forcing node %s after %s, in spite of: %s", n.name(), p.policy.spec.DrainTimeout, overridden.Message)
	for _, obj := range []Object{p.Run, n.marked()} {
		force.Events = append(force.Events, events.Event{
			InvolvedObject: obj, Type: corev1.EventTypeWarning, Reason: "DrainForced", Message: message, DedupeValues: []string{string(obj.GetUID()), n.id()},
		})
	}
	return &force
}

// forceDeadline is now plus the longest grace period among the pods. It also reports whether that is sooner than the
// deadline that the NodeClaim already has, if any.
func forceDeadline(existing string, pods []*corev1.Pod, now time.Time) (time.Time, bool) {
	var longest int64
	for _, pod := range pods {
		if !podutils.IsTerminal(pod) {
			longest = max(longest, ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds))
		}
	}
	const year = int64(365 * 24 * time.Hour / time.Second) // A pod may ask for more seconds than a Duration holds.
	deadline := now.Add(time.Duration(min(longest, year)+1) * time.Second).Truncate(time.Second)
	current, err := time.Parse(time.RFC3339, existing)
	return deadline, err != nil || deadline.Before(current)
}
