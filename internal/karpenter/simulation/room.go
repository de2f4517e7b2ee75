package simulation

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/utils/pdb"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
)

// Room says whether Karpenter's provisioner may have to launch for the pods of the nodes that are leaving.
type Room struct {
	// Enough is true if there is no such pod, or if the nodes that stay take them all and no Pending pod competes.
	Enough bool
	// Hosts then have those pods booked on them.
	Hosts []*scheduling.ExistingNode
}

// FindRoom costs a fraction of a pass of the provisioner, which copies every node. It takes the pods as the provisioner does,
// and not as their replacements will be. The cluster state must be synced.
func (s *Simulator) FindRoom(ctx context.Context, clk clock.Clock, recorder events.Recorder) (Room, error) {
	return bounded(ctx, func(ctx context.Context) (Room, error) {
		// A pod that is replaced between these two reads counts twice, which only errs towards too little room.
		pods, err := s.leavingPods(ctx, clk, recorder)
		if err != nil || len(pods) == 0 {
			return Room{Enough: err == nil}, err
		}
		sc, err := s.observe(ctx, nil, Premises{})
		if err != nil || len(sc.pending) > 0 {
			return Room{}, err
		}
		sc.moving = pods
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
func (s *Simulator) leavingPods(ctx context.Context, clk clock.Clock, recorder events.Recorder) ([]*corev1.Pod, error) {
	var leaving []*corev1.Node
	for node := range s.cluster.Nodes() {
		if node.MarkedForDeletion() {
			leaving = append(leaving, node.Node)
		}
	}
	budgets, err := pdb.NewLimits(ctx, s.client)
	if err != nil {
		return nil, fmt.Errorf("reading poddisruptionbudgets, %w", err)
	}
	var all []*corev1.Pod
	for _, node := range leaving {
		pods, err := fetch.PodsOn(ctx, HideLaidOut(s.client), node)
		if err != nil {
			return nil, err
		}
		for _, pod := range pods {
			if budgets.IsCurrentlyReschedulable(pod, clk, recorder) {
				all = append(all, pod.DeepCopy())
			}
		}
	}
	return all, nil
}
