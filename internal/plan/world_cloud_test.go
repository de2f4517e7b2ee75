package plan_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/surge"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// The world as the model's Environment and as the planner's Oracle.

var allocatable = corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(slots, resource.DecimalSI)}

func emptyNode() *corev1.Node {
	return &corev1.Node{Status: corev1.NodeStatus{Allocatable: allocatable}}
}

func (w *world) Launch(q plan.Question) []*karpv1.NodeClaim {
	claims := lo.Map(w.launches[q.Key()], func(launch plan.NewNode, _ int) *karpv1.NodeClaim { return w.newClaim(launch.Pool) })
	for i, d := range toLaunch(q.Layout) {
		claims[i].Annotations[v1alpha1.DestinationAnnotation] = d.ID
	}
	return claims
}

func (w *world) Boot(claim *karpv1.NodeClaim) *corev1.Node {
	if w.noCapacity {
		w.Claims.Remove(claim)
	}
	if w.noCapacity || w.Stamp().Sub(claim.CreationTimestamp.Time) < w.bootTime {
		return nil
	}
	node := emptyNode()
	if w.agents {
		node.Status.Allocatable = corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(slots+1, resource.DecimalSI)}
	}
	return node
}

func (w *world) Admit(*corev1.Pod) bool { return w.quota == 0 || len(w.Pods) < w.quota }

// load counts the pods on each node, and under the empty name those that have none.
func (w *world) load() map[string]int {
	load := map[string]int{}
	for _, pod := range w.Pods {
		if !podutils.IsOwnedByDaemonSet(pod) {
			load[pod.Spec.NodeName]++
		}
	}
	return load
}

func mayRunOn(pod *corev1.Pod, node string) bool {
	return cmp.Or(pod.Spec.NodeSelector[corev1.LabelHostname], node) == node
}

// claimOf returns the NodeClaim of the Node of this name, or nil.
func (w *world) claimOf(node string) *karpv1.NodeClaim {
	if claim := w.Claims.Named(node); claim != nil {
		return claim
	}
	return lo.FirstOrEmpty(w.Claims.Where(func(claim *karpv1.NodeClaim) bool { return claim.Status.NodeName == node }))
}

func nodeName(claim *karpv1.NodeClaim, _ int) string {
	return cmp.Or(claim.Status.NodeName, strings.TrimPrefix(claim.Name, v1alpha1.UnmanagedPrefix))
}

func (w *world) deleting(node *corev1.Node) bool {
	claim := w.claimOf(node.Name)
	return (claim != nil && claim.DeletionTimestamp != nil) || node.Annotations[v1alpha1.TakenAnnotation] != ""
}

// Schedule picks the emptiest node, as kube-scheduler tends to.
func (w *world) Schedule(pod *corev1.Pod) string {
	load := w.load()
	nodes := w.Nodes.Where(func(node *corev1.Node) bool {
		return load[node.Name] < slots && mayRunOn(pod, node.Name) && (ignoresCordons(pod) || (!node.Spec.Unschedulable && !w.deleting(node)))
	})
	if len(nodes) == 0 {
		return ""
	}
	return lo.MinBy(nodes, func(a, b *corev1.Node) bool { return load[a.Name] < load[b.Name] }).Name
}

func ignoresCordons(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == "" })
}

func (w *world) ReadySince(pod *corev1.Pod) *metav1.Time {
	node := lo.FromPtr(w.Nodes.Named(pod.Spec.NodeName))
	delay, _ := time.ParseDuration(cmp.Or(pod.Annotations[startsIn], "1s"))
	if pod.Annotations[neverStarts] != "" || node.Labels[lo.Ternary(podutils.IsOwnedByDaemonSet(pod), badForAgent, badImage)] != "" ||
		node.Labels[image] == lo.Ternary(podutils.IsOwnedByDaemonSet(pod), breaksAgent, breaksPods) ||
		w.Stamp().Sub(pod.CreationTimestamp.Time) < delay {
		return nil
	}
	return new(w.Stamp())
}

