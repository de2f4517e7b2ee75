package disruption

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	stock "sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// reserved is what optimizations, and the runs that carry out Karpenter's consolidations, keep from the consolidation of
// busy nodes. Karpenter cannot see which room their plans count on.
type reserved struct {
	// pools neither lose nor receive pods. The empty name stands for the nodes that have no pool.
	pools sets.Set[string]
	// claims stay. A consolidation's are those that it failed to remove, which would otherwise be tried again at once.
	claims sets.Set[string]
}

func (r runs) reserved(now time.Time) reserved {
	found := reserved{pools: sets.New[string](), claims: layout.Settled(lo.Values(r), now)}
	for _, run := range r {
		found.claims.Insert(layout.Consolidated(run)...)
		found.pools.Insert(layout.ReservedPools(run)...)
	}
	return found
}

// withLiveConsolidations adds the runs of earlier commands that the cache may not show yet.
func (r runs) withLiveConsolidations(ctx context.Context, live client.Reader) (runs, error) {
	latest, err := fetch.Runs(ctx, live, client.HasLabels{v1alpha1.ConsolidationLabel})
	// The CRD may have been deleted since the controller first found it.
	return lo.Assign(r, latest), client.IgnoreNotFound(err)
}

// receivers returns the existing nodes to which a command moves its own nodes' pods.
func receivers(command stock.Command) []*scheduling.ExistingNode {
	leaving := sets.New(command.SourceNodeNames()...)
	return lo.Filter(command.Results.ExistingNodes, func(node *scheduling.ExistingNode, _ int) bool {
		return slices.ContainsFunc(node.Pods, func(pod *corev1.Pod) bool { return leaving.Has(pod.Spec.NodeName) })
	})
}

// destinationPools names the pools in which a command launches nodes, or to whose nodes it moves pods.
func destinationPools(command stock.Command) sets.Set[string] {
	names := sets.New[string]()
	for _, node := range receivers(command) {
		names.Insert(node.Labels()[karpv1.NodePoolLabelKey])
	}
	for _, replacement := range command.Replacements {
		names.Insert(replacement.NodePoolName)
	}
	return names
}

// postponeFor is as long as Karpenter trusts a search that found nothing.
const postponeFor = 5 * time.Minute

// postponed holds the candidates whose command needed a reserved pool. Karpenter would find the same command in every
// reconcile, and never get to the nodes behind it.
type postponed struct {
	pools sets.Set[string]
	until map[string]time.Time
}

func (p *postponed) add(command stock.Command, pools sets.Set[string], now time.Time) {
	p.pools, p.until = p.pools.Union(pools), lo.CoalesceMapOrEmpty(p.until)
	for _, candidate := range command.Candidates {
		p.until[candidate.NodeClaim.Name] = now.Add(postponeFor)
	}
}

// expire lets all the candidates be tried again once a pool that one of them needed is free.
func (p *postponed) expire(reservedPools sets.Set[string], now time.Time) {
	if !reservedPools.IsSuperset(p.pools) {
		*p = postponed{}
	}
	maps.DeleteFunc(p.until, func(_ string, until time.Time) bool { return !now.Before(until) })
}

func (p *postponed) has(claim string) bool { return lo.HasKey(p.until, claim) }
