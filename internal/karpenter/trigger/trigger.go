// Package trigger owns when a node that a run drains wakes Karpenter's provisioner. Any other node, and a Pending pod, wake it
// as they do in Karpenter.
//
// A pass of the provisioner copies every node, and reads every PodDisruptionBudget again for each node that is leaving.
// For a run it nearly always finds the room that the run has provided. So a cheaper check comes first, as often.
package trigger

import (
	"context"
	"time"

	"github.com/awslabs/operatorpkg/reconciler"
	"github.com/awslabs/operatorpkg/singleton"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/utils/clock"
	controllerruntime "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/injection"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	utilscontroller "sigs.k8s.io/karpenter/pkg/utils/controller"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/queue"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/simulation"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	checkName = "ebbtide.room"
	// These are as in Karpenter's controller. A metric shows the workers.
	pollInterval           = 10 * time.Second
	minWorkers, maxWorkers = 10, 1000
)

// Stock is Karpenter's controller that wakes the provisioner for each node that has its taint.
type Stock interface {
	reconcile.ObjectReconciler[*corev1.Node]
	Name() string
}

// Simulator looks for room.
type Simulator interface {
	Synced(context.Context) bool
	FindRoom(context.Context, clock.Clock, events.Recorder) (simulation.Room, error)
}

// Nodes stands in for Stock.
type Nodes struct {
	Stock Stock
	// Wake is the provisioner's trigger.
	Wake func(types.UID)
	// Batcher gathers the nodes for one check, as the provisioner's does for one pass.
	Batcher   *provisioning.Batcher[types.UID]
	Simulator Simulator
	Cluster   *state.Cluster
	Clock     clock.Clock
	Recorder  events.Recorder
}

// Name is that of the controller it stands in for.
func (c *Nodes) Name() string { return c.Stock.Name() }

// Register adds the controller and its check to a manager.
func (c *Nodes) Register(ctx context.Context, m manager.Manager) error {
	if err := controllerruntime.NewControllerManagedBy(m).
		Named(checkName).
		WatchesRawSource(singleton.Source()).
		Complete(singleton.AsReconciler(&check{Nodes: c})); err != nil {
		return err
	}
	return controllerruntime.NewControllerManagedBy(m).
		Named(c.Name()).
		For(&corev1.Node{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: utilscontroller.LinearScaleReconciles(utilscontroller.CPUCount(ctx), minWorkers, maxWorkers)}).
		Complete(reconcile.AsReconciler(m.GetClient(), c))
}

// Reconcile asks for a check for as long as a run's node drains.
func (c *Nodes) Reconcile(ctx context.Context, node *corev1.Node) (reconcile.Result, error) {
	// Only the provisioner knows which of a CapacityBuffer's pods a node held room for.
	if !queue.Tainted(node) || node.Labels[v1alpha1.RetirementLabel] == "" || options.FromContext(ctx).FeatureGates.CapacityBuffer {
		return c.Stock.Reconcile(ctx, node)
	}
	c.Batcher.Trigger(node.UID)
	return reconcile.Result{RequeueAfter: pollInterval}, nil
}

type check struct {
	*Nodes
	// lacked is true if the check before found too little room. One more pass then clears what the provisioner has reported.
	lacked bool
}

// Reconcile wakes the provisioner unless there is room for sure. If there is, it nominates the hosts as the provisioner
// would have, which keeps consolidation off them.
func (c *check) Reconcile(ctx context.Context) (reconciler.Result, error) {
	ctx = injection.WithControllerName(ctx, checkName)
	// The provisioner too passes over a state that is not synced. The nodes ask again.
	if c.Batcher.Wait(ctx) && c.Simulator.Synced(ctx) {
		room, err := c.Simulator.FindRoom(ctx, c.Clock, c.Recorder)
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "failed looking for room")
		}
		if room.Enough && !c.lacked {
			scheduling.Results{ExistingNodes: room.Hosts}.Record(ctx, c.Recorder, c.Cluster)
		} else {
			c.Wake(uuid.NewUUID())
		}
		c.lacked = !room.Enough
	}
	return reconciler.Result{RequeueAfter: singleton.RequeueImmediately}, nil
}
