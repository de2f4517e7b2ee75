package disruption

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	stock "sigs.k8s.io/karpenter/pkg/controllers/disruption"

	"github.com/ebbtide-k8s/ebbtide/internal/controllers/pacing"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/access"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/victim"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// methodWrapper is what the wrapped methods share. Karpenter calls them one at a time, so it needs no lock.
type methodWrapper struct {
	Dependencies
	methods        []*method
	roundRobin     roundRobin
	failedAttempts failedAttempts
	// cooling names the pools whose cooldown has blocked a method in this reconcile. They stay blocked until the next
	// one, or a cooldown that ends halfway through would favor whichever method comes next.
	cooling sets.Set[string]
	// commanded is true once a method has issued a command in this reconcile.
	commanded bool
	// singlesExhausted is true once this reconcile has tried every node of an ordered pool, and none could go alone.
	singlesExhausted bool
	podPatch         access.PodPatch
	// refusedUntil says, by pool, when to try again to create a run.
	refusedUntil map[string]time.Time
}

func newMethodWrapper(d Dependencies) *methodWrapper {
	return &methodWrapper{
		Dependencies: d, roundRobin: roundRobin{}, failedAttempts: failedAttempts{}, cooling: sets.New[string](), refusedUntil: map[string]time.Time{},
	}
}

func (w *methodWrapper) beginReconcile() {
	w.commanded, w.singlesExhausted = false, false
	w.cooling.Clear()
	w.roundRobin.beginReconcile()
	w.failedAttempts.prune(w.Cluster.NodeClaimExists, w.Ledger.Clock.Now())
}

// method is one of Karpenter's methods, shown only the candidates that Ebbtide allows.
type method struct {
	stock.Method
	*methodWrapper
	strategy strategy
	totals   map[string]stock.NodePoolTotals
	// withheld names the candidates that Karpenter's own instance was not shown last time.
	withheld  sets.Set[string]
	postponed postponed
}

func (w *methodWrapper) wrap(m stock.Method, p strategy) *method {
	return &method{Method: m, methodWrapper: w, strategy: p}
}

// SetNodePoolTotals implements stock.NodePoolTotalsSetter, on which Balanced scoring depends.
func (m *method) SetNodePoolTotals(totals map[string]stock.NodePoolTotals) {
	m.totals = totals
	if setter, ok := m.Method.(stock.NodePoolTotalsSetter); ok {
		setter.SetNodePoolTotals(totals)
	}
}

func (m *method) reason() v1alpha1.BatchReason { return v1alpha1.BatchReason(m.Reason()) }

// ComputeCommands implements stock.Method.
func (m *method) ComputeCommands(ctx context.Context, budgets map[string]int, candidates ...*stock.Candidate) ([]stock.Command, error) {
	if m.commanded {
		return nil, nil // A reconcile ends at its first command, but Karpenter does not see one that went to a run.
	}
	members, err := m.batchMembers(ctx)
	if err != nil {
		return nil, err
	}
	budgets = members.deductFrom(budgets)
	c, err := m.filter(ctx, budgets, candidates)
	if err != nil {
		return nil, err
	}
	m.forgetIfWidened(candidates, c.unordered)
	if len(c.unordered) == 0 && len(c.ordered) == 0 {
		return nil, nil
	}
	commands, err := m.strategy.choose(ctx, c)
	if err != nil || len(commands) == 0 {
		return nil, err
	}
	queued, leaving, err := m.confirmAll(ctx, commands, budgets)
	m.commanded = len(leaving) > 0
	m.publishVictims(leaving, c)
	return queued, err
}

// outcome is what becomes of a command.
type outcome int

const (
	dropped outcome = iota
	forQueue
	handedOver
)

