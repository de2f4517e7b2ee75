package plan_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// newDearScene has four nodes at $1 with a pod each, and a budget of two. A new node costs $0.25.
func newDearScene(t *testing.T, changes ...func(*karpv1.NodePool)) (*scene, *app) {
	s := newScene(t, 4, append([]func(*karpv1.NodePool){budgeted("2")}, changes...)...)
	return s, s.deploy("web", 4)
}

func (s *scene) batchOf(run string) v1alpha1.RetirementBatch { return lo.FromPtr(s.status(run).Batch) }

// boots waits until a batch has launched, and returns one of its nodes.
func (s *scene) boots(run string) string {
	s.until("a launch", func() bool { return s.batchOf(run).Launches > 0 })
	return s.batchOf(run).NodeClaims[0]
}

func TestAnOptimizationDoesWhatItsDryRunSaidAndASecondNothing(t *testing.T) {
	s, _ := newDearScene(t)
	planned := s.dryRun(specOf("prod", optimizing), nil)
	s.Expect(planned.Optimization).To(And(HaveField("Now", "4.0000"), HaveField("Proposed", "0.5000")))
	s.Expect(planned.Plan).To(And(HaveField("BatchCount", BeEquivalentTo(2)), HaveField("Notes", ConsistOf(containing("Steering is off")))))

	result := s.reaches(s.retire("prod", optimizing), v1alpha1.RetirementSucceeded)
	s.Expect(result.Optimization.Result).To(Equal("0.5000"))
	s.Expect(s.Claims).To(HaveLen(2))
	s.Expect(s.marks()).To(BeEmpty())

	again := s.reaches(s.retire("prod", optimizing), v1alpha1.RetirementSucceeded)
	s.Expect(again.Message).To(containing("no cheaper fleet", "within the last hour"))
}

func TestABatchThatCannotLeaveWholeDoesNotLeave(t *testing.T) {
	for name, happen := range map[string]func(s *scene, node string){
		"a node is protected":       func(s *scene, node string) { s.protect(node, true) },
		"the cloud has no capacity": func(s *scene, _ string) { s.noCapacity = true },
		"the pool is held":          func(s *scene, _ string) { s.editPool("prod", annotated("override", "held")) },
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := newDearScene(t)
			run := s.retire("prod", optimizing)
			happen(s, s.boots(run))
			s.until("the batch is given up", func() bool { return s.status(run).Batch == nil && len(s.Claims) == 4 })
			s.Expect(s.left()).To(Equal(4))
		})
	}
}

func TestAnOptimizationPlansAgainAroundAProtectedNode(t *testing.T) {
	s, _ := newDearScene(t)
	run := s.retire("prod", optimizing)
	s.boots(run)
	s.protect(s.nodes[3], true)
	result := s.reaches(run, v1alpha1.RetirementSucceeded)
	s.Expect(s.left()).To(Equal(1))
	s.Expect(result.Cost).To(And(HaveField("Before", "3.0000"), HaveField("After", "0.5000")))
	s.Expect(result.Optimization.Result).To(Equal("1.5000"))
	s.Expect(result.LeftOut).To(ConsistOf(HaveField("Reason", containing("do-not-disrupt"))))
	s.Expect(s.marks()).To(BeEmpty())
}

func TestAnOptimizationTakesOnANodeThatBecomesFree(t *testing.T) {
	s, _ := newDearScene(t)
	s.protect(s.nodes[3], true)
	run := s.retire("prod", optimizing)
	s.boots(run)
	s.Expect(s.status(run).LeftOut).To(ConsistOf(HaveField("Reason", containing("do-not-disrupt"))))
	s.protect(s.nodes[3], false)
	s.Expect(s.reaches(run, v1alpha1.RetirementSucceeded)).To(And(HaveField("Cost.Before", "4.0000"), HaveField("LeftOut", BeEmpty())))
	s.Expect(s.left()).To(BeZero())
}

