// Package packing searches for a cheaper set of nodes that holds the same pods. It knows nothing of Kubernetes: the
// caller reduces a cluster to a Problem, whose parts refer to each other by index.
//
// # The search
//
// Each pod is given a value, the share of a node's price that it cannot avoid. The search takes groups of nodes, those
// that cost most above the value of their pods first, and packs each group's pods again: into spare room, and onto the
// new nodes that hold the most value for their price. A change that would move a pod a second time is folded into the
// step that first moved it, if the limits allow. The search ends when no size of group saves a thousandth of the
// fleet's price. For a fleet of up to 8 nodes and 12 pods it tries every group and, within a limit on work, every
// placement.
//
// A pool's budget shrinks with the pool, and each step must fit the budget of its own time. So the search runs in
// stages. A stage searches with the budgets that the pools have now, and with the room that they have under their
// limits. It keeps the steps that still fit when their turn comes, and settles the nodes that these fill. The next
// stage starts from there, until one finds nothing. A canary is a first stage of that many nodes: if no step so small
// saves anything, the plan is empty.
//
// What a stage tries depends on the fleet alone, not on how it came about nor on the order of its nodes and pods. A
// second search on the result therefore repeats the first one's last, fruitless stage, and moves nothing. There are
// three exceptions. MaxNodes leaves savings for the next search. A removal may free a reservation. And the size of a
// step may stop the first search where a second could go on by moving pods again, as when four nodes become two, and
// those could become one: Node.Settled prevents that.
//
// # The lower bound
//
// Divide the price of each offering among the things that a node of it can run out of: each resource, and the number of
// pods of each shape that fit. Charge a pod for the fraction that it uses of each. The pods of a node cannot use more
// than all of anything, so their charges add up to no more than its price. A fleet therefore costs at least the sum,
// over its pods, of the lowest charge that any offering open to the pod would make. That holds however the prices are
// divided; the division is only tuned to make the sum high.
//
// Three refinements keep the argument whole. Capacity of which there is a limited count may charge more than its price,
// and the excess of the full count is subtracted, which is at least what any fleet was overcharged. Fixed nodes add
// their price, and their spare room is such capacity at a price of zero. The pods that a spread forces into a zone are
// charged by that zone's offerings alone. Conflicts, the other effects of spreads, the Pools and the Limits are
// ignored, which can only lower the bound.
package packing

import (
	"errors"
	"fmt"
	"math"
)

// Unlimited is a count with no limit. Zero always means none.
const Unlimited = math.MaxInt

// Price is an hourly price in millionths of the currency. It is whole so that sums do not depend on their order.
type Price int64

// Resources is an amount of each resource, in an order and in units of the caller's choice: CPU, memory, pods, GPUs,
// attached volumes. Amounts missing from the end are zero.
type Resources []int64

// Problem is a fleet, and what it could be made of.
type Problem struct {
	Types     []InstanceType
	Offerings []Offering
	Shapes    []Shape
	Caps      []Cap
	// Conflicts are pairs of shapes whose pods may not share a node.
	Conflicts [][2]int
	Spreads   []Spread
	Nodes     []Node
	// Pools may be empty, if no offering is restricted by one.
	Pools []Pool
}

// Pool restricts the nodes of the offerings that refer to it.
type Pool struct {
	// Budget returns how many of its nodes one step may remove, at least one, if it has this many before that step. Nil
	// is any number.
	Budget func(nodes int) int
	// Limits bound the sum of its nodes' Usage after each step. They have an order of their own. One that is Unlimited
	// or missing from the end bounds nothing. A sum that is above its limit never grows.
	Limits Resources
}

// InstanceType is the size of a node.
type InstanceType struct {
	Allocatable Resources
	// Overhead is what its DaemonSets request.
	Overhead Resources
}

