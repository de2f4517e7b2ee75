package simulation

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/ephemeral"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// view is how the objects that the scheduler reads for itself differ from the real ones. It travels in the context,
// since simulations share one Provisioner.
type view struct {
	// pools stand in for the cluster's NodePools.
	pools []karpv1.NodePool
	// unbound holds the PersistentVolumeClaims that have no volume yet.
	unbound sets.Set[client.ObjectKey]
	// cordoned names the Nodes that have a cordon's taint.
	cordoned sets.Set[string]
}

type viewKey struct{}

func newView() view { return view{unbound: sets.New[client.ObjectKey](), cordoned: sets.New[string]()} }

func (v view) with(pools []karpv1.NodePool) view {
	v.pools = pools
	return v
}

func (v view) into(ctx context.Context) context.Context { return context.WithValue(ctx, viewKey{}, v) }

// unbindEphemeral shows the pod's generic ephemeral volumes as its replacement will have them: yet to be made, and so
// bound only by their StorageClass.
func (v view) unbindEphemeral(pod *corev1.Pod) {
	for _, volume := range pod.Spec.Volumes {
		if volume.Ephemeral != nil {
			v.unbound.Insert(client.ObjectKey{Namespace: pod.Namespace, Name: ephemeral.VolumeClaimName(pod, &volume)})
		}
	}
}

// viewClient reads through the context's view, if it has one.
type viewClient struct{ client.Client }

func (c viewClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if err := c.Client.Get(ctx, key, obj, opts...); err != nil {
		return err
	}
	v, _ := ctx.Value(viewKey{}).(view)
	switch obj := obj.(type) {
	case *corev1.PersistentVolumeClaim:
		if v.unbound.Has(key) {
			obj.Spec.VolumeName = ""
		}
	case *corev1.Node:
		if v.cordoned.Has(key.Name) {
			obj.Spec.Taints = append(obj.Spec.Taints, cordonTaint)
		}
	}
	return nil
}

func (c viewClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if nodePools, ok := list.(*karpv1.NodePoolList); ok {
		if v, ok := ctx.Value(viewKey{}).(view); ok {
			(&karpv1.NodePoolList{Items: v.pools}).DeepCopyInto(nodePools)
			return nil
		}
	}
	return c.Client.List(ctx, list, opts...)
}
