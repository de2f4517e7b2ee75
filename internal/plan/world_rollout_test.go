package plan_test

import (
	"cmp"
	"strconv"
	"time"

	opstatus "github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/due"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pause"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	// image is a label of a pool's template. With one of these two values no pod starts, or no pod of the DaemonSet.
	image                   = "test/image"
	breaksPods, breaksAgent = "breaks-pods", "breaks-agent"
	// classRevision is on a NodeClaim, and counts the changes of the NodeClass before its launch.
	classRevision = "test/class-revision"
)

// imaged edits a pool's template. The empty name is the image that it began with.
func imaged(name string) func(*karpv1.NodePool) {
	return func(pool *karpv1.NodePool) {
		pool.Spec.Template.Labels = lo.Ternary(name == "", nil, map[string]string{image: name})
	}
}

func expiring(after string) func(*karpv1.NodePool) {
	return func(pool *karpv1.NodePool) {
		pool.Spec.Template.Spec.ExpireAfter = karpv1.MustParseNillableDuration(after)
	}
}

func (w *world) setImage(pool, name string) {
	w.say("the image of %s is %q", pool, name)
	w.editPool(pool, imaged(name))
	w.markDrift()
	w.produceRuns()
}

// driftOf is Karpenter's reason for marking a NodeClaim, if it has one.
func (w *world) driftOf(claim *karpv1.NodeClaim) string {
	switch pool := pools.NameOf(claim); {
	case claim.Annotations[classRevision] == "":
		return ""
	case claim.Annotations[karpv1.NodePoolHashAnnotationKey] != w.hashes[pool]:
		return "NodePoolDrifted"
	case claim.Annotations[classRevision] != strconv.Itoa(w.classes[pool]):
		return "NodeClassDrift"
	default:
		return ""
	}
}

// markDrift is Karpenter's launch and drift controllers.
func (w *world) markDrift() {
	for _, claim := range w.Claims {
		reason, mark := w.driftOf(claim), lo.FromPtr(pools.Condition(claim, karpv1.ConditionTypeDrifted))
		if w.unmarked.Has(pools.NameOf(claim)) {
			reason = mark.Reason
		}
		if claim.DeletionTimestamp == nil && (reason != mark.Reason || !pools.Is(claim, karpv1.ConditionTypeLaunched)) {
			w.mark(claim, reason)
		}
	}
}

// mark says that the NodeClaim has launched, and why it has drifted, if there is a reason.
func (w *world) mark(claim *karpv1.NodeClaim, reason string) {
	since := cmp.Or(lo.FromPtr(pools.Condition(claim, karpv1.ConditionTypeDrifted)).LastTransitionTime, w.Stamp())
	w.Claims.Edit(claim, func(claim *karpv1.NodeClaim) {
		claim.Status.Conditions = append(lo.Reject(claim.Status.Conditions, func(c opstatus.Condition, _ int) bool {
			return c.Type == karpv1.ConditionTypeDrifted || c.Type == karpv1.ConditionTypeLaunched
		}), opstatus.Condition{Type: karpv1.ConditionTypeLaunched, Status: metav1.ConditionTrue})
		if reason != "" {
			claim.Status.Conditions = append(claim.Status.Conditions, opstatus.Condition{
				Type: karpv1.ConditionTypeDrifted, Status: metav1.ConditionTrue, Reason: reason, LastTransitionTime: since,
			})
		}
	})
}

func (w *world) Drift(claims []*karpv1.NodeClaim) plan.DriftAnswer {
	drifted, _ := lo.Find(claims, func(claim *karpv1.NodeClaim) bool { return w.driftOf(claim) != "" })
	return plan.DriftAnswer{Drifted: drifted}
}

func (w *world) wantsRollout(pool plan.Pool) bool {
	if !pool.Policy.Rollout.Enabled() || !pools.MayRollOut(pool.Verdict) || w.rollout(pool.Name) != "" {
		return false
	}
	if pools.NeedsSuccessor(pool.UID, w.Runs.All()) {
		return true
	}
	rule, runs := due.For(pool.NodePool, pool.Policy.Rollout), lo.KeyBy(w.activeRuns(), (*v1alpha1.NodeRetirement).GetName)
	return lo.SomeBy(lo.Values(w.Claims), func(claim *karpv1.NodeClaim) bool {
		return claim.DeletionTimestamp == nil && !pools.KeptFromRollout(claim, runs) && rule.Judge(claim, w.NodeOf(claim), w.Now).Due()
	})
}

// rollout names the pool's rollout, if it has one that has not ended.
func (w *world) rollout(pool string) string {
	run, _ := lo.Find(w.activeRuns(), func(run *v1alpha1.NodeRetirement) bool {
		return run.Origin() == v1alpha1.OriginRollout && run.Spec.Scope.NodePoolName == pool
	})
	return lo.FromPtr(run).Name
}

// keptRoom reports whether Karpenter keeps room for the pods of this node, which is leaving in a rollout.
func (w *world) keptRoom(node string) bool {
	run := w.Runs.Named(lo.FromPtr(w.Claims.Named(node)).Labels[v1alpha1.RetirementLabel])
	return run != nil && run.Origin() == v1alpha1.OriginRollout && w.kept[run.Name].Has("model://"+node)
}

// approve does what `kubectl ebbtide continue` does for a canary.
func (w *world) approve(run string) {
	w.say("a person approves the canary of %s", run)
	w.monitor.recordOf(run).approved = true
	w.Runs.Edit(w.Runs.Named(run), func(run *v1alpha1.NodeRetirement) {
		metav1.SetMetaDataAnnotation(&run.ObjectMeta, v1alpha1.ContinueAnnotation, text.Instant(run.Status.Canary.AwaitingApprovalSince.Time))
	})
}

func (w *world) approveAll() {
	for _, run := range w.Runs.Where((*v1alpha1.NodeRetirement).AwaitsApproval) {
		w.approve(run.Name)
	}
}

// pauseFor pauses every pool.
func (w *world) pauseFor(d time.Duration) {
	w.say("every pool is paused for %s", d)
	w.Facts.Pauses = pause.ReadAll([]*v1alpha1.DisruptionPause{{
		ObjectMeta: metav1.ObjectMeta{Name: "freeze"}, Spec: v1alpha1.DisruptionPauseSpec{Until: v1alpha1.Timestamp(text.Instant(w.Now.Add(d))), Reason: "the sale"},
	}})
}

// cordon does what `kubectl cordon` and `kubectl uncordon` do, with the taint that follows.
func (w *world) cordon(name string, on bool) {
	w.say("someone sets %s unschedulable: %v", name, on)
	w.Nodes.Edit(w.Nodes.Named(name), func(node *corev1.Node) {
		node.Spec.Unschedulable = on
		node.Spec.Taints = lo.Ternary(on, []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule, TimeAdded: new(w.Stamp())}}, nil)
	})
}
