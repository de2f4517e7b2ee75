package packing

import (
	"cmp"
	"slices"
)

const (
	maxExactNodes, maxExactPods = 8, 12
	maxGroupNodes               = 512
	// A round that saves less than this part of the fleet's price is not worth its moves, or the time for another.
	minRoundSaving = 0.001

	// A fleet's effort is this, over its pods times its offerings: the time of a round grows with both.
	effortBudget                                = 500_000
	maxShuffles, maxTrialPasses, maxFinalPasses = 32, 4, 32
)

// search holds what guides the choice of changes. All of it is the same for a fleet and for the result of its plan.
type search struct {
	*fleet
	values []float64
	// Smaller fleets get more groups of each size, and more passes over each group.
	shuffles, trialPasses, finalPasses int
	// exact says that the fleet is small enough to try every group and placement.
	exact bool
}

// change puts the pods of some nodes elsewhere, for less.
type change struct {
	remove     []*node
	placements []placement
	saving     Price
}

// incumbent is the cheapest packing so far. Until one is found, its price is the lowest that is too high.
type incumbent struct {
	placements []placement
	price      Price
	found      bool
}

func (i *incumbent) offer(placements []placement, price Price) {
	if price < i.price {
		*i = incumbent{slices.Clone(placements), price, true}
	}
}

func (m *model) effort() int { return effortBudget / (m.pods*len(m.unlimited) + 1) }

// improve runs a round for each size of group in turn, until all have failed on the same fleet.
func improve(f *fleet, values []float64) {
	effort := f.effort()
	s := search{
		fleet: f, values: values,
		shuffles: min(effort, maxShuffles), trialPasses: min(2+effort, maxTrialPasses), finalPasses: min(2+effort, maxFinalPasses),
	}
	sizes := []int{min(f.stepLimit.total, maxGroupNodes)}
	for _, size := range []int{128, 32, 8, 4, 3, 2, 1} {
		if size < sizes[0] && len(sizes) < 3+effort {
			sizes = append(sizes, size)
		}
	}
	for i, failed := 0, 0; sizes[0] > 0 && failed < len(sizes); i++ {
		if failed++; s.round(sizes[i%len(sizes)]) {
			failed = 0
		}
	}
}

// round tries groups of a size, and commits the best changes. It reports whether there were any.
func (s *search) round(size int) bool {
	nodes := s.ranked()
	removable := slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n.fixed })
	if s.exact = len(nodes) <= maxExactNodes && s.pods <= maxExactPods; s.exact {
		// The largest size's round covers the others.
		return size == min(s.stepLimit.total, maxGroupNodes) && s.commitBest(subsets(removable, size), nodes)
	}
	if size > 1 {
		// One pod with nowhere to go would fail its whole group.
		removable = slices.DeleteFunc(removable, func(n *node) bool {
			return slices.ContainsFunc(n.batches, func(b batch) bool { return s.shapes[b.shape].scarce })
		})
	}
	// The limits often rule out a group with a node that has received pods, so the others are also grouped apart.
	untouched := slices.DeleteFunc(slices.Clone(removable), func(n *node) bool { return n.received })
	return len(untouched) < len(removable) && s.commitBest(s.groups(untouched, size), nodes) ||
		s.commitBest(s.groups(removable, size), nodes)
}

// trial is a group that is likely to save, with the nodes whose spare room it may use.
type trial struct {
	group, receivers []*node
	merit            float64
}

// trials returns the groups to remove, best first, or none if they save too little together.
func (s *search) trials(groups [][]*node, nodes []*node) []trial {
	var trials []trial
	var total Price
	enough := Price(minRoundSaving * float64(s.price()))
	if s.exact {
		enough = 0
	}
	fixed, others := s.withRoom(nodes)
	for i, group := range groups {
		receivers := slices.Concat(window(fixed, i), window(others, i))
		if s.shuffles == 0 && !s.exact && total > enough {
			// These groups do not overlap and are ranked already, so a large fleet is spared packing them twice.
			trials = append(trials, trial{group, receivers, 0})
		} else if c := s.repack(group, receivers, s.trialPasses); c != nil {
			trials = append(trials, trial{group, receivers, s.merit(c)})
			total += c.saving
		}
	}
	if total <= enough {
		return nil
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(b.merit, a.merit) })
	return trials
}

func (s *search) commitBest(groups [][]*node, nodes []*node) bool {
	trials := s.trials(groups, nodes)
	// A node that receives pods is hard to remove afterwards, so those that could go are spared if possible.
	promising := map[*node]bool{}
	for _, t := range trials {
		for _, n := range t.group {
			promising[n] = true
		}
	}
	return !s.exact && s.commitTrials(trials, promising) || s.commitTrials(trials, nil)
}

// commitTrials packs each group again, since an earlier change may have used the same nodes or room.
func (s *search) commitTrials(trials []trial, spared map[*node]bool) (committed bool) {
	for _, t := range trials {
		receivers := slices.DeleteFunc(slices.Clone(t.receivers), func(n *node) bool { return spared[n] && !n.received })
		if c := s.repack(t.group, receivers, s.finalPasses); c != nil {
			s.commit(c)
			committed = true
		}
	}
	return committed
}

// merit is the saving or, where the plan may not remove every node, the saving for each pod moved.
func (s *search) merit(c *change) float64 {
	if s.maxRemoved >= s.given {
		return float64(c.saving)
	}
	pods := 0
	for _, n := range c.remove {
		pods += len(n.pods)
	}
	return float64(c.saving) / max(float64(pods), 0.5)
}

// repack returns the best change that it finds to remove a group within the limits, or nil.
func (s *search) repack(group, receivers []*node, passes int) *change {
	if _, _, ok := s.absorbed(group); !ok || s.limits.stopped() {
		return nil
	}
	receivers = slices.DeleteFunc(slices.Clone(receivers), func(n *node) bool { return n.gone || slices.Contains(group, n) })
	price := s.priceOf(group)
	minSaving := max(1, (price*Price(min(s.limits.MinSavingsPercent, 101))+99)/100)
	best := incumbent{price: price - minSaving + 1}
	b := newBacklog(s.fleet, group)
	packGreedily(b, receivers, s.values, passes, &best)
	if s.exact {
		packExactly(b, receivers, maxExactTries>>len(s.live()), &best)
	}
	if !best.found {
		return nil
	}
	return &change{group, best.placements, price - best.price}
}
