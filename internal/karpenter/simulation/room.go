package simulation

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
)

// Room says whether Karpenter's provisioner may have to launch for the pods of the nodes that are leaving.
type Room struct {
	// Enough is true if there is no such pod, or if the nodes that stay take them all and no Pending pod competes.
	Enough bool
	// Hosts then have those pods booked on them.
	Hosts []*scheduling.ExistingNode
}

// FindRoom costs a fraction of a pass of the provisioner, which copies every node. The cluster state must be synced.
func (s *Simulator) FindRoom(ctx context.Context) (Room, error) {
	return bounded(ctx, func(ctx context.Context) (Room, error) {
		// A pod that is replaced between these two reads counts twice, which only errs towards too little room.
		pods, err := s.leavingPods(ctx)
		if err != nil || len(pods) == 0 {
			return Room{Enough: err == nil}, err
		}
		sc, err := s.observe(ctx, nil, Premises{})
		if err != nil || len(sc.pending) > 0 {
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

// leavingPods returns copies of the pods that the provisioner would place for the nodes that are leaving.
func (s *Simulator) leavingPods(ctx context.Context) ([]*corev1.Pod, error) {
	var leaving []*corev1.Node
	for node := range s.cluster.Nodes() {
		if node.MarkedForDeletion() {
			leaving = append(leaving, node.Node)
		}
	}
	var all []*corev1.Pod
	for _, node := range leaving {
		pods, err := fetch.PodsOn(ctx, HideLaidOut(s.client), node)
		if err != nil {
			return nil, err
		}
		all = append(all, reschedulable(pods)...)
	}
	return s.recreated(ctx, all)
}
