package metrics

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/common/expfmt"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// exported returns the samples of these metrics, one a line.
func exported(t *testing.T, e *Exporter, names ...string) []string {
	t.Helper()
	text, err := testutil.CollectAndFormat(e, expfmt.TypeTextPlain, names...)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return lo.Filter(strings.Split(string(text), "\n"), func(line string, _ int) bool { return strings.HasPrefix(line, "ebbtide_") })
}

func TestBlockedCountsAreExactAndDryRunsCountNowhere(t *testing.T) {
	g, now := NewWithT(t), time.Unix(1800000000, 0)
	state := &v1alpha1.PoolState{ObjectMeta: metav1.ObjectMeta{Name: "dev"}}
	state.Status.CooldownUntil = new(metav1.NewTime(now.Add(90 * time.Second)))
	run := &v1alpha1.NodeRetirement{ObjectMeta: metav1.ObjectMeta{Name: "run"}, Status: v1alpha1.NodeRetirementStatus{
		Phase: v1alpha1.RetirementBlocked, Counts: v1alpha1.RetirementCounts{Blocked: 150},
		Nodes: []v1alpha1.NodeDetail{{State: v1alpha1.NodeBlocked, Blockers: []v1alpha1.Blocker{{Kind: v1alpha1.BlockerNoRoom}}}},
	}}
	dry := run.DeepCopy()
	dry.Name, dry.Spec.DryRun = "dry", true
	e := NewExporter(fake.NewClientBuilder().WithObjects(state, run, dry).Build(), clocktesting.NewFakeClock(now))
	ended := dry.DeepCopy()
	ended.Status.Phase, ended.Status.StartedAt, ended.Status.FinishedAt = v1alpha1.RetirementSucceeded, &metav1.Time{Time: now}, &metav1.Time{Time: now}
	e.observe(dry, ended)

	g.Expect(testutil.CollectAndCompare(e, strings.NewReader(`
# HELP ebbtide_nodes_blocked The selected nodes that cannot be drained, by their first blocker.
# TYPE ebbtide_nodes_blocked gauge
ebbtide_nodes_blocked{nodepool="",reason="NoRoom"} 1
ebbtide_nodes_blocked{nodepool="",reason="Unlisted"} 149
# HELP ebbtide_nodepool_cooldown_remaining_seconds The least time until the pool's next voluntary batch.
# TYPE ebbtide_nodepool_cooldown_remaining_seconds gauge
ebbtide_nodepool_cooldown_remaining_seconds{nodepool="dev"} 90
`), "ebbtide_nodes_blocked", "ebbtide_nodepool_cooldown_remaining_seconds")).To(Succeed())
	g.Expect(exported(t, e, "ebbtide_run_duration_seconds")).To(And(Not(BeEmpty()), HaveEach(HaveSuffix(" 0"))))
	g.Expect(testutil.CollectAndLint(e)).To(BeEmpty())
}

