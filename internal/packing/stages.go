package packing

import "slices"

// planner keeps the steps of each stage that can be carried out.
type planner struct {
	*fleet
	values []float64
	kept   []*draft
	// ledger is the state after the kept steps.
	ledger *ledger
}

// planInStages returns the steps, and leaves the fleet as they do.
func planInStages(f *fleet, values []float64) []Step {
	p := planner{fleet: f, values: values, ledger: newLedger(f)}
	start, canary := newLedger(f), min(f.limits.Canary, f.limits.MaxStepNodes)
	if canary > 0 {
		if found, _ := p.stage(canary, min(canary, f.limits.MaxNodes), nil); !found {
			return nil
		}
	}
	var expected []int
	for stages := 0; ; stages++ {
		found, foreseen := p.stage(f.limits.MaxStepNodes, f.limits.MaxNodes, expected)
		if !found && expected == nil {
			// A second search would start with steps of the canary's size, so those must fail too.
			if canary == 0 {
				break
			}
			if found, _ = p.stage(canary, f.limits.MaxNodes, nil); !found {
				break
			}
		}
		// A large fleet has no time for a stage at each size that its budgets pass through, so it plans for the last.
		if expected = nil; stages >= f.effort() {
			expected = foreseen
		}
	}
	start.sortByYield(p.kept, start.allows)
	return f.numbered(p.kept)
}

// stage searches with steps that fit the pools' budgets, both now and with the expected nodes, if there are any. It
// reports whether it found steps. If some had to be dropped, it returns the nodes by pool that all would have left.
func (p *planner) stage(stepNodes, maxRemoved int, expected []int) (found bool, foreseen []int) {
	p.maxRemoved, p.headroom = maxRemoved, p.ledger.headroom.usable()
	p.stepLimit = p.limitStep(min(stepNodes, maxRemoved-p.removed), expected)
	improve(p.fleet, p.values)
	drafts, nodes := p.drafts(), p.nodesByPool(p.live())
	p.ledger.sortByYield(drafts, p.ledger.keepsSpreads)
	var dropped []*draft
	for _, d := range drafts {
		if slices.ContainsFunc(dropped, d.needs) || !p.ledger.allows(d) {
			p.undo(d)
			dropped, foreseen = append(dropped, d), nodes
			continue
		}
		p.ledger.record(d, 1)
		p.kept = append(p.kept, d)
	}
	p.settle()
	return len(dropped) < len(drafts), foreseen
}

func (p *planner) limitStep(total int, expected []int) stepLimit {
	limit := stepLimit{byPool: make([]int, len(p.pools))}
	for i, pool := range p.pools {
		limit.byPool[i] = pool.budget(p.ledger.nodes[i])
		if expected != nil {
			limit.byPool[i] = min(limit.byPool[i], pool.budget(expected[i]))
		}
		if p.ledger.nodes[i] > 0 {
			limit.total += min(limit.byPool[i], total-limit.total)
		}
	}
	return limit
}
