package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// RetirementPhase is where a run stands.
// +kubebuilder:validation:Enum=Pending;LaunchingReplacements;Draining;Terminating;CoolingDown;Blocked;Succeeded;Incomplete;Failed;Cancelled
type RetirementPhase string

// The phases of a run. The last four are final.
const (
	RetirementPending     RetirementPhase = "Pending"
	RetirementLaunching   RetirementPhase = "LaunchingReplacements"
	RetirementDraining    RetirementPhase = "Draining"
	RetirementTerminating RetirementPhase = "Terminating"
	RetirementCoolingDown RetirementPhase = "CoolingDown"
	RetirementBlocked     RetirementPhase = "Blocked"
	RetirementSucceeded   RetirementPhase = "Succeeded"
	RetirementIncomplete  RetirementPhase = "Incomplete"
	RetirementFailed      RetirementPhase = "Failed"
	RetirementCancelled   RetirementPhase = "Cancelled"
)

// Finished reports whether the phase is final.
func (p RetirementPhase) Finished() bool {
	return p == RetirementSucceeded || p == RetirementIncomplete || p == RetirementFailed || p == RetirementCancelled
}

// Started reports whether the run has selected and marked its nodes.
func (p RetirementPhase) Started() bool {
	return p != "" && p != RetirementPending
}

