// Package warmup owns the launch, ahead of a scheduled enable, of the nodes that a pool had when it closed.
package warmup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	controllerruntime "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	"sigs.k8s.io/karpenter/pkg/events"
	nodepoolutils "sigs.k8s.io/karpenter/pkg/utils/nodepool"

	"github.com/ebbtide-k8s/ebbtide/internal/controllers/livesettings"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/relaunch"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fresh"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/requeue"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/savings"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	// keepFor is how long after the enable the nodes are kept from consolidation.
	keepFor = 15 * time.Minute
	// retryAfter is the least time between two rounds of launches for one pool, so that failures make no tight loop.
	retryAfter = 30 * time.Second
	// errorBackoff is the same after the cloud has answered a launch with an error.
	errorBackoff = 2 * time.Minute
)

// Controller warms pools up. It keeps nothing that a restart could lose: what is missing follows from the pool's
// SavingsRecord and its NodeClaims.
type Controller struct {
	Client client.Client
	// Live reads past the cache.
	Live        client.Reader
	Clock       clock.WithTicker
	Provider    cloudprovider.CloudProvider
	Provisioner *provisioning.Provisioner
	Settings    *livesettings.Store
	Recorder    events.Recorder

	nextRound map[string]time.Time
}

// Name identifies the controller in logs and metrics.
func (c *Controller) Name() string { return "ebbtide.warmup" }

// Register adds the controller to a manager.
func (c *Controller) Register(_ context.Context, m manager.Manager) error {
	c.nextRound = map[string]time.Time{}
	return controllerruntime.NewControllerManagedBy(m).
		Named(c.Name()).
		For(&karpv1.NodePool{}, builder.WithPredicates(requeue.Steered())).
		Watches(&karpv1.NodeClaim{}, requeue.ByLabel(karpv1.NodePoolLabelKey), builder.WithPredicates(requeue.Membership())).
		Watches(&v1alpha1.SavingsRecord{}, &handler.EnqueueRequestForObject{}).
		WatchesRawSource(c.Settings.Changes()).
		WithOptions(requeue.Options(c.Clock)).
		Complete(c)
}

// Reconcile launches what one pool lacks, if it is warming up.
func (c *Controller) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	pool := &karpv1.NodePool{}
	if err := c.Client.Get(ctx, req.NamespacedName, pool); err != nil || !nodepoolutils.IsManaged(pool, c.Provider) {
		delete(c.nextRound, req.Name)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	policy, err := c.Settings.Policy(ctx, pool)
	if err != nil {
		return reconcile.Result{}, err
	}
	now := c.Clock.Now()
	outlook := policy.Outlook(pool, now)
	if !policy.At(pool, now).WarmingUp() {
		delete(c.nextRound, pool.Name)
		return requeue.At(c.Clock, outlook.NextChange), nil
	}
	record := &v1alpha1.SavingsRecord{}
	if err := c.Client.Get(ctx, req.NamespacedName, record); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, fmt.Errorf("getting savingsrecord, %w", err)
	}
	claims, err := fetch.Owned(ctx, c.Client, pool)
	if err != nil {
		return reconcile.Result{}, err
	}
	had, until := lo.FromPtr(savings.CurrentClosure(record.Status, pool, policy, now)).Nodes, text.Instant(outlook.NextEnable.Add(keepFor))
	var retry time.Time
	if missing := len(relaunch.Missing(pool, had, claims)) > 0; missing || slices.ContainsFunc(claims, unlaunched) {
		switch failing := lo.Filter(claims, func(claim *karpv1.NodeClaim, _ int) bool { return launchError(claim) != "" }); {
		case now.Before(c.nextRound[pool.Name]):
		case len(failing) > 0:
			c.nextRound[pool.Name] = now.Add(errorBackoff)
			err = c.giveUp(ctx, pool, failing)
		case missing:
			c.nextRound[pool.Name] = now.Add(retryAfter)
			err = c.launch(ctx, pool, had, until)
		default:
			c.nextRound[pool.Name] = now.Add(retryAfter)
		}
		retry = c.nextRound[pool.Name]
	}
	if err := errors.Join(err, c.keep(ctx, claims, until)); err != nil {
		return requeue.OnError(err)
	}
	return requeue.At(c.Clock, outlook.NextChange, retry), nil
}

