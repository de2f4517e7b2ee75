package plan_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func TestAPoolsRunFollowsItsSettings(t *testing.T) {
	s := newScene(t, 4)
	web := s.deploy("web", 4)
	s.addPool("successor", "1")
	s.protect(s.nodes[3], true)
	run := s.order("decommission", "true")
	s.says(run, "1 of 4")
	s.order("surge", "true")
	s.says(run, "waiting for a Ready replacement")
	s.AddClaim(s.newClaim("prod"))
	s.reaches(run, v1alpha1.RetirementBlocked)
	s.order("force-drain-after", "1m")
	s.Expect(s.reaches(run, v1alpha1.RetirementSucceeded).Counts).To(Equal(v1alpha1.RetirementCounts{Selected: 5, Gone: 5}))
	s.Expect([]int{len(s.Runs), s.available(web)}).To(Equal([]int{1, 4}))
}

func TestAPoolsRunIsNotReplacedForWhatTheAPIServerAddsToItsSpec(t *testing.T) {
	s := newScene(t, 2)
	run := s.order("override", "disabled")
	s.Runs.Edit(s.Runs.Named(run), func(run *v1alpha1.NodeRetirement) { run.Spec.NodeConstraints = &v1alpha1.NodeConstraints{} })
	s.reaches(run, v1alpha1.RetirementSucceeded)
	s.Expect(s.Runs).To(HaveLen(1))
}

func TestALookWhileACordonSettlesDoesNotPutTheDrainOff(t *testing.T) {
	s := newScene(t, 1)
	run := s.order("override", "disabled")
	for range 2 {
		s.reconcile(run)
	}
	s.Expect(s.Nodes.Named(s.nodes[0]).Spec.Unschedulable).To(BeTrue())
	s.Now = s.Now.Add(400 * time.Millisecond)
	snapshot := s.Snapshot(run, s.memories[run])
	s.Expect(plan.Decide(&snapshot, s.world).RequeueAfter).To(Equal(100 * time.Millisecond))
}

func TestARefusedActionBlocksItsNodeAndTheTimersGoOn(t *testing.T) {
	for _, verb := range []plan.Verb{plan.Cordon, plan.Detach, plan.Evict, plan.Delete} {
		t.Run(string(verb), func(t *testing.T) {
			s := newScene(t, 2)
			s.deploy("web", 2)
			s.refuse(func(op plan.Op) bool { return op.Verb == verb && op.Subject == s.nodes[0] })
			run := s.retire("prod", withSurge, timeout("30m"))
			s.until("the other node goes", func() bool { return !s.hasNode(s.nodes[1]) })
			s.Expect(s.reaches(run, v1alpha1.RetirementBlocked).Message).To(containing("could not "+string(verb), "denied the request"))
			s.reaches(run, v1alpha1.RetirementIncomplete)
			s.Expect(strings.Count(s.trace.String(), "- launch")).To(BeNumerically("<=", 2))
			s.Expect(s.marks()).To(BeEmpty())
		})
	}
}

func TestARefusedDeletionLaunchesOnce(t *testing.T) {
	s := newScene(t, 1)
	s.deploy("web", 1)
	s.refuse(func(op plan.Op) bool { return op.Verb == plan.Delete })
	s.retire("prod")
	s.wait(2 * time.Hour)
	s.Expect(strings.Count(s.trace.String(), "- launch")).To(Equal(1))
}

func TestANodeWhoseEvictionsAreStuckMakesWayAndCanBeForced(t *testing.T) {
	for name, stick := range map[string]func(*scene, *app){
		"a budget that closes":       func(s *scene, web *app) { s.budget(web, 0) },
		"a webhook that answers 429": func(s *scene, _ *app) { s.throttlesEvictions = true },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 1, gracePeriod(time.Minute))
			web := s.deploy("web", 2)
			s.budget(web, 1)
			s.nodes = append(s.nodes, s.addNodes("prod", 1)...)
			run := s.retire("prod", forcing, timeout("30m"))
			s.says(run, "1 leaving")
			stick(s, web)
			s.Expect(s.until("the empty node goes", func() bool { return !s.hasNode(s.nodes[1]) })).To(BeNumerically("<", 7*time.Minute))
			s.Expect(s.hasNode(s.nodes[0])).To(BeTrue())
			s.Expect(s.until("it is forced", func() bool { return s.left() == 0 })).To(BeNumerically("~", 30*time.Minute, 8*time.Minute))
		})
	}
}

