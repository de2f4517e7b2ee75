package disruption

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
)

func TestTheLoopClearsStaleMarksAndCopiesOnlyWhatHasOne(t *testing.T) {
	builder := fake.NewClientBuilder().WithStatusSubresource(&karpv1.NodeClaim{})
	var nodes []*state.StateNode
	for _, name := range []string{"marked", "plain"} {
		n := state.NewNode()
		n.Node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{karpv1.NodeInitializedLabelKey: "true"}}}
		n.NodeClaim = &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if name == "marked" {
			n.Node.Spec.Taints = []corev1.Taint{karpv1.DisruptedNoScheduleTaint}
			n.NodeClaim.StatusConditions().SetTrue(karpv1.ConditionTypeDisruptionReason)
		}
		nodes, builder = append(nodes, n), builder.WithObjects(n.Node, n.NodeClaim)
	}
	stored := builder.Build()
	var mu sync.Mutex
	var copied []string
	kube := markedOnly{interceptor.NewClient(stored, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
			mu.Lock()
			defer mu.Unlock()
			if len(opts) == 0 {
				copied = append(copied, key.Name)
			}
			return c.Get(ctx, key, obj, opts...)
		},
	})}

	ctx, key := t.Context(), client.ObjectKey{Name: "marked"}
	node, claim := &corev1.Node{}, &karpv1.NodeClaim{}
	if err := errors.Join(
		state.RequireNoScheduleTaint(ctx, kube, false, nodes...),
		state.ClearNodeClaimsCondition(ctx, kube, clock.RealClock{}, karpv1.ConditionTypeDisruptionReason, nodes...),
		stored.Get(ctx, key, node), stored.Get(ctx, key, claim),
	); err != nil {
		t.Fatal(err)
	}
	if reason := claim.StatusConditions().Get(karpv1.ConditionTypeDisruptionReason); len(node.Spec.Taints) > 0 || reason != nil {
		t.Errorf("the taints %v and the condition %v are left", node.Spec.Taints, reason)
	}
	if !slices.Equal(copied, []string{"marked", "marked"}) {
		t.Errorf("copied %v, want the marked Node and its NodeClaim", copied)
	}
}
