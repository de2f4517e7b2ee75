package retirement

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	nodeutils "sigs.k8s.io/karpenter/pkg/utils/node"
	nodeclaimutils "sigs.k8s.io/karpenter/pkg/utils/nodeclaim"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func (p *pass) replacementNames() []string {
	return lo.Map(p.replacements, func(claim *karpv1.NodeClaim, _ int) string { return claim.Name })
}

// launch creates replacements for the open batch. With none to create, the batch has what it needs.
func (p *pass) launch(ctx context.Context, claims []*scheduling.NodeClaim) error {
	if p.provided = true; len(claims) == 0 {
		p.again = true
		return nil
	}
	batch := p.run.Status.Batch
	names, err := p.deps.Simulator.Launch(ctx, p.run.Name, claims)
	batch.Replacements = append(batch.Replacements, names...)
	batch.Launches++
	p.wait = awaitingBoot(batch.Replacements)
	if len(names) == 0 {
		members := p.those(func(n *node) bool { return p.inBatch(n) && n.stage == waiting })
		return p.setBack(ctx, members, fmt.Sprintf("launching replacements, %s", err))
	}
	// The next simulation finds out what a launch that failed in part has left without a place.
	return nil
}

// checkReplacements adopts the replacements that carry the run's name, and returns those that are still booting.
// failure says which one was lost or took too long, if any.
func (p *pass) checkReplacements(ctx context.Context) (booting []string, failure string, err error) {
	batch := p.run.Status.Batch
	batch.Replacements = lo.Union(batch.Replacements, p.replacementNames())
	if len(batch.Replacements) > 0 {
		p.provided = true
	}
	if lost := lo.Without(batch.Replacements, p.replacementNames()...); len(lost) > 0 {
		failure = fmt.Sprintf("replacement %s was deleted before it was ready, as happens when the cloud has no capacity", text.Some(lost, 3, ", "))
	}
	for _, claim := range p.replacements {
		switch {
		case pools.Is(claim, karpv1.ConditionTypeInitialized):
		case p.bootOverdue():
			failure = fmt.Sprintf("replacement %s did not initialize within %s", claim.Name, bootTimeout)
			if err := p.deps.Client.Delete(ctx, claim.DeepCopy()); client.IgnoreNotFound(err) != nil {
				return nil, "", fmt.Errorf("deleting nodeclaim %s, %w", claim.Name, err)
			}
			p.replacements = lo.Without(p.replacements, claim)
		default:
			booting = append(booting, claim.Name)
		}
	}
	return booting, failure, nil
}

// stateShowsLostReplacement reports whether Karpenter's cluster state has yet to learn of a replacement's deletion.
func (p *pass) stateShowsLostReplacement() bool {
	lost := lo.Without(p.run.Status.Batch.Replacements, p.replacementNames()...)
	if len(lost) == 0 {
		return false
	}
	for node := range p.deps.Cluster.Nodes() {
		if node.NodeClaim != nil && !node.MarkedForDeletion() &&
			node.NodeClaim.Labels[v1alpha1.ReplacementLabel] == p.run.Name && slices.Contains(lost, node.NodeClaim.Name) {
			return true
		}
	}
	return false
}

// staticShortfall counts, for each open static pool, the members that have no replacement yet.
func (p *pass) staticShortfall(ctx context.Context, members []*node) (map[*pool]int, error) {
	shortfall := map[*pool]int{}
	for owner, count := range lo.CountValuesBy(members, func(n *node) *pool { return n.pool }) {
		if !owner.refills() {
			continue
		}
		claims, err := pools.Claims(ctx, p.deps.Client, owner.Name)
		if err != nil {
			return nil, err
		}
		launched := lo.CountBy(p.replacements, func(claim *karpv1.NodeClaim) bool { return pools.NameOf(claim) == owner.Name })
		extra := surplus(owner.NodePool, claims)
		if extra < launched && p.run.Status.Batch.TakenAt == nil {
			extra = launched // The pool is short of its replicas for reasons of its own.
		}
		shortfall[owner] = max(count-max(extra, 0), 0)
	}
	return shortfall, nil
}

// launchStatic replaces the members of open static pools one for one, and reports whether it launched any.
func (p *pass) launchStatic(ctx context.Context, members []*node) (bool, error) {
	shortfall, err := p.staticShortfall(ctx, members)
	if err != nil {
		return false, err
	}
	var claims []*scheduling.NodeClaim
	for owner, count := range shortfall {
		launches := lo.Compact(lo.FilterMap(members, func(n *node, _ int) (*scheduling.NodeClaim, bool) {
			if n.pool != owner || count == 0 {
				return nil, false
			}
			return p.staticLaunch(ctx, n), true
		}))
		claims = append(claims, launches[:p.deps.Simulator.ReserveStatic(owner.NodePool, min(count, len(launches)))]...)
	}
	if len(claims) == 0 {
		return false, nil
	}
	return true, p.launch(ctx, claims)
}

