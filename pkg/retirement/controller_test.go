package retirement

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	policyv1 "k8s.io/api/policy/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func TestWhileACordonSettlesOnlyAnOrderPromptsALook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, ctx := NewWithT(t), t.Context()
		c, run := drainingRun(t, 10)
		// The batch's one node has just been cordoned, and nothing else keeps it.
		run.Spec.Mode = v1alpha1.ModeRemove
		for _, claim := range fetch.Stored[*karpv1.NodeClaim](c.claims) {
			claim.DeletionTimestamp = nil
		}
		for _, budget := range fetch.Stored[*policyv1.PodDisruptionBudget](lo.Must(fetch.Store(ctx, cacheOf(c).cache, &policyv1.PodDisruptionBudget{}))) {
			budget.Namespace = "elsewhere"
		}
		r := reconciliationOf(ctx, c, run)
		cordoned := lo.Must(r.decide())
		cordoned.Record([]plan.Outcome{{Op: plan.Op{Verb: plan.Cordon}}}, time.Now(), time.Now())
		r.tracked.memory = cordoned.Memory
		run.Status = *lo.Must(r.decide()).Status

		looks := func() (looked bool) {
			duringObservation(c, func() { looked = true })
			g.Expect(c.Reconcile(ctx, requestFor(run))).To(HaveField("RequeueAfter", time.Until(cordoned.Memory.SettledAt())))
			time.Sleep(100 * time.Millisecond)
			return looked
		}
		g.Expect(looks()).To(BeTrue())
		g.Expect(looks()).To(BeFalse())
		run.Generation++
		run.Status = *lo.Must(r.decide()).Status
		g.Expect(looks()).To(BeTrue())
	})
}
