// Package price owns what nodes cost by the hour, and the narrowing of launches to a budget.
package price

import (
	"context"
	"math"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	pscheduling "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	nodepoolutils "sigs.k8s.io/karpenter/pkg/utils/nodepool"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
)

// tolerance keeps a saving of exactly the wanted size from being lost to rounding.
const tolerance = 1e-9

// Book looks prices up and remembers them. Make one for each pass; it is not safe for concurrent use.
type Book struct {
	reader   client.Client
	provider cloudprovider.CloudProvider
	// nodePools is nil until they have been listed.
	nodePools []*karpv1.NodePool
	// types holds the instance types of the pools that have been asked about, by pool name.
	types map[string]cloudprovider.InstanceTypes
}

// NewBook returns an empty Book.
func NewBook(reader client.Client, provider cloudprovider.CloudProvider) *Book {
	return &Book{reader: reader, provider: provider, types: map[string]cloudprovider.InstanceTypes{}}
}

func (b *Book) listPools(ctx context.Context) []*karpv1.NodePool {
	if b.nodePools == nil {
		b.nodePools, _ = nodepoolutils.ListManaged(ctx, b.reader, b.provider)
	}
	return b.nodePools
}

// Types returns a pool's instance types. A pool whose types cannot be read, as when its class is gone, has none.
func (b *Book) Types(ctx context.Context, name string) cloudprovider.InstanceTypes {
	if _, asked := b.types[name]; !asked {
		b.types[name] = nil
		if pool, ok := lo.Find(b.listPools(ctx), func(p *karpv1.NodePool) bool { return p.Name == name }); ok {
			b.types[name], _ = b.provider.GetInstanceTypes(ctx, pool)
		}
	}
	return b.types[name]
}

// Of returns the price of a node with these labels, if its own pool or, failing that, any other knows it.
func (b *Book) Of(ctx context.Context, labels map[string]string) (float64, bool) {
	if hourly, ok := priceIn(b.Types(ctx, labels[karpv1.NodePoolLabelKey]), labels); ok {
		return hourly, true
	}
	for _, pool := range b.listPools(ctx) {
		if hourly, ok := priceIn(b.Types(ctx, pool.Name), labels); ok {
			return hourly, true
		}
	}
	return 0, false
}

// Known reports whether a price is a real one. Azure's provider gives 999 for one that it lacks, and a NodeOverlay may
// take a share off that.
func Known(hourly float64) bool { return hourly < 500 }

func priceIn(types cloudprovider.InstanceTypes, labels map[string]string) (float64, bool) {
	for _, it := range types {
		if it.Name == labels[corev1.LabelInstanceTypeStable] {
			hourly, offered := it.OfferingPrice(labels[corev1.LabelTopologyZone], pools.CapacityType(labels))
			return lo.Ternary(Known(hourly), hourly, 0), offered && Known(hourly)
		}
	}
	return 0, false
}

// Cheapest returns the cheapest way to launch a node that is available now, or nils if there is none.
func Cheapest(launch *pscheduling.NodeClaim) (best *cloudprovider.InstanceType, offering *cloudprovider.Offering) {
	for _, it := range launch.InstanceTypeOptions {
		for _, o := range it.Offerings.Available().Compatible(launch.Requirements) {
			if offering == nil || o.Price < offering.Price {
				best, offering = it, o
			}
		}
	}
	return best, offering
}

// Total is the price of the launches if each gets its cheapest offering. It is infinite if one has none.
func Total(launches []*pscheduling.NodeClaim) float64 {
	return lo.SumBy(launches, func(launch *pscheduling.NodeClaim) float64 {
		if _, offering := Cheapest(launch); offering != nil {
			return offering.Price
		}
		return math.Inf(1)
	})
}

// Within reports whether the launches cost at most the budget as they are, whatever types the cloud picks for them.
func Within(launches []*pscheduling.NodeClaim, budget float64) bool {
	return budget+tolerance >= lo.SumBy(launches, func(launch *pscheduling.NodeClaim) float64 {
		return lo.Max(lo.Map(launch.InstanceTypeOptions, func(it *cloudprovider.InstanceType, _ int) float64 {
			return it.Offerings.Available().WorstLaunchPrice(launch.Requirements)
		}))
	})
}

// Restrict narrows the launches so that, whatever the cloud picks for each, together they cost at most the budget. If
// they cannot, it reports false and the launches must not be used.
func Restrict(launches []*pscheduling.NodeClaim, budget float64) bool {
	least := Total(launches)
	if least > budget+tolerance {
		return false
	}
	for _, launch := range launches {
		_, offering := Cheapest(launch)
		share := 1 / float64(len(launches))
		if least > 0 {
			share = offering.Price / least
		}
		if !narrow(launch, share*budget+tolerance) {
			return false
		}
	}
	return true
}

// narrow leaves a launch no offering above the limit. Requirements can only name whole capacity types, zones and
// instance types, so it keeps those around the cheapest offering.
func narrow(launch *pscheduling.NodeClaim, limit float64) bool {
	best, cheapest := Cheapest(launch)
	require := func(key string, values ...string) {
		launch.Requirements.Add(scheduling.NewRequirement(key, corev1.NodeSelectorOpIn, values...))
	}
	require(karpv1.CapacityTypeLabelKey, cheapest.CapacityType())
	require(corev1.LabelTopologyZone, lo.FilterMap(best.Offerings.Compatible(launch.Requirements), func(o *cloudprovider.Offering, _ int) (string, bool) {
		return o.Zone(), o.Price <= limit
	})...)
	launch.InstanceTypeOptions = lo.Filter(launch.InstanceTypeOptions, func(it *cloudprovider.InstanceType, _ int) bool {
		offerings := it.Offerings.Compatible(launch.Requirements)
		return len(offerings.Available()) > 0 && offerings.MostExpensive().Price <= limit
	})
	require(corev1.LabelInstanceTypeStable, lo.Map(launch.InstanceTypeOptions, func(it *cloudprovider.InstanceType, _ int) string { return it.Name })...)
	for _, r := range launch.Requirements {
		if r.Len() < lo.FromPtr(r.MinValues) {
			return false
		}
	}
	_, _, err := launch.InstanceTypeOptions.SatisfiesMinValues(launch.Requirements)
	return err == nil && len(launch.InstanceTypeOptions) > 0
}
