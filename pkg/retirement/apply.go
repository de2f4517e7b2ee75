package retirement

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/karpenter/pkg/events"

	"github.com/ebbtide-k8s/ebbtide/internal/controllers/hooks"
	"github.com/ebbtide-k8s/ebbtide/internal/controllers/pacing"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fresh"
	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// parallelCalls is how many calls to the API server are made at once.
const parallelCalls = 16

// errCalledOff is an action that lost a race, or that a budget refused for now. The next plan decides again.
var errCalledOff = errors.New("called off")

// errYielded is an action that was left undone, since another run or a new order is waiting.
var errYielded = fmt.Errorf("%w for now", errCalledOff)

// inParallel calls do for each index, several at a time.
func inParallel(ctx context.Context, count int, do func(int) error) []error {
	errs := slices.Repeat([]error{context.Canceled}, count)
	workqueue.ParallelizeUntil(ctx, parallelCalls, count, func(i int) { errs[i] = do(i) })
	return errs
}

// record writes the status if it has changed. The lock makes it fail if the run was cancelled in the meantime.
func (c *Controller) record(ctx context.Context, stored *v1alpha1.NodeRetirement, status *v1alpha1.NodeRetirementStatus) error {
	if stored == nil || equality.Semantic.DeepEqual(stored.Status, *status) {
		return nil
	}
	run := stored.DeepCopy()
	run.Status = *status.DeepCopy()
	if err := c.deps.Client.Status().Patch(ctx, run, fresh.Locked(stored)); err != nil {
		return fmt.Errorf("updating status, %w", err)
	}
	if phase := status.Phase; (phase != stored.Status.Phase || run.Halted() != stored.Halted()) && phase.Started() {
		bad := phase == v1alpha1.RetirementBlocked || phase == v1alpha1.RetirementFailed || phase == v1alpha1.RetirementIncomplete
		c.deps.Recorder.Publish(events.Event{
			InvolvedObject: run, Type: lo.Ternary(bad, corev1.EventTypeWarning, corev1.EventTypeNormal),
			Reason: lo.Ternary(run.Halted(), "Halted", string(phase)), Message: text.Clip(status.Message, 1000), DedupeValues: []string{string(run.UID)},
		})
		log.FromContext(ctx).Info("retirement changed phase", "phase", phase, "detail", status.Message)
	}
	return nil
}

// actAll carries out actions and notes their outcomes. Once yield says so, it leaves those that can wait to the next
// reconcile, and a new order cuts a large handover short. The first few always go, so that no run starves.
func (r *reconciliation) actAll(d *decision, actions []plan.Action, yield func() bool) {
	c, ctx, s := r.Controller, r.ctx, d.snapshot
	outcomes := make([]plan.Outcome, len(actions))
	errs := inParallel(ctx, len(actions), func(i int) (err error) {
		if i >= parallelCalls && ((plan.CanWait(actions[i]) && yield()) || (r.ordered.Err() != nil && s.Interruptible(actions[i]))) {
			return errYielded
		}
		switch a := actions[i].(type) {
		case plan.Patch:
			err = c.patch(ctx, a)
		case plan.Eviction:
			err = c.evict(ctx, a)
		case plan.Deletion:
			err = c.delete(ctx, a)
		case plan.Launching:
			outcomes[i].Launched, err = c.launchNodes(r.ordered, s.Name, a, r.oracle)
		case plan.Reservation:
			_, err = c.deps.Ledger.Record(ctx, pacing.Request{
				Pool: a.Pool.NodePool, Policy: a.Pool.Policy, Reason: a.Reason, Budget: len(a.NodeClaims), NodeClaims: a.NodeClaims,
			})
		case plan.HookStep:
			outcomes[i].Hook = a.Status
			err = c.deps.Hooks.Advance(ctx, &v1alpha1.NodeRetirement{ObjectMeta: s.Run.ObjectMeta, Status: *d.Status},
				hooks.Call{Stage: hooks.Stage(a.Stage), Name: a.Hook, Attempt: a.Attempt, Supersedes: a.Supersedes}, &outcomes[i].Hook)
		}
		return err
	})
	r.yielded = r.yielded || slices.Contains(errs, errYielded)
	r.outcomes = append(r.outcomes, lo.FilterMap(outcomes, func(o plan.Outcome, i int) (plan.Outcome, bool) {
		o.Op, o.Err = actions[i].Operation(), errs[i]
		if errors.Is(o.Err, errCalledOff) || (o.Verb != plan.Launch && (apierrors.IsConflict(o.Err) || apierrors.IsNotFound(o.Err))) {
			return o, len(o.Launched) > 0
		}
		if o.Err != nil {
			log.FromContext(ctx).Error(o.Err, "failed carrying out an action", "action", o.String())
		}
		return o, true
	})...)
}

// markForDeletion makes exactly these nodes the run's marked ones. Karpenter then keeps room for their pods.
func (c *Controller) markForDeletion(t *tracked, providerIDs sets.Set[string]) {
	if len(t.marked)+len(providerIDs) == 0 {
		return // The cluster state's lock can be a long wait.
	}
	for id := range t.marked.Difference(providerIDs) {
		if !c.deps.Disrupting(id) {
			c.deps.Cluster.UnmarkForDeletion(id)
		}
	}
	c.deps.Cluster.MarkForDeletion(providerIDs.UnsortedList()...)
	t.marked = providerIDs
}