func TestDueNodesPausesAndHalts(t *testing.T) {
	g, now := NewWithT(t), time.Unix(1800000000, 0)
	ago := func(d time.Duration) *metav1.Time { return new(metav1.NewTime(now.Add(-d))) }
	idle, prod := &v1alpha1.PoolState{ObjectMeta: metav1.ObjectMeta{Name: "idle"}}, &v1alpha1.PoolState{ObjectMeta: metav1.ObjectMeta{Name: "prod"}}
	prod.Status.Due = &v1alpha1.DueNodes{Cordoned: 1, Drifted: 5, Expiring: 2, OldestSince: *ago(time.Hour)}
	prod.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionPaused, Status: metav1.ConditionTrue}}
	running := &v1alpha1.NodeRetirement{
		ObjectMeta: metav1.ObjectMeta{Name: "rollout", Labels: map[string]string{v1alpha1.OriginLabel: string(v1alpha1.OriginRollout)}},
		Spec:       v1alpha1.NodeRetirementSpec{Scope: v1alpha1.Scope{NodePoolName: "prod"}},
		Status:     v1alpha1.NodeRetirementStatus{Phase: v1alpha1.RetirementBlocked, StartedAt: ago(time.Hour)},
	}
	halted, inherited, waiting := running.DeepCopy(), running.DeepCopy(), running.DeepCopy()
	halted.Status.Health, inherited.Status.Health = &v1alpha1.RunHealth{HaltedAt: ago(time.Minute)}, &v1alpha1.RunHealth{HaltedAt: ago(2 * time.Hour)}
	waiting.Name, waiting.Labels = "manual", nil
	surging := running.DeepCopy()
	surging.Name, surging.Spec.Scope.NodePoolName = "surging", "idle"
	surging.Status.Batch = &v1alpha1.RetirementBatch{Stage: v1alpha1.BatchDraining}
	halted.Status.Batch = surging.Status.Batch
	e := NewExporter(fake.NewClientBuilder().WithObjects(idle, prod, halted, waiting, surging).Build(), clocktesting.NewFakeClock(now))
	e.observe(running, halted)
	e.observe(halted, halted)
	e.observe(running, inherited)

	g.Expect(exported(t, e, "ebbtide_nodepool_due_nodes", "ebbtide_nodepool_oldest_due_age_seconds",
		"ebbtide_nodepool_paused", "ebbtide_runs_halted", "ebbtide_runs_stuck", "ebbtide_run_halts_total")).To(ContainElements(
		`ebbtide_nodepool_due_nodes{nodepool="prod",reason="cordoned"} 1`,
		`ebbtide_nodepool_due_nodes{nodepool="prod",reason="drifted"} 5`,
		`ebbtide_nodepool_due_nodes{nodepool="prod",reason="expiring"} 2`,
		`ebbtide_nodepool_due_nodes{nodepool="idle",reason="drifted"} 0`,
		`ebbtide_nodepool_oldest_due_age_seconds{nodepool="prod"} 3600`,
		`ebbtide_nodepool_oldest_due_age_seconds{nodepool="idle"} 0`,
		`ebbtide_nodepool_paused{nodepool="prod"} 1`,
		`ebbtide_nodepool_paused{nodepool="idle"} 0`,
		`ebbtide_runs_halted{nodepool="prod",reason="rollout"} 1`,
		`ebbtide_runs_halted{nodepool="prod",reason="manual"} 0`,
		`ebbtide_runs_stuck{nodepool="idle",reason="rollout"} 1`,
		`ebbtide_runs_stuck{nodepool="prod",reason="rollout"} 0`,
		`ebbtide_runs_stuck{nodepool="prod",reason="manual"} 0`,
		`ebbtide_run_halts_total{nodepool="prod",reason="rollout"} 1`,
		`ebbtide_run_halts_total{nodepool="idle",reason="rollout"} 0`,
	))
}

func TestAConsolidationHasItsOwnReasonAndMayLapse(t *testing.T) {
	g, now := NewWithT(t), time.Unix(1800000000, 0)
	ended := func(name string, phase v1alpha1.RetirementPhase) *v1alpha1.NodeRetirement {
		return &v1alpha1.NodeRetirement{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.ConsolidationLabel: "single"}},
			Status:     v1alpha1.NodeRetirementStatus{Phase: phase, FinishedAt: &metav1.Time{Time: now}},
		}
	}
	kube := fake.NewClientBuilder().WithObjects(ended("lapsed", v1alpha1.RetirementCancelled), ended("stuck", v1alpha1.RetirementIncomplete)).Build()
	g.Expect(exported(t, NewExporter(kube, clocktesting.NewFakeClock(now)), "ebbtide_run_last_failure_age_seconds")).To(ConsistOf(
		`ebbtide_run_last_failure_age_seconds{nodepool="",outcome="Incomplete",reason="consolidation"} 0`))
}
