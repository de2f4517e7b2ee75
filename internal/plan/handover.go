package plan

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// load is what runs on a node, from the least to the most that deleting it would disturb.
type load int

const (
	idle load = iota
	busy
	protected
)

func (v *view) loadOf(claim *karpv1.NodeClaim) load {
	n := &node{claim: claim, node: v.nodeOf(claim)}
	n.pods = v.podsOfNode(n.node)
	switch {
	case len(v.budgets.Check(n.node, n.pods, protection.Anywhere))+len(v.volumes.On(n.node, n.pods)) > 0 || v.budgets.Budgeted(v.toEvict(n)):
		return protected
	case len(n.movers()) > 0:
		return busy
	default:
		return idle
	}
}

// handOver leaves the run's replacements to Karpenter, and deletes those that turned out not to be needed, the idle
// ones first. waiting are the nodes that the run still means to remove.
func (p *planner) handOver(waiting []*node) {
	p.discardSpare()
	surplus := p.surplusReplacements()
	for _, claim := range p.replacements {
		owner := p.pool(pools.NameOf(claim))
		switch {
		case !surplus.Has(claim):
			p.undo(patch(HandOver, claim.Name, Object(claim), unlabel))
		case p.surplusWaits(owner) || (owner.Refills() && lo.SomeBy(waiting, func(n *node) bool { return n.pool == owner })):
			// Its label keeps the pool's scale-in from deleting a node past every gate.
			p.result.RequeueAfter = IdlePoll
		default:
			p.undo(patch(LeaveToScaleIn, claim.Name, Object(claim), unlabel))
		}
	}
	p.unlabelNodes()
}

func (p *planner) handOverMidRun() { p.handOver(p.those((*node).waiting)) }

// surplusReplacements returns as many of the run's replacements as their static pools have nodes too many.
func (v *view) surplusReplacements() sets.Set[*karpv1.NodeClaim] {
	surplus := sets.New[*karpv1.NodeClaim]()
	for name, claims := range lo.GroupBy(sortedByName(v.replacements), pools.NameOf) {
		if owner := v.pool(name); owner.Spec.Replicas != nil {
			staying := lo.CountBy(owner.claims, func(claim *karpv1.NodeClaim) bool {
				return claim.Labels[v1alpha1.ReplacementLabel] == "" && claim.DeletionTimestamp.IsZero()
			})
			surplus.Insert(lo.Slice(claims, 0, max(staying+len(claims)-int(*owner.Spec.Replicas), 0))...)
		}
	}
	return surplus
}

// surplusWaits reports whether a static pool is paused, or has a node that another run is about to remove.
func (v *view) surplusWaits(owner *pool) bool {
	selected := func(claim *karpv1.NodeClaim) bool {
		return claim.DeletionTimestamp.IsZero() && v.otherActive(claim.Labels[v1alpha1.RetirementLabel])
	}
	return owner.Spec.Replicas != nil && (v.paused(owner) || slices.ContainsFunc(owner.claims, selected))
}

func (p *planner) discardSpare() {
	for _, most := range []load{idle, busy} {
		for _, claim := range p.replacements {
			if p.spare(claim, most) {
				p.discard(claim)
			}
		}
	}
}

func unlabel(obj Object) { delete(obj.GetLabels(), v1alpha1.ReplacementLabel) }

func (p *planner) unlabelNodes() {
	for _, node := range sortedByName(where(p.Nodes, func(node *corev1.Node) bool { return node.Labels[v1alpha1.ReplacementLabel] == p.Name })) {
		// Nothing reads the label of a Node, and some clouds refuse to drop one that the machine was created with.
		if claim := p.claimOf(node); claim != nil && !p.deleting(node) && !p.discarded.Has(claim.Name) {
			if p.try(patch(HandOver, describe(node), Object(node), unlabel)); p.memory.failures[attempt{HandOver, describe(node)}].count < maxAttempts {
				p.result.RequeueAfter = IdlePoll
			}
		}
	}
}

// spare reports whether a replacement should go, provided that its load is at most the one given.
func (p *planner) spare(claim *karpv1.NodeClaim, most load) bool {
	owner := p.pool(pools.NameOf(claim))
	staying := func() []*karpv1.NodeClaim {
		next := sets.New(p.nextReplacements...)
		return where(owner.claims, func(other *karpv1.NodeClaim) bool {
			return other.DeletionTimestamp.IsZero() && !p.discarded.Has(other.Name) && !next.Has(other)
		})
	}
	switch {
	case p.loadOf(claim) > most || p.holdsMovedPods(claim) || (most == busy && p.surplusWaits(owner)):
		return false
	case p.otherActive(claim.Labels[v1alpha1.RetirementLabel]):
		return false // It leaves by that run's gates.
	case owner.Spec.Replicas != nil:
		// A static pool's surplus has to go, and its scale-in might pick the very node that the run has spared.
		return len(staying()) > int(*owner.Spec.Replicas)
	case p.draining():
		return false // Pods may be on their way to it.
	case len(lo.FromPtr(p.status.Batch).Workloads) == 0 && len(owner.Spec.Limits) > 0 && overLimits(owner, staying()):
		// It could pass the limits only because a node was to go in its place.
		return true
	default:
		// An idle one might never be consolidated.
		return most == idle && !p.Awaited.Has(claim.Name)
	}
}

// holdsMovedPods reports whether a pod that the run has moved may be serving on a replacement, as after a surge that was
// called off halfway. An earlier batch's pods cannot be on one that the open batch has launched.
func (v *view) holdsMovedPods(claim *karpv1.NodeClaim) bool {
	batch := lo.FromPtr(v.status.Batch)
	moved := batch.Workloads
	if v.status.Batch == nil || !v.createdSince(claim, batch.StartedAt) {
		moved = slices.Concat(moved, lo.FromPtr(v.status.Health).Workloads)
	}
	return slices.ContainsFunc(v.podsOfNode(v.nodeOf(claim)), func(pod *corev1.Pod) bool {
		return podutils.IsActive(pod) && protection.Ready(pod) && indexOfWorkload(moved, v.Owners.Top(pod).UID) >= 0
	})
}

func overLimits(p *pool, claims []*karpv1.NodeClaim) bool {
	used := corev1.ResourceList{resources.Node: *resource.NewQuantity(int64(len(claims)), resource.DecimalSI)}
	for _, claim := range claims {
		used = resources.MergeInto(used, claim.Status.Capacity)
	}
	return p.Spec.Limits.ExceededBy(used) != nil
}

func (p *planner) discard(claim *karpv1.NodeClaim) {
	p.reread(p.nodeOf(claim))
	p.undo(Deletion{Op: Op{Discard, claim.Name, describe(claim)}, Target: claim})
	p.discarded.Insert(claim.Name)
	p.replacements = lo.Without(p.replacements, claim)
}

// untilDone takes a step that every Plan takes again until it has nothing left to do. Its discards can therefore wait.
func (p *planner) untilDone(step func()) {
	before := len(p.result.Actions)
	step()
	for i, a := range p.result.Actions[before:] {
		if deletion, ok := a.(Deletion); ok {
			deletion.repeated = true
			p.result.Actions[before+i] = deletion
		}
	}
}
