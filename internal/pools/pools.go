// Package pools owns the reads and watches that every feature makes of a NodePool and its nodes.
package pools

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// PodNodeField is the index of pods by node that Karpenter's operator sets up. The API server knows it too.
const PodNodeField = "spec.nodeName"

// StaticConcurrency is how many static pools are scaled at once, as in stock Karpenter.
const StaticConcurrency = 10

// Claims lists the NodeClaims that carry a pool's name. They are the cache's own: copy one before changing it.
func Claims(ctx context.Context, reader client.Reader, pool string) ([]*karpv1.NodeClaim, error) {
	return ListClaims(ctx, reader, client.MatchingLabels{karpv1.NodePoolLabelKey: pool})
}

// ListClaims lists NodeClaims. They are the cache's own: copy one before changing it.
func ListClaims(ctx context.Context, reader client.Reader, opts ...client.ListOption) ([]*karpv1.NodeClaim, error) {
	var list karpv1.NodeClaimList
	if err := reader.List(ctx, &list, append(opts, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, fmt.Errorf("listing nodeclaims, %w", err)
	}
	return pointers(list.Items), nil
}

// Owned lists the NodeClaims that this very pool owns, leaving out any that an earlier pool of its name orphaned.
func Owned(ctx context.Context, reader client.Reader, pool *karpv1.NodePool) ([]*karpv1.NodeClaim, error) {
	claims, err := Claims(ctx, reader, pool.Name)
	return slices.DeleteFunc(claims, func(claim *karpv1.NodeClaim) bool { return !OwnedBy(claim, pool.UID) }), err
}

// OwnedBy reports whether the pool with this UID owns the NodeClaim.
func OwnedBy(claim *karpv1.NodeClaim, pool types.UID) bool {
	return slices.ContainsFunc(claim.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == pool })
}

// NameOf is the name of a NodeClaim's pool.
func NameOf(claim *karpv1.NodeClaim) string {
	return claim.Labels[karpv1.NodePoolLabelKey]
}

// NodeLimit is a pool's limits.nodes, or a number beyond any cluster's size if it has none.
func NodeLimit(pool *karpv1.NodePool) int64 {
	if limit, ok := pool.Spec.Limits[resources.Node]; ok {
		return limit.Value()
	}
	return math.MaxInt32
}

// ListNodes lists Nodes. They are the cache's own: copy one before changing it.
func ListNodes(ctx context.Context, reader client.Reader, opts ...client.ListOption) ([]*corev1.Node, error) {
	var list corev1.NodeList
	if err := reader.List(ctx, &list, append(opts, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, fmt.Errorf("listing nodes, %w", err)
	}
	return pointers(list.Items), nil
}

// NodeOf returns a NodeClaim's Node, or nil if there is none.
func NodeOf(ctx context.Context, reader client.Reader, claim *karpv1.NodeClaim) (*corev1.Node, error) {
	if claim.Status.ProviderID == "" {
		return nil, nil
	}
	nodes, err := ListNodes(ctx, reader, client.MatchingFields{"spec.providerID": claim.Status.ProviderID})
	if len(nodes) == 0 {
		return nil, err
	}
	return nodes[0], nil
}

// ListPods lists pods. They are the cache's own: copy one before changing it.
func ListPods(ctx context.Context, reader client.Reader, opts ...client.ListOption) ([]*corev1.Pod, error) {
	var list corev1.PodList
	if err := reader.List(ctx, &list, append(opts, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, fmt.Errorf("listing pods, %w", err)
	}
	return pointers(list.Items), nil
}

// PodsOn lists the pods on a Node, which may be nil.
func PodsOn(ctx context.Context, reader client.Reader, node *corev1.Node) ([]*corev1.Pod, error) {
	if node == nil {
		return nil, nil
	}
	return ListPods(ctx, reader, client.MatchingFields{PodNodeField: node.Name})
}

// State returns this very pool's PoolState, or nil if it has none yet.
func State(ctx context.Context, reader client.Reader, pool *karpv1.NodePool) (*v1alpha1.PoolState, error) {
	state := &v1alpha1.PoolState{}
	if err := reader.Get(ctx, client.ObjectKey{Name: pool.Name}, state); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("getting poolstate, %w", err)
	}
	if state.Name == "" || state.Spec.NodePoolUID != pool.UID {
		return nil, nil
	}
	return state, nil
}

// Steered passes the NodePool events that can change what Ebbtide makes of the pool. Status updates cannot.
func Steered() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld, e.ObjectNew
		return before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() ||
			!maps.Equal(before.GetAnnotations(), after.GetAnnotations()) ||
			!maps.Equal(before.GetLabels(), after.GetLabels()) ||
			!slices.Equal(before.GetFinalizers(), after.GetFinalizers())
	}}
}

// Membership passes the NodeClaim events in which one joins a pool, starts to leave it, or has left it.
func Membership() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld, e.ObjectNew
		return !before.GetDeletionTimestamp().Equal(after.GetDeletionTimestamp()) ||
			len(before.GetOwnerReferences()) != len(after.GetOwnerReferences()) ||
			before.GetLabels()[v1alpha1.ReplacementLabel] != after.GetLabels()[v1alpha1.ReplacementLabel]
	}}
}

func pointers[T any](items []T) []*T {
	out := make([]*T, len(items))
	for i := range items {
		out[i] = &items[i]
	}
	return out
}
