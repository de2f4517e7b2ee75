package packing

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

// The offerings of cpuProblem.
const (
	small = iota
	medium
	large
)

// cpuProblem has types of 2, 4 and 8 CPUs at the given prices. Shape n requests n CPUs and may run anywhere.
func cpuProblem(prices [3]Price, nodes ...Node) Problem {
	p := Problem{Nodes: nodes}
	for i, price := range prices {
		p.Types = append(p.Types, InstanceType{Allocatable: Resources{2 << i}})
		p.Offerings = append(p.Offerings, offer(i, "a", price, Unlimited))
	}
	for cpus := range int64(9) {
		p.Shapes = append(p.Shapes, Shape{Resources{cpus}, []int{small, medium, large}})
	}
	return p
}

func offer(instanceType int, zone string, price Price, available int) Offering {
	return Offering{Type: instanceType, Zone: zone, Price: price, Available: available}
}

// percentOf is a budget that rounds up, as stock's does.
func percentOf(percent int) func(int) int {
	return func(nodes int) int { return (nodes*percent + 99) / 100 }
}

func on(offering int, pods ...int) Node { return Node{Offering: offering, Pods: pods} }

// addOffering lets every shape run on it.
func addOffering(p *Problem, o Offering) {
	for i := range p.Shapes {
		p.Shapes[i].Offerings = append(p.Shapes[i].Offerings, len(p.Offerings))
	}
	p.Offerings = append(p.Offerings, o)
}

func TestPricesAndBounds(t *testing.T) {
	linear, bulk := [3]Price{20, 40, 80}, [3]Price{30, 45, 80}
	for name, c := range map[string]struct {
		problem         Problem
		edit            func(*Problem)
		proposed, bound Price
	}{
		"no nodes":         {problem: cpuProblem(linear)},
		"an empty node":    {problem: cpuProblem(linear, on(large))},
		"a node is split":  {problem: cpuProblem(linear, on(large, 4, 2)), proposed: 60, bound: 60},
		"three become two": {problem: cpuProblem(linear, on(large, 5, 1), on(large, 5), on(large, 3, 2)), proposed: 160, bound: 160},
		"DaemonSets make small nodes dear": {
			problem: cpuProblem(linear, slices.Repeat([]Node{on(small, 1)}, 7)...),
			edit: func(p *Problem) {
				for i := range p.Types {
					p.Types[i].Overhead = Resources{1}
				}
			},
			proposed: 80, bound: 80,
		},
		"a cap keeps pods apart": {
			problem:  cpuProblem(bulk, on(medium, 1), on(medium, 1), on(medium, 1)),
			edit:     func(p *Problem) { p.Caps = []Cap{{[]int{1}, 1}} },
			proposed: 90, bound: 90,
		},
		"a fixed node's room is used": {
			problem:  cpuProblem(linear, Node{Offering: large, Pods: []int{1}, Fixed: true}, on(medium, 4)),
			proposed: 80, bound: 80,
		},
		"a settled node stays, but not in the bound": {
			problem:  cpuProblem(linear, Node{Offering: large, Pods: []int{2}, Settled: true}),
			proposed: 80, bound: 20,
		},
		"a reservation is used until it runs out": {
			problem:  cpuProblem(linear, on(medium, 4), on(medium, 4), on(medium, 4)),
			edit:     func(p *Problem) { addOffering(p, offer(medium, "a", 0, 2)) },
			proposed: 40, bound: 40,
		},
		"a spread keeps a pod in the dear zone": {
			problem: cpuProblem(linear, on(medium, 2), on(3, 2)),
			edit: func(p *Problem) {
				addOffering(p, offer(small, "b", 50, Unlimited))
				p.Spreads = []Spread{{[]int{2}, []string{"a", "b"}, 1}}
			},
			proposed: 70, bound: 70,
		},
		"a limit keeps the type that a cheaper one would cover": {
			problem: cpuProblem([3]Price{30, 25, 80}, on(large, 2)),
			edit: func(p *Problem) {
				p.Offerings[medium].Usage, p.Offerings[small].Usage = Resources{9, 4}, Resources{9, 2}
				p.Pools = []Pool{{Limits: Resources{Unlimited, 3}}}
			},
			proposed: 30, bound: 25,
		},
		"a limit that is missing bounds nothing": {
			problem: cpuProblem(linear, on(large, 2)),
			edit: func(p *Problem) {
				p.Offerings[small].Usage, p.Pools = Resources{1, 2}, []Pool{{Limits: Resources{1}}}
			},
			proposed: 20, bound: 20,
		},
		"an overfull node may stay": {problem: cpuProblem(linear, on(small, 2, 2, 2)), proposed: 20, bound: 20},
	} {
		t.Run(name, func(t *testing.T) {
			if c.edit != nil {
				c.edit(&c.problem)
			}
			if plan, _ := mustSearch(t, c.problem, noLimits); plan.Proposed != c.proposed || plan.LowerBound != c.bound {
				t.Errorf("want %d and a bound of %d, got %+v", c.proposed, c.bound, plan)
			}
		})
	}
}

