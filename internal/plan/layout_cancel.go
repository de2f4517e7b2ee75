package plan

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// A laid-out batch that stopped halfway would leave its old nodes and its new ones. So a cancel either lets it finish
// or takes its launches back.

const finishingBatch = "cancelled, and finishing the batch whose pods have begun to move: a pause stops it at once"

// finishesBatch reports whether a cancel waits for the open batch, whose replacements are there to stay. It waits only
// while the batch makes progress with the nodes that it has.
func (f follower) finishesBatch() bool {
	if !f.policy.laidOut || !f.run.Spec.Cancel || !f.run.DeletionTimestamp.IsZero() || f.stage() != v1alpha1.BatchDraining {
		return false
	}
	committed := len(f.replacements) > 0 && (f.podHasLeft() || slices.ContainsFunc(f.replacements, f.holdsMovedPods))
	return committed && lo.SomeBy(f.nodes, (*node).waitingMember) && !f.halted() && !f.drainStuck(startupTimeout)
}

// takeBackLaunches deletes the replacements of a batch that is called off, though pods have landed on them, if those
// fit on the other nodes. It reports whether it has yet to find that out.
func (f follower) takeBackLaunches() (waiting bool) {
	if !f.policy.laidOut || f.status.Batch == nil || f.podHasLeft() || f.halted() {
		return false
	}
	nodes := lo.FilterMap(f.replacements, func(claim *karpv1.NodeClaim, _ int) (*node, bool) {
		n := f.load(claim.Name)
		return n, f.loadOf(claim) == busy && !f.holdsMovedPods(claim) && !f.paused(n.pool) && f.optOut(n.pods) == "" && !f.hostsSelf(n) &&
			(!f.policy.spec.Surge || !slices.ContainsFunc(n.movers(), f.servesAlone))
	})
	if len(nodes) == 0 {
		return false
	}
	// The old nodes first take pods again, and the idle replacements go.
	if f.discardSpare(); f.undoing {
		return true
	}
	if answer, ok := f.simulate(moveOf(nodes)); ok && len(answer.Launches)+len(answer.Unschedulable)+len(answer.Booting) == 0 {
		for _, n := range nodes {
			f.discard(n.claim)
		}
		return true
	}
	// Karpenter may have yet to learn that the cordons are gone.
	f.undoing = !f.heldUp()
	return f.undoing
}

// servesAlone reports whether a pod is Ready, and its workload has no available pod outside the run's replacements.
func (f follower) servesAlone(pod *corev1.Pod) bool {
	return protection.Ready(pod) && !slices.ContainsFunc(f.podsOfOwner(f.Owners.Top(pod).UID), func(other *corev1.Pod) bool {
		return f.available(other) && !slices.Contains(f.replacements, f.claims[f.hostOf(other)])
	})
}
