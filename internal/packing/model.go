package packing

import (
	"cmp"
	"math"
	"slices"
)

// model is the part of a Problem that no plan changes, indexed for the search.
type model struct {
	resources int
	zones     map[string]int
	offerings []offering
	shapes    []shape
	spreads   []spread
	// pools is never empty.
	pools []Pool
	// launchable leaves out each offering to which an unlimited one is at least equal in every way. Cheapest first.
	launchable []int
	// unlimited is those of them that cannot run out.
	unlimited []int
	pods      int
}

type offering struct {
	room      Resources
	price     Price
	zone      int
	available int
	admits    []bool // by shape
	pool      int
	// usage has an amount for each of the pool's limits, or is nil if none of them counts this offering.
	usage Resources
}

type shape struct {
	requests  Resources
	pods      int
	caps      []Cap
	conflicts []int
	spreads   []int
	// scarce says that no unlimited offering holds such a pod.
	scarce bool
}

type spread struct {
	shapes, zones []int
	maxSkew       int
}

// batch is some pods of one shape.
type batch struct{ shape, count int }

func newModel(p Problem) *model {
	m := &model{zones: map[string]int{}, pools: p.Pools}
	if len(m.pools) == 0 {
		m.pools = []Pool{{}}
	}
	for _, t := range p.Types {
		m.resources = max(m.resources, len(t.Allocatable), len(t.Overhead))
	}
	for _, s := range p.Shapes {
		m.resources = max(m.resources, len(s.Requests))
	}
	for _, o := range p.Offerings {
		room := m.padded(p.Types[o.Type].Allocatable)
		room.add(p.Types[o.Type].Overhead, -1)
		m.offerings = append(m.offerings, offering{
			room: room, price: o.Price, zone: m.zone(o.Zone), available: o.Available, admits: make([]bool, len(p.Shapes)),
			pool: o.Pool, usage: m.pools[o.Pool].counted(o.Usage),
		})
	}
	for i, s := range p.Shapes {
		m.shapes = append(m.shapes, shape{requests: m.padded(s.Requests)})
		for _, o := range s.Offerings {
			m.offerings[o].admits[i] = true
		}
	}
	for _, n := range p.Nodes {
		m.pods += len(n.Pods)
		for _, s := range n.Pods {
			m.shapes[s].pods++
		}
	}
	m.addNodeRules(p.Caps, p.Conflicts)
	for _, s := range p.Spreads {
		m.addSpread(s)
	}
	m.findLaunchable()
	return m
}

func (m *model) padded(r Resources) Resources {
	return append(slices.Clone(r), make(Resources, m.resources-len(r))...)
}

func (m *model) zone(name string) int {
	if _, ok := m.zones[name]; !ok {
		m.zones[name] = len(m.zones)
	}
	return m.zones[name]
}

func (m *model) addNodeRules(caps []Cap, conflicts [][2]int) {
	for _, c := range caps {
		c.Shapes = distinct(c.Shapes)
		for _, s := range c.Shapes {
			m.shapes[s].caps = append(m.shapes[s].caps, c)
		}
	}
	for _, c := range conflicts {
		a, b := &m.shapes[c[0]], &m.shapes[c[1]]
		if a == b {
			a.caps = append(a.caps, Cap{Shapes: []int{c[0]}, Max: 1})
		} else {
			a.conflicts, b.conflicts = append(a.conflicts, c[1]), append(b.conflicts, c[0])
		}
	}
}

func (m *model) addSpread(s Spread) {
	added := spread{shapes: distinct(s.Shapes), maxSkew: min(s.MaxSkew, m.pods+1)}
	for _, name := range distinct(s.Zones) {
		added.zones = append(added.zones, m.zone(name))
	}
	for _, i := range added.shapes {
		m.shapes[i].spreads = append(m.shapes[i].spreads, len(m.spreads))
		for _, o := range m.offerings {
			o.admits[i] = o.admits[i] && slices.Contains(added.zones, o.zone)
		}
	}
	m.spreads = append(m.spreads, added)
}

func (m *model) findLaunchable() {
	byPrice := indices(len(m.offerings))
	slices.SortStableFunc(byPrice, func(a, b int) int { return cmp.Compare(m.offerings[a].price, m.offerings[b].price) })
	for _, o := range byPrice {
		if slices.ContainsFunc(m.unlimited, func(u int) bool { return m.offerings[u].covers(&m.offerings[o]) }) {
			continue
		}
		m.launchable = append(m.launchable, o)
		if m.offerings[o].available == Unlimited {
			m.unlimited = append(m.unlimited, o)
		}
	}
	none := make([]int, len(m.shapes))
	for s := range m.shapes {
		m.shapes[s].scarce = !slices.ContainsFunc(m.unlimited, func(o int) bool { return m.fit(s, o, m.offerings[o].room, none) > 0 })
	}
}

// covers reports whether o holds whatever other does, and may be launched whenever other may.
func (o *offering) covers(other *offering) bool {
	if o.zone != other.zone || !o.room.holds(other.room) {
		return false
	}
	if o.usage != nil && (o.pool != other.pool || other.usage == nil || !other.usage.holds(o.usage)) {
		return false
	}
	for s, admitted := range other.admits {
		if admitted && !o.admits[s] {
			return false
		}
	}
	return true
}

// fit returns how many more pods of a shape a node may take, given its free resources and its pods by shape.
func (m *model) fit(s, offering int, free Resources, held []int) int {
	if !m.offerings[offering].admits[s] {
		return 0
	}
	shape := &m.shapes[s]
	for _, other := range shape.conflicts {
		if held[other] > 0 {
			return 0
		}
	}
	n := int64(shape.pods)
	for _, c := range shape.caps {
		left := c.Max
		for _, other := range c.Shapes {
			left -= held[other]
		}
		n = min(n, int64(left))
	}
	for r, request := range shape.requests {
		if request > 0 {
			n = min(n, free[r]/request)
		}
	}
	return int(max(n, 0))
}

// skew takes the spread's pods by zone.
func (s *spread) skew(pods []int) int {
	least, most := math.MaxInt, 0
	for _, z := range s.zones {
		least, most = min(least, pods[z]), max(most, pods[z])
	}
	return most - least
}

// shortfall returns how many more pods it takes to bring the skew down to the given one.
func (s *spread) shortfall(pods []int, skew int) int {
	most, short := 0, 0
	for _, z := range s.zones {
		most = max(most, pods[z])
	}
	for _, z := range s.zones {
		short += max(0, most-skew-pods[z])
	}
	return short
}

func (r Resources) add(other Resources, times int) {
	for i, amount := range other {
		r[i] += amount * int64(times)
	}
}

func (r Resources) holds(other Resources) bool {
	for i, amount := range other {
		if amount > max(r[i], 0) {
			return false
		}
	}
	return true
}

func distinct[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
