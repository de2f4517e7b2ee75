package plan

import (
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/cooldown"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// enter moves the open batch to a stage, whose timeouts count from now.
func (p *planner) enter(stage v1alpha1.BatchStage) {
	batch := p.status.Batch
	if batch.Stage == stage {
		return
	}
	batch.Stage, batch.StageStartedAt = stage, p.timestamp()
	if stage == v1alpha1.BatchDraining {
		batch.PodsLeft, batch.ProgressedAt = p.podsLeft(), p.timestamp()
	}
}

func (v *view) podsLeft() int32 {
	return int32(lo.CountBy(moversOf(v.those(func(n *node) bool { return n.member && !n.released })), podutils.IsActive))
}

// trackProgress notes the batch's first deletion once it is a fact. It restarts a drain's timeouts with each pod that
// leaves, so that a slow drain is not taken for a stuck one.
func (p *planner) trackProgress() {
	batch := p.status.Batch
	if batch == nil {
		return
	}
	if p.stage() == v1alpha1.BatchDraining && p.podsLeft() < batch.PodsLeft {
		// Progress in the stage's first second has to differ from none.
		batch.PodsLeft, batch.ProgressedAt = p.podsLeft(), new(metav1.NewTime(lo.Latest(p.timestamp().Time, lo.FromPtr(batch.StageStartedAt).Add(time.Second))))
	}
	staying := lo.CountBy(p.nodes, func(n *node) bool { return n.member && !n.deleted })
	if batch.TakenAt == nil && staying < len(batch.NodeClaims) {
		batch.TakenAt, p.status.FailedBatches, p.status.LastFailure = p.timestamp(), 0, nil
		clear(p.memory.rejected)
	}
}

// drainStuck reports whether no pod has left the batch's nodes for this long.
func (v *view) drainStuck(d time.Duration) bool {
	return v.stage() == v1alpha1.BatchDraining && v.elapsed(v.status.Batch.ProgressedAt, d)
}

// advanceBatch moves the open batch of a run in Replace mode on.
func (p *planner) advanceBatch() {
	batch := p.status.Batch
	// A member that has become blocked leaves the batch. Its replacement stays for the next one.
	p.drop(p.those(func(n *node) bool { return n.member && (n.released || (n.waiting() && !p.staysInBatch(n))) }))
	if members := p.those((*node).waitingMember); len(members) > 0 {
		most := p.memory.simulable(len(members))
		if !p.underWay(members[0]) && !p.rollingBack() && !p.policy.laidOut {
			most = min(most, p.canaryLeft()) // The template may have changed since the batch was chosen.
		}
		p.drop(members[most:])
		p.prepare(members[:most])
		return
	}
	leaving := p.those(func(n *node) bool { return n.member })
	switch stage := p.stage(); {
	case len(leaving) > 0 && (stage == v1alpha1.BatchLaunching || stage == v1alpha1.BatchReady):
		// Someone else deleted them.
		p.enter(v1alpha1.BatchDraining)
		p.noteWorkloads(leaving)
	case len(leaving) > 0 && stage == v1alpha1.BatchDraining && !p.drainStuck(cooldown.LongestBatch):
	case lo.SomeBy(p.problems, func(pr problem) bool { return pr.ofBatch() && (!pr.earlier || !p.rollingBack()) }) && len(batch.Workloads)+len(leaving) > 0:
		p.enter(v1alpha1.BatchVerifying)
		p.wait = wait{v1alpha1.RetirementDraining, describeProblems(p.problems)}
	default:
		p.endBatch()
	}
}

// staysInBatch reports whether a member may go, or soon will. While the run evicts its pods in turn, their budget is
// bound to be used up most of the time, so that counts only once the drain is stuck. The same goes for a batch that has
// to leave whole.
func (p *planner) staysInBatch(n *node) bool {
	inTurn := func() bool { return p.stateOf(n) == evicting || (p.policy.laidOut && p.underWay(n)) }
	return !slices.ContainsFunc(n.blockers, func(b blocker) bool {
		return p.stops(n, b) && (b.wait == "" || b.rests) && (b.gate != GatePDB || !inTurn() || p.drainStuck(startupTimeout))
	})
}

func (p *planner) drop(nodes []*node) {
	for _, n := range nodes {
		n.member, p.result.Urgent = false, true
	}
	if batch := p.status.Batch; batch != nil && len(nodes) > 0 {
		batch.NodeClaims = lo.Without(batch.NodeClaims, ids(nodes)...)
	}
}

// endBatch keeps the replacements of a batch that deleted no node, for the next one.
func (p *planner) endBatch() {
	batch := p.status.Batch
	if batch.TakenAt != nil {
		p.keepIdleForNextBatch()
		p.handOverMidRun()
		p.status.BlockedSince, p.status.LastBatchEndedAt = nil, p.timestamp()
	}
	if p.closeBatch(); batch.TakenAt != nil {
		p.beginSoak(batch)
	}
	p.result.Urgent = true
}

func (p *planner) closeBatch() {
	if batch, health := p.status.Batch, p.status.Health; batch != nil && health != nil {
		health.Workloads = slices.Concat(batch.Workloads, health.Workloads)
	}
	for _, n := range p.nodes {
		n.member = false
	}
	p.status.Batch = nil
}

// prepare gets the members their capacity, and then drains them.
func (p *planner) prepare(members []*node) {
	if !p.reserve(members) {
		return
	}
	if members = lo.Ternary(p.status.Batch.Layout != nil, follower{p}.provide, p.provide)(members); len(members) == 0 {
		return
	}
	if p.stage() == v1alpha1.BatchLaunching {
		p.enter(v1alpha1.BatchReady)
	}
	p.wait = wait{}
	admitted := p.admit(members, unlimited(members))
	// The budgets may not allow some together with the others. Those come first in a later batch.
	p.drop(where(members, func(n *node) bool { return !p.staysInBatch(n) }))
	p.awaitGates(members)
	whole := p.status.Batch.Layout == nil || p.podsMoving() || len(admitted) == len(members)
	if len(admitted) > 0 && whole && p.cordonsSettled(admitted) {
		p.enter(v1alpha1.BatchDraining)
		p.noteWorkloads(p.those((*node).waitingMember))
		p.drain(admitted)
	}
}

// reserve reports whether a new batch is on record in each pool that has a cooldown. Nothing is launched before it is.
func (p *planner) reserve(members []*node) bool {
	if batch := p.status.Batch; batch.Stage != v1alpha1.BatchLaunching || batch.Launches > 0 || p.rollingBack() {
		return true
	}
	unrecorded := where(members, func(n *node) bool {
		return n.pool.paced() && !slices.Contains(lo.FromPtr(lo.FromPtr(n.pool.Pacing).Batch).NodeClaims, n.id())
	})
	for _, nodes := range lo.PartitionBy(unrecorded, func(n *node) *pool { return n.pool }) {
		owner := nodes[0].pool
		if p.cooling(owner) != "" {
			p.drop(nodes) // Another batch came first.
		} else if p.act(Reservation{Op{Reserve, owner.Name, "NodePool " + owner.Name}, owner.Pool, p.policy.reason, ids(nodes)}) {
			p.result.Urgent = true
		}
	}
	return len(unrecorded) == 0
}

// setBack moves members that got no capacity to the end of the order, so that they do not hold up the others. If no
// member is left, the batch has failed and the run backs off.
func (p *planner) setBack(nodes []*node, why string) {
	status, names := p.status, ids(nodes)
	status.Victims = append(lo.Without(status.Victims, names...), names...)
	p.drop(nodes)
	status.Batch.Layout = nil
	p.warn("ReplacementFailed", why)
	if lo.SomeBy(p.nodes, func(n *node) bool { return n.member }) || status.Batch.TakenAt != nil {
		return
	}
	p.noteFailure(why)
	// Pods that it has moved are verified first.
	if len(status.Batch.Workloads) == 0 {
		p.handOverMidRun()
		p.closeBatch()
	}
}

// noteFailure counts a batch that has failed, and has the run back off.
func (p *planner) noteFailure(why string) {
	p.status.FailedBatches++
	retryAt := metav1.NewTime(p.timestamp().Add(backoff(firstBackoff, int(p.status.FailedBatches))))
	p.status.LastFailure = &v1alpha1.BatchFailure{Message: text.Clip(why, 600), RetryAt: retryAt}
	p.wait = p.awaitingRetry(p.status.LastFailure)
}
