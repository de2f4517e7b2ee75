package plan_test

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// newRolloutScene is newScene with rollouts on.
func newRolloutScene(t *testing.T, nodes int, changes ...func(*karpv1.NodePool)) *scene {
	return newScene(t, nodes, append(changes, annotated("rollout", "true"))...)
}

// update gives prod a new image, and returns its rollout.
func (s *scene) update(name string) string {
	s.monitor.reimaged = s.rollout("prod") != ""
	s.until("the trace begins", func() bool { return true })
	s.setImage("prod", name)
	return s.rollout("prod")
}

// images counts prod's nodes by their image.
func (s *scene) images() map[string]int {
	return lo.CountValuesBy(s.Claims.Where(func(claim *karpv1.NodeClaim) bool { return pools.NameOf(claim) == "prod" }),
		func(claim *karpv1.NodeClaim) string { return claim.Labels[image] })
}

func (s *scene) leaving() int {
	return len(s.Claims.Where(func(claim *karpv1.NodeClaim) bool { return claim.DeletionTimestamp != nil }))
}

func TestTheNextBatchBootsAheadOnlyWhenNothingIsInTheWay(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*karpv1.NodePool)
		ahead  bool
	}{
		"nothing":                  {limited(0), true},
		"a static pool":            {static(4), true},
		"limits with room for it":  {limited(6), true},
		"limits for one batch":     {limited(4), false},
		"a cooldown":               {annotated("disruption-cooldown", "1m"), false},
		"a soak":                   {annotated("soak", "1m"), false},
		"a check hook":             {annotated("check-hook", "probe"), false},
		"a canary of all but one":  {annotated("canary", "3"), false},
		"a canary that has passed": {annotated("canary", "1"), true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRolloutScene(t, 4, c.change)
			s.bootTime = 4 * tick
			s.deploy("web", 12, marked(startsIn, "12s"))
			run, ahead, most := s.update("v2"), false, 0
			s.until("the end", func() bool {
				ahead, most = ahead || s.status(run).NextBatch != nil, max(most, len(s.Claims))
				return s.status(run).Phase.Finished()
			})
			s.Expect(ahead).To(Equal(c.ahead))
			s.Expect(most).To(Equal(lo.Ternary(c.ahead, 6, 5)))
			s.Expect(s.images()).To(Equal(map[string]int{"v2": 4}))
		})
	}
}

func TestReplacementsThatBootedAheadGoIfTheirBatchCannotStart(t *testing.T) {
	for name, hold := range map[string]func(*scene){
		"a pause":          func(s *scene) { s.pauseFor(time.Hour) },
		"a closed window":  func(s *scene) { s.editPool("prod", annotated("drift-window", "SAT")) },
		"a budget of zero": func(s *scene) { s.editPool("prod", budgeted("0")) },
		"a pause and a cancel": func(s *scene) {
			s.pauseFor(time.Hour)
			s.cancel(s.rollout("prod"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRolloutScene(t, 3)
			s.bootTime = 6 * tick
			web := s.deploy("web", 9)
			run := s.update("v2")
			s.until("the next batch", func() bool { return s.status(run).NextBatch != nil })
			hold(s)
			s.wait(time.Minute)
			s.Expect(s.images()).To(Equal(map[string]int{"": 2, "v2": 1}))
			s.Expect(s.available(web)).To(Equal(9))
		})
	}
}

func TestARolloutObeysTheBudgetsOfDrift(t *testing.T) {
	drift, empty := []karpv1.DisruptionReason{karpv1.DisruptionReasonDrifted}, []karpv1.DisruptionReason{karpv1.DisruptionReasonEmpty}
	for name, c := range map[string]struct {
		budgets   []karpv1.Budget
		batchSize string
		want      int
	}{
		"by reason":                 {budgets: []karpv1.Budget{{Nodes: "4"}, {Nodes: "2", Reasons: drift}}, want: 2},
		"not another reason's":      {budgets: []karpv1.Budget{{Nodes: "3"}, {Nodes: "0", Reasons: empty}}, want: 3},
		"zero":                      {budgets: []karpv1.Budget{{Nodes: "3"}, {Nodes: "0", Reasons: drift}}},
		"zero on a schedule":        {budgets: []karpv1.Budget{{Nodes: "0", Schedule: new("0 11 * * *"), Duration: &metav1.Duration{Duration: 2 * time.Hour}}}},
		"batch-size lowers it":      {budgets: []karpv1.Budget{{Nodes: "3"}}, batchSize: "1", want: 1},
		"batch-size does not raise": {budgets: []karpv1.Budget{{Nodes: "2"}}, batchSize: "100%", want: 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRolloutScene(t, 6, annotated("batch-size", c.batchSize), func(pool *karpv1.NodePool) { pool.Spec.Disruption.Budgets = c.budgets })
			s.deploy("web", 12)
			s.update("v2")
			most, end := 0, s.Now.Add(5*time.Minute)
			s.until("time passes", func() bool { most = max(most, s.leaving()); return s.Now.After(end) })
			s.Expect(most).To(Equal(c.want))
			s.Expect(s.cordoned()).To(BeZero())
		})
	}
}

