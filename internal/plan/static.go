package plan

import (
	"fmt"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
)

// An open static pool's nodes are replaced one for one, whatever room other nodes have.

func inStaticPool(obj Object, nodePools map[string]Pool) bool {
	owner, ok := nodePools[obj.GetLabels()[karpv1.NodePoolLabelKey]]
	return ok && owner.Spec.Replicas != nil
}

func (p *planner) staticQuestion(n *node) Question {
	q := moveOf([]*node{n})
	q.Purpose, q.Pool, q.Node, q.MaxPrice = ForStatic, n.pool.NodePool, n.node, p.priceCap([]*node{n})
	return q
}

// priceStatic finds the nodes of open static pools that would not get cheaper. It reports whether it could tell.
func (p *planner) priceStatic(nodes []*node) bool {
	known := true
	for _, n := range nodes {
		if p.policy.spec.MinSavingsPercent == 0 || !n.pool.Refills() {
			continue
		}
		answer, ok := p.simulate(p.staticQuestion(n))
		if known = known && ok; answer.OverPrice {
			p.memory.fits[n.id()] = fit{at: p.Now, insufficientSavings: fmt.Sprintf("its pool has no available node that saves %d%%", p.policy.spec.MinSavingsPercent)}
			n.blockers = p.ask(n, stepLaunch)
		}
	}
	return known
}

// withoutStaticReplacement returns the members of open static pools that have no replacement yet.
func (p *planner) withoutStaticReplacement(members []*node) []*node {
	var lacking []*node
	for _, nodes := range lo.PartitionBy(members, func(n *node) *pool { return n.pool }) {
		owner := nodes[0].pool
		if !owner.Refills() {
			continue
		}
		extra := owner.surplus()
		if p.status.Batch.TakenAt == nil {
			// The pool may be short of its replicas for reasons of its own.
			extra = max(extra, lo.CountBy(p.replacements, func(claim *karpv1.NodeClaim) bool { return pools.NameOf(claim) == owner.Name }))
		}
		lacking = append(lacking, lo.Drop(nodes, max(extra, 0))...)
	}
	return lacking
}

func (p *planner) withStaticReplacement(members []*node) []*node {
	return lo.Without(members, p.withoutStaticReplacement(members)...)
}

// withoutRoomInSurplus returns those of a rollout's stuck members that need a replacement after all: the nodes that
// their static pool has too many are due themselves, and so take no pod.
func (p *planner) withoutRoomInSurplus(stuck []*node) []*node {
	owner := p.pool(p.run.Spec.Scope.NodePoolName)
	if !p.policy.rollsOut || !owner.Refills() || p.status.Batch.Launches > 0 || len(p.replacements) >= len(p.status.Batch.NodeClaims) {
		return nil
	}
	return stuck
}

// launchStatic reports whether the batch has to wait for one-for-one replacements of these members.
func (p *planner) launchStatic(members []*node) bool {
	var questions []Question
	known, added := true, map[*pool]int{}
	for _, n := range members {
		if added[n.pool]++; len(n.pool.claims)+added[n.pool] > int(pools.NodeLimit(n.pool.NodePool)) {
			continue
		}
		q := p.staticQuestion(n)
		answer, ok := p.simulate(q)
		if known = known && ok; ok && !answer.OverPrice {
			questions = append(questions, q)
		}
	}
	if known && len(questions) > 0 {
		p.launch(len(questions), questions...)
	}
	return !known || len(questions) > 0
}
