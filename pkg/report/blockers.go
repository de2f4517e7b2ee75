package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/instant"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// Obstacle is one blocker, and what would end it.
type Obstacle struct {
	v1alpha1.Blocker
	Release string `json:"release"`

	rank rank
}

// rank orders blockers, so that the first is the one to deal with now.
type rank int

const (
	rankControllerDown rank = iota
	// rankHalt comes before the rest because a halt outlasts the fix of any other blocker.
	rankHalt
	// rankLasting does not end until someone acts.
	rankLasting
	// rankBatch is a run's open batch, behind which its other nodes wait.
	rankBatch
	rankTemporary
	// rankContext blocks no run, but may be why nothing has asked for the node.
	rankContext
)

// blockerDrain is the kind of what a node that is already leaving waits for.
const blockerDrain v1alpha1.BlockerKind = "Drain"

type blockers []Obstacle

func (b *blockers) add(rank rank, kind v1alpha1.BlockerKind, remedy, format string, args ...any) {
	*b = append(*b, Obstacle{Blocker: v1alpha1.Blocker{Kind: kind, Message: fmt.Sprintf(format, args...)}, Release: remedy, rank: rank})
}

// sorted keeps the first of each message.
func (b blockers) sorted() []Obstacle {
	all := lo.UniqBy(b, func(o Obstacle) string { return o.Message })
	slices.SortStableFunc(all, func(x, y Obstacle) int { return cmp.Compare(x.rank, y.rank) })
	return all
}

// controllerBlockers is the start of every list.
func (s clusterState) controllerBlockers() blockers {
	b := blockers{}
	if s.down != "" {
		b.add(rankControllerDown, v1alpha1.BlockerController, "start it: `kubectl get pods -n "+s.down+"`", "the controller is not running")
	}
	return b
}

// nodeState is one node in its cluster.
type nodeState struct {
	clusterState
	*Machine
	pool plan.Pool
	// run has selected the node. It may be nil.
	run *v1alpha1.NodeRetirement
}

func (s clusterState) obstacles(m *Machine, findings []plan.Finding) []Obstacle {
	n := nodeState{s, m, lo.ValueOr(s.Pools, m.Label(karpv1.NodePoolLabelKey), s.Pools[""]), s.activeRun(m.Label(v1alpha1.RetirementLabel))}
	b := s.controllerBlockers()
	for _, f := range findings {
		b = append(b, Obstacle{Blocker: f.Blocker, Release: n.gateRemedy(f), rank: n.rankOf(f)})
	}
	switch {
	case m.Leaving():
		n.addDrain(&b)
	case m.Claim == nil && n.run == nil:
		b.add(rankContext, v1alpha1.BlockerNodeGroup, n.retire(), "Karpenter does not own this node")
	case m.Claim != nil && n.pool.Name != "":
		for _, problem := range n.pool.Policy.ProblemsFor(n.pool.NodePool, nil) {
			b.add(rankContext, v1alpha1.BlockerPool, n.guardingDrift(n.pool, "correct the setting, which may be why nothing removes the node"), "%s", problem)
		}
		if until := pools.WarmUntil(n.Claim); n.run == nil && n.Now.Before(until) {
			b.add(rankTemporary, v1alpha1.BlockerPool, "wait", "a warm-up keeps it from consolidation until %s", text.Moment(until, n.pool.Policy.Location()))
		}
		if n.run == nil && n.pool.Verdict.Open() && s.due(m) == "" {
			n.addKarpenters(&b)
		}
	}
	n.addRuns(&b, len(findings) > 0)
	all := b.sorted()
	if i := slices.IndexFunc(all, func(o Obstacle) bool { return o.rank == rankHalt }); i >= 0 {
		for j := range all[i+1:] { // Some remedies would cancel the run, and its halt with it.
			if later := &all[i+1+j]; later.rank != rankHalt && !strings.HasPrefix(later.Release, "wait") {
				later.Release = "once the halt is over, " + later.Release
			}
		}
	}
	return all
}

func (n nodeState) rankOf(f plan.Finding) rank {
	switch {
	case (f.Gate == plan.GateHealth || f.Gate == plan.GateOtherHalt) && !f.Temporary:
		return rankHalt
	case f.Gate == plan.GateCanary:
		return lo.Ternary(n.run != nil && n.run.AwaitsApproval(), rankLasting, rankTemporary)
	case f.Temporary || (f.Gate == plan.GateBudget && n.zeroBudget() < 0):
		return rankTemporary
	default:
		return rankLasting
	}
}