func TestANewRolloutWaitsForKarpenterToMarkThePool(t *testing.T) {
	for name, c := range map[string]struct {
		nodes, marked int
		wait          time.Duration
	}{
		"until it has marked every node": {10, 10, 9 * time.Second},
		"until it marks no more":         {20, 10, 12 * time.Second},
		"for half a minute at most":      {60, 60, 30 * time.Second},
		"or longer in a large pool":      {800, 60, 40 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRolloutScene(t, c.nodes)
			s.unmarked.Insert("prod")
			s.setImage("prod", "v2")
			began, unmarked := s.Now, s.Claims.All()[:c.marked]
			for s.rollout("prod") == "" || s.status(s.rollout("prod")).Batch == nil {
				s.Expect(s.Now.Sub(began)).To(BeNumerically("<", time.Minute))
				if len(unmarked) > 0 {
					s.mark(s.Claims.Named(unmarked[0].Name), "NodePoolDrifted")
					unmarked = unmarked[1:]
				}
				s.step(time.Second)
			}
			s.Expect(s.status(s.rollout("prod")).Batch.StartedAt.Sub(began)).To(BeNumerically("~", c.wait, time.Second))
		})
	}
}

func TestALaterNodeWaitsBehindNoBlockedOne(t *testing.T) {
	s := newScene(t, 1, expiring("3h"), annotated("replace-before-expiry", "2h"), gracePeriod(time.Minute))
	s.protect(s.nodes[0], true)
	s.wait(30 * time.Minute)
	later := s.addNodes("prod", 1)[0]
	s.deploy("web", 2, marked(v1alpha1.RebalanceableKey, "false"))
	s.Expect(s.rollout("prod")).To(BeEmpty())
	s.wait(45 * time.Minute)
	run := s.rollout("prod")
	s.Expect(s.status(run).Victims).To(Equal(s.nodes))
	s.Expect(s.status(run).Phase).To(Equal(v1alpha1.RetirementBlocked))
	s.wait(20 * time.Minute)
	s.Expect(s.hasNode(later)).To(BeFalse())
	s.Expect(s.left()).To(Equal(1), "terminationGracePeriod forces nothing")
	s.editPool("prod", annotated("force-drain-after", "1m"))
	s.reaches(run, v1alpha1.RetirementSucceeded)
}

func TestACordonedNodeIsDueUntilItIsUncordoned(t *testing.T) {
	s := newScene(t, 2, annotated("replace-cordoned-after", "10m"), annotated("drift-window", "SAT"))
	s.deploy("web", 4)
	s.protect(s.nodes[0], true)
	s.cordon(s.nodes[0], true)
	s.cordon(s.nodes[1], true)
	s.Expect(s.until("a rollout", func() bool { return s.rollout("prod") != "" })).To(Equal(10 * time.Minute))
	run := s.rollout("prod")
	s.says(run, "1 of 2 nodes gone")
	s.cordon(s.nodes[0], false)
	s.Expect(s.reaches(run, v1alpha1.RetirementSucceeded).Counts).To(Equal(v1alpha1.RetirementCounts{Selected: 1, Gone: 1}))
	s.Expect(s.marks()).To(BeEmpty())
}

