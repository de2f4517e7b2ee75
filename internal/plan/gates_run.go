package plan

import (
	"cmp"
	"fmt"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// The gates that concern the run, the pool or the installation.

const (
	surgeForbidden = "surge needs the right to patch pods: set the Helm value ebbtide.surge.enabled to true"
	terminateOff   = "unmanagedNodes: Terminate is turned off: set the Helm value ebbtide.takeover.terminate to true, or use Drain"
)

func optOutGate(v *view, n *node, _ step) []blocker {
	return refuse(v1alpha1.BlockerOptOut, v.optOut(n.pods), blocker{skip: "a workload on it is not rebalanceable"})
}

// optOut says which of a node's pods keeps it out of the run, if any.
func (v *view) optOut(pods []*corev1.Pod) string {
	if !v.policy.honorsOptOuts {
		return ""
	}
	if v.optOutOf == nil {
		v.optOutOf = v.Owners.OptOuts()
	}
	for _, pod := range pods {
		if why := v.optOutOf(pod); why != "" {
			return why
		}
	}
	return ""
}

// deadlineGate counts from the scheduled time of a policy's run, so that one that starts late gets only what is left.
func deadlineGate(v *view, n *node, _ step) []blocker {
	window := durationOf(v.policy.spec.StartBatchesWithin)
	if window == nil || n.member || !v.elapsed(cmp.Or(timeIn(v.run.Annotations, v1alpha1.ScheduledAtAnnotation), v.status.StartedAt), *window) {
		return nil
	}
	why := fmt.Sprintf("its turn did not come within %s", v.policy.spec.StartBatchesWithin)
	return refuse(v1alpha1.BlockerRun, why, blocker{skip: why})
}

func maintenanceGate(_ *view, n *node, _ step) []blocker {
	return refuse(v1alpha1.BlockerPool, lo.Ternary(n.pool.Policy.Maintenance, "maintenance is on", ""), blocker{})
}

func heldGate(v *view, n *node, _ step) []blocker {
	if v.policy.emptiesPool || n.pool.Verdict.State != settings.Held {
		return nil
	}
	return refuse(v1alpha1.BlockerPool, fmt.Sprintf("NodePool %s is held", n.pool.Name), blocker{})
}

// paused reports whether a person has ordered that the run evict nothing from this pool for now.
func (v *view) paused(p *pool) bool {
	n := &node{pool: p}
	return len(maintenanceGate(v, n, stepDelete))+len(pauseGate(v, n, stepDelete))+len(heldGate(v, n, stepDelete)) > 0
}

func settingsGate(v *view, n *node, _ step) []blocker {
	return refuse(v1alpha1.BlockerPool, v.invalidSettings(n.pool), blocker{})
}

// invalidSettings names an invalid setting that the run depends on. A disable has no use for the cooldown, nor for the
// order when every node goes at once.
func (v *view) invalidSettings(p *pool) string {
	var key string
	switch origin := v.run.Origin(); {
	case p.UID == "" && p.Policy.Stored:
		return "the cluster settings cannot be read, and none are stored for a node with no NodePool"
	case p.Policy.BadBatchSize:
		key = "batch-size"
	case p.Policy.BadOrder && (origin != v1alpha1.OriginDisable || p.Policy.BatchSize != nil):
		key = "victim-order"
	case p.Policy.BadCooldown && origin != v1alpha1.OriginDisable:
		key = "cooldown setting"
	case p.Policy.BadSurge && v.policy.poolOwned && origin != v1alpha1.OriginDisable:
		key = "surge"
	case v.policy.rollsOut && p.Policy.Rollout.Invalid != "":
		key = p.Policy.Rollout.Invalid
	case v.badPredecessors:
		key = "rollout-after"
	default:
		return ""
	}
	return invalidSetting(p, key)
}

func invalidSetting(p *pool, key string) string {
	return fmt.Sprintf("NodePool %s has an invalid %s: see its PoolState", p.Name, key)
}

func staticGate(v *view, n *node, _ step) []blocker {
	if v.policy.replaces || !n.pool.Refills() {
		return nil
	}
	return refuse(v1alpha1.BlockerPool, refusesRemove(n.pool), blocker{})
}

func refusesRemove(p *pool) string {
	return fmt.Sprintf("NodePool %s is static and would launch the nodes again: use mode Replace, or lower its replicas", p.Name)
}

func ownershipGate(v *view, n *node, _ step) []blocker {
	switch {
	case n.unmanaged() && v.drainedAndReleased(n.node):
		const why = "it was given back before its machine was removed"
		return refuse(v1alpha1.BlockerRun, why, blocker{skip: why})
	case !v.policy.poolOwned:
		return nil
	case !pools.OwnedBy(n.claim, v.run.NodePoolUID()):
		return refuse(v1alpha1.BlockerPool, "the NodePool no longer owns it", blocker{})
	case n.claim.Labels[v1alpha1.RetirementLabel] != v.Name:
		return refuse(v1alpha1.BlockerRun, "labelling the nodes that are not yet the run's", blocker{wait: v1alpha1.RetirementDraining})
	default:
		return nil
	}
}

// healthGate is neither timed nor forceable: either would spread whatever keeps the moved pods from running.
func healthGate(v *view, n *node, s step) []blocker {
	switch {
	case v.culprit(n) && (s == stepCordon || v.rollbackWait == ""):
		return nil
	case v.culprit(n) && n.member:
		return refuse(v1alpha1.BlockerRun, v.rollbackWait, blocker{wait: v1alpha1.RetirementDraining})
	case v.halted():
		return refuse(v1alpha1.BlockerRun, v.unhealthy, blocker{})
	case s == stepCordon:
		return nil
	default:
		return refuse(v1alpha1.BlockerRun, v.unhealthy, blocker{wait: v1alpha1.RetirementDraining})
	}
}

// otherHaltGate keeps the losses of several runs in one pool from adding up.
func otherHaltGate(v *view, n *node, s step) []blocker {
	switch other := v.unhealthyIn[n.pool.Name]; {
	case other == nil || !v.policy.replaces || v.halted() || v.culprit(n):
		return nil
	case other.Halted():
		return refuse(v1alpha1.BlockerRun, fmt.Sprintf("run %s is halted in the same pool", other.Name), blocker{})
	case s == stepCordon || n.member:
		return nil
	default:
		return refuse(v1alpha1.BlockerRun, fmt.Sprintf("waiting for the pods that run %s has moved", other.Name), blocker{wait: v1alpha1.RetirementDraining})
	}
}

func controllerGate(v *view, n *node, _ step) []blocker {
	switch {
	case n.unmanaged():
		return refuse(v1alpha1.BlockerController, v.untouchable(n.node), v.outside())
	case !v.policy.replaces && v.hostsSelf(n):
		return refuse(v1alpha1.BlockerController,
			fmt.Sprintf("it runs the controller (pod %s), which has to stay up to launch nodes again", v.Self), v.unforceable())
	default:
		return nil
	}
}

func surgeRightGate(v *view, _ *node, _ step) []blocker {
	return refuse(v1alpha1.BlockerRun, lo.Ternary(v.policy.spec.Surge && v.SurgeDenied, surgeForbidden, ""), v.outside())
}

// hookGate keeps a rollout from replacing a batch that it could not check. Any other run has failed at its start.
func hookGate(v *view, n *node, _ step) []blocker {
	return refuse(v1alpha1.BlockerRun, lo.Ternary(v.policy.rollsOut && !n.member, v.HookProblem, ""), blocker{})
}

// karpenterGate exists because Karpenter's queue hangs if a node vanishes from under one of its commands.
func karpenterGate(v *view, n *node, _ step) []blocker {
	return refuse(v1alpha1.BlockerRun, lo.Ternary(v.Disrupting.Has(n.providerID()), "Karpenter is already replacing it", ""), v.outside())
}

func nodeGroupGate(v *view, n *node, _ step) []blocker {
	if !n.unmanaged() || v.policy.spec.UnmanagedNodes != v1alpha1.UnmanagedTerminate {
		return nil
	}
	why := cmp.Or(lo.Ternary(v.TerminateOff, terminateOff, ""), v.memory.groupBlockers[n.node.Name], v.refusedRemoval)
	return refuse(v1alpha1.BlockerNodeGroup, why, v.outside())
}

// budgetGate does not count the batch against its own members, nor against nodes whose turn has not come.
func budgetGate(v *view, n *node, _ step) []blocker {
	p := n.pool
	used := p.otherDisruptions + lo.If(n.member, 0).ElseIf(v.culprit(n), p.leavingCulprits).Else(p.ownDisruptions)
	like := v.outside()
	// A budget of zero on a schedule is how Karpenter's users write a window.
	like.rests = (v.policy.rollsOut || v.policy.laidOut) && p.allowedDisruptions == 0
	if !v.policy.obeysBudgets || used < p.allowedDisruptions || n.neverRegistered() || (!n.member && !v.choosing && !like.rests) {
		return nil
	}
	return refuse(v1alpha1.BlockerLimit, fmt.Sprintf("the disruption budget of NodePool %s allows %s to leave, and %d already are",
		p.Name, text.Count(p.allowedDisruptions, "node"), used), like)
}

func nodeLimitGate(v *view, n *node, _ step) []blocker {
	p := n.pool
	if !v.policy.replaces || !v.choosing || n.member || n.neverRegistered() || !p.Refills() || p.nodeLimitLeft() > 0 {
		return nil
	}
	return refuse(v1alpha1.BlockerLimit, fmt.Sprintf("NodePool %s has no room for a replacement under its limits.nodes of %d: raise the limit",
		p.Name, pools.NodeLimit(p.NodePool)), v.outside())
}
