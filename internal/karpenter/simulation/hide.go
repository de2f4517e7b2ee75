package simulation

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/surge"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// HideDetached returns the client to give a scheduler. Through it a node's pods leave out the detached ones: each already has
// a replacement, so it needs no room elsewhere.
func HideDetached(kube client.Client) client.Client {
	return hiding{kube, func(_ context.Context, _ string, pods []corev1.Pod) []corev1.Pod {
		return slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return surge.Detached(&pod) })
	}}
}

// HideLaidOut returns the client to give Karpenter's provisioner. Through it a node has no pods while a batch's layout
// has a place for them: a first fit would leave some over, and launch for those. A pod that misses its place turns
// Pending, and is provided for like any other.
func HideLaidOut(kube client.Client) client.Client {
	return hiding{kube, func(ctx context.Context, name string, pods []corev1.Pod) []corev1.Pod {
		node, run := &corev1.Node{}, &v1alpha1.NodeRetirement{}
		if kube.Get(ctx, client.ObjectKey{Name: name}, node, client.UnsafeDisableDeepCopy) != nil || node.Labels[v1alpha1.RetirementLabel] == "" ||
			kube.Get(ctx, client.ObjectKey{Name: node.Labels[v1alpha1.RetirementLabel]}, run, client.UnsafeDisableDeepCopy) != nil {
			return pods
		}
		if l := layout.Of(run); l != nil && slices.Contains(l.Nodes, name) {
			return nil
		}
		return pods
	}}
}

type hiding struct {
	client.Client
	// shown returns those of a node's pods that are not hidden.
	shown func(ctx context.Context, node string, pods []corev1.Pod) []corev1.Pod
}

func (h hiding) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	err := h.Client.List(ctx, list, opts...)
	if pods, ok := list.(*corev1.PodList); ok && err == nil {
		if selector := (&client.ListOptions{}).ApplyOptions(opts).FieldSelector; selector != nil {
			if node, byNode := selector.RequiresExactMatch(fetch.PodNodeField); byNode && node != "" {
				pods.Items = h.shown(ctx, node, pods.Items)
			}
		}
	}
	return err
}
