package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/workload"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// problem is one thing that is down.
type problem struct {
	kind problemKind
	// uid is that of the workload or the NodeClaim, by which a person's acceptance is remembered.
	uid     types.UID
	message string
	// pod is nil unless it is about one. nodes names those that it lies on, as the status does.
	pod   *corev1.Pod
	nodes []string
	// earlier is true in a rollout if replacing its culprits may cure it.
	earlier bool
}

// ofBatch reports whether it concerns the open batch.
func (pr problem) ofBatch() bool { return pr.kind == movedPods || pr.kind == newNodes }

func (v *view) podProblem(kind problemKind, uid types.UID, pod *corev1.Pod, what string) problem {
	return problem{kind: kind, uid: uid, message: describe(pod) + " " + what, pod: pod, nodes: lo.Compact([]string{v.hostOf(pod)})}
}

type problemKind int

const (
	// movedPods and newNodes concern the open batch, and get the time that a start takes.
	movedPods problemKind = iota
	newNodes
	// relapse concerns what an earlier batch moved or launched.
	relapse
	// failedSoak and failedCheck concern the last batch, and halt the run at once.
	failedSoak
	failedCheck
)

// judgeHealth finds what is down, and halts the run or lifts its halt.
func (p *planner) judgeHealth() {
	health := p.status.Health
	if health == nil {
		return
	}
	p.inherit()
	p.lowerBaselines()
	p.followCanary()
	if p.problems = p.findProblems(); health.HaltedAt != nil && health.HaltedAt.Equal(p.continuedAt()) {
		p.warn("Continued", "The damage was accepted: "+listProblems(p.problems))
		p.accept(p.problems)
		p.problems = p.findProblems()
	}
	if soak := health.Soak; soak != nil {
		failure := soak.Failure
		if p.advanceSoak(); lo.FromPtr(health.Soak).Failure != failure {
			p.problems = p.findProblems()
		}
	}
	p.decideHalt()
	p.findCulprits()

	switch waiting := where(p.nodes, func(n *node) bool { return p.culprit(n) && p.rollbackWait == "" }); {
	case !p.halted():
		// The batch's own pods are bound to be down while it drains.
		p.unhealthy = describeProblems(where(p.problems, func(pr problem) bool { return pr.kind != movedPods }))
	case len(waiting) > 0:
		p.unhealthy = fmt.Sprintf("halted: %s; first replacing %s, which caused that", listProblems(p.problems), text.Some(ids(waiting), 3, ", "))
	default:
		p.unhealthy = fmt.Sprintf("halted: %s; it goes on when that recovers, %sor after `kubectl ebbtide continue %s`",
			listProblems(p.problems), lo.Ternary(p.policy.rollsOut, "once the template is reverted or fixed, ", ""), p.Name)
	}
}

func (p *planner) decideHalt() {
	health := p.status.Health
	has := func(kinds ...problemKind) bool {
		return lo.SomeBy(p.problems, func(pr problem) bool { return slices.Contains(kinds, pr.kind) })
	}
	health.DegradedSince = lo.Ternary(has(relapse), cmp.Or(health.DegradedSince, p.timestamp()), nil)
	switch {
	case len(p.problems) == 0:
		if health.HaltedAt != nil {
			health.HaltedAt, p.status.BlockedSince = nil, nil
		}
	case health.HaltedAt != nil:
	case has(failedSoak, failedCheck) || p.elapsed(health.DegradedSince, relapseTimeout) || (has(movedPods, newNodes) && p.stageOverdue()):
		health.HaltedAt = p.timestamp()
	}
}

// stageOverdue reports whether the open batch's pods have had their time to start.
func (v *view) stageOverdue() bool {
	if stage := v.stage(); stage == v1alpha1.BatchReady || stage == v1alpha1.BatchVerifying {
		return v.elapsed(v.status.Batch.StageStartedAt, startupTimeout)
	}
	return v.drainStuck(startupTimeout)
}