func TestAWindowHoldsBusyNodesAndLetsADrainFinish(t *testing.T) {
	s := newRolloutScene(t, 3, annotated("drift-window", "13:00-13:01"), annotated("timezone", "Europe/London"))
	s.budget(s.deploy("web", 9, marked(startsIn, "30s"), tolerant), 3)
	empty := s.addNodes("prod", 1)[0]
	run := s.update("v2")
	s.wait(5 * time.Minute)
	s.Expect(s.hasNode(empty)).To(BeFalse())
	s.Expect(s.status(run)).To(And(HaveField("Phase", v1alpha1.RetirementCoolingDown), HaveField("WaitingUntil.Time", BeTemporally("==", epoch.Add(time.Hour)))))
	s.Expect(s.cordoned()).To(BeZero())
	s.until("a drain", func() bool { return lo.FromPtr(s.status(run).Batch).Stage == v1alpha1.BatchDraining })
	s.editPool("prod", annotated("drift-window", "SAT"))
	s.wait(10 * time.Minute)
	s.Expect(s.left()).To(Equal(2))
	s.Expect(s.cordoned()).To(BeZero())
}

func TestAPauseHoldsARolloutUntilItLapses(t *testing.T) {
	s := newRolloutScene(t, 2)
	s.deploy("web", 4)
	s.pauseFor(time.Hour)
	run := s.update("v2")
	s.wait(time.Minute)
	s.Expect(s.status(run).Message).To(containing("DisruptionPause freeze", "the sale"))
	s.Expect(s.status(run).WaitingUntil).NotTo(BeNil())
	s.Expect(s.cordoned()).To(BeZero())

	s.reaches(s.retire("prod", func(spec *v1alpha1.NodeRetirementSpec) {
		spec.IgnorePause, spec.Scope.NodeNames, spec.Scope.Drifted = true, s.nodes[:1], true
	}), v1alpha1.RetirementSucceeded)
	s.Expect(s.left()).To(Equal(1))
	s.Expect(s.status(run).Victims).To(Equal(s.nodes[1:]))
	s.Expect(s.until("the end", func() bool { return s.status(run).Phase.Finished() })).To(BeNumerically(">", 55*time.Minute))
}

func TestRolloutAfter(t *testing.T) {
	build := func(t *testing.T) *scene {
		s := newRolloutScene(t, 1, annotated("rollout-after", "staging"))
		s.addPool("staging", "1", annotated("rollout", "true"), annotated("soak", "10m"), static(1))
		s.addNodes("staging", 1)
		s.deploy("web", 4)
		return s
	}
	t.Run("a shared NodeClass that drifts prod first", func(t *testing.T) {
		s := build(t)
		s.classes["prod"], s.classes["staging"] = 1, 1
		s.unmarked.Insert("staging")
		s.wait(5 * time.Minute)
		s.Expect(s.status(s.rollout("prod")).Message).To(containing("NodePool staging", "has drifted"))
		s.Expect(s.Claims).To(HaveLen(2))
		s.unmarked.Clear()
		s.says(s.rollout("prod"), "last batch has yet to pass")
		s.Expect(s.until("prod's turn", func() bool { return s.left() == 0 })).To(BeNumerically(">", 10*time.Minute))
	})
	t.Run("a template that is applied to prod first", func(t *testing.T) {
		s := build(t)
		run := s.update(breaksPods)
		s.wait(2 * tick)
		s.setImage("staging", breaksPods)
		s.halts(s.rollout("staging"))
		s.wait(time.Hour)
		s.Expect(s.status(run).Message).To(containing("NodePool staging", "is halted"))
		s.Expect(s.images()).To(Equal(map[string]int{"": 1}))
	})
	for name, c := range map[string]struct {
		nodes   int
		attempt func(s *scene, run string)
	}{
		"a disable of a pool that has halted":                {2, func(s *scene, _ string) { s.editPool("staging", annotated("override", "disabled")) }},
		"a cancel of a run that has halted on its last node": {1, (*scene).cancel},
	} {
		t.Run(name, func(t *testing.T) {
			s := build(t)
			s.editPool("staging", annotated("check-hook", "probe"), static(c.nodes))
			s.addNodes("staging", c.nodes-1)
			s.hooksFail = true
			s.setImage("staging", "v2")
			run := s.update("v2")
			s.halts(s.rollout("staging"))
			c.attempt(s, s.rollout("staging"))
			s.wait(time.Hour)
			s.Expect(s.status(run).Message).To(containing("NodePool staging", "is halted"))
			s.Expect(s.left()).To(Equal(1))
		})
	}
	for _, after := range []string{"prod", "nowhere"} {
		t.Run("staging after "+after, func(t *testing.T) {
			s := build(t)
			s.editPool("staging", annotated("rollout-after", after))
			s.setImage("staging", "v2")
			s.wait(time.Hour)
			s.Expect(s.status(s.rollout("staging")).Message).To(ContainSubstring("invalid rollout-after"))
		})
	}
}

