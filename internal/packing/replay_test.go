package packing

import (
	"errors"
	"fmt"
	"slices"
)

// This file states the rules a second time, plainly and apart from the search's model, to judge its plans.

var noLimits = Limits{MaxStepNodes: Unlimited, MaxNodes: Unlimited}

func amount(r Resources, i int) int64 {
	if i < len(r) {
		return r[i]
	}
	return 0
}

// admits reports whether a pod of a shape may join a node.
func (p Problem) admits(n Node, shape int) bool {
	offering := p.Offerings[n.Offering]
	for r, request := range p.Shapes[shape].Requests {
		used := request + amount(p.Types[offering.Type].Overhead, r)
		for _, other := range n.Pods {
			used += amount(p.Shapes[other].Requests, r)
		}
		if request > 0 && used > amount(p.Types[offering.Type].Allocatable, r) {
			return false
		}
	}
	for _, c := range p.Caps {
		if slices.Contains(c.Shapes, shape) && countOf(n.Pods, c.Shapes) >= c.Max {
			return false
		}
	}
	for _, c := range p.Conflicts {
		if c[0] == shape && slices.Contains(n.Pods, c[1]) || c[1] == shape && slices.Contains(n.Pods, c[0]) {
			return false
		}
	}
	for _, s := range p.Spreads {
		if slices.Contains(s.Shapes, shape) && !slices.Contains(s.Zones, offering.Zone) {
			return false
		}
	}
	return slices.Contains(p.Shapes[shape].Offerings, n.Offering)
}

func countOf(pods, shapes []int) int {
	count := 0
	for _, s := range pods {
		if slices.Contains(shapes, s) {
			count++
		}
	}
	return count
}

// podsByZone returns, for each zone, its pods by shape.
func (p Problem) podsByZone(nodes []Node) map[string][]int {
	pods := map[string][]int{}
	for _, zone := range zones {
		pods[zone] = make([]int, len(p.Shapes))
	}
	for _, n := range nodes {
		counts := pods[p.Offerings[n.Offering].Zone]
		for _, s := range n.Pods {
			counts[s]++
		}
	}
	return pods
}

func (s Spread) skew(pods map[string][]int) int {
	counts := make([]int, len(s.Zones))
	for i, zone := range s.Zones {
		for _, shape := range distinct(s.Shapes) {
			counts[i] += pods[zone][shape]
		}
	}
	return slices.Max(counts) - slices.Min(counts)
}

// spreadCheck returns whether some nodes keep every spread, or at least as well as the problem's do.
func (p Problem) spreadCheck() func([]Node) bool {
	before := p.podsByZone(p.Nodes)
	return func(nodes []Node) bool {
		after := p.podsByZone(nodes)
		return !slices.ContainsFunc(p.Spreads, func(s Spread) bool { return s.skew(after) > max(s.MaxSkew, s.skew(before)) })
	}
}

func (p Problem) usage(nodes []Node, pool, limit int) int64 {
	var used int64
	for _, n := range nodes {
		if o := p.Offerings[n.Offering]; o.Pool == pool {
			used += amount(o.Usage, limit)
		}
	}
	return used
}

func (p Problem) keepsLimits(before, after []Node) bool {
	for i, pool := range p.Pools {
		for r, limit := range pool.Limits {
			if p.usage(after, i, r) > max(limit, p.usage(before, i, r)) {
				return false
			}
		}
	}
	return true
}

func (p Problem) priceOf(nodes []Node) Price {
	var sum Price
	for _, n := range nodes {
		sum += p.Offerings[n.Offering].Price
	}
	return sum
}

func cloneNodes(nodes []Node) []Node {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		nodes[i].Pods = slices.Clone(nodes[i].Pods)
	}
	return nodes
}

// cluster carries out steps.
type cluster struct {
	given   Problem
	limits  Limits
	now     Problem
	removed map[int]bool
}

// replay returns the problem that a plan leaves, with the nodes that received pods Settled, or the first rule broken.
func replay(p Problem, limits Limits, plan Plan) (Problem, error) {
	c := cluster{p, limits, p, map[int]bool{}}
	c.now.Nodes, c.now.Offerings = cloneNodes(p.Nodes), slices.Clone(p.Offerings)
	keepsSpreads := p.spreadCheck()
	for i, step := range plan.Steps {
		before := c.live()
		if err := errors.Join(c.checkBudgets(step), c.launch(step), c.drain(step), c.checkSaving(step)); err != nil {
			return p, fmt.Errorf("step %d, %w", i, err)
		}
		if !p.keepsLimits(before, c.live()) {
			return p, fmt.Errorf("step %d exceeds a pool's limit", i)
		}
		if !keepsSpreads(c.now.Nodes) {
			return p, fmt.Errorf("step %d skews a spread", i)
		}
	}
	result := c.now
	result.Nodes = c.live()
	switch {
	case len(c.removed) > limits.MaxNodes:
		return p, fmt.Errorf("%d nodes are removed", len(c.removed))
	case plan.Current != p.priceOf(p.Nodes) || plan.Proposed != p.priceOf(result.Nodes):
		return p, fmt.Errorf("the prices are %d and %d, not %d and %d", p.priceOf(p.Nodes), p.priceOf(result.Nodes), plan.Current, plan.Proposed)
	case plan.LowerBound > plan.Proposed || plan.Proposed > plan.Current:
		return p, fmt.Errorf("bound %d, proposed %d and current %d are out of order", plan.LowerBound, plan.Proposed, plan.Current)
	}
	return result, nil
}

