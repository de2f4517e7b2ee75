// Package crdgate owns the wait for Ebbtide's CRDs. A watch of a kind that is not installed would stop the whole
// process, provisioning included, and a CRD of an earlier release would silently drop fields that runs depend on.
package crdgate

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/awslabs/operatorpkg/controller"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/events"

	"github.com/ebbtide-k8s/ebbtide/internal/text"
)

const (
	pollInterval = 2 * time.Second
	// remindAfter is how often an unchanged fault is logged and published again.
	remindAfter = 5 * time.Minute
	consequence = "Until then nodes still launch, but no NodeRetirement, disable, decommission or consolidation with surge makes progress, and no PoolState is updated"
)

// Gate registers controllers once the API server serves Ebbtide's kinds with every field of this release.
type Gate struct {
	Controllers []controller.Controller
	Recorder    events.Recorder
	// Opened is set once they are registered.
	Opened *atomic.Bool
}

// Name identifies the gate in logs.
func (g *Gate) Name() string { return "ebbtide.crds" }

// Register adds the controllers to a manager: at once if the CRDs are ready, and otherwise when the leader finds them so.
func (g *Gate) Register(ctx context.Context, m manager.Manager) error {
	api, err := newAPIClient(m.GetConfig(), m.GetHTTPClient())
	if err != nil {
		return err
	}
	logger := log.FromContext(ctx).WithValues("controller", g.Name())
	if check(log.IntoContext(ctx, logger), api) == nil {
		return g.open(ctx, m)
	}
	return m.Add(manager.RunnableFunc(func(running context.Context) error {
		if !g.await(log.IntoContext(running, logger), api, m.GetClient()) {
			return nil
		}
		logger.Info("the CRDs are ready")
		return g.open(ctx, m)
	}))
}

func (g *Gate) open(ctx context.Context, m manager.Manager) error {
	for _, c := range g.Controllers {
		if err := c.Register(ctx, m); err != nil {
			return fmt.Errorf("registering %T, %w", c, err)
		}
	}
	g.Opened.Store(true)
	return nil
}

// await reports whether the CRDs became ready before ctx ended.
func (g *Gate) await(ctx context.Context, api rest.Interface, cache client.Reader) bool {
	var logged string
	var loggedAt time.Time
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		fault := check(ctx, api)
		if fault == nil {
			return true, nil
		}
		if fault.Error() != logged || time.Since(loggedAt) >= remindAfter {
			logged, loggedAt = fault.Error(), time.Now()
			log.FromContext(ctx).Error(fault, "waiting for Ebbtide's CRDs")
		}
		g.publish(ctx, cache, text.Clip(fault.Error(), 800)+". "+consequence)
		return false, nil
	}) == nil
}

// publish warns on every NodePool, since there may be no PoolState to say it in.
func (g *Gate) publish(ctx context.Context, cache client.Reader, message string) {
	var pools karpv1.NodePoolList
	if err := cache.List(ctx, &pools); err != nil {
		log.FromContext(ctx).Error(err, "failed listing nodepools")
	}
	for i := range pools.Items {
		g.Recorder.Publish(events.Event{
			InvolvedObject: &pools.Items[i], Type: corev1.EventTypeWarning, Reason: "CRDsNotReady", Message: message,
			DedupeValues: []string{string(pools.Items[i].UID), message}, DedupeTimeout: remindAfter,
		})
	}
}
