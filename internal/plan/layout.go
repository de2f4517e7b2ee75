package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/surge"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// follower carries out batches that were laid out beforehand: the steps of an optimization, or one of Karpenter's
// consolidations. Such a batch saves money only as a whole, so it starts draining whole or not at all.
type follower struct{ *planner }

// startBatch opens the next step, once the gates and Karpenter's scheduler agree to all of it.
func (f follower) startBatch() {
	if len(f.replacements) > 0 {
		// They are of a batch that did not go. A halt keeps them as its evidence.
		if !f.halted() {
			f.handOverMidRun()
		}
		return
	}
	step, ok := f.nextStep()
	if !ok {
		return
	}
	members := f.those(func(n *node) bool { return n.waiting() && slices.Contains(step.Claims, n.id()) })
	f.awaitGates(members)
	switch {
	case len(members) < len(step.Claims):
		if len(f.staying(step.Claims)) < len(step.Claims) || f.heldUp() {
			f.giveUp("a node of the batch has gone, or been released", nil)
		}
	case lo.Some(lo.FromPtr(f.status.Optimization).Receivers, step.Claims):
		f.giveUp("a moved pod has landed on a node of the batch", nil)
	case !lo.EveryBy(members, f.mayGo):
		if why := f.reasonToGiveUp(members); why != "" && f.heldUp() {
			f.giveUp(why, nil)
		}
	case !f.withinQuota(members):
		if f.wait = (wait{v1alpha1.RetirementLaunching, overBudget}); f.heldUp() {
			f.giveUp(overBudget, nil)
		}
	default:
		if why := f.outdated(step, members); why != "" {
			f.giveUp(why, nil)
		} else {
			f.open(members, step.Layout.DeepCopy())
		}
	}
}

const overBudget = "the batch is larger than the disruption budget allows, or than can be simulated"

// outdated says why a step of an earlier search should make way for a new one, if so.
func (f follower) outdated(step layout.Step, members []*node) string {
	switch {
	case f.canaryPending() && f.memory.fleet.begun:
		return "the canary has shown nothing yet, so this batch is one too"
	case f.policy.spec.Optimize && !f.justSearched() && !maps.Equal(podsByKey(members), placesByKey(step.Layout)):
		return "the batch's pods have changed"
	default:
		return ""
	}
}

func (f follower) nextStep() (layout.Step, bool) {
	if !f.policy.spec.Optimize {
		return f.consolidation()
	}
	planned := f.memory.fleet.claims()
	if len(planned) == 0 || len(lo.Without(ids(f.those((*node).waiting)), planned...)) > 0 {
		f.memory.fleet.steps = nil
		optimizer(f).searchAgain()
		return layout.Step{}, false
	}
	return f.memory.fleet.steps[0], true
}

// consolidation is the one step of a run that carries out Karpenter's command. Its pods have no places of their own.
func (f follower) consolidation() (layout.Step, bool) {
	var launches []v1alpha1.PlannedLaunch
	switch err := json.Unmarshal([]byte(cmp.Or(f.run.Annotations[v1alpha1.LaunchesAnnotation], "null")), &launches); {
	case !lo.SomeBy(f.nodes, (*node).waiting):
	case err != nil:
		f.giveUp(fmt.Sprintf("the annotation %s is not a list of launches: %s", v1alpha1.LaunchesAnnotation, err), nil)
	case len(f.status.LeftOut) > 0:
		f.giveUp(fmt.Sprintf("node %s was left out: %s", f.status.LeftOut[0].Name, f.status.LeftOut[0].Reason), nil)
	case f.status.LastBatchEndedAt != nil:
		f.giveUp("only some of its nodes could leave", nil)
	default:
		l := v1alpha1.BatchLayout{ID: string(f.run.UID), Nodes: lo.Map(f.nodes, func(n *node, _ int) string { return n.name() })}
		for i := range launches {
			l.Destinations = append(l.Destinations, v1alpha1.Destination{ID: fmt.Sprint(l.ID, "-", i), Launch: &launches[i]})
		}
		return layout.Step{Claims: f.status.Victims, Layout: l}, true
	}
	return layout.Step{}, false
}

// reasonToGiveUp picks the blocker that a step should not wait for. Karpenter's command is soon outdated, so it waits
// for none. An optimization waits for its pools, unless another could go meanwhile.
func (f follower) reasonToGiveUp(members []*node) string {
	othersCan := lo.SomeBy(f.nodes, func(n *node) bool { return n.waiting() && n.lasting(poolGates) == "" })
	for _, n := range members {
		why := cmp.Or(n.lasting(nodeGates), lo.Ternary(othersCan, n.lasting(poolGates), ""))
		if !f.policy.spec.Optimize && !f.mayGo(n) {
			why = n.blockers[0].Message
		}
		if why != "" {
			return fmt.Sprintf("node %s cannot leave: %s", n.name(), why)
		}
	}
	return ""
}

