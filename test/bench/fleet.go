package bench

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	kwok "sigs.k8s.io/karpenter/kwok/cloudprovider"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/ebbtide-k8s/ebbtide/test/ec2types"
	"github.com/ebbtide-k8s/ebbtide/test/fixture"
)

const (
	services = 40
	maxVCPUs = 16
	// The kwok provider takes this much off every type's resources.
	kwokReservedMilliCPU, kwokReservedMiB = 100, 10
)

// catalog is the real instance types, on demand in three zones, as the kwok provider reads them from a file.
func catalog() ([]byte, error) {
	return json.Marshal(lo.FilterMap(ec2types.All(), func(t ec2types.Type, _ int) (kwok.InstanceTypeOptions, bool) {
		options := kwok.InstanceTypeOptions{
			Name: t.Name, Architecture: karpv1.ArchitectureAmd64, OperatingSystems: []corev1.OSName{corev1.Linux},
			Resources: requests(t.MilliCPU+kwokReservedMilliCPU, t.MemoryMiB+kwokReservedMiB),
		}
		options.Resources[corev1.ResourcePods] = *resource.NewQuantity(t.Pods, resource.DecimalSI)
		for _, zone := range zones[:3] {
			options.Offerings = append(options.Offerings, kwok.KWOKOffering{
				Offering: cloudprovider.Offering{Price: t.USDPerHour},
				Requirements: []corev1.NodeSelectorRequirement{
					{Key: karpv1.CapacityTypeLabelKey, Operator: corev1.NodeSelectorOpIn, Values: []string{karpv1.CapacityTypeOnDemand}},
					{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}},
				},
			})
		}
		return options, t.VCPU <= maxVCPUs
	}))
}

func requests(milliCPU, mebibytes int64) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(milliCPU, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(mebibytes<<20, resource.BinarySI),
	}
}

// seededServices have 1 to 14 replicas each, and every fourth is spread over zones.
func seededServices(seed uint64) []*appsv1.Deployment {
	r := rand.New(rand.NewPCG(seed, 0))
	return lo.Times(services, func(i int) *appsv1.Deployment {
		milliCPU := []int64{100, 250, 250, 500, 500, 1000, 1500, 2000}[r.IntN(8)]
		gibibytesPerCPU := []int64{1, 2, 2, 4, 4, 8}[r.IntN(6)]
		service := fixture.Deployment(fmt.Sprint("service-", i), 1+r.Int32N(14), "0")
		pod := &service.Spec.Template.Spec
		pod.Containers[0].Resources.Requests = requests(milliCPU, milliCPU*gibibytesPerCPU*1024/1000)
		if i%4 == 0 {
			pod.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
				MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: service.Spec.Selector,
			}}
		}
		return service
	})
}

// nodeAgent stands for a cluster's DaemonSets, without which small nodes would look cheaper than they are.
func nodeAgent() *appsv1.DaemonSet {
	like := fixture.Deployment("agent", 0, "0")
	pod := &like.Spec.Template.Spec
	pod.Containers[0].Resources.Requests = requests(200, 256)
	pod.Tolerations, pod.PriorityClassName = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}, "system-node-critical"
	return &appsv1.DaemonSet{ObjectMeta: like.ObjectMeta, Spec: appsv1.DaemonSetSpec{Selector: like.Spec.Selector, Template: like.Spec.Template}}
}

// consolidatingPool may launch every type of the catalog.
func consolidatingPool() *karpv1.NodePool {
	pool := fixture.NodePool(poolName, "", "20%")
	template := &pool.Spec.Template.Spec
	template.Requirements = lo.Reject(template.Requirements, func(r karpv1.NodeSelectorRequirementWithMinValues, _ int) bool {
		return r.Key == corev1.LabelInstanceTypeStable
	})
	pool.Spec.Disruption.ConsolidationPolicy = karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized
	pool.Spec.Disruption.ConsolidateAfter = karpv1.MustParseNillableDuration("0s")
	return pool
}

// priceOf is by the hour. It takes nothing from a controller but each node's instance type.
func priceOf(nodes []corev1.Node) (float64, error) {
	types, price := lo.KeyBy(ec2types.All(), func(t ec2types.Type) string { return t.Name }), 0.0
	for _, node := range nodes {
		name := node.Labels[corev1.LabelInstanceTypeStable]
		t, ok := types[name]
		if !ok {
			return 0, fmt.Errorf("node %s is of type %q, which has no price", node.Name, name)
		}
		price += t.USDPerHour
	}
	return price, nil
}
