package poolstate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	controllerruntime "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/events"
	nodepoolutils "sigs.k8s.io/karpenter/pkg/utils/nodepool"

	"github.com/ebbtide-k8s/ebbtide/internal/controllers/livesettings"
	"github.com/ebbtide-k8s/ebbtide/internal/controllers/poolrun"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/access"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fresh"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/requeue"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/due"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// Guard says whether a pool's deletion is guarded.
type Guard interface {
	// Condition returns the pool's DeletionGuarded condition and when to ask again, or nil if the pool has none.
	Condition(ctx context.Context, pool *karpv1.NodePool) (*metav1.Condition, time.Time)
}

// Controller keeps one PoolState for each NodePool. It only reports: no decision waits for it.
type Controller struct {
	Client *fresh.Client
	Clock  clock.WithTicker
	// StockClock is Karpenter's clock, by which nodes expire.
	StockClock clock.PassiveClock
	Provider   cloudprovider.CloudProvider
	Settings   *livesettings.Store
	Guard      Guard
	// Changes and Progress are separate sources of events. client-go rations the events of one source on one object,
	// and a long run's progress must not use up the ration of the phase changes.
	Changes, Progress events.Recorder

	podPatch access.PodPatch

	mu sync.Mutex
	// sizes holds how many nodes each pool had when it was last seen.
	sizes map[string]int
}

// A report reads all of a pool's nodes. If every change to one prompted another, a rollout's cost would grow with the
// square of the pool's size.
const delayPerNode, maxDelay = 4 * time.Millisecond, 5 * time.Second

// delay is how long changes to a pool's nodes and runs are gathered. A person's orders are reported at once.
func (c *Controller) delay(pool string) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return min(time.Duration(c.sizes[pool])*delayPerNode, maxDelay)
}

func (c *Controller) noteSize(pool string, nodes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sizes[pool] = nodes; nodes == 0 {
		delete(c.sizes, pool)
	}
}

// poolOf names the pool that a node, a PoolState or a pool's own run belongs to.
func poolOf(obj client.Object) []string {
	switch obj := obj.(type) {
	case *v1alpha1.PoolState:
		return []string{obj.Name}
	case *v1alpha1.NodeRetirement:
		return poolrun.PoolOf(obj)
	default:
		return lo.Compact([]string{obj.GetLabels()[karpv1.NodePoolLabelKey]})
	}
}

// Name identifies the controller in logs and metrics.
func (c *Controller) Name() string { return "ebbtide.poolstate" }

// Register adds the controller to a manager.
func (c *Controller) Register(_ context.Context, m manager.Manager) error {
	c.sizes = map[string]int{}
	byPool := requeue.CoalescedOver(c.delay, poolOf)
	return controllerruntime.NewControllerManagedBy(m).
		Named(c.Name()).
		For(&karpv1.NodePool{}, builder.WithPredicates(nodepoolutils.IsManagedPredicateFuncs(c.Provider), requeue.Steered())).
		Watches(&v1alpha1.PoolState{}, byPool).
		Watches(&karpv1.NodeClaim{}, byPool, builder.WithPredicates(predicate.Or(requeue.Membership(), requeue.Dueness()))).
		Watches(&corev1.Node{}, byPool, builder.WithPredicates(requeue.Dueness())).
		Watches(&v1alpha1.DisruptionPause{}, requeue.Every(c.Client, &karpv1.NodePoolList{}, func(client.Object) bool { return true })).
		Watches(&karpv1.NodePool{}, requeue.Every(c.Client, &karpv1.NodePoolList{}, func(pool client.Object) bool {
			return pool.GetAnnotations()[v1alpha1.RolloutAfterAnnotation] != ""
		}), builder.WithPredicates(requeue.Steered())).
		Watches(&v1alpha1.NodeRetirement{}, byPool).
		WatchesRawSource(c.Settings.Changes()).
		WithOptions(requeue.Options(c.Clock)).
		Complete(c)
}

// Reconcile brings one PoolState in line with its NodePool.
func (c *Controller) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	if err := c.Client.Await(ctx); err != nil {
		return reconcile.Result{}, err
	}
	pool, state := &karpv1.NodePool{}, &v1alpha1.PoolState{}
	for _, obj := range []client.Object{pool, state} {
		if err := c.Client.Get(ctx, req.NamespacedName, obj); client.IgnoreNotFound(err) != nil {
			return reconcile.Result{}, err
		}
	}
	if pool.UID == "" {
		c.Settings.Forget(req.Name)
		c.noteSize(req.Name, 0)
	}
	switch {
	case state.UID != "" && state.Spec.NodePoolUID != pool.UID:
		// The deletion brings this pool back for another reconcile, which gives its successor a new PoolState.
		return requeue.OnError(client.IgnoreNotFound(c.Client.Delete(ctx, state, client.Preconditions{UID: &state.UID})))
	case pool.UID == "" || !nodepoolutils.IsManaged(pool, c.Provider):
		return reconcile.Result{}, nil
	case state.UID == "":
		state.Name, state.Spec.NodePoolUID = pool.Name, pool.UID
		if err := c.Client.Create(ctx, state); err != nil {
			return requeue.OnError(fmt.Errorf("creating poolstate, %w", err))
		}
	}
	return c.update(ctx, pool, state)
}

