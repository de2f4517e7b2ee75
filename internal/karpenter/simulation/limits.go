package simulation

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/price"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/resourcelist"
)

// poolUsage is what counts against one pool's limits.
type poolUsage struct {
	*karpv1.NodePool
	// The capacity of its nodes that stay, that the simulation removes, and that are leaving already.
	staying, removed, draining corev1.ResourceList
	// omitted is the part of staying that the scheduler is not shown.
	omitted corev1.ResourceList
	// contender is a Pending pod that could take a node launched over the limits, if one has been found.
	contender *corev1.Pod
}

func (u *poolUsage) limited() bool { return len(u.Spec.Limits) > 0 }

// headroom is what is left of the limits while all of the pool's nodes exist.
func (u *poolUsage) headroom() corev1.ResourceList {
	return resourcelist.Subtract(corev1.ResourceList(u.Spec.Limits), resources.Merge(u.staying, u.removed, u.draining))
}

// exceeded reports whether the pool is over its limits already. It then launches nothing: that would be a second batch
// over them, or a NodeClaim that Karpenter refuses to create.
func (u *poolUsage) exceeded() bool { return len(negative(u.headroom())) > 0 }

// mayExceed reports whether the pool may go over its limits, by the share of its removed nodes.
func (u *poolUsage) mayExceed() bool {
	return u.limited() && len(u.removed) > 0 && !u.exceeded() && u.contender == nil
}

// strictLimits bound the staying nodes and the new ones, such that the pool is never over its limits.
func (u *poolUsage) strictLimits() corev1.ResourceList {
	if u.exceeded() {
		return corev1.ResourceList{resources.Node: {}}
	}
	return resourcelist.Subtract(corev1.ResourceList(u.Spec.Limits), resources.Merge(u.removed, u.draining))
}

// replacementLimits are the strictLimits, plus the removed nodes' share if the pool may use that.
func (u *poolUsage) replacementLimits() corev1.ResourceList {
	if !u.mayExceed() {
		return u.strictLimits()
	}
	return resourcelist.Subtract(corev1.ResourceList(u.Spec.Limits), u.draining)
}

// confine narrows the instance types of new nodes so that they stay within the headroom, whichever the cloud picks. It
// changes nothing, and reports false, if that would cost one of them its cheapest type or its minValues.
func (u *poolUsage) confine(claims []*scheduling.NodeClaim) bool {
	spare := resourcelist.Subtract(u.headroom(), likelyCapacity(claims...))
	if len(negative(spare)) > 0 {
		return false
	}
	narrowed := make([]cloudprovider.InstanceTypes, len(claims))
	for i, claim := range claims {
		allowed := lo.PickByKeys(resources.Merge(spare, likelyCapacity(claim)), lo.Keys(spare))
		narrowed[i] = lo.Filter(claim.InstanceTypeOptions, func(it *cloudprovider.InstanceType, _ int) bool {
			return len(negative(resourcelist.Subtract(allowed, capacityOf(it)))) == 0
		})
		if _, _, err := narrowed[i].SatisfiesMinValues(claim.Requirements); err != nil || len(narrowed[i]) == 0 {
			return false
		}
		spare = resourcelist.Subtract(allowed, resources.MaxResources(lo.Map(narrowed[i], func(it *cloudprovider.InstanceType, _ int) corev1.ResourceList {
			return capacityOf(it)
		})...))
	}
	for i, claim := range claims {
		claim.InstanceTypeOptions = narrowed[i]
	}
	return true
}

// likelyCapacity is what the new nodes add up to if each gets its cheapest offering.
func likelyCapacity(claims ...*scheduling.NodeClaim) corev1.ResourceList {
	var total corev1.ResourceList
	for _, claim := range claims {
		if it, _ := price.Cheapest(claim); it != nil {
			total = resources.MergeInto(total, capacityOf(it))
		}
	}
	return total
}

func capacityOf(it *cloudprovider.InstanceType) corev1.ResourceList {
	return lo.Assign(it.Capacity, corev1.ResourceList{resources.Node: *resource.NewQuantity(1, resource.DecimalSI)})
}

// negative names, sorted, the resources of which there is less than none.
func negative(list corev1.ResourceList) []corev1.ResourceName {
	var names []corev1.ResourceName
	for name, quantity := range list {
		if quantity.Sign() < 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
