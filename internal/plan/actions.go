package plan

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/events"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// Result is one decision: first the status is recorded, and then the actions are carried out.
type Result struct {
	// Status is nil if the run has been deleted.
	Status  *v1alpha1.NodeRetirementStatus
	Actions []Action
	// Events are published once the status is recorded.
	Events []events.Event
	// KeepRoom holds the provider IDs of all the run's nodes for whose pods Karpenter should keep room. That comes after
	// the actions, or its provisioner would launch for those pods too.
	KeepRoom sets.Set[string]
	// Nominate holds the provider IDs of nodes that the batch counts on, which consolidation should spare for a while.
	Nominate []string
	// Reread is what to read live before the irreversible actions. See Confirm.
	Reread Reread
	// RequeueAfter is when to plan again if nothing changes, or zero for never.
	RequeueAfter time.Duration
	// Urgent is true if the next Plan has work that waits for nothing in the cluster.
	Urgent bool
	// Settling is true if a drain waits for cordons to take hold, and so cannot begin before Memory.SettledAt.
	Settling bool
	// Simulated is true if it rests on a simulation or on a node group's size, and so counts on room that another run may want too.
	Simulated bool
	Memory    Memory

	needs needs
}

// Reread names what irreversible actions rest on, beside the run and the PodDisruptionBudgets.
type Reread struct {
	// Nodes are read with their pods.
	Nodes []*corev1.Node
	Pools sets.Set[string]
	// Deployments are read with their ReplicaSets and their pods.
	Deployments []*appsv1.Deployment
}

// Verb is a kind of action. It completes "could not".
type Verb string

// The verbs.
const (
	Mark        Verb = "mark"
	Unmark      Verb = "unmark"
	Cordon      Verb = "cordon"
	Uncordon    Verb = "uncordon"
	StartTimer  Verb = "start the timer of"
	StopTimer   Verb = "stop the timer of"
	Reserve     Verb = "reserve a batch in"
	Launch      Verb = "launch"
	Detach      Verb = "detach"
	Reattach    Verb = "reattach"
	Evict       Verb = "evict"
	Delete      Verb = "delete"
	Force       Verb = "force"
	HandOver    Verb = "hand over"
	Discard     Verb = "discard"
	AdvanceHook Verb = "run"
	Prune       Verb = "prune"
	// LeaveToScaleIn is a HandOver in a static pool that has a node too many, which Karpenter then deletes.
	LeaveToScaleIn Verb = "give up"
)

// Irreversible reports whether the action can cost a pod, and so must be confirmed against the API server.
func (v Verb) Irreversible() bool {
	return v == Evict || v == Delete || v == Force || v == Discard || v == Reattach || v == LeaveToScaleIn
}

// CanWait reports whether the next Plan is sure to call for the action again, if it is left undone and still needed.
func CanWait(a Action) bool {
	if deletion, ok := a.(Deletion); ok && deletion.repeated {
		return true
	}
	v := a.Operation().Verb
	return v != Launch && v != Reserve && v != Discard && v != HandOver && v != AdvanceHook
}

// Interruptible reports whether a new order may leave an action that cannot wait undone. A static pool's next batch
// would take a label that is left over for a replacement of its own.
func (s *Snapshot) Interruptible(a Action) bool {
	handOver, ok := a.(Patch)
	return ok && handOver.Verb == HandOver && !inStaticPool(handOver.Target, s.Pools)
}

// Op identifies an action.
type Op struct {
	Verb Verb
	// Subject is the victim that it serves, if there is one. Its failures count against that.
	Subject string
	// Object names what it acts on, for people.
	Object string
}

func (o Op) String() string { return string(o.Verb) + " " + o.Object }

// Operation implements Action.
func (o Op) Operation() Op { return o }

// Action is a Patch, an Eviction, a Deletion, a Launching, a Reservation or a HookStep.
type Action interface{ Operation() Op }

// Object is an API object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Patch edits an object. Edit may be called again, on a later copy, unless the verb is irreversible.
type Patch struct {
	Op
	Target Object
	Edit   func(Object)
	// Events are published if it succeeds.
	Events []events.Event
}

// Eviction evicts a pod through the Eviction API.
type Eviction struct {
	Op
	Pod *corev1.Pod
}

// Deletion deletes an object, unless it has changed since the snapshot.
type Deletion struct {
	Op
	Target Object
	// Reason is set if the node leaves in place of one of Karpenter's own disruptions, and Drift if that is drift.
	Reason karpv1.DisruptionReason
	Drift  *DriftDecision
	// Then, if set, follows at once.
	Then *Patch
	// Events are published if it succeeds.
	Events []events.Event

	repeated bool
}

// DriftDecision is what Karpenter's metrics say of a drifted node that leaves.
type DriftDecision struct {
	// Replaced is true if nodes were launched for its batch.
	Replaced bool
}

// Launching creates, as the run's replacements, the nodes that the answers to these questions call for.
type Launching struct {
	Op
	Questions []Question
	// Reason is set if they replace nodes that leave in place of one of Karpenter's own disruptions.
	Reason karpv1.DisruptionReason
}

// Reservation records nodes in their pool's batch, from which its cooldown follows.
type Reservation struct {
	Op
	Pool       Pool
	Reason     v1alpha1.BatchReason
	NodeClaims []string
}

// HookStage says which of a run's hooks is meant.
type HookStage string

// The stages of hooks.
const (
	PreRun  HookStage = "pre-run"
	Check   HookStage = "check"
	PostRun HookStage = "post-run"
)

// HookStep starts a hook's Job, or looks at it.
type HookStep struct {
	Op
	Stage HookStage
	// Hook is its name.
	Hook string
	// Attempt tells the Jobs of a hook that runs more than once apart. Supersedes is the attempt whose Job can go.
	Attempt, Supersedes string
	Status              v1alpha1.HookStatus
}

func patch[T Object](verb Verb, subject string, target T, edit func(T)) Patch {
	return Patch{Op: Op{verb, subject, describe(target)}, Target: target, Edit: func(obj Object) { edit(obj.(T)) }}
}

func describe(obj Object) string {
	switch obj.(type) {
	case *corev1.Pod:
		return "pod " + obj.GetNamespace() + "/" + obj.GetName()
	case *corev1.Node:
		return "node " + obj.GetName()
	case *karpv1.NodeClaim:
		return "NodeClaim " + obj.GetName()
	default:
		return obj.GetName()
	}
}
