package packing

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var zones = []string{"a", "b", "c"}

// problems draws fleets that mostly keep the rules. Rapid gives the seed and the size: its own draws lean to the
// smallest values, with which few pods fit and few plans have steps.
func problems(maxNodes, maxPods int) *rapid.Generator[Problem] {
	return rapid.Custom(func(t *rapid.T) Problem {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		p := randomCatalog(r)
		addRandomRules(r, &p)
		for range maxNodes - rapid.IntRange(0, maxNodes).Draw(t, "fewer nodes") {
			p.Nodes = append(p.Nodes, Node{Offering: r.IntN(len(p.Offerings)), Fixed: r.IntN(8) == 0})
		}
		for pods, tries := 0, 0; pods < maxPods && tries < 3*maxPods && len(p.Nodes) > 0; tries++ {
			if n, s := &p.Nodes[r.IntN(len(p.Nodes))], r.IntN(len(p.Shapes)); p.admits(*n, s) || r.IntN(20) == 0 {
				n.Pods = append(n.Pods, s)
				pods++
			}
		}
		return p
	})
}

func randomCatalog(r *rand.Rand) Problem {
	var p Problem
	for range 2 + r.IntN(3) {
		p.Types = append(p.Types, InstanceType{
			Allocatable: Resources{4 + r.Int64N(16), 4 + r.Int64N(16), 2 + r.Int64N(8), r.Int64N(3)},
			Overhead:    Resources{r.Int64N(2), r.Int64N(2)},
		})
	}
	for range 2 + r.IntN(5) {
		t := r.IntN(len(p.Types))
		price := Price(p.Types[t].Allocatable[0]+p.Types[t].Allocatable[1]) * Price(r.IntN(12)) * 100
		p.Offerings = append(p.Offerings, offer(t, zones[r.IntN(3)], price, []int{0, 1, 2, Unlimited, Unlimited, Unlimited}[r.IntN(6)]))
	}
	for range 1 + r.IntN(5) {
		p.Shapes = append(p.Shapes, Shape{
			Requests:  Resources{r.Int64N(6), r.Int64N(6), 1, r.Int64N(8) / 7},
			Offerings: slices.DeleteFunc(indices(len(p.Offerings)), func(int) bool { return r.IntN(8) == 0 }),
		})
	}
	return p
}

func addRandomRules(r *rand.Rand, p *Problem) {
	someShapes := func() []int { return []int{r.IntN(len(p.Shapes)), r.IntN(len(p.Shapes))}[:1+r.IntN(2)] }
	for range r.IntN(3) {
		p.Caps = append(p.Caps, Cap{someShapes(), 1 + r.IntN(3)})
	}
	for range r.IntN(2) {
		p.Conflicts = append(p.Conflicts, [2]int{r.IntN(len(p.Shapes)), r.IntN(len(p.Shapes))})
	}
	for range r.IntN(3) {
		p.Spreads = append(p.Spreads, Spread{someShapes(), zones[r.IntN(2):], 1 + r.IntN(2)})
	}
}

// entangled draws fleets whose steps tend to rely on each other, for room and for the balance of a spread.
var entangled = rapid.Custom(func(t *rapid.T) Problem {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	p := cpuProblem([3]Price{30, 45, 80})
	for _, zone := range zones[1:] {
		for size := range p.Types {
			addOffering(&p, offer(size, zone, p.Offerings[size].Price+Price(r.IntN(30)-15), Unlimited))
		}
	}
	p.Spreads = []Spread{{[]int{1}, zones, 1}, {[]int{2, 3}, zones, 1 + r.IntN(2)}}
	for range 16 {
		n := Node{Offering: r.IntN(len(p.Offerings))}
		for range 2 {
			if s := 1 + r.IntN(4); p.admits(n, s) {
				n.Pods = append(n.Pods, s)
			}
		}
		p.Nodes = append(p.Nodes, n)
	}
	return p
})

// inPools shares the offerings among up to three pools, whose limits are near what their nodes use.
func inPools(problems *rapid.Generator[Problem], budgets ...func(int) int) *rapid.Generator[Problem] {
	return rapid.Custom(func(t *rapid.T) Problem {
		p, r := problems.Draw(t, "fleet"), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 1))
		if p.Pools = make([]Pool, r.IntN(4)); len(p.Pools) == 0 {
			return p
		}
		for i, o := range p.Offerings {
			p.Offerings[i].Pool, p.Offerings[i].Usage = r.IntN(len(p.Pools)), Resources{p.Types[o.Type].Allocatable[0], 1}
		}
		for i := range p.Pools {
			p.Pools[i].Budget = budgets[r.IntN(len(budgets))]
			for limit := range r.IntN(3) {
				near := max(0, p.usage(p.Nodes, i, limit)+r.Int64N(6)-2)
				p.Pools[i].Limits = append(p.Pools[i].Limits, []int64{near, near, Unlimited}[r.IntN(3)])
			}
		}
		return p
	})
}

