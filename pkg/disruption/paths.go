package disruption

import (
	"context"
	"slices"

	stock "sigs.k8s.io/karpenter/pkg/controllers/disruption"
)

// path makes one of Karpenter's methods follow the lanes' order. Most of them sort their input again, so a path
// narrows what the method sees until its own order no longer matters.
type path interface {
	choose(ctx context.Context, c choice) ([]stock.Command, error)
}

func (s *steering) pathFor(m stock.Method) path {
	switch m.(type) {
	case *stock.Emptiness, *stock.StaticDrift:
		return frontOfEachLane{}
	case *stock.MultiNodeConsolidation:
		return &inRotation{search: (&multiNode{steering: s, settled: settled{}}).search}
	case *stock.SingleNodeConsolidation:
		return &inRotation{search: (&singleNode{steering: s, settled: settled{}}).search}
	default:
		return &inRotation{search: s.drift}
	}
}

// frontOfEachLane suits the methods that take all that the budgets allow, with no simulation.
type frontOfEachLane struct{}

func (frontOfEachLane) choose(ctx context.Context, c choice) ([]stock.Command, error) {
	candidates := slices.Clone(c.plain)
	for _, l := range c.lanes {
		candidates = append(candidates, l.first(c.budgets[l.pool])...)
	}
	return c.ask(ctx, c.method, candidates...)
}

// inRotation suits the methods that issue one command a pass. The plain pools together and each lane take turns to be
// asked first, so that no pool with work to do shuts out another.
type inRotation struct {
	search func(ctx context.Context, c choice, l lane) ([]stock.Command, error)
	// last names the pool that had the latest command. The empty name stands for the plain pools.
	last string
}

func (r *inRotation) choose(ctx context.Context, c choice) ([]stock.Command, error) {
	lanes := append([]lane{{}}, c.lanes...)
	start := max(slices.IndexFunc(lanes, func(l lane) bool { return l.pool > r.last }), 0)
	for _, l := range slices.Concat(lanes[start:], lanes[:start]) {
		var commands []stock.Command
		var err error
		if l.pool == "" {
			commands, err = c.ask(ctx, c.method, c.plain...)
		} else {
			commands, err = r.search(ctx, c, l)
		}
		if err != nil || len(commands) > 0 {
			r.last = l.pool
			return commands, err
		}
	}
	return nil, nil
}
