package retirement

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	pscheduling "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/metrics"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/drift"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/eviction"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fresh"
	"github.com/ebbtide-k8s/ebbtide/internal/plan"
)

// patch edits the latest copy of an object. An irreversible patch is for the copy that was judged, or not at all.
func (c *Controller) patch(ctx context.Context, a plan.Patch) error {
	var err error
	if a.Verb.Irreversible() {
		edited := a.Target.DeepCopyObject().(client.Object)
		a.Edit(edited)
		err = c.deps.Client.Patch(ctx, edited, fresh.Locked(a.Target))
	} else {
		err = c.edit(ctx, a)
	}
	if err == nil {
		c.announce(ctx, a.Op, a.Events)
	}
	return err
}

func (c *Controller) edit(ctx context.Context, a plan.Patch) (err error) {
	switch target := a.Target.(type) {
	case *corev1.Node:
		_, err = fresh.Edit(ctx, c.deps.Client, c.deps.Live, target, editor[*corev1.Node](a))
	case *karpv1.NodeClaim:
		_, err = fresh.Edit(ctx, c.deps.Client, c.deps.Live, target, editor[*karpv1.NodeClaim](a))
	case *corev1.Pod:
		_, err = fresh.Edit(ctx, c.deps.Client, c.deps.Live, target, editor[*corev1.Pod](a))
	default:
		err = fmt.Errorf("no way to patch a %T", target)
	}
	return err
}

// editor spares a later object of the same name.
func editor[T client.Object](a plan.Patch) func(T) error {
	return func(obj T) error {
		if obj.GetUID() != a.Target.GetUID() {
			return errCalledOff
		}
		a.Edit(obj)
		return nil
	}
}

func (c *Controller) evict(ctx context.Context, a plan.Eviction) error {
	evicted, err := eviction.Try(ctx, c.deps.Client, a.Pod)
	if err == nil && !evicted {
		return errCalledOff
	}
	return err
}

func (c *Controller) delete(ctx context.Context, a plan.Deletion) error {
	unchanged := client.Preconditions{UID: new(a.Target.GetUID()), ResourceVersion: new(a.Target.GetResourceVersion())}
	if err := c.deps.Client.Delete(ctx, a.Target.DeepCopyObject().(client.Object), unchanged); err != nil {
		return err
	}
	c.announce(ctx, a.Op, a.Events)
	if a.Verb == plan.Delete {
		metrics.NodeClaimsDisruptedTotal.Inc(map[string]string{
			metrics.ReasonLabel:       reasonLabel(a.Reason),
			metrics.NodePoolLabel:     a.Target.GetLabels()[karpv1.NodePoolLabelKey],
			metrics.CapacityTypeLabel: a.Target.GetLabels()[karpv1.CapacityTypeLabelKey],
		})
	}
	if a.Drift != nil {
		drift.CountDecision(a.Target.GetLabels()[karpv1.NodePoolLabelKey], a.Drift.Replaced)
	}
	if a.Then == nil {
		return nil
	}
	// Should this fail, the node's timer is still overdue, and the next plan forces it.
	if err := c.edit(ctx, *a.Then); err != nil {
		return errCalledOff
	}
	c.announce(ctx, a.Then.Op, a.Then.Events)
	return nil
}

func (c *Controller) announce(ctx context.Context, op plan.Op, happened []events.Event) {
	c.deps.Recorder.Publish(happened...)
	if op.Verb.Irreversible() {
		log.FromContext(ctx).Info("carried out an action", "action", op.String(), "detail", lo.FirstOrEmpty(happened).Message)
	}
}

// launchNodes returns the names of the NodeClaims that it could create before the context ended.
func (c *Controller) launchNodes(ctx context.Context, run string, a plan.Launching, oracle *oracle) ([]string, error) {
	var claims []*pscheduling.NodeClaim
	for _, q := range a.Questions {
		if q.Purpose != plan.ForStatic || c.deps.Simulator.ReserveStatic(q.Pool, 1) == 1 {
			claims = append(claims, oracle.launches[q.Key()]...)
		}
	}
	if len(claims) == 0 {
		return nil, errors.New("the NodePool has no room under its limits.nodes")
	}
	names, err := c.deps.Simulator.Launch(ctx, run, reasonLabel(a.Reason), claims, c.awaitOrders)
	return names, lo.Ternary(errors.Is(err, context.Canceled), errYielded, err)
}

// reasonLabel is what Karpenter's metrics call a run's launches and deletions.
func reasonLabel(reason karpv1.DisruptionReason) string {
	return cmp.Or(strings.ToLower(string(reason)), "retirement")
}
