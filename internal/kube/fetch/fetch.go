// Package fetch owns the reads that features share: pools, their nodes, their pods and what protects them.
package fetch

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/victim"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// PodNodeField is the index of pods by node that Karpenter's operator sets up. The API server knows it too.
const PodNodeField = "spec.nodeName"

// Claims lists the NodeClaims that carry a pool's name. They are the cache's own: copy one before changing it.
func Claims(ctx context.Context, reader client.Reader, pool string) ([]*karpv1.NodeClaim, error) {
	return ListClaims(ctx, reader, InPool(pool))
}

// InPool selects the Nodes or NodeClaims that carry a pool's name. A name may be too long for a label. Nothing carries
// it then, and the API server would refuse a selector that held it.
func InPool(pool string) client.ListOption {
	if len(validation.IsValidLabelValue(pool)) > 0 {
		return client.MatchingLabelsSelector{Selector: inNoPool}
	}
	return client.MatchingLabels{karpv1.NodePoolLabelKey: pool}
}

// inNoPool contradicts itself. labels.Nothing would reach the API server as the empty selector, which matches all.
var inNoPool = lo.Must(labels.Parse(karpv1.NodePoolLabelKey + ",!" + karpv1.NodePoolLabelKey))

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
	return slices.DeleteFunc(claims, func(claim *karpv1.NodeClaim) bool { return !pools.OwnedBy(claim, pool.UID) }), err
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

// State returns this very pool's PoolState, or nil if it has none yet, as while the CRD is missing.
func State(ctx context.Context, reader client.Reader, pool *karpv1.NodePool) (*v1alpha1.PoolState, error) {
	state := &v1alpha1.PoolState{}
	if err := reader.Get(ctx, client.ObjectKey{Name: pool.Name}, state); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("getting poolstate, %w", err)
	}
	if state.Name == "" || state.Spec.NodePoolUID != pool.UID {
		return nil, nil
	}
	return state, nil
}

func pointers[T any](items []T) []*T {
	out := make([]*T, len(items))
	for i := range items {
		out[i] = &items[i]
	}
	return out
}

// Subjects lists the NodeClaims that carry a pool's name, each with its Node. They are the cache's own.
func Subjects(ctx context.Context, reader client.Reader, pool string) ([]victim.Subject, error) {
	claims, err := Claims(ctx, reader, pool)
	if err != nil {
		return nil, err
	}
	nodes, err := ListNodes(ctx, reader, InPool(pool))
	byID := lo.KeyBy(nodes, func(node *corev1.Node) string { return node.Spec.ProviderID })
	delete(byID, "")
	return lo.Map(claims, func(claim *karpv1.NodeClaim, _ int) victim.Subject {
		return victim.Subject{Claim: claim, Node: byID[claim.Status.ProviderID]}
	}), err
}

// Runs returns the NodeRetirements by name. They are the cache's own. There is none while the CRD is missing.
func Runs(ctx context.Context, reader client.Reader, opts ...client.ListOption) (map[string]*v1alpha1.NodeRetirement, error) {
	runs, err := All[*v1alpha1.NodeRetirement](ctx, reader, &v1alpha1.NodeRetirementList{}, opts...)
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	return lo.KeyBy(runs, (*v1alpha1.NodeRetirement).GetName), nil
}