func TestNoRunDependsOnRemovingALabelFromAReplacementsNode(t *testing.T) {
	s := newScene(t, 2)
	s.deploy("web", 6)
	s.refuse(func(op plan.Op) bool { return op.Verb == plan.HandOver && strings.HasPrefix(op.Object, "node ") })
	s.reaches(s.retire("prod"), v1alpha1.RetirementSucceeded)
	s.Expect(s.trace.String()).To(And(ContainSubstring("refused"), Not(ContainSubstring("Blocked"))))
}

func TestOnlyRunsThatEbbtideOrThePluginCreatedArePruned(t *testing.T) {
	for label, pruned := range map[string]bool{"team": false, v1alpha1.RequestLabel: true, v1alpha1.DiskMonitorLabel: true, v1alpha1.PolicyLabel: true} {
		s := newScene(t, 1)
		run := s.addRun("run", specOf("prod"), map[string]string{label: "x"})
		s.reaches(run, v1alpha1.RetirementSucceeded)
		for day := 1; day <= 8; day++ {
			s.advance(24*time.Hour - time.Minute)
			s.reconcile(run)
			s.Expect(s.Runs.Named(run) == nil).To(Equal(pruned && day == 8), "%s, day %d", label, day)
		}
	}
}

func TestABatchEndsAtAThousandWorkloadsAndLaunchesForItself(t *testing.T) {
	s := newScene(t, 2, budgeted("2"))
	for i := range 1200 {
		pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: s.nodes[i%2]}}
		pod.Name, pod.UID = strconv.Itoa(i), types.UID(strconv.Itoa(i))
		pod.OwnerReferences = []metav1.OwnerReference{{UID: "owner-" + pod.UID, Controller: new(true)}}
		s.Pods.Put(pod)
	}
	run := s.retire("prod")
	s.until("a batch", func() bool { return s.status(run).Batch != nil })
	s.Expect(s.status(run).Batch.NodeClaims).To(HaveLen(1))
	s.Expect(s.trace.String()).To(ContainSubstring(fmt.Sprintf("launch %d replacements", 600/slots)))
}

func TestASimulationThatRunsOutOfTimeHalvesTheBatch(t *testing.T) {
	for _, mode := range []v1alpha1.Mode{v1alpha1.ModeReplace, v1alpha1.ModeRemove} {
		s := newScene(t, 8, budgeted("8"))
		s.budget(s.deploy("web", 8), 1)
		s.maxSimulated = 2
		run := s.retire("prod", func(spec *v1alpha1.NodeRetirementSpec) { spec.Mode = mode })
		s.until("a drain", func() bool { return s.status(run).Counts.Leaving > 0 })
		// With no answer, a Remove takes every pod to have nowhere to go.
		s.Expect(s.status(run).Counts.Leaving).To(BeEquivalentTo(lo.Ternary(mode == v1alpha1.ModeRemove, 1, 2)))
		s.reaches(run, v1alpha1.RetirementSucceeded)
	}
}

func TestNodesThatWouldNotGetCheaperAreSkipped(t *testing.T) {
	for _, changes := range [][]func(*karpv1.NodePool){nil, {static(2)}} {
		s := newScene(t, 2, changes...)
		s.deploy("web", 6)
		s.tooDear = true
		run := s.retire("prod", forcing, func(spec *v1alpha1.NodeRetirementSpec) { spec.MinSavingsPercent = 20 })
		s.Expect(s.reaches(run, v1alpha1.RetirementIncomplete).Message).To(containing("2 skipped", "20%"))
	}
}

func TestANodeThatIsAlreadyTheCheapestIsNotBlocked(t *testing.T) {
	s := newScene(t, 1, annotated("victim-order", "name_asc"))
	s.deploy("web", 3)
	s.tooDear = true
	s.addNodes("prod", 1) // It is empty, so the run goes on to remove it.
	run := s.retire("prod", func(spec *v1alpha1.NodeRetirementSpec) { spec.MinSavingsPercent = 20 })
	cheapest := func(d v1alpha1.NodeDetail) bool {
		return lo.FirstOrEmpty(d.Blockers).Kind == v1alpha1.BlockerSavings
	}
	s.until("a node is found to be the cheapest", func() bool { return lo.SomeBy(s.status(run).Nodes, cheapest) })
	detail, _ := lo.Find(s.status(run).Nodes, cheapest)
	s.Expect(detail.State).To(Equal(v1alpha1.NodeWaiting))
	s.Expect(s.status(run).Counts.Blocked).To(BeZero())
}