// withStaticReplacement leaves out the members of open static pools that have no replacement.
func (p *pass) withStaticReplacement(ctx context.Context, members []*node) ([]*node, error) {
	shortfall, err := p.staticShortfall(ctx, members)
	members = slices.Clone(members)
	for i := len(members) - 1; i >= 0; i-- {
		if owner := members[i].pool; shortfall[owner] > 0 {
			shortfall[owner]--
			members = slices.Delete(members, i, i+1)
		}
	}
	return members, err
}

// releaseReplacements hands a run's replacements over to Karpenter. Those that no pod needs are deleted, as a pool that
// never consolidates would keep them for good; but not while pods are still draining towards them.
func (c *Controller) releaseReplacements(ctx context.Context, run string, draining bool) error {
	marked := client.MatchingLabels{v1alpha1.ReplacementLabel: run}
	claims, err := pools.ListClaims(ctx, c.deps.Client, marked)
	if err != nil {
		return err
	}
	for _, claim := range claims {
		if !claim.DeletionTimestamp.IsZero() || !nodeclaimutils.IsManaged(claim, c.deps.Provider) {
			continue
		}
		if !draining {
			if err := c.deleteIfUnused(ctx, claim); err != nil {
				return err
			}
		}
		if _, err := edit(ctx, c.deps, claim, func(claim *karpv1.NodeClaim) { delete(claim.Labels, v1alpha1.ReplacementLabel) }); err != nil {
			return err
		}
	}
	nodes, err := pools.ListNodes(ctx, c.deps.Client, marked)
	if err != nil {
		return err
	}
	return each(ctx, nodes, func(node *corev1.Node) error {
		if !nodeutils.IsManaged(node, c.deps.Provider) {
			return nil
		}
		_, err := edit(ctx, c.deps, node, func(node *corev1.Node) { delete(node.Labels, v1alpha1.ReplacementLabel) })
		return err
	})
}

func (c *Controller) deleteIfUnused(ctx context.Context, claim *karpv1.NodeClaim) error {
	node, err := pools.NodeOf(ctx, c.deps.Client, claim)
	if err != nil {
		return err
	}
	for _, reader := range []client.Reader{c.deps.Client, c.deps.Live} {
		if used, err := c.used(ctx, reader, node); err != nil || used {
			return err
		}
	}
	if wanted, err := c.wanted(ctx, claim); err != nil || wanted {
		return err
	}
	if err := c.deps.Client.Delete(ctx, claim.DeepCopy(), client.Preconditions{UID: &claim.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting nodeclaim %s, %w", claim.Name, err)
	}
	log.FromContext(ctx).Info("deleted unused replacement", "NodeClaim", klog.KObj(claim))
	return c.deps.Client.Await(ctx)
}

// used reports whether a node, which may be nil, runs a workload or a protected pod.
func (c *Controller) used(ctx context.Context, reader client.Reader, node *corev1.Node) (bool, error) {
	pods, err := pools.PodsOn(ctx, reader, node)
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return podutils.IsReschedulable(pod) || !podutils.IsDisruptable(pod, c.deps.StockClock, nil)
	}), err
}

// wanted reports whether an empty replacement is one of its static pool's replicas, or is meant for a pending pod.
func (c *Controller) wanted(ctx context.Context, claim *karpv1.NodeClaim) (bool, error) {
	owner := &karpv1.NodePool{}
	if err := c.deps.Client.Get(ctx, client.ObjectKey{Name: pools.NameOf(claim)}, owner); client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("getting nodepool, %w", err)
	}
	if owner.Spec.Replicas != nil {
		claims, err := pools.Claims(ctx, c.deps.Client, owner.Name)
		return surplus(owner, claims) <= 0, err
	}
	// A nomination alone says little: the provisioner also nominates for the pods of the batch that was given up.
	pending, err := pools.ListPods(ctx, c.deps.Client, client.MatchingFields{pools.PodNodeField: ""})
	return slices.ContainsFunc(pending, func(pod *corev1.Pod) bool {
		return c.deps.Cluster.PodNodeClaimMapping(client.ObjectKeyFromObject(pod)) == claim.Name
	}), err
}