// poolWithRoom names an open dynamic pool that may launch, given how many nodes each is taken to have beyond its own.
// With none, limited says whether only limits stand in the way.
func (w *world) poolWithRoom(extra map[string]int) (name string, limited bool) {
	for _, name := range slices.Sorted(maps.Keys(w.Facts.Pools)) {
		if pool := w.Facts.Pools[name]; name != "" && pool.Verdict.Open() && pool.Spec.Replicas == nil {
			if w.size(name)+extra[name] < int(pools.NodeLimit(pool.NodePool)) {
				return name, false
			}
			limited = true
		}
	}
	return "", limited
}

func (w *world) size(pool string) int {
	return lo.CountBy(lo.Values(w.Claims), func(claim *karpv1.NodeClaim) bool { return pools.NameOf(claim) == pool })
}

// provision is Karpenter's provisioner: one node at a time, for a pod that no node has room for.
func (w *world) provision() {
	pending := lo.SomeBy(lo.Values(w.Pods), func(pod *corev1.Pod) bool { return podutils.IsProvisionable(pod) && len(pod.Spec.NodeSelector) == 0 })
	if !pending || lo.SomeBy(lo.Values(w.Claims), func(claim *karpv1.NodeClaim) bool { return claim.Status.NodeName == "" }) {
		return
	}
	if name, _ := w.poolWithRoom(nil); name != "" {
		w.AddClaim(w.newClaim(name))
	}
}

// room returns the free slots of the nodes that may receive pods, and of the NodeClaims that are booting.
func (w *world) room(removed sets.Set[string]) map[string]int {
	load, room := w.load(), map[string]int{}
	for _, node := range w.Nodes {
		marks := node.Labels
		if claim := w.claimOf(node.Name); claim != nil {
			marks = claim.Labels
		}
		if !removed.Has(node.Name) && !node.Spec.Unschedulable && !w.deleting(node) && marks[v1alpha1.RetirementLabel] == "" {
			room[node.Name] = slots - load[node.Name]
		}
	}
	for _, claim := range w.Claims {
		if claim.Status.NodeName == "" && claim.DeletionTimestamp == nil && claim.Labels[v1alpha1.RetirementLabel] == "" {
			room[claim.Name] = slots
		}
	}
	return room
}

// Simulate is a first fit, with the rules on limits that internal/karpenter/simulation has.
func (w *world) Simulate(q plan.Question) plan.Answer {
	switch {
	case w.unsynced:
		return plan.Answer{Unknown: "waiting for every NodeClaim in the cluster to launch"}
	case w.maxSimulated > 0 && min(len(q.Ahead)+len(q.Claims), cmp.Or(q.GroupSize, len(q.Claims))) > w.maxSimulated:
		return plan.Answer{Unknown: "simulating took too long", TimedOut: true}
	}
	answer := plan.Answer{Unschedulable: map[types.UID]plan.Reason{}, NeedsLaunch: sets.New[types.UID]()}
	switch q.Purpose {
	case plan.ForStatic:
		answer.Launches = []plan.NewNode{w.newNode(q.Pool.Name)}
	case plan.ForLayout:
		w.follow(q, &answer)
	default:
		w.place(q, &answer)
	}
	answer.OverPrice = q.MaxPrice != nil && lo.SumBy(answer.Launches, func(n plan.NewNode) float64 { return n.Price }) > *q.MaxPrice
	w.launches[q.Key()] = answer.Launches
	w.monitor.overPrice[q.Key()] = answer.OverPrice
	return answer
}

func (w *world) newNode(pool string) plan.NewNode {
	return plan.NewNode{Pool: pool, InstanceType: "small", CapacityType: karpv1.CapacityTypeOnDemand, Price: lo.Ternary(w.tooDear, 2, 0.25)}
}

// competing returns the pods that need room besides those of the removed nodes.
func (w *world) competing(removed sets.Set[string]) []*corev1.Pod {
	return w.Pods.Where(func(pod *corev1.Pod) bool {
		node := pod.Spec.NodeName
		return node == "" || w.supposed.gone.Has(node) || (w.keptRoom(node) && !removed.Has(node) && !surge.Detached(pod))
	})
}

