package retirement

import (
	"context"
	"errors"
	"time"

	"github.com/awslabs/operatorpkg/singleton"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	controllerruntime "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/operator/injection"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/simulation"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/requeue"
	"github.com/ebbtide-k8s/ebbtide/internal/model"
	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	// dryRunTime bounds how long a dry run keeps its worker before it plans all the remaining batches as one.
	dryRunTime = 15 * time.Second
	// maxDryRunWait is how long a dry run waits for a moment in which no other run is being reconciled.
	maxDryRunWait = 5 * time.Second
	// maxOrderWait is how long a dry run waits while one order follows another.
	maxOrderWait = 20 * time.Second
)

// awaitsDryRun reports whether a run, which may be nil, is a dry run that has yet to be played through.
func awaitsDryRun(run *v1alpha1.NodeRetirement) bool {
	return run != nil && run.Spec.DryRun && !run.Spec.Cancel && !run.Status.Phase.Finished()
}

// registerDryRuns starts two workers. The plugin shows a plan before it closes a pool, so a disable would wait for every
// dry run ahead of that plan if they shared a queue.
func (c *Controller) registerDryRuns(m manager.Manager, ordered predicate.Predicate) error {
	closes := predicate.NewPredicateFuncs(func(obj client.Object) bool { return pools.Closes(obj.(*v1alpha1.NodeRetirement)) })
	register := func(name string, takes predicate.Predicate) error {
		return controllerruntime.NewControllerManagedBy(m).
			Named(name).
			For(&v1alpha1.NodeRetirement{}, builder.WithPredicates(ordered, takes)).
			WithOptions(requeue.Options(c.deps.Clock)).
			Complete(c.newDryRunWorker())
	}
	return errors.Join(register("ebbtide.dryrun", predicate.Not(closes)), register("ebbtide.dryrun.closing", closes))
}

// dryRunWorker plays one dry run at a time. It needs no admission: a dry run counts on nothing.
type dryRunWorker struct {
	executor *Controller
	// interrupted names the dry runs that have started over for an order.
	interrupted sets.Set[string]
}

func (c *Controller) newDryRunWorker() dryRunWorker {
	return dryRunWorker{executor: c, interrupted: sets.New[string]()}
}

// Reconcile plays a dry run through, unless it is deleted or cancelled first.
func (w dryRunWorker) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	c := w.executor
	ctx = injection.WithControllerName(ctx, c.Name())
	run, err := c.readRun(ctx, req.Name)
	if err != nil || !awaitsDryRun(run) {
		w.interrupted.Delete(req.Name)
		return requeue.OnError(err)
	}
	wanted, release := whileUnchanged(ctx, true, func() bool {
		latest, _ := c.cachedRun(ctx, req.Name) // The cache fails only as the controller stops.
		return awaitsDryRun(latest) && latest.UID == run.UID
	})
	defer release()
	if c.awaitQuiet(wanted); wanted.Err() != nil {
		w.interrupted.Delete(req.Name)
		return reconcile.Result{RequeueAfter: singleton.RequeueImmediately}, nil
	}
	// An order gets the CPU. A dry run starts over for that only once, so that it ends in a busy cluster too.
	playing, stop := wanted, func() {}
	if !w.interrupted.Has(req.Name) {
		playing, stop = whileUnchanged(wanted, c.orderedAt.Load(), c.orderedAt.Load)
	}
	defer stop()
	snapshot, err := c.observe(ctx, req.Name, run, plan.Memory{})
	if err != nil {
		return reconcile.Result{}, err
	}
	status := model.DryRun(snapshot, c.newDryRunOracle(playing, run))
	w.interrupted.Delete(req.Name)
	if playing.Err() != nil {
		if wanted.Err() == nil {
			w.interrupted.Insert(req.Name)
		}
		return reconcile.Result{RequeueAfter: singleton.RequeueImmediately}, nil
	}
	if err := c.record(ctx, run, &status); err != nil || status.Phase.Finished() {
		return requeue.OnError(err)
	}
	return reconcile.Result{RequeueAfter: plan.IdlePoll}, nil
}

// awaitQuiet waits until no run is being reconciled and no order is new, though not for ever.
func (c *Controller) awaitQuiet(ctx context.Context) {
	began := c.deps.StockClock.Now()
	_ = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, maxOrderWait, true, func(context.Context) (bool, error) {
		idle := c.busy.Load() == 0 || c.deps.StockClock.Since(began) >= maxDryRunWait
		return idle && c.deps.StockClock.Since(lo.FromPtr(c.orderedAt.Load())) >= orderTime, nil
	})
}

// dryRunOracle simulates the real cluster as a dry run's batches so far would have left it.
type dryRunOracle struct {
	*oracle
	deadline time.Time
}

func (c *Controller) newDryRunOracle(ctx context.Context, run *v1alpha1.NodeRetirement) dryRunOracle {
	o := dryRunOracle{oracle: c.newOracle(ctx), deadline: c.deps.StockClock.Now().Add(dryRunTime)}
	o.premises = simulation.Premises{Shielded: sets.New[string](), Gone: sets.New[string]()}
	if pools.Closes(run) {
		o.premises.Closed = run.Spec.Scope.NodePoolName
	}
	return o
}

// SupposeSelected implements model.Scheduler.
func (o dryRunOracle) SupposeSelected(claims []*karpv1.NodeClaim) {
	o.premises.Shielded = providerIDs(claims)
}

// SupposeGone implements model.Scheduler.
func (o dryRunOracle) SupposeGone(claim *karpv1.NodeClaim) {
	o.premises.Gone.Insert(claim.Status.ProviderID)
}

// SupposeLaunched implements model.Scheduler.
func (o dryRunOracle) SupposeLaunched(q plan.Question) {
	o.premises.Assumed = append(o.premises.Assumed, simulation.Assume(o.launches[q.Key()])...)
}

// Late implements model.Scheduler.
func (o dryRunOracle) Late() bool { return o.deps.StockClock.Now().After(o.deadline) }

// Stopped implements model.Scheduler.
func (o dryRunOracle) Stopped() bool { return o.ctx.Err() != nil }
