package packing

import (
	"cmp"
	"slices"
)

// fleet is the nodes as the steps so far would leave them.
type fleet struct {
	*model
	limits Limits
	// nodes starts with the Problem's, and keeps those that are gone.
	nodes      []*node
	given      int
	available  []int   // by offering
	spreadPods [][]int // by spread and zone
	removed    int

	// The rest belongs to one stage.
	stepLimit stepLimit
	// maxRemoved is what removed may reach.
	maxRemoved int
	// headroom never grows, so that the stage's steps keep the pools' limits in any order.
	headroom headroom
	// steps is in an order in which they are valid.
	steps []*step
	// lastShift is, for each spread, the latest step to change its pods by zone.
	lastShift []*step
}

type node struct {
	id, offering int
	free         Resources
	pods         []pod
	batches      []batch // the pods, by shape
	fixed        bool
	settled      bool
	// received says that this plan or an earlier one has moved pods here.
	received bool
	gone     bool
	// step is the one that launches the node, or that removes a node of the Problem.
	step *step
}

// pod is Problem.Nodes[node].Pods[index].
type pod struct{ shape, node, index int }

func newFleet(m *model, nodes []Node, limits Limits) *fleet {
	f := &fleet{
		model: m, limits: limits, given: len(nodes),
		spreadPods: newTable(len(m.spreads), len(m.zones)), lastShift: make([]*step, len(m.spreads)),
	}
	for _, o := range m.offerings {
		f.available = append(f.available, o.available)
	}
	for i, given := range nodes {
		n := f.addNode(given.Offering)
		pods := make([]pod, len(given.Pods))
		for j, s := range given.Pods {
			pods[j] = pod{s, i, j}
		}
		f.bind(n, pods)
		n.fixed, n.settled, n.received = given.Fixed, given.Settled, given.Settled
	}
	return f
}

func (f *fleet) addNode(offering int) *node {
	n := &node{id: len(f.nodes), offering: offering, free: slices.Clone(f.offerings[offering].room)}
	f.nodes = append(f.nodes, n)
	return n
}

func (f *fleet) bind(n *node, pods []pod) {
	for _, p := range pods {
		n.free.add(f.shapes[p.shape].requests, -1)
		f.countInZone(f.spreadPods, p.shape, n.offering, 1)
	}
	n.pods = append(n.pods, pods...)
	slices.SortStableFunc(n.pods, func(a, b pod) int { return cmp.Compare(a.shape, b.shape) })
	n.countPods()
}

func (n *node) countPods() {
	n.batches = nil
	for i, p := range n.pods {
		if i == 0 || p.shape != n.pods[i-1].shape {
			n.batches = append(n.batches, batch{shape: p.shape})
		}
		n.batches[len(n.batches)-1].count++
	}
}

// apply carries out a change, and returns the nodes that it launched.
func (f *fleet) apply(c *change) []*node {
	moving, left := map[int][]pod{}, f.headroom.usable()
	for _, n := range c.remove {
		left.use(&f.offerings[n.offering], -1)
		for _, p := range n.pods {
			moving[p.shape] = append(moving[p.shape], p)
			f.countInZone(f.spreadPods, p.shape, n.offering, -1)
		}
		n.gone, n.pods, n.batches, n.free = true, nil, nil, slices.Clone(f.offerings[n.offering].room)
		if f.launched(n) {
			reserve(f.available, n.offering, -1)
		}
	}
	var launched []*node
	for _, p := range c.placements {
		n := p.node
		if n == nil {
			n = f.addNode(p.offering)
			reserve(f.available, p.offering, 1)
			left.use(&f.offerings[p.offering], 1)
			launched = append(launched, n)
		}
		var pods []pod
		for _, b := range p.batches {
			pods, moving[b.shape] = append(pods, moving[b.shape][:b.count]...), moving[b.shape][b.count:]
		}
		f.bind(n, pods)
		n.received = true
	}
	f.headroom.lowerTo(left)
	return launched
}

// undo takes back a step on which no other relies.
func (f *fleet) undo(d *draft) {
	for _, m := range d.moves {
		to := f.nodes[m.To]
		at := slices.IndexFunc(to.pods, func(p pod) bool { return p.node == m.From && p.index == m.Pod })
		p := to.pods[at]
		to.pods = slices.Delete(to.pods, at, at+1)
		to.free.add(f.shapes[p.shape].requests, 1)
		f.countInZone(f.spreadPods, p.shape, to.offering, -1)
		to.countPods()
		f.bind(f.nodes[m.From], []pod{p})
	}
	for _, n := range d.removed {
		n.gone = false
	}
	f.removed -= len(d.removed)
	for _, n := range d.launched {
		n.gone = true
		reserve(f.available, n.offering, -1)
	}
}

// settle ends a stage. No later one changes its steps, or moves their pods again.
func (f *fleet) settle() {
	for _, n := range f.nodes {
		n.settled = n.settled || slices.ContainsFunc(n.pods, func(p pod) bool { return p.node != n.id })
		n.received, n.step = n.settled, nil
	}
	f.steps = nil
	clear(f.lastShift)
}

func (f *fleet) launched(n *node) bool { return n.id >= f.given }

func (f *fleet) live() []*node {
	return slices.DeleteFunc(slices.Clone(f.nodes), func(n *node) bool { return n.gone })
}

func (f *fleet) price() Price { return f.priceOf(f.live()) }

func (f *fleet) allowedSkew(spread int) int {
	return max(f.spreads[spread].maxSkew, f.spreads[spread].skew(f.spreadPods[spread]))
}

func (m *model) priceOf(nodes []*node) Price {
	var sum Price
	for _, n := range nodes {
		sum += m.offerings[n.offering].price
	}
	return sum
}

// countInZone adds pods of a shape, on a node of an offering, to a table by spread and zone.
func (m *model) countInZone(table [][]int, shape, offering, pods int) {
	for _, spread := range m.shapes[shape].spreads {
		table[spread][m.offerings[offering].zone] += pods
	}
}

func (m *model) byShape(batches []batch) []int {
	counts := make([]int, len(m.shapes))
	for _, b := range batches {
		counts[b.shape] += b.count
	}
	return counts
}

func reserve(available []int, offering, nodes int) {
	if available[offering] != Unlimited {
		available[offering] -= nodes
	}
}

func newTable(rows, columns int) [][]int {
	table, cells := make([][]int, rows), make([]int, rows*columns)
	for i := range table {
		table[i] = cells[i*columns : (i+1)*columns]
	}
	return table
}

func cloneTable(table [][]int) [][]int {
	if len(table) == 0 {
		return nil
	}
	clone := newTable(len(table), len(table[0]))
	for i, row := range table {
		copy(clone[i], row)
	}
	return clone
}
