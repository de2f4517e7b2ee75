// Package retirement owns the executor: the one controller that carries out NodeRetirements, whoever created them.
//
// Each reconcile observes the cluster into a snapshot, has the pure planner decide, and applies the result. All that
// must survive a restart is in the run's status and in the marks on its nodes.
package retirement

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/awslabs/operatorpkg/singleton"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	controllerruntime "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/injection"
	nodeclaimutils "sigs.k8s.io/karpenter/pkg/utils/nodeclaim"

	"github.com/ebbtide-k8s/ebbtide/internal/controllers/hooks"
	"github.com/ebbtide-k8s/ebbtide/internal/controllers/livesettings"
	"github.com/ebbtide-k8s/ebbtide/internal/controllers/pacing"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/simulation"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/access"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fresh"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/inflight"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/requeue"
	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// restFactor is how many times as long as it took to observe and plan a run the executor then leaves it alone, within
// plan.IdlePoll. Every change to one node prompts a look at all, which would otherwise make a run's cost grow with its
// size squared.
const restFactor = 30

// workers is how many runs are planned at once.
const workers = 8

// Dependencies are the parts of Karpenter and of Ebbtide that the executor works with.
type Dependencies struct {
	Client *fresh.Client
	// Live reads past the cache.
	Live  client.Reader
	Clock clock.WithTicker
	// StockClock is Karpenter's clock, for the times that Karpenter or the API server interpret.
	StockClock clock.Clock
	Provider   cloudprovider.CloudProvider
	Cluster    *state.Cluster
	// Disrupting reports whether Karpenter has already begun to remove any of the nodes with these provider IDs.
	Disrupting func(providerIDs ...string) bool
	Recorder   events.Recorder
	Settings   *livesettings.Store
	Ledger     pacing.Ledger
	// Ranker is not used: the planner ranks nodes from its snapshot.
	Ranker    fetch.Ranker
	Simulator *simulation.Simulator
	Hooks     hooks.Runner
	// Groups is nil unless unmanagedNodes: Terminate is turned on.
	Groups GroupChecker
	// Steering is true if the placement webhook runs.
	Steering bool
	// Backlog, if it is set, pauses when a run begins or gets new orders. Large runs then wait too.
	Backlog *inflight.Limiter
	// Self is the controller's own pod.
	Self client.ObjectKey
}

// GroupChecker says whether the machines of unmanaged nodes can be removed.
type GroupChecker interface {
	// Obstacles returns, by node name, why a node could not be terminated once those before it have been.
	Obstacles(ctx context.Context, nodes []*corev1.Node) (map[string]string, error)
}

// Controller is the executor.
type Controller struct {
	deps      Dependencies
	admission admission
	// These are the cache's own stores.
	pods, nodes, claims toolscache.Store
	// busy counts the reconciles in progress, and orderedAt is when a run last began or got new orders. Dry runs wait for both.
	busy      atomic.Int32
	orderedAt atomic.Pointer[time.Time]
	podPatch  access.PodPatch

	mu      sync.Mutex
	tracked map[string]*tracked
}

// tracked is what this process holds for one run.
type tracked struct {
	uid    types.UID
	memory plan.Memory
	// marked holds the provider IDs that the run has marked for deletion in Karpenter's cluster state.
	marked sets.Set[string]
	// restUntil is when, on Karpenter's clock, the next reconcile may start, unless the run's orders have changed.
	restUntil time.Time
	// orders have been in force since orderedAt.
	orders    string
	orderedAt time.Time
	// admittedAt is when a decision was last carried out.
	admittedAt time.Time
	// makesWay is true if the run, as of its latest decision, waits for others' new orders.
	makesWay bool
	// restarts counts the reconciles in a row that lacked an answer at their admission.
	restarts int
}

// NewController returns the executor.
func NewController(d Dependencies) *Controller {
	return &Controller{deps: d, admission: newAdmission(), tracked: map[string]*tracked{}}
}

// Name identifies the controller in logs and metrics.
func (c *Controller) Name() string { return "ebbtide.retirement" }

// Register adds the controller to a manager.
func (c *Controller) Register(ctx context.Context, m manager.Manager) error {
	if err := c.openStores(ctx, m.GetCache()); err != nil {
		return err
	}
	ordered := predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	if err := c.registerDryRuns(m, ordered); err != nil {
		return err
	}
	options := requeue.Options(c.deps.Clock)
	options.MaxConcurrentReconciles = workers
	byMark := requeue.ByLabel(v1alpha1.RetirementLabel, v1alpha1.ReplacementLabel)
	return controllerruntime.NewControllerManagedBy(m).
		Named(c.Name()).
		For(&v1alpha1.NodeRetirement{}, builder.WithPredicates(ordered)).
		Watches(&karpv1.NodeClaim{}, byMark, builder.WithPredicates(nodeclaimutils.IsManagedPredicateFuncs(c.deps.Provider))).
		Watches(&corev1.Node{}, byMark, builder.WithPredicates(predicate.LabelChangedPredicate{})).
		Watches(&corev1.Pod{}, requeue.ByLabel(v1alpha1.DetachedLabel), builder.WithPredicates(predicate.LabelChangedPredicate{})).
		Watches(&v1alpha1.PoolState{}, requeue.Coalesced(func(obj client.Object) []string {
			return lo.Compact([]string{obj.(*v1alpha1.PoolState).Status.Retirement})
		})).
		Watches(&v1alpha1.DisruptionPause{}, requeue.Every(c.deps.Client, &v1alpha1.NodeRetirementList{}, func(obj client.Object) bool {
			return obj.(*v1alpha1.NodeRetirement).Active()
		})).
		WithOptions(options).
		Complete(c)
}

