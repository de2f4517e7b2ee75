package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-k8s/ebbtide/internal/packing"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/workload"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
)

// The search goes by price alone. This is what a proposal does for the workloads that have no spread of their own.

// balance moves a launch for pods of these shapes to the zone with the fewest nodes, of those in which it costs no more.
// Prices tie across zones, so the search would put every node in the first.
func (p *proposer) balance(offering int, shapes []int) launch {
	planned, best := p.launches[offering], offering
	if planned.reservation == "" && !lo.SomeBy(shapes, p.isSpread) {
		best = slices.MinFunc(lo.Filter(p.twins[twinsOf(planned)], func(other int, _ int) bool { return p.standsIn(other, offering, shapes) }), func(a, b int) int {
			x, y := p.launches[a], p.launches[b]
			return cmp.Or(cmp.Compare(x.regional(), y.regional()), cmp.Compare(p.inZone[x.zone], p.inZone[y.zone]))
		})
	}
	p.inZone[p.launches[best].zone]++
	return p.launches[best]
}

// twins is what the launches that differ only by zone have in common.
type twins struct{ pool, capacityType, instanceType string }

func twinsOf(l launch) twins { return twins{l.pool, l.capacityType, l.choice[0].Name} }

func (p *proposer) isSpread(shape int) bool {
	return lo.SomeBy(p.shapes[shape].Selected, func(i int) bool { return p.rules.all[i].Kind == spreadOverZones })
}

// standsIn reports whether one offering serves these shapes as well as another.
func (p *proposer) standsIn(offering, other int, shapes []int) bool {
	a, b := p.Offerings[offering], p.Offerings[other]
	return a.Price <= b.Price && slices.Equal(a.Usage, b.Usage) && slices.Equal(p.Types[a.Type].Allocatable, p.Types[b.Type].Allocatable) &&
		lo.EveryBy(shapes, func(shape int) bool { return slices.Contains(p.Shapes[shape].Offerings, offering) })
}

// stacked returns a note on the workloads whose replicas the plan brings together on one node, if there are any.
func (p *proposer) stacked(plan packing.Plan) []string {
	moved := map[types.UID]int{}
	for _, step := range plan.Steps {
		for _, move := range step.Moves {
			moved[p.nodes[move.From].pods[move.Pod].UID] = move.To
		}
	}
	before, after := map[string]sets.Set[int]{}, map[string]sets.Set[int]{}
	for i, n := range p.nodes {
		for _, pod := range n.Pods {
			if owner := workload.ParentOf(pod); owner != nil && moves(pod) {
				name := fmt.Sprintf("%s %s/%s", owner.Kind, pod.Namespace, owner.Name)
				if before[name] == nil {
					before[name], after[name] = sets.New[int](), sets.New[int]()
				}
				before[name].Insert(i)
				after[name].Insert(lo.ValueOr(moved, pod.UID, i))
			}
		}
	}
	names := lo.Filter(slices.Sorted(maps.Keys(before)), func(name string, _ int) bool { return len(before[name]) > 1 && len(after[name]) == 1 })
	if len(names) == 0 {
		return nil
	}
	return []string{"All the replicas of " + text.Some(names, 3, ", ") + " would share one node: a topology spread by hostname keeps them apart"}
}