func TestACancelledOptimizationLeavesNoDearerFleet(t *testing.T) {
	for name, c := range map[string]struct {
		pool  func(*karpv1.NodePool)
		surge bool
	}{
		"Karpenter drains": {budgeted("2"), false},
		"the run evicts":   {gracePeriod(time.Hour), false},
		"a surge":          {budgeted("2"), true},
	} {
		t.Run(name, func(t *testing.T) {
			for steps := range 30 {
				s := newScene(t, 4, budgeted("2"), c.pool)
				web := s.deploy("web", 6, marked(startsIn, "10s"))
				s.budget(web, 1)
				s.wait(time.Minute)
				run := s.retire("prod", optimizing, func(spec *v1alpha1.NodeRetirementSpec) { spec.Surge = c.surge })
				for range steps {
					s.step(tick)
				}
				batch := s.batchOf(run).NodeClaims
				spared := lo.Without(lo.Filter(s.nodes, func(name string, _ int) bool { return s.hasNode(name) }), batch...)
				s.cancel(run)
				s.wait(4 * time.Minute)
				s.Expect(s.hourly()).To(BeNumerically("<=", 4), "after %d steps", steps)
				s.Expect(spared).To(Or(BeEmpty(), HaveEach(Satisfy(s.hasNode))), "after %d steps", steps)
				s.Expect([]int{len(s.activeRuns()), len(s.marks()), s.available(web)}).To(Equal([]int{0, 0, 6}), "after %d steps", steps)
			}
		})
	}
}

func TestAnEvictionInTheFirstSecondOfADrainCommitsTheBatch(t *testing.T) {
	s := newScene(t, 1, gracePeriod(time.Hour))
	s.budget(s.deploy("web", 2, marked(startsIn, "10s")), 1)
	s.wait(time.Minute)
	run := s.retire("prod", optimizing)
	s.says(run, "preparing a batch")
	s.step(0)
	s.Expect(s.trace.String()).To(containing("evict pod"))
	s.cancel(run)
	s.step(0)
	s.Expect(s.reaches(run, v1alpha1.RetirementCancelled).Counts.Skipped).To(BeZero())
}

func (s *scene) hourly() float64 { return lo.Sum(lo.Values(s.Prices(s.Claims.All()))) }

func TestACancelFinishesABatchOnlyWhileItCan(t *testing.T) {
	for name, c := range map[string]struct {
		happen func(s *scene, run string)
		within time.Duration
	}{
		"a new pod never starts": {func(*scene, string) {}, 6 * time.Minute},
		"the pool is paused":     {func(s *scene, _ string) { s.pauseFor(time.Hour) }, 4 * tick},
		"the run is deleted":     {func(s *scene, run string) { s.Runs.Remove(s.Runs.Named(run)) }, 4 * tick},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 1)
			quick, slow := s.deploy("quick", 1), s.deploy("slow", 1)
			marked(neverStarts, "true")(s.Controllers["slow-v1"].Template)
			run := s.retire("prod", optimizing, withSurge)
			s.until("one has moved", func() bool { return strings.Contains(s.trace.String(), "evict pod shop/quick") })
			s.cancel(run)
			s.says(run, "cancelled, and finishing the batch")
			s.restart()
			c.happen(s, run)
			s.Expect(s.until("the end", func() bool { return len(s.marks())+len(s.activeRuns()) == 0 })).To(BeNumerically("<=", c.within))
			s.Expect([]int{s.left(), s.available(quick), s.available(slow)}).To(Equal([]int{1, 1, 1}))
		})
	}
}

func TestACancelFinishesABatchThatHasLostItsLayoutButLaunchesNothing(t *testing.T) {
	for name, c := range map[string]struct{ landing, left int }{"with room": {0, 0}, "with none": {slots - 1, 1}} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 1, gracePeriod(time.Hour))
			s.budget(s.deploy("web", 2, marked(startsIn, "20s")), 1)
			s.wait(time.Minute)
			run := s.retire("prod", optimizing)
			s.until("an eviction", func() bool { return strings.Contains(s.trace.String(), "evict pod") })
			s.deploy("other", c.landing)
			s.Runs.Edit(s.Runs.Named(run), func(run *v1alpha1.NodeRetirement) { run.Status.Batch.Layout = nil })
			s.cancel(run)
			s.reaches(run, v1alpha1.RetirementCancelled)
			s.Expect(strings.Count(s.trace.String(), "- launch")).To(Equal(1))
			s.wait(time.Minute)
			s.Expect(s.left()).To(Equal(c.left))
		})
	}
}

