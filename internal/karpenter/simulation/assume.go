package simulation

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/uuid"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	karpscheduling "sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/price"
)

// Assume returns the nodes that the launches would become, if each got its cheapest offering.
func Assume(launches []*scheduling.NodeClaim) []*state.StateNode {
	var nodes []*state.StateNode
	for _, launch := range launches {
		it, offering := price.Cheapest(launch)
		if it == nil {
			continue
		}
		claim := launch.ToNodeClaim()
		claim.Name = "assumed-" + string(uuid.NewUUID())
		claim.Labels = maps.Clone(claim.Labels)
		offered := karpscheduling.NewRequirements(slices.Concat(it.Requirements.Values(), offering.Requirements.Values())...)
		for key, r := range offered {
			if r = r.Intersection(launch.Requirements.Get(key)); r.Len() == 1 {
				claim.Labels[r.Key] = r.Any()
			}
		}
		claim.Status = karpv1.NodeClaimStatus{ProviderID: claim.Name, Capacity: it.Capacity, Allocatable: it.Allocatable()}
		node := state.NewNode()
		node.NodeClaim = claim
		nodes = append(nodes, node)
	}
	return nodes
}