func (f follower) withinQuota(members []*node) bool {
	q := f.newQuota(false)
	for p := range q.byPool {
		q.byPool[p] = p.allowedDisruptions - p.otherDisruptions - p.ownDisruptions
	}
	q.total = f.memory.simulable(len(members))
	return lo.EveryBy(members, q.claim)
}

// heldUp reports whether a step has been kept from going on for longer than a cache or a budget's status can lag.
func (f follower) heldUp() bool {
	f.memory.heldUpSince = cmp.Or(f.Memory.heldUpSince, f.Now)
	return f.Now.Sub(f.memory.heldUpSince) >= layoutTimeout
}

// justSearched reports whether another search would likely give the same plan.
func (f follower) justSearched() bool {
	return cmp.Or(f.Memory.heldUpSince, f.Now).Sub(f.memory.fleet.at) < 2*layoutTimeout
}

// giveUp drops a step that has not been opened. If the plan is new, it also lets go of the nodes that are at fault, so
// that the next one differs.
func (f follower) giveUp(why string, atFault []*node) {
	if f.result.Urgent = true; !f.policy.spec.Optimize {
		f.noteFailure(why)
		return
	}
	for _, n := range lo.Ternary(f.justSearched(), atFault, nil) {
		f.skip(n, why)
	}
	f.memory.fleet.steps, f.wait = nil, wait{v1alpha1.RetirementLaunching, "planning again: " + why}
}

func podsByKey(nodes []*node) map[string]int {
	return lo.CountValuesBy(where(moversOf(nodes), podutils.IsActive), layout.Key)
}

func placesByKey(l v1alpha1.BatchLayout) map[string]int {
	places := map[string]int{}
	for _, d := range l.Destinations {
		for key, count := range d.Pods {
			places[key] += int(count)
		}
	}
	return places
}

func (f follower) open(members []*node, l *v1alpha1.BatchLayout) {
	f.nameDestinations(l)
	v, ok := f.check(members, l)
	if ok && v.why != "" {
		if f.wait = (wait{v1alpha1.RetirementLaunching, v.why}); f.heldUp() {
			f.giveUp(v.why, v.atFault)
		}
	}
	if !ok || v.why != "" {
		return
	}
	f.memory.fleet.steps, f.memory.fleet.begun = lo.Drop(f.memory.fleet.steps, 1), true
	for _, n := range f.those((*node).waiting) {
		f.memory.toCordon[n.id()] = true
	}
	f.openBatch(members, l)
}

// launchedFor returns the NodeClaims that the run has launched, by the ID of their destination.
func (v *view) launchedFor() map[string]*karpv1.NodeClaim {
	claims := lo.KeyBy(v.staying(v.status.Launched), func(claim *karpv1.NodeClaim) string { return claim.Annotations[v1alpha1.DestinationAnnotation] })
	delete(claims, "")
	return claims
}

// nameDestinations fills in the Nodes that have registered, and reports whether there were any.
func (v *view) nameDestinations(l *v1alpha1.BatchLayout) (named bool) {
	launched := v.launchedFor()
	for i, d := range l.Destinations {
		if claim := launched[d.ID]; d.Node == "" && claim != nil && v.nodeOf(claim) != nil {
			l.Destinations[i].Node, named = v.nodeOf(claim).Name, true
		}
	}
	return named
}

// verdict is what the scheduler says of a layout.
type verdict struct {
	proposal
	// why is empty if the layout holds.
	why     string
	atFault []*node
}

// check has Karpenter's scheduler try what is left of a layout. It is not ok if there is no answer.
func (f follower) check(members []*node, l *v1alpha1.BatchLayout) (v verdict, ok bool) {
	if why := f.lostDestination(l); why != "" {
		return verdict{why: why}, true
	}
	v.nodes, v.question = members, moveOf(members)
	v.question.Purpose, v.question.Layout, v.question.MaxPrice = ForLayout, f.remainder(l), f.maxPrice(members)
	if v.answer, ok = f.simulate(v.question); !ok {
		return v, false
	}
	unplaced := func(pod *corev1.Pod) bool { return lo.HasKey(v.answer.Unschedulable, pod.UID) }
	switch pod, stuck := lo.Find(v.question.Pods, unplaced); {
	case stuck:
		v.why = describe(pod) + " cannot move: " + text.Clip(v.answer.Unschedulable[pod.UID].Message, 400)
		v.atFault = where(members, func(n *node) bool { return slices.ContainsFunc(n.pods, unplaced) })
	case v.answer.Obstacle != "":
		v.why, v.atFault = v.answer.Obstacle, members
	case v.answer.OverPrice:
		v.why, v.atFault = "the batch would no longer save enough", members
	default:
		f.remember(members, v.answer)
	}
	return v, true
}