// NodeRetirementStatus is a run's progress.
type NodeRetirementStatus struct {
	// ObservedGeneration is the generation of the spec that the status answers. It is -1 until the controller has seen
	// the run.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions are Ready, Reconciling, Stalled and, in Replace mode, Healthy and CanaryPassed.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Phase is where the run stands. Succeeded means that every selected node is gone; Incomplete, that some were
	// skipped.
	// +optional
	Phase RetirementPhase `json:"phase,omitempty"`
	// Message says what the run is doing or waiting for.
	// +optional
	Message string `json:"message,omitempty"`
	// StartedAt is when the nodes were selected.
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// FinishedAt is when the run reached a final phase.
	// +optional
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`
	// BlockedSince is since when the run has been unable to go on.
	// +optional
	BlockedSince *metav1.Time `json:"blockedSince,omitempty"`
	// WaitingUntil is when the wait that the message names will end, if that is known.
	// +optional
	WaitingUntil *metav1.Time `json:"waitingUntil,omitempty"`
	// Counts are exact, however many nodes the run has.
	// +optional
	Counts RetirementCounts `json:"counts"`
	// BatchSize is how many nodes leave together, as worked out when the run started.
	// +optional
	BatchSize int32 `json:"batchSize,omitempty"`
	// Batch is the batch in progress.
	// +optional
	Batch *RetirementBatch `json:"batch,omitempty"`
	// NextBatch is the batch of a rollout whose replacements boot while the one before drains.
	// +optional
	NextBatch *NextBatch `json:"nextBatch,omitempty"`
	// Canary is where the canary stands, if the run has one.
	// +optional
	Canary *RunCanary `json:"canary,omitempty"`
	// Health is what a run in Replace mode judges its batches by.
	// +optional
	Health *RunHealth `json:"health,omitempty"`
	// FailedBatches counts the batches in a row whose replacements did not come up.
	// +optional
	FailedBatches int32 `json:"failedBatches,omitempty"`
	// LastFailure is the latest such batch, until one succeeds.
	// +optional
	LastFailure *BatchFailure `json:"lastFailure,omitempty"`
	// Nodes gives detail on up to 100 nodes that are not gone, the blocked ones first.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Nodes []NodeDetail `json:"nodes,omitempty"`
	// LeftOut says, for up to 100 nodes that were named or in scope, why they were not selected.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	LeftOut []LeftOutNode `json:"leftOut,omitempty"`
	// Victims names the selected NodeClaims in the order in which they are tried. An unmanaged node is "node/" and its
	// name, here and wherever the status names a NodeClaim.
	// +optional
	Victims []string `json:"victims,omitempty"`
	// Launched names the NodeClaims that the run has launched and kept.
	// +optional
	Launched []string `json:"launched,omitempty"`
	// LastBatchEndedAt is when the latest batch ended. The cooldown of nodes that have no pool counts from here.
	// +optional
	LastBatchEndedAt *metav1.Time `json:"lastBatchEndedAt,omitempty"`
	// Cost is the hourly price of the selected nodes, and of what stands in their place when the run has ended.
	// +optional
	Cost *Cost `json:"cost,omitempty"`
	// Plan is what a dry run found that the run would do.
	// +optional
	Plan *Plan `json:"plan,omitempty"`
	// Optimization is what a run with optimize found, and what came of it.
	// +optional
	Optimization *Optimization `json:"optimization,omitempty"`
	// NotSurged says, for up to 100 workloads, why their pods are evicted before their replacements start.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	NotSurged []NotSurged `json:"notSurged,omitempty"`
	// PreRunHook is where the pre-run hook stands.
	// +optional
	PreRunHook *HookStatus `json:"preRunHook,omitempty"`
	// PostRunHook is where the post-run hook stands.
	// +optional
	PostRunHook *HookStatus `json:"postRunHook,omitempty"`
}

// UnmanagedPrefix comes before the name of an unmanaged Node where a status names NodeClaims.
const UnmanagedPrefix = "node/"

// MaxNodeDetails caps the per-node lists of a run's status.
const MaxNodeDetails = 100

// RetirementCounts counts a run's nodes. Selected is the sum of waiting, blocked, leaving, gone and skipped.
type RetirementCounts struct {
	// Selected counts the nodes that the run set out to retire.
	Selected int32 `json:"selected"`
	// Waiting counts those whose turn has not come.
	Waiting int32 `json:"waiting"`
	// Blocked counts those that cannot be taken now.
	Blocked int32 `json:"blocked"`
	// Leaving counts those that are draining or terminating.
	Leaving int32 `json:"leaving"`
	// Gone counts those that no longer exist, whoever removed them.
	Gone int32 `json:"gone"`
	// Skipped counts those that the run has let go of.
	Skipped int32 `json:"skipped"`
	// LeftOut counts the nodes that were named or in scope but not selected.
	// +optional
	LeftOut int32 `json:"leftOut,omitempty"`
}

// BatchStage is how far a batch has got.
// +kubebuilder:validation:Enum=Launching;Ready;Draining;Verifying
type BatchStage string

// The stages of a batch.
const (
	// BatchLaunching waits for replacements to initialize.
	BatchLaunching BatchStage = "Launching"
	// BatchReady has its capacity, and waits for the new nodes' DaemonSet pods.
	BatchReady BatchStage = "Ready"
	// BatchDraining moves pods and deletes nodes.
	BatchDraining BatchStage = "Draining"
	// BatchVerifying waits until what it moved is available again.
	BatchVerifying BatchStage = "Verifying"
)

// RetirementBatch is the nodes of a run that leave together.
type RetirementBatch struct {
	// StartedAt is when the batch was chosen.
	StartedAt metav1.Time `json:"startedAt"`
	// Stage is how far it has got.
	// +optional
	Stage BatchStage `json:"stage,omitempty"`
	// StageStartedAt is when that stage began.
	// +optional
	StageStartedAt *metav1.Time `json:"stageStartedAt,omitempty"`
	// PodsLeft counts the pods that have yet to leave its nodes, while it drains.
	// +optional
	PodsLeft int32 `json:"podsLeft,omitempty"`
	// ProgressedAt is when that count last fell.
	// +optional
	ProgressedAt *metav1.Time `json:"progressedAt,omitempty"`
	// TakenAt is when its nodes began to drain.
	// +optional
	TakenAt *metav1.Time `json:"takenAt,omitempty"`
	// SurgedAt is when it last detached or evicted a pod, in a surge.
	// +optional
	SurgedAt *metav1.Time `json:"surgedAt,omitempty"`
	// NodeClaims names its members, sorted. Remove mode lists only those whose pods the run has to evict itself.
	// +optional
	NodeClaims []string `json:"nodeClaims,omitempty"`
	// Replacements names the NodeClaims that it waits for.
	// +optional
	Replacements []string `json:"replacements,omitempty"`
	// Launches counts the times that it has launched replacements. It launches again if their room is taken.
	// +optional
	Launches int32 `json:"launches,omitempty"`
	// Workloads own the pods that it moves. It ends once each has as many available pods as before.
	// +optional
	Workloads []Workload `json:"workloads,omitempty"`
	// Layout says what it launches and where its pods go, if that was planned beforehand.
	// +optional
	Layout *BatchLayout `json:"layout,omitempty"`
}

// NextBatch is a batch that has not started, but whose replacements have been launched.
type NextBatch struct {
	// NodeClaims names the nodes that it is meant to have.
	NodeClaims []string `json:"nodeClaims"`
}

// Workload is the top owner of pods that a batch moves.
type Workload struct {
	// Kind is the owner's kind, such as Deployment.
	Kind string `json:"kind"`
	// Namespace is the owner's namespace.
	Namespace string `json:"namespace"`
	// Name is the owner's name.
	Name string `json:"name"`
	// UID is the owner's UID.
	UID types.UID `json:"uid"`
	// Ready counts its pods that were available before the batch began to drain.
	Ready int32 `json:"ready"`
	// Waived counts those of them that no batch waits for: they were forced off a node with nowhere to go, or a person
	// accepted their loss.
	// +optional
	Waived int32 `json:"waived,omitempty"`
}

// BatchFailure describes a batch whose replacements did not come up.
type BatchFailure struct {
	// Message says what went wrong.
	Message string `json:"message"`
	// RetryAt is when the run tries again.
	RetryAt metav1.Time `json:"retryAt"`
}

// NodeState is where one selected node stands.
// +kubebuilder:validation:Enum=Waiting;Blocked;Draining;Terminating;Skipped
type NodeState string

// The node states.
const (
	NodeWaiting     NodeState = "Waiting"
	NodeBlocked     NodeState = "Blocked"
	NodeDraining    NodeState = "Draining"
	NodeTerminating NodeState = "Terminating"
	NodeSkipped     NodeState = "Skipped"
)

// NodeDetail is where one selected node stands, and why.
type NodeDetail struct {
	// NodeClaim is the name of the node's NodeClaim.
	NodeClaim string `json:"nodeClaim"`
	// Node is the name of the Node, once it has registered.
	// +optional
	Node string `json:"node,omitempty"`
	// State is where the node stands.
	State NodeState `json:"state"`
	// Blockers are up to five things that hold the node or, if it was skipped, held it.
	// +kubebuilder:validation:MaxItems=5
	// +optional
	Blockers []Blocker `json:"blockers,omitempty"`
}

// MaxBlockers caps the blockers listed for one node.
const MaxBlockers = 5

// BlockerKind classifies what holds a node.
// +kubebuilder:validation:Enum=DoNotDisrupt;PodDisruptionBudget;Volume;Limit;NoRoom;Controller;Pool;Run;Savings;OptOut;NodeGroup
type BlockerKind string

// The blocker kinds.
const (
	// BlockerDoNotDisrupt is a karpenter.sh/do-not-disrupt annotation on the node or on one of its pods.
	BlockerDoNotDisrupt BlockerKind = "DoNotDisrupt"
	// BlockerPDB is a PodDisruptionBudget that would not let the drain finish.
	BlockerPDB BlockerKind = "PodDisruptionBudget"
	// BlockerVolume is a PersistentVolume on the node's own disk, or a VolumeAttachment that outlives the drain.
	BlockerVolume BlockerKind = "Volume"
	// BlockerLimit is a pool's limits or disruption budget.
	BlockerLimit BlockerKind = "Limit"
	// BlockerNoRoom is a pod that fits on no other node, present or new.
	BlockerNoRoom BlockerKind = "NoRoom"
	// BlockerController is Ebbtide's own pod.
	BlockerController BlockerKind = "Controller"
	// BlockerPool is the state or the settings of the node's pool.
	BlockerPool BlockerKind = "Pool"
	// BlockerRun is the run itself, or another that took the node over.
	BlockerRun BlockerKind = "Run"
	// BlockerSavings is a replacement that would not save minSavingsPercent.
	BlockerSavings BlockerKind = "Savings"
	// BlockerOptOut is a workload that is not rebalanceable.
	BlockerOptOut BlockerKind = "OptOut"
	// BlockerNodeGroup is what keeps an unmanaged node's group from shrinking.
	BlockerNodeGroup BlockerKind = "NodeGroup"
)

// Blocker is one thing that holds a node.
type Blocker struct {
	// Kind classifies it.
	Kind BlockerKind `json:"kind"`
	// Message names it.
	Message string `json:"message"`
}

// LeftOutNode is a node that was named or in scope but not selected.
type LeftOutNode struct {
	// Name is the name of the Node, or of its NodeClaim if it has not registered.
	Name string `json:"name"`
	// Reason says why it was left out.
	Reason string `json:"reason"`
}
