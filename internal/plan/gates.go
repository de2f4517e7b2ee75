package plan

import (
	"slices"
	"time"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// step is something that a run is about to do to a node.
type step int

const (
	stepCordon step = iota
	// stepLaunch is joining a batch, whether or not that needs a launch.
	stepLaunch
	// stepDelete covers the surge and the evictions that come before the deletion too.
	stepDelete
)

// blocker is what a gate has against a step. With no flag set it lasts for as long as its cause does.
type blocker struct {
	v1alpha1.Blocker
	gate Gate
	// timed counts towards the drain timeout, and forceable yields to force when that ends.
	timed, forceable bool
	// wait is set if this is only the ordinary course of a run, and holds the phase to show meanwhile.
	wait v1alpha1.RetirementPhase
	// until is when it ends by itself, if that is known.
	until time.Time
	// rests is set if it may last for days as a matter of course. The node leaves its batch and takes pods again.
	rests bool
	// skip is set if the run lets go of the node at once, and says why.
	skip string
	// stale rests on an earlier answer or on none, so it cannot end the timer. retry does not keep the step from being tried.
	stale, retry bool
}

// Gate names one reason for which a step may be refused.
type Gate string

// The gates.
const (
	GateOptOut       Gate = "opt-out"
	GateDeadline     Gate = "deadline"
	GateMaintenance  Gate = "maintenance"
	GatePause        Gate = "pause"
	GateHeld         Gate = "held"
	GateSettings     Gate = "settings"
	GateStatic       Gate = "static"
	GateOwnership    Gate = "ownership"
	GateHealth       Gate = "health"
	GateOtherHalt    Gate = "other-halt"
	GateController   Gate = "controller"
	GateSurgeRight   Gate = "surge-right"
	GateKarpenter    Gate = "karpenter"
	GateNodeGroup    Gate = "node-group"
	GateHook         Gate = "hook"
	GateWindow       Gate = "window"
	GateRolloutAfter Gate = "rollout-after"
	GateCanary       Gate = "canary"
	GateSoak         Gate = "soak"
	GateCooldown     Gate = "cooldown"
	GateBudget       Gate = "budget"
	GateNodeLimit    Gate = "node-limit"
	GateFailure      Gate = "failure"
	GateVolume       Gate = "volume"
	GateDoNotDisrupt Gate = "do-not-disrupt"
	GatePDB          Gate = "pdb"
	GateFit          Gate = "fit"
	GateSavings      Gate = "savings"
)

type gate struct {
	name Gate
	// from is the first step that it guards.
	from  step
	check func(*view, *node, step) []blocker
}

// gates is the one list that runs, dry runs and Explain ask, in the order in which their blockers are shown.
var gates = []gate{
	{GateOptOut, stepCordon, optOutGate},
	{GateDeadline, stepCordon, deadlineGate},
	{GateMaintenance, stepCordon, maintenanceGate},
	{GatePause, stepCordon, pauseGate},
	{GateHeld, stepCordon, heldGate},
	{GateSettings, stepCordon, settingsGate},
	{GateStatic, stepCordon, staticGate},
	{GateOwnership, stepCordon, ownershipGate},
	{GateHealth, stepCordon, healthGate},
	{GateOtherHalt, stepCordon, otherHaltGate},
	{GateController, stepCordon, controllerGate},
	{GateSurgeRight, stepCordon, surgeRightGate},
	{GateKarpenter, stepCordon, karpenterGate},
	{GateNodeGroup, stepCordon, nodeGroupGate},
	{GateHook, stepCordon, hookGate},
	{GateCanary, stepCordon, canaryGate},
	{GateRolloutAfter, stepCordon, rolloutAfterGate},
	{GateWindow, stepCordon, windowGate},
	{GateSoak, stepLaunch, soakGate},
	{GateCooldown, stepLaunch, cooldownGate},
	{GateBudget, stepCordon, budgetGate},
	{GateNodeLimit, stepCordon, nodeLimitGate},
	{GateFailure, stepLaunch, failureGate},
	{GateVolume, stepLaunch, volumeGate},
	{GateDoNotDisrupt, stepLaunch, doNotDisruptGate},
	{GatePDB, stepLaunch, pdbGate},
	{GateFit, stepLaunch, fitGate},
	{GateSavings, stepLaunch, savingsGate},
}

// ask returns all that the gates have against a step.
func (v *view) ask(n *node, s step) []blocker {
	var all []blocker
	for _, g := range gates {
		if s < g.from {
			continue
		}
		for _, b := range g.check(v, n, s) {
			b.gate = g.name
			all = append(all, b)
		}
	}
	return all
}

// stops reports whether a blocker keeps the node where it is, force considered.
func (v *view) stops(n *node, b blocker) bool {
	return !b.retry && (!b.forceable || b.stale || !v.forces(n))
}

// mayGo reports whether the node's blockers let it take the step that they were asked about.
func (v *view) mayGo(n *node) bool {
	return !slices.ContainsFunc(n.blockers, func(b blocker) bool { return v.stops(n, b) })
}

func (v *view) mayCordon(n *node) bool { return len(v.ask(n, stepCordon)) == 0 }

// rests reports whether the node's turn is a long way off.
func (v *view) rests(n *node) bool {
	return (v.policy.rollsOut || v.policy.laidOut || v.canaryPending()) && slices.ContainsFunc(v.ask(n, stepCordon), func(b blocker) bool { return b.rests })
}

func (v *view) overdue(n *node) bool {
	timeout := v.policy.drainTimeout
	return timeout != nil && (*timeout == 0 || v.elapsed(n.blockedSince(), *timeout))
}

// forces reports whether the node goes in spite of its protections. The controller's own node never does: with nowhere
// for its pod to go, nothing would be left to launch a node.
func (v *view) forces(n *node) bool {
	return v.policy.spec.ForceDrain && v.overdue(n) && (n.deleted || !v.hostsSelf(n))
}

// refuse returns one blocker, or none if the message is empty. like gives its flags.
func refuse(kind v1alpha1.BlockerKind, message string, like blocker) []blocker {
	if message == "" {
		return nil
	}
	like.Blocker = v1alpha1.Blocker{Kind: kind, Message: message}
	return []blocker{like}
}

// outside gives the flags of a blocker that lies outside the node. A run that may skip does so in time; none forces it.
func (v *view) outside() blocker { return blocker{timed: v.policy.maySkip} }

// unforceable gives the flags of a blocker on the node that force does not override. A run that forces wants every
// node, so it waits.
func (v *view) unforceable() blocker { return blocker{timed: !v.policy.spec.ForceDrain} }
