package fleet

import (
	"fmt"
	"math"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/fake"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	zoneKey  = corev1.LabelTopologyZone
	onDemand = karpv1.CapacityTypeOnDemand
	gpu      = "nvidia.com/gpu"
)

func list(pairs ...string) corev1.ResourceList {
	return lo.SliceToMap(lo.Chunk(pairs, 2), func(pair []string) (corev1.ResourceName, resource.Quantity) {
		return corev1.ResourceName(pair[0]), resource.MustParse(pair[1])
	})
}

func offered(zone, capacityType string, price float64) *cloudprovider.Offering {
	return &cloudprovider.Offering{Available: true, Price: price, Requirements: scheduling.NewLabelRequirements(map[string]string{zoneKey: zone, karpv1.CapacityTypeLabelKey: capacityType})}
}

// sold is a type whose price is in zone a, and a tenth more in b.
func sold(name string, cpus int, capacityType string, price float64, more ...string) *cloudprovider.InstanceType {
	it := fake.NewInstanceType(name, fake.WithResources(list(append([]string{"cpu", fmt.Sprint(cpus), "pods", "10"}, more...)...)),
		fake.WithOfferings(*offered("a", capacityType, price), *offered("b", capacityType, price+0.1)))
	it.Overhead = &cloudprovider.InstanceTypeOverhead{}
	return it
}

// scene has one node of 16 CPUs at $16 in zone b, with six pods of one CPU. Its pool sells c2, c4 and c8 at $1 a CPU.
type scene struct{ Input }

func newScene() *scene {
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "prod"}}
	pool.Spec.Template.Spec.NodeClassRef = &karpv1.NodeClassReference{Group: "example.com", Kind: "Class", Name: "default"}
	s := &scene{Input{
		Request: layout.Request{ID: "run", Pools: sets.New("prod"), MaxNodes: math.MaxInt, MaxStepNodes: 10},
		Catalog: []Pool{{pool, cloudprovider.InstanceTypes{sold("c2", 2, onDemand, 2), sold("c4", 4, onDemand, 4), sold("c8", 8, onDemand, 8)}}},
		Prices:  map[string]float64{}, Replacements: map[types.UID]Replacement{},
	}}
	s.addNode("big", layout.Removable, 6)
	return s
}

func (s *scene) addNode(name string, role layout.Role, pods int) *layout.Node {
	meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{
		karpv1.NodePoolLabelKey: "prod", zoneKey: "b", corev1.LabelInstanceTypeStable: "c16", karpv1.CapacityTypeLabelKey: onDemand, corev1.LabelHostname: name,
	}}
	size := list("cpu", "16", "pods", "10", gpu, "1")
	n := layout.Node{Node: &corev1.Node{ObjectMeta: meta, Status: corev1.NodeStatus{Allocatable: size, Capacity: size}}, Claim: &karpv1.NodeClaim{ObjectMeta: meta}, Role: role, Receives: true}
	for i := range pods {
		n.Pods = append(n.Pods, newPod(fmt.Sprint(name, "-", i)))
	}
	s.Nodes, s.Prices[name] = append(s.Nodes, n), 16
	return &s.Nodes[len(s.Nodes)-1]
}

func newPod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: name, UID: types.UID(name), Labels: web.MatchLabels,
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", UID: "web", Controller: new(true)}},
		},
		Spec:   corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: list("cpu", "1")}}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning},
	}
}

var web = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}

func everyPod(edit func(*corev1.Pod)) func(*scene) {
	return func(s *scene) {
		for _, pod := range s.Nodes[0].Pods {
			edit(pod)
		}
	}
}

func spreadBy(key string, when corev1.UnsatisfiableConstraintAction) func(*scene) {
	return everyPod(func(pod *corev1.Pod) {
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{TopologyKey: key, MaxSkew: 1, WhenUnsatisfiable: when, LabelSelector: web}}
	})
}

func (s *scene) sell(types ...*cloudprovider.InstanceType) {
	s.Catalog[0].Types = append(s.Catalog[0].Types, types...)
}

func launchesOf(p layout.Proposal) []*v1alpha1.PlannedLaunch {
	return lo.FlatMap(p.Steps, func(step layout.Step, _ int) []*v1alpha1.PlannedLaunch {
		return lo.FilterMap(step.Layout.Destinations, func(d v1alpha1.Destination, _ int) (*v1alpha1.PlannedLaunch, bool) { return d.Launch, d.Launch != nil })
	})
}

