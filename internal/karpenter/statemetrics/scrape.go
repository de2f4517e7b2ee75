package statemetrics

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/samber/lo"
	"k8s.io/utils/lru"
	crmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

// serve has a scrape take some of Karpenter's gauges from ours. It must be called before the manager starts.
//
// Ours is not a collector, since a registry checks, hashes and sorts every series for every scrape, and a node has
// about fifty.
func serve(ours prometheus.Gatherer, theirs ...*prometheus.GaugeVec) error {
	for _, vec := range theirs {
		if !crmetrics.Registry.Unregister(vec) {
			return errors.New("replacing a gauge of Karpenter's, it is not in controller-runtime's registry")
		}
	}
	crmetrics.Registry = extended{crmetrics.Registry, ours}
	return nil
}

// extended is a registry with more families, which it does not check.
type extended struct {
	crmetrics.RegistererGatherer
	more prometheus.Gatherer
}

func (r extended) Gather() ([]*dto.MetricFamily, error) {
	families, err := r.RegistererGatherer.Gather()
	more, moreErr := r.more.Gather()
	families = append(families, more...)
	slices.SortFunc(families, func(a, b *dto.MetricFamily) int { return strings.Compare(a.GetName(), b.GetName()) })
	return families, errors.Join(err, moreErr)
}

// asFamily publishes series under the name and help of a gauge that serve has replaced. It fails unless the first has
// that gauge's label names.
func asFamily(vec *prometheus.GaugeVec, series []*dto.Metric) ([]*dto.MetricFamily, error) {
	if len(series) == 0 {
		return nil, nil
	}
	// A gauge tells its name only to a registry, and only if it has a series. This blank one stays, and no scrape sees it.
	registry := prometheus.NewRegistry()
	_, err := vec.GetMetricWith(lo.SliceToMap(series[0].Label, func(pair *dto.LabelPair) (string, string) { return pair.GetName(), "" }))
	if err := errors.Join(err, registry.Register(vec)); err != nil {
		return nil, fmt.Errorf("describing a gauge, %w", err)
	}
	families, err := registry.Gather()
	for _, family := range families {
		family.Metric = series
	}
	return families, err
}

func sample(labels labelSet, value float64) *dto.Metric {
	return &dto.Metric{Label: labels, Gauge: &dto.Gauge{Value: &value}}
}

// labelSet is sorted by name. Series and scrapes share it and its pairs, so neither is ever edited.
type labelSet []*dto.LabelPair

func newLabelSet(labels map[string]string) labelSet {
	return lo.Map(slices.Sorted(maps.Keys(labels)), func(name string, _ int) *dto.LabelPair { return pairOf(name, labels[name]) })
}

// with returns a copy that has one more label.
func (s labelSet) with(name, value string) labelSet {
	i, _ := slices.BinarySearchFunc(s, name, func(pair *dto.LabelPair, name string) int { return strings.Compare(pair.GetName(), name) })
	return slices.Concat(s[:i], labelSet{pairOf(name, value)}, s[i:])
}

// includes reports whether the set has each of these labels.
func (s labelSet) includes(labels map[string]string) bool {
	return len(labels) == lo.CountBy(s, func(pair *dto.LabelPair) bool {
		value, ok := labels[pair.GetName()]
		return ok && value == pair.GetValue()
	})
}

// recentPairs lets series share their labels. Most are the same for thousands, such as a zone or a status.
var recentPairs = lru.New(4096)

func pairOf(name, value string) *dto.LabelPair {
	key := [2]string{name, value}
	if pair, ok := recentPairs.Get(key); ok {
		return pair.(*dto.LabelPair)
	}
	pair := &dto.LabelPair{Name: new(name), Value: new(value)}
	recentPairs.Add(key, pair)
	return pair
}
