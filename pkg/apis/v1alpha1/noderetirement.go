package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// NodeRetirement makes a set of nodes leave, in a given order and at a given pace. It runs once.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=ebbtide
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Pool",type=string,JSONPath=`.spec.scope.nodePoolName`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Selected",type=integer,JSONPath=`.status.counts.selected`
// +kubebuilder:printcolumn:name="Gone",type=integer,JSONPath=`.status.counts.gone`
// +kubebuilder:printcolumn:name="Blocked",type=integer,JSONPath=`.status.counts.blocked`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name becomes a label on nodes: use at most 63 characters"
type NodeRetirement struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which nodes leave and how. Only cancel may change after creation.
	// +kubebuilder:validation:XValidation:rule="self.scope == oldSelf.scope && self.mode == oldSelf.mode && self.forceDrain == oldSelf.forceDrain && has(self.nodeConstraints) == has(oldSelf.nodeConstraints) && (!has(self.nodeConstraints) || self.nodeConstraints == oldSelf.nodeConstraints) && has(self.selectionOrder) == has(oldSelf.selectionOrder) && (!has(self.selectionOrder) || self.selectionOrder == oldSelf.selectionOrder) && has(self.batchSize) == has(oldSelf.batchSize) && (!has(self.batchSize) || self.batchSize == oldSelf.batchSize) && has(self.startBatchesWithin) == has(oldSelf.startBatchesWithin) && (!has(self.startBatchesWithin) || self.startBatchesWithin == oldSelf.startBatchesWithin)",message="only spec.cancel may change: cancel this run and create another"
	// +kubebuilder:validation:XValidation:rule="(has(self.drainTimeout) == has(oldSelf.drainTimeout) || self.forceDrain) && (has(self.drainTimeout) ? self.drainTimeout : '10m') == (has(oldSelf.drainTimeout) ? oldSelf.drainTimeout : '10m')",message="only spec.cancel may change: cancel this run and create another"
	// +kubebuilder:validation:XValidation:rule="self.unmanagedNodes == oldSelf.unmanagedNodes && (has(self.surge) && self.surge) == (has(oldSelf.surge) && oldSelf.surge) && (has(self.dryRun) && self.dryRun) == (has(oldSelf.dryRun) && oldSelf.dryRun) && has(self.minSavingsPercent) == has(oldSelf.minSavingsPercent) && (!has(self.minSavingsPercent) || self.minSavingsPercent == oldSelf.minSavingsPercent) && has(self.hooks) == has(oldSelf.hooks) && (!has(self.hooks) || self.hooks == oldSelf.hooks)",message="only spec.cancel may change: cancel this run and create another"
	// +kubebuilder:validation:XValidation:rule="has(self.canary) == has(oldSelf.canary) && (!has(self.canary) || self.canary == oldSelf.canary) && (has(self.canaryApproval) && self.canaryApproval) == (has(oldSelf.canaryApproval) && oldSelf.canaryApproval) && has(self.soak) == has(oldSelf.soak) && (!has(self.soak) || self.soak == oldSelf.soak) && (has(self.ignorePause) && self.ignorePause) == (has(oldSelf.ignorePause) && oldSelf.ignorePause)",message="only spec.cancel may change: cancel this run and create another"
	// +kubebuilder:validation:XValidation:rule="(has(self.optimize) && self.optimize) == (has(oldSelf.optimize) && oldSelf.optimize)",message="only spec.cancel may change: cancel this run and create another"
	// +kubebuilder:validation:XValidation:rule="(has(self.cancel) && self.cancel) || !has(oldSelf.cancel) || !oldSelf.cancel",message="a cancelled run cannot be resumed: create another"
	Spec NodeRetirementSpec `json:"spec"`
	// Status is the run's progress.
	// +kubebuilder:default={observedGeneration:-1,counts:{selected:0,waiting:0,blocked:0,leaving:0,gone:0,skipped:0}}
	// +optional
	Status NodeRetirementStatus `json:"status,omitzero"`
}

// Mode says whether a run waits for capacity.
// +kubebuilder:validation:Enum=Replace;Remove
type Mode string

// The modes.
const (
	ModeReplace Mode = "Replace"
	ModeRemove  Mode = "Remove"
)

