package statemetrics

import (
	"context"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	controllerruntime "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	metricspod "sigs.k8s.io/karpenter/pkg/controllers/metrics/pod"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
)

// pods runs Karpenter's metrics controller for pods, which would look at each every 30 seconds. A pod that has started
// is looked at only when it or its node's labels change.
type pods struct {
	stock *metricspod.Controller
	cache client.Reader
}

func (c *pods) Name() string { return c.stock.Name() }

func (c *pods) Register(_ context.Context, m manager.Manager) error {
	c.cache = m.GetClient()
	if err := index(&metricspod.PodState, constant); err != nil {
		return err
	}
	return controllerruntime.NewControllerManagedBy(m).
		Named(c.Name()).
		For(&corev1.Pod{}).
		Watches(&corev1.Node{}, handler.EnqueueRequestsFromMapFunc(c.podsOn), builder.WithPredicates(predicate.Funcs{UpdateFunc: relabelled})).
		Complete(c)
}

func (c *pods) podsOn(ctx context.Context, node client.Object) []reconcile.Request {
	found, _ := fetch.PodsOn(ctx, c.cache, node.(*corev1.Node)) // The cache fails only as the controller stops.
	return lo.Map(found, func(pod *corev1.Pod, _ int) reconcile.Request {
		return reconcile.Request{NamespacedName: client.ObjectKeyFromObject(pod)}
	})
}

func (c *pods) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	result, err := c.stock.Reconcile(ctx, req)
	pod := &corev1.Pod{}
	if c.cache.Get(ctx, req.NamespacedName, pod, client.UnsafeDisableDeepCopy) == nil && started(pod) {
		return reconcile.Result{}, err
	}
	return result, err
}

// started reports whether none of the pod's gauges can still be counting seconds: until a decision, a node
// or readiness. Each stops at a different condition.
func started(pod *corev1.Pod) bool {
	is := func(condition corev1.PodConditionType) bool {
		return lo.SomeBy(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == condition && c.Status == corev1.ConditionTrue })
	}
	return pod.Status.Phase != corev1.PodPending && is(corev1.PodScheduled) && (is(corev1.PodReady) || podutils.IsTerminal(pod))
}
