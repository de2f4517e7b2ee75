package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/events"

	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// followCanary keeps the canary in step with the run's settings, and takes a person's approval.
func (p *planner) followCanary() {
	status, spec := p.status, p.policy.spec
	switch {
	case status.Health == nil:
		return
	case p.guardsUnreadable():
		return // A typing mistake is no approval.
	case spec.Canary == nil:
		status.Canary = nil
		return
	}
	status.Canary = cmp.Or(status.Canary, &v1alpha1.RunCanary{Phase: v1alpha1.CanaryRunning})
	switch canary := status.Canary; canary.Phase {
	case v1alpha1.CanaryRunning:
		canary.Size = int32(scaled(spec.Canary, len(p.nodes)+int(canary.Replaced)))
	case v1alpha1.CanaryAwaitingApproval:
		if !spec.CanaryApproval || canary.AwaitingApprovalSince.Equal(p.continuedAt()) {
			p.passCanary()
		}
	case v1alpha1.CanaryPassed:
	}
}

func (v *view) continuedAt() *metav1.Time {
	return timeIn(v.run.Annotations, v1alpha1.ContinueAnnotation)
}

// judgeCanary follows a batch that has passed its soak. hosts names the nodes that run its pods.
func (p *planner) judgeCanary(hosts []string) {
	canary := p.status.Canary
	if canary == nil || canary.Phase != v1alpha1.CanaryRunning {
		return
	}
	canary.NodeClaims = lo.Slice(lo.Union(canary.NodeClaims, hosts), 0, v1alpha1.MaxNodeDetails)
	switch left := lo.SomeBy(p.nodes, (*node).waiting) || p.searchAhead(); {
	case canary.Replaced < canary.Size && left && !p.policy.laidOut:
	case p.policy.spec.CanaryApproval && left:
		canary.Phase, canary.AwaitingApprovalSince = v1alpha1.CanaryAwaitingApproval, p.timestamp()
		if canary.AwaitingApprovalSince.Equal(p.continuedAt()) {
			canary.AwaitingApprovalSince.Time = canary.AwaitingApprovalSince.Add(time.Second)
		}
	case len(canary.NodeClaims) > 0 && !p.policy.spec.CanaryApproval:
		p.passCanary()
	}
}

func (p *planner) passCanary() {
	canary := p.status.Canary
	canary.Phase, canary.AwaitingApprovalSince, p.status.BlockedSince = v1alpha1.CanaryPassed, nil, nil
	p.result.Events = append(p.result.Events, events.Event{
		InvolvedObject: p.Run, Type: corev1.EventTypeNormal, Reason: v1alpha1.ConditionCanaryPassed, Message: "The canary of " + text.Count(canary.Replaced, "node") + " has passed",
	})
}

// restartCanary begins again if the nodes that join a rollout show that the canary tried an earlier template: they were
// up to date when it ran, or none that was is left to tell.
func (p *planner) restartCanary(joined []string) {
	canary := p.status.Canary
	if canary == nil {
		return
	}
	unwitnessed := canary.Phase != v1alpha1.CanaryRunning && len(p.staying(lo.Union(canary.NodeClaims, p.status.Launched))) == 0
	if slices.ContainsFunc(p.staying(joined), func(claim *karpv1.NodeClaim) bool {
		return p.dueRule().Drifted(claim) && (unwitnessed || p.isNew(claim) || slices.Contains(canary.NodeClaims, claim.Name))
	}) {
		p.status.Canary = &v1alpha1.RunCanary{Phase: v1alpha1.CanaryRunning, Size: canary.Size}
	}
}

func (v *view) canaryPending() bool {
	return v.status.Canary != nil && v.status.Canary.Phase != v1alpha1.CanaryPassed
}

// canaryLeft is the most nodes that a batch may have for the canary's sake.
func (v *view) canaryLeft() int {
	switch canary := v.status.Canary; {
	case !v.canaryPending():
		return maxBatchNodes
	case canary.Replaced < canary.Size:
		return int(canary.Size - canary.Replaced)
	default:
		return int(canary.Size)
	}
}

func canaryGate(v *view, n *node, s step) []blocker {
	switch canary := v.status.Canary; {
	case !v.canaryPending() || n.member || v.culprit(n):
		return nil
	case canary.Phase == v1alpha1.CanaryAwaitingApproval:
		verdict := lo.Ternary(len(canary.NodeClaims) > 0, "is healthy", "moved no pod to a new node")
		return refuse(v1alpha1.BlockerRun, fmt.Sprintf("the canary %s, and awaits approval: `kubectl ebbtide continue %s`", verdict, v.Name), blocker{rests: true})
	case s == stepCordon:
		return refuse(v1alpha1.BlockerRun, "the canary has yet to pass", blocker{rests: true})
	default:
		return nil
	}
}
