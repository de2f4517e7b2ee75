// Package trigger owns which draining nodes wake Karpenter's provisioner. A Pending pod always does.
package trigger

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
	controllerruntime "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	utilscontroller "sigs.k8s.io/karpenter/pkg/utils/controller"
)

const (
	// lifetime is how long an exemption lasts unless it is renewed, so a run that fails or hangs leaves its nodes to
	// Karpenter. It outlasts the launch of a large batch.
	lifetime = time.Minute
	// These are as in Karpenter's controller. A metric shows the workers.
	pollInterval           = 10 * time.Second
	minWorkers, maxWorkers = 10, 1000
)

// Stock is Karpenter's controller that wakes the provisioner for each node that has its taint.
type Stock interface {
	reconcile.ObjectReconciler[*corev1.Node]
	Name() string
}

// Nodes runs that controller, but not for the nodes whose pods a run has found room for.
type Nodes struct {
	stock Stock
	clock clock.PassiveClock

	mu    sync.RWMutex
	byRun map[string]exemption
}

type exemption struct {
	providerIDs sets.Set[string]
	until       time.Time
}

// NewNodes returns a stand-in that exempts no node.
func NewNodes(stock Stock, clk clock.PassiveClock) *Nodes {
	return &Nodes{stock: stock, clock: clk, byRun: map[string]exemption{}}
}

// Name is that of the controller it stands in for.
func (c *Nodes) Name() string { return c.stock.Name() }

// Register adds the controller to a manager.
func (c *Nodes) Register(ctx context.Context, m manager.Manager) error {
	return controllerruntime.NewControllerManagedBy(m).
		Named(c.Name()).
		For(&corev1.Node{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: utilscontroller.LinearScaleReconciles(utilscontroller.CPUCount(ctx), minWorkers, maxWorkers)}).
		Complete(reconcile.AsReconciler(m.GetClient(), c))
}

// Exempt replaces a run's exempt nodes, for a short while. The set must not be edited afterwards.
func (c *Nodes) Exempt(run string, providerIDs sets.Set[string]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byRun[run] = (exemption{providerIDs, c.clock.Now().Add(lifetime)}); len(providerIDs) == 0 {
		delete(c.byRun, run)
	}
}

func (c *Nodes) exempt(node *corev1.Node) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, e := range c.byRun {
		if e.providerIDs.Has(node.Spec.ProviderID) && c.clock.Now().Before(e.until) {
			return true
		}
	}
	return false
}

// Reconcile comes back to an exempt node, since the end of an exemption sends no event.
func (c *Nodes) Reconcile(ctx context.Context, node *corev1.Node) (reconcile.Result, error) {
	if c.exempt(node) {
		return reconcile.Result{RequeueAfter: pollInterval}, nil
	}
	return c.stock.Reconcile(ctx, node)
}
