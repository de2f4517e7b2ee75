package fleet

import (
	"cmp"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	pscheduling "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/catalog"
	"github.com/ebbtide-k8s/ebbtide/internal/packing"
)

// minSpotTypes is how many instance types a spot launch offers the cloud. With fewer, it would often get the capacity
// that is the next to be interrupted.
const minSpotTypes = 5

// option is one offering of one instance type.
type option struct {
	*cloudprovider.InstanceType
	offering *cloudprovider.Offering
	room     packing.Resources
	admits   []bool
}

// covers reports whether it holds whatever the other does.
func (o *option) covers(other *option) bool {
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

// optionsOf returns what a pool may launch, in each market by price.
func (t *translation) optionsOf(pool Pool, requirements scheduling.Requirements) (markets []market, options map[market][]*option) {
	options = map[market][]*option{}
	types := catalog.Allowed(pool.Types, requirements)
	slices.SortFunc(types, func(a, b *cloudprovider.InstanceType) int { return cmp.Compare(a.Name, b.Name) })
	limits := t.volumeLimitsByType()
	for _, it := range types {
		for _, offering := range it.Offerings.Available().Compatible(requirements) {
			// An offering that changes its type's size could not be told from the plain one in a launch.
			if t.zones.Insert(offering.Zone()); !t.Request.Pools.Has(pool.Name) || len(offering.CapacityOverride) > 0 || offering.OverheadOverride != nil {
				continue
			}
			s := siteOf(pool, requirements, it.Requirements, offering.Requirements)
			m := market{pool: pool.Name, zone: offering.Zone(), capacityType: offering.CapacityType()}
			if m.capacityType == karpv1.CapacityTypeReserved {
				m.reservation = offering.ReservationID()
			}
			if options[m] == nil {
				markets = append(markets, m)
			}
			options[m] = append(options[m], &option{it, offering, t.room(it.Allocatable(), t.overhead(s), lo.Assign(limits[""], limits[it.Name])), t.admitting(s)})
		}
	}
	for _, m := range markets {
		slices.SortStableFunc(options[m], func(a, b *option) int { return cmp.Compare(a.offering.Price, b.offering.Price) })
	}
	return markets, options
}

// volumeLimitsByType holds the lowest that a node of each instance type reports. A type that no node has is taken to
// have the lowest of all, which is under the empty name.
func (t *translation) volumeLimitsByType() map[string]map[string]int {
	lowest := map[string]map[string]int{}
	for _, n := range t.nodes {
		for driver, limit := range t.VolumeLimits[n.Name] {
			for _, name := range []string{"", n.Labels[corev1.LabelInstanceTypeStable]} {
				lowest[name] = lo.Assign(lowest[name], map[string]int{driver: min(limit, lo.ValueOr(lowest[name], driver, limit))})
			}
		}
	}
	return lowest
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
	for _, o := range options {
		choice, price := []*option{o}, atMost(o.offering.Price)
		if t.rigor == strict {
			if choice = choose(o, options, m, requirements); choice == nil {
				continue
			}
			price = atLeast(choice[len(choice)-1].offering.Price)
		}
		offering := packing.Offering{
			Zone: m.zone, Price: price, Available: lo.Ternary(m.reservation == "", packing.Unlimited, max(o.offering.ReservationCapacity, 0)),
			Pool: t.poolOf(m.pool), Usage: t.usage(m.pool, lo.Map(choice, func(o *option, _ int) corev1.ResourceList { return o.Capacity })...),
		}
		t.launches[t.addOffering(offering, o.room, o.admits)] = launch{m, choice}
	}
}

// choose returns the cheapest options that can each stand in for the wanted one, and are enough for the market and for
// the pool's minValues. It returns nil if there are too few.
func choose(wanted *option, options []*option, m market, requirements scheduling.Requirements) []*option {
	if lo.SomeBy(requirements.Values(), func(r *scheduling.Requirement) bool { return r.Len() < lo.FromPtr(r.MinValues) }) {
		return nil
	}
	least := lo.Ternary(m.capacityType == karpv1.CapacityTypeSpot && len(options) >= minSpotTypes, minSpotTypes, 1)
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
