package disruption

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/queue"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
)

// markedOnly is the client of Karpenter's loop. Each pass begins by clearing the taints and conditions that commands
// have left behind, for which it copies and compares every Node and NodeClaim. It passes over one that is not found, and
// gets none for any other purpose.
type markedOnly struct{ client.Client }

func (c markedOnly) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	marked, err := true, error(nil)
	switch obj.(type) {
	case *corev1.Node:
		node := &corev1.Node{}
		err = c.Client.Get(ctx, key, node, client.UnsafeDisableDeepCopy)
		marked = queue.Tainted(node)
	case *karpv1.NodeClaim:
		claim := &karpv1.NodeClaim{}
		err = c.Client.Get(ctx, key, claim, client.UnsafeDisableDeepCopy)
		marked = pools.Condition(claim, karpv1.ConditionTypeDisruptionReason) != nil
	}
	switch {
	case err != nil:
		return err
	case !marked:
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	default:
		return c.Client.Get(ctx, key, obj, opts...)
	}
}