func TestWhatTheSearchCounts(t *testing.T) {
	byHost := []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: web}}
	// onlyC8 makes the cheapest fleet one node, so that a second shows.
	onlyC8 := func(s *scene) { s.Catalog[0].Types = s.Catalog[0].Types[2:] }
	for name, c := range map[string]struct {
		edits []func(*scene)
		price float64
	}{
		"a node is split": {nil, 6},
		"DaemonSets":      {[]func(*scene){func(s *scene) { s.Daemons = []*corev1.Pod{newPod("agent")} }}, 8},
		"a DaemonSet of other nodes": {[]func(*scene){func(s *scene) {
			s.Daemons = []*corev1.Pod{newPod("agent")}
			s.Daemons[0].Spec.NodeSelector = map[string]string{"gpu": "true"}
		}}, 6},
		"a DaemonSet that selects a label added at launch": {[]func(*scene){func(s *scene) {
			delete(s.Nodes[0].Status.Capacity, gpu)
			agent := newPod("agent")
			agent.Spec.NodeSelector, agent.OwnerReferences[0].Kind, agent.OwnerReferences[0].UID = map[string]string{"cni": "cilium"}, "DaemonSet", agent.UID
			s.Daemons, s.Nodes[0].Pods = []*corev1.Pod{agent}, append(s.Nodes[0].Pods, agent)
		}}, 8},
		"a price that the cloud lacks": {[]func(*scene){func(s *scene) {
			s.Prices["big"], s.Catalog[0].Types = 1000, cloudprovider.InstanceTypes{sold("new", 8, onDemand, 999)}
		}}, 1000},
		"pod limits": {[]func(*scene){onlyC8, func(s *scene) { s.sell(sold("few", 8, onDemand, 5, "pods", "3")) }}, 8},
		"GPUs": {[]func(*scene){func(s *scene) {
			s.Nodes[0].Pods[0].Spec.Containers[0].Resources.Requests = list("cpu", "1", gpu, "1")
			s.sell(sold("g2", 2, onDemand, 5, gpu, "1"))
		}}, 9},
		"a node selector": {[]func(*scene){onlyC8, everyPod(func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{zoneKey: "b"} })}, 8.1},
		"a taint": {[]func(*scene){func(s *scene) {
			s.Catalog[0].Spec.Template.Spec.Taints = []corev1.Taint{{Key: "x", Effect: corev1.TaintEffectNoSchedule}}
		}}, 16},
		"a volume's zone": {[]func(*scene){onlyC8, func(s *scene) {
			s.Replacements["big-0"] = Replacement{Topology: []scheduling.Requirements{scheduling.NewLabelRequirements(map[string]string{zoneKey: "b"})}}
		}}, 8.1},
		"attached volumes": {[]func(*scene){func(s *scene) {
			s.VolumeLimits = map[string]map[string]int{"big": {"disks": 1}}
			everyPod(func(pod *corev1.Pod) { s.Replacements[pod.UID] = Replacement{Volumes: map[string]int{"disks": 1}} })(s)
		}}, 12},
		"a host port": {[]func(*scene){everyPod(func(pod *corev1.Pod) { pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80}} })}, 12},
		"anti-affinity": {[]func(*scene){everyPod(func(pod *corev1.Pod) {
			pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: byHost}}
		})}, 12},
		"an affinity by zone": {[]func(*scene){onlyC8, everyPod(func(pod *corev1.Pod) {
			pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: zoneKey, LabelSelector: web}},
			}}
		})}, 8.1},
		"a preferred spread":      {[]func(*scene){spreadBy(corev1.LabelHostname, corev1.ScheduleAnyway)}, 12},
		"an ignored preference":   {[]func(*scene){spreadBy(corev1.LabelHostname, corev1.ScheduleAnyway), func(s *scene) { s.IgnorePreferences = true }}, 6},
		"a spread over zones":     {[]func(*scene){spreadBy(zoneKey, corev1.DoNotSchedule), func(s *scene) { s.Nodes[0].Labels[zoneKey], s.Nodes[0].Pods = "a", s.Nodes[0].Pods[:1]; spreadTwin(s) }}, 4.1},
		"spare room out of scope": {[]func(*scene){func(s *scene) { s.addNode("other", layout.OutOfScope, 2) }}, 0},
		"a node that takes none":  {[]func(*scene){func(s *scene) { s.addNode("other", layout.OutOfScope, 2).Receives = false }}, 6},
		"a pool out of scope":     {[]func(*scene){func(s *scene) { s.Pools = nil }}, 16},
		"a pool's limits":         {[]func(*scene){func(s *scene) { s.Catalog[0].Spec.Limits = karpv1.Limits(list("nodes", "1")) }}, 8},
		"a reservation": {[]func(*scene){func(s *scene) {
			reserved := offered("a", karpv1.CapacityTypeReserved, 0.01)
			reserved.Requirements.Add(scheduling.NewRequirement(cloudprovider.ReservationIDLabel, corev1.NodeSelectorOpIn, "r-1"))
			reserved.ReservationCapacity = 1
			s.sell(fake.NewInstanceType("r4", fake.WithResources(list("cpu", "4100m", "pods", "10")), fake.WithOfferings(*reserved)))
		}}, 2.01},
		"a floor": {[]func(*scene){onlyC8, func(s *scene) {
			s.sell(sold("s8", 8, karpv1.CapacityTypeSpot, 1))
			pinned := newPod("big-0")
			pinned.Spec.NodeSelector = map[string]string{karpv1.CapacityTypeLabelKey: onDemand}
			s.Replacements[pinned.UID] = Replacement{Pod: pinned}
		}}, 8},
		"a lighter pool": {[]func(*scene){func(s *scene) {
			light := Pool{s.Catalog[0].DeepCopy(), cloudprovider.InstanceTypes{sold("cheap", 8, onDemand, 1)}}
			light.Name, s.Catalog[0].Spec.Weight = "light", new(int32(10))
			s.Catalog, s.Pools = append(s.Catalog, light), sets.New("prod", "light")
		}}, 6},
		"minSavingsPercent": {[]func(*scene){func(s *scene) { s.MinSavingsPercent = 70 }}, 16},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), newScene()
			for _, edit := range c.edits {
				edit(s)
			}
			p, err := Search(s.Input)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(p.Proposed).To(BeNumerically("~", c.price, 1e-9))
			g.Expect(p.LowerBound).To(BeNumerically("<=", p.Proposed+1e-9))
		})
	}
}

