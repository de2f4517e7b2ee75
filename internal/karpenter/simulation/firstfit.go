package simulation

import (
	"context"
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	karpscheduling "sigs.k8s.io/karpenter/pkg/scheduling"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"
	"sigs.k8s.io/karpenter/pkg/utils/resources"
)

// firstFit books pods on a scheduler's nodes, in its order and by its checks, and so with its result. The scheduler would
// try each pod on every node that those before it have filled, at a cost that grows with the square of a batch's size.
//
// It stops at the first pod that needs more than that, such as a new node, and returns it with those after it.
func (s *Simulator) firstFit(ctx context.Context, nodes []*scheduling.ExistingNode, pods []*corev1.Pod) []*corev1.Pod {
	data := lo.SliceToMap(pods, func(pod *corev1.Pod) (types.UID, *scheduling.PodData) {
		return pod.UID, &scheduling.PodData{Requests: resources.RequestsForPods(pod)}
	})
	queue := scheduling.NewQueue(slices.Clone(pods), data).List()
	hosts := lo.Map(nodes, func(node *scheduling.ExistingNode, _ int) host {
		return host{ExistingNode: node, room: available(node.StateNode)}
	})
	for i, pod := range queue {
		// Pods of one size follow each other.
		if i > 0 && !maps.EqualFunc(data[pod.UID].Requests, data[queue[i-1].UID].Requests, resource.Quantity.Equal) {
			for h := range hosts {
				hosts[h].full = false
			}
		}
		if !s.addToFirst(ctx, hosts, pod, data[pod.UID]) {
			return queue[i:]
		}
	}
	return nil
}

type host struct {
	*scheduling.ExistingNode
	// room is the most that it can have left. The scheduler also deducts the DaemonSets that are yet to come.
	room corev1.ResourceList
	// full is true once the room has been found too small for a pod of the current size.
	full bool
}

// addToFirst reports whether a host takes the pod with all its preferences.
func (s *Simulator) addToFirst(ctx context.Context, hosts []host, pod *corev1.Pod, data *scheduling.PodData) bool {
	if podutils.HasDRARequirements(pod) || ctx.Err() != nil {
		return false
	}
	volumes, err := karpscheduling.GetVolumes(ctx, s.client, pod)
	if err != nil {
		return false
	}
	if data.VolumeRequirements, err = scheduling.NewVolumeTopology(s.client).GetRequirements(ctx, pod); err != nil {
		return false
	}
	data.StrictRequirements = karpscheduling.NewStrictPodRequirements(pod)
	if data.Requirements = data.StrictRequirements; options.FromContext(ctx).PreferencePolicy != options.PreferencePolicyIgnore {
		data.Requirements = karpscheduling.NewPodRequirements(pod)
	}
	for i := range hosts {
		h := &hosts[i]
		if h.full = h.full || !resources.Fits(data.Requests, h.room); h.full {
			continue
		}
		if requirements, _, err := h.CanAdd(ctx, pod, data, volumes, nil); err == nil {
			h.Add(ctx, pod, data, requirements, volumes, nil)
			resources.SubtractFrom(h.room, data.Requests)
			return true
		}
	}
	return false
}
