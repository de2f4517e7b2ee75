package retirement

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/awslabs/operatorpkg/singleton"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/inflight"
	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func TestALargeRunStandsBackForAnotherRunsOrder(t *testing.T) {
	// A reconcile that has planned asks for the next in a second.
	const planned = time.Second
	for name, row := range map[string]struct {
		size int
		// The other order comes this long after the run's own, and this long after its last turn.
		afterOwn, afterTurn time.Duration
		want                time.Duration
	}{
		"until that is no longer new":  {largeRun + 10, orderTime, 0, orderTime},
		"but not past its next turn":   {largeRun + 10, orderTime, 2 * time.Second, 2 * time.Second},
		"but not if that turn is due":  {largeRun + 10, plan.IdlePoll, plan.IdlePoll, planned},
		"but not while its own is new": {largeRun + 10, time.Second, 0, planned},
		"and a smaller one never does": {largeRun, orderTime, 0, planned},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, run := drainingRun(t, row.size)
				c.deps.Backlog = inflight.NewLimiter(1)
				c.deps.Backlog.Set(true)
				turn := func() time.Duration {
					return lo.Must(c.Reconcile(t.Context(), requestFor(run))).RequeueAfter
				}
				turn()
				time.Sleep(row.afterOwn - row.afterTurn)
				turn()
				time.Sleep(row.afterTurn)
				c.MakeWay()
				NewWithT(t).Expect(turn()).To(Equal(row.want))
			})
		})
	}
}

func TestANewOrderPausesTheBacklogInTheMiddleOfAReconcile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		c, run := drainingRun(t, 10)
		c.deps.Backlog = inflight.NewLimiter(1)
		c.deps.Backlog.Set(true)
		duringObservation(c, func() {
			time.Sleep(time.Minute)
			g.Expect(c.deps.Backlog.PauseLeft()).To(BeZero())
			cancelled := run.DeepCopy()
			cancelled.Spec.Cancel, cancelled.Generation = true, run.Generation+1
			cacheOf(c).put(t, cancelled)
			time.Sleep(2 * ordersInterval)
			g.Expect(c.deps.Backlog.PauseLeft()).To(BeNumerically(">", 0))
		})
		g.Expect(c.Reconcile(t.Context(), requestFor(run))).To(HaveField("RequeueAfter", singleton.RequeueImmediately))
	})
}

func TestARunThatIsCancelledMakesWayForNoOrder(t *testing.T) {
	g, run := NewWithT(t), &v1alpha1.NodeRetirement{Status: v1alpha1.NodeRetirementStatus{Victims: make([]string, largeRun+1)}}
	g.Expect(makesWay(run)).To(BeTrue())
	run.Spec.Cancel = true
	g.Expect(makesWay(run)).To(BeFalse())
}

func TestALargeRunDoesNotStandBackWhileItLiftsCordons(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, ctx := NewWithT(t), t.Context()
		c, run := drainingRun(t, largeRun+10)
		c.deps.Backlog = inflight.NewLimiter(1)
		c.deps.Backlog.Set(true)
		c.MakeWay()
		r := reconciliationOf(ctx, c, run)
		r.tracked.admittedAt = time.Now()
		lo.Must(r.decide())
		g.Expect(r.standBack()).To(Equal(orderTime))

		// A cancel that has only reached the plan, and so is no new order yet.
		run.Spec.Cancel = true
		lo.Must(r.decide())
		g.Expect(r.standBack()).To(BeZero())
	})
}

func TestADecisionGivesBackIfItHaltsOrUndoes(t *testing.T) {
	doing := func(verb plan.Verb) plan.Result {
		return plan.Result{Actions: []plan.Action{plan.Patch{Op: plan.Op{Verb: verb}}}}
	}
	for name, row := range map[string]struct {
		plan.Result
		want bool
	}{
		"a halt":      {plan.Result{Status: &v1alpha1.NodeRetirementStatus{Health: &v1alpha1.RunHealth{HaltedAt: new(metav1.Now())}}}, true},
		"a sound run": {plan.Result{Status: &v1alpha1.NodeRetirementStatus{Health: &v1alpha1.RunHealth{}}}, false},
		"an uncordon": {doing(plan.Uncordon), true},
		"an unmark":   {doing(plan.Unmark), true},
		"a cordon":    {doing(plan.Cordon), false},
	} {
		NewWithT(t).Expect(decision{Result: row.Result}.givesBack()).To(Equal(row.want), name)
	}
}
