package packing

import "slices"

// maxExactTries is shared by all the groups of a fleet.
const maxExactTries = 4_000_000

// exact tries every placement of a few pods, by branch and bound.
type exact struct {
	*backlog
	*incumbent
	pods  []int // by their shapes
	open  []*openNode
	tries int // left
}

type openNode struct {
	placement
	free Resources
	held []int
}

func packExactly(b *backlog, receivers []*node, tries int, best *incumbent) {
	e := exact{backlog: b, incumbent: best, tries: tries}
	for _, s := range b.shapesLeft {
		e.pods = append(e.pods, slices.Repeat([]int{s}, b.left[s])...)
	}
	for _, n := range receivers {
		e.open = append(e.open, &openNode{placement{node: n, offering: n.offering}, slices.Clone(n.free), b.byShape(n.batches)})
	}
	e.visit(0, 0, 0)
}

// visit places the pods from the given one on. Pods of one shape are alike, so each starts at the previous one's node.
func (e *exact) visit(pod, previous int, price Price) {
	if price >= e.price || e.tries < 0 {
		return
	}
	if pod == len(e.pods) {
		var placements []placement
		for _, n := range e.open {
			if len(n.batches) > 0 {
				placements = append(placements, placement{n.node, n.offering, slices.Clone(n.batches)})
			}
		}
		e.offer(placements, price)
		return
	}
	if pod > 0 && e.pods[pod] != e.pods[pod-1] {
		previous = 0
	}
	for i := previous; i < len(e.open); i++ {
		e.try(pod, i, price)
	}
	held := make([]int, len(e.shapes))
	for _, o := range e.launchable {
		if offering := &e.offerings[o]; e.canLaunch(o) && price+offering.price < e.price {
			e.reserve(o, 1)
			e.open = append(e.open, &openNode{placement{offering: o}, slices.Clone(offering.room), held})
			e.try(pod, len(e.open)-1, price+offering.price)
			e.open = e.open[:len(e.open)-1]
			e.reserve(o, -1)
		}
	}
}

func (e *exact) try(pod, at int, price Price) {
	s, n := e.pods[pod], e.open[at]
	if e.tries--; e.fit(s, n.offering, n.free, n.held) == 0 || e.takeEvenly(s, n.offering, 1) == 0 {
		return
	}
	n.free.add(e.shapes[s].requests, -1)
	n.held[s]++
	n.batches = append(n.batches, batch{s, 1})
	e.visit(pod+1, at, price)
	n.batches = n.batches[:len(n.batches)-1]
	n.held[s]--
	n.free.add(e.shapes[s].requests, 1)
	e.take(s, n.offering, -1)
}
