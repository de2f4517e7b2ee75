package packing

import "slices"

// step is one or more changes, to be carried out as one.
type step struct {
	// nodes has those that it removes and those that it launches, some of which a later change has dropped.
	nodes   []*node
	removes []int // by pool
	saving  Price
	// sealed says that a later step relies on this one, which can therefore neither change nor be put off.
	sealed bool
}

// absorbed returns the steps that must become one with the removal of a group, so that no pod moves twice, and how many
// nodes of each pool that step would remove. It reports false if there can be no such step.
func (f *fleet) absorbed(group []*node) (steps []*step, removes []int, ok bool) {
	removes, removed := make([]int, len(f.pools)), f.removed
	for _, n := range group {
		if n.gone || n.settled {
			return nil, nil, false
		}
		if !f.launched(n) {
			removes[f.poolOf(n)]++
			removed++
		}
		owners := []*step{n.step}
		for _, p := range n.pods {
			owners = append(owners, f.nodes[p.node].step)
		}
		for _, s := range owners {
			if s != nil && !slices.Contains(steps, s) {
				steps = append(steps, s)
			}
		}
	}
	if removed > f.maxRemoved {
		return nil, nil, false
	}
	for _, s := range steps {
		if s.sealed {
			return nil, nil, false
		}
		removes = sum(removes, s.removes)
	}
	return steps, removes, f.stepLimit.allows(removes)
}

// commit applies a change whose group absorbed accepts, and makes it the last step.
func (f *fleet) commit(c *change) {
	absorbed, removes, _ := f.absorbed(c.remove)
	merged := &step{removes: removes, saving: c.saving}
	for _, n := range c.remove {
		if !f.launched(n) {
			merged.nodes = append(merged.nodes, n)
			f.removed++
		}
	}
	var needed []*step
	for _, p := range c.placements {
		if p.node != nil {
			needed = append(needed, p.node.step)
		}
	}
	before := cloneTable(f.spreadPods)
	merged.nodes = append(merged.nodes, f.apply(c)...)
	for i := range f.spreads {
		if !slices.Equal(before[i], f.spreadPods[i]) {
			needed, f.lastShift[i] = append(needed, f.lastShift[i]), merged
		}
	}
	// Absorbing a step that this one needs leaves both open to further changes, which sealing it does not.
	for _, s := range needed {
		switch {
		case s == nil || slices.Contains(absorbed, s):
		case !s.sealed && f.stepLimit.allows(sum(merged.removes, s.removes)):
			absorbed = append(absorbed, s)
			merged.removes = sum(merged.removes, s.removes)
		default:
			s.sealed = true
		}
	}
	f.replaceSteps(absorbed, merged)
}

func (f *fleet) replaceSteps(absorbed []*step, merged *step) {
	for _, s := range absorbed {
		merged.nodes = append(merged.nodes, s.nodes...)
		merged.saving += s.saving
	}
	for _, n := range merged.nodes {
		n.step = merged
	}
	for i, s := range f.lastShift {
		if slices.Contains(absorbed, s) {
			f.lastShift[i] = merged
		}
	}
	f.steps = append(slices.DeleteFunc(f.steps, func(s *step) bool { return slices.Contains(absorbed, s) }), merged)
}

func sum(a, b []int) []int {
	total := slices.Clone(a)
	for i, count := range b {
		total[i] += count
	}
	return total
}
