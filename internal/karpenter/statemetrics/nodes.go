package statemetrics

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	opmetrics "github.com/awslabs/operatorpkg/metrics"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	metricsnode "sigs.k8s.io/karpenter/pkg/controllers/metrics/node"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/metrics"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/resourcelist"
)

// nodes works out Karpenter's gauges of nodes for a scrape.
type nodes struct {
	name    string
	cluster *state.Cluster
}

func (c *nodes) Name() string { return c.name }

func (c *nodes) Register(context.Context, manager.Manager) error {
	return serve(c, lo.Map([]opmetrics.GaugeMetric{
		metricsnode.Allocatable, metricsnode.SystemOverhead, metricsnode.TotalPodRequests, metricsnode.TotalPodLimits,
		metricsnode.TotalDaemonRequests, metricsnode.TotalDaemonLimits, metricsnode.Lifetime, metricsnode.ClusterUtilization,
	}, func(gauge opmetrics.GaugeMetric, _ int) *prometheus.GaugeVec { return vecOf(gauge) })...)
}

func vecOf(gauge opmetrics.GaugeMetric) *prometheus.GaugeVec {
	return gauge.(*opmetrics.PrometheusGauge).GaugeVec
}

// Gather implements prometheus.Gatherer. Series come in the order of their nodes' names.
func (c *nodes) Gather() ([]*dto.MetricFamily, error) {
	found, readings := samples{}, c.read()
	allocatable, requested := corev1.ResourceList{}, corev1.ResourceList{}
	for _, name := range slices.Sorted(maps.Keys(readings)) {
		n := readings[name]
		found.addNode(n)
		resources.MergeInto(allocatable, n.schedulable)
		resources.MergeInto(requested, n.amounts[metricsnode.TotalPodRequests])
	}
	maps.DeleteFunc(allocatable, func(_ corev1.ResourceName, total resource.Quantity) bool { return total.IsZero() })
	found.addByResource(metricsnode.ClusterUtilization, nil, allocatable, func(name corev1.ResourceName) float64 {
		return 100 * (countOf(name, requested[name]) / countOf(name, allocatable[name]))
	})
	var families []*dto.MetricFamily
	for gauge, series := range found {
		family, err := asFamily(vecOf(gauge), series)
		if err != nil {
			return nil, err
		}
		families = append(families, family...)
	}
	return families, nil
}

// reading is what the gauges say of one node.
type reading struct {
	labels  map[string]string
	created time.Time
	amounts map[opmetrics.GaugeMetric]corev1.ResourceList
	// schedulable takes from the NodeClaim what a node that is still starting does not report.
	schedulable corev1.ResourceList
}

// read does as little as it can under the cluster's lock, which every scheduling decision waits for.
func (c *nodes) read() map[string]reading {
	labelNames := map[string]string{}
	for key := range karpv1.WellKnownLabels {
		if _, name, prefixed := strings.Cut(key, "/"); prefixed {
			labelNames[key] = snakeCase(name)
		}
	}
	readings := map[string]reading{}
	for n := range c.cluster.Nodes() {
		if n.Node == nil {
			continue
		}
		labels := map[string]string{"node_name": n.Node.Name, "phase": string(n.Node.Status.Phase), "managed": strconv.FormatBool(n.Managed())}
		for key, name := range labelNames {
			// Two keys may give one name, and a node has at most one of them.
			if labels[name] == "" {
				labels[name] = n.Node.Labels[key]
			}
		}
		has := n.Node.Status
		readings[n.Node.Name] = reading{labels, n.Node.CreationTimestamp.Time, map[opmetrics.GaugeMetric]corev1.ResourceList{
			metricsnode.Allocatable: has.Allocatable.DeepCopy(), metricsnode.SystemOverhead: resourcelist.Subtract(has.Capacity, has.Allocatable),
			metricsnode.TotalPodRequests: n.PodRequests(), metricsnode.TotalPodLimits: n.PodLimits(),
			metricsnode.TotalDaemonRequests: n.DaemonSetRequests(), metricsnode.TotalDaemonLimits: n.DaemonSetLimits(),
		}, n.Allocatable().DeepCopy()}
	}
	return readings
}

// samples holds the series of each gauge.
type samples map[opmetrics.GaugeMetric][]*dto.Metric

func (s samples) addNode(r reading) {
	labels := newLabelSet(r.labels)
	s[metricsnode.Lifetime] = append(s[metricsnode.Lifetime], sample(labels, time.Since(r.created).Seconds()))
	for gauge, amounts := range r.amounts {
		s.addByResource(gauge, labels, amounts, func(name corev1.ResourceName) float64 {
			return countOf(name, amounts[name]) / lo.Ternary(name == corev1.ResourceCPU, millicoresPerCore, 1.0)
		})
	}
}

// addByResource adds a series for each resource in the list. Of two that would get the same label, the first counts.
func (s samples) addByResource(gauge opmetrics.GaugeMetric, labels labelSet, list corev1.ResourceList, value func(corev1.ResourceName) float64) {
	label := func(name corev1.ResourceName) string { return snakeCase(string(name)) }
	for _, name := range lo.UniqBy(slices.Sorted(maps.Keys(list)), label) {
		s[gauge] = append(s[gauge], sample(labels.with(metrics.ResourceTypeLabel, label(name)), value(name)))
	}
}

const millicoresPerCore = 1000

// countOf counts CPU in millicores, and the rest in whole units.
func countOf(name corev1.ResourceName, amount resource.Quantity) float64 {
	if name == corev1.ResourceCPU {
		return float64(amount.MilliValue())
	}
	return float64(amount.Value())
}

func snakeCase(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "_")) }