// anyProblem covers both the exact search and the greedy one.
var anyProblem = inPools(rapid.OneOf(entangled, problems(12, 30), problems(5, 7)), nil, percentOf(10), percentOf(25), percentOf(50))

var anyLimits = rapid.Custom(func(t *rapid.T) Limits {
	return Limits{
		MaxStepNodes:      rapid.SampledFrom([]int{2, 1, 3, 5, Unlimited, 0}).Draw(t, "step nodes"),
		MaxNodes:          rapid.SampledFrom([]int{Unlimited, Unlimited, 4, 1, 0}).Draw(t, "nodes"),
		Canary:            rapid.IntRange(0, 2).Draw(t, "canary"),
		MinSavingsPercent: rapid.SampledFrom([]int{0, 10, 40, 100}).Draw(t, "percent"),
	}
})

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// mustSearch returns a plan that keeps every rule, and the problem that it leaves.
func mustSearch(t failer, p Problem, limits Limits) (Plan, Problem) {
	t.Helper()
	plan, err := Search(p, limits)
	if err != nil {
		t.Fatalf("searching, %v", err)
	}
	result, err := replay(p, limits, plan)
	if err != nil {
		t.Fatalf("replaying %+v, %v", plan, err)
	}
	return plan, result
}

func TestPlansKeepEveryRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mustSearch(t, anyProblem.Draw(t, "problem"), anyLimits.Draw(t, "limits"))
	})
}

func TestStepsThatRelyOnEachOtherKeepEveryRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mustSearch(t, inPools(entangled, nil, percentOf(25)).Draw(t, "problem"), Limits{MaxStepNodes: rapid.IntRange(2, 5).Draw(t, "step nodes"), MaxNodes: Unlimited})
	})
}

func TestSmallFleetsReachTheOptimumAndTheBoundIsNotAboveIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := inPools(problems(4, 5), nil).Draw(t, "problem")
		plan, _ := mustSearch(t, p, noLimits)
		if best := optimum(p); plan.Proposed != best || plan.LowerBound > best {
			t.Fatalf("the optimum is %d, and the plan %+v", best, plan)
		}
	})
}

func TestASecondSearchMovesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := anyLimits.Draw(t, "limits")
		limits.MaxNodes = Unlimited
		forget := rapid.Bool().Draw(t, "no node is settled")
		p := anyProblem.Draw(t, "problem")
		if forget {
			limits.MaxStepNodes, limits.Canary = Unlimited, 0
			clear(p.Pools)
		}
		_, result := mustSearch(t, p, limits)
		result.Nodes = rapid.Permutation(result.Nodes).Draw(t, "order")
		for i, n := range result.Nodes {
			slices.Reverse(n.Pods)
			result.Nodes[i].Settled = n.Settled && !forget
		}
		if second, _ := mustSearch(t, result, limits); len(second.Steps) > 0 {
			t.Fatalf("the second plan is %+v", second)
		}
	})
}

func TestAStepFollowsOneThatSavesLessPerPodOnlyIfItMust(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyProblem.Draw(t, "problem")
		limits := Limits{MaxStepNodes: rapid.IntRange(1, 3).Draw(t, "step nodes"), MaxNodes: Unlimited, Canary: rapid.IntRange(0, 1).Draw(t, "canary")}
		plan, _ := mustSearch(t, p, limits)
		first := len(p.Nodes)
		for i := 0; i+1 < len(plan.Steps); i++ {
			a, b := plan.Steps[i], plan.Steps[i+1]
			if b.Saving*Price(len(a.Moves)) > a.Saving*Price(len(b.Moves)) {
				if _, err := replay(p, limits, swapped(plan, i, first)); err == nil {
					t.Fatalf("step %d could go before step %d in %+v", i+1, i, plan)
				}
			}
			first += len(a.Launch)
		}
	})
}

// swapped exchanges steps i and i+1, whose new nodes are numbered from first.
func swapped(plan Plan, i, first int) Plan {
	a, b := len(plan.Steps[i].Launch), len(plan.Steps[i+1].Launch)
	plan.Steps = slices.Clone(plan.Steps)
	plan.Steps[i], plan.Steps[i+1] = plan.Steps[i+1], plan.Steps[i]
	for s := range plan.Steps {
		moves := slices.Clone(plan.Steps[s].Moves)
		for j, m := range moves {
			if m.To >= first && m.To < first+a+b {
				moves[j].To = first + (m.To-first+b)%(a+b)
			}
		}
		plan.Steps[s].Moves = moves
	}
	return plan
}
