package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/victim"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// optimizer keeps the selection of a run with optimize in step with its plan. The plan is in memory: after a restart,
// or once the cluster has moved on, the run searches again. It ends when a search finds nothing.
type optimizer struct{ *planner }

// fleetPlan is what is left of the latest search.
type fleetPlan struct {
	steps  []layout.Step
	prices map[string]float64
	// at is when the search ended, which only the Plan after it can tell. Until then it is zero, and searched is true.
	at       time.Time
	searched bool
	// begun is true once one of its steps has been opened.
	begun bool
}

func (f fleetPlan) claims() []string {
	return lo.FlatMap(f.steps, func(step layout.Step, _ int) []string { return step.Claims })
}

// selectFirst narrows the nodes in scope to those that the first plan removes, and records that.
func (o optimizer) selectFirst(s selection, readyNodes int) {
	request, stays := o.request(s.nodes, readyNodes)
	proposal, ok := o.ask(request)
	if o.status.Message = cmp.Or(proposal.Unknown, o.status.Message); proposal.Failed {
		o.conclude(v1alpha1.RetirementFailed, proposal.Unknown)
	}
	if !ok {
		return
	}
	inScope := lo.KeyBy(s.nodes, func(subject victim.Subject) string { return subject.Claim.Name })
	o.memory.fleet = fleetPlan{steps: proposal.Steps, prices: proposal.Prices, searched: true}
	// A node may have left the scope while the search ran. Its step is then given up in its turn.
	s.nodes = lo.FilterMap(o.memory.fleet.claims(), func(name string, _ int) (victim.Subject, bool) { return inScope[name], lo.HasKey(inScope, name) })
	if len(s.nodes) == 0 && len(proposal.Steps) > 0 {
		return
	}
	stays = lo.Assign(stays, proposal.Stays)
	for _, name := range sets.List(sets.KeySet(stays)) {
		s.leaveOut(name, text.Clip(stays[name], 400))
	}
	o.record(s)
	o.status.BatchSize = int32(max(lo.Max(lo.Map(proposal.Steps, func(step layout.Step, _ int) int { return len(step.Claims) })), 1))
	o.status.Optimization = &v1alpha1.Optimization{
		Now: text.Price(proposal.Now), Proposed: text.Price(proposal.Proposed), LowerBound: text.Price(proposal.LowerBound),
		InstanceTypes: proposal.Rows, Steering: o.Steering, Searches: 1, Exhausted: len(proposal.Steps) == 0,
	}
}

// ask returns the answer to the one search that a Plan may need, if there is one.
func (o optimizer) ask(request layout.Request) (layout.Proposal, bool) {
	if o.Answers.proposal == nil {
		o.result.needs.search = &request
		return layout.Proposal{}, false
	}
	return *o.Answers.proposal, o.Answers.proposal.Unknown == ""
}

// searchAgain replaces the plan, and lets go of the waiting nodes that the new one keeps.
func (o optimizer) searchAgain() {
	if len(o.problems) > 0 || o.status.Optimization.Exhausted {
		return
	}
	if o.wait = (wait{v1alpha1.RetirementLaunching, "searching for a cheaper fleet"}); o.Now.Sub(o.memory.fleet.at) < searchInterval {
		return
	}
	inv := o.inventory()
	s, _ := inScope(o.run, inv, o.APINow)
	request, stays := o.request(s.nodes, inv.readyNodes)
	proposal, ok := o.ask(request)
	if o.wait.message = cmp.Or(proposal.Unknown, o.wait.message); proposal.Failed {
		o.noteFailure(proposal.Unknown)
	}
	if !ok {
		return
	}
	o.memory.fleet = fleetPlan{steps: proposal.Steps, prices: lo.Assign(o.memory.fleet.prices, proposal.Prices), searched: true}
	o.status.Optimization.Searches++
	o.status.Optimization.Exhausted, o.result.Urgent = len(proposal.Steps) == 0, true
	planned := sets.New(o.memory.fleet.claims()...)
	kept := o.those(func(n *node) bool { return n.waiting() && !planned.Has(n.id()) })
	o.nodes, o.status.Victims = lo.Without(o.nodes, kept...), lo.Without(o.status.Victims, ids(kept)...)
	o.reprice(ids(kept), -1)
	for _, n := range kept {
		if why := cmp.Or(stays[n.name()], proposal.Stays[n.name()]); why != "" {
			o.status.LeftOut = lo.Slice(append(o.status.LeftOut, v1alpha1.LeftOutNode{Name: n.name(), Reason: text.Clip(why, 400)}), 0, v1alpha1.MaxNodeDetails)
			o.status.Counts.LeftOut++
		}
	}
}

// follow marks the nodes that the plan has added, selects them once they carry the mark, and unmarks those that it has dropped.
func (o optimizer) follow() {
	if fleet := &o.memory.fleet; fleet.searched {
		fleet.at = cmp.Or(fleet.at, o.Now)
	}
	joining := lo.Without(o.memory.fleet.claims(), o.status.Victims...)
	marked, unmarked := lo.FilterReject(namesOf(o.staying(joining)), func(name string, _ int) bool {
		return o.claims[name].Labels[v1alpha1.RetirementLabel] == o.Name
	})
	o.status.Victims = append(o.status.Victims, marked...)
	o.reprice(marked, 1)
	o.unmarkAllBut(sets.New(slices.Concat(o.status.Victims, joining)...))
	o.mark(unmarked)
	for _, claim := range o.staying(marked) {
		o.status.Health.NodePools = lo.Union(o.status.Health.NodePools, []string{pools.NameOf(claim)})
		if i := slices.IndexFunc(o.status.LeftOut, func(n v1alpha1.LeftOutNode) bool { return n.Name == claim.Status.NodeName }); i >= 0 {
			o.status.LeftOut = slices.Delete(o.status.LeftOut, i, i+1)
			o.status.Counts.LeftOut--
		}
	}
}