func (w *world) place(q plan.Question, answer *plan.Answer) {
	ahead, removed := sets.New(lo.Map(q.Ahead, nodeName)...), sets.New(lo.Map(slices.Concat(q.Ahead, q.Claims), nodeName)...)
	room, extra, launched := w.room(removed.Union(w.supposed.selected)), map[string]int{}, 0
	maps.Copy(room, w.supposed.room)
	hosts := slices.Sorted(maps.Keys(room))
	fit := func(pod *corev1.Pod) string {
		host, _ := lo.Find(hosts, func(host string) bool { return room[host] > 0 && mayRunOn(pod, host) })
		room[host]--
		return host
	}
	// Karpenter tries the nodes that are up before those that are booting.
	hosts = slices.Concat(lo.FilterReject(hosts, func(host string, _ int) bool { return w.hasNode(host) }))
	starving := false
	for _, pod := range w.competing(removed) {
		starving = (podutils.IsReschedulable(pod) && fit(pod) == "" && len(pod.Spec.NodeSelector) == 0) || starving
	}
	for _, claim := range slices.Concat(q.Ahead, q.Claims) {
		extra[pools.NameOf(claim)] -= lo.Ternary(starving, 0, 1)
	}
	moving := w.Pods.Where(func(pod *corev1.Pod) bool {
		return removed.Has(pod.Spec.NodeName) && podutils.IsReschedulable(pod) && !surge.Detached(pod)
	})
	for _, pod := range slices.Concat(lo.FilterReject(moving, func(pod *corev1.Pod, _ int) bool { return ahead.Has(pod.Spec.NodeName) })) {
		if host := fit(pod); host != "" {
			answer.Hosts = append(answer.Hosts, "model://"+host)
			if claim := w.Claims.Named(host); claim != nil && claim.Status.NodeName == "" {
				answer.Booting = lo.Union(answer.Booting, []string{host})
			}
			continue
		}
		if pool, limited := w.poolWithRoom(extra); len(pod.Spec.NodeSelector) > 0 || (launched == 0 && pool == "") {
			limited = limited && len(pod.Spec.NodeSelector) == 0
			answer.Unschedulable[pod.UID] = plan.Reason{Limit: limited, Message: lo.Ternary(limited, "the NodePool is at its limits", "no node would take it")}
			continue
		} else if launched == 0 {
			if launched = slots; !ahead.Has(pod.Spec.NodeName) {
				answer.Launches = append(answer.Launches, w.newNode(pool))
			}
			if extra[pool]++; w.size(pool) >= int(pools.NodeLimit(w.Facts.Pools[pool].NodePool)) {
				answer.OverLimit = []string{pool}
			}
		}
		launched--
		answer.NeedsLaunch.Insert(pod.UID)
	}
}

func (w *world) Prices(claims []*karpv1.NodeClaim) map[string]float64 {
	return lo.SliceToMap(claims, func(claim *karpv1.NodeClaim) (string, float64) {
		return claim.Name, lo.Ternary(claim.Labels[v1alpha1.ReplacementLabel]+claim.Annotations[v1alpha1.DestinationAnnotation] == "", 1, 0.25)
	})
}

func (w *world) GroupBlockers(nodes []*corev1.Node) map[string]string {
	return lo.SliceToMap(nodes, func(node *corev1.Node) (string, string) {
		return node.Name, lo.Ternary(w.groupAtMinimum, "its group is at its minimum size", "")
	})
}

// supposed is what a dry run has told the world to take as so.
type supposed struct {
	selected, gone sets.Set[string]
	room           map[string]int
	late, stopped  bool
}

func (w *world) SupposeSelected(claims []*karpv1.NodeClaim) {
	w.supposed.selected = sets.New(lo.Map(claims, nodeName)...)
	w.supposed.gone, w.supposed.room = sets.New[string](), map[string]int{}
}

func (w *world) SupposeLaunched(q plan.Question) {
	for range w.launches[q.Key()] {
		w.supposed.room[fmt.Sprint("supposed-", len(w.supposed.room))] = slots
	}
}

func (w *world) SupposeGone(claim *karpv1.NodeClaim) { w.supposed.gone.Insert(claim.Name) }
func (w *world) Late() bool                          { return w.supposed.late }
func (w *world) Stopped() bool                       { return w.supposed.stopped }
