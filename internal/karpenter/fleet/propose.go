package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/packing"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// priced is a node in scope, as a proposal sums it up.
type priced struct {
	instanceType, capacityType string
	price                      float64
}

// proposer turns a plan into batches.
type proposer struct {
	*translation
	layout.Proposal
	// fleet holds the nodes in scope after the steps so far, by their number in the plan.
	fleet map[int]priced
	// incoming holds all the pods that the plan moves to each node.
	incoming map[int][]*corev1.Pod
	shapesOn map[int][]int
	launched int
	// inZone counts the nodes in scope that stay, and those launched so far.
	inZone map[string]int
}

func (t *translation) propose(plan packing.Plan) layout.Proposal {
	p := &proposer{translation: t, fleet: map[int]priced{}, incoming: map[int][]*corev1.Pod{}, shapesOn: map[int][]int{}, inZone: map[string]int{}}
	p.Prices = map[string]float64{}
	for i, n := range t.nodes {
		if n.Role != layout.OutOfScope {
			p.fleet[i] = priced{n.Labels[corev1.LabelInstanceTypeStable], pools.CapacityType(n.Labels), t.Prices[n.Name]}
			p.Prices[n.Claim.Name] = t.Prices[n.Name]
			p.inZone[n.Labels[corev1.LabelTopologyZone]]++
		}
	}
	for _, step := range plan.Steps {
		for _, move := range step.Moves {
			p.incoming[move.To] = append(p.incoming[move.To], t.nodes[move.From].pods[move.Pod])
			p.shapesOn[move.To] = append(p.shapesOn[move.To], t.nodes[move.From].shapes[move.Pod])
		}
		// A node that is to go does not make up for one in its zone.
		for _, i := range step.Remove {
			p.inZone[t.nodes[i].Labels[corev1.LabelTopologyZone]]--
		}
	}
	now := inOrder(p.fleet)
	for _, step := range plan.Steps {
		p.Steps = append(p.Steps, p.batch(step))
	}
	proposed := inOrder(p.fleet)
	p.Now, p.Proposed, p.Rows = total(now), total(proposed), rows(now, proposed)
	p.Notes = append(sets.List(t.notes), p.stacked(plan)...)
	return p.Proposal
}

func inOrder[T any](byNumber map[int]T) []T {
	return lo.Map(slices.Sorted(maps.Keys(byNumber)), func(number, _ int) T { return byNumber[number] })
}

func total(nodes []priced) float64 { return lo.SumBy(nodes, func(n priced) float64 { return n.price }) }

func (p *proposer) batch(step packing.Step) layout.Step {
	b := layout.Step{Layout: v1alpha1.BatchLayout{ID: fmt.Sprint(p.ID, "-batch-", len(p.Steps)+1)}}
	for _, i := range step.Remove {
		b.Claims, b.Layout.Nodes = append(b.Claims, p.nodes[i].Claim.Name), append(b.Layout.Nodes, p.nodes[i].Name)
		b.Saving += p.fleet[i].price
		delete(p.fleet, i)
	}
	destinations := map[int]v1alpha1.Destination{}
	for _, offering := range step.Launch {
		number := len(p.nodes) + p.launched
		l := p.balance(offering, lo.Uniq(p.shapesOn[number]))
		likely := l.choice[0]
		p.launched, p.fleet[number] = p.launched+1, priced{likely.Name, l.capacityType, likely.offering.Price}
		b.Saving -= likely.offering.Price
		b.Launches = append(b.Launches, v1alpha1.PlannedNodes{NodePool: l.pool, InstanceType: likely.Name, CapacityType: l.capacityType, Count: 1})
		d, _ := p.destination(number)
		d.Launch = &v1alpha1.PlannedLaunch{
			NodePool: l.pool, Requests: resources.RequestsForPods(p.incoming[number]...),
			Requirements: append(l.requirements(), in(corev1.LabelInstanceTypeStable, lo.Map(l.choice, func(o *option, _ int) string { return o.Name })...)),
		}
		destinations[number] = d
	}
	for _, move := range step.Moves {
		from := p.nodes[move.From]
		pod := from.pods[move.Pod]
		d, label := p.destination(move.To)
		d = lo.ValueOr(destinations, move.To, d)
		d.Pods[layout.Key(pod)]++
		if destinations[move.To] = d; len(p.Moves) < v1alpha1.MaxPlannedMoves {
			p.Moves = append(p.Moves, v1alpha1.PlannedMove{Pod: pod.Namespace + "/" + pod.Name, From: from.Name, To: label})
		}
	}
	b.Layout.Destinations = inOrder(destinations)
	return b
}

// destination returns a node of the plan with no pods yet, and what people call it.
func (p *proposer) destination(number int) (d v1alpha1.Destination, label string) {
	d.Pods = map[string]int32{}
	if number < len(p.nodes) {
		d.Node = p.nodes[number].Name
		return d, d.Node
	}
	ordinal := number - len(p.nodes) + 1
	d.ID = fmt.Sprint(p.ID, "-node-", ordinal)
	return d, fmt.Sprintf("new %s #%d", p.fleet[number].instanceType, ordinal)
}

// rows sums the nodes by kind, the dearest kinds first.
func rows(now, proposed []priced) []v1alpha1.FleetRow {
	kindOf := func(n priced) priced { return priced{instanceType: n.instanceType, capacityType: n.capacityType} }
	before, after := lo.GroupBy(now, kindOf), lo.GroupBy(proposed, kindOf)
	kinds := lo.UniqKeys(before, after)
	weight := func(kind priced) float64 { return max(total(before[kind]), total(after[kind])) }
	slices.SortFunc(kinds, func(a, b priced) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a.instanceType, b.instanceType), cmp.Compare(a.capacityType, b.capacityType))
	})
	share := func(nodes []priced) v1alpha1.FleetShare {
		return v1alpha1.FleetShare{Nodes: int32(len(nodes)), Price: text.Price(total(nodes))}
	}
	return lo.Map(lo.Slice(kinds, 0, v1alpha1.MaxNodeDetails), func(kind priced, _ int) v1alpha1.FleetRow {
		return v1alpha1.FleetRow{InstanceType: kind.instanceType, CapacityType: kind.capacityType, Now: share(before[kind]), Proposed: share(after[kind])}
	})
}