// spreadTwin adds a node in zone b with one pod like the first node's.
func spreadTwin(s *scene) {
	s.addNode("twin", layout.Removable, 1).Pods[0].Spec = s.Nodes[0].Pods[0].Spec
}

func TestWhatTheSearchCannotModelStaysAndIsNamed(t *testing.T) {
	for says, edit := range map[string]func(*scene){
		"has no controller":     everyPod(func(pod *corev1.Pod) { pod.OwnerReferences = nil }),
		"DRA":                   everyPod(func(pod *corev1.Pod) { pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu"}} }),
		"scheduler of its own":  everyPod(func(pod *corev1.Pod) { pod.Spec.SchedulerName = "volcano" }),
		"is spread by rack":     spreadBy("rack", corev1.DoNotSchedule),
		"price is unknown":      func(s *scene) { clear(s.Prices) },
		"the scheduler refused": func(s *scene) { s.Rejected = map[string]string{"big": "the scheduler refused"} },
		"pod affinity by kubernetes.io/hostname": everyPod(func(pod *corev1.Pod) {
			pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: web}},
			}}
		}),
	} {
		s := newScene()
		edit(s)
		NewWithT(t).Expect(Search(s.Input)).To(And(HaveField("Steps", BeEmpty()), HaveField("Stays", HaveKeyWithValue("big", ContainSubstring(says)))), says)
	}
}

func TestASpotLaunchKeepsFiveTypesAndSavesWithAnyOfThem(t *testing.T) {
	typesOf := func(launch *v1alpha1.PlannedLaunch) []string { return lo.LastOrEmpty(launch.Requirements).Values }
	for name, c := range map[string]struct {
		prices []float64
		want   OmegaMatcher
	}{
		"six are allowed":       {[]float64{1, 2, 3, 4, 5, 6}, ConsistOf(WithTransform(typesOf, ConsistOf("s0", "s1", "s2", "s3", "s4")))},
		"the fifth is too dear": {[]float64{1, 2, 3, 4, 17}, BeEmpty()},
		"only two are allowed":  {[]float64{1, 17}, ConsistOf(WithTransform(typesOf, ConsistOf("s0")))},
	} {
		g, s := NewWithT(t), newScene()
		s.Catalog[0].Types = lo.Map(c.prices, func(price float64, i int) *cloudprovider.InstanceType {
			return sold(fmt.Sprint("s", i), 8, karpv1.CapacityTypeSpot, price)
		})
		p := lo.Must(Search(s.Input))
		g.Expect(launchesOf(p)).To(c.want, name)
		g.Expect(p.LowerBound).To(BeNumerically("<=", 1), "the bound is of any fleet")
	}
}

