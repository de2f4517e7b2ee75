package packing

import "slices"

// counted returns the part of a node's usage that the pool limits, or nil if there is none.
func (p Pool) counted(usage Resources) Resources {
	var counted Resources
	for r, amount := range usage {
		if r < len(p.Limits) && p.Limits[r] != Unlimited && amount > 0 {
			if counted == nil {
				counted = make(Resources, len(p.Limits))
			}
			counted[r] = amount
		}
	}
	return counted
}

func (p Pool) budget(nodes int) int {
	if p.Budget == nil {
		return Unlimited
	}
	return max(p.Budget(nodes), 1)
}

func (m *model) poolOf(n *node) int { return m.offerings[n.offering].pool }

func (m *model) nodesByPool(nodes []*node) []int {
	counts := make([]int, len(m.pools))
	for _, n := range nodes {
		counts[m.poolOf(n)]++
	}
	return counts
}

// headroom is, for each pool, what is left under its limits. It is negative where a limit is exceeded.
type headroom []Resources

func (m *model) headroomOf(nodes []*node) headroom {
	var h headroom
	for _, p := range m.pools {
		h = append(h, slices.Clone(p.Limits))
	}
	for _, n := range nodes {
		h.use(&m.offerings[n.offering], 1)
	}
	return h
}

func (h headroom) use(o *offering, nodes int) { h[o.pool].add(o.usage, -nodes) }

// usable returns a copy in which an exceeded limit has no room, so that nodes may be replaced but not added.
func (h headroom) usable() headroom {
	usable := make(headroom, len(h))
	for pool, left := range h {
		for _, amount := range left {
			usable[pool] = append(usable[pool], max(amount, 0))
		}
	}
	return usable
}

// lowerTo leaves no more room than other has.
func (h headroom) lowerTo(other headroom) {
	for pool, left := range other {
		for r, amount := range left {
			h[pool][r] = min(h[pool][r], amount)
		}
	}
}

// stepLimit is how many nodes one step may remove.
type stepLimit struct {
	total  int
	byPool []int
}

// allows takes the nodes by pool.
func (l stepLimit) allows(nodes []int) bool {
	total := 0
	for pool, count := range nodes {
		if total += count; count > l.byPool[pool] {
			return false
		}
	}
	return total <= l.total
}
