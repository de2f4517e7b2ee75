package disruption

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// runs holds the NodeRetirements by name, for what they keep from Karpenter's methods.
type runs map[string]*v1alpha1.NodeRetirement

// keep reports whether a run keeps a node from leaving for this reason. node may be nil.
//
// A rollout may wait for days, so Karpenter may still remove its waiting nodes once they are empty, and consolidate
// them while it rests with a template that it has no doubt about.
func (r runs) keep(claim *karpv1.NodeClaim, node *corev1.Node, reason v1alpha1.BatchReason, rollout settings.Rollout) bool {
	if !claimedByRun(claim) {
		return false
	}
	run := r[claim.Labels[v1alpha1.RetirementLabel]]
	switch {
	case !pools.AwaitsRollout(run, claim) || reason == v1alpha1.ReasonDrifted:
		return true
	case reason == v1alpha1.ReasonEmpty:
		return false
	default:
		return pools.GuardsTemplate(run, rollout) || run.Status.Batch != nil || lo.FromPtr(node).Annotations[v1alpha1.CordonedAnnotation] != ""
	}
}

// awaitsPods reports whether the node is a replacement for a batch that is draining. It looks emptier than it is from a
// pod's eviction until its controller has created the next.
func (r runs) awaitsPods(claim *karpv1.NodeClaim) bool {
	run := r[claim.Labels[v1alpha1.ReplacementLabel]]
	stage := lo.FromPtr(lo.FromPtr(run).Status.Batch).Stage
	return (stage == v1alpha1.BatchDraining || stage == v1alpha1.BatchVerifying) && !run.Halted()
}

// soaking names the NodeClaims on which a batch is being judged.
func (r runs) soaking() sets.Set[string] {
	names := sets.New[string]()
	for _, run := range r {
		if soak := lo.FromPtr(run.Status.Health).Soak; soak != nil && !run.Status.Phase.Finished() {
			names.Insert(soak.NodeClaims...)
		}
	}
	return names
}

// haltedRollouts holds the UIDs of the pools that have one. Karpenter would move their pods to the nodes that fail.
func (r runs) haltedRollouts() sets.Set[types.UID] {
	uids := sets.New[types.UID]()
	for _, run := range r {
		if run.Origin() == v1alpha1.OriginRollout && run.Halted() {
			uids.Insert(run.NodePoolUID())
		}
	}
	return uids
}

// haltedIn reports whether a run is halted in the pool, so that no other could start a batch there.
func (r runs) haltedIn(pool string) bool {
	return lo.SomeBy(lo.Values(r), func(run *v1alpha1.NodeRetirement) bool {
		return run.Halted() && slices.Contains(run.Status.Health.NodePools, pool)
	})
}

// claimedByRun reports whether a NodeRetirement has selected the node, or has launched it for an open batch.
func claimedByRun(claim *karpv1.NodeClaim) bool {
	return claim.Labels[v1alpha1.RetirementLabel] != "" || claim.Labels[v1alpha1.ReplacementLabel] != ""
}
