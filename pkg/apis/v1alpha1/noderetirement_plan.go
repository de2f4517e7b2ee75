package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Cost compares hourly prices, as the cloud provider gives them to Karpenter. Each is a decimal number.
type Cost struct {
	// Before is the price of the selected nodes.
	Before string `json:"before"`
	// After is the price of the replacements and of the selected nodes that stay. It is set when the run ends.
	// +optional
	After string `json:"after,omitempty"`
	// Estimate is true in a dry run, which assumes that each launch gets its cheapest offering.
	// +optional
	Estimate bool `json:"estimate,omitempty"`
	// Unpriced counts the nodes whose price is unknown, before or after, whichever has more. They count as free.
	// +optional
	Unpriced int32 `json:"unpriced,omitempty"`
}

// Plan is what a run would do. The status around it gives the victims, the blockers and the cost.
type Plan struct {
	// Batches are the first 100 batches, in order.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Batches []PlannedBatch `json:"batches,omitempty"`
	// BatchCount counts all the batches.
	BatchCount int32 `json:"batchCount"`
	// Nodes counts the nodes that would leave.
	Nodes int32 `json:"nodes"`
	// Pods counts the pods that would move.
	Pods int32 `json:"pods"`
	// Homeless counts those of them that would have nowhere to go.
	// +optional
	Homeless int32 `json:"homeless,omitempty"`
	// Replacements are the nodes that would likely be launched, in all.
	// +optional
	Replacements []PlannedNodes `json:"replacements,omitempty"`
	// Moves are the first 1,000 pods that would move, in a run with optimize.
	// +kubebuilder:validation:MaxItems=1000
	// +optional
	Moves []PlannedMove `json:"moves,omitempty"`
	// Interrupted names up to 100 workloads whose only replica would be down while it moves, as kind/namespace/name.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Interrupted []string `json:"interrupted,omitempty"`
	// NotRecreated names up to 100 pods that have no controller, and so would not come back, as namespace/name.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	NotRecreated []string `json:"notRecreated,omitempty"`
	// LostVolumes names up to 100 PersistentVolumes whose data would go with a forced node.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	LostVolumes []string `json:"lostVolumes,omitempty"`
	// Notes are up to 100 other things to know beforehand, such as a pool that would be over its limits for a while.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Notes []string `json:"notes,omitempty"`
}

// PlannedBatch is nodes that would leave together.
type PlannedBatch struct {
	// Nodes names them.
	Nodes []string `json:"nodes"`
	// Pods counts the pods that would move.
	Pods int32 `json:"pods"`
	// Launches counts the nodes that would be launched for them.
	Launches int32 `json:"launches"`
	// Saving is by how much the batch would lower the hourly price, in a run with optimize.
	// +optional
	Saving string `json:"saving,omitempty"`
}

// PlannedNodes is new nodes of one kind.
type PlannedNodes struct {
	// NodePool is the pool that would launch them.
	NodePool string `json:"nodePool"`
	// InstanceType is the cheapest that fits.
	InstanceType string `json:"instanceType"`
	// CapacityType is that of the cheapest offering.
	CapacityType string `json:"capacityType"`
	// Count is how many.
	Count int32 `json:"count"`
}

// NotSurged is a workload that a surge cannot cover.
type NotSurged struct {
	// Workload is its kind/namespace/name.
	Workload string `json:"workload"`
	// Reason says why.
	Reason string `json:"reason"`
}

// HookPhase is where a hook stands.
// +kubebuilder:validation:Enum=Pending;Running;Succeeded;Failed
type HookPhase string

// The phases of a hook.
const (
	HookPending   HookPhase = "Pending"
	HookRunning   HookPhase = "Running"
	HookSucceeded HookPhase = "Succeeded"
	HookFailed    HookPhase = "Failed"
)

// HookStatus is where one hook stands.
type HookStatus struct {
	// Phase is Pending until its Job exists.
	Phase HookPhase `json:"phase"`
	// Job names the Job, in the hooks namespace.
	// +optional
	Job string `json:"job,omitempty"`
	// StartedAt is when the Job was created.
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// Message says why it failed.
	// +optional
	Message string `json:"message,omitempty"`
}

// Open reports whether there is a hook, and it has yet to end.
func (h *HookStatus) Open() bool {
	return h != nil && (h.Phase == HookPending || h.Phase == HookRunning)
}
