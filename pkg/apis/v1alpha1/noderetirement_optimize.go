package v1alpha1

import corev1 "k8s.io/api/core/v1"

// Optimization compares the hourly prices of the nodes in a run's scope. Each is a decimal number. The figures of the
// plan are those of the run's first search.
type Optimization struct {
	// Now is the price before the run.
	Now string `json:"now"`
	// Proposed is the price after the plan, if each launch gets its cheapest offering.
	Proposed string `json:"proposed"`
	// LowerBound is a price below which no set of nodes holds the pods, while those that are left out stay.
	LowerBound string `json:"lowerBound"`
	// Result is Now, less what the run has really saved. It is set when the run ends.
	// +optional
	Result string `json:"result,omitempty"`
	// InstanceTypes breaks Now and Proposed down, the 100 dearest rows first.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	InstanceTypes []FleetRow `json:"instanceTypes,omitempty"`
	// Steering is true if the placement webhook sends each moved pod to the node that was planned for it.
	Steering bool `json:"steering"`
	// Searches counts the times that the run has planned.
	Searches int32 `json:"searches"`
	// Exhausted is true once a search has found nothing more to save.
	// +optional
	Exhausted bool `json:"exhausted,omitempty"`
	// Receivers names the NodeClaims to which the run has moved pods, other than those that it launched.
	// +optional
	Receivers []string `json:"receivers,omitempty"`
}

// FleetRow is the nodes of one instance type and capacity type.
type FleetRow struct {
	// InstanceType is theirs.
	InstanceType string `json:"instanceType"`
	// CapacityType is theirs.
	CapacityType string `json:"capacityType"`
	// Now is what there is.
	Now FleetShare `json:"now"`
	// Proposed is what there would be.
	Proposed FleetShare `json:"proposed"`
}

// FleetShare is some nodes and their price.
type FleetShare struct {
	// Nodes counts them.
	Nodes int32 `json:"nodes"`
	// Price is that of all of them, by the hour.
	Price string `json:"price"`
}

// MaxPlannedMoves caps a plan's list of moves.
const MaxPlannedMoves = 1000

// PlannedMove is one pod that would move.
type PlannedMove struct {
	// Pod is its namespace/name.
	Pod string `json:"pod"`
	// From names its node.
	From string `json:"from"`
	// To names a node, or describes a new one, as in "new m7i.large #2".
	To string `json:"to"`
}

// BatchLayout is what one batch launches, and where its pods go. The batch leaves whole, or does not start draining.
type BatchLayout struct {
	// ID tells it from every other.
	ID string `json:"id"`
	// Nodes names the Nodes that leave.
	Nodes []string `json:"nodes"`
	// Destinations are the nodes that are launched, and those that receive pods.
	// +optional
	Destinations []Destination `json:"destinations,omitempty"`
}

// Destination is a node in a batch's layout.
type Destination struct {
	// Node names it, once it exists.
	// +optional
	Node string `json:"node,omitempty"`
	// ID is set if the run launches it, in this batch or an earlier one.
	// +optional
	ID string `json:"id,omitempty"`
	// Launch is set if this batch does.
	// +optional
	Launch *PlannedLaunch `json:"launch,omitempty"`
	// Pods counts the pods that it receives, by the UID of their controller. A pod with an identity, such as a
	// StatefulSet's, adds a slash and its name.
	// +optional
	Pods map[string]int32 `json:"pods,omitempty"`
}

// PlannedLaunch is a node to launch from a pool's template.
type PlannedLaunch struct {
	// NodePool names the pool.
	NodePool string `json:"nodePool"`
	// Requirements narrow the template's, to the instance types, zones and capacity types that are cheap enough.
	Requirements []corev1.NodeSelectorRequirement `json:"requirements"`
	// Requests are what its pods ask for.
	// +optional
	Requests corev1.ResourceList `json:"requests,omitempty"`
}
