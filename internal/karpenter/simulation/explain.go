package simulation

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/resourcelist"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
)

// explain says why the pods that got no place got none. A limit is the cause if the pod has a place without limits. The
// scheduler's errors cannot tell: they name a full pool that would not have run the pod, and omit one that has room
// only for types that are too small.
func (sc *scenario) explain(ctx context.Context, results scheduling.Results) (map[types.UID]Reason, error) {
	unplaced, reasons := sc.unplaced(results), map[types.UID]Reason{}
	for _, pod := range unplaced {
		reasons[pod.UID] = Reason{Message: describe(results.PodErrors[pod])}
	}
	if len(unplaced) == 0 || !lo.SomeBy(lo.Values(sc.pools), (*poolUsage).limited) {
		return reasons, nil
	}
	// Without limits, the other Pending pods would only get nodes of their own, at a cost in time.
	hosted := uids(hostedPods(results))
	pods := append(lo.Filter(sc.pending, func(pod *corev1.Pod, _ int) bool { return hosted.Has(pod.UID) }), sc.moving...)
	unlimited, err := sc.solveWithin(ctx, pods, func(*poolUsage) corev1.ResourceList { return nil })
	if err != nil {
		return nil, err
	}
	limits := sc.limitReasons(unlimited.NewNodeClaims)
	errs := lo.MapKeys(unlimited.PodErrors, func(_ error, pod *corev1.Pod) types.UID { return pod.UID })
	for _, pod := range unplaced {
		if err := errs[pod.UID]; err != nil {
			reasons[pod.UID] = Reason{Message: describe(err)}
		} else if reason, ok := limits[pod.UID]; ok {
			reasons[pod.UID] = reason
		}
	}
	return reasons, nil
}

// limitReasons gives each pod on a new node of a pool with limits the reason that those would be to it.
func (sc *scenario) limitReasons(claims []*scheduling.NodeClaim) map[types.UID]Reason {
	reasons := map[types.UID]Reason{}
	for name, claims := range byPool(claims) {
		if usage := sc.pools[name]; usage.limited() {
			reason := Reason{Limit: true, Message: usage.describe(likelyCapacity(claims...))}
			for _, pod := range podsOf(claims) {
				reasons[pod.UID] = reason
			}
		}
	}
	return reasons
}

// describe says which limit keeps the pool from launching this much, and what has used it up.
func (u *poolUsage) describe(needed corev1.ResourceList) string {
	short, state := negative(u.headroom()), "is already exceeded"
	if len(short) == 0 {
		short, state = negative(resourcelist.Subtract(u.replacementLimits(), resources.Merge(u.staying, needed))), "leaves no room for a new node"
	}
	if len(short) == 0 {
		// Other new nodes have used the room, each counted as the largest type that it may get.
		short = slices.Sorted(maps.Keys(u.Spec.Limits))
	}
	limit := u.Spec.Limits[short[0]]
	message := fmt.Sprintf("NodePool %s's limits.%s of %s %s", u.Name, short[0], &limit, state)
	if nodes := u.draining[resources.Node]; !nodes.IsZero() {
		message += ", counting " + text.Count(int(nodes.Value()), "draining node")
	}
	if u.contender != nil {
		message += fmt.Sprintf(", and Pending pod %s could take one launched over the limit", client.ObjectKeyFromObject(u.contender))
	}
	return message
}
