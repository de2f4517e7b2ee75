package statemetrics

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	opmetrics "github.com/awslabs/operatorpkg/metrics"
	"github.com/awslabs/operatorpkg/status"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
)

// valueKind says what time does to a gauge's value.
type valueKind int

const (
	constant valueKind = iota
	// age is a number of seconds, which goes on growing after it has been set.
	age
)

// indexedGauge takes the place of a gauge that has a few series for each of many objects. It finds an object's series
// without looking at those of the others.
type indexedGauge struct {
	stock *prometheus.GaugeVec
	kind  valueKind
	clock clock.PassiveClock

	mu       sync.Mutex
	byObject map[types.NamespacedName][]series
}

type series struct {
	labels labelSet
	value  float64
	// setAt is when its value was last true.
	setAt time.Time
}

// index puts an indexedGauge in the place of one of Karpenter's, unless there is one already.
func index(gauge *opmetrics.GaugeMetric, kind valueKind) error {
	stock, ok := (*gauge).(*opmetrics.PrometheusGauge)
	if !ok {
		return nil
	}
	indexed := newIndexedGauge(stock.GaugeVec, kind)
	*gauge = indexed
	return serve(indexed, stock.GaugeVec)
}

func newIndexedGauge(stock *prometheus.GaugeVec, kind valueKind) *indexedGauge {
	return &indexedGauge{stock: stock, kind: kind, clock: clock.RealClock{}, byObject: map[types.NamespacedName][]series{}}
}

func objectOf(labels map[string]string) types.NamespacedName {
	return types.NamespacedName{Namespace: labels[status.MetricLabelNamespace], Name: labels[status.MetricLabelName]}
}

func (g *indexedGauge) Set(value float64, labels map[string]string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	object := objectOf(labels)
	all := g.byObject[object]
	if i := slices.IndexFunc(all, func(s series) bool { return s.labels.includes(labels) }); i >= 0 {
		all[i].value, all[i].setAt = value, g.clock.Now()
	} else {
		g.byObject[object] = append(all, series{newLabelSet(labels), value, g.clock.Now()})
	}
}

func (g *indexedGauge) Delete(labels map[string]string) { g.DeletePartialMatch(labels) }

// DeletePartialMatch expects the labels to name an object.
func (g *indexedGauge) DeletePartialMatch(labels map[string]string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	object := objectOf(labels)
	g.byObject[object] = slices.DeleteFunc(g.byObject[object], func(s series) bool { return s.labels.includes(labels) })
	if len(g.byObject[object]) == 0 {
		delete(g.byObject, object)
	}
}

func (g *indexedGauge) Reset() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.byObject)
}

// Gather implements prometheus.Gatherer.
func (g *indexedGauge) Gather() ([]*dto.MetricFamily, error) { return asFamily(g.stock, g.read()) }

// read returns the series in the order of their objects.
func (g *indexedGauge) read() []*dto.Metric {
	g.mu.Lock()
	defer g.mu.Unlock()
	var samples []*dto.Metric
	now := g.clock.Now()
	for _, object := range slices.SortedFunc(maps.Keys(g.byObject), func(a, b types.NamespacedName) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	}) {
		for _, s := range g.byObject[object] {
			samples = append(samples, sample(s.labels, s.value+lo.Ternary(g.kind == age, now.Sub(s.setAt).Seconds(), 0)))
		}
	}
	return samples
}
