package packing

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/ebbtide-k8s/ebbtide/test/ec2types"
)

const (
	gpus    = 3
	volumes = 4
)

// largeCatalog varies the real types into 300, each on demand and as spot in three zones, and a few also reserved. It
// says which offerings are spot, and which of another architecture.
func largeCatalog(r *rand.Rand) (p Problem, spot, arm []bool) {
	actual := ec2types.All()
	for i := range 300 {
		t, variant := actual[i%len(actual)], i/len(actual)
		allocatable := Resources{t.MilliCPU, t.MemoryMiB * int64(100+3*variant) / 100, t.Pods, 0, 26}
		price := t.USDPerHour * 1e6 * (0.95 + 0.15*r.Float64())
		if variant == 4 {
			allocatable[gpus] = 1 + t.VCPU/16
			price += 500_000 * float64(allocatable[gpus])
		}
		p.Types = append(p.Types, InstanceType{allocatable, daemonSets})
		for _, zone := range zones {
			p.Offerings = append(p.Offerings, offer(i, zone, Price(price), Unlimited), offer(i, zone, Price(price*(0.35+0.3*r.Float64())), Unlimited))
			spot, arm = append(spot, false, true), append(arm, variant == 1, variant == 1)
		}
		if i%50 == 25 {
			p.Offerings, spot, arm = append(p.Offerings, offer(i, zones[i%3], 0, 10)), append(spot, false), append(arm, variant == 1)
		}
	}
	return p, spot, arm
}

// addLargeShapes adds 500 shapes with every kind of rule.
func addLargeShapes(r *rand.Rand, p *Problem, spot, arm []bool) {
	for s := range 500 {
		requests := append(randomRequests(r), 0, 0)
		requests[0], requests[1] = requests[0]+10*r.Int64N(10), requests[1]+16*r.Int64N(16)
		onDemand, x86, zone := r.IntN(3) == 0, r.IntN(2) == 0, ""
		switch {
		case s%4 == 0:
			p.Spreads = append(p.Spreads, Spread{[]int{s}, zones, 1})
		case s%10 == 1:
			p.Caps = append(p.Caps, Cap{[]int{s}, 1 + r.IntN(2)})
		case s%10 == 3:
			requests[volumes], zone = 1, zones[r.IntN(3)]
		case s%50 == 5:
			p.Conflicts = append(p.Conflicts, [2]int{s, s + 1})
		case s%100 == 7:
			requests[gpus] = 1
		}
		p.Shapes = append(p.Shapes, Shape{requests, slices.DeleteFunc(indices(len(p.Offerings)), func(o int) bool {
			return onDemand && spot[o] || x86 && arm[o] || zone != "" && p.Offerings[o].Zone != zone
		})})
	}
}

// largeFleet has 30 random pods on each node, which is of a type that they nearly fill.
func largeFleet(nodes int) Problem {
	r := rand.New(rand.NewPCG(1, 0))
	p, spot, arm := largeCatalog(r)
	addLargeShapes(r, &p, spot, arm)
	spreadPods := newTable(len(p.Shapes), len(zones))
	for len(p.Nodes) < nodes {
		n := Node{Offering: r.IntN(len(p.Offerings)), Fixed: len(p.Nodes)%100 == 0}
		offering, zone := p.Offerings[n.Offering], len(p.Nodes)%len(zones)
		size := p.Types[offering.Type].Allocatable
		if offering.Zone != zones[zone] || offering.Available != Unlimited || size[0] < 15_000 || size[0] > 32_000 {
			continue
		}
		for tries := 0; len(n.Pods) < 30 && tries < 100; tries++ {
			if s := r.IntN(len(p.Shapes)); (s%4 != 0 || spreadPods[s][zone] == slices.Min(spreadPods[s])) && p.admits(n, s) {
				n.Pods = append(n.Pods, s)
				spreadPods[s][zone]++
			}
		}
		if len(n.Pods) == 30 {
			p.Nodes = append(p.Nodes, n)
			continue
		}
		for _, s := range n.Pods {
			spreadPods[s][zone]--
		}
	}
	return p
}

// BenchmarkLargeFleet searches 5,000 nodes and 150,000 pods. The memory is all that the process has taken from the
// system, which is no less than its peak.
func BenchmarkLargeFleet(b *testing.B) {
	fleet := largeFleet(5000)
	// The executor allows a step 50 nodes. Small types make this fleet grow: only without them does its budget shrink.
	for _, c := range []struct{ budget, nodes, minCPUs int }{{10, 50, 0}, {10, 5, 0}, {10, 50, 30}, {1, 50, 30}} {
		b.Run(fmt.Sprintf("budget=%d%%/MaxStepNodes=%d/minCPUs=%d", c.budget, c.nodes, c.minCPUs), func(b *testing.B) {
			p := fleet
			p.Pools, p.Offerings = []Pool{{Budget: percentOf(c.budget)}}, slices.Clone(p.Offerings)
			for i, o := range p.Offerings {
				if p.Types[o.Type].Allocatable[0] < 1000*int64(c.minCPUs) {
					p.Offerings[i].Available = 0
				}
			}
			limits := Limits{MaxStepNodes: c.nodes, MaxNodes: Unlimited}
			var plan Plan
			var err error
			for b.Loop() {
				if plan, err = Search(p, limits); err != nil {
					b.Fatal(err)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/(1<<20), "MiB")
			b.ReportMetric(percentAbove(plan.Current, plan.LowerBound), "%above-bound-before")
			b.ReportMetric(percentAbove(plan.Proposed, plan.LowerBound), "%above-bound")
			b.ReportMetric(float64(len(plan.Steps)), "steps")
			result, err := replay(p, limits, plan)
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(len(result.Nodes)), "nodes")
		})
	}
}
