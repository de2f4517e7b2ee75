package retirement

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// surveyInterval is how often nodes that were left uncordoned are looked at again.
	surveyInterval = 30 * time.Second
	// surveyGroup is how many nodes a survey simulates together. A simulation's cost grows with the square of its size.
	surveyGroup = 50
)

// survey cordons the waiting nodes whose pods have somewhere to go. The others are better left in service. Two groups
// may count on the same room, which costs at most a needless cordon: each batch is planned again.
func (p *pass) survey(ctx context.Context) error {
	open := p.those(func(n *node) bool { return isFree(n) && n.node != nil && !n.node.Spec.Unschedulable })
	if len(open) == 0 || p.stalled() || p.now.Before(p.memory.nextSurvey) {
		return nil
	}
	// An open static pool's pods go to the replacement that the pool has room for.
	refilled, unsure := lo.FilterReject(open, func(n *node, _ int) bool { return n.pool.refills() })
	fits := sets.New(lo.Filter(refilled, func(n *node, _ int) bool { return p.staticLaunch(ctx, n) != nil })...)
	began := p.deps.StockClock.Now()
	for group := range slices.Chunk(unsure, min(surveyGroup, p.memory.plannable)) {
		plan, err := p.simulate(ctx, group, unsure...)
		if err != nil {
			return errors.Join(err, p.freeze(ctx, fits.Has))
		}
		dear := p.economize(ctx, group, plan.Launches) != nil
		for _, n := range group {
			if len(misfitsOf(n, plan)) == 0 && !dear {
				fits.Insert(n)
			}
		}
	}
	if !fits.HasAll(unsure...) {
		p.memory.nextSurvey = p.now.Add(max(surveyInterval, searchRest*p.deps.StockClock.Since(began)))
	}
	return p.freeze(ctx, fits.Has)
}
