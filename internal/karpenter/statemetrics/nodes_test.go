package statemetrics

import (
	"testing"

	. "github.com/onsi/gomega"
	dto "github.com/prometheus/client_model/go"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
)

func TestEachResourceLabelGetsOneSeries(t *testing.T) {
	found, list := samples{}, corev1.ResourceList{"cpu": {}, "example.com/a-b": {}, "example.com/a_b": {}}
	found.addByResource(nil, newLabelSet(map[string]string{"zone": "a", "arch": "arm64"}), list, func(corev1.ResourceName) float64 { return 1 })
	NewWithT(t).Expect(lo.Map(found[nil], func(m *dto.Metric, _ int) []string {
		return lo.Map(m.Label, func(pair *dto.LabelPair, _ int) string { return pair.GetValue() })
	})).To(Equal([][]string{{"arm64", "cpu", "a"}, {"arm64", "example.com/a_b", "a"}}))
}