func TestASmallFleetReachesAnOptimumThatGreedMisses(t *testing.T) {
	p := cpuProblem([3]Price{23, 41, 80}, on(large, 5, 1), on(large, 3, 1), on(large, 4, 3))
	p.Conflicts = [][2]int{{1, 1}}
	if plan, _ := mustSearch(t, p, noLimits); plan.Proposed != optimum(p) {
		t.Errorf("want %d, got %+v", optimum(p), plan)
	}
}

func TestLimitsKeepTheStepsThatSaveMostPerPod(t *testing.T) {
	// The nodes can save 40 with four pods, 20 with one, and 60 with two.
	p := cpuProblem([3]Price{20, 40, 80}, on(large, 1, 1, 1, 1), on(medium, 2), on(large, 1, 1))
	p.Conflicts = [][2]int{{1, 2}}
	p.Offerings[large].Available = 0
	p.Shapes[1].Offerings = []int{small, medium}
	for name, c := range map[string]struct {
		limits  Limits
		removed []int
	}{
		"one at a time": {Limits{MaxStepNodes: 1, MaxNodes: Unlimited}, []int{2, 1, 0}},
		"two nodes":     {Limits{MaxStepNodes: 1, MaxNodes: 2}, []int{2, 1}},
		"exactly 75%":   {Limits{MaxStepNodes: 1, MaxNodes: Unlimited, MinSavingsPercent: 75}, []int{2}},
		"76%":           {Limits{MaxStepNodes: 1, MaxNodes: Unlimited, MinSavingsPercent: 76}, nil},
		"no budget":     {Limits{MaxStepNodes: 0, MaxNodes: Unlimited}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			plan, _ := mustSearch(t, p, c.limits)
			var removed []int
			for _, step := range plan.Steps {
				removed = append(removed, step.Remove...)
			}
			if !slices.Equal(removed, c.removed) {
				t.Errorf("removed %v, want %v", removed, c.removed)
			}
		})
	}
}

func TestStepsFollowTheBudgets(t *testing.T) {
	// Any two of these nodes can become one, and no node saves anything alone.
	pairs := func(nodes int) Problem {
		p := cpuProblem([3]Price{90, 70, 80}, slices.Repeat([]Node{on(medium, 4)}, nodes)...)
		p.Pools = []Pool{{Budget: percentOf(25)}}
		return p
	}
	for name, c := range map[string]struct {
		nodes, canary int
		edit          func(*Problem)
		sizes         []int
	}{
		"a share shrinks with the pool": {nodes: 9, edit: func(p *Problem) { p.Pools[0].Budget = percentOf(34) }, sizes: []int{4, 2, 2}},
		"until no step fits":            {nodes: 6, sizes: []int{2, 2}},
		"fixed nodes count":             {nodes: 5, edit: func(p *Problem) { p.Nodes[0].Fixed = true }, sizes: []int{2}},
		"a canary goes first":           {nodes: 8, canary: 2, edit: func(p *Problem) { p.Pools = nil }, sizes: []int{2, 6}},
		"a canary that saves nothing":   {nodes: 8, canary: 1},
		"a tiny pool does not cap a large one": {nodes: 14, sizes: []int{15}, edit: func(p *Problem) {
			p.Pools = []Pool{{Budget: percentOf(100)}, {Budget: percentOf(10)}}
			p.Offerings[small].Pool = 1
			p.Nodes = append(p.Nodes, on(small, 0))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p, limits := pairs(c.nodes), noLimits
			if limits.Canary = c.canary; c.edit != nil {
				c.edit(&p)
			}
			plan, _ := mustSearch(t, p, limits)
			var sizes []int
			for _, step := range plan.Steps {
				sizes = append(sizes, len(step.Remove))
			}
			if !slices.Equal(sizes, c.sizes) {
				t.Errorf("the steps remove %v nodes, want %v", sizes, c.sizes)
			}
		})
	}
}