// lostDestination says which of the nodes that are meant to receive pods cannot, if any.
func (v *view) lostDestination(l *v1alpha1.BatchLayout) string {
	for _, d := range l.Destinations {
		switch node := v.byName[d.Node]; {
		case d.Launch != nil && d.Node == "":
		case node == nil || v.deleting(node):
			return "a node that was to receive pods is gone"
		case d.Launch == nil && (node.Spec.Unschedulable || !v.mayReceive(node)):
			return describe(node) + " cannot receive pods now"
		}
	}
	return ""
}

// remainder is the layout without the launches that have been made, and the places that have been filled.
func (v *view) remainder(l *v1alpha1.BatchLayout) *v1alpha1.BatchLayout {
	l, launched := l.DeepCopy(), v.launchedFor()
	for i, d := range l.Destinations {
		if launched[d.ID] != nil {
			l.Destinations[i].Launch = nil
		}
		if d.Node == "" || v.stage() != v1alpha1.BatchDraining {
			continue
		}
		for _, pod := range v.podsOn[d.Node] {
			if key := layout.Key(pod); d.Pods[key] > 0 && podutils.IsActive(pod) && v.createdSince(pod, *v.status.Batch.StageStartedAt) {
				d.Pods[key]--
			}
		}
	}
	return l
}

// follow keeps the open batch's layout true. Without one, Karpenter provides for the pods that are still to move.
func (f follower) follow() {
	batch := f.status.Batch
	if batch == nil || batch.Layout == nil || !f.podsMoving() {
		return
	}
	if f.lostDestination(batch.Layout) != "" || lo.SomeBy(batch.Layout.Destinations, func(d v1alpha1.Destination) bool { return d.Node == "" }) {
		batch.Layout = nil
	}
}

// podsMoving reports whether the open batch has really begun to drain. Its stage is recorded before the gates' last word.
func (v *view) podsMoving() bool {
	return v.stage() == v1alpha1.BatchDraining &&
		(v.podHasLeft() || lo.SomeBy(v.nodes, func(n *node) bool { return n.member && slices.ContainsFunc(n.pods, surge.Detached) }))
}

// podHasLeft reports whether the open batch has evicted a pod or deleted a node.
func (v *view) podHasLeft() bool {
	batch := v.status.Batch
	return batch.TakenAt != nil || (batch.ProgressedAt != nil && !batch.ProgressedAt.Equal(batch.StageStartedAt))
}

// provide returns the members if their pods have the places that the layout gives them.
func (f follower) provide(members []*node) []*node {
	batch := f.status.Batch
	if f.podsMoving() {
		return f.provideMidway(members)
	}
	// The placement webhook has to know a node before the first pod moves.
	named := f.nameDestinations(batch.Layout)
	if f.discardOverdue() {
		return nil
	}
	switch booting, failure := f.checkReplacements(); {
	case failure != "":
		f.setBack(members, failure)
	case len(members) < len(batch.Layout.Nodes):
		f.setBack(members, "a node of the batch can no longer leave, and the others alone would not save money")
	case len(booting) > 0:
		f.awaitBoot(booting)
	case named:
		f.result.Urgent, f.wait = true, wait{v1alpha1.RetirementLaunching, "preparing a batch of " + text.Count(len(members), "node")}
	default:
		return f.launchOrAdmit(members)
	}
	return nil
}

func (f follower) launchOrAdmit(members []*node) []*node {
	v, ok := f.check(members, f.status.Batch.Layout)
	switch launches := len(v.answer.Launches); {
	case !ok:
		if f.bootOverdue() && f.simulations.failed {
			f.setBack(members, f.wait.message)
		}
	case v.why != "":
		if f.wait = (wait{v1alpha1.RetirementLaunching, v.why}); f.heldUp() {
			f.setBack(members, v.why)
		}
	case launches > 0 && f.status.Batch.Launches >= maxLaunches:
		f.setBack(members, "its replacements could not all be launched")
	case launches > 0:
		f.result.Nominate = v.answer.Hosts
		f.launch(launches, v.question)
	case len(v.answer.Booting) > 0 && f.bootOverdue():
		f.setBack(members, f.tookTooLong(v.answer.Booting))
	case len(v.answer.Booting) > 0:
		f.awaitBoot(v.answer.Booting)
	default:
		f.provided, f.result.Nominate = true, v.answer.Hosts
		return members
	}
	return nil
}

// provideMidway serves a batch whose pods have begun to move. If some have landed elsewhere than planned, the rest may
// go wherever they fit, as in any other batch under a price cap.
func (f follower) provideMidway(members []*node) []*node {
	switch v, ok := f.check(members, f.status.Batch.Layout); {
	case !ok:
		return nil
	case v.why == "" && len(v.answer.Booting) == 0:
		f.provided, f.result.Nominate = true, v.answer.Hosts
		return members
	case f.heldUp():
		f.status.Batch.Layout = nil
		return f.planner.provide(members)
	default:
		f.wait = wait{v1alpha1.RetirementDraining, cmp.Or(v.why, "waiting for a node that its pods need")}
		return nil
	}
}
