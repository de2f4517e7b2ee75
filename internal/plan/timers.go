package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// applyTimers starts and stops the nodes' drain timeouts, and skips or forces the nodes whose time is up.
func (p *planner) applyTimers() {
	for _, n := range p.nodes {
		switch {
		case n.released && n.blockers == nil:
			n.blockers = p.whyReleased(n)
			p.releaseStray(n)
		case n.released || n.going:
		case n.deleted:
			p.timeDrain(n)
		default:
			p.timeWait(n)
		}
	}
}

func (p *planner) whyReleased(n *node) []blocker {
	if owner := n.claim.Labels[v1alpha1.RetirementLabel]; owner != "" && owner != p.Name {
		return refuse(v1alpha1.BlockerRun, "taken over by NodeRetirement "+owner, blocker{})
	}
	return lo.Map(p.shown[n.id()], func(b v1alpha1.Blocker, _ int) blocker { return blocker{Blocker: b} })
}

func (p *planner) timeWait(n *node) {
	if b, ok := lo.Find(n.blockers, func(b blocker) bool { return b.skip != "" }); ok {
		p.skip(n, b.skip)
		return
	}
	if p.choosing && p.expires(n) && len(n.shownBlockers()) > 0 && lo.EveryBy(n.shownBlockers(), func(b blocker) bool { return b.gate == GateFit }) {
		if !p.simulateAlone(n) {
			return
		}
	}
	blockers := n.shownBlockers()
	// A blocker that is not timed, such as a person's hold, stops the clock for the others too.
	if len(blockers) == 0 || !lo.EveryBy(blockers, func(b blocker) bool { return b.timed }) {
		p.setTimer(n, false)
		return
	}
	// What is on a node counts against it only once its turn has come.
	itsTurn := n.member || (p.choosing && len(blockers) == len(n.blockers))
	certain := where(blockers, func(b blocker) bool { return !b.stale && (itsTurn || !b.forceable || n.blockedSince() != nil) })
	switch {
	case len(certain) == 0:
	case p.expires(n) && slices.ContainsFunc(certain, func(b blocker) bool { return !b.forceable || !p.policy.spec.ForceDrain }):
		p.skip(n, fmt.Sprintf("blocked for %s", p.policy.spec.DrainTimeout))
	default:
		p.setTimer(n, true)
	}
}

// expires reports whether the node's time is up in a run that may skip it.
func (p *planner) expires(n *node) bool { return p.policy.maySkip && p.overdue(n) }

// simulateAlone looks again at a node whose pods fitted nowhere, perhaps long ago or only beside other nodes' pods.
// It reports whether there is an answer.
func (p *planner) simulateAlone(n *node) bool {
	if p.policy.spec.ForceDrain || n.member {
		return true // A batch is always simulated before it drains.
	}
	if len(p.simulations.keys)+len(p.result.needs.simulations) >= 3*maxSimulations {
		return false
	}
	waiting := p.wait
	answer, ok := p.simulate(moveOf([]*node{n}))
	if p.wait = cmp.Or(waiting, p.wait); ok {
		p.remember([]*node{n}, answer)
		n.blockers = p.ask(n, stepLaunch)
	}
	return ok
}

func (p *planner) setTimer(n *node, blocked bool) {
	switch running := n.blockedSince() != nil; {
	case running && !blocked:
		p.act(n.annotate(StopTimer, v1alpha1.BlockedSinceAnnotation, ""))
	case !running && blocked && p.policy.drainTimeout != nil:
		p.act(n.annotate(StartTimer, v1alpha1.BlockedSinceAnnotation, p.Now.UTC().Format(time.RFC3339Nano)))
	}
}

// skip lets go of a node for good.
func (p *planner) skip(n *node, why string) {
	p.unmark(n.id(), n.claim, n.node)
	n.blockers = append(where(n.shownBlockers(), func(b blocker) bool { return b.Message != why }), refuse(v1alpha1.BlockerRun, "skipped: "+why, blocker{})...)
	p.drop(where([]*node{n}, (*node).waitingMember))
	n.released = true
}

// timeDrain finds what holds up a node that has been deleted, and forces it once that has lasted long enough.
func (p *planner) timeDrain(n *node) {
	n.blockers = p.drainBlockers(n)
	timed := len(n.blockers) > 0 && n.blockers[0].timed && !p.paused(n.pool) && !p.halted()
	if !timed || !p.forces(n) {
		p.setTimer(n, timed && p.policy.spec.ForceDrain)
	} else if force := p.force(n); force != nil {
		p.reread(n.node)
		p.act(*force)
	}
}

// drainBlockers returns what holds up a node that has been deleted.
func (v *view) drainBlockers(n *node) []blocker {
	if why := n.claim.Annotations[v1alpha1.RemovalErrorAnnotation]; why != "" {
		return refuse(v1alpha1.BlockerNodeGroup, why, blocker{})
	}
	found := v.budgets.Check(nil, where(n.pods, func(pod *corev1.Pod) bool { return n.unmanaged() || !passedOver(pod) }), protection.Anywhere)
	if awaitsVolumes(n) {
		for _, attachment := range sortedByName(where(v.Attachments, func(a *storagev1.VolumeAttachment) bool { return a.Spec.NodeName == n.node.Name })) {
			found = append(found, v1alpha1.Blocker{Kind: v1alpha1.BlockerVolume, Message: fmt.Sprintf("VolumeAttachment %s still holds volume %s",
				attachment.Name, ptr.Deref(attachment.Spec.Source.PersistentVolumeName, "(inline)"))})
		}
	}
	return protections(found)
}

func awaitsVolumes(n *node) bool {
	if n.unmanaged() {
		return !pools.Is(n.claim, karpv1.ConditionTypeDrained) && len(n.movers()) == 0
	}
	return n.node != nil && pools.Condition(n.claim, karpv1.ConditionTypeVolumesDetached) != nil && !pools.Is(n.claim, karpv1.ConditionTypeVolumesDetached)
}