func TestPodsWithNowhereToGoKeepOnlyTheirOwnNode(t *testing.T) {
	// Only all five of the other nodes together can save anything.
	p := cpuProblem([3]Price{20, 90, 90}, append(slices.Repeat([]Node{on(small, 2)}, 5), on(small, append(make([]int, maxExactPods), 2)...))...)
	p.Types[large].Allocatable = Resources{10}
	p.Shapes[0].Offerings = nil
	if plan, _ := mustSearch(t, p, noLimits); plan.Proposed != 90+20 {
		t.Errorf("got %+v", plan)
	}
}

// Small fleets have few good plans, and would come out the same even by chance.
func TestTheSameInputGivesTheSamePlan(t *testing.T) {
	p, limits := consolidatedFleet(1), Limits{MaxStepNodes: 12, MaxNodes: 12}
	first, _ := mustSearch(t, p, limits)
	if second, _ := mustSearch(t, p, limits); len(first.Steps) == 0 || !reflect.DeepEqual(first, second) {
		t.Errorf("first %+v, then %+v", first, second)
	}
}

func TestAStoppedSearchTriesNothingMoreAndGivesNoPlan(t *testing.T) {
	p, limits, stop := consolidatedFleet(1), noLimits, make(chan struct{})
	limits.Stop = stop
	steps := func() int {
		m := newModel(p)
		return len(planInStages(newFleet(m, p.Nodes, limits), podValues(m)))
	}
	if steps() == 0 {
		t.Fatal("there is nothing to find")
	}
	close(stop)
	if found := steps(); found > 0 {
		t.Errorf("it went on to find %d steps", found)
	}
	if plan, err := Search(p, limits); err == nil {
		t.Errorf("got %+v, want an error", plan)
	}
}

func TestMalformedInputIsRefused(t *testing.T) {
	for want, edit := range map[string]func(*Problem, *Limits){
		"limits 0 has -1":                   func(_ *Problem, l *Limits) { l.MaxNodes = -1 },
		"limits 0 has -2":                   func(_ *Problem, l *Limits) { l.Canary = -2 },
		"offering 1 refers to pool 1, of 0": func(p *Problem, _ *Limits) { p.Offerings[1].Pool = 1 },
		"offering 1 has -3":                 func(p *Problem, _ *Limits) { p.Offerings[1].Usage = Resources{-3} },
		"pool 0 has -1":                     func(p *Problem, _ *Limits) { p.Pools = []Pool{{Limits: Resources{-1}}} },
		"type 1 has -1":                     func(p *Problem, _ *Limits) { p.Types[1].Overhead = Resources{-1} },
		"offering 2 refers to type 3":       func(p *Problem, _ *Limits) { p.Offerings[2].Type = 3 },
		"offering 0 has -5":                 func(p *Problem, _ *Limits) { p.Offerings[0].Price = -5 },
		"shape 4 refers to offering -1":     func(p *Problem, _ *Limits) { p.Shapes[4].Offerings[0] = -1 },
		"shape 4 has -1":                    func(p *Problem, _ *Limits) { p.Shapes[4].Requests[0] = -1 },
		"cap 0 refers to shape 9":           func(p *Problem, _ *Limits) { p.Caps = []Cap{{[]int{9}, 1}} },
		"cap 0 has 0":                       func(p *Problem, _ *Limits) { p.Caps = []Cap{{[]int{1}, 0}} },
		"conflict 0 refers to shape 9":      func(p *Problem, _ *Limits) { p.Conflicts = [][2]int{{0, 9}} },
		"spread 0 refers to shape 9":        func(p *Problem, _ *Limits) { p.Spreads = []Spread{{[]int{9}, zones, 1}} },
		"spread 0 has 0":                    func(p *Problem, _ *Limits) { p.Spreads = []Spread{{[]int{1}, nil, 1}} },
		"node 0 refers to offering 3":       func(p *Problem, _ *Limits) { p.Nodes[0].Offering = 3 },
		"node 0 refers to shape 9, of 9":    func(p *Problem, _ *Limits) { p.Nodes[0].Pods[0] = 9 },
	} {
		p, limits := cpuProblem([3]Price{20, 40, 80}, on(small, 1)), noLimits
		edit(&p, &limits)
		if _, err := Search(p, limits); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