// confirmAll drops the commands that may no longer run. It returns those for Karpenter's queue, and the candidates of
// these and of those that went to a run.
func (m *method) confirmAll(ctx context.Context, commands []stock.Command, budgets map[string]int) (queued []stock.Command, leaving []*stock.Candidate, err error) {
	shared, err := m.sharedBudgets(ctx, m.Reason())
	if err != nil {
		m.drop(commands...)
		return nil, nil, err
	}
	for i, command := range commands {
		left, fits := shared.after(command)
		if !fits {
			m.drop(command)
			continue
		}
		switch result, err := m.confirm(ctx, command, budgets); {
		case err != nil:
			m.drop(append(queued, commands[i:]...)...)
			return nil, nil, err
		case result == dropped:
			m.drop(command)
			continue
		case result == forQueue:
			queued = append(queued, command)
		}
		leaving, shared = append(leaving, command.Candidates...), left
	}
	return queued, leaving, nil
}

// filter sorts the candidates that may go into those of the unordered pools and those of each ordered pool.
func (m *method) filter(ctx context.Context, budgets map[string]int, candidates []*stock.Candidate) (choice, error) {
	c := choice{method: m.Method, totals: m.totals, budgets: maps.Clone(budgets)}
	r, err := m.blockers(ctx)
	if err != nil {
		return choice{}, err
	}
	m.postponed.expire(r.reserved.pools, r.now)
	byPool := lo.GroupBy(candidates, func(candidate *stock.Candidate) string { return candidate.NodePool.Name })
	for _, name := range slices.Sorted(maps.Keys(byPool)) {
		members, pool := byPool[name], byPool[name][0].NodePool
		policy, err := m.Settings.Policy(ctx, pool)
		if err != nil {
			return choice{}, err
		}
		members = lo.Reject(members, func(n *stock.Candidate, _ int) bool {
			return m.postponed.has(n.NodeClaim.Name) || r.blockNode(n.NodeClaim, n.Node, n.IsEmpty(), policy)
		})
		if len(members) == 0 || r.blockPool(pool, policy) {
			continue
		}
		allowed, blocked, err := m.allowedDisruptions(ctx, pool, policy, budgets[name])
		if err != nil {
			return choice{}, err
		}
		if blocked {
			continue
		}
		c.budgets[name] = allowed
		if !m.needsOrder(policy, members) {
			c.unordered = append(c.unordered, members...)
		} else if allowed > 0 {
			p, err := m.rank(ctx, name, policy.VictimOrder, members)
			if err != nil {
				return choice{}, err
			}
			p.paced = pacing.Request{Pool: pool, Policy: policy, Reason: m.reason()}.Paced()
			c.ordered = append(c.ordered, p)
		}
	}
	return c, nil
}

// allowedDisruptions returns how many of the pool's nodes may start leaving, or that its cooldown blocks it, or the
// lack of a run.
func (m *method) allowedDisruptions(ctx context.Context, pool *karpv1.NodePool, policy *settings.Policy, budget int) (allowed int, blocked bool, err error) {
	if blocked, err := m.cannotSurge(ctx, pool, policy); err != nil || blocked {
		return 0, true, err
	}
	now := m.Ledger.Clock.Now()
	request := pacing.Request{Pool: pool, Policy: policy, Reason: m.reason(), Budget: budget}
	if !request.Paced() {
		return budget, false, nil
	}
	allowed, record, err := m.Ledger.Room(ctx, request)
	// A run does not join a batch that is open.
	if err != nil || allowed == 0 || m.cooling.Has(pool.Name) || (record.Batch != nil && m.surges(policy)) {
		if budget > 0 {
			m.cooling.Insert(pool.Name)
		}
		return 0, true, err
	}
	return allowed, record.Batch == nil && !m.roundRobin.mayOpen(pool.Name, record, policy.CooldownExempt, m.reason(), now), nil
}

// needsOrder reports whether Ebbtide ranks the pool's candidates. Under a cooldown it does so for drift, to fill its
// batches and so that a node whose replacement keeps failing cannot use up batch after batch.
func (m *method) needsOrder(policy *settings.Policy, candidates []*stock.Candidate) bool {
	return len(policy.VictimOrder) > 0 ||
		(policy.Cooldown > 0 && m.reason() == v1alpha1.ReasonDrifted) ||
		slices.ContainsFunc(candidates, func(c *stock.Candidate) bool { return victim.Cordoned(c.Node) })
}