func TestARolloutTakesItsTurnWithConsolidation(t *testing.T) {
	for name, c := range map[string]struct {
		consolidateAfter, exempt string
		want                     time.Duration
	}{
		"a pool that consolidates": {"0s", "", 11 * time.Minute},
		"one that never does":      {"Never", "", 10 * time.Minute},
		"drift is exempt":          {"0s", "Drifted", 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRolloutScene(t, 2, annotated("disruption-cooldown", "10m"), annotated("cooldown-exempt", c.exempt), func(pool *karpv1.NodePool) {
				pool.Spec.Disruption.ConsolidateAfter = karpv1.MustParseNillableDuration(c.consolidateAfter)
			})
			s.deploy("web", 6)
			run := s.update("v2")
			s.until("a node goes", func() bool { return s.left() == 1 })
			s.Expect(s.until("the next batch", func() bool {
				return slices.Contains(lo.FromPtr(s.status(run).Batch).NodeClaims, s.nodes[1])
			})).To(BeNumerically("~", c.want, 4*tick))
		})
	}
}

func TestARolloutNeverGivesUp(t *testing.T) {
	s := newRolloutScene(t, 1)
	s.deploy("web", 1)
	s.noCapacity = true
	run := s.update("v2")
	s.wait(time.Hour)
	s.Expect(s.status(run).FailedBatches).To(BeNumerically("~", 15, 5))
	s.noCapacity = false
	s.reaches(run, v1alpha1.RetirementSucceeded)
}

func TestALongRolloutForgetsTheNamesOfNodesThatAreGone(t *testing.T) {
	s := newRolloutScene(t, 1, budgeted("0"))
	run := s.update("v2")
	s.wait(time.Minute)
	s.Runs.Edit(s.Runs.Named(run), func(run *v1alpha1.NodeRetirement) {
		run.Status.Victims = append(lo.Times(1500, strconv.Itoa), run.Status.Victims...)
		run.Status.Counts.Selected += 1500
	})
	s.wait(time.Minute)
	s.Expect(s.status(run).Victims).To(HaveLen(1001))
	s.Expect(s.status(run).Counts).To(Equal(v1alpha1.RetirementCounts{Selected: 1501, Gone: 1500, Blocked: 1}))
}

func TestAStaticPoolKeepsABusyNodeThatBootedAheadThroughAPause(t *testing.T) {
	s := newRolloutScene(t, 3, static(3))
	s.budget(s.deploy("web", 9, marked(startsIn, "30s")), 1)
	run := s.update("v2")
	s.until("pods reach the next batch's node", func() bool {
		launched := s.status(run).Launched
		return len(launched) == 2 && len(s.PodsOn(launched[1])) > 0
	})
	s.Expect(s.status(run).NextBatch).NotTo(BeNil())
	s.pauseFor(time.Hour)
	s.wait(30 * time.Minute)
	s.Expect(s.images()).To(Equal(map[string]int{"": 2, "v2": 2}))
	s.Expect(s.Claims.Where(func(claim *karpv1.NodeClaim) bool { return claim.Labels[v1alpha1.ReplacementLabel] == run })).To(HaveLen(1), "scale-in would delete a node")
	s.reaches(run, v1alpha1.RetirementSucceeded)
	s.Expect(s.images()).To(Equal(map[string]int{"v2": 3}))
}

