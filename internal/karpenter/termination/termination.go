// Package termination owns how often Karpenter looks at a node that a run has deleted.
//
// Karpenter looks at each draining node every second. The more nodes drain at once, the longer each waits for its
// evictions, so that costs the square of a batch's size.
package termination

import (
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	controllerruntime "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	utilscontroller "sigs.k8s.io/karpenter/pkg/utils/controller"
	nodeutils "sigs.k8s.io/karpenter/pkg/utils/node"
	nodeclaimutils "sigs.k8s.io/karpenter/pkg/utils/nodeclaim"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	// The nodes of all runs share pollsPerSecond, but none waits longer than maxInterval.
	pollsPerSecond = 100
	maxInterval    = 10 * time.Second

	// These are as in Karpenter's controller.
	stockInterval          = time.Second
	minWorkers, maxWorkers = 100, 5000
	minRetriesPerSecond    = 10
	minBackoff, maxBackoff = 100 * time.Millisecond, 10 * time.Second
)

var newDeadline = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	DeleteFunc: func(event.DeleteEvent) bool { return false },
	UpdateFunc: func(e event.UpdateEvent) bool { return deadlineOf(e.ObjectOld) != deadlineOf(e.ObjectNew) },
}

func deadlineOf(claim client.Object) string {
	return claim.GetAnnotations()[karpv1.NodeClaimTerminationTimestampAnnotationKey]
}

// Stock is Karpenter's controller that drains and terminates nodes.
type Stock interface {
	reconcile.ObjectReconciler[*corev1.Node]
	Name() string
}

// Controller stands in for Stock.
type Controller struct {
	stock    Stock
	cache    client.Reader
	provider cloudprovider.CloudProvider
	clock    clock.PassiveClock
	polls    *rate.Limiter
}

// NewController wraps Karpenter's.
func NewController(stock Stock, cache client.Reader, provider cloudprovider.CloudProvider, clk clock.PassiveClock) *Controller {
	return &Controller{stock: stock, cache: cache, provider: provider, clock: clk, polls: rate.NewLimiter(pollsPerSecond, 1)}
}

// Name is that of the controller it stands in for.
func (c *Controller) Name() string { return c.stock.Name() }

// Register adds the controller to a manager.
func (c *Controller) Register(ctx context.Context, m manager.Manager) error {
	workers := utilscontroller.LinearScaleReconciles(utilscontroller.CPUCount(ctx), minWorkers, maxWorkers)
	retries, burst := utilscontroller.GetTypedBucketConfigs(minRetriesPerSecond, minWorkers, workers)
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](minBackoff, maxBackoff)
	bucket := &workqueue.TypedBucketRateLimiter[reconcile.Request]{Limiter: rate.NewLimiter(rate.Limit(retries), burst)}
	return controllerruntime.NewControllerManagedBy(m).
		Named(c.Name()).
		For(&corev1.Node{}, builder.WithPredicates(nodeutils.IsManagedPredicateFuncs(c.provider))).
		// A drain may be forced while its node waits for a turn.
		Watches(&karpv1.NodeClaim{}, nodeutils.NodeClaimEventHandler(m.GetClient()), builder.WithPredicates(newDeadline)).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: workqueue.NewTypedMaxOfRateLimiter(backoff, bucket)}).
		Complete(reconcile.AsReconciler(m.GetClient(), c))
}

// Reconcile does what Karpenter does, and may put off the next look.
func (c *Controller) Reconcile(ctx context.Context, node *corev1.Node) (reconcile.Result, error) {
	result, err := c.stock.Reconcile(ctx, node)
	if result.RequeueAfter == stockInterval && node.Labels[v1alpha1.RetirementLabel] != "" && !c.mayHaveDeadline(ctx, node) {
		result.RequeueAfter = max(stockInterval, c.nextTurn())
	}
	return result, err
}

// mayHaveDeadline picks out the nodes on which a late look would shorten a pod's grace period.
func (c *Controller) mayHaveDeadline(ctx context.Context, node *corev1.Node) bool {
	claims, err := fetch.ListClaims(ctx, c.cache, nodeclaimutils.ForProviderID(node.Spec.ProviderID))
	return err != nil || slices.ContainsFunc(claims, func(claim *karpv1.NodeClaim) bool {
		return claim.Spec.TerminationGracePeriod != nil || deadlineOf(claim) != ""
	})
}

func (c *Controller) nextTurn() time.Duration {
	now := c.clock.Now()
	turn := c.polls.ReserveN(now, 1)
	if turn.DelayFrom(now) > maxInterval {
		turn.CancelAt(now)
	}
	return min(turn.DelayFrom(now), maxInterval)
}
