// Package disruption owns how Ebbtide controls Karpenter's voluntary disruption and static scale-in: which nodes
// Karpenter's methods may see, in what order, and when. The decisions themselves remain Karpenter's.
package disruption

import (
	"context"
	"time"

	"github.com/awslabs/operatorpkg/reconciler"
	"github.com/awslabs/operatorpkg/singleton"
	"k8s.io/utils/clock"
	controllerruntime "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	stock "sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/state/cost"

	"github.com/ebbtide-k8s/ebbtide/internal/controllers/livesettings"
	"github.com/ebbtide-k8s/ebbtide/internal/controllers/pacing"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/queue"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
)

// Dependencies are the parts of Karpenter and of Ebbtide that the controllers work with.
type Dependencies struct {
	Client      client.Client
	Provider    cloudprovider.CloudProvider
	Cluster     *state.Cluster
	Provisioner *provisioning.Provisioner
	Queue       *stock.Queue
	Cost        *cost.ClusterCost
	Recorder    events.Recorder
	// StockClock is Karpenter's clock. Ebbtide's own is the Ledger's.
	StockClock clock.Clock

	Settings *livesettings.Store
	Ledger   pacing.Ledger
	Ranker   fetch.Ranker
	// AwaitingCRDs, if set, reports whether the executor has yet to start, because Ebbtide's CRDs are missing or outdated.
	AwaitingCRDs func() bool
}

// Controller runs Karpenter's disruption loop over wrapped methods.
type Controller struct {
	wrapper *methodWrapper
	// fallback merges nodes regardless of order, once no node can go in victim order.
	fallback *stock.Controller
	// completedAt is when the loop last got through all its methods.
	completedAt time.Time
}

// NewController returns the Controller that stands in for Karpenter's disruption controller.
func NewController(d Dependencies) *Controller {
	w := newMethodWrapper(d)
	for _, m := range stock.NewMethods(d.StockClock, d.Cluster, d.Client, d.Provisioner, d.Provider, d.Recorder, d.Queue) {
		w.methods = append(w.methods, w.wrap(m, w.strategyFor(m)))
	}
	return &Controller{wrapper: w, fallback: w.loop(w.wrap(w.newMultiNode(d.Recorder, nil), unorderedMerge{w}))}
}

// loop returns Karpenter's disruption controller over these methods.
func (w *methodWrapper) loop(methods ...stock.Method) *stock.Controller {
	return stock.NewController(w.StockClock, markedOnly{w.Client}, w.Provisioner, w.Provider, w.Recorder, w.Cluster, w.Queue, w.Cost, stock.WithMethods(methods...))
}

// Name is that of the controller it stands in for.
func (c *Controller) Name() string { return c.fallback.Name() }

// Register adds the controller to a manager.
func (c *Controller) Register(_ context.Context, m manager.Manager) error {
	return controllerruntime.NewControllerManagedBy(m).
		Named(c.Name()).
		WatchesRawSource(singleton.Source()).
		Complete(singleton.AsReconciler(c))
}

// Reconcile tries each method once.
func (c *Controller) Reconcile(ctx context.Context) (reconciler.Result, error) {
	w := c.wrapper
	w.beginReconcile()
	queue.ReleaseAbandoned(w.Queue, w.Cluster)
	found, err := w.readConditions(ctx)
	if err != nil {
		return reconciler.Result{}, err
	}
	if w.StockClock.Since(c.completedAt) < found.idleTime() {
		return reconciler.Result{RequeueAfter: conditionsPoll}, nil
	}
	result, err := w.loop(withoutIdle(w.methods, found)...).Reconcile(ctx)
	if err == nil && !w.commanded && w.singlesExhausted {
		result, err = c.fallback.Reconcile(ctx)
	}
	if err == nil && result.RequeueAfter >= conditionsPoll {
		c.completedAt = w.StockClock.Now()
	}
	if reachedEnd := err == nil && !w.commanded && result.RequeueAfter > 0; reachedEnd && w.roundRobin.endReconcile() {
		result.RequeueAfter = singleton.RequeueImmediately
	}
	return result, err
}