// forgetIfWidened makes Karpenter look again when it is shown a node that was withheld. A consolidation that found
// nothing otherwise trusts that result for five minutes.
func (m *method) forgetIfWidened(all, unordered []*stock.Candidate) {
	withheld, widened := sets.New[string](), false
	if len(unordered) < len(all) {
		for _, c := range all {
			withheld.Insert(c.NodeClaim.Name)
		}
	}
	for _, c := range unordered {
		withheld.Delete(c.NodeClaim.Name)
		widened = widened || m.withheld.Has(c.NodeClaim.Name)
	}
	if m.withheld = withheld; widened {
		m.Cluster.MarkUnconsolidated()
	}
}

// confirm checks a command against the present, since validating it may have taken a while. It then records its batch,
// or hands it to a run.
func (m *method) confirm(ctx context.Context, command stock.Command, budgets map[string]int) (outcome, error) {
	r, err := m.finalBlockers(ctx)
	if err != nil || r.blockCommand(command) {
		return dropped, err
	}
	if needed := r.reserved.pools.Intersection(destinationPools(command)); needed.Len() > 0 {
		m.postponed.add(command, needed, r.now)
		return dropped, nil
	}
	requests, err := m.requestsFor(ctx, command, budgets, r)
	if err != nil || len(requests) == 0 {
		return dropped, err
	}
	if slices.ContainsFunc(requests, func(request pacing.Request) bool { return m.surges(request.Policy) }) {
		ok, err := m.handOver(ctx, command, requests)
		return lo.Ternary(ok, handedOver, dropped), err
	}
	ok, err := m.Ledger.Record(ctx, requests...)
	return lo.Ternary(ok, forQueue, dropped), err
}

// requestsFor returns what a command asks of each of its pools, or nothing if one of its nodes has to stay.
func (m *method) requestsFor(ctx context.Context, command stock.Command, budgets map[string]int, r blockers) ([]pacing.Request, error) {
	var requests []pacing.Request
	for name, candidates := range lo.GroupBy(command.Candidates, func(candidate *stock.Candidate) string { return candidate.NodePool.Name }) {
		pool := &karpv1.NodePool{}
		if err := m.Client.Get(ctx, client.ObjectKey{Name: name}, pool); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		policy, err := m.Settings.Policy(ctx, pool)
		if err != nil {
			return nil, fmt.Errorf("resolving settings, %w", err)
		}
		if r.blockPool(pool, policy) {
			return nil, nil
		}
		request := pacing.Request{Pool: pool, Policy: policy, Reason: m.reason(), Budget: budgets[name]}
		for _, candidate := range candidates {
			claim := &karpv1.NodeClaim{}
			if err := m.Client.Get(ctx, client.ObjectKeyFromObject(candidate.NodeClaim), claim); err != nil || r.blockNode(claim, candidate.Node, candidate.IsEmpty(), policy) {
				return nil, client.IgnoreNotFound(err)
			}
			request.NodeClaims = append(request.NodeClaims, claim.Name)
		}
		requests = append(requests, request)
	}
	return requests, nil
}

// drop gives back the node counts that static drift reserved for commands that will not run.
func (m *method) drop(commands ...stock.Command) {
	for _, command := range commands {
		for _, replacement := range command.Replacements {
			if replacement.IsStaticNodeClaim {
				m.Cluster.NodePoolState.ReleaseNodeCount(replacement.NodePoolName, 1)
			}
		}
	}
}

// publishVictims tells the victims from ordered pools why they were chosen, and notes that they were tried.
func (m *method) publishVictims(leaving []*stock.Candidate, c choice) {
	for _, p := range c.ordered {
		for _, candidate := range leaving {
			if why, ok := p.whyChosen(candidate, leaving, m.StockClock.Now()); ok {
				m.Recorder.Publish(victim.Chosen(candidate.NodeClaim, candidate.Node, "disruption ("+string(m.Reason())+")", why)...)
				m.failedAttempts.tried(candidate.NodeClaim.Name)
			}
		}
	}
}