// NodeRetirementSpec says which nodes leave and how.
//
// +kubebuilder:validation:XValidation:rule="self.mode == 'Replace' || !has(self.surge) || !self.surge",message="surge needs capacity first: use mode Replace"
// +kubebuilder:validation:XValidation:rule="self.mode == 'Replace' || !has(self.minSavingsPercent) || self.minSavingsPercent == 0",message="minSavingsPercent compares nodes with their replacements: use mode Replace"
// +kubebuilder:validation:XValidation:rule="self.mode == 'Replace' || !(has(self.canary) || has(self.soak) || (has(self.hooks) && has(self.hooks.check)))",message="canary, soak and hooks.check judge a batch by its health: use mode Replace"
// +kubebuilder:validation:XValidation:rule="has(self.canary) || !has(self.canaryApproval) || !self.canaryApproval",message="canaryApproval needs a canary to approve: set canary, such as 1"
// +kubebuilder:validation:XValidation:rule="!has(self.optimize) || !self.optimize || (self.mode == 'Replace' && !self.forceDrain && self.unmanagedNodes == 'Ignore')",message="optimize replaces only Karpenter's nodes, and forces none: remove mode, forceDrain and unmanagedNodes"
type NodeRetirementSpec struct {
	// Scope picks the nodes. They are selected once, when the run starts.
	Scope Scope `json:"scope"`
	// NodeConstraints narrows the nodes in scope.
	// +optional
	NodeConstraints *NodeConstraints `json:"nodeConstraints,omitempty"`
	// SelectionOrder ranks the nodes, after the rules that put protected nodes last and cordoned and unhealthy ones
	// first. The default is the pool's victim order, else oldest_first.
	// +kubebuilder:validation:MaxItems=6
	// +optional
	SelectionOrder []OrderKey `json:"selectionOrder,omitempty"`
	// Mode is Replace, which has capacity ready before it drains a node, or Remove, which does not wait for any.
	// +kubebuilder:default=Replace
	// +optional
	Mode Mode `json:"mode,omitempty"`
	// BatchSize is how many nodes leave together: a count, or a percentage of the selected nodes, rounded up. The
	// default is the pool's disruption budget that names no reason, else 10%.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 1000000 : self.matches('^([1-9][0-9]{0,5}|([1-9][0-9]?|100)%)$')",message="use a count from 1, such as 3, or a percentage from 1% to 100%"
	// +optional
	BatchSize *intstr.IntOrString `json:"batchSize,omitempty"`
	// Canary is how many nodes go first, and must pass before any other is touched: a count, or a percentage of the
	// selected nodes, rounded up.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 1000000 : self.matches('^([1-9][0-9]{0,5}|([1-9][0-9]?|100)%)$')",message="use a count from 1, such as 1, or a percentage from 1% to 100%"
	// +optional
	Canary *intstr.IntOrString `json:"canary,omitempty"`
	// CanaryApproval has the run wait after its canary, until `kubectl ebbtide continue`.
	// +optional
	CanaryApproval bool `json:"canaryApproval,omitempty"`
	// Soak is how long each batch must stay healthy. It runs alongside the cooldown.
	// +optional
	Soak Duration `json:"soak,omitempty"`
	// IgnorePause lets the run go on while a DisruptionPause is in force. Maintenance still holds it.
	// +optional
	IgnorePause bool `json:"ignorePause,omitempty"`
	// DrainTimeout is how long a node may stay blocked before it is skipped or, with forceDrain, forced. Unset, the
	// run waits; with forceDrain the controller fills in 10m.
	// +optional
	DrainTimeout Duration `json:"drainTimeout,omitempty"`
	// ForceDrain removes a node that has been blocked for drainTimeout, in spite of PodDisruptionBudgets and
	// karpenter.sh/do-not-disrupt. Its pods still get their grace period.
	// +kubebuilder:default=false
	// +optional
	ForceDrain bool `json:"forceDrain,omitempty"`
	// StartBatchesWithin is how long after the run's start a batch may still begin. Later nodes are skipped.
	// +optional
	StartBatchesWithin Duration `json:"startBatchesWithin,omitempty"`
	// MinSavingsPercent lets a batch go only if its replacements cost at least this much less. Zero is off.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	MinSavingsPercent int32 `json:"minSavingsPercent,omitempty"`
	// Optimize searches the nodes in scope for a cheaper set that holds the same pods, and replaces only those that
	// stand in its way. The search chooses the nodes and their order, so selectionOrder has no effect.
	// +optional
	Optimize bool `json:"optimize,omitempty"`
	// Surge starts the replacement of each Deployment's pod, and waits until it is Ready, before evicting the pod.
	// +optional
	Surge bool `json:"surge,omitempty"`
	// DryRun changes nothing, and reports in the status what the run would do.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
	// Hooks are Jobs to run before the run, after each batch and after the run.
	// +optional
	Hooks *Hooks `json:"hooks,omitempty"`
	// UnmanagedNodes says what becomes of nodes in scope that Karpenter does not own. Ignore leaves them out. Drain
	// leaves them cordoned and empty. Terminate then removes each machine and shrinks its node group by one.
	// +kubebuilder:default=Ignore
	// +optional
	UnmanagedNodes UnmanagedNodes `json:"unmanagedNodes,omitempty"`
	// Cancel stops the run. Nodes that are already draining still go; the others are released.
	// +optional
	Cancel bool `json:"cancel,omitempty"`
}

// Hooks name suspended CronJobs in the controller's hooks namespace. Each is the template of one Job.
type Hooks struct {
	// PreRun starts once the nodes are selected. Unless it succeeds, the run fails with no node cordoned.
	// +kubebuilder:validation:MaxLength=52
	// +optional
	PreRun string `json:"preRun,omitempty"`
	// Check starts after each batch's soak. Until it succeeds no other batch starts, and if it fails the run halts.
	// +kubebuilder:validation:MaxLength=52
	// +optional
	Check string `json:"check,omitempty"`
	// PostRun starts when a run that selected nodes has ended, whatever its outcome.
	// +kubebuilder:validation:MaxLength=52
	// +optional
	PostRun string `json:"postRun,omitempty"`
}

