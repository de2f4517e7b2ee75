package disruption

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	stock "sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/events"
)

// largestMerge is the most nodes that Karpenter's multi-node consolidation looks at.
const largestMerge = 100

// The searches below build a new instance of Karpenter's method for every question. An instance that has found nothing
// answers the next question with nothing too, whatever candidates it is shown.

// validator adapts a function to stock.Validator.
type validator func(context.Context, stock.Command, time.Duration) (stock.Command, error)

func (v validator) Validate(ctx context.Context, command stock.Command, delay time.Duration) (stock.Command, error) {
	return v(ctx, command, delay)
}

// newMultiNode builds the method. If wrap is given, it stands around Karpenter's validator.
func (s *steering) newMultiNode(recorder events.Recorder, wrap func(stock.Validator) validator) *stock.MultiNodeConsolidation {
	c := stock.MakeConsolidation(s.StockClock, s.Cluster, s.Client, s.Provisioner, s.Provider, recorder, s.Queue)
	if wrap == nil {
		return stock.NewMultiNodeConsolidation(c)
	}
	return stock.NewMultiNodeConsolidation(c, stock.WithValidator(wrap(stock.NewMultiConsolidationValidator(c))))
}

// settled remembers, per pool, a search that found nothing, for as long as Karpenter would.
type settled map[string]question

// question identifies a search by the state of the cluster and the candidates that it was about.
type question struct {
	state      time.Time
	candidates []string
}

func (s *steering) question(candidates []*stock.Candidate) question {
	q := question{state: s.Cluster.ConsolidationState()}
	for _, c := range candidates {
		q.candidates = append(q.candidates, c.NodeClaim.Name)
	}
	return q
}

func (s settled) has(pool string, q question) bool {
	maps.DeleteFunc(s, func(_ string, known question) bool { return !known.state.Equal(q.state) })
	known, ok := s[pool]
	return ok && slices.Equal(known.candidates, q.candidates)
}

type singleNode struct {
	*steering
	settled settled
}

// search offers a lane's candidates singly. Like Karpenter, it gives up for this pass when a validation fails.
func (n *singleNode) search(ctx context.Context, c choice, l lane) ([]stock.Command, error) {
	q := n.question(l.candidates)
	if n.settled.has(l.pool, q) {
		return nil, nil
	}
	deadline := n.StockClock.Now().Add(stock.SingleNodeConsolidationTimeoutDuration)
	base := stock.MakeConsolidation(n.StockClock, n.Cluster, n.Client, n.Provisioner, n.Provider, n.Recorder, n.Queue)
	for _, candidate := range l.candidates {
		if n.StockClock.Now().After(deadline) {
			stock.ConsolidationTimeoutsTotal.Inc(map[string]string{stock.ConsolidationTypeLabel: stock.SingleNodeConsolidationType})
			return nil, nil
		}
		validated := false
		m := stock.NewSingleNodeConsolidation(base, stock.WithValidator(validator(
			func(ctx context.Context, command stock.Command, delay time.Duration) (stock.Command, error) {
				validated = true
				return stock.NewSingleConsolidationValidator(base).Validate(ctx, command, delay)
			})))
		m.SetNodePoolTotals(c.totals)
		if commands, err := c.ask(ctx, m, candidate); err != nil || validated {
			return commands, err
		}
	}
	n.settled[l.pool] = q
	n.singlesExhausted = true
	return nil, nil
}

type multiNode struct {
	*steering
	settled settled
}

// search finds the longest front of the lane that can go as a whole, and has Karpenter decide on exactly that.
func (n *multiNode) search(ctx context.Context, c choice, l lane) ([]stock.Command, error) {
	window := l.first(min(c.budgets[l.pool], largestMerge))
	q := n.question(window)
	if n.settled.has(l.pool, q) {
		return nil, nil
	}
	deadline := n.StockClock.Now().Add(stock.MultiNodeConsolidationTimeoutDuration)
	longest := 0
	for low, high := 2, len(window); low <= high && n.StockClock.Now().Before(deadline); {
		size := (low + high) / 2
		ok, err := n.goTogether(ctx, c, window[:size])
		if err != nil {
			return nil, err
		}
		if ok {
			longest, low = size, size+1
		} else {
			high = size - 1
		}
	}
	if longest == 0 {
		n.settled[l.pool] = q
		return nil, nil
	}
	m := n.newMultiNode(n.Recorder, func(karpenters stock.Validator) validator {
		return func(ctx context.Context, command stock.Command, delay time.Duration) (stock.Command, error) {
			if len(command.Candidates) < longest {
				return stock.Command{}, stock.NewValidationError(errors.New("the nodes that come first can no longer go together"))
			}
			return karpenters.Validate(ctx, command, delay)
		}
	})
	m.SetNodePoolTotals(c.totals)
	return c.ask(ctx, m, window[:longest]...)
}

// goTogether is a trial: it waits for no validation, and leaves no event and no score in the metrics.
func (n *multiNode) goTogether(ctx context.Context, c choice, candidates []*stock.Candidate) (bool, error) {
	trial := n.newMultiNode(silent{}, func(stock.Validator) validator {
		return func(_ context.Context, command stock.Command, _ time.Duration) (stock.Command, error) {
			return command, nil
		}
	})
	commands, err := c.ask(ctx, trial, candidates...)
	if err != nil || len(commands) == 0 || len(commands[0].Candidates) < len(candidates) {
		return false, err
	}
	approved, _ := stock.EvaluateBalancedMove(ctx, commands[0], c.totals)
	return approved, nil
}

type silent struct{}

func (silent) Publish(...events.Event) {}

// unorderedMerge lets Karpenter merge any nodes, across pools too. It runs only when no node of an ordered pool could
// go alone or with the front of its lane, so that a node that cannot go does not keep those behind it from merging.
type unorderedMerge struct{ *steering }

func (u unorderedMerge) choose(ctx context.Context, c choice) ([]stock.Command, error) {
	candidates := slices.Clone(c.plain)
	for _, l := range c.lanes {
		candidates = append(candidates, l.candidates...)
	}
	m := u.newMultiNode(u.Recorder, nil)
	m.SetNodePoolTotals(c.totals)
	return c.ask(ctx, m, candidates...)
}