func TestAStaticPoolsSurplusIsKeptFromScaleInAfterItsRunHasEnded(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(s *scene, run string)
		want map[string]int
	}{
		"another run takes its nodes in a pause": {func(s *scene, _ string) { s.retire("prod") }, map[string]int{"v2": 3}},
		"it is turned off in a pause":            {func(s *scene, _ string) { s.editPool("prod", annotated("rollout", "")) }, nil},
		"it is turned off, and then another run selects its node": {func(s *scene, _ string) {
			s.editPool("prod", annotated("rollout", ""))
			s.wait(time.Minute)
			s.retire("prod")
		}, map[string]int{"v2": 3}},
		"the pool is disabled": {func(s *scene, _ string) {
			s.addPool("other", "1")
			s.editPool("prod", annotated("override", "disabled"))
		}, nil},
		"it is deleted in a pause": {func(s *scene, run string) {
			s.editPool("prod", annotated("rollout", ""))
			s.Runs.Remove(s.Runs.Named(run))
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRolloutScene(t, 3, static(3))
			s.budget(s.deploy("web", 9, marked(startsIn, "30s")), 1)
			run := s.update("v2")
			s.until("pods reach the next batch's node", func() bool {
				launched := s.status(run).Launched
				return len(launched) == 2 && len(s.PodsOn(launched[1])) > 0
			})
			s.pauseFor(time.Hour)
			s.wait(10 * time.Minute)
			c.end(s, run)
			// Scale-in removes what a pool has beyond its replicas and its labelled replacements.
			unlabelled := func() int {
				return len(s.Claims.Where(func(claim *karpv1.NodeClaim) bool {
					return claim.Labels[v1alpha1.ReplacementLabel] == "" && claim.DeletionTimestamp == nil
				}))
			}
			s.wait(30 * time.Minute)
			s.Expect(s.activeRuns()).NotTo(ContainElement(HaveField("Name", run)))
			s.Expect([]int{len(s.Claims), unlabelled()}).To(Equal([]int{4, 3}))
			s.until("the pause's end, and the other run's", func() bool {
				s.Expect(len(s.activeRuns()) == 0 || unlabelled() <= 3).To(BeTrue(), "scale-in would delete a node")
				return len(s.marks()) == 0
			})
			if c.want != nil {
				s.Expect(s.images()).To(Equal(c.want))
			}
		})
	}
}

func TestAPauseThatOnlyTheLastLookSeesKeepsAStaticPoolsSurplus(t *testing.T) {
	s := newScene(t, 1, static(1))
	s.deploy("quick", 1)
	s.deploy("slow", 1)
	marked(neverStarts, "true")(s.Controllers["slow-v1"].Template)
	run := s.retire("prod", withSurge)
	s.until("one has moved", func() bool { return strings.Contains(s.trace.String(), "evict pod shop/quick") })
	s.cancel(run)
	s.step(tick)
	s.meanwhile = sync.OnceFunc(func() { s.pauseFor(time.Hour) })
	s.reaches(run, v1alpha1.RetirementCancelled)
	s.Expect(s.Claims.Named(s.status(run).Launched[0]).Labels).To(HaveKey(v1alpha1.ReplacementLabel))
}

func TestARunLaunchesTheRestItselfAfterALaunchWasCalledOff(t *testing.T) {
	s := newScene(t, 2, budgeted("2"))
	s.bootTime = time.Minute
	s.deploy("web", 2*slots)
	run := s.retire("prod")
	s.boots(run)
	// The second was never sent.
	s.Claims.Remove(s.Claims.Where(func(claim *karpv1.NodeClaim) bool { return claim.Labels[v1alpha1.ReplacementLabel] == run })[1])
	var result plan.Result
	result.LaunchCalledOff(plan.Memory{})
	s.memories[run], s.monitor.launchCalledOff = result.Memory, true
	s.step(tick)
	s.Expect(s.Claims).To(HaveLen(4))
}

func TestTwoBatchesTakeOneBootAndOneDrain(t *testing.T) {
	const boot = 2 * time.Minute
	s := newRolloutScene(t, 7)
	s.bootTime = boot
	s.deploy("web", 21)
	run, most := s.update("v2"), 0
	took := s.until("the end", func() bool { most = max(most, len(s.Claims)); return s.status(run).Phase.Finished() })
	s.Expect(took).To(BeNumerically("<", 5*boot+time.Minute))
	s.Expect(most).To(Equal(9))
}
