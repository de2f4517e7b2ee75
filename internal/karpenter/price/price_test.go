package price

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	pscheduling "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

func in(key string, values ...string) *scheduling.Requirement {
	return scheduling.NewRequirement(key, corev1.NodeSelectorOpIn, values...)
}

func drawLaunch(t *rapid.T) *pscheduling.NodeClaim {
	launch := &pscheduling.NodeClaim{NodeClaimTemplate: pscheduling.NodeClaimTemplate{Requirements: scheduling.NewRequirements()}}
	for i := range 3 {
		it := &cloudprovider.InstanceType{Name: fmt.Sprint("type-", i)}
		it.Requirements = scheduling.NewRequirements(in(corev1.LabelInstanceTypeStable, it.Name))
		for _, zone := range []string{"a", "b"} {
			for _, capacityType := range []string{"spot", "on-demand"} {
				it.Offerings = append(it.Offerings, &cloudprovider.Offering{
					Requirements: scheduling.NewRequirements(in(corev1.LabelTopologyZone, zone), in(karpv1.CapacityTypeLabelKey, capacityType)),
					Price:        float64(rapid.IntRange(1, 9).Draw(t, "price")), Available: rapid.Bool().Draw(t, "available"),
				})
			}
		}
		launch.InstanceTypeOptions = append(launch.InstanceTypeOptions, it)
	}
	return launch
}

func TestNoFallbackCanExceedTheBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		launches := rapid.SliceOfN(rapid.Custom(drawLaunch), 1, 3).Draw(t, "launches")
		catalogues := lo.Map(launches, func(l *pscheduling.NodeClaim, _ int) cloudprovider.InstanceTypes { return l.InstanceTypeOptions })
		g, budget, least := NewWithT(t), float64(rapid.IntRange(0, 20).Draw(t, "budget")), Total(launches)
		g.Expect(Restrict(launches, budget)).To(Equal(least <= budget))
		if least > budget {
			return
		}
		worst := 0.0
		for i, launch := range launches {
			var allowed cloudprovider.Offerings
			for _, it := range catalogues[i] {
				if launch.Requirements.Get(corev1.LabelInstanceTypeStable).Has(it.Name) {
					allowed = append(allowed, it.Offerings.Compatible(launch.Requirements)...)
				}
			}
			worst += allowed.MostExpensive().Price
		}
		g.Expect(worst).To(BeNumerically("<=", budget))
		g.Expect(Total(launches)).To(Equal(least))
	})
}

func TestRestrictKeepsMinValues(t *testing.T) {
	for budget, want := range map[float64]bool{1: false, 2: true} {
		launch := &pscheduling.NodeClaim{NodeClaimTemplate: pscheduling.NodeClaimTemplate{Requirements: scheduling.NewRequirements(
			scheduling.NewRequirementWithFlexibility(corev1.LabelInstanceTypeStable, corev1.NodeSelectorOpExists, new(2)))}}
		for name, hourly := range map[string]float64{"small": 1, "large": 2} {
			launch.InstanceTypeOptions = append(launch.InstanceTypeOptions, &cloudprovider.InstanceType{
				Name: name, Requirements: scheduling.NewRequirements(in(corev1.LabelInstanceTypeStable, name)),
				Offerings: cloudprovider.Offerings{{
					Requirements: scheduling.NewRequirements(in(corev1.LabelTopologyZone, "a"), in(karpv1.CapacityTypeLabelKey, "spot")), Price: hourly, Available: true,
				}},
			})
		}
		NewWithT(t).Expect(Restrict([]*pscheduling.NodeClaim{launch}, budget)).To(Equal(want))
	}
}

func TestAPriceThatTheCloudLacksIsUnknown(t *testing.T) {
	labels := map[string]string{corev1.LabelInstanceTypeStable: "new", corev1.LabelTopologyZone: "a", karpv1.CapacityTypeLabelKey: "spot"}
	for hourly, known := range map[float64]bool{0.2: true, 407: true, 999: false} {
		_, ok := priceIn(cloudprovider.InstanceTypes{{Name: "new", Offerings: cloudprovider.Offerings{{Price: hourly, Requirements: scheduling.NewLabelRequirements(labels)}}}}, labels)
		NewWithT(t).Expect(ok).To(Equal(known), "at %v", hourly)
	}
}
