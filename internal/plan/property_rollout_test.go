package plan_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// startRollout gives the pool a random rollout, and a new image that may be bad.
func (q sequence) startRollout() {
	q.edit("rollout", "true")
	for _, option := range []struct {
		oneIn      int
		key, value string
	}{{3, "surge", "true"}, {2, "canary", pick(q, "1", "50%")}, {5, "canary-approval", "true"}, {4, "soak", "2m"}, {4, "check-hook", "probe"}} {
		if q.oneIn(option.oneIn) {
			q.edit(option.key, option.value)
		}
	}
	if q.oneIn(6) {
		q.addPool("staging", "1", annotated("rollout", "true"), static(1))
		q.addNodes("staging", 1)
		q.edit("rollout-after", "staging")
		q.setImage("staging", "v2")
	}
	q.hooksFail = q.oneIn(4)
	q.setImage("prod", pick(q, "v2", "v2", breaksPods, breaksAgent))
}

func (q sequence) toTheRollout() {
	switch q.IntN(8) {
	case 0, 1:
		q.pauseFor(pick(q, time.Minute, time.Hour))
	case 2:
		q.edit("drift-window", pick(q, "SAT", "SAT", "", "soon"))
	case 3:
		q.say("the check hook goes missing")
		q.Facts.HookProblem = lo.Ternary(q.rollout("prod") == "", "", `hook "probe" is not a CronJob`)
	case 4:
		q.edit("rollout", pick(q, "true", "", "ture"))
	default:
		q.monitor.reimaged = true
		q.setImage("prod", pick(q, "", "", "v3", breaksPods))
	}
}

// healRollout lifts all that holds a rollout, and gives the pool an image that works.
func (q sequence) healRollout() {
	q.Facts.Pauses, q.Facts.HookProblem, q.hooksFail, q.monitor.reimaged = nil, "", false, true
	q.editPool("prod", annotated("drift-window", ""))
	if pool := q.Facts.Pools["prod"]; pool.Policy.Rollout.Invalid != "" {
		q.edit("rollout", "true")
	}
	if name := q.Facts.Pools["prod"].Spec.Template.Labels[image]; name == breaksPods || name == breaksAgent {
		q.setImage("prod", pick(q, "", "v4"))
	}
}

// checkSurplus requires that a static pool's scale-in, which asks no gate, finds nothing to delete while nodes are due.
func (q sequence) checkSurplus() {
	staying := q.Claims.Where(func(claim *karpv1.NodeClaim) bool {
		return pools.NameOf(claim) == "prod" && claim.DeletionTimestamp == nil
	})
	unlabelled := lo.CountBy(staying, func(claim *karpv1.NodeClaim) bool { return claim.Labels[v1alpha1.ReplacementLabel] == "" })
	waiting := lo.SomeBy(staying, func(claim *karpv1.NodeClaim) bool { return claim.Labels[v1alpha1.RetirementLabel] != "" })
	replicas := q.Facts.Pools["prod"].Spec.Replicas
	q.monitor.require(replicas == nil || !waiting || unlabelled <= int(*replicas), 3, "scale-in would delete a node")
}

// playRollback rolls out a bad image, and puts the template right at a random moment. Nothing else is mended, and nobody
// accepts any damage.
func playRollback(seed uint64, traced bool) (broken, trace string) {
	q := sequence{world: newWorld(), Rand: rand.New(rand.NewPCG(seed, 1))}
	q.agents = q.oneIn(3)
	size := 2 + q.IntN(4)
	q.addPool("prod", pick(q, "1", "2", "50%"), pick(q, static(size), limited(size+1), annotated("disruption-cooldown", "10m"), gracePeriod(3*tick), limited(0), limited(0)))
	q.addNodes("prod", size)
	for _, name := range []string{"web", "api"} {
		if a := q.deploy(name, 1+q.IntN(size), marked(startsIn, pick(q, "1s", "12s"))); q.oneIn(2) {
			q.budget(a, 1)
		}
	}
	if q.monitor.ticks += 10; traced {
		q.startTrace()
	}
	q.startRollout()
	q.setImage("prod", pick(q, breaksPods, breaksPods, breaksAgent))
	q.crashes = func() bool { return q.oneIn(60) }
	for range 1 + q.IntN(2*randomSteps) {
		if q.oneIn(30) {
			q.monitor.reimaged = true
			q.setImage("prod", pick(q, breaksPods, breaksAgent))
		}
		q.approveAll()
		q.step(pick(q, tick, tick, tick, tick, tick, 6*time.Minute))
		q.checkSurplus()
	}
	q.healRollout()
	for i := 0; i < 2*healingSteps && q.monitor.broken == "" && len(q.memories) > 0; i++ {
		q.approveAll()
		q.step(pick(q, tick, time.Minute))
		q.checkSurplus()
	}
	q.advance(time.Minute)
	q.advance(time.Minute)
	q.monitor.require(len(q.memories) == 0, 5, "the rollout has not finished")
	q.monitor.require(len(q.Claims.Where(func(claim *karpv1.NodeClaim) bool { return q.driftOf(claim) != "" })) == 0, 5, "drifted nodes are left")
	q.monitor.require(lo.EveryBy(q.apps, func(a *app) bool { return q.available(a) >= a.replicas }), 6, "a workload is still down")
	q.monitor.require(len(q.marks()) == 0, 5, "marks are left: %v", q.marks())
	if traced {
		trace = q.trace.String()
	}
	return q.monitor.broken, trace
}

func TestRandomRollbacks(t *testing.T) {
	if seed, found := firstBroken(playRollback, *firstSeed, max(*sequences/lo.Ternary(testing.Short(), 100, 5), 1)); found {
		broken, trace := playRollback(seed, true)
		t.Fatalf("-seed %d -sequences 1 breaks %s\n%s", seed, broken, trace)
	}
}
