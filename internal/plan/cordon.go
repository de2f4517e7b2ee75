package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/workload"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// cordonGroup is how many nodes are simulated together to decide on cordons. A simulation's cost grows with the square
// of its size.
const cordonGroup = 50

// cordonReschedulable picks the waiting nodes whose pods have somewhere to go, once those of the cordoned ones have
// theirs. The others are better left in service.
func (p *planner) cordonReschedulable() {
	if p.stalled() || p.Now.Before(p.memory.nextCordonCheck) {
		return
	}
	open := p.those(func(n *node) bool {
		return n.waiting() && n.node != nil && !n.node.Spec.Unschedulable && !p.memory.toCordon[n.id()] && p.mayCordon(n) && !p.starves(n)
	})
	static, dynamic := lo.FilterReject(open, func(n *node, _ int) bool { return n.pool.Refills() })
	if p.priceStatic(static) {
		for _, n := range static {
			p.memory.toCordon[n.id()] = p.memory.fits[n.id()].insufficientSavings == ""
		}
	}
	if len(dynamic) > 0 {
		p.simulateCordons(dynamic)
	}
}

func (p *planner) simulateCordons(dynamic []*node) {
	q := moveOf(dynamic)
	q.Purpose, q.GroupSize, q.MaxPrice = ForCordon, p.memory.simulable(cordonGroup), p.maxPrice(dynamic)
	q.Ahead = claimsOf(p.those(func(n *node) bool {
		return n.waiting() && n.node != nil && (n.node.Spec.Unschedulable || p.memory.toCordon[n.id()]) && !n.pool.Refills()
	}))
	answer, ok := p.simulate(q)
	for _, n := range dynamic {
		p.memory.toCordon[n.id()] = ok && !answer.OverPrice && answer.covers(n.movers()) && lo.EveryBy(n.pods, fit{unschedulable: answer.Unschedulable}.reschedulable)
	}
	if !p.simulations.failed && lo.SomeBy(dynamic, func(n *node) bool { return !p.memory.toCordon[n.id()] }) {
		p.memory.nextCordonCheck = p.Now.Add(max(cordonCheckInterval, searchRest*p.simulations.took))
	}
}

// syncCordons labels the waiting Nodes, and places and lifts the run's cordons. They keep pods off a node that is next,
// so that each pod moves once.
func (p *planner) syncCordons() {
	// A cordon that is about to follow carries the label too, which saves a write for each node.
	run, toCordon, labels := p.Name, map[string]bool{}, !p.awaitsMarks()
	for _, n := range p.those(func(n *node) bool { return n.waiting() && n.node != nil && !n.going }) {
		ours, wanted := n.node.Annotations[v1alpha1.CordonedAnnotation] != "", p.wantsCordon(n)
		var verb Verb
		switch {
		case wanted && !n.node.Spec.Unschedulable && p.mayCordon(n):
			verb, toCordon[n.id()] = Cordon, true
		case !wanted && ours:
			verb = Uncordon
		case labels && n.node.Labels[v1alpha1.RetirementLabel] != run && n.claim.Labels[v1alpha1.RetirementLabel] == run:
			verb = Mark
		default:
			continue
		}
		p.act(patch(verb, n.id(), n.node, func(node *corev1.Node) {
			metav1.SetMetaDataLabel(&node.ObjectMeta, v1alpha1.RetirementLabel, run)
			if verb != Mark {
				setCordon(node, verb == Cordon)
			}
		}))
	}
	p.memory.toCordon = lo.PickBy(toCordon, func(id string, _ bool) bool { return p.memory.toCordon[id] })
}

func (p *planner) wantsCordon(n *node) bool {
	_, refused := p.memory.failures[attempt{Cordon, n.id()}]
	switch {
	case n.admitted || (n.member && p.stage() == v1alpha1.BatchDraining):
		return true
	case p.culprit(n):
		return n.member || !p.starves(n)
	case p.halted() || p.starves(n) || p.rests(n):
		return false
	case n.member || (refused && !n.node.Spec.Unschedulable):
		return true
	default:
		return !p.stalled() && (n.node.Annotations[v1alpha1.CordonedAnnotation] != "" || p.memory.toCordon[n.id()] || !p.policy.replaces)
	}
}

// setCordon places or lifts Ebbtide's own cordon. Someone else's is neither claimed nor lifted.
func setCordon(node *corev1.Node, cordoned bool) {
	switch {
	case cordoned:
		pools.Cordon(node)
	case node.Annotations[v1alpha1.CordonedAnnotation] != "":
		node.Spec.Unschedulable = false
		delete(node.Annotations, v1alpha1.CordonedAnnotation)
	}
}

// cordonsSettled reports whether no more pods can be on their way to these nodes.
func (p *planner) cordonsSettled(nodes []*node) bool {
	p.result.Settling = p.settleLeft() > 0 || lo.SomeBy(nodes, func(n *node) bool { return n.node != nil && !n.node.Spec.Unschedulable })
	return !p.result.Settling
}

// settleLeft is how long the run's latest cordon has yet to settle.
func (v *view) settleLeft() time.Duration {
	return max(v.memory.SettledAt().Sub(v.APINow), 0)
}

// SettledAt is when, on Karpenter's clock, the run's latest cordon has taken hold.
func (m Memory) SettledAt() time.Time { return m.cordonedAt.Add(cordonSettle) }

// starvingPods returns one of each controller's pods that have been unschedulable for too long.
func (v *view) starvingPods() []*corev1.Pod {
	if v.policy.keepsCordons {
		return nil
	}
	pods := where(v.podsOn[""], func(pod *corev1.Pod) bool {
		return podutils.IsActive(pod) && podutils.IsProvisionable(pod) && v.APINow.Sub(pod.CreationTimestamp.Time) >= starvationTimeout
	})
	return lo.UniqBy(pods, func(pod *corev1.Pod) types.UID { return cmp.Or(lo.FromPtr(workload.ParentOf(pod)).UID, pod.UID) })
}

// starves reports whether a starving pod might run on the node, but for its cordon. It leaves out the rules that
// involve other pods or volumes, and so errs towards a needless uncordon.
func (p *planner) starves(n *node) bool {
	if len(p.starving) == 0 {
		return false
	}
	taints := scheduling.Taints(where(n.node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Key != corev1.TaintNodeUnschedulable && t.Effect != corev1.TaintEffectPreferNoSchedule
	}))
	used := resources.RequestsForPods(where(n.pods, func(pod *corev1.Pod) bool { return !podutils.IsTerminal(pod) })...)
	return slices.ContainsFunc(p.starving, func(pod *corev1.Pod) bool {
		matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(n.node)
		return matches && taints.ToleratesPod(pod) == nil && resources.Fits(resources.Merge(used, resources.RequestsForPods(pod)), n.node.Status.Allocatable)
	})
}
