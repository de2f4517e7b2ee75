package packing

import (
	"cmp"
	"slices"
)

// draft is a step whose moves still refer to the fleet's nodes.
type draft struct {
	moves             []Move
	saving            Price
	removed, launched []*node
	shifts            []shift
}

// shift is a pod of a spread that changes zone.
type shift struct{ spread, from, to int }

// drafts returns the stage's steps.
func (f *fleet) drafts() []*draft {
	var drafts []*draft
	of := map[*step]*draft{}
	for _, s := range f.steps {
		of[s] = &draft{saving: s.saving}
		drafts = append(drafts, of[s])
	}
	for _, n := range f.nodes {
		switch d := of[n.step]; {
		case d == nil:
		case !f.launched(n):
			d.removed = append(d.removed, n)
		case !n.gone:
			d.launched = append(d.launched, n)
		}
		for _, p := range n.pods {
			d := of[f.nodes[p.node].step]
			if d == nil {
				continue
			}
			d.moves = append(d.moves, Move{p.node, p.index, n.id})
			if from, to := f.offerings[f.nodes[p.node].offering].zone, f.offerings[n.offering].zone; from != to {
				for _, spread := range f.shapes[p.shape].spreads {
					d.shifts = append(d.shifts, shift{spread, from, to})
				}
			}
		}
	}
	return drafts
}

// needs reports whether d moves a pod to a node that other launches.
func (d *draft) needs(other *draft) bool {
	return slices.ContainsFunc(other.launched, func(n *node) bool {
		return slices.ContainsFunc(d.moves, func(m Move) bool { return m.To == n.id })
	})
}

// numbered turns drafts into Steps, whose new nodes are numbered in their order.
func (f *fleet) numbered(drafts []*draft) []Step {
	numbers, next := indices(len(f.nodes)), f.given
	var steps []Step
	for _, d := range drafts {
		step := Step{Saving: d.saving}
		for _, n := range d.removed {
			step.Remove = append(step.Remove, n.id)
		}
		for _, n := range d.launched {
			step.Launch, numbers[n.id] = append(step.Launch, n.offering), next
			next++
		}
		for _, m := range d.moves {
			step.Moves = append(step.Moves, Move{m.From, m.Pod, numbers[m.To]})
		}
		slices.SortFunc(step.Moves, func(a, b Move) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Pod, b.Pod)) })
		steps = append(steps, step)
	}
	return steps
}

// ledger is what decides, after some steps, whether another may come next.
type ledger struct {
	*model
	canary, steps int
	nodes         []int // by pool
	headroom      headroom
	spreadPods    [][]int
	maxSkew       []int // by spread
}

func newLedger(f *fleet) *ledger {
	l := &ledger{
		model: f.model, canary: cmp.Or(f.limits.Canary, Unlimited),
		nodes: f.nodesByPool(f.live()), headroom: f.headroomOf(f.live()), spreadPods: cloneTable(f.spreadPods),
	}
	for i := range f.spreads {
		l.maxSkew = append(l.maxSkew, f.allowedSkew(i))
	}
	return l
}

// record adds a step if sign is 1, and takes it back if it is -1.
func (l *ledger) record(d *draft, sign int) {
	l.steps += sign
	for _, s := range d.shifts {
		l.spreadPods[s.spread][s.from] -= sign
		l.spreadPods[s.spread][s.to] += sign
	}
	l.count(d.removed, -sign)
	l.count(d.launched, sign)
}

func (l *ledger) count(nodes []*node, sign int) {
	for _, n := range nodes {
		l.nodes[l.poolOf(n)] += sign
		l.headroom.use(&l.offerings[n.offering], sign)
	}
}

func (l *ledger) allows(d *draft) bool {
	return (l.steps > 0 || len(d.removed) <= l.canary) && l.keepsPools(d) && l.keepsSpreads(d)
}

func (l *ledger) keepsPools(d *draft) bool {
	for pool, removed := range l.nodesByPool(d.removed) {
		if removed > 0 && removed > l.pools[pool].budget(l.nodes[pool]) {
			return false
		}
	}
	left := l.headroom.usable()
	for _, n := range d.removed {
		left.use(&l.offerings[n.offering], -1)
	}
	for _, n := range d.launched {
		o := &l.offerings[n.offering]
		if !left[o.pool].holds(o.usage) {
			return false
		}
		left.use(o, 1)
	}
	return true
}

func (l *ledger) keepsSpreads(d *draft) bool {
	l.record(d, 1)
	defer l.record(d, -1)
	return !slices.ContainsFunc(d.shifts, func(s shift) bool {
		return l.spreads[s.spread].skew(l.spreadPods[s.spread]) > l.maxSkew[s.spread]
	})
}

// sortByYield swaps neighbours for as long as the later one saves more for each pod moved, and both are allowed in the
// other order. It leaves the ledger as it was.
func (l *ledger) sortByYield(drafts []*draft, allowed func(*draft) bool) {
	canSwap := func(a, b *draft) bool {
		if b.needs(a) || !allowed(b) {
			return false
		}
		l.record(b, 1)
		defer l.record(b, -1)
		return allowed(a)
	}
	// The ledger has the steps before drafts[i].
	i := 0
	for i+1 < len(drafts) {
		a, b := drafts[i], drafts[i+1]
		if float64(b.saving)*float64(len(a.moves)) <= float64(a.saving)*float64(len(b.moves)) || !canSwap(a, b) {
			l.record(a, 1)
			i++
			continue
		}
		drafts[i], drafts[i+1] = b, a
		if i > 0 {
			i--
			l.record(drafts[i], -1)
		}
	}
	for _, d := range drafts[:i] {
		l.record(d, -1)
	}
}
