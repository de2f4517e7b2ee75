package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// shownBlockers leaves out the waits that are the ordinary course of a run.
func (n *node) shownBlockers() []blocker {
	return where(n.blockers, func(b blocker) bool { return b.wait == "" })
}

// detail is the node as the status shows it.
func (v *view) detail(n *node) v1alpha1.NodeDetail {
	detail := v1alpha1.NodeDetail{NodeClaim: n.id(), State: v1alpha1.NodeWaiting}
	if n.node != nil {
		detail.Node = n.node.Name
	}
	for _, b := range lo.Slice(n.shownBlockers(), 0, v1alpha1.MaxBlockers) {
		detail.Blockers = append(detail.Blockers, b.Blocker)
	}
	switch v.stateOf(n) {
	case skipped:
		detail.State = v1alpha1.NodeSkipped
	case terminating:
		detail.State = v1alpha1.NodeTerminating
	case evicting, draining:
		detail.State = v1alpha1.NodeDraining
	case pending, cordoned, awaitingReplacement, surging:
		// Nothing is wrong with a node that is already the cheapest. It is skipped once the others have been tried.
		if slices.ContainsFunc(detail.Blockers, func(b v1alpha1.Blocker) bool { return b.Kind != v1alpha1.BlockerSavings }) {
			detail.State = v1alpha1.NodeBlocked
		}
	}
	return detail
}

// count brings the counts and the per-node detail up to date, and returns how many nodes are in each state.
func (v *view) count() map[v1alpha1.NodeState]int {
	details := lo.Map(v.nodes, func(n *node, _ int) v1alpha1.NodeDetail { return v.detail(n) })
	states := lo.CountValuesBy(details, func(d v1alpha1.NodeDetail) v1alpha1.NodeState { return d.State })
	v.status.Nodes = mostTelling(details)
	v.status.Counts = v1alpha1.RetirementCounts{
		Selected: int32(len(v.status.Victims) + v.forgotten),
		Waiting:  int32(states[v1alpha1.NodeWaiting]),
		Blocked:  int32(states[v1alpha1.NodeBlocked]),
		Leaving:  int32(states[v1alpha1.NodeDraining] + states[v1alpha1.NodeTerminating]),
		Gone:     int32(len(v.status.Victims) + v.forgotten - len(v.nodes)),
		Skipped:  int32(states[v1alpha1.NodeSkipped]),
		LeftOut:  v.status.Counts.LeftOut,
	}
	return states
}

// mostTelling keeps the nodes that most need explaining: a drain that is held up, then the blocked, the skipped and
// those that are leaving.
func mostTelling(details []v1alpha1.NodeDetail) []v1alpha1.NodeDetail {
	rank := func(d v1alpha1.NodeDetail) int {
		switch d.State {
		case v1alpha1.NodeBlocked:
			return 1
		case v1alpha1.NodeSkipped:
			return 2
		case v1alpha1.NodeWaiting:
			return 4
		default:
			return lo.Ternary(len(d.Blockers) > 0, 0, 3)
		}
	}
	slices.SortStableFunc(details, func(a, b v1alpha1.NodeDetail) int { return cmp.Compare(rank(a), rank(b)) })
	return slices.Clone(lo.Slice(details, 0, v1alpha1.MaxNodeDetails))
}

// report writes where a run that goes on stands. Nothing is decided from the phase but that the run has started.
func (p *planner) report() {
	status := p.status
	states := p.count()
	switch soaking, _ := p.soakWait(); {
	case p.halted():
		p.wait = wait{v1alpha1.RetirementBlocked, p.unhealthy}
	case p.wait.phase != "" || status.Batch != nil:
	case len(p.problems) > 0:
		p.wait = wait{v1alpha1.RetirementDraining, describeProblems(p.problems)}
	case soaking != "":
		p.wait = wait{v1alpha1.RetirementCoolingDown, soaking}
	}
	status.Phase = p.phase(states)
	// Only a node that is deleted ends a blockage. A batch that starts and fails again does not.
	noneCanGo := status.Batch == nil && status.Counts.Waiting == 0 && status.Counts.Blocked > 0
	if (status.Phase == v1alpha1.RetirementBlocked || noneCanGo) && status.BlockedSince == nil {
		status.BlockedSince = p.timestamp()
	}
	status.Message = summary(*status, p.wait.message)
	if !strings.Contains(status.Message, p.refusal) {
		status.Message += "; " + p.refusal
	}
	status.WaitingUntil = p.waitingUntil()
}

