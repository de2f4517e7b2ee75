package packing

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ebbtide-k8s/ebbtide/test/ec2types"
)

// daemonSets is millicores, MiB and pods.
var daemonSets = Resources{200, 256, 3}

// stock models how Karpenter and kube-scheduler build a fleet, on one on-demand pool of types up to 16 vCPUs.
type stock struct{ Problem }

// consolidatedFleet lets 40 services arrive one by one, and consolidates until nothing changes.
func consolidatedFleet(seed uint64) Problem {
	var k stock
	for _, t := range ec2types.All() {
		if t.VCPU <= 16 {
			k.Types = append(k.Types, InstanceType{Resources{t.MilliCPU, t.MemoryMiB, t.Pods}, daemonSets})
			for _, zone := range zones {
				k.Offerings = append(k.Offerings, offer(len(k.Types)-1, zone, Price(math.Round(t.USDPerHour*1e6)), Unlimited))
			}
		}
	}
	slices.SortStableFunc(k.Offerings, func(a, b Offering) int { return cmp.Compare(a.Price, b.Price) })
	r := rand.New(rand.NewPCG(seed, 0))
	for s := range 40 {
		k.Shapes = append(k.Shapes, Shape{randomRequests(r), indices(len(k.Offerings))})
		if s%4 == 0 {
			k.Spreads = append(k.Spreads, Spread{[]int{s}, zones, 1})
		}
		k.Nodes = k.schedule(k.Nodes, slices.Repeat([]int{s}, 1+r.IntN(14)))
	}
	for k.consolidate() {
		continue
	}
	return k.Problem
}

func randomRequests(r *rand.Rand) Resources {
	cpu := []int64{100, 250, 250, 500, 500, 1000, 1500, 2000}[r.IntN(8)]
	return Resources{cpu, cpu * []int64{1, 2, 2, 4, 4, 8}[r.IntN(6)] * 1024 / 1000, 1}
}

// schedule puts each pod, the largest first, on the first node with room. A new node grows while any type still holds
// its pods, and is priced afterwards.
func (k *stock) schedule(existing []Node, pods []int) []Node {
	nodes := cloneNodes(existing)
	slices.SortStableFunc(pods, func(a, b int) int { return slices.Compare(k.Shapes[b].Requests, k.Shapes[a].Requests) })
	for _, s := range pods {
		open := k.openZones(nodes, s)
		for i := 0; ; i++ {
			if i == len(nodes) {
				zone := open[len(nodes)%len(open)]
				nodes = append(nodes, Node{Offering: slices.IndexFunc(k.Offerings, func(o Offering) bool { return o.Zone == zone })})
			}
			n := &nodes[i]
			if slices.Contains(open, k.Offerings[n.Offering].Zone) && (k.admits(*n, s) || i >= len(existing) && k.grow(n, s)) {
				n.Pods = append(n.Pods, s)
				break
			}
		}
	}
	return nodes
}

func (k *stock) grow(n *Node, shape int) bool {
	for o := n.Offering; o < len(k.Offerings); o++ {
		if k.Offerings[o].Zone == k.Offerings[n.Offering].Zone && k.admits(Node{Offering: o, Pods: n.Pods}, shape) {
			n.Offering = o
			return true
		}
	}
	return false
}

func (k *stock) openZones(nodes []Node, shape int) []string {
	for _, s := range k.Spreads {
		if s.Shapes[0] == shape {
			pods := k.podsByZone(nodes)
			least := min(pods["a"][shape], pods["b"][shape], pods["c"][shape])
			return slices.DeleteFunc(slices.Clone(zones), func(zone string) bool { return pods[zone][shape] > least })
		}
	}
	return zones
}

// consolidate replaces the nodes with the fewest pods, or else any one node, with at most one that is cheaper.
func (k *stock) consolidate() bool {
	slices.SortStableFunc(k.Nodes, func(a, b Node) int { return len(a.Pods) - len(b.Pods) })
	without := func(from, to int) []Node {
		var pods []int
		for _, n := range k.Nodes[from:to] {
			pods = append(pods, n.Pods...)
		}
		rest := slices.Concat(k.Nodes[:from], k.Nodes[to:])
		if nodes := k.schedule(rest, pods); len(nodes) <= len(rest)+1 && k.priceOf(nodes) < k.priceOf(k.Nodes) {
			return nodes
		}
		return nil
	}
	var best []Node
	for low, high := 2, len(k.Nodes); low <= high; {
		middle := (low + high) / 2
		if nodes := without(0, middle); nodes != nil {
			best, low = nodes, middle+1
		} else {
			high = middle - 1
		}
	}
	for i := 0; best == nil && i < len(k.Nodes); i++ {
		best = without(i, i+1)
	}
	if best != nil {
		k.Nodes = best
	}
	return best != nil
}

func percentAbove(price, bound Price) float64 { return 100 * float64(price-bound) / float64(bound) }

// stockFleets returns the first fleets that are as far above the bound as real ones were measured to be, 8 to 15%.
func stockFleets(t testing.TB, count int) []Problem {
	var fleets []Problem
	for seed := uint64(1); len(fleets) < count; seed++ {
		if seed > 10*uint64(count) {
			t.Fatalf("only %d of %d fleets are 8 to 15%% above the bound", len(fleets), seed-1)
		}
		p := consolidatedFleet(seed)
		plan, _ := mustSearch(t, p, Limits{})
		gap := percentAbove(plan.Current, plan.LowerBound)
		if gap >= 8 && gap <= 15 {
			fleets = append(fleets, p)
		}
	}
	return fleets
}

// gapClosed returns the mean, in percent, once stock has consolidated each result. The budget is a percentage of the
// nodes that there are before each step.
func gapClosed(t testing.TB, fleets []Problem, budget int) float64 {
	closed := 0.0
	for _, p := range fleets {
		p.Pools = []Pool{{Budget: percentOf(budget)}}
		plan, result := mustSearch(t, p, noLimits)
		k := stock{result}
		for k.consolidate() {
			continue
		}
		closed += 100 * float64(plan.Current-k.priceOf(k.Nodes)) / float64(plan.Current-plan.LowerBound)
		t.Logf("%d nodes, %.1f%% above the bound; after %d steps, %d nodes, %.1f%%; once stock rests, %.1f%%",
			len(p.Nodes), percentAbove(plan.Current, plan.LowerBound), len(plan.Steps),
			len(result.Nodes), percentAbove(plan.Proposed, plan.LowerBound), percentAbove(k.priceOf(k.Nodes), plan.LowerBound))
	}
	return closed / float64(len(fleets))
}

func TestStepsWithinStocksDefaultBudgetCloseHalfOfTheGap(t *testing.T) {
	if testing.Short() {
		t.Skip("takes too long under the race detector")
	}
	if closed := gapClosed(t, stockFleets(t, 5), 10); closed < 50 {
		t.Errorf("closed %.1f%% of the gap", closed)
	}
}

func BenchmarkStockFleets(b *testing.B) {
	fleets := stockFleets(b, 20)
	for _, budget := range []int{1, 5, 10, 20, 100} {
		b.Run(fmt.Sprintf("budget=%d%%", budget), func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(gapClosed(b, fleets, budget), "%gap-closed")
			}
		})
	}
}
