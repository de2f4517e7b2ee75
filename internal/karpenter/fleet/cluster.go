package fleet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/workload"
)

// cluster is the input, with its pods sorted into shapes.
type cluster struct {
	Input
	nodes  []*node
	shapes []*shape
	// shapeIndex and classIndex find an equal by its encoding.
	shapeIndex map[string]int
	classes    []*class
	classIndex map[string]int
	rules      ruleSet
	// resources are those that a pod that may move requests.
	resources []corev1.ResourceName
	stays     map[string]string
}

// node is a node that exists.
type node struct {
	layout.Node
	// pods have a shape each. On a node that stays, they are only those that a rule concerns.
	pods   []*corev1.Pod
	shapes []int
	// daemons is what its DaemonSets' pods request, and others what the rest of the pods that cannot move do.
	daemons, others corev1.ResourceList
}

func (n *node) fixed() bool { return n.Role == layout.OutOfScope || n.Role == layout.Kept }

// shape is pods that are interchangeable.
type shape struct {
	// Class is noClass for a pod that cannot move.
	Class    int
	Requests corev1.ResourceList
	Ports    []string
	// Has are the rules that the pod has, and Selected those that count it.
	Has, Selected []int
}

const noClass = -1

func newCluster(in Input) *cluster {
	c := &cluster{Input: in, shapeIndex: map[string]int{}, classIndex: map[string]int{}, stays: map[string]string{}, rules: newRuleSet(in.IgnorePreferences)}
	for _, given := range in.Nodes {
		n := &node{Node: given}
		n.Pods = lo.Reject(n.Pods, func(pod *corev1.Pod, _ int) bool { return podutils.IsTerminal(pod) })
		for _, pod := range n.Pods {
			c.rules.of(pod)
		}
		if why := c.whyStays(n); why != "" {
			if n.Role == layout.Removable {
				c.stays[n.Name] = why
			}
			n.Role = layout.Kept
		}
		c.nodes = append(c.nodes, n)
	}
	requested := sets.New(corev1.ResourcePods)
	for _, n := range c.nodes {
		for _, pod := range n.Pods {
			c.add(n, pod)
		}
	}
	for _, s := range c.shapes {
		requested.Insert(lo.Keys(s.Requests)...)
	}
	c.resources = sets.List(requested)
	return c
}

func moves(pod *corev1.Pod) bool { return podutils.IsReschedulable(pod) && podutils.IsActive(pod) }

// whyStays says what keeps a node that the request would let go.
func (c *cluster) whyStays(n *node) string {
	if n.fixed() {
		return ""
	}
	if _, known := c.Prices[n.Name]; !known {
		return "its price is unknown"
	}
	for _, pod := range n.Pods {
		if !moves(pod) {
			continue
		}
		if why := cmp.Or(unmodelled(pod), c.rules.of(pod).unmodelled, c.Replacements[pod.UID].Problem); why != "" {
			return fmt.Sprintf("pod %s/%s %s", pod.Namespace, pod.Name, why)
		}
	}
	return c.Rejected[n.Name]
}

// unmodelled says why the search cannot tell where a pod's replacement could run, the rules between pods aside.
func unmodelled(pod *corev1.Pod) string {
	required := lo.FromPtr(lo.FromPtr(pod.Spec.Affinity).NodeAffinity).RequiredDuringSchedulingIgnoredDuringExecution
	switch {
	case workload.ParentOf(pod) == nil:
		return "has no controller, and would not come back"
	case podutils.HasDRARequirements(pod):
		return "claims devices through DRA, which the search does not model"
	case cmp.Or(pod.Spec.SchedulerName, corev1.DefaultSchedulerName) != corev1.DefaultSchedulerName:
		return "has a scheduler of its own, " + pod.Spec.SchedulerName
	case lo.SomeBy(lo.FromPtr(required).NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool { return len(term.MatchFields) > 0 }):
		return "selects its node by name"
	default:
		return ""
	}
}

// add gives a pod its shape, or counts it towards what its node cannot offer.
func (c *cluster) add(n *node, pod *corev1.Pod) {
	next := c.Replacements[pod.UID]
	s := &shape{Class: noClass, Ports: hostPorts(pod)}
	if podutils.IsActive(pod) {
		s.Has, s.Selected = c.rules.of(pod).indices, c.rules.selecting(pod)
	}
	requests := withVolumes(resources.RequestsForPods(pod), next.Volumes)
	switch {
	case podutils.IsOwnedByDaemonSet(pod):
		n.daemons = resources.MergeInto(n.daemons, requests)
		return
	case moves(pod) && !n.fixed():
		s.Requests, s.Class = requests, intern(&c.classes, c.classIndex, c.classOf(n, cmp.Or(next.Pod, pod), next, s))
	default:
		n.others = resources.MergeInto(n.others, requests)
		// On a node that may go, a pod with a shape would have to find a place.
		if !n.fixed() || len(s.Ports)+len(s.Has)+len(s.Selected) == 0 {
			return
		}
	}
	n.pods, n.shapes = append(n.pods, pod), append(n.shapes, intern(&c.shapes, c.shapeIndex, s))
}

// intern returns the index of the item that has the same exported fields, and adds this one if there is none.
func intern[T any](items *[]T, index map[string]int, item T) int {
	key := string(lo.Must(json.Marshal(item)))
	if _, known := index[key]; !known {
		index[key], *items = len(*items), append(*items, item)
	}
	return index[key]
}

// hostPorts leaves out the address, so that two pods with one port never share a node.
func hostPorts(pod *corev1.Pod) []string {
	ports := lo.Map(scheduling.GetHostPorts(pod), func(port scheduling.HostPort, _ int) string { return fmt.Sprint(port.Protocol, "/", port.Port) })
	slices.Sort(ports)
	return ports
}

func (c *cluster) weightOf(n *node) int32 {
	pool, _ := lo.Find(c.Catalog, func(pool Pool) bool { return pool.Name == pools.NameOf(n.Claim) })
	return lo.FromPtr(lo.FromPtr(pool.NodePool).Spec.Weight)
}