// reprice adds the price of NodeClaims to that of the selection, or takes it off.
func (o optimizer) reprice(names []string, sign float64) {
	if cost := o.status.Cost; cost != nil && len(names) > 0 {
		cost.Before = text.Price(max(decimal(cost.Before)+sign*lo.SumBy(names, func(name string) float64 { return o.memory.fleet.prices[name] }), 0))
	}
}

// decimal reads a price that the run has written.
func decimal(price string) float64 {
	value, _ := strconv.ParseFloat(price, 64)
	return value
}

// noteReceivers records the nodes that a draining batch sends its pods to, and those on which they have landed.
func (o optimizer) noteReceivers() {
	if stage := o.stage(); stage != v1alpha1.BatchDraining && stage != v1alpha1.BatchVerifying {
		return
	}
	batch, found := o.status.Batch, o.status.Optimization
	hosts := lo.Map(lo.FromPtr(batch.Layout).Destinations, func(d v1alpha1.Destination, _ int) string { return d.Node })
	for _, w := range batch.Workloads {
		for _, pod := range where(o.podsOfOwner(w.UID), func(pod *corev1.Pod) bool { return o.createdSince(pod, batch.StartedAt) }) {
			hosts = append(hosts, pod.Spec.NodeName)
		}
	}
	claims := lo.FilterMap(hosts, func(name string, _ int) (string, bool) {
		claim := o.claimOf(lo.CoalesceOrEmpty(o.byName[name], &corev1.Node{}))
		return lo.FromPtr(claim).Name, claim != nil
	})
	found.Receivers = lo.Union(found.Receivers, sets.List(sets.New(claims...).Delete(slices.Concat(batch.NodeClaims, o.status.Launched)...)))
}

// unplannedLaunches names the receivers that came up during the run. They count against its saving, since Karpenter may
// have launched them for pods that missed their places.
func (v *view) unplannedLaunches() []string {
	return where(lo.FromPtr(v.status.Optimization).Receivers, func(name string) bool {
		return v.claims[name] != nil && v.createdSince(v.claims[name], *v.status.StartedAt) && !slices.Contains(v.status.Victims, name)
	})
}

// searchAhead reports whether the run may yet find more nodes to remove.
func (v *view) searchAhead() bool {
	return v.status.Optimization != nil && !v.status.Optimization.Exhausted
}

// settleResult follows the final cost.
func (v *view) settleResult() {
	if found, cost := v.status.Optimization, lo.FromPtr(v.status.Cost); found != nil {
		found.Result = text.Price(max(decimal(found.Now)-decimal(cost.Before)+decimal(cost.After), 0))
	}
}

const steeringOff = "Steering is off, so kube-scheduler may put the pods elsewhere than planned, which can lose much of the saving: " +
	"set the Helm value ebbtide.placement.enabled to true"

// PreviewOptimization fills in a dry run's plan from the search that Decide has added to the snapshot. status is the one
// that came with it.
func PreviewOptimization(s Snapshot, status *v1alpha1.NodeRetirementStatus) {
	proposal, into := s.Answers.proposal, &v1alpha1.Plan{}
	counts := map[v1alpha1.PlannedNodes]int32{}
	for _, step := range proposal.Steps {
		into.BatchCount, into.Nodes, into.Pods = into.BatchCount+1, into.Nodes+int32(len(step.Claims)), into.Pods+step.Pods()
		if len(into.Batches) < v1alpha1.MaxNodeDetails {
			into.Batches = append(into.Batches, v1alpha1.PlannedBatch{
				Nodes: step.Layout.Nodes, Pods: step.Pods(), Launches: int32(len(step.Launches)), Saving: text.Price(step.Saving),
			})
		}
		for _, kind := range step.Launches {
			if counts[kind]++; counts[kind] == 1 {
				into.Replacements = append(into.Replacements, kind)
			}
		}
	}
	for i, kind := range into.Replacements {
		into.Replacements[i].Count = counts[kind]
	}
	status.Plan, into.Moves, into.Notes, status.Message = into, proposal.Moves, proposal.Notes, "dry run: "+nothingCheaper
	if status.Optimization.Result = ""; len(proposal.Steps) == 0 {
		return
	}
	if !s.Steering {
		into.Notes = append(into.Notes, steeringOff)
	}
	Consequences(s, status.Victims, into)
	v := newView(&s)
	v.status.Victims, v.status.Phase = status.Victims, v1alpha1.RetirementPending
	v.loadNodes()
	v.count()
	status.Nodes, status.NotSurged = v.status.Nodes, v.status.NotSurged
	status.Cost.After, status.Cost.Estimate = text.Price(decimal(status.Cost.Before)-proposal.Now+proposal.Proposed), true
	status.Message = fmt.Sprintf("dry run: %s would leave and %s would move; hourly cost of the nodes in scope $%s to about $%s, and at least $%s",
		text.Count(into.Nodes, "node"), text.Count(into.Pods, "pod"), status.Optimization.Now, status.Optimization.Proposed, status.Optimization.LowerBound)
}

const nothingCheaper = "no cheaper fleet was found"
