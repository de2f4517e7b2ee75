package layout

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// Request asks for a cheaper fleet.
type Request struct {
	// ID begins those of the answer's layouts and launches.
	ID string
	// Nodes are all that are up and not leaving, in scope or not.
	Nodes []Node
	// Pools names those that may launch.
	Pools sets.Set[string]
	// Budgets says, by pool, how many nodes one step may remove when the pool has so many.
	Budgets map[string]func(nodes int) int
	// MaxNodes bounds the plan, MaxStepNodes each step and Canary, unless it is zero, the first.
	MaxNodes, MaxStepNodes, Canary int
	MinSavingsPercent              int
}

// Role is what a plan may do with a node.
type Role int

// The roles. The price of all but the first counts.
const (
	OutOfScope Role = iota
	// Kept stays, with its pods.
	Kept
	// Filled stays because an optimization has just moved pods to it. The lower bound does not assume so.
	Filled
	Removable
)

// Node is one node of a Request.
type Node struct {
	*corev1.Node
	// Claim is nil if Karpenter does not own it.
	Claim *karpv1.NodeClaim
	Pods  []*corev1.Pod
	Role  Role
	// Receives is true if pods may move to it.
	Receives bool
}

// Proposal answers a Request. Its prices are by the hour, and of the nodes in scope.
type Proposal struct {
	// Unknown says why there is no answer. Failed is true if that is an error, and not just a wait.
	Unknown                   string
	Failed                    bool
	Now, Proposed, LowerBound float64
	Rows                      []v1alpha1.FleetRow
	// Prices holds those of the NodeClaims in scope, by name.
	Prices map[string]float64
	// Steps are valid in this order.
	Steps []Step
	// Moves are the first of the pods that move.
	Moves []v1alpha1.PlannedMove
	// Notes are things to know before the plan is carried out.
	Notes []string
	// Stays says, by Node, why a removable one was left where it is.
	Stays map[string]string
}

// Step is one batch of a Proposal.
type Step struct {
	// Claims names the NodeClaims of the layout's nodes.
	Claims []string
	Layout v1alpha1.BatchLayout
	// Launches are what the layout's would be with their cheapest offerings, and Saving what the step would then save.
	Launches []v1alpha1.PlannedNodes
	Saving   float64
}

// Pods counts those that the step moves.
func (s Step) Pods() (count int32) {
	for _, destination := range s.Layout.Destinations {
		for _, pods := range destination.Pods {
			count += pods
		}
	}
	return count
}
