package victim

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	nodeutils "sigs.k8s.io/karpenter/pkg/utils/node"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/protection"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// Subject is a node to be ranked.
type Subject struct {
	Claim *karpv1.NodeClaim
	// Node is nil until the NodeClaim has one.
	Node *corev1.Node
}

// Pick is a ranked node.
type Pick struct {
	Subject
	Facts Node
}

// Ranker ranks nodes by what the cluster says of them.
type Ranker struct {
	Cache client.Reader
	Clock clock.Clock
	// Disrupting reports whether Karpenter has already begun to remove any of the nodes with these provider IDs.
	Disrupting func(providerIDs ...string) bool
}

// Rank orders the subjects, which are given in Karpenter's own order.
func (r Ranker) Rank(ctx context.Context, subjects []Subject, keys []v1alpha1.OrderKey) ([]Pick, error) {
	tally, err := protection.Read(ctx, r.Cache, r.Clock)
	if err != nil {
		return nil, err
	}
	nodes := make([]Node, len(subjects))
	poolNames := sets.New[string]()
	for i, subject := range subjects {
		pods, err := pools.PodsOn(ctx, r.Cache, subject.Node)
		if err != nil {
			return nil, err
		}
		nodes[i] = Describe(subject, pods)
		nodes[i].Protected = len(tally.Check(subject.Node, pods, protection.Anywhere)) > 0
		nodes[i].StockRank = i
		poolNames.Insert(pools.NameOf(subject.Claim))
	}
	zones, err := r.zones(ctx, poolNames)
	if err != nil {
		return nil, err
	}
	for _, subject := range subjects {
		if pools.NameOf(subject.Claim) == "" {
			zones[subject.Claim.Labels[corev1.LabelTopologyZone]]++
		}
	}
	picks := make([]Pick, len(subjects))
	for i, node := range Rank(nodes, keys, zones) {
		picks[i] = Pick{Subject: subjects[node.StockRank], Facts: node}
	}
	return picks, nil
}

// zones counts the pools' nodes that are staying.
func (r Ranker) zones(ctx context.Context, poolNames sets.Set[string]) (map[string]int, error) {
	zones := map[string]int{}
	for name := range poolNames {
		claims, err := pools.Claims(ctx, r.Cache, name)
		if err != nil {
			return nil, err
		}
		for _, claim := range claims {
			if claim.DeletionTimestamp.IsZero() && !r.Disrupting(claim.Status.ProviderID) {
				zones[claim.Labels[corev1.LabelTopologyZone]]++
			}
		}
	}
	return zones, nil
}

// Describe reads a node's facts, apart from Protected and StockRank.
func Describe(subject Subject, pods []*corev1.Pod) Node {
	claim, node := subject.Claim, subject.Node
	facts := Node{
		Name:      claim.Name,
		NodeClaim: claim.Name,
		Zone:      claim.Labels[corev1.LabelTopologyZone],
		Created:   claim.CreationTimestamp.Time,
		Drifted:   pools.Is(claim, karpv1.ConditionTypeDrifted),
		Health:    NotReady,
	}
	if claim.Status.ProviderID == "" {
		facts.Health = NeverLaunched
	}
	if node != nil {
		facts.Name = node.Name
		facts.Cordoned = Cordoned(node)
		facts.Utilization = utilization(node.Status.Allocatable, pods)
		if nodeutils.GetCondition(node, corev1.NodeReady).Status == corev1.ConditionTrue {
			facts.Health = Healthy
		}
	}
	return facts
}

// Cordoned reports whether someone other than Ebbtide cordoned the node, which may be nil.
func Cordoned(node *corev1.Node) bool {
	return node != nil && node.Spec.Unschedulable && node.Annotations[v1alpha1.CordonedAnnotation] == ""
}

// utilization is the largest share of CPU, memory or GPUs that the node's workload pods request.
func utilization(allocatable corev1.ResourceList, pods []*corev1.Pod) float64 {
	var workload []*corev1.Pod
	for _, pod := range pods {
		if !podutils.IsOwnedByDaemonSet(pod) && !podutils.IsTerminal(pod) {
			workload = append(workload, pod)
		}
	}
	var largest float64
	for name, requested := range resources.RequestsForPods(workload...) {
		counts := name == corev1.ResourceCPU || name == corev1.ResourceMemory || strings.Contains(string(name), "gpu")
		if available := allocatable[name]; counts && !available.IsZero() {
			largest = max(largest, requested.AsApproximateFloat64()/available.AsApproximateFloat64())
		}
	}
	return largest
}
