package simulation

import (
	"context"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"
)

// Reason says why a pod is unschedulable.
type Reason struct {
	// Limit is set if a NodePool's limits are what keeps the pod from a new node.
	Limit   bool
	Message string
}

// Plan says where the pods of some nodes would go.
type Plan struct {
	// Obstacle says why a layout's launches cannot be made.
	Obstacle string
	// Unschedulable holds, for each of the pods that fits nowhere, why.
	Unschedulable map[types.UID]Reason
	// NeedsLaunch holds those of the pods that need one of the Launches.
	NeedsLaunch sets.Set[types.UID]
	// Launches are the new nodes that the pods need.
	Launches []*scheduling.NodeClaim
	// OverLimit names, sorted, the pools that the Launches would put over their limits until the removed nodes have gone.
	OverLimit []string
	// Booting names the NodeClaims, not yet initialized, that the pods count on.
	Booting []string
	// Hosts holds the provider IDs of the existing nodes that the pods count on.
	Hosts []string

	// requests holds, by provider ID, what the pods ask of each of the Hosts.
	requests map[string]corev1.ResourceList
	// limited are those of the Launches that count against a pool's limits.
	limited []*scheduling.NodeClaim
}

// plan finds a place for each of the pods, which it may edit, and keeps of the outcome what concerns ours. Launching
// for the others is the provisioner's business.
func (sc *scenario) plan(ctx context.Context, pods []*corev1.Pod) (Plan, error) {
	plan := Plan{Unschedulable: map[types.UID]Reason{}, NeedsLaunch: sets.New[types.UID](), requests: map[string]corev1.ResourceList{}}
	now := metav1.Now()
	for _, pod := range pods {
		if sc.ours.Has(pod.UID) {
			pod.CreationTimestamp = now // Among pods of one size, the scheduler serves the oldest first.
		}
		if err := sc.addMoving(ctx, pod); err != nil && sc.ours.Has(pod.UID) {
			plan.Unschedulable[pod.UID] = Reason{Message: err.Error()}
		}
	}
	if !slices.ContainsFunc(sc.moving, sc.plannedFor) {
		return plan, nil
	}
	sc.omitFullNodes()
	results, over, err := sc.schedule(ctx)
	if err != nil {
		return Plan{}, err
	}
	reasons, err := sc.explain(ctx, results)
	if err != nil {
		return Plan{}, err
	}
	sc.blame(plan.Unschedulable, reasons)
	plan.Launches = sc.launches(results)
	for _, launch := range plan.Launches {
		plan.NeedsLaunch.Insert(uids(launch.Pods).Intersection(sc.ours).UnsortedList()...)
		if sc.pools[launch.NodePoolName].limited() {
			plan.limited = append(plan.limited, launch)
		}
	}
	plan.OverLimit = sets.List(over.Intersection(sets.KeySet(byPool(plan.Launches))))
	for _, node := range results.ExistingNodes {
		planned := lo.Filter(node.Pods, func(pod *corev1.Pod, _ int) bool { return sc.plannedFor(pod) })
		if len(planned) == 0 {
			continue
		}
		plan.Hosts, plan.requests[node.ProviderID()] = append(plan.Hosts, node.ProviderID()), resources.RequestsForPods(planned...)
		if !node.Initialized() {
			plan.Booting = append(plan.Booting, node.NodeClaim.Name)
		}
	}
	return plan, nil
}

// blame gives each of our pods its own reason, or else that of a pod that has already moved: the scheduler has given
// the room of that one to those that come after it.
func (sc *scenario) blame(unschedulable, reasons map[types.UID]Reason) {
	displaced := sets.List(sc.settled.Intersection(sets.KeySet(reasons)))
	for uid := range sc.ours.Difference(sets.KeySet(unschedulable)) {
		if reason, ok := reasons[uid]; ok {
			unschedulable[uid] = reason
		} else if len(displaced) > 0 {
			unschedulable[uid] = reasons[displaced[0]]
		}
	}
}
