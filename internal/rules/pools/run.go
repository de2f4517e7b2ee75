package pools

import (
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// maxTimeout is the most that the API's pattern for a duration can express in hours.
const maxTimeout = 99999 * time.Hour

// OriginFor is the origin of the run that a verdict calls for, or empty if it calls for none.
func OriginFor(verdict settings.Verdict) v1alpha1.Origin {
	switch verdict.State {
	case settings.Disabled:
		return v1alpha1.OriginDisable
	case settings.Decommissioning:
		return v1alpha1.OriginDecommission
	default:
		return ""
	}
}

// Closes reports whether the run is a pool's disable or decommission.
func Closes(run *v1alpha1.NodeRetirement) bool {
	return run.Origin() == v1alpha1.OriginDisable || run.Origin() == v1alpha1.OriginDecommission
}

// RunSpec is what a pool's settings ask of its own run.
func RunSpec(pool string, policy *settings.Policy, origin v1alpha1.Origin) v1alpha1.NodeRetirementSpec {
	spec := v1alpha1.NodeRetirementSpec{Scope: v1alpha1.Scope{NodePoolName: pool}, Mode: v1alpha1.ModeReplace, UnmanagedNodes: v1alpha1.UnmanagedIgnore}
	spec.Surge = policy.Surge && origin != v1alpha1.OriginDisable
	if rollout := policy.Rollout; origin == v1alpha1.OriginRollout {
		spec.Canary, spec.CanaryApproval = rollout.Canary, rollout.CanaryApproval
		if rollout.Soak > 0 {
			spec.Soak = asDuration(rollout.Soak)
		}
		if rollout.CheckHook != "" {
			spec.Hooks = &v1alpha1.Hooks{Check: rollout.CheckHook}
		}
	}
	if origin == v1alpha1.OriginDisable {
		spec.Mode, spec.BatchSize = v1alpha1.ModeRemove, new(intstr.FromString("100%"))
	}
	if policy.BatchSize != nil {
		spec.BatchSize = new(*policy.BatchSize)
	}
	if after := policy.ForceDrainAfter; after != nil {
		spec.ForceDrain = true
		spec.DrainTimeout = asDuration(*after)
	}
	return spec
}

func asDuration(d time.Duration) v1alpha1.Duration {
	return v1alpha1.Duration(min(d, maxTimeout).Round(time.Second).String())
}

// AwaitsRollout reports whether the run, which may be nil, is a rollout in which this NodeClaim's turn has not come. That
// may take days, so the node is not the run's alone.
func AwaitsRollout(run *v1alpha1.NodeRetirement, claim metav1.Object) bool {
	return run != nil && run.Origin() == v1alpha1.OriginRollout && claim.GetDeletionTimestamp().IsZero() &&
		!slices.Contains(lo.FromPtr(run.Status.Batch).NodeClaims, claim.GetName())
}

// OnTrial reports whether a run is halted, or has a soak, a check or its canary to pass.
func OnTrial(run *v1alpha1.NodeRetirement) bool {
	health, canary := lo.FromPtr(run.Status.Health), run.Status.Canary
	return health.HaltedAt != nil || health.Soak != nil || (canary != nil && canary.Phase != v1alpha1.CanaryPassed)
}

// GuardsTemplate reports whether a rollout has yet to show that its pool's template is good. Nothing that runs unattended
// may then replace its waiting nodes.
func GuardsTemplate(run *v1alpha1.NodeRetirement, rollout settings.Rollout) bool {
	return OnTrial(run) || len(rollout.After) > 0 || (rollout.Canary != nil && run.Status.Canary == nil)
}

// NeedsSuccessor reports whether a pool's rollout was cancelled before its last batch had passed, and no other has taken
// that on yet. One has to, even if no node is due.
func NeedsSuccessor(pool types.UID, runs []*v1alpha1.NodeRetirement) bool {
	latest := lo.MaxBy(lo.Filter(runs, func(run *v1alpha1.NodeRetirement, _ int) bool {
		return run.Origin() == v1alpha1.OriginRollout && run.NodePoolUID() == pool && !run.Spec.DryRun && run.Status.Phase.Started() && run.Status.Health != nil
	}), func(a, b *v1alpha1.NodeRetirement) bool { return b.CreationTimestamp.Before(&a.CreationTimestamp) })
	return latest != nil && latest.Status.Phase == v1alpha1.RetirementCancelled && (latest.Status.Health.HaltedAt != nil || latest.Status.Health.Soak != nil)
}

// MayRollOut reports whether a pool with this verdict keeps its rollout. In a pool that is held, that waits.
func MayRollOut(verdict settings.Verdict) bool {
	return verdict.Open() || verdict.State == settings.Held
}

// KeptFromRollout reports whether another kind of run has selected the NodeClaim, or has launched it and is not halted.
// runs holds them by name.
func KeptFromRollout(claim *karpv1.NodeClaim, runs map[string]*v1alpha1.NodeRetirement) bool {
	active := func(run *v1alpha1.NodeRetirement) bool {
		return run != nil && run.Origin() != v1alpha1.OriginRollout && !run.Status.Phase.Finished()
	}
	launcher := runs[claim.Labels[v1alpha1.ReplacementLabel]]
	return active(runs[claim.Labels[v1alpha1.RetirementLabel]]) || (active(launcher) && !launcher.Halted())
}

// AboutToLeave reports whether a run has selected the Node and means to remove it soon. A rollout has cordoned it by then.
func AboutToLeave(node *corev1.Node, runs map[string]*v1alpha1.NodeRetirement) bool {
	name := node.Labels[v1alpha1.RetirementLabel]
	return name != "" && (runs[name] == nil || runs[name].Origin() != v1alpha1.OriginRollout || node.Annotations[v1alpha1.CordonedAnnotation] != "")
}
