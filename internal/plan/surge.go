package plan

import (
	"fmt"
	"slices"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/surge"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/workload"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// findSurges notes which pods will surge, and reports the workloads of those that cannot. On a node that is already
// draining, only a pod that its budget holds back is worth it: Karpenter is about to evict the others.
func (v *view) findSurges() {
	for _, n := range v.those(func(n *node) bool { return !n.released }) {
		for _, pod := range n.pods {
			switch {
			case surge.Detached(pod):
				v.surges.Insert(pod.UID)
			case !podutils.IsReschedulable(pod) || !podutils.IsActive(pod) || !protection.Ready(pod):
				// A pod that is not Ready serves nothing that a surge could keep up.
			case n.deleted && (n.member || len(v.budgets.Exceeded([]*corev1.Pod{pod}, protection.Anywhere)) == 0):
			default:
				v.judgeSurge(pod)
			}
		}
	}
}

func (v *view) judgeSurge(pod *corev1.Pod) {
	owner := v.Owners.Of(pod)
	entry := v1alpha1.NotSurged{Workload: workload.Name(owner, pod), Reason: surge.WhyNot(owner, pod, v.volumes, v.APINow)}
	if entry.Reason == "" {
		v.surges.Insert(pod.UID)
	} else if len(v.status.NotSurged) < v1alpha1.MaxNodeDetails && !slices.Contains(v.status.NotSurged, entry) {
		v.status.NotSurged = append(v.status.NotSurged, entry)
	}
}

// toSurge returns the node's pods that have yet to be replaced and evicted.
func (v *view) toSurge(n *node) []*corev1.Pod {
	return where(n.pods, func(pod *corev1.Pod) bool { return v.surges.Has(pod.UID) && podutils.IsActive(pod) })
}

// stillSurging reports whether a detached pod's surge goes on.
func (p *planner) stillSurging(pod *corev1.Pod) bool {
	return p.surges.Has(pod.UID) && lo.SomeBy(p.nodes, func(n *node) bool {
		return n.name() == pod.Spec.NodeName && (n.waitingMember() || n.deleting())
	})
}

// surge moves the surge of admitted nodes on, and returns those that have no pod left to surge.
func (p *planner) surge(nodes []*node) []*node {
	done, busy := lo.FilterReject(nodes, func(n *node, _ int) bool { return len(p.toSurge(n)) == 0 })
	if len(busy) == 0 {
		return done
	}
	batch := p.status.Batch
	batch.SurgedAt = batch.ProgressedAt
	refusals := p.surgePods(busy)
	for _, n := range busy {
		if why := refusals[n]; why != "" && p.drainStuck(refusalTimeout) {
			p.makeWay(n, why, neverForced)
		}
	}
	if busy = where(busy, (*node).waitingMember); len(busy) == 0 {
		p.wait = wait{}
	} else if p.drainStuck(startupTimeout) {
		p.wait.phase = v1alpha1.RetirementBlocked
		p.giveUpSurge(busy)
	}
	return done
}

// giveUpSurge skips the nodes once their surge has been blocked for the drain timeout. Force never applies: the old
// pods may be all that works.
func (p *planner) giveUpSurge(nodes []*node) {
	if timeout := p.policy.drainTimeout; timeout != nil && p.policy.maySkip && p.drainStuck(startupTimeout+*timeout) {
		for _, n := range nodes {
			p.skip(n, describe(p.toSurge(n)[0])+" got no Ready replacement")
		}
	}
}

// surgeDeleted frees the nodes that were deleted outside any batch, as at their expiry, and that a budget holds up.
func (p *planner) surgeDeleted() {
	nodes := p.those(func(n *node) bool { return n.deleting() && len(p.toSurge(n)) > 0 && !p.paused(n.pool) })
	if len(nodes) > 0 && !p.halted() && !p.SurgeDenied {
		p.surgePods(nodes)
	}
}

// surgePods evicts those of the nodes' pods that have been replaced, and detaches the next. It returns, by node, why
// a replacement cannot be created.
func (p *planner) surgePods(nodes []*node) map[*node]string {
	hosts, refusals := lo.KeyBy(nodes, (*node).name), map[*node]string{}
	pods := lo.FlatMap(nodes, func(n *node, _ int) []*corev1.Pod { return p.toSurge(n) })
	for _, siblings := range lo.PartitionBy(pods, func(pod *corev1.Pod) types.UID { return p.Owners.Top(pod).UID }) {
		deployment, _ := p.Owners.Of(siblings[0]).(*appsv1.Deployment)
		detached, attached := lo.FilterReject(siblings, func(pod *corev1.Pod, _ int) bool { return surge.Detached(pod) })
		// One that is not Ready goes first, so that the others still serve.
		detached = slices.Concat(lo.FilterReject(detached, func(pod *corev1.Pod, _ int) bool { return !protection.Ready(pod) }))
		evict, detach := p.replicaCounts(deployment, len(attached), len(detached)).Next()
		for _, pod := range detached[:evict] {
			n := hosts[pod.Spec.NodeName]
			p.reread(n.node)
			p.rereadDeployment(deployment)
			p.act(Eviction{Op{Evict, n.id(), describe(pod)}, pod})
		}
		for _, pod := range attached[:detach] {
			run := p.Name
			p.act(patch(Detach, hosts[pod.Spec.NodeName].id(), pod, func(pod *corev1.Pod) { surge.Detach(pod, deployment, run) }))
		}
		for _, pod := range detached[evict:] {
			if why := p.creationRefused(pod); why != "" {
				refusals[hosts[pod.Spec.NodeName]] = why
			}
		}
	}
	names := lo.Map(sortedByName(pods), func(pod *corev1.Pod, _ int) string { return pod.Namespace + "/" + pod.Name })
	p.wait = wait{v1alpha1.RetirementDraining, "waiting for a Ready replacement of pod " + text.Some(names, 3, ", ")}
	return refusals
}

// replicaCounts counts at the Deployment, which may be nil: a rollout moves its replicas between ReplicaSets.
func (p *planner) replicaCounts(deployment *appsv1.Deployment, attached, detached int) surge.ReplicaCounts {
	counts := surge.ReplicaCounts{Attached: attached, Detached: detached}
	if deployment == nil {
		return counts
	}
	wanted, _ := p.Owners.Replicas(deployment.UID)
	counts.Wanted, counts.Baseline, counts.MaxSurge = int(wanted), int(wanted), surge.MaxSurge(deployment)
	noted := lo.FromPtr(p.status.Batch).Workloads
	if i := indexOfWorkload(noted, deployment.UID); i >= 0 {
		counts.Baseline = max(int(noted[i].Ready-noted[i].Waived)-p.downBeforeRollback(deployment.UID), 1)
	}
	counts.Available = lo.CountBy(p.podsOfOwner(deployment.UID), func(pod *corev1.Pod) bool { return !surge.Detached(pod) && p.available(pod) })
	return counts
}

// creationRefused says why a detached pod's ReplicaSet cannot create another, as under a full ResourceQuota. It is
// empty while any replacement is starting.
func (v *view) creationRefused(pod *corev1.Pod) string {
	set, _ := v.Owners[surge.ReplicaSetOf(pod).UID].(*appsv1.ReplicaSet)
	if set == nil || !lo.EveryBy(v.podsOfOwner(v.Owners.Top(pod).UID), v.available) {
		return ""
	}
	for _, c := range set.Status.Conditions {
		if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue {
			return fmt.Sprintf("the surge of %s was refused: %s", describe(pod), c.Message)
		}
	}
	return ""
}

func (p *planner) rereadDeployment(deployment *appsv1.Deployment) {
	if deployment != nil && !slices.Contains(p.result.Reread.Deployments, deployment) {
		p.result.Reread.Deployments = append(p.result.Reread.Deployments, deployment)
	}
}

// returnPods gives the pods that the run has detached back to their ReplicaSets, apart from those that keep picks. It
// reports whether any has to stay detached because its Deployment needs it.
func (p *planner) returnPods(keep func(*corev1.Pod) bool) (needed bool) {
	detached := sortedByName(where(p.detached, func(pod *corev1.Pod) bool {
		return pod.Labels[v1alpha1.DetachedLabel] == p.Name && pod.DeletionTimestamp.IsZero() && !keep(pod)
	}))
	for _, pods := range lo.PartitionBy(detached, func(pod *corev1.Pod) types.UID { return p.Owners.Top(pod).UID }) {
		returnable := surge.Returnable(pods, p.podsOfOwner(p.Owners.Top(pods[0]).UID), p.Owners, p.APINow)
		needed = needed || len(returnable) < len(pods)
		for _, pod := range returnable {
			deployment, _ := p.Owners.Of(pod).(*appsv1.Deployment)
			p.rereadDeployment(deployment)
			p.reattaching.Insert(pod.Spec.NodeName)
			p.undo(patch(Reattach, describe(pod), pod, surge.Reattach))
		}
	}
	return needed
}
