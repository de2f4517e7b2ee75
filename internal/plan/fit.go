package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	// maxSimulations bounds one search for a batch. Nodes that it did not get to come first in the next.
	maxSimulations = 12
	// searchRest keeps a run whose pods fit nowhere, perhaps for days, to a tenth of the executor's time.
	searchRest = 10
)

// fit is what a simulation said of one node's pods, and when.
type fit struct {
	at            time.Time
	unschedulable map[types.UID]Reason
	// unknown is true if an answer was needed and there was none.
	unknown bool
	// insufficientSavings says why the node, tried alone, would not get cheaper.
	insufficientSavings string
}

func (f fit) reschedulable(pod *corev1.Pod) bool {
	_, unschedulable := f.unschedulable[pod.UID]
	return !unschedulable && !f.unknown
}

// fresh reports whether the answer is of this very snapshot.
func (v *view) fresh(f fit) bool { return f.at.Equal(v.Now) }

// simulations is what one Plan has consulted.
type simulations struct {
	keys sets.Set[string]
	took time.Duration
	// failed is true once one has had no answer. No other is asked for after that.
	failed bool
}

func moveOf(nodes []*node) Question {
	return Question{Purpose: ForMove, Claims: claimsOf(nodes), Pods: moversOf(nodes)}
}

// simulate returns a question's answer, if there is one that still holds.
func (p *planner) simulate(q Question) (Answer, bool) {
	key := q.Key()
	answer, asked := p.Answers.simulations[key]
	if !asked {
		if !p.simulations.failed {
			p.result.needs.simulations = append(p.result.needs.simulations, q)
		}
		return Answer{}, false
	}
	if !p.simulations.keys.Has(key) {
		p.simulations.keys, p.simulations.took = p.simulations.keys.Union(sets.New(key)), p.simulations.took+answer.Took
		p.learnSize(q, answer)
	}
	// Karpenter's picture of the cluster may still show a replacement that has been lost.
	lost, outdated := lo.Find(answer.Booting, func(name string) bool { return p.claims[name] == nil || !p.claims[name].DeletionTimestamp.IsZero() })
	// It may also offer a node that has only just become due, or that another run has selected since.
	hosts := sets.New(answer.Hosts...)
	unmarked, counted := lo.Find(p.nodes, func(n *node) bool { return p.policy.rollsOut && n.waiting() && hosts.Has(n.providerID()) })
	theirs, selected := lo.Find(answer.Hosts, func(id string) bool {
		return p.claimIDs[id] != nil && p.otherActive(p.claimIDs[id].Labels[v1alpha1.RetirementLabel])
	})
	switch {
	case counted:
		p.simulations.failed, p.wait = true, wait{v1alpha1.RetirementLaunching, "waiting for Karpenter to learn that NodeClaim " + unmarked.id() + " is due"}
	case selected:
		p.simulations.failed, p.wait = true, wait{v1alpha1.RetirementLaunching, "waiting for Karpenter to learn that another run has selected NodeClaim " + p.claimIDs[theirs].Name}
	case answer.Unknown != "":
		p.simulations.failed, p.wait = true, wait{v1alpha1.RetirementLaunching, answer.Unknown}
	case outdated:
		p.simulations.failed, p.wait = true, wait{v1alpha1.RetirementLaunching, "waiting for Karpenter to learn that NodeClaim " + lost + " is gone"}
	case q.Purpose == ForCordon || answer.covers(q.Pods):
		return answer, true
	}
	return Answer{}, false
}

// learnSize finds out how many nodes a simulation can handle in time.
func (p *planner) learnSize(q Question, answer Answer) {
	nodes := min(len(q.Ahead)+len(q.Claims), cmp.Or(q.GroupSize, len(q.Claims)))
	switch limit := p.memory.maxSimulated; {
	case answer.TimedOut:
		p.memory.maxSimulated = max(nodes/2, 1)
		p.warn("SimulationTimedOut", fmt.Sprintf("For %s, %s", text.Count(nodes, "node"), answer.Unknown))
	case answer.Unknown == "" && (q.Purpose == ForMove || q.Purpose == ForLayout) && limit > 0 && nodes >= limit:
		p.memory.maxSimulated += limit/10 + 1 // The cause may have passed.
	}
}

