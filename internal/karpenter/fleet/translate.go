package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/catalog"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/template"
	"github.com/ebbtide-k8s/ebbtide/internal/packing"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
)

// volumePrefix makes a resource of a CSI driver's attachments.
const volumePrefix = "volumes/"

// translation is a cluster as a packing problem.
type translation struct {
	*cluster
	packing.Problem
	rigor rigor
	// admitted holds the offerings of each class, and launches the choice behind each that can be launched.
	admitted [][]int
	launches map[int]launch
	twins    map[twins][]int
	// poolIndex is by name, and limited holds the resources in the order of each pool's Limits.
	poolIndex map[string]int
	limited   map[string][]corev1.ResourceName
	// existing finds the offering that equal nodes share.
	existing map[string]int
	// zones are all in which there is, or could be, a node.
	zones   sets.Set[string]
	daemons [][]scheduling.Requirements
	// commonDaemons holds the DaemonSets that run on every node of a kind. They may select a label that no type has.
	commonDaemons map[kind]sets.Set[types.UID]
	notes         sets.Set[string]
}

// kind is nodes that are likely to run the same DaemonSets.
type kind struct {
	pool        string
	accelerated bool
}

func (c *cluster) translate(r rigor) *translation {
	t := &translation{
		cluster: c, rigor: r, admitted: make([][]int, len(c.classes)), launches: map[int]launch{}, twins: map[twins][]int{},
		poolIndex: map[string]int{}, limited: map[string][]corev1.ResourceName{}, existing: map[string]int{}, zones: sets.New[string](),
		commonDaemons: map[kind]sets.Set[types.UID]{}, notes: sets.New[string](),
		daemons: lo.Map(c.Daemons, func(pod *corev1.Pod, _ int) []scheduling.Requirements { return template.Requirements(pod) }),
	}
	for _, n := range c.nodes {
		t.addNode(n)
	}
	t.addLaunches()
	t.Shapes = lo.Map(c.shapes, func(s *shape, _ int) packing.Shape {
		if s.Class == noClass {
			return packing.Shape{}
		}
		return packing.Shape{Requests: t.vector(s.Requests), Offerings: t.admitted[s.Class]}
	})
	t.addRules()
	return t
}

func withVolumes(list corev1.ResourceList, byDriver map[string]int) corev1.ResourceList {
	for driver, count := range byDriver {
		list = lo.Assign(list, corev1.ResourceList{corev1.ResourceName(volumePrefix + driver): *resource.NewQuantity(int64(count), resource.DecimalSI)})
	}
	return list
}

func amount(name corev1.ResourceName, quantity resource.Quantity) int64 {
	return max(lo.TernaryF(name == corev1.ResourceCPU, quantity.MilliValue, quantity.Value), 0)
}

func (t *translation) vector(list corev1.ResourceList) packing.Resources {
	return lo.Map(t.resources, func(name corev1.ResourceName, _ int) int64 { return amount(name, list[name]) })
}

// room is what a node has left for the pods that may move. A driver with no known limit attaches any number of volumes.
func (t *translation) room(allocatable, used corev1.ResourceList, volumeLimits map[string]int) packing.Resources {
	const anyNumber = 1 << 20
	allocatable = withVolumes(allocatable, volumeLimits)
	return lo.Map(t.resources, func(name corev1.ResourceName, _ int) int64 {
		has, known := allocatable[name]
		if strings.HasPrefix(string(name), volumePrefix) && (!known || t.rigor == relaxed) {
			return anyNumber
		}
		return max(amount(name, has)-amount(name, used[name]), 0)
	})
}

// overhead is what the DaemonSets request of a site. A plan allows for those that may run there, and the bound only
// for those that must.
func (t *translation) overhead(s site, likely sets.Set[types.UID]) corev1.ResourceList {
	return resources.RequestsForPods(lo.Filter(t.Daemons, func(pod *corev1.Pod, i int) bool {
		if t.rigor == strict && likely.Has(pod.UID) {
			return true
		}
		return slices.ContainsFunc(t.daemons[i], lo.Ternary(t.rigor == strict, s.mayMeet, s.meets)) && s.tolerates(pod, false)
	})...)
}

func (t *translation) admitting(s site) []bool {
	return lo.Map(t.classes, func(k *class, _ int) bool { return s.admits(k, t.rigor) })
}

func (t *translation) addOffering(o packing.Offering, room packing.Resources, admits []bool) int {
	index := len(t.Offerings)
	o.Type = len(t.Types)
	t.Types, t.Offerings = append(t.Types, packing.InstanceType{Allocatable: room}), append(t.Offerings, o)
	for k, admitted := range admits {
		if admitted {
			t.admitted[k] = append(t.admitted[k], index)
		}
	}
	return index
}