func TestACancelTakesBackANewNodeOnWhichAnotherPodHasLanded(t *testing.T) {
	for name, c := range map[string]struct {
		pod   func(*corev1.Pod)
		pods  int
		surge bool
		nodes int
	}{
		"that fits on the old one":           {marked(startsIn, "1s"), 1, false, 1},
		"unless it needs the room":           {marked(startsIn, "1s"), slots, false, 2},
		"unless it is protected":             {marked(karpv1.DoNotDisruptAnnotationKey, "true"), 1, false, 2},
		"unless it has opted out":            {marked(v1alpha1.RebalanceableKey, "false"), 1, false, 2},
		"with surge, if it is not Ready":     {marked(startsIn, "50s"), 1, true, 1},
		"with surge, unless it serves alone": {marked(startsIn, "1s"), 1, true, 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 1)
			s.deploy("web", 1)
			run := s.retire("prod", optimizing, func(spec *v1alpha1.NodeRetirementSpec) { spec.Surge = c.surge })
			s.boots(run)
			s.advance(s.bootTime)
			other := s.deploy("other", 0, c.pod)
			s.scale(other, c.pods)
			for range 3 {
				s.advance(tick)
			}
			s.Expect(s.PodsOn(s.nodes[0])).To(HaveLen(1))
			s.cancel(run)
			s.reaches(run, v1alpha1.RetirementCancelled)
			s.wait(time.Minute)
			s.Expect([]int{len(s.Claims), s.left(), s.available(other), len(s.marks())}).To(Equal([]int{c.nodes, 1, c.pods, 0}))
		})
	}
}

func TestARestartRepeatsNoLaunchOfAnOptimization(t *testing.T) {
	for steps := range 14 {
		s, _ := newDearScene(t)
		run := s.retire("prod", optimizing)
		for range steps {
			s.step(tick)
		}
		s.restart()
		s.Expect(s.reaches(run, v1alpha1.RetirementSucceeded).Launched).To(HaveLen(2), "after %d steps", steps)
		s.Expect(s.Claims).To(HaveLen(2))
	}
}

func TestAnOptimizationWaitsForItsGates(t *testing.T) {
	for says, c := range map[string]struct{ closes, opens func(*karpv1.NodePool) }{
		"outside the consolidation-window": {annotated("consolidation-window", "SAT 01:00-02:00"), annotated("consolidation-window", "")},
		"the disruption budget": {func(pool *karpv1.NodePool) {
			pool.Spec.Disruption.Budgets = append(pool.Spec.Disruption.Budgets, karpv1.Budget{Nodes: "0", Reasons: []karpv1.DisruptionReason{karpv1.DisruptionReasonUnderutilized}})
		}, budgeted("2")},
	} {
		t.Run(says, func(t *testing.T) {
			s, _ := newDearScene(t, c.closes)
			run := s.retire("prod", optimizing)
			s.wait(time.Hour)
			s.Expect(s.status(run).Message).To(containing(says))
			s.Expect([]int{len(s.Claims), s.left(), s.cordoned()}).To(Equal([]int{4, 4, 0}))
			s.editPool("prod", c.opens)
			s.reaches(run, v1alpha1.RetirementSucceeded)
			s.Expect(s.left()).To(BeZero())
		})
	}
}

func TestAnOptimizationKeepsToACooldownAndToABudgetThatShrinks(t *testing.T) {
	s, _ := newDearScene(t, annotated("disruption-cooldown", "10m"))
	run := s.retire("prod", optimizing)
	s.until("the first batch", func() bool { return s.left() == 2 })
	s.editPool("prod", budgeted("1"))
	s.Expect(s.until("the next", func() bool { return s.left() < 2 })).To(BeNumerically(">", 10*time.Minute))
	s.Expect(s.left()).To(Equal(1))
	s.reaches(run, v1alpha1.RetirementSucceeded)
}

func TestAnOptimizationHaltsAtItsCanary(t *testing.T) {
	s, web := newDearScene(t)
	s.useImage(badImage)
	run := s.retire("prod", optimizing, func(spec *v1alpha1.NodeRetirementSpec) { spec.Canary = new(intstr.FromInt32(1)) })
	s.halts(run)
	s.wait(time.Hour)
	s.Expect([]int{s.left(), s.available(web)}).To(Equal([]int{3, 3}))
}

func TestAnOptimizationKeepsToMaxNodes(t *testing.T) {
	s, _ := newDearScene(t)
	s.reaches(s.retire("prod", optimizing, func(spec *v1alpha1.NodeRetirementSpec) { spec.NodeConstraints = &v1alpha1.NodeConstraints{MaxNodes: 3} }), v1alpha1.RetirementSucceeded)
	s.Expect(s.left()).To(Equal(1))
}

func TestAStepThatTheSchedulerRefusesIsNotTriedForEver(t *testing.T) {
	s, _ := newDearScene(t)
	s.deploy("tied", 1, pinned(s.nodes[0]))
	result := s.reaches(s.retire("prod", optimizing), v1alpha1.RetirementIncomplete)
	s.Expect(result.Nodes).To(ConsistOf(And(HaveField("NodeClaim", s.nodes[0]), HaveField("State", v1alpha1.NodeSkipped))))
	s.Expect(s.left()).To(Equal(1))
}

