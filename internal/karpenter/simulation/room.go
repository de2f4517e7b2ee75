package simulation

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
)

// Room says whether Karpenter's provisioner has anything to launch for.
type Room struct {
	// Enough is true if no pod is Pending, and the nodes that stay take all the pods of those that leave.
	Enough bool
	// Hosts then have those pods booked on them.
	Hosts []*scheduling.ExistingNode
}

// FindRoom costs a fraction of a pass of the provisioner, which copies every node. The cluster state must be synced.
func (s *Simulator) FindRoom(ctx context.Context) (Room, error) {
	return bounded(ctx, func(ctx context.Context) (Room, error) {
		sc, err := s.observe(ctx, nil, Premises{})
		if err != nil || len(sc.pending) > 0 {
			return Room{}, err
		}
		var pods []*corev1.Pod
		for _, node := range sc.leaving {
			onNode, err := fetch.PodsOn(ctx, HideLaidOut(s.client), node.Node)
			if err != nil {
				return Room{}, err
			}
			pods = append(pods, reschedulable(onNode)...)
		}
		if len(pods) == 0 {
			return Room{Enough: true}, nil
		}
		if pods, err = s.recreated(ctx, pods); err != nil {
			return Room{}, err
		}
		for _, pod := range pods {
			if sc.addMoving(ctx, pod) != nil {
				return Room{}, nil //nolint:nilerr // Its volumes keep it from any node.
			}
		}
		sc.omitFullNodes()
		// The pools launch nothing here, but a spread counts their zones.
		ctx = sc.view.with(sc.limitedTo((*poolUsage).strictLimits)).into(ctx)
		_, nodes, err := sc.scheduler(ctx, sc.moving, sc.targets)
		if err != nil || len(sc.firstFit(ctx, nodes, sc.moving)) > 0 {
			return Room{}, err
		}
		return Room{Enough: true, Hosts: nodes}, nil
	})
}