// poolOf returns the index of a pool, which it adds on first use.
func (t *translation) poolOf(name string) int {
	if _, known := t.poolIndex[name]; !known {
		found, _ := lo.Find(t.Catalog, func(pool Pool) bool { return pool.Name == name })
		limits := lo.Ternary(t.rigor == strict, lo.FromPtr(found.NodePool).Spec.Limits, nil)
		t.poolIndex[name], t.limited[name] = len(t.Pools), slices.Sorted(maps.Keys(limits))
		t.Pools = append(t.Pools, packing.Pool{
			Budget: t.Budgets[name],
			Limits: lo.Map(t.limited[name], func(limit corev1.ResourceName, _ int) int64 { return amount(limit, limits[limit]) }),
		})
	}
	return t.poolIndex[name]
}

// usage is the most that a node of any of these capacities counts against a pool's limits.
func (t *translation) usage(pool string, capacities ...corev1.ResourceList) packing.Resources {
	t.poolOf(pool)
	most := resources.MaxResources(capacities...)
	return lo.Map(t.limited[pool], func(limit corev1.ResourceName, _ int) int64 { return amount(limit, catalog.Usage(most, limit)) })
}

func (t *translation) addNode(n *node) {
	// Whether a cordon counts is in Receives.
	s := site{labels: n.Labels, taints: lo.Reject(n.Spec.Taints, func(taint corev1.Taint, _ int) bool { return taint.Key == corev1.TaintNodeUnschedulable })}
	daemons, pool := n.daemons, n.Labels[karpv1.NodePoolLabelKey]
	if t.rigor == strict {
		daemons = resources.MaxResources(daemons, t.overhead(s, nil))
	}
	running, k := sets.New(lo.Map(n.Pods, func(pod *corev1.Pod, _ int) types.UID { return lo.FromPtr(metav1.GetControllerOfNoCopy(pod)).UID })...), kind{pool, hasAccelerator(n.Status.Capacity)}
	t.commonDaemons[k] = running.Intersection(lo.ValueOr(t.commonDaemons, k, running))
	room := t.room(n.Status.Allocatable, resources.Merge(daemons, n.others), t.VolumeLimits[n.Name])
	var admits []bool
	if n.Receives || t.rigor == relaxed {
		admits = t.admitting(s)
	}
	o := packing.Offering{Zone: n.Labels[corev1.LabelTopologyZone], Pool: t.poolOf(pool), Usage: t.usage(pool, n.Status.Capacity)}
	if n.Role != layout.OutOfScope {
		o.Price = atMost(t.Prices[n.Name])
	}
	key := fmt.Sprint(o, room, admits)
	if _, known := t.existing[key]; !known {
		t.existing[key] = t.addOffering(o, room, admits)
	}
	t.zones.Insert(o.Zone)
	t.Nodes = append(t.Nodes, packing.Node{Offering: t.existing[key], Pods: n.shapes, Fixed: n.fixed(), Settled: n.Role == layout.Filled})
}

func (t *translation) addRules() {
	has, selected, ports := make([][]int, len(t.rules.all)), make([][]int, len(t.rules.all)), map[string][]int{}
	for i, s := range t.shapes {
		for _, r := range s.Has {
			has[r] = append(has[r], i)
		}
		for _, r := range s.Selected {
			selected[r] = append(selected[r], i)
		}
		for _, port := range lo.Ternary(t.rigor == strict, s.Ports, nil) {
			ports[port] = append(ports[port], i)
		}
	}
	for _, port := range slices.Sorted(maps.Keys(ports)) {
		t.Caps = append(t.Caps, packing.Cap{Shapes: ports[port], Max: 1})
	}
	for i, r := range t.rules.all {
		if len(has[i]) > 0 && (t.rigor == strict || r.Exact) {
			t.addRule(r, has[i], selected[i])
		}
	}
}

func (t *translation) addRule(r *rule, has, selected []int) {
	switch r.Kind {
	case apart:
		for _, a := range has {
			for _, b := range selected {
				t.Conflicts = append(t.Conflicts, [2]int{a, b})
			}
		}
	case spreadOverNodes:
		t.Caps = append(t.Caps, packing.Cap{Shapes: selected, Max: r.MaxSkew})
	case spreadOverZones:
		zones := t.zonesOf(has)
		// With too few zones, the skew counts from one that has no pod.
		if len(zones) > 0 && len(zones) < r.MinDomains {
			zones = append(zones, "(none)")
		}
		if len(zones) > 0 {
			t.Spreads = append(t.Spreads, packing.Spread{Shapes: selected, Zones: zones, MaxSkew: r.MaxSkew})
		}
	case keepsZone: // It is in the pods' classes.
	}
}

// zonesOf returns those that the node selection of these shapes leaves open, for the ones that may move.
func (t *translation) zonesOf(shapes []int) []string {
	return lo.Filter(sets.List(t.zones), func(zone string, _ int) bool {
		return zone != "" && lo.SomeBy(shapes, func(i int) bool {
			k := t.shapes[i].Class
			return k != noClass && lo.SomeBy(t.classes[k].compile().selection, func(r scheduling.Requirements) bool {
				return r.Get(corev1.LabelTopologyZone).Has(zone)
			})
		})
	})
}
