package simulation

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	karpscheduling "sigs.k8s.io/karpenter/pkg/scheduling"
	nodeutils "sigs.k8s.io/karpenter/pkg/utils/node"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
)

// recreated returns copies of the pods, edited into what their replacements will be.
func (s *Simulator) recreated(ctx context.Context, pods []*corev1.Pod) ([]*corev1.Pod, error) {
	pods = lo.Map(pods, func(pod *corev1.Pod, _ int) *corev1.Pod {
		pod = pod.DeepCopy()
		layout.Unsteer(pod)
		return pod
	})
	if s.Recreate != nil && len(pods) > 0 {
		if err := s.Recreate(ctx, pods); err != nil {
			return nil, fmt.Errorf("foreseeing replacement pods, %w", err)
		}
	}
	return pods, nil
}

// addPending adds the pods that wait for a node. Karpenter leaves out those whose node selection it launches nothing
// for, but they take the room of a node all the same.
func (sc *scenario) addPending(ctx context.Context) (err error) {
	if sc.pending, err = sc.provisioner.GetPendingPods(ctx); err != nil {
		return fmt.Errorf("listing pending pods, %w", err)
	}
	all, err := nodeutils.GetProvisionablePods(ctx, sc.client)
	if err != nil {
		return fmt.Errorf("listing pending pods, %w", err)
	}
	listed, volumes := uids(sc.pending), scheduling.NewVolumeTopology(sc.client)
	for _, pod := range all {
		if !listed.Has(pod.UID) && volumes.ValidatePersistentVolumeClaims(ctx, pod) == nil {
			sc.selectByHostname(pod)
			sc.pending = append(sc.pending, pod)
		}
	}
	return nil
}

// addMoving adds a pod that needs a new place, or returns why its volumes keep it from any. Provisioner.Validate would
// also turn down node selection that only an existing node can meet.
func (sc *scenario) addMoving(ctx context.Context, pod *corev1.Pod) error {
	sc.pending = slices.DeleteFunc(sc.pending, func(pending *corev1.Pod) bool { return pending.UID == pod.UID })
	// The scheduler would only log such an error, and place the pod as if it had no volumes.
	if _, err := sc.volumeTopology(ctx, sc.view, pod); err != nil {
		return err
	}
	sc.selectByHostname(pod)
	sc.moving = append(sc.moving, pod)
	return nil
}

// volumeTopology returns the ways in which a node can reach the volumes of a pod's replacement, and adds those to the view.
func (s *Simulator) volumeTopology(ctx context.Context, v view, pod *corev1.Pod) ([]karpscheduling.Requirements, error) {
	v.unbindEphemeral(pod)
	ctx, volumes := v.into(ctx), scheduling.NewVolumeTopology(s.client)

	// The claim of a new ephemeral volume starts unbound, which is no fault even if its class binds at once.
	lasting := *pod
	lasting.Spec.Volumes = lo.Filter(pod.Spec.Volumes, func(volume corev1.Volume, _ int) bool { return volume.Ephemeral == nil })
	if err := volumes.ValidatePersistentVolumeClaims(ctx, &lasting); err != nil {
		return nil, err
	}
	topology, err := volumes.GetRequirements(ctx, pod)
	if err != nil {
		return nil, fmt.Errorf("reading the topology of its volumes, %w", err)
	}
	return topology, nil
}

// selectByHostname restates a pod's matchFields, which can only be about a node's name, in terms of the hostname label.
// The scheduler ignores them, and so would find room anywhere for a pod that is tied to its node.
func (sc *scenario) selectByHostname(pod *corev1.Pod) {
	terms := requiredNodeTerms(pod)
	for i := range terms {
		for _, field := range terms[i].MatchFields {
			terms[i].MatchExpressions = append(terms[i].MatchExpressions, corev1.NodeSelectorRequirement{
				Key: corev1.LabelHostname, Operator: field.Operator,
				Values: lo.Map(field.Values, func(name string, _ int) string { return lo.ValueOr(sc.hostnames, name, name) }),
			})
		}
		terms[i].MatchFields = nil
	}
}

func requiredNodeTerms(pod *corev1.Pod) []corev1.NodeSelectorTerm {
	affinity := lo.FromPtr(lo.FromPtr(pod.Spec.Affinity).NodeAffinity)
	return lo.FromPtr(affinity.RequiredDuringSchedulingIgnoredDuringExecution).NodeSelectorTerms
}
