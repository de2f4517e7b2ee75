// Package fleet owns the translation of a cluster into a packing problem, and of the search's plan into batches. It does
// no I/O.
package fleet

import (
	"fmt"
	"maps"
	"math"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/ebbtide-k8s/ebbtide/internal/packing"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
)

// Input is a request with all that has been read for it.
type Input struct {
	layout.Request
	// Catalog has the open dynamic pools. Those that may not launch still add zones to a spread.
	Catalog []Pool
	// Prices holds those that are known, by Node.
	Prices map[string]float64
	// Daemons has a pod for each DaemonSet, with the DaemonSet's UID.
	Daemons []*corev1.Pod
	// Replacements holds, by the UID of a pod, how the next one will differ from it.
	Replacements map[types.UID]Replacement
	// VolumeLimits holds, by Node, how many volumes each CSI driver can attach.
	VolumeLimits map[string]map[string]int
	// IgnorePreferences follows Karpenter's preference policy. Otherwise a pod keeps what it merely prefers.
	IgnorePreferences bool
	// Rejected says, by Node, why an earlier plan to remove it did not hold.
	Rejected map[string]string
	// Stop, once it is closed, ends the search with an error.
	Stop <-chan struct{}
}

// Pool is a NodePool and its instance types.
type Pool struct {
	*karpv1.NodePool
	Types cloudprovider.InstanceTypes
}

// Replacement is what a pod's successor needs.
type Replacement struct {
	// Pod is as admission will make it. It is nil if the pod stays.
	Pod *corev1.Pod
	// Topology lists the ways in which a node can reach its volumes, and Volumes counts those by CSI driver.
	Topology []scheduling.Requirements
	Volumes  map[string]int
	// Problem says why its volumes allow no move.
	Problem string
}

// Search returns the way to the cheapest fleet that it can find.
func Search(in Input) (layout.Proposal, error) {
	c := newCluster(in)
	// The bound holds for any fleet that Kubernetes would run, so it leaves out what only a plan keeps to.
	bound, err := packing.LowerBound(c.translate(relaxed).Problem)
	if err != nil {
		return layout.Proposal{}, err
	}
	t := c.translate(strict)
	plan, err := packing.Search(t.Problem, packing.Limits{
		MaxNodes: in.MaxNodes, MaxStepNodes: in.MaxStepNodes, Canary: in.Canary, MinSavingsPercent: in.MinSavingsPercent, Stop: in.Stop,
	})
	if err != nil {
		return layout.Proposal{}, err
	}
	proposal := t.propose(plan)
	proposal.LowerBound, proposal.Stays = float64(bound)/micro, lo.Assign(c.stays)
	maps.Copy(proposal.Stays, in.Rejected)
	if removable, most := c.largestStep(); most < removable && proposal.Proposed > notableGap*proposal.LowerBound {
		proposal.Notes = append(proposal.Notes, fmt.Sprintf("The disruption budgets and the batch size let %s leave at a time: larger batches may save more", text.Count(most, "node")))
	}
	return proposal, nil
}

// notableGap is the ratio to the lower bound from which a plan says what may be in its way.
const notableGap = 1.1

// largestStep returns how many nodes may be removed, and how many of them in one step.
func (c *cluster) largestStep() (removable, most int) {
	for name, nodes := range lo.GroupBy(c.nodes, func(n *node) string { return n.Labels[karpv1.NodePoolLabelKey] }) {
		count := lo.CountBy(nodes, func(n *node) bool { return n.Role == layout.Removable })
		if removable += count; c.Budgets[name] != nil {
			count = min(count, c.Budgets[name](len(nodes)))
		}
		most += count
	}
	return removable, min(most, c.MaxStepNodes)
}

// rigor says whether a translation has the rules that only a plan keeps to: preferences, spreads, pools' weights and
// limits, a spot launch's choice of types, and which nodes may receive pods.
type rigor bool

const (
	relaxed rigor = false
	strict  rigor = true
)

const (
	micro = 1e6
	// noise is what floating point may add to a price in millionths.
	noise = 1e-4
)

// atMost and atLeast round so that a saving is never overstated.
func atMost(hourly float64) packing.Price  { return packing.Price(math.Floor(hourly*micro + noise)) }
func atLeast(hourly float64) packing.Price { return packing.Price(math.Ceil(hourly*micro - noise)) }
