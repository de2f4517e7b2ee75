package decommission

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	// policyName names both the chart's ValidatingAdmissionPolicy and its binding.
	policyName = "ebbtide-drain-first"
	// recheckAfter is how long an answer stands. A watch would stop the controller on a cluster that lacks the API.
	recheckAfter = 30 * time.Second
)

// Guard reports whether the admission policy is installed that keeps the garbage collector away from the NodeClaims
// of a drain-first pool. Without it, foreground deletion removes them all at once in spite of the finalizer.
type Guard struct {
	// Live reads past the cache.
	Live  client.Reader
	Clock clock.PassiveClock

	mu      sync.Mutex
	answer  metav1.Condition
	expires time.Time
}

// Condition returns the pool's DeletionGuarded condition and when to ask again, or nil if it is not drain-first.
func (g *Guard) Condition(ctx context.Context, pool *karpv1.NodePool) (*metav1.Condition, time.Time) {
	if !slices.Contains(pool.Finalizers, v1alpha1.DecommissionFinalizer) {
		return nil, time.Time{}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if now := g.Clock.Now(); !now.Before(g.expires) {
		g.answer, g.expires = g.check(ctx), now.Add(recheckAfter)
	}
	return new(g.answer), g.expires
}

func (g *Guard) check(ctx context.Context) metav1.Condition {
	key, binding := client.ObjectKey{Name: policyName}, &admissionv1.ValidatingAdmissionPolicyBinding{}
	err := g.Live.Get(ctx, key, &admissionv1.ValidatingAdmissionPolicy{})
	if err == nil {
		err = g.Live.Get(ctx, key, binding)
	}
	switch {
	case err == nil && slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny):
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: "PolicyInstalled", Message: "Deleting the NodePool drains it first, in the foreground too"}
	case err == nil || apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return metav1.Condition{Status: metav1.ConditionFalse, Reason: "ForegroundDeletionUnguarded", Message: fmt.Sprintf(
			"Foreground deletion is unguarded and would remove every node at once: install the chart's ValidatingAdmissionPolicy %s and its binding, or delete in the background",
			policyName)}
	default:
		return metav1.Condition{Status: metav1.ConditionUnknown, Reason: "PolicyUnreadable", Message: fmt.Sprintf(
			"Foreground deletion may be unguarded: reading ValidatingAdmissionPolicy %s, %s", policyName, err)}
	}
}