// Reconcile moves one run on. A run needs no finalizer: its marks lead here even after it has been deleted.
func (c *Controller) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	ctx = injection.WithControllerName(ctx, c.Name())
	// This look only decides whether to plan now, so it need not wait for the cache.
	run, err := c.cachedRun(ctx, req.Name)
	if err != nil {
		return requeue.OnError(err)
	}
	if awaitsDryRun(run) {
		// An earlier run may have had this name. Its other marks are released once the dry run has ended.
		c.markForDeletion(c.track(req.Name, run), nil)
		return reconcile.Result{RequeueAfter: plan.IdlePoll}, nil
	}
	readOrders := func() string { return c.orders(ctx, req.Name, poolsOf(run)) }
	t, orders := c.track(req.Name, run), readOrders()
	if t.orders != orders {
		t.orders, t.orderedAt, t.restUntil = orders, c.deps.StockClock.Now(), time.Time{}
		if run != nil && run.Active() && !run.Spec.DryRun {
			c.MakeWay()
		}
	}
	r := &reconciliation{Controller: c, ctx: ctx, name: req.Name, tracked: t}
	if rest := max(t.restUntil.Sub(c.deps.StockClock.Now()), r.standBack()); rest > 0 {
		return reconcile.Result{RequeueAfter: rest}, nil
	}
	c.busy.Add(1)
	defer c.busy.Add(-1)
	ordered, stop := whileUnchanged(ctx, orders, readOrders)
	defer stop()
	// New orders get the API server at once, since they must wait for the writes that this reconcile cannot leave undone.
	defer context.AfterFunc(ordered, c.MakeWay)()

	r.ordered, r.oracle = ordered, c.newOracle(ordered)
	d, err := r.decide()
	if err == nil {
		d, err = c.admission.admit(ordered, r, d)
	}
	switch {
	case errors.Is(err, errOutdated) || (err == nil && r.yielded):
		return reconcile.Result{RequeueAfter: singleton.RequeueImmediately}, nil
	case errors.Is(err, errCrowded):
		return reconcile.Result{RequeueAfter: time.Second}, nil
	case err != nil:
		return requeue.OnError(err)
	case d.Settling:
		// The cordon's own events would prompt a look that is of no use, and that may still be under way when the wait ends.
		t.restUntil = d.Memory.SettledAt()
	case d.Urgent:
	case d.RequeueAfter == 0 || d.RequeueAfter > plan.IdlePoll:
		c.forget(req.Name)
	default:
		t.restUntil = c.deps.StockClock.Now().Add(min(restFactor*r.looking, plan.IdlePoll))
	}
	return reconcile.Result{RequeueAfter: d.RequeueAfter}, nil
}

// cachedRun returns the cache's own copy, or nil for a run that has been deleted.
func (c *Controller) cachedRun(ctx context.Context, name string) (*v1alpha1.NodeRetirement, error) {
	run := &v1alpha1.NodeRetirement{}
	if err := c.deps.Client.Get(ctx, client.ObjectKey{Name: name}, run, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return run, nil
}

// readRun is cachedRun as of the executor's last write. It fills in the one default that the CRD cannot express.
func (c *Controller) readRun(ctx context.Context, name string) (*v1alpha1.NodeRetirement, error) {
	if err := c.deps.Client.Await(ctx); err != nil {
		return nil, err
	}
	stored, err := c.cachedRun(ctx, name)
	if stored == nil {
		return nil, err
	}
	run := stored.DeepCopy()
	if run.Active() && run.Spec.ForceDrain && run.Spec.DrainTimeout == "" {
		run.Spec.DrainTimeout = v1alpha1.DefaultDrainTimeout
		if err := c.deps.Client.Patch(ctx, run, fresh.Locked(stored)); err != nil {
			return nil, fmt.Errorf("defaulting drainTimeout, %w", err)
		}
	}
	return run, nil
}

// track forgets what it knew of an earlier run of the same name.
func (c *Controller) track(name string, run *v1alpha1.NodeRetirement) *tracked {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, uid := cmp.Or(c.tracked[name], &tracked{}), lo.FromPtr(run).UID
	if t.uid != uid {
		t = &tracked{uid: uid, marked: t.marked}
	}
	c.tracked[name] = t
	return t
}

func (c *Controller) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.tracked, name)
}