func (v *view) findProblems() []problem {
	var problems []problem
	moving := lo.FromPtr(v.status.Batch).Workloads
	for _, w := range moving {
		problems = append(problems, v.shortfall(movedPods, w, w.Ready-w.Waived)...)
	}
	for _, w := range v.status.Health.Workloads {
		problems = append(problems, v.shortfall(relapse, w, w.Ready-w.Waived)...)
	}
	excused, unplaced, daemonSets := sets.New(v.status.Health.Excused...), v.unplacedDaemons(), v.daemonSets()
	inFlux := sets.New(lo.Map(moving, func(w v1alpha1.Workload, _ int) types.UID { return w.UID })...)
	next := sets.New(v.nextReplacements...)
	for _, claim := range v.staying(lo.Union(v.status.Launched, v.status.Health.NodeClaims)) {
		node := v.nodeOf(claim)
		if node == nil || !pools.Is(claim, karpv1.ConditionTypeInitialized) || excused.Has(claim.UID) || next.Has(claim) {
			continue
		}
		kind := lo.Ternary(v.status.Batch != nil && claim.Labels[v1alpha1.ReplacementLabel] == v.Name, newNodes, relapse)
		if !staysReady(node) {
			problems = append(problems, problem{kind: kind, uid: claim.UID, message: describe(node) + " is not Ready", nodes: []string{claim.Name}})
			continue
		}
		pods := slices.Concat(v.podsOn[node.Name], unplaced[node.Name])
		if kind == newNodes {
			problems = append(problems, v.awaitedDaemons(daemonSets, claim, pods)...)
		}
		for _, pod := range sortedByName(where(pods, v.failing)) {
			if uid := v.Owners.Top(pod).UID; !excused.Has(uid) && !inFlux.Has(uid) {
				problems = append(problems, problem{kind: kind, uid: uid, message: describe(pod) + " is not Ready", pod: pod, nodes: []string{claim.Name}})
			}
		}
	}
	return append(problems, v.soakProblems(excused)...)
}

// failing reports whether a pod on a new node counts against it. In a busy cluster some pod is always starting, so
// only a DaemonSet's has to be Ready at once. A Job's has no availability to lose.
func (v *view) failing(pod *corev1.Pod) bool {
	if protection.Ready(pod) || !podutils.IsActive(pod) || v.unchecked(pod) {
		return false
	}
	restarted := slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.RestartCount > 0 })
	return podutils.IsOwnedByDaemonSet(pod) || (v.Owners.Top(pod).Kind != "Job" && (restarted || v.APINow.Sub(pod.CreationTimestamp.Time) >= startupTimeout))
}

func (v *view) unchecked(pod *corev1.Pod) bool {
	return workload.Unchecked(pod) || workload.Unchecked(v.Owners.Of(pod))
}

// shortfall names what keeps a workload from having this many available pods, or as many as it now wants if that is fewer.
func (v *view) shortfall(kind problemKind, w v1alpha1.Workload, before int32) []problem {
	pods, available := v.podsOfOwner(w.UID), v.availableOf(w.UID)
	if available >= before || workload.Unchecked(v.Owners[w.UID]) || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return workload.Unchecked(pod) }) {
		return nil
	}
	wanted := min(before, v.wanted(kind, w, pods))
	if available >= wanted {
		return nil
	}
	unready := sortedByName(where(pods, func(pod *corev1.Pod) bool { return !protection.Ready(pod) }))
	problems := lo.Map(unready, func(pod *corev1.Pod, _ int) problem { return v.podProblem(kind, w.UID, pod, "is not Ready") })
	// In a rollback, pods that were down already must not hide one that has yet to be created.
	if len(unready) == 0 || (v.policy.rollsOut && available+int32(len(unready)) < wanted) {
		problems = append(problems, problem{kind: kind, uid: w.UID, message: fmt.Sprintf("%s %s/%s has only %d of %d pods available", w.Kind, w.Namespace, w.Name, available, wanted)})
	}
	return problems
}

// wanted is how many available pods a workload is taken to want.
func (v *view) wanted(kind problemKind, w v1alpha1.Workload, pods []*corev1.Pod) int32 {
	if replicas, known := v.Owners.Replicas(w.UID); known {
		return replicas
	}
	switch w.Kind {
	case "Job":
		// Its pods come and go. One that has started since the batch began shows that they can.
		if kind != movedPods || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return v.available(pod) && v.createdSince(pod, v.status.Batch.StartedAt) }) {
			return 0
		}
	case "Deployment", "ReplicaSet", "StatefulSet":
		// It has been deleted.
	default:
		// An operator may take its time to create the next pod, and there is no telling whether it will.
		if kind == movedPods && !v.stageOverdue() {
			return w.Ready
		}
	}
	return int32(len(pods))
}

// stillDown names the pods that were moved, are down, and were not waited for.
func (v *view) stillDown() string {
	var problems []problem
	for _, w := range slices.Concat(lo.FromPtr(v.status.Batch).Workloads, lo.FromPtr(v.status.Health).Workloads) {
		problems = append(problems, v.shortfall(relapse, w, w.Ready)...)
	}
	if len(problems) == 0 {
		return ""
	}
	return "moved pods are still down: " + listProblems(problems)
}

func listProblems(problems []problem) string {
	return text.Some(lo.Uniq(lo.Map(problems, func(pr problem, _ int) string { return pr.message })), 3, "; ")
}

func describeProblems(problems []problem) string {
	switch {
	case len(problems) == 0:
		return ""
	case problems[0].kind == newNodes:
		return "waiting for the new nodes: " + listProblems(problems)
	default:
		return "waiting for moved pods: " + listProblems(problems)
	}
}