func (n nodeState) addDrain(b *blockers) {
	if left := n.Movers(); len(left) > 0 {
		b.add(rankTemporary, blockerDrain, "wait for their eviction and grace period", "it is draining, with %s left: %s",
			text.Count(len(left), "pod"), text.Some(podNames(left), 5, ", "))
	}
	for _, attachment := range n.Attachments {
		named := slices.ContainsFunc(*b, func(o Obstacle) bool { return strings.HasPrefix(o.Message, "VolumeAttachment "+attachment.Name+" ") })
		if attachment.Spec.NodeName == n.Name() && !named {
			b.add(rankTemporary, v1alpha1.BlockerVolume, detachRemedy, "VolumeAttachment %s is still attached", attachment.Name)
		}
	}
	if why := n.object().GetAnnotations()[v1alpha1.RemovalErrorAnnotation]; why != "" {
		b.add(rankLasting, v1alpha1.BlockerNodeGroup, "put that right, and the removal is tried again", "%s", why)
	}
	finalizers := n.object().GetFinalizers()
	if n.Claim != nil {
		finalizers = slices.Concat(finalizers, n.Claim.Finalizers)
	}
	for _, finalizer := range lo.Without(finalizers, karpv1.TerminationFinalizer) {
		b.add(rankTemporary, blockerDrain, "look at the controller that owns the finalizer", "it has the finalizer %s", finalizer)
	}
	if n.Claim != nil && pools.Is(n.Claim, karpv1.ConditionTypeInstanceTerminating) {
		b.add(rankTemporary, blockerDrain, "wait for the cloud", "its machine is being terminated")
	}
}

func podNames(pods []*corev1.Pod) []string {
	return lo.Map(pods, func(pod *corev1.Pod, _ int) string { return pod.Namespace + "/" + pod.Name })
}

// addKarpenters adds what keeps Karpenter's own disruption from a node that no run wants.
func (n nodeState) addKarpenters(b *blockers) {
	reason, window := karpv1.DisruptionReasonUnderutilized, consolidationWindow(n.pool.Policy, n.Now)
	switch {
	case pools.Is(n.Claim, karpv1.ConditionTypeDisruptionReason):
		b.add(rankTemporary, v1alpha1.BlockerPool, "wait for the replacement to initialize", "Karpenter is already replacing it")
		return
	case pools.Is(n.Claim, karpv1.ConditionTypeDrifted):
		reason, window = karpv1.DisruptionReasonDrifted, driftWindow(n.pool.Policy, n.Now)
	case len(n.Movers()) == 0:
		reason = karpv1.DisruptionReasonEmpty
	}
	n.addReasonBudgets(b, reason)
	if !window.Open && len(n.Movers()) > 0 {
		b.add(rankTemporary, v1alpha1.BlockerPool, n.windowRemedy(window.Name), "%s", window)
	}
	if reason == karpv1.DisruptionReasonUnderutilized {
		n.addReservations(b)
	}
	n.addIneligibility(b)
}

// addReservations adds the runs that keep a busy node from Karpenter's consolidation.
func (n nodeState) addReservations(b *blockers) {
	if layout.Settled(n.Runs, n.Now).Has(n.Claim.Name) {
		b.add(rankTemporary, v1alpha1.BlockerRun, "wait, or "+n.retire(), "an optimization has moved pods to it, which keeps it from consolidation until an hour after that run")
	}
	for _, run := range n.Runs {
		switch {
		case slices.Contains(layout.ReservedPools(run), n.pool.Name):
			b.add(rankTemporary, v1alpha1.BlockerRun, "wait: `kubectl ebbtide explain run/"+run.Name+"`", "no busy node of its pool is consolidated until run %s ends", run.Name)
		case slices.Contains(layout.Consolidated(run), n.Claim.Name):
			b.add(rankTemporary, v1alpha1.BlockerRun, "wait an hour from that run's end, or `kubectl delete noderetirement "+run.Name+"`",
				"run %s could not consolidate it: %s", run.Name, run.Status.Message)
		}
	}
}

