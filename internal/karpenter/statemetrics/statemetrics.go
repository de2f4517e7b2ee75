// Package statemetrics owns the bookkeeping behind Karpenter's metrics of nodes, pods and status conditions.
// Karpenter visits every object again and again to keep them current. Here an object costs something when it changes,
// and what only time changes is worked out for a scrape. Names, labels, values and events stay Karpenter's.
package statemetrics

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/awslabs/operatorpkg/controller"
	opmetrics "github.com/awslabs/operatorpkg/metrics"
	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	controllerruntime "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	metricsnode "sigs.k8s.io/karpenter/pkg/controllers/metrics/node"
	metricspod "sigs.k8s.io/karpenter/pkg/controllers/metrics/pod"
	"sigs.k8s.io/karpenter/pkg/controllers/state"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// statusWorkers is how many workers Karpenter gives a status controller. A metric shows it.
const statusWorkers = 10

// StandIn returns what takes the place of one of Karpenter's controllers, which is that controller unless it is one of
// the costly ones.
func StandIn(stock controller.Controller, cluster *state.Cluster) controller.Controller {
	switch c := stock.(type) {
	case *metricsnode.Controller:
		return &nodes{name: c.Name(), cluster: cluster}
	case *metricspod.Controller:
		return &pods{stock: c}
	case *status.Controller[*karpv1.NodeClaim]:
		return &onChange{"operatorpkg.nodeclaim.status", &karpv1.NodeClaim{}, c, gaugesOf(c)}
	case *status.GenericObjectController[*corev1.Node]:
		return &onChange{"operatorpkg.node.status", &corev1.Node{}, c, gaugesOf(c.Controller)}
	default:
		return stock
	}
}

// statusGauges points to where a status controller keeps the gauges that have series for each object.
type statusGauges struct {
	count, conditionAge, terminationAge *opmetrics.GaugeMetric
}

func gaugesOf[T status.Object](c *status.Controller[T]) statusGauges {
	return statusGauges{&c.ConditionCount, &c.ConditionCurrentStatusSeconds, &c.TerminationCurrentTimeSeconds}
}

// onChange runs one of Karpenter's status controllers for the objects that change, and for no others.
type onChange struct {
	name   string
	kind   client.Object
	stock  reconcile.Reconciler
	gauges statusGauges
}

// Name is the type of the controller that it runs, which keeps its own name private.
func (c *onChange) Name() string { return fmt.Sprintf("%T", c.stock) }

func (c *onChange) Register(_ context.Context, m manager.Manager) error {
	// All the status controllers share the deprecated gauges.
	deprecated := statusGauges{&status.ConditionCount, &status.ConditionCurrentStatusSeconds, &status.TerminationCurrentTimeSeconds}
	for _, gauges := range []statusGauges{c.gauges, deprecated} {
		if err := errors.Join(index(gauges.count, constant), index(gauges.conditionAge, age), index(gauges.terminationAge, age)); err != nil {
			return err
		}
	}
	return controllerruntime.NewControllerManagedBy(m).
		Named(c.name).
		For(c.kind, builder.WithPredicates(predicate.Funcs{UpdateFunc: concernsStatus})).
		WithOptions(runtimecontroller.Options{MaxConcurrentReconciles: statusWorkers}).
		Complete(c)
}

// relabelled reports whether an update changes a label that a series may have. Ebbtide's own are not among those.
func relabelled(e event.UpdateEvent) bool {
	labels := func(obj client.Object) map[string]string {
		return lo.OmitByKeys(obj.GetLabels(), []string{v1alpha1.RetirementLabel, v1alpha1.ReplacementLabel})
	}
	return !maps.Equal(labels(e.ObjectOld), labels(e.ObjectNew))
}

// concernsStatus reports whether an update changes anything that a status controller reads.
func concernsStatus(e event.UpdateEvent) bool {
	before, after := e.ObjectOld, e.ObjectNew
	if before.GetUID() != after.GetUID() || !before.GetDeletionTimestamp().Equal(after.GetDeletionTimestamp()) ||
		!slices.Equal(before.GetFinalizers(), after.GetFinalizers()) || relabelled(e) {
		return true
	}
	if node, ok := after.(*corev1.Node); ok {
		return !slices.EqualFunc(before.(*corev1.Node).Status.Conditions, node.Status.Conditions, func(a, b corev1.NodeCondition) bool {
			a.LastHeartbeatTime = b.LastHeartbeatTime
			return a == b
		})
	}
	return !slices.Equal(before.(*karpv1.NodeClaim).Status.Conditions, after.(*karpv1.NodeClaim).Status.Conditions)
}

func (c *onChange) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	_, err := c.stock.Reconcile(ctx, req)
	return reconcile.Result{}, err
}
