package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	pscheduling "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/catalog"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/price"
	"github.com/ebbtide-k8s/ebbtide/internal/packing"
)

// MinSpotTypes is how many instance types a spot launch offers the cloud. With fewer, it would often get the capacity
// that is the next to be interrupted.
const MinSpotTypes = 5

// option is one offering of one instance type.
type option struct {
	*cloudprovider.InstanceType
	offering *cloudprovider.Offering
	room     packing.Resources
	admits   []bool
	exotic   bool
}

// covers reports whether it holds whatever the other does.
func (o *option) covers(other *option) bool {
	if o.exotic != other.exotic {
		return false
	}
	for i, amount := range other.room {
		if o.room[i] < amount {
			return false
		}
	}
	for k, admitted := range other.admits {
		if admitted && !o.admits[k] {
			return false
		}
	}
	return true
}

// market is what the options of one launch have in common.
type market struct{ pool, zone, capacityType, reservation string }

// regional is 1 for Azure's machines that are in no zone, and 0 for the others, which come first.
func (m market) regional() int { return lo.Ternary(m.zone == "" || m.zone == "0", 1, 0) }

func (m market) requirements() []corev1.NodeSelectorRequirement {
	return lo.Filter([]corev1.NodeSelectorRequirement{
		in(karpv1.CapacityTypeLabelKey, m.capacityType), in(corev1.LabelTopologyZone, m.zone), in(cloudprovider.ReservationIDLabel, m.reservation),
	}, func(r corev1.NodeSelectorRequirement, _ int) bool { return r.Values[0] != "" })
}

// launch is a choice of types, the cheapest first. The search counts on the room of the least and pays for the dearest,
// so a batch saves money whichever the cloud picks.
type launch struct {
	market
	choice []*option
}

func (t *translation) addLaunches() {
	// Two pools may offer one reservation, which only the first gets to use.
	reservations := map[string]string{}
	for _, pool := range t.Catalog {
		requirements := pscheduling.NewNodeClaimTemplate(pool.DeepCopy()).Requirements
		markets, options := t.optionsOf(pool, requirements)
		for _, m := range markets {
			if reservations[m.reservation] = cmp.Or(reservations[m.reservation], pool.Name); m.reservation == "" || reservations[m.reservation] == pool.Name || t.rigor == relaxed {
				t.addMarket(m, options[m], requirements)
			}
		}
	}
}

// optionsOf returns what a pool may launch, in each market by price. A provider lists its offerings in no order.
func (t *translation) optionsOf(pool Pool, requirements scheduling.Requirements) (markets []market, options map[market][]*option) {
	options = map[market][]*option{}
	types := catalog.Allowed(pool.Types, requirements)
	slices.SortFunc(types, func(a, b *cloudprovider.InstanceType) int { return cmp.Compare(a.Name, b.Name) })
	for _, it := range types {
		limits := t.volumeLimitsOf(it)
		for _, offering := range it.Offerings.Available().Compatible(requirements) {
			m := market{pool: pool.Name, zone: offering.Zone(), capacityType: offering.CapacityType()}
			if t.zones.Insert(m.zone); m.capacityType == karpv1.CapacityTypeReserved {
				m.reservation = offering.ReservationID()
			}
			// An offering that changes its type's size could not be told from the plain one in a launch.
			plain := len(offering.CapacityOverride) == 0 && offering.OverheadOverride == nil
			repeated := lo.FromPtr(lo.LastOrEmpty(options[m])).InstanceType == it
			if !t.Request.Pools.Has(pool.Name) || !plain || repeated || !price.Known(offering.Price) {
				continue
			}
			s := siteOf(pool, requirements, it.Requirements, offering.Requirements)
			overhead := t.overhead(s, t.commonDaemons[kind{pool.Name, hasAccelerator(it.Capacity)}])
			options[m] = append(options[m], &option{it, offering, t.room(it.Allocatable(), overhead, limits), t.admitting(s), isExotic(it)})
		}
	}
	markets = slices.SortedFunc(maps.Keys(options), func(a, b market) int {
		return cmp.Or(cmp.Compare(a.regional(), b.regional()), cmp.Compare(a.zone, b.zone), cmp.Compare(a.capacityType, b.capacityType), cmp.Compare(a.reservation, b.reservation))
	})
	for _, m := range markets {
		slices.SortStableFunc(options[m], func(a, b *option) int { return cmp.Compare(a.offering.Price, b.offering.Price) })
	}
	return markets, options
}