func TestALaunchKeepsThePoolsMinValues(t *testing.T) {
	s := newScene()
	s.Catalog[0].Spec.Template.Spec.Requirements = []karpv1.NodeSelectorRequirementWithMinValues{{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpExists, MinValues: new(2)}}
	NewWithT(t).Expect(launchesOf(lo.Must(Search(s.Input)))).To(And(Not(BeEmpty()), HaveEach(HaveField("Requirements", ContainElement(HaveField("Values", HaveLen(2)))))))
}

func TestAProposalNamesEachPodsPlace(t *testing.T) {
	g, s := NewWithT(t), newScene()
	s.Catalog[0].Types = s.Catalog[0].Types[2:]
	p := lo.Must(Search(s.Input))
	g.Expect(p.Steps).To(ConsistOf(And(HaveField("Claims", ConsistOf("big")), HaveField("Saving", 8.0),
		HaveField("Layout.Destinations", ConsistOf(And(HaveField("ID", "run-node-1"), HaveField("Pods", Equal(map[string]int32{"web": 6}))))))))
	g.Expect(p.Moves).To(And(HaveLen(6), ContainElement(v1alpha1.PlannedMove{Pod: "shop/big-0", From: "big", To: "new c8 #1"})))
	g.Expect(p.Rows).To(HaveExactElements(HaveField("Now.Price", "16.0000"), HaveField("Proposed.Price", "8.0000")))
	g.Expect(p.LowerBound).To(BeNumerically("~", 7.95, 0.05))
}

func TestLaunchesAreBalancedOverZonesThatCostTheSame(t *testing.T) {
	g, s := NewWithT(t), newScene()
	s.Catalog[0].Types = cloudprovider.InstanceTypes{sold("c1", 1, onDemand, 1)}
	s.Catalog[0].Types[0].Offerings = lo.Map([]string{"c", "0", "a", "b", "a"}, func(zone string, _ int) *cloudprovider.Offering { return offered(zone, onDemand, 1) })
	zones := lo.Map(launchesOf(lo.Must(Search(s.Input))), func(launch *v1alpha1.PlannedLaunch, _ int) string { return launch.Requirements[1].Values[0] })
	g.Expect(zones).To(Equal([]string{"a", "b", "c", "a", "b", "c"}))
}

func TestAPlanSaysWhatItStacksAndWhyAPoolLaunchesNothing(t *testing.T) {
	g, s := NewWithT(t), newScene()
	s.Catalog[0].Types = s.Catalog[0].Types[2:]
	s.addNode("twin", layout.Removable, 1)
	g.Expect(Search(s.Input)).To(HaveField("Notes", ConsistOf(ContainSubstring("would share one node"))))

	s.Catalog[0].Spec.Template.Spec.Requirements = []karpv1.NodeSelectorRequirementWithMinValues{{Key: zoneKey, Operator: corev1.NodeSelectorOpExists, MinValues: new(2)}}
	g.Expect(Search(s.Input)).To(HaveField("Notes", ContainElement(ContainSubstring("minValues for "+zoneKey))))
}

func TestAGPUTypeDoesNotCountAmongTheFive(t *testing.T) {
	s := newScene()
	s.Catalog[0].Types = append(lo.Times(4, func(i int) *cloudprovider.InstanceType {
		return sold(fmt.Sprint("s", i), 8, karpv1.CapacityTypeSpot, 1)
	}),
		sold("g8", 8, karpv1.CapacityTypeSpot, 1, gpu, "1"), sold("dear", 8, karpv1.CapacityTypeSpot, 17))
	NewWithT(t).Expect(lo.Must(Search(s.Input)).Steps).To(BeEmpty())
}

func TestAPlanSaysThatItsBatchesAreTooSmallToSave(t *testing.T) {
	s := newScene()
	s.Nodes[0].Pods, s.Nodes[0].Receives, s.Catalog[0].Types = s.Nodes[0].Pods[:4], false, cloudprovider.InstanceTypes{sold("c8", 8, onDemand, 17)}
	s.addNode("twin", layout.Removable, 4).Receives = false
	s.Nodes[0].Status.Allocatable["cpu"], s.Nodes[1].Status.Allocatable["cpu"] = resource.MustParse("4"), resource.MustParse("4")
	s.Budgets = map[string]func(int) int{"prod": func(int) int { return 1 }}
	NewWithT(t).Expect(Search(s.Input)).To(And(HaveField("Steps", BeEmpty()), HaveField("Notes", ConsistOf(ContainSubstring("let 1 node leave at a time")))))
}