// unlaunched reports whether the NodeClaim is a warm-up's, and has no machine yet.
func unlaunched(claim *karpv1.NodeClaim) bool {
	return claim.Annotations[v1alpha1.WarmForAnnotation] != "" && claim.Status.ProviderID == "" && claim.DeletionTimestamp.IsZero()
}

// launchError is what the cloud has said to a warm-up's launch that Karpenter is retrying, or empty.
func launchError(claim *karpv1.NodeClaim) string {
	return lo.Ternary(unlaunched(claim), pools.Problem(claim, karpv1.ConditionTypeLaunched), "")
}

// giveUp deletes NodeClaims that keep failing to launch. While there is one, Karpenter provisions for no pool.
func (c *Controller) giveUp(ctx context.Context, pool *karpv1.NodePool, failing []*karpv1.NodeClaim) error {
	c.warn(pool, "a launch failed: "+launchError(failing[0]))
	for _, claim := range failing {
		if err := c.Client.Delete(ctx, claim.DeepCopy()); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting nodeclaim %s, %w", claim.Name, err)
		}
	}
	return nil
}

// keep marks the nodes that outlasted the night, and marks all anew if the enable has moved.
func (c *Controller) keep(ctx context.Context, claims []*karpv1.NodeClaim, until string) error {
	for _, claim := range claims {
		if !claim.DeletionTimestamp.IsZero() || claim.Annotations[v1alpha1.WarmUntilAnnotation] == until {
			continue
		}
		if _, err := fresh.Edit(ctx, c.Client, c.Live, claim, func(claim *karpv1.NodeClaim) error {
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, v1alpha1.WarmUntilAnnotation, until)
			return nil
		}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("marking nodeclaim %s, %w", claim.Name, err)
		}
	}
	return nil
}

func (c *Controller) launch(ctx context.Context, pool *karpv1.NodePool, had []v1alpha1.LikeNodes, until string) error {
	if !pool.StatusConditions().Root().IsTrue() {
		c.warn(pool, "the NodePool is not Ready; see its conditions")
		return nil
	}
	types, err := c.Provider.GetInstanceTypes(ctx, pool)
	if cloudprovider.IsUnevaluatedNodePoolError(err) {
		return nil // Karpenter has just started, and has yet to apply the NodeOverlays.
	} else if err != nil {
		c.warn(pool, "its instance types cannot be read: "+err.Error())
		return fmt.Errorf("getting instance types, %w", err)
	}
	// The cache may lack the last round's launches.
	claims, err := fetch.Claims(ctx, c.Live, pool.Name)
	if err != nil {
		return err
	}
	own := lo.Filter(claims, func(claim *karpv1.NodeClaim, _ int) bool { return pools.OwnedBy(claim, pool.UID) })
	launches, shortfalls := relaunch.Plan(pool, relaunch.Missing(pool, had, own), claims, types)
	if len(shortfalls) > 0 {
		c.warn(pool, text.Some(shortfalls, 3, "; "))
	}
	for _, launch := range launches {
		launch.Annotations[v1alpha1.WarmUntilAnnotation] = until
	}
	names, err := c.Provisioner.CreateNodeClaims(ctx, launches, provisioning.WithReason("warm_up"))
	if created := len(lo.Compact(names)); created > 0 {
		c.publish(pool, corev1.EventTypeNormal, "WarmingUp", "Launching "+text.Count(created, "node")+" of those that the pool had when it closed")
	}
	if err != nil {
		c.warn(pool, err.Error())
		return fmt.Errorf("launching nodes, %w", err)
	}
	return nil
}

func (c *Controller) warn(pool *karpv1.NodePool, why string) {
	c.publish(pool, corev1.EventTypeWarning, "WarmUpIncomplete", "The warm-up falls short: "+text.Clip(why, 900))
}

// publish says each thing once, however many rounds it takes.
func (c *Controller) publish(pool *karpv1.NodePool, eventType, reason, message string) {
	c.Recorder.Publish(events.Event{
		InvolvedObject: pool, Type: eventType, Reason: reason, Message: message,
		DedupeValues: []string{string(pool.UID), message}, DedupeTimeout: time.Hour,
	})
}