// Offering is one way to buy an instance type: in one pool and zone, with one capacity type. A node that differs from
// what would be launched today, in size, price or the pods that it admits, has an offering with none available.
type Offering struct {
	Type  int
	Zone  string
	Price Price
	// Available is how many more may be launched. A plan does not count on what its own removals set free.
	Available int
	Pool      int
	// Usage is what one node counts against its pool's Limits.
	Usage Resources
}

// Shape is a set of pods that are interchangeable.
type Shape struct {
	// Requests includes 1 of the resource that stands for the pod limit.
	Requests Resources
	// Offerings are those to whose nodes such a pod may move.
	Offerings []int
}

// Cap limits how many pods of some shapes, taken together, one node holds. It stands for a host port, or for
// anti-affinity or a spread by hostname.
type Cap struct {
	Shapes []int
	Max    int
}

// Spread keeps the pods of some shapes, taken together, even across zones. They move only to these zones. A skew that
// is above MaxSkew from the start never grows.
type Spread struct {
	Shapes  []int
	Zones   []string
	MaxSkew int
}

// Node is a node that exists. It may break the rules above, but no pod that moves to it does.
type Node struct {
	Offering int
	// Pods has the shape of each pod, DaemonSets aside.
	Pods []int
	// Fixed keeps the node and its pods as they are. Its spare room may be used.
	Fixed bool
	// Settled says that an earlier plan moved pods to the node. It stays too, but the lower bound does not assume so.
	Settled bool
}

// Limits restrict a plan.
type Limits struct {
	// MaxStepNodes is how many nodes one step may remove, and MaxNodes how many the plan may.
	MaxStepNodes, MaxNodes int
	// Canary, unless it is zero, is how many nodes the first step may remove.
	Canary int
	// MinSavingsPercent is how much of the price of the nodes that it removes each step must save.
	MinSavingsPercent int
	// Stop, once it is closed, ends the search with no plan.
	Stop <-chan struct{}
}

func (l Limits) stopped() bool {
	select {
	case <-l.Stop:
		return true
	default:
		return false
	}
}

// Plan is the way to a cheaper fleet.
type Plan struct {
	// LowerBound is a price below which no fleet holds the pods.
	Current, Proposed, LowerBound Price
	// Steps are valid in this order, and the fleet is valid after each. Those that save most for each pod moved come
	// first, except where a step needs an earlier one's nodes, or where the order matters to a spread, a pool or the
	// canary.
	Steps []Step
}

// Step replaces some nodes with cheaper ones, or with none.
type Step struct {
	// Remove has only nodes of the Problem, and none to which the plan moves a pod.
	Remove []int
	// Launch has the offering of each new node. These are numbered on from the Problem's, in the plan's order.
	Launch []int
	// Moves has every pod of the removed nodes.
	Moves  []Move
	Saving Price
}

// Move sends the pod Nodes[From].Pods[Pod] to the node To.
type Move struct {
	From, Pod, To int
}

// Search returns a plan, always the same one for the same input. It fails only if the input is malformed, or
// if it is stopped.
func Search(problem Problem, limits Limits) (Plan, error) {
	if err := validate(problem, limits); err != nil {
		return Plan{}, fmt.Errorf("validating packing problem, %w", err)
	}
	m := newModel(problem)
	f := newFleet(m, problem.Nodes, limits)
	values := podValues(m)
	plan := Plan{Current: f.price(), LowerBound: lowerBound(f, values)}
	plan.Steps = planInStages(f, values)
	if limits.stopped() {
		return Plan{}, errors.New("the search was stopped")
	}
	plan.Proposed = f.price()
	return plan, nil
}

// LowerBound returns a Plan's, with no search.
func LowerBound(problem Problem) (Price, error) {
	if err := validate(problem, Limits{}); err != nil {
		return 0, fmt.Errorf("validating packing problem, %w", err)
	}
	m := newModel(problem)
	return lowerBound(newFleet(m, problem.Nodes, Limits{}), podValues(m)), nil
}
