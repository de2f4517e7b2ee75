package fetch

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Shared returns a client whose pods and Nodes share their maps and slices with the cache. It is for code that edits none.
func Shared(kube client.Client) client.Client { return shared{kube} }

type shared struct{ client.Client }

func (s shared) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	switch obj.(type) {
	case *corev1.Pod, *corev1.Node:
		opts = append(opts, client.UnsafeDisableDeepCopy)
	}
	return s.Client.Get(ctx, key, obj, opts...)
}

func (s shared) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if _, ok := list.(*corev1.PodList); ok {
		opts = append(opts, client.UnsafeDisableDeepCopy)
	}
	return s.Client.List(ctx, list, opts...)
}
