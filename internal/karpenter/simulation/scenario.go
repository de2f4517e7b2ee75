package simulation

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/resourcelist"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
)

// scenario is what one simulation has read. It may ask the scheduler several times, and each answer rests on this.
type scenario struct {
	*Simulator
	view view
	// pools holds the open dynamic pools by name.
	pools map[string]*poolUsage
	// targets are the nodes that stay, and leaving are those whose pods need another.
	targets, leaving []*state.StateNode
	// hostnames holds each node's hostname label by the node's name.
	hostnames       map[string]string
	pending, moving []*corev1.Pod
	// ours are the pods that the caller asks about, and settled are those of the nodes that are taken to have gone.
	ours, settled sets.Set[types.UID]
}

func (s *Simulator) observe(ctx context.Context, removed sets.Set[string], premises Premises) (*scenario, error) {
	sc := &scenario{
		Simulator: s, view: newView(), pools: map[string]*poolUsage{}, hostnames: map[string]string{},
		ours: sets.New[types.UID](), settled: sets.New[types.UID](),
	}
	var open karpv1.NodePoolList
	if err := s.client.List(ctx, &open); err != nil {
		return nil, fmt.Errorf("listing nodepools, %w", err)
	}
	for _, pool := range lo.ToSlicePtr(open.Items) {
		if pool.Name != premises.Closed && pool.Spec.Replicas == nil {
			sc.pools[pool.Name] = &poolUsage{NodePool: pool}
		}
	}
	// As in Karpenter, nodes are read before pods, so that a pod that binds in between is not counted twice.
	for node := range s.cluster.Nodes() {
		sc.addNode(node, removed, premises)
	}
	for _, node := range premises.Assumed {
		sc.addNode(node, removed, premises)
	}
	return sc, sc.addPending(ctx)
}

func (sc *scenario) addNode(node *state.StateNode, removed sets.Set[string], premises Premises) {
	if node.Node != nil {
		sc.hostnames[node.Node.Name] = node.HostName()
	}
	usage, id := sc.usageOf(node), node.ProviderID()
	if premises.absent.Has(id) && !removed.Has(id) {
		return
	}
	switch {
	case removed.Has(id):
		usage.removed = resources.MergeInto(usage.removed, node.Capacity())
		sc.leaving = append(sc.leaving, withoutPods(node))
	case premises.Gone.Has(id):
		sc.leaving = append(sc.leaving, withoutPods(node))
	case node.MarkedForDeletion():
		usage.draining = resources.MergeInto(usage.draining, node.Capacity())
		sc.leaving = append(sc.leaving, withoutPods(node))
	case node.Node != nil && premises.reopened.Has(node.Node.Name):
		node = node.DeepCopy()
		node.Node.Spec.Taints = slices.DeleteFunc(node.Node.Spec.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(&cordonTaint) })
		sc.addTarget(node)
	case premises.Shielded.Has(id) || victimOrCordoned(node):
		sc.addTarget(sc.shield(node))
	default:
		node = withPods(node)
		if booked, ok := premises.booked[id]; ok {
			setAllocatable(node, resourcelist.Subtract(node.Allocatable(), booked))
		}
		sc.addTarget(node)
	}
}

func (sc *scenario) addTarget(node *state.StateNode) {
	usage := sc.usageOf(node)
	usage.staying = resources.MergeInto(usage.staying, node.Capacity())
	sc.targets = append(sc.targets, node)
}

// usageOf returns the usage that a node counts towards. Nothing reads that of a node outside the open dynamic pools.
func (sc *scenario) usageOf(node *state.StateNode) *poolUsage {
	return lo.ValueOr(sc.pools, node.Labels()[karpv1.NodePoolLabelKey], &poolUsage{})
}

// displaced returns the reschedulable pods of the nodes that are leaving, and notes which are ours or settled.
func (sc *scenario) displaced(ctx context.Context, removed, gone sets.Set[string]) ([]*corev1.Pod, error) {
	var all []*corev1.Pod
	for _, node := range sc.leaving {
		pods, err := fetch.PodsOn(ctx, sc.client, node.Node)
		if err != nil {
			return nil, err
		}
		pods = reschedulable(pods)
		if removed.Has(node.ProviderID()) {
			sc.ours.Insert(uids(pods).UnsortedList()...)
		} else if gone.Has(node.ProviderID()) {
			sc.settled.Insert(uids(pods).UnsortedList()...)
		}
		all = append(all, pods...)
	}
	return all, nil
}

// plannedFor reports whether the plan has to provide a place for the pod.
func (sc *scenario) plannedFor(pod *corev1.Pod) bool {
	return sc.ours.Has(pod.UID) || sc.settled.Has(pod.UID)
}

func reschedulable(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !podutils.IsReschedulable(pod) })
}

func uids(pods []*corev1.Pod) sets.Set[types.UID] {
	return sets.New(lo.Map(pods, func(pod *corev1.Pod, _ int) types.UID { return pod.UID })...)
}

// withoutPods is a cheap copy of a node that takes no pod.
func withoutPods(node *state.StateNode) *state.StateNode { return shareObjects(state.NewNode(), node) }

// withPods is a copy of a node on which the scheduler may book pods.
func withPods(node *state.StateNode) *state.StateNode {
	usage := node.ShallowCopy()
	usage.Node, usage.NodeClaim = nil, nil
	return shareObjects(usage.DeepCopy(), node)
}

// shareObjects gives a copy the Node and the NodeClaim of its original. It shares their maps and slices, since
// Karpenter replaces those objects and never edits them.
func shareObjects(copied, original *state.StateNode) *state.StateNode {
	if original.Node != nil {
		copied.Node = new(*original.Node)
	}
	if original.NodeClaim != nil {
		copied.NodeClaim = new(*original.NodeClaim)
	}
	return copied
}

func copies(nodes []*state.StateNode) []*state.StateNode {
	return lo.Map(nodes, func(node *state.StateNode, _ int) *state.StateNode { return withPods(node) })
}
