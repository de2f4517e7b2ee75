package statemetrics

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/samber/lo"
	clocktesting "k8s.io/utils/clock/testing"
	"pgregory.net/rapid"
)

func newVec() *prometheus.GaugeVec {
	return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "conditions", Help: "Conditions of objects."}, []string{"namespace", "name", "type", "status"})
}

func registryOf(c prometheus.Collector) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(c)
	return registry
}

// valuesOf also checks the series as a registry would.
func valuesOf(gatherer prometheus.Gatherer) map[string]float64 {
	values := map[string]float64{}
	for _, family := range lo.Must(prometheus.Gatherers{gatherer}.Gather()) {
		for _, m := range family.Metric {
			values[fmt.Sprint(family.GetName(), family.GetHelp(), family.GetType(), m.Label)] = m.Gauge.GetValue()
		}
	}
	return values
}

func TestAnIndexedGaugeKeepsTheSeriesThatAPlainOneDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plain, indexed := newVec(), newIndexedGauge(newVec(), constant)
		draw := func(keys ...string) map[string]string {
			return lo.SliceToMap(keys, func(key string) (string, string) { return key, rapid.SampledFrom([]string{"", "a"}).Draw(t, key) })
		}
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				labels, value := draw("namespace", "name", "type", "status"), float64(rapid.IntRange(0, 9).Draw(t, "value"))
				plain.With(labels).Set(value)
				indexed.Set(value, labels)
			},
			"delete": func(t *rapid.T) {
				labels := draw(append(rapid.SliceOf(rapid.SampledFrom([]string{"type", "status", "unknown"})).Draw(t, "keys"), "namespace", "name")...)
				plain.DeletePartialMatch(labels)
				indexed.DeletePartialMatch(labels)
			},
			"": func(t *rapid.T) {
				g := NewWithT(t)
				g.Expect(valuesOf(indexed)).To(Equal(valuesOf(registryOf(plain))))
				g.Expect(lo.Flatten(lo.Values(indexed.byObject))).To(HaveLen(len(valuesOf(registryOf(plain)))))
				g.Expect(indexed.byObject).NotTo(ContainElement(BeEmpty()))
			},
		})
	})
}

func TestOnlyAnAgeGrowsBetweenScrapes(t *testing.T) {
	for kind, want := range map[valueKind]float64{constant: 5, age: 65} {
		gauge, clock := newIndexedGauge(newVec(), kind), clocktesting.NewFakeClock(time.Now())
		gauge.clock = clock
		gauge.Set(5, map[string]string{"namespace": "", "name": "a", "type": "Ready", "status": "True"})
		clock.Step(time.Minute)
		NewWithT(t).Expect(valuesOf(gauge)).To(ConsistOf(want))
	}
}

func TestALabelThatKarpentersGaugeLacksFailsTheScrape(t *testing.T) {
	gauge := newIndexedGauge(newVec(), constant)
	gauge.Set(1, map[string]string{"namespace": "", "name": "a", "type": "Ready", "reason": "Up"})
	NewWithT(t).Expect(extended{prometheus.NewRegistry(), gauge}.Gather()).Error().To(MatchError(ContainSubstring("status")))
}

func TestAGaugeThatIsRegisteredElsewhereIsNotServedTwice(t *testing.T) {
	NewWithT(t).Expect(serve(prometheus.NewRegistry(), newVec())).To(MatchError(ContainSubstring("not in controller-runtime's registry")))
}
