package packing

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
)

// maxReceivers is how many fixed nodes, and how many others, offer their spare room to one group.
const maxReceivers = 32

// ranked returns the nodes, those with the least value for their price first. Nodes that tie are interchangeable.
func (s *search) ranked() []*node {
	nodes, yield := s.live(), make([]float64, len(s.nodes))
	for _, n := range nodes {
		yield[n.id] = worth(n.batches, s.values) / (float64(s.offerings[n.offering].price) + minAsk)
	}
	slices.SortStableFunc(nodes, func(a, b *node) int {
		return cmp.Or(
			cmp.Compare(yield[a.id], yield[b.id]),
			cmp.Compare(a.offering, b.offering),
			slices.CompareFunc(a.batches, b.batches, func(a, b batch) int { return cmp.Or(a.shape-b.shape, a.count-b.count) }),
			falseFirst(a.fixed, b.fixed),
			falseFirst(a.received, b.received),
		)
	})
	return nodes
}

// groups cuts the nodes into groups of a size: as ranked, and then in other orders.
func (s *search) groups(nodes []*node, size int) [][]*node {
	var groups [][]*node
	seen := map[string]bool{}
	order := indices(len(nodes))
	random := rand.New(rand.NewPCG(0, uint64(size)))
	for i := range 1 + s.shuffles {
		// Spread pods mostly stay in their zones, so nodes of one zone have more to gain from each other.
		if i%2 == 1 {
			slices.SortStableFunc(order, func(a, b int) int {
				return s.offerings[nodes[a].offering].zone - s.offerings[nodes[b].offering].zone
			})
		}
		for _, chunk := range s.cut(nodes, order, size) {
			chunk = distinct(chunk)
			if key := fmt.Sprint(chunk); !seen[key] {
				seen[key] = true
				group := make([]*node, len(chunk))
				for i, at := range chunk {
					group[i] = nodes[at]
				}
				groups = append(groups, group)
			}
		}
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	}
	return groups
}

// cut puts each position of an order into the first chunk that has room for it, in size and in its pool's budget.
func (s *search) cut(nodes []*node, order []int, size int) [][]int {
	var chunks [][]int
	// By pool: the chunk that it is filling, and how many of its nodes that has.
	current, held := make([]int, len(s.pools)), make([]int, len(s.pools))
	for _, at := range order {
		pool := s.poolOf(nodes[at])
		for current[pool] < len(chunks) && (len(chunks[current[pool]]) == size || held[pool] == s.stepLimit.byPool[pool]) {
			current[pool], held[pool] = current[pool]+1, 0
		}
		if current[pool] == len(chunks) {
			chunks = append(chunks, nil)
		}
		chunks[current[pool]] = append(chunks[current[pool]], at)
		held[pool]++
	}
	return chunks
}

// withRoom returns the nodes that could take some pod, the best used first: those are the least likely to be removed.
func (s *search) withRoom(ranked []*node) (fixed, others []*node) {
	for _, n := range slices.Backward(ranked) {
		if !slices.ContainsFunc(s.shapes, func(shape shape) bool { return n.free.holds(shape.requests) }) {
			continue
		}
		if n.fixed {
			fixed = append(fixed, n)
		} else {
			others = append(others, n)
		}
	}
	return fixed, others
}

// window returns the nodes whose spare room a round's i-th group may use. In a large fleet, groups get different ones.
func window(nodes []*node, i int) []*node {
	if len(nodes) <= maxReceivers {
		return nodes
	}
	stride := (len(nodes) + maxReceivers - 1) / maxReceivers
	var chosen []*node
	for at := i % stride; at < len(nodes); at += stride {
		chosen = append(chosen, nodes[at])
	}
	return chosen
}

// subsets returns every group of up to size nodes, the smallest first.
func subsets(nodes []*node, size int) [][]*node {
	all := [][]*node{nil}
	for _, n := range nodes {
		for _, group := range all {
			if len(group) < size {
				all = append(all, append(slices.Clip(group), n))
			}
		}
	}
	slices.SortStableFunc(all, func(a, b []*node) int { return len(a) - len(b) })
	return all[1:]
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}