func hasAccelerator(capacity corev1.ResourceList) bool {
	return lo.SomeBy(lo.Entries(capacity), func(e lo.Entry[corev1.ResourceName, resource.Quantity]) bool {
		return !e.Value.IsZero() && (strings.HasSuffix(string(e.Key), "/gpu") || strings.HasSuffix(string(e.Key), "/neuron") || strings.HasSuffix(string(e.Key), "/gaudi"))
	})
}

// isExotic reports whether the AWS provider drops the type from a launch that has any other.
func isExotic(it *cloudprovider.InstanceType) bool {
	return hasAccelerator(it.Capacity) || strings.Contains(it.Name, "metal")
}

// volumeLimitsOf returns the lowest that a node of the type reports. For a type that no node has, it takes the lowest of
// all, and lowers that for a smaller machine, as Azure does.
func (t *translation) volumeLimitsOf(it *cloudprovider.InstanceType) map[string]int {
	const fewest = 2
	same, guessed := map[string]int{}, map[string]int{}
	for _, n := range t.nodes {
		for driver, limit := range t.VolumeLimits[n.Name] {
			if n.Labels[corev1.LabelInstanceTypeStable] == it.Name {
				same[driver] = min(limit, lo.ValueOr(same, driver, limit))
			}
			scaled := limit * int(it.Capacity.Cpu().Value()) / max(int(n.Status.Capacity.Cpu().Value()), 1)
			guessed[driver] = min(limit, max(scaled, fewest), lo.ValueOr(guessed, driver, limit))
		}
	}
	return lo.Assign(guessed, same)
}

func siteOf(pool Pool, parts ...scheduling.Requirements) site {
	s := site{labels: map[string]string{}, undecided: sets.New[string](), taints: pool.Spec.Template.Spec.Taints, weight: new(lo.FromPtr(pool.Spec.Weight))}
	all := scheduling.NewRequirements()
	for _, part := range parts {
		all.Add(part.Values()...)
	}
	for key, r := range all {
		if r.Len() == 1 {
			s.labels[key] = r.Any()
		} else if r.Len() > 1 {
			s.undecided.Insert(key)
		}
	}
	s.labels[corev1.LabelHostname] = "(new)"
	return s
}

func (t *translation) addMarket(m market, options []*option, pool scheduling.Requirements) {
	requirements := scheduling.NewRequirements(pool.Values()...)
	requirements.Add(scheduling.NewNodeSelectorRequirements(m.requirements()...).Values()...)
	if r, short := lo.Find(requirements.Values(), func(r *scheduling.Requirement) bool { return r.Len() < lo.FromPtr(r.MinValues) }); short && t.rigor == strict {
		t.notes.Insert(fmt.Sprintf("NodePool %s launches nothing in this plan: a launch has one zone and one capacity type, and the pool has minValues for %s", m.pool, r.Key))
		return
	}
	for _, o := range options {
		choice, paid := []*option{o}, atMost(o.offering.Price)
		if t.rigor == strict {
			if choice = choose(o, options, m, requirements); choice == nil {
				continue
			}
			paid = atLeast(choice[len(choice)-1].offering.Price)
		}
		offering := packing.Offering{
			Zone: m.zone, Price: paid, Available: lo.Ternary(m.reservation == "", packing.Unlimited, max(o.offering.ReservationCapacity, 0)),
			Pool: t.poolOf(m.pool), Usage: t.usage(m.pool, lo.Map(choice, func(o *option, _ int) corev1.ResourceList { return o.Capacity })...),
		}
		index, l := t.addOffering(offering, o.room, o.admits), launch{m, choice}
		t.launches[index], t.twins[twinsOf(l)] = l, append(t.twins[twinsOf(l)], index)
	}
}

// choose returns the cheapest options that can each stand in for the wanted one, and are enough for the market and for
// the pool's minValues. It returns nil if there are too few.
func choose(wanted *option, options []*option, m market, requirements scheduling.Requirements) []*option {
	least := 1
	if m.capacityType == karpv1.CapacityTypeSpot && len(options) >= MinSpotTypes {
		least = MinSpotTypes
	}
	var choice []*option
	var types cloudprovider.InstanceTypes
	for _, o := range options {
		if !o.covers(wanted) {
			continue
		}
		if choice, types = append(choice, o), append(types, o.InstanceType); len(choice) >= least {
			if _, _, err := types.SatisfiesMinValues(requirements); err == nil {
				return choice
			}
		}
	}
	return nil
}