func (c *Controller) update(ctx context.Context, pool *karpv1.NodePool, state *v1alpha1.PoolState) (reconcile.Result, error) {
	o, err := c.observe(ctx, pool)
	if err != nil {
		return reconcile.Result{}, err
	}
	c.noteSize(pool.Name, int(o.nodes))
	var recheck time.Time
	o.guard, recheck = c.Guard.Condition(ctx, pool)

	stored := state.DeepCopy()
	state.Status = report(state.Status, o)
	if !equality.Semantic.DeepEqual(stored.Status, state.Status) {
		if err := c.Client.Status().Patch(ctx, state, fresh.Locked(stored)); err != nil {
			return requeue.OnError(fmt.Errorf("updating poolstate, %w", err))
		}
		c.Changes.Publish(changes(pool, stored.Status, state.Status, o)...)
		c.Progress.Publish(progress(pool, stored.Status, state.Status, o.run)...)
	}
	return requeue.At(c.Clock, o.outlook.NextChange, recheck, o.pauses.NextChange(o.now), o.nextDue, o.nextReview), nil
}

func (c *Controller) observe(ctx context.Context, pool *karpv1.NodePool) (observation, error) {
	policy, err := c.Settings.Policy(ctx, pool)
	if err != nil {
		return observation{}, err
	}
	claims, err := fetch.Claims(ctx, c.Client, pool.Name)
	if err != nil {
		return observation{}, err
	}
	now := c.Clock.Now()
	o := observation{now: now, policy: policy, verdict: policy.At(pool, now), outlook: policy.Outlook(pool, now)}
	for _, claim := range claims {
		if pools.OwnedBy(claim, pool.UID) {
			o.nodes++
		} else {
			o.orphans = append(o.orphans, claim.Name)
		}
	}
	slices.Sort(o.orphans)
	o.warnings = policy.WarningsFor(pool)
	if err := c.observeRollout(ctx, pool, &o); err != nil {
		return observation{}, err
	}
	if err := c.observeSurgeRight(ctx, &o); err != nil {
		return observation{}, err
	}
	runs, err := poolrun.List(ctx, c.Client, pool, cmp.Or(pools.OriginFor(o.verdict), v1alpha1.OriginRollout))
	if i := slices.IndexFunc(runs, func(run v1alpha1.NodeRetirement) bool { return poolrun.Live(&run) }); i >= 0 {
		o.run = &runs[i]
	}
	return o, err
}

// observeRollout adds the pauses, the due nodes and the problems that depend on other pools.
func (c *Controller) observeRollout(ctx context.Context, pool *karpv1.NodePool, o *observation) error {
	pauses, err := fetch.Pauses(ctx, c.Client)
	if err != nil {
		return err
	}
	var others map[string]*settings.Policy
	if len(o.policy.Rollout.After) > 0 {
		if others, err = c.Settings.Policies(ctx); err != nil {
			return err
		}
	}
	o.pauses, o.problems = pauses.For(pool), o.policy.ProblemsFor(pool, others)
	if !o.policy.Rollout.Enabled() || !pools.MayRollOut(o.verdict) {
		return nil
	}
	nodes, err := fetch.Subjects(ctx, c.Client, pool.Name)
	counts, next := due.For(pool, o.policy.Rollout).Count(nodes, c.StockClock.Now())
	o.due, o.nextDue = counts, requeue.OnClock(c.Clock, c.StockClock, next)
	return err
}

// rightsInterval is how often the right to patch pods is checked, since a change of it sends no event.
const rightsInterval = time.Minute

// observeSurgeRight reports a surge-consolidation that cannot work. No run is started for it that could say so.
func (c *Controller) observeSurgeRight(ctx context.Context, o *observation) error {
	if !o.policy.SurgeConsolidation {
		return nil
	}
	allowed, err := c.podPatch.Allowed(ctx, c.Client.Client, o.now)
	if o.nextReview = o.now.Add(rightsInterval); !allowed {
		o.problems = append(o.problems, settings.Problem{
			Key:     v1alpha1.SurgeConsolidationAnnotation,
			Message: "no busy node is consolidated, since surge needs the right to patch pods; set the Helm value ebbtide.surge.enabled to true",
		})
	}
	return err
}