func (c *cluster) live() []Node {
	var nodes []Node
	for i, n := range c.now.Nodes {
		if !c.removed[i] {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (c *cluster) checkBudgets(step Step) error {
	if len(c.removed) == 0 && c.limits.Canary > 0 && len(step.Remove) > c.limits.Canary {
		return fmt.Errorf("the canary has %d nodes", len(step.Remove))
	}
	nodes, removed := map[int]int{}, map[int]int{}
	for _, n := range c.live() {
		nodes[c.now.Offerings[n.Offering].Pool]++
	}
	for _, i := range step.Remove {
		removed[c.now.Offerings[c.now.Nodes[i].Offering].Pool]++
	}
	for i, pool := range c.given.Pools {
		if pool.Budget != nil && removed[i] > pool.Budget(nodes[i]) {
			return fmt.Errorf("it removes %d of the %d nodes of pool %d", removed[i], nodes[i], i)
		}
	}
	return nil
}

func (c *cluster) launch(step Step) error {
	for _, o := range step.Launch {
		c.now.Nodes = append(c.now.Nodes, Node{Offering: o})
		if available := &c.now.Offerings[o].Available; *available == 0 {
			return fmt.Errorf("offering %d has run out", o)
		} else if *available != Unlimited {
			*available--
		}
	}
	return nil
}

func (c *cluster) drain(step Step) error {
	waiting := map[[2]int]bool{}
	for _, i := range step.Remove {
		n := &c.now.Nodes[i]
		if n.Fixed || n.Settled || c.removed[i] {
			return fmt.Errorf("node %d is fixed, has received pods or is gone", i)
		}
		for pod := range n.Pods {
			waiting[[2]int{i, pod}] = true
		}
		c.removed[i], n.Pods = true, nil
	}
	for _, m := range step.Moves {
		if !waiting[[2]int{m.From, m.Pod}] || m.To >= len(c.now.Nodes) || c.removed[m.To] {
			return fmt.Errorf("%+v is not from a removed node to one that exists", m)
		}
		delete(waiting, [2]int{m.From, m.Pod})
		to, shape := &c.now.Nodes[m.To], c.given.Nodes[m.From].Pods[m.Pod]
		if !c.given.admits(*to, shape) {
			return fmt.Errorf("%+v does not fit", m)
		}
		to.Pods, to.Settled = append(to.Pods, shape), true
	}
	if len(waiting) > 0 {
		return fmt.Errorf("%d pods are not placed", len(waiting))
	}
	return nil
}

func (c *cluster) checkSaving(step Step) error {
	var before, after Price
	for _, i := range step.Remove {
		before += c.given.Offerings[c.now.Nodes[i].Offering].Price
	}
	for _, o := range step.Launch {
		after += c.given.Offerings[o].Price
	}
	if step.Saving != before-after || step.Saving <= 0 || 100*step.Saving < before*Price(c.limits.MinSavingsPercent) {
		return fmt.Errorf("it claims to save %d by going from %d to %d", step.Saving, before, after)
	}
	if len(step.Remove) > c.limits.MaxStepNodes {
		return fmt.Errorf("it removes %d nodes", len(step.Remove))
	}
	return nil
}

// optimum tries every set of nodes to remove, and every place for each of their pods.
func optimum(p Problem) Price {
	best, keepsSpreads := p.priceOf(p.Nodes), p.spreadCheck()
	launched := make([]int, len(p.Offerings))
	var place func(nodes []Node, pods []int)
	place = func(nodes []Node, pods []int) {
		if p.priceOf(nodes) >= best {
			return
		}
		if len(pods) == 0 {
			if keepsSpreads(nodes) && p.keepsLimits(p.Nodes, nodes) {
				best = p.priceOf(nodes)
			}
			return
		}
		for i, n := range nodes {
			if p.admits(n, pods[0]) {
				next := slices.Clone(nodes)
				next[i].Pods = append(slices.Clip(n.Pods), pods[0])
				place(next, pods[1:])
			}
		}
		for o, offering := range p.Offerings {
			if launched[o] < offering.Available && p.admits(Node{Offering: o}, pods[0]) {
				launched[o]++
				place(append(slices.Clip(nodes), Node{Offering: o, Pods: pods[:1]}), pods[1:])
				launched[o]--
			}
		}
	}
	for set := range 1 << len(p.Nodes) {
		var kept []Node
		var pods []int
		for i, n := range p.Nodes {
			if n.Fixed || set>>i&1 == 0 {
				kept = append(kept, n)
			} else {
				pods = append(pods, n.Pods...)
			}
		}
		place(kept, pods)
	}
	return best
}
