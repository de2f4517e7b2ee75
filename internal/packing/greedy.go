package packing

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// sizeBias is the most that a pod is favoured for being hard to fit later.
	sizeBias = 0.4
	// A node whose yield is this close to the best on record is taken without a look at the others.
	yieldTolerance = 0.005
	// correction is how far a pass moves each value towards what the pod cost in it.
	correction = 0.3
)

// greedy packs a backlog one node at a time, always the node that holds the most value for its price. That leaves the
// awkward pods for last, so each pass raises the values of those that ended up on poor nodes, and the next starts with
// them.
type greedy struct {
	*backlog
	*incumbent
	values []float64
	bias   float64

	// Scratch space for fill.
	free       Resources
	perUnit    []float64
	held       []int
	candidates []int
}

// bid is the latest yield of an offering: the value on one node, over its price.
type bid struct {
	offering int
	yield    float64
}

func packGreedily(b *backlog, receivers []*node, values []float64, passes int, best *incumbent) {
	g := greedy{
		backlog: b, incumbent: best, values: slices.Clone(values), bias: sizeBias / 2,
		free: make(Resources, b.resources), perUnit: make([]float64, b.resources), held: make([]int, len(b.shapes)),
	}
	random := rand.New(rand.NewPCG(0, 0))
	for pass := range passes {
		// Spare room ties the step to other nodes, so every other pass does without.
		var placements []placement
		if pass%2 == 1 {
			placements = g.useSpareRoom(receivers)
		}
		placements = g.launch(placements)
		g.correctValues(placements)
		for _, p := range placements {
			g.place(p, -1)
		}
		g.bias = sizeBias * random.Float64()
	}
}

func (g *greedy) useSpareRoom(receivers []*node) []placement {
	var placements []placement
	for _, n := range receivers {
		if p := g.fill(n, n.offering); len(p.batches) > 0 {
			g.place(p, 1)
			placements = append(placements, p)
		}
	}
	return placements
}

// launch adds new nodes until no pod is left, or none fits.
func (g *greedy) launch(placements []placement) []placement {
	var bids []bid
	for _, o := range g.launchable {
		if g.canLaunch(o) && g.offerings[o].price < g.price {
			bids = append(bids, bid{o, g.yield(g.fill(nil, o))})
		}
	}
	byYield := func(a, b bid) int { return cmp.Compare(b.yield, a.yield) }
	slices.SortStableFunc(bids, byYield)
	price := Price(0)
	g.finishWithOneNode(placements, price)
	// Yields fall as pods run out, so an old bid is worth renewing only once it leads.
	for g.total > 0 && len(bids) > 0 {
		p := g.fill(nil, bids[0].offering)
		if len(p.batches) == 0 || !g.canLaunch(p.offering) {
			bids = bids[1:]
			continue
		}
		renewed := bid{p.offering, g.yield(p)}
		if len(bids) > 1 && renewed.yield < bids[1].yield*(1-yieldTolerance) {
			at, _ := slices.BinarySearchFunc(bids[1:], renewed, byYield)
			copy(bids, bids[1:at+1])
			bids[at] = renewed
			continue
		}
		g.place(p, 1)
		placements, price = append(placements, p), price+g.offerings[p.offering].price
		g.finishWithOneNode(placements, price)
	}
	return placements
}

// finishWithOneNode offers the packing that puts all that is left on one node, which may beat several of better yield.
func (g *greedy) finishWithOneNode(placements []placement, price Price) {
	if g.total == 0 {
		g.offer(placements, price)
		return
	}
	wanted := make(Resources, g.resources)
	for _, s := range g.shapesLeft {
		wanted.add(g.shapes[s].requests, g.left[s])
	}
	for _, o := range g.launchable {
		offering := &g.offerings[o]
		if price+offering.price >= g.price {
			return
		}
		if !offering.room.holds(wanted) || !g.canLaunch(o) {
			continue
		}
		p, pods := g.fill(nil, o), 0
		for _, b := range p.batches {
			pods += b.count
		}
		if pods == g.total {
			g.offer(append(slices.Clip(placements), p), price+offering.price)
		}
	}
}

// fill chooses pods for a node, or for a new one if it is nil. It leaves the backlog as it was.
func (g *greedy) fill(n *node, offering int) placement {
	p := placement{node: n, offering: offering}
	copy(g.free, g.offerings[offering].room)
	if n != nil {
		copy(g.free, n.free)
		for _, b := range n.batches {
			g.held[b.shape] = b.count
		}
	}
	g.candidates = g.candidates[:0]
	for _, s := range g.shapesLeft {
		if g.left[s] > 0 && g.offerings[offering].admits[s] {
			g.candidates = append(g.candidates, s)
		}
	}
	for i := g.pick(); i >= 0; i = g.pick() {
		s := g.candidates[i]
		fit := g.fit(s, offering, g.free, g.held)
		// Taking a part of what fits leaves room to balance it with other shapes.
		count := g.takeEvenly(s, offering, min(g.left[s], fit, 1+fit/4))
		if count > 0 {
			g.free.add(g.shapes[s].requests, -count)
			g.held[s] += count
			p.batches = append(p.batches, batch{s, count})
		}
		if count == 0 || count == fit || g.left[s] == 0 {
			g.candidates = slices.Delete(g.candidates, i, i+1)
		}
	}
	for _, b := range p.batches {
		g.take(b.shape, offering, -b.count)
	}
	clear(g.held)
	return p
}

// pick returns the position of the candidate that would give the free room the most value if it could fill all of it,
// or -1. It drops those that have become too large.
func (g *greedy) pick() int {
	perUnit := g.perUnit
	for r, free := range g.free {
		perUnit[r] = 1 / (float64(max(free, 0)) + 0.5)
	}
	best, bestGain, bestShare, kept := -1, 0.0, 1.0, 0
	for _, s := range g.candidates {
		shape := &g.shapes[s]
		// Most of the search's time is spent here. Positive floats sort as their bits do, which needs no branch.
		bits := math.Float64bits(1e-9)
		for r, request := range shape.requests[:len(perUnit)] {
			bits = max(bits, math.Float64bits(float64(request)*perUnit[r]))
		}
		share := math.Float64frombits(bits)
		if share > 1 {
			continue
		}
		awkward := share
		if len(shape.caps) > 0 {
			awkward = 1
		}
		if gain := g.values[s] * (1 + g.bias*awkward); gain*bestShare > bestGain*share {
			best, bestGain, bestShare = kept, gain, share
		}
		g.candidates[kept] = s
		kept++
	}
	g.candidates = g.candidates[:kept]
	return best
}

func (g *greedy) yield(p placement) float64 {
	return worth(p.batches, g.values) / (float64(g.offerings[p.offering].price) + minAsk)
}

func (g *greedy) correctValues(placements []placement) {
	pods, cost := make([]float64, len(g.shapes)), make([]float64, len(g.shapes))
	const maxRise = 2
	for _, s := range g.shapesLeft {
		pods[s], cost[s] = float64(g.left[s]), maxRise*float64(g.left[s])
	}
	for _, p := range placements {
		rise := 1.0
		if p.node == nil {
			rise = min(max(1/g.yield(p), 0.9), maxRise)
		}
		for _, b := range p.batches {
			pods[b.shape] += float64(b.count)
			cost[b.shape] += rise * float64(b.count)
		}
	}
	for _, s := range g.shapesLeft {
		g.values[s] *= 1 + correction*(cost[s]/pods[s]-1)
	}
}

func worth(batches []batch, values []float64) float64 {
	sum := 0.0
	for _, b := range batches {
		sum += values[b.shape] * float64(b.count)
	}
	return sum
}
