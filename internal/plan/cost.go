package plan

import (
	"fmt"
	"slices"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
)

// priceOf sums the prices of NodeClaims, and counts those whose price is unknown.
func (p *planner) priceOf(claims []*karpv1.NodeClaim) (hourly float64, unpriced int32) {
	if p.Answers.prices == nil && len(claims) > 0 {
		p.result.needs.prices = lo.Uniq(slices.Concat(p.result.needs.prices, claims, claimsOf(p.nodes), p.replacements))
	}
	for _, claim := range claims {
		one, known := p.Answers.prices[claim.Name]
		if hourly += one; !known {
			unpriced++
		}
	}
	return hourly, unpriced
}

// settleCost prices what stands in the selected nodes' place. It comes after unused replacements have been deleted.
func (p *planner) settleCost() {
	if p.status.Cost == nil {
		return
	}
	kept := p.staying(p.status.Launched)
	p.status.Launched = namesOf(sortedByName(kept))
	after, unpriced := p.priceOf(slices.Concat(kept, p.staying(p.unplannedLaunches()), claimsOf(p.those(func(n *node) bool { return !n.deleted }))))
	p.status.Cost.After, p.status.Cost.Unpriced = text.Price(after), max(p.status.Cost.Unpriced, unpriced)
}

// priceCap is the most that the replacements of these nodes may cost under minSavingsPercent, or nil if they may cost anything.
func (p *planner) priceCap(nodes []*node) *float64 {
	if !p.policy.capsPrices() {
		return nil
	}
	hourly, _ := p.priceOf(claimsOf(nodes))
	return new(hourly * float64(100-p.policy.spec.MinSavingsPercent) / 100)
}

// maxPrice is what is left of the cap for further launches, outside static pools.
func (p *planner) maxPrice(nodes []*node) *float64 {
	limit := p.priceCap(p.payers(nodes))
	if limit != nil {
		*limit -= p.spent()
		// The price of a member that has gone is no longer known, but it has paid for its share.
		if lo.FromPtr(p.status.Batch).TakenAt != nil {
			*limit = max(*limit, 0)
		}
	}
	return limit
}

// payers adds the members that have been deleted, which still pay for the replacements that were launched for them.
func (p *planner) payers(nodes []*node) []*node {
	return lo.Union(nodes, p.those(func(n *node) bool { return n.member && n.deleting() && !n.pool.Refills() }))
}

func (p *planner) spent() float64 {
	hourly, _ := p.priceOf(where(p.replacements, func(claim *karpv1.NodeClaim) bool { return !p.pool(pools.NameOf(claim)).Refills() }))
	return hourly
}

func (p *planner) insufficientSavings(nodes []*node, answer Answer) string {
	before, unpriced := p.priceOf(claimsOf(p.payers(nodes)))
	if unpriced > 0 {
		return "its price is unknown, so no saving can be shown"
	}
	after := p.spent() + lo.SumBy(answer.Launches, func(launch NewNode) float64 { return launch.Price })
	return fmt.Sprintf("no available replacement saves %d%%: $%s an hour now, and at best $%s",
		p.policy.spec.MinSavingsPercent, text.Price(before), text.Price(after))
}