// addReasonBudgets adds the budgets that block Karpenter's disruption for this reason, and no run.
func (n nodeState) addReasonBudgets(b *blockers, reason karpv1.DisruptionReason) {
	claims := n.claimsOf(n.pool.Name)
	leaving := lo.CountBy(claims, func(claim *karpv1.NodeClaim) bool { return claim.DeletionTimestamp != nil })
	for _, budget := range n.pool.Spec.Disruption.Budgets {
		if allowed, err := budget.GetAllowedDisruptions(instant.Clock(n.Now), len(claims)); err == nil && allowed <= leaving && slices.Contains(budget.Reasons, reason) {
			remedy := lo.Ternary(allowed > 0, "wait, or ", "") + n.retire() + ", which that budget does not block"
			b.add(lo.Ternary(allowed > 0, rankTemporary, rankLasting), v1alpha1.BlockerLimit, remedy,
				"a disruption budget of NodePool %s allows %s to leave as %s, and %d already are", n.pool.Name, text.Count(allowed, "node"), reason, leaving)
		}
	}
}

// addIneligibility says why Karpenter would not remove the node of its own accord.
func (n nodeState) addIneligibility(b *blockers) {
	add := func(remedy, format string, args ...any) {
		b.add(rankContext, v1alpha1.BlockerPool, remedy, format, args...)
	}
	switch spec := n.pool.Spec; {
	case !pools.Is(n.Claim, karpv1.ConditionTypeInitialized):
		add("wait, or "+n.retire(), "it has not finished starting%s, so Karpenter does not disrupt it", inBrackets(pools.StartupProblem(n.Claim)))
	case pools.Is(n.Claim, karpv1.ConditionTypeDrifted):
	case spec.Replicas != nil:
		add(n.retire("--shrink"), "NodePool %s is static and keeps %d replicas", n.pool.Name, *spec.Replicas)
	case spec.Disruption.ConsolidateAfter.Duration == nil:
		add(n.retire(), "NodePool %s never consolidates", n.pool.Name)
	case spec.Disruption.ConsolidationPolicy == karpv1.ConsolidationPolicyWhenEmpty && len(n.Movers()) > 0:
		add(n.retire(), "NodePool %s consolidates only empty nodes", n.pool.Name)
	case !pools.Is(n.Claim, karpv1.ConditionTypeConsolidatable):
		add("wait, or "+n.retire(), "its pods changed within consolidateAfter (%s)", spec.Disruption.ConsolidateAfter.Duration)
	}
}

// inBrackets is empty if the detail is.
func inBrackets(detail string) string { return lo.Ternary(detail == "", "", " ("+detail+")") }

// addRuns adds what only the controller can know, such as a pod that fits nowhere.
func (n nodeState) addRuns(b *blockers, explained bool) {
	if launcher := n.activeRun(n.Label(v1alpha1.ReplacementLabel)); launcher != nil {
		b.add(rankTemporary, v1alpha1.BlockerRun, "wait for its batch to end", "run %s has just launched it", launcher.Name)
	}
	if n.run == nil {
		n.addSkip(b)
		return
	}
	detail := n.detailIn(n.run)
	for _, blocker := range detail.Blockers {
		*b = append(*b, Obstacle{Blocker: blocker, Release: n.kindRemedy(blocker), rank: rankLasting})
	}
	if status := n.run.Status; len(detail.Blockers) == 0 && !n.Leaving() && !n.run.Halted() && (!explained || status.Batch != nil) {
		b.add(rankBatch, v1alpha1.BlockerRun, "wait; if that lasts, see `kubectl ebbtide explain run/"+n.run.Name+"`",
			"run %s has selected it and is %s: %s", n.run.Name, status.Phase, status.Message)
	}
}

// addSkip adds why the latest run that selected the node let go of it, if a simulation was the cause. The gates find
// the other causes again.
func (n nodeState) addSkip(b *blockers) {
	run, _, found := lo.FindLastIndexOf(n.Runs, func(run *v1alpha1.NodeRetirement) bool {
		return !run.Spec.DryRun && slices.Contains(run.Status.Victims, n.victimName())
	})
	if !found || n.Leaving() {
		return
	}
	for _, blocker := range n.detailIn(run).Blockers {
		if blocker.Kind == v1alpha1.BlockerSavings || blocker.Kind == v1alpha1.BlockerNoRoom {
			b.add(rankTemporary, blocker.Kind, n.kindRemedy(blocker), "run %s left it: %s", run.Name, blocker.Message)
		}
	}
}

func (n nodeState) detailIn(run *v1alpha1.NodeRetirement) v1alpha1.NodeDetail {
	detail, _ := lo.Find(run.Status.Nodes, func(d v1alpha1.NodeDetail) bool { return d.Node == n.Name() || d.NodeClaim == n.victimName() })
	return detail
}
