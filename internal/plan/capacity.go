package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	disruptionevents "sigs.k8s.io/karpenter/pkg/controllers/disruption/events"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// maxLaunches is how often one batch may launch. More would mean that its nodes come up unlike what was planned.
const maxLaunches = 3

// adoptReplacements records the NodeClaims that the run has launched, those that came and went unseen included.
func (p *planner) adoptReplacements() {
	names := namesOf(p.replacements)
	if len(names) > 0 {
		p.status.Launched = lo.Union(namesOf(p.staying(p.status.Launched)), names)
	}
	if batch := p.status.Batch; p.stage() == v1alpha1.BatchLaunching && p.status.NextBatch == nil && len(names)+len(p.memory.launched) > 0 {
		batch.Replacements = lo.Union(batch.Replacements, p.memory.launched, names)
	}
	p.memory.launched = nil
}

// provide returns the members whose pods have capacity now. It keeps no plan: it simulates against the cluster as it
// is, replacements included, and so finds after a restart that nothing more needs launching.
func (p *planner) provide(members []*node) []*node {
	batch := p.status.Batch
	if p.discardOverdue() {
		return nil
	}
	booting, failure := p.checkReplacements()
	if p.provided = len(p.replacements) > 0 && failure == "" && !p.memory.launchCalledOff; failure == "" && len(booting) > 0 && !p.memory.launchCalledOff {
		p.awaitBoot(booting)
		return nil
	}
	mayLaunch := failure == "" && batch.Launches < maxLaunches
	if mayLaunch && p.launchStatic(p.withoutStaticReplacement(members)) {
		return nil
	}
	candidates := p.withStaticReplacement(members)
	best, ok := p.search(candidates, unlimited(candidates), mayLaunch, func(*node) bool { return true })
	if !ok {
		if p.provided = false; p.bootOverdue() && p.simulations.failed {
			p.setBack(members, cmp.Or(failure, p.wait.message))
		}
		return nil
	}
	// What was lost, or was never launched, is now allowed for.
	p.memory.launchCalledOff = false
	batch.Replacements, p.memory.launchError = lo.Intersect(batch.Replacements, namesOf(p.replacements)), ""
	if stuck := lo.Without(members, best.nodes...); len(stuck) > 0 {
		if mayLaunch && p.launchStatic(p.withoutRoomInSurplus(stuck)) {
			return nil
		}
		p.setBack(stuck, cmp.Or(failure, whyStuck(stuck)))
	}
	p.provided, p.result.Nominate = true, best.answer.Hosts
	switch answer := best.answer; {
	case len(answer.Launches) > 0:
		p.launch(len(answer.Launches), best.question)
	case len(answer.Booting) > 0 && p.bootOverdue():
		p.setBack(best.nodes, fmt.Sprintf("NodeClaim %s did not initialize in time%s", answer.Booting[0], p.startupProblem(answer.Booting[0])))
	case len(answer.Booting) > 0:
		p.awaitBoot(answer.Booting)
	default:
		return best.nodes
	}
	return nil
}

// discardOverdue deletes the replacements that have had their time to boot, and reports whether to wait for that. The
// batch fails only once they are gone: a deletion can lose a race, and the next batch would then count on them again.
func (p *planner) discardOverdue() bool {
	if !p.bootOverdue() {
		return false
	}
	overdue := where(p.replacements, func(claim *karpv1.NodeClaim) bool {
		return !pools.Is(claim, karpv1.ConditionTypeInitialized) && p.loadOf(claim) != protected
	})
	for _, claim := range overdue {
		p.discard(claim)
	}
	if len(overdue) == 0 || p.refusal != "" {
		return false
	}
	p.memory.startupProblem = p.startupProblem(namesOf(overdue)...)
	p.wait = wait{v1alpha1.RetirementLaunching, p.tookTooLong(namesOf(overdue))}
	return true
}

func (p *planner) tookTooLong(replacements []string) string {
	return fmt.Sprintf("replacement %s did not initialize within %s%s", text.Some(replacements, 3, ", "), bootTimeout,
		cmp.Or(p.startupProblem(replacements...), p.memory.startupProblem))
}

// checkReplacements returns the replacements that are still booting. failure says which one was lost or took too long.
func (p *planner) checkReplacements() (booting []string, failure string) {
	failure = p.memory.launchError
	if lost := lo.Without(p.status.Batch.Replacements, slices.Concat(namesOf(p.replacements), p.status.Victims)...); len(lost) > 0 {
		failure = fmt.Sprintf("replacement %s was deleted before it was ready, as happens when the cloud has no capacity", text.Some(lost, 3, ", "))
		failure = lo.Ternary(p.bootOverdue(), p.tookTooLong(lost), failure)
	}
	for _, claim := range p.replacements {
		switch {
		case pools.Is(claim, karpv1.ConditionTypeInitialized):
		case p.policy.rollsOut && p.dueRule().Drifted(claim) && p.loadOf(claim) == idle:
			// The template has changed, perhaps because this one never comes up.
			p.status.Batch.Replacements = lo.Without(p.status.Batch.Replacements, claim.Name)
			p.discard(claim)
			booting = append(booting, claim.Name)
		case p.bootOverdue():
			failure = p.tookTooLong([]string{claim.Name})
		default:
			booting = append(booting, claim.Name)
		}
	}
	return booting, failure
}

func (p *planner) bootOverdue() bool {
	return p.stage() == v1alpha1.BatchLaunching && p.elapsed(p.status.Batch.StageStartedAt, bootTimeout) && p.Now.Sub(p.memory.since) >= restartGrace
}

func (p *planner) awaitBoot(names []string) {
	p.enter(v1alpha1.BatchLaunching)
	if reason := p.stockReason(p.those((*node).waitingMember)...); reason != "" {
		for _, claim := range p.staying(names) {
			p.result.Events = append(p.result.Events, disruptionevents.Launching(claim, string(reason)), disruptionevents.WaitingOnReadiness(claim))
		}
	}
	names = slices.Sorted(slices.Values(names))
	p.wait = wait{v1alpha1.RetirementLaunching, "waiting for " + text.Some(names, 3, ", ") + " to initialize" + p.startupProblem(names...)}
}

// startupProblem gives, in brackets, the first thing that Karpenter says keeps one of these NodeClaims from initializing.
func (p *planner) startupProblem(names ...string) string {
	for _, claim := range p.staying(names) {
		if problem := pools.StartupProblem(claim); problem != "" {
			return " (" + text.Clip(problem, 200) + ")"
		}
	}
	return ""
}

func (p *planner) launch(nodes int, questions ...Question) {
	if p.run.Spec.Cancel {
		p.drop(p.those((*node).waitingMember)) // It was only finishing its batch.
		return
	}
	// After a restart, these launches could not be told from the next batch's.
	p.mergeNextBatch()
	batch := p.status.Batch
	batch.Stage, batch.StageStartedAt = v1alpha1.BatchLaunching, p.timestamp()
	batch.Launches++
	p.act(Launching{Op{Verb: Launch, Object: text.Count(nodes, "replacement")}, questions, p.stockReason(p.those((*node).waitingMember)...)})
	p.wait = wait{v1alpha1.RetirementLaunching, "launching " + text.Count(nodes, "replacement")}
}

func whyStuck(nodes []*node) string {
	for _, n := range nodes {
		if b, ok := lo.Find(n.blockers, func(b blocker) bool { return b.gate == GateFit || b.gate == GateSavings }); ok {
			return b.Message
		}
	}
	return "the replacements do not hold the pods of node " + nodes[0].name()
}
