package disruption

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	stock "sigs.k8s.io/karpenter/pkg/controllers/disruption"
)

func TestOnlyMethodsThatCanHaveACandidateRun(t *testing.T) {
	methods := lo.Map(stock.NewMethods(nil, nil, nil, nil, nil, nil, nil), func(m stock.Method, _ int) *method { return &method{Method: m} })
	for found, reasons := range map[conditions][]string{
		{}:                                   {"Empty"},
		{drifted: true}:                      {"Empty", "Drifted"},
		{drifted: true, staticDrifted: true}: {"Empty", "Drifted", "Drifted"},
		{consolidatable: true}:               {"Empty", "Underutilized", "Underutilized"},
	} {
		NewWithT(t).Expect(lo.Map(withoutIdle(methods, found), func(m stock.Method, _ int) string { return string(m.Reason()) })).To(Equal(reasons), "%+v", found)
	}
}

func TestOnlyALargeClusterWithNothingToDisruptRestsTheLoop(t *testing.T) {
	for found, rest := range map[conditions]time.Duration{
		{nodes: 100}:                        5 * time.Second,
		{nodes: 500, drifted: true}:         25 * time.Second,
		{nodes: 5000}:                       time.Minute,
		{nodes: 5000, consolidatable: true}: 0,
		{nodes: 5000, drifted: true, driftedForKarpenter: true}: 0,
	} {
		NewWithT(t).Expect(found.idleTime()).To(Equal(rest), "%+v", found)
	}
}