// waitingUntil is the latest end among the waits that the message names, or nil if none has one.
func (p *planner) waitingUntil() *metav1.Time {
	var until time.Time
	note := func(message string, end time.Time) {
		if end.After(until) && strings.Contains(p.status.Message, message) {
			until = end
		}
	}
	note(p.soakWait())
	if failure := p.status.LastFailure; failure != nil {
		note(p.awaitingRetry(failure).message, failure.RetryAt.Time)
	}
	for _, n := range p.nodes {
		for _, b := range n.blockers {
			note(b.Message, b.until)
		}
	}
	return lo.Ternary(until.IsZero(), nil, new(metav1.NewTime(until.Truncate(time.Second))))
}

func (p *planner) phase(states map[v1alpha1.NodeState]int) v1alpha1.RetirementPhase {
	heldUp := len(p.status.Nodes) > 0 && p.status.Nodes[0].State == v1alpha1.NodeDraining && len(p.status.Nodes[0].Blockers) > 0
	switch {
	case p.halted() || (heldUp && p.policy.replaces && p.drainStuck(startupTimeout)):
		return v1alpha1.RetirementBlocked
	case p.wait.phase == v1alpha1.RetirementLaunching:
		return p.wait.phase
	case states[v1alpha1.NodeDraining] > 0:
		return v1alpha1.RetirementDraining
	case states[v1alpha1.NodeTerminating] > 0:
		return v1alpha1.RetirementTerminating
	case p.refusal != "":
		return v1alpha1.RetirementBlocked
	case p.wait.phase != "":
		return p.wait.phase
	case states[v1alpha1.NodeBlocked] > 0 && states[v1alpha1.NodeWaiting] == 0:
		return v1alpha1.RetirementBlocked
	case p.status.Phase == v1alpha1.RetirementBlocked:
		return v1alpha1.RetirementDraining // It is about to go on.
	default:
		return p.status.Phase
	}
}

// conclude writes a run's final status.
func (p *planner) conclude(phase v1alpha1.RetirementPhase, why string) {
	status := p.status
	p.count()
	p.setHealthy(true)
	p.closeBatch()
	status.Phase, status.FinishedAt, status.BlockedSince, status.WaitingUntil = phase, p.timestamp(), nil, nil
	if phase == v1alpha1.RetirementSucceeded {
		status.Health = lo.Ternary(status.Health == nil, nil, &v1alpha1.RunHealth{NodePools: lo.FromPtr(status.Health).NodePools})
	}
	if len(status.Victims) > 0 {
		status.Message = summary(*status, why)
		if cost := status.Cost; cost != nil && cost.After != "" && status.Counts.Gone > 0 && !p.policy.poolOwned {
			status.Message += fmt.Sprintf("; hourly cost $%s to $%s", cost.Before, cost.After)
		}
		return
	}
	status.Message = cmp.Or(why, lo.If(p.policy.rollsOut, "no node is due any more").ElseIf(p.policy.spec.Optimize, nothingCheaper).Else("no node was selected"))
	if len(status.LeftOut) > 0 {
		status.Message += fmt.Sprintf("; %d left out, such as %s: %s", status.Counts.LeftOut, status.LeftOut[0].Name, status.LeftOut[0].Reason)
	}
}

// summary is the one line that `kubectl get noderetirements` shows: the progress, the wait and the first blocker.
func summary(status v1alpha1.NodeRetirementStatus, wait string) string {
	counts := status.Counts
	message := fmt.Sprintf("%d of %s gone", counts.Gone, text.Count(counts.Selected, "node"))
	for _, part := range []struct {
		count int32
		what  string
	}{{counts.Leaving, "leaving"}, {counts.Blocked, "blocked"}, {counts.Skipped, "skipped"}, {counts.LeftOut, "left out"}} {
		if part.count > 0 {
			message += fmt.Sprintf(", %d %s", part.count, part.what)
		}
	}
	if wait != "" {
		message += "; " + wait
	}
	first := lo.FirstOrEmpty(status.Nodes)
	if b, ok := lo.Find(first.Blockers, func(b v1alpha1.Blocker) bool { return !strings.Contains(wait, b.Message) }); ok {
		message += fmt.Sprintf("; %s: %s", first.NodeClaim, b.Message)
	}
	return message
}