// UnmanagedNodes says what a run does with nodes that Karpenter does not own.
// +kubebuilder:validation:Enum=Ignore;Drain;Terminate
type UnmanagedNodes string

// The choices for unmanaged nodes.
const (
	UnmanagedIgnore    UnmanagedNodes = "Ignore"
	UnmanagedDrain     UnmanagedNodes = "Drain"
	UnmanagedTerminate UnmanagedNodes = "Terminate"
)

// Duration is a length of time with units, such as 90m, 1h 30m or 2d. It is kept as text, so that it reads back as
// it was written and no value can stop the controller from decoding the object.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="self.matches('^(?i) *([0-9]{1,5}([.][0-9]{1,3})? *[smhd] *)+$')",message="use a number with a unit (s, m, h or d), such as 10m, 1h 30m or 2d"
type Duration string

// DefaultDrainTimeout is the drainTimeout of a run that sets forceDrain alone.
const DefaultDrainTimeout Duration = "10m"

// Scope picks nodes. A node must match every field that is set, and no exclusion.
// +kubebuilder:validation:XValidation:rule="has(self.nodePoolName) || has(self.nodeNames) || has(self.nodeSelectorTerms) || has(self.capacityTypes) || (has(self.drifted) && self.drifted)",message="selecting by nothing is refused: set nodePoolName, nodeNames, nodeSelectorTerms, capacityTypes or drifted"
type Scope struct {
	// NodePoolName selects the nodes of one NodePool.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	NodePoolName string `json:"nodePoolName,omitempty"`
	// NodeNames selects nodes by the name of the Node or of its NodeClaim.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=5000
	// +kubebuilder:validation:items:MaxLength=253
	// +optional
	NodeNames []string `json:"nodeNames,omitempty"`
	// NodeSelectorTerms selects nodes that match any of the terms.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +optional
	NodeSelectorTerms []corev1.NodeSelectorTerm `json:"nodeSelectorTerms,omitempty"`
	// CapacityTypes selects nodes of any of these capacity types.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=3
	// +kubebuilder:validation:items:Enum=on-demand;spot;reserved
	// +optional
	CapacityTypes []string `json:"capacityTypes,omitempty"`
	// Drifted selects only the nodes that Karpenter has marked as drifted.
	// +optional
	Drifted bool `json:"drifted,omitempty"`
	// ExcludeNodeNames leaves out nodes by the name of the Node or of its NodeClaim.
	// +kubebuilder:validation:MaxItems=5000
	// +kubebuilder:validation:items:MaxLength=253
	// +optional
	ExcludeNodeNames []string `json:"excludeNodeNames,omitempty"`
	// ExcludeNodeSelectorTerms leaves out nodes that match any of the terms.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	ExcludeNodeSelectorTerms []corev1.NodeSelectorTerm `json:"excludeNodeSelectorTerms,omitempty"`
}

// NodeConstraints narrows the nodes in scope. Zero turns a constraint off.
type NodeConstraints struct {
	// MinAgeSeconds leaves out younger nodes.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinAgeSeconds int32 `json:"minAgeSeconds,omitempty"`
	// MaxNodes selects at most this many nodes, the first in order.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxNodes int32 `json:"maxNodes,omitempty"`
	// MinClusterSize leaves at least this many Ready nodes of the cluster unselected.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinClusterSize int32 `json:"minClusterSize,omitempty"`
}

// Origin tells a pool's own run from the runs that people create, whose origin is empty.
type Origin string

// The origins of a pool's own runs.
const (
	OriginDisable      Origin = "disable"
	OriginDecommission Origin = "decommission"
	OriginRollout      Origin = "rollout"
)

// Origin reports whether the run is a pool's own disable, decommission or rollout.
func (r *NodeRetirement) Origin() Origin {
	if origin := Origin(r.Labels[OriginLabel]); origin == OriginDisable || origin == OriginDecommission || origin == OriginRollout {
		return origin
	}
	return ""
}

// Consolidates reports whether the run carries out one of Karpenter's consolidations.
func (r *NodeRetirement) Consolidates() bool { return r.Labels[ConsolidationLabel] != "" }

// Active reports whether the run, or one of its hooks, has yet to end.
func (r *NodeRetirement) Active() bool {
	return !r.Status.Phase.Finished() || r.Status.PreRunHook.Open() || r.Status.PostRunHook.Open()
}

// NodePoolUID is the UID of the pool whose own run this is.
func (r *NodeRetirement) NodePoolUID() types.UID {
	return types.UID(r.Labels[NodePoolUIDLabel])
}

// NodeRetirementList is a list of NodeRetirements.
// +kubebuilder:object:root=true
type NodeRetirementList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NodeRetirement `json:"items"`
}
