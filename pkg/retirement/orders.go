package retirement

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pause"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	// ordersInterval is how often a reconcile that takes long looks for new orders.
	ordersInterval = 200 * time.Millisecond
	// orderTime is how long an order counts as new.
	orderTime = 3 * time.Second
	// largeRun is the most nodes that a run may have and still take turns with a new order. A disable needs three turns,
	// and a large run's turn between them can take a second on a busy API server.
	largeRun = 100
)

// orders changes whenever a person cancels, continues or deletes the run, or one of the named pools is paused or changes
// state. With no pool, every pause counts. A read that fails counts as a change.
func (c *Controller) orders(ctx context.Context, name string, pools []string) string {
	var orders strings.Builder
	run, now := &v1alpha1.NodeRetirement{}, c.deps.Clock.Now()
	err := c.deps.Client.Get(ctx, client.ObjectKey{Name: name}, run, client.UnsafeDisableDeepCopy)
	fmt.Fprintln(&orders, err, run.UID, run.Generation, run.Annotations[v1alpha1.ContinueAnnotation])
	pauses, err := fetch.Pauses(ctx, c.deps.Client)
	fmt.Fprintln(&orders, err)
	note := func(pauses pause.List) {
		for _, pause := range pauses.InForce(now) {
			fmt.Fprintln(&orders, pause.ResourceVersion)
		}
	}
	if len(pools) == 0 {
		note(pauses)
	}
	for _, name := range pools {
		pool := &karpv1.NodePool{}
		if c.deps.Client.Get(ctx, client.ObjectKey{Name: name}, pool) != nil {
			continue
		}
		note(pauses.For(pool))
		if resolved, err := c.resolve(ctx, pool, nil); err == nil {
			fmt.Fprintln(&orders, name, resolved.Verdict.State, resolved.Policy.Maintenance)
		}
	}
	return orders.String()
}

// MakeWay has work that can wait do so for a moment, since an order has been given.
func (c *Controller) MakeWay() {
	c.orderedAt.Store(new(c.deps.StockClock.Now()))
	if c.deps.Backlog != nil {
		c.deps.Backlog.MakeWay()
	}
}

// makesWay reports whether a run, which may be nil, waits for others' new orders. One that gives its nodes back does not.
func makesWay(run *v1alpha1.NodeRetirement) bool {
	return run != nil && len(run.Status.Victims) > largeRun && !run.Spec.Cancel && run.DeletionTimestamp.IsZero() && !run.Halted()
}

// givesBack reports whether it halts the run or puts a node back in service, which a Pending pod may be waiting for.
func (d decision) givesBack() bool {
	return (d.Status != nil && (&v1alpha1.NodeRetirement{Status: *d.Status}).Halted()) || lo.SomeBy(d.Actions, func(a plan.Action) bool {
		return a.Operation().Verb == plan.Uncordon || a.Operation().Verb == plan.Unmark
	})
}

// standBack lasts while the backlog pauses for another run's order. The run still gets a turn in every plan.IdlePoll,
// so its timers hold and a long simulation is not lost.
func (r *reconciliation) standBack() time.Duration {
	now := r.deps.StockClock.Now()
	if !r.tracked.makesWay || r.deps.Backlog == nil || now.Sub(r.tracked.orderedAt) < orderTime {
		return 0
	}
	return max(min(r.deps.Backlog.PauseLeft(), r.tracked.admittedAt.Add(plan.IdlePoll).Sub(now)), 0)
}

// awaitOrders holds a launch up while the backlog pauses, but not if another run is waiting for that launch to end.
func (c *Controller) awaitOrders(ctx context.Context) {
	awaited := func() bool { return c.admission.room.waiting.Load() > 0 }
	if c.deps.Backlog != nil && !awaited() {
		ctx, stop := whileUnchanged(ctx, false, awaited)
		defer stop()
		_ = c.deps.Backlog.AwaitPause(ctx)
	}
}

// poolsOf names the pools that a run, which may be nil, is known to work in.
func poolsOf(run *v1alpha1.NodeRetirement) []string {
	if run == nil {
		return nil
	}
	return lo.Compact(lo.Union([]string{run.Spec.Scope.NodePoolName}, lo.FromPtr(run.Status.Health).NodePools))
}

// whileUnchanged returns a context that ends with errOutdated once read gives something else than it did.
func whileUnchanged[T comparable](ctx context.Context, was T, read func() T) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		if wait.PollUntilContextCancel(ctx, ordersInterval, false, func(context.Context) (bool, error) { return read() != was, nil }) == nil {
			cancel(errOutdated)
		}
	}()
	return ctx, func() { cancel(nil) }
}