func TestAConsolidationCostsASingleReplicaNothing(t *testing.T) {
	s := newScene(t, 1)
	web := s.deploy("web", 1, marked(v1alpha1.RebalanceableKey, "false"))
	run := s.consolidate(s.nodes...)
	s.Expect(s.fewest(run, web)).To(Equal(1))
	s.Expect(s.status(run)).To(And(HaveField("Phase", v1alpha1.RetirementSucceeded), HaveField("Cost.After", "0.2500")))

	s.wait(time.Hour)
	s.memories[run] = plan.Memory{}
	s.wait(tick)
	s.Expect(s.Runs).To(BeEmpty())
}

func TestAConsolidationThatNoLongerHoldsIsCancelled(t *testing.T) {
	for says, happen := range map[string]func(s *scene, run string){
		"no longer save enough":  func(s *scene, _ string) { s.tooDear = true },
		"do-not-disrupt":         func(s *scene, _ string) { s.protect(s.nodes[0], true) },
		"was deleted before":     func(s *scene, _ string) { s.noCapacity = true },
		"not a list of launches": func(s *scene, run string) { s.Runs.Named(run).Annotations[v1alpha1.LaunchesAnnotation] = "{" },
	} {
		t.Run(says, func(t *testing.T) {
			s := newScene(t, 1)
			s.deploy("web", 1)
			run := s.consolidate(s.nodes...)
			happen(s, run)
			s.Expect(s.reaches(run, v1alpha1.RetirementCancelled).Message).To(containing(says))
			s.Expect([]int{len(s.Claims), s.left(), s.cordoned()}).To(Equal([]int{1, 1, 0}))
		})
	}
}

func TestABatchSurgesOnAfterItsFirstNodeHasGone(t *testing.T) {
	s := newScene(t, 2, budgeted("2"))
	s.deploy("web", 6, marked(startsIn, "40s"))
	run := s.retire("prod", optimizing, withSurge, func(spec *v1alpha1.NodeRetirementSpec) { spec.MinSavingsPercent = 70 })
	s.Expect(s.reaches(run, v1alpha1.RetirementSucceeded).Optimization).To(And(HaveField("Searches", BeEquivalentTo(2)), HaveField("Result", "0.5000")))
}

func TestAProtectionThatOnlyTheLastLookSeesKeepsTheWholeBatch(t *testing.T) {
	s, _ := newDearScene(t)
	run := s.retire("prod", optimizing)
	member := s.boots(run)
	s.says(run, "preparing a batch")
	s.meanwhile = func() { s.protect(member, true) }
	s.until("the batch is given up", func() bool { return s.status(run).Batch == nil })
	s.Expect(s.left()).To(Equal(4))
}

func TestAnEmptyNodeIsNoCanary(t *testing.T) {
	s := newScene(t, 5, budgeted("4"))
	s.Nodes.Edit(s.Nodes.Named(s.nodes[0]), func(node *corev1.Node) { node.Spec.Unschedulable = true })
	web := s.deploy("web", 4)
	s.useImage(badImage)
	s.halts(s.retire("prod", optimizing, func(spec *v1alpha1.NodeRetirementSpec) { spec.Canary = new(intstr.FromInt32(1)) }))
	s.Expect(s.available(web)).To(Equal(3))
}

func TestAPoolWhoseBudgetIsUsedUpHoldsNoOtherBack(t *testing.T) {
	s, _ := newDearScene(t, budgeted("1"))
	s.addPool("second", "1")
	other := s.addNodes("second", 1)[0]
	s.Facts.Disrupting = sets.New(s.Claims.Named(s.nodes[0]).Status.ProviderID)
	s.addRun("run", specOf("", optimizing), nil)
	s.until("the other pool's node goes", func() bool { return !s.hasNode(other) })
}

func TestASearchThatFailsEndsTheRun(t *testing.T) {
	s, _ := newDearScene(t)
	run := s.retire("prod", optimizing)
	s.boots(run)
	s.searchFails = true
	s.Expect(s.reaches(run, v1alpha1.RetirementFailed).Message).To(containing("the search broke"))
	s.Expect(s.reaches(s.retire("prod", optimizing), v1alpha1.RetirementFailed).Message).To(containing("the search broke"))
}