func TestPlanDependsOnNoOrderAndChangesNothing(t *testing.T) {
	s := newScene(t, 4, budgeted("2"), gracePeriod(time.Minute))
	s.budget(s.deploy("web", 5), 1)
	s.budget(s.deploy("api", 3, tolerant), 2)
	run := s.retire("prod", withSurge)
	s.until("the end", func() bool {
		decide := func() string {
			snapshot := s.Snapshot(run, s.memories[run])
			objects := []any{snapshot.Run, snapshot.Nodes, snapshot.Claims, snapshot.Pods, snapshot.Budgets, snapshot.Owners}
			before := lo.Must(json.Marshal(objects))
			result := plan.Decide(&snapshot, s.world)
			s.Expect(json.Marshal(objects)).To(Equal(before))
			ops := lo.Map(result.Actions, func(a plan.Action, _ int) string { return a.Operation().String() })
			return fmt.Sprint(string(lo.Must(json.Marshal(result.Status))), ops)
		}
		s.Expect(decide()).To(Equal(decide()))
		return s.status(run).Phase.Finished()
	})
}

// BenchmarkPlan times one Plan of a run over every node. Near-linear work costs as much a node at both sizes.
func BenchmarkPlan(b *testing.B) {
	for _, size := range []int{500, 5000} {
		w := newWorld()
		w.addPool("prod", "10%")
		for range size {
			w.AddClaim(w.newClaim("prod"))
		}
		w.Tick(time.Minute)
		nodes := w.Nodes.All()
		for i := range 30 * size {
			pod, app := &corev1.Pod{Spec: corev1.PodSpec{NodeName: nodes[i%size].Name}}, fmt.Sprint("app-", i%(size/5))
			w.Identify(pod, app)
			pod.Namespace, pod.Labels, pod.OwnerReferences = "shop", map[string]string{"app": app}, []metav1.OwnerReference{{UID: types.UID(app), Controller: new(true)}}
			pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
			w.Pods.Put(pod)
		}
		for i := range size / 5 {
			w.Budgets.Put(&policyv1.PodDisruptionBudget{
				ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("app-", i)}, Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: int32(i % 50)},
				Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": fmt.Sprint("app-", i)}}},
			})
		}
		run := w.retire("prod")
		w.unsynced = true
		w.reconcile(run)
		w.reconcile(run)
		snapshot := w.Snapshot(run, w.memories[run])
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			for b.Loop() {
				plan.Plan(snapshot)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "µs/node")
		})
	}
}

func TestARunNamesTheTaintThatAReplacementKeeps(t *testing.T) {
	s := newScene(t, 1, annotated("timezone", "Asia/Tokyo"))
	s.deploy("web", 1)
	s.bootTime = time.Hour
	run := s.retire("prod")
	s.says(run, "to initialize")
	s.Claims.Edit(s.Claims.Named(s.status(run).Launched[0]), func(claim *karpv1.NodeClaim) {
		claim.StatusConditions().SetUnknownWithReason(karpv1.ConditionTypeInitialized, "StartupTaintsExist", `StartupTaint "cni:NoSchedule" still exists`)
	})
	s.says(run, `to initialize (StartupTaint "cni:NoSchedule"`)
	s.says(run, `within 20m0s (StartupTaint "cni:NoSchedule" still exists); trying again at Mon 2027-01-04 21:`)
}

func TestABudgetThatKarpenterCannotReadBlocksEveryReason(t *testing.T) {
	s := newScene(t, 1, func(pool *karpv1.NodePool) {
		pool.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: "1", Schedule: new("0 0 * * sat-sun"), Reasons: []karpv1.DisruptionReason{karpv1.DisruptionReasonEmpty}}}
	})
	s.Expect(s.reaches(s.retire("prod"), v1alpha1.RetirementBlocked).Message).To(ContainSubstring("allows 0 nodes"))
}