// remember keeps what an answer says of each node.
func (p *planner) remember(nodes []*node, answer Answer) {
	for _, n := range nodes {
		f := fit{at: p.Now}
		for _, pod := range n.pods {
			if reason, ok := answer.Unschedulable[pod.UID]; ok {
				f.unschedulable = lo.Assign(f.unschedulable, map[types.UID]Reason{pod.UID: reason})
			}
		}
		p.memory.fits[n.id()] = f
	}
}

// leastRejectedFirst orders nodes so that those that have been turned down do not keep the others from a simulation.
func (p *planner) leastRejectedFirst(nodes []*node) {
	slices.SortStableFunc(nodes, func(a, b *node) int { return p.memory.rejected[a.id()].Compare(p.memory.rejected[b.id()]) })
}

// proposal is nodes that can go together, with the simulation that says so.
type proposal struct {
	nodes    []*node
	question Question
	answer   Answer
}

// propose simulates some nodes together and returns those of them that cannot go. It is not ok if there is no answer.
type propose func(nodes []*node) (tried proposal, stuck []*node, ok bool)

// buildBatch picks, in order and within the quota, the nodes that can go together. When all goes well that takes one
// simulation.
func buildBatch(candidates []*node, q quota, try propose) (best proposal, ok bool) {
	stride := len(candidates)
	for range maxSimulations {
		left, added := q.clone(), []*node(nil)
		for _, n := range best.nodes {
			left.claim(n)
		}
		for _, n := range candidates {
			if len(added) < stride && left.claim(n) {
				added = append(added, n)
			}
		}
		if len(added) == 0 {
			break
		}
		tried, stuck, ok := try(slices.Concat(best.nodes, added))
		if !ok {
			return proposal{}, false
		}
		switch stuckAdded := lo.Intersect(added, stuck); {
		case len(stuck) == 0:
			best, candidates = tried, lo.Without(candidates, added...)
		case len(added) == 1:
			candidates = lo.Without(candidates, added...)
		case len(stuckAdded) == 0 || len(stuckAdded) == len(added):
			// The nodes may only be taking room from each other, so add them one at a time.
			stride = 1
		default:
			// Settle for those that fitted before trying any other.
			candidates, stride = lo.Without(candidates, stuckAdded...), len(added)-len(stuckAdded)
		}
	}
	return best, true
}

// search is buildBatch on the real scheduler. Only the nodes that simulated picks are put to it. Unless mayLaunch is
// set, a node that needs a new node is stuck too.
func (p *planner) search(candidates []*node, q quota, mayLaunch bool, simulated func(*node) bool) (proposal, bool) {
	best, ok := buildBatch(candidates, q, func(all []*node) (proposal, []*node, bool) {
		nodes := where(all, simulated)
		if len(nodes) == 0 {
			return proposal{nodes: all}, nil, true
		}
		question := moveOf(nodes)
		question.MaxPrice = p.maxPrice(nodes)
		answer, ok := p.simulate(question)
		if !ok {
			return proposal{}, nil, false
		}
		return proposal{all, question, answer}, p.stuck(nodes, answer, mayLaunch), true
	})
	// A later simulation, with one node too many, may have left a member without a place.
	p.remember(where(best.nodes, simulated), best.answer)
	for _, n := range candidates {
		if p.fresh(p.memory.fits[n.id()]) {
			n.blockers = p.ask(n, stepLaunch)
		}
	}
	return best, ok
}

// stuck returns those of the nodes that cannot go as the answer has it.
func (p *planner) stuck(nodes []*node, answer Answer, mayLaunch bool) []*node {
	p.remember(nodes, answer)
	stuck := where(nodes, func(n *node) bool {
		needsLaunch := slices.ContainsFunc(n.pods, func(pod *corev1.Pod) bool { return answer.NeedsLaunch.Has(pod.UID) })
		return (needsLaunch && !mayLaunch) || slices.ContainsFunc(p.ask(n, stepLaunch), func(b blocker) bool { return b.gate == GateFit && p.stops(n, b) })
	})
	if len(stuck) == 0 && answer.OverPrice {
		if len(nodes) > 1 {
			return nodes
		}
		p.memory.fits[nodes[0].id()] = fit{at: p.Now, insufficientSavings: p.insufficientSavings(nodes, answer)}
		stuck = where(nodes, func(n *node) bool {
			return slices.ContainsFunc(p.ask(n, stepLaunch), func(b blocker) bool { return b.gate == GateSavings })
		})
	}
	for _, n := range stuck {
		p.memory.rejected[n.id()] = p.Now
	}
	return stuck
}
