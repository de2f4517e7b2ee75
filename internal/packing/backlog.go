package packing

import "slices"

// backlog is the pods of a group of nodes that have yet to be placed.
type backlog struct {
	*model
	shapesLeft []int // those of the group, even once they have run out
	left       []int // by shape
	total      int
	available  []int
	headroom   headroom

	// By spread: its placed pods in each zone, those left, and the skew that it may end with.
	spreadPods       [][]int
	spreadLeft, skew []int
}

// placement is pods for a node that exists or, if there is none, for a new node of an offering.
type placement struct {
	node     *node
	offering int
	batches  []batch
}

func newBacklog(f *fleet, group []*node) *backlog {
	b := &backlog{
		model: f.model, left: make([]int, len(f.shapes)), available: slices.Clone(f.available), headroom: f.headroom.usable(),
		spreadPods: cloneTable(f.spreadPods), spreadLeft: make([]int, len(f.spreads)), skew: make([]int, len(f.spreads)),
	}
	for _, n := range group {
		b.headroom.use(&b.offerings[n.offering], -1)
		for _, pods := range n.batches {
			b.take(pods.shape, n.offering, -pods.count)
		}
	}
	for s, left := range b.left {
		if left > 0 {
			b.shapesLeft = append(b.shapesLeft, s)
			for _, spread := range b.shapes[s].spreads {
				b.skew[spread] = f.allowedSkew(spread)
			}
		}
	}
	return b
}

// take puts pods on a node of an offering. A negative count undoes that.
func (b *backlog) take(shape, offering, count int) {
	b.left[shape] -= count
	b.total -= count
	b.countInZone(b.spreadPods, shape, offering, count)
	for _, spread := range b.shapes[shape].spreads {
		b.spreadLeft[spread] -= count
	}
}

// takeEvenly takes as many of count pods as leave enough others to even out the shape's spreads, and says how many.
func (b *backlog) takeEvenly(shape, offering, count int) int {
	b.take(shape, offering, count)
	for _, i := range b.shapes[shape].spreads {
		for count > 0 && b.spreads[i].shortfall(b.spreadPods[i], b.skew[i]) > b.spreadLeft[i] {
			b.take(shape, offering, -1)
			count--
		}
	}
	return count
}

// place takes a placement's pods and reserves its new node, if sign is 1, and undoes that if it is -1.
func (b *backlog) place(p placement, sign int) {
	for _, pods := range p.batches {
		b.take(pods.shape, p.offering, sign*pods.count)
	}
	if p.node == nil {
		b.reserve(p.offering, sign)
	}
}

func (b *backlog) reserve(offering, nodes int) {
	reserve(b.available, offering, nodes)
	b.headroom.use(&b.offerings[offering], nodes)
}

func (b *backlog) canLaunch(offering int) bool {
	o := &b.offerings[offering]
	return b.available[offering] > 0 && b.headroom[o.pool].holds(o.usage)
}
