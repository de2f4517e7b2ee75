// Package metrics owns the ebbtide_ series. They follow from the objects in the cache, so no feature has to report.
// Only the leader exports them, and none has a label per node or per run.
package metrics

import (
	"context"
	"fmt"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	crmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const poolLabel = "nodepool"

// Exporter is a Prometheus collector that reads the cache.
type Exporter struct {
	cache    client.Reader
	clock    clock.PassiveClock
	duration *prometheus.HistogramVec

	mu sync.Mutex
	// totals cannot be read from the runs, which are pruned.
	totals map[source]totals
}

// source is a pool, and what started a run in it.
type source struct{ pool, reason string }

// totals counts the nodes that have gone, and the halts.
type totals struct{ retired, halts int32 }

// NewExporter returns an exporter that has counted nothing yet.
func NewExporter(cache client.Reader, clk clock.PassiveClock) *Exporter {
	e := &Exporter{cache: cache, clock: clk, totals: map[source]totals{}, duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "ebbtide_run_duration_seconds", Help: "How long finished runs took, from selection to their final phase.",
		Buckets: []float64{10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14400, 43200, 86400},
	}, []string{"reason", "outcome"})}
	// A series that starts at 1 would hide a leader's first run from increase().
	for _, reason := range reasons {
		for _, outcome := range outcomes {
			e.duration.WithLabelValues(reason, string(outcome))
		}
	}
	return e
}

// Name identifies the exporter among the controllers.
func (e *Exporter) Name() string { return "ebbtide.metrics" }

// Register adds the exporter to a manager, which starts it in the leader only.
func (e *Exporter) Register(_ context.Context, m manager.Manager) error {
	return m.Add(manager.RunnableFunc(func(ctx context.Context) error {
		runs, err := m.GetCache().GetInformer(ctx, &v1alpha1.NodeRetirement{})
		if err != nil {
			return fmt.Errorf("following noderetirements, %w", err)
		}
		if _, err := runs.AddEventHandler(toolscache.ResourceEventHandlerFuncs{UpdateFunc: func(before, after any) {
			e.observe(before.(*v1alpha1.NodeRetirement), after.(*v1alpha1.NodeRetirement))
		}}); err != nil {
			return fmt.Errorf("following noderetirements, %w", err)
		}
		return crmetrics.Registry.Register(e)
	}))
}

// reasons are the values of the label that says who started a run.
var reasons = []string{
	string(v1alpha1.OriginDisable), string(v1alpha1.OriginDecommission), string(v1alpha1.OriginRollout), "policy", "disk_pressure",
	"consolidation", "manual",
}

var outcomes = []v1alpha1.RetirementPhase{
	v1alpha1.RetirementSucceeded, v1alpha1.RetirementIncomplete, v1alpha1.RetirementFailed, v1alpha1.RetirementCancelled,
}

func reasonOf(run *v1alpha1.NodeRetirement) string {
	switch {
	case run.Origin() != "":
		return string(run.Origin())
	case run.Labels[v1alpha1.PolicyLabel] != "":
		return "policy"
	case run.Labels[v1alpha1.DiskMonitorLabel] != "":
		return "disk_pressure"
	case run.Consolidates():
		return "consolidation"
	default:
		return "manual"
	}
}

// observe counts what has happened between two versions of a run.
func (e *Exporter) observe(before, after *v1alpha1.NodeRetirement) {
	if after.Spec.DryRun || before.UID != after.UID {
		return
	}
	status := after.Status
	if !before.Status.Phase.Finished() && status.Phase.Finished() && status.StartedAt != nil && status.FinishedAt != nil {
		e.duration.WithLabelValues(reasonOf(after), string(status.Phase)).Observe(status.FinishedAt.Sub(status.StartedAt.Time).Seconds())
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	key := source{after.Spec.Scope.NodePoolName, reasonOf(after)}
	total := e.totals[key]
	total.retired += max(status.Counts.Gone-before.Status.Counts.Gone, 0)
	// A halt from before the run's start was taken over from another run, and has been counted.
	if after.Halted() && !before.Halted() && status.StartedAt.Before(status.Health.HaltedAt) {
		total.halts++
	}
	e.totals[key] = total
}
