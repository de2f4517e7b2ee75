package plan_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
)

func TestARunCordonsNoMoreNodesThanThereIsRoomFor(t *testing.T) {
	s := newScene(t, 3*slots)
	s.deploy("web", 3*slots)
	s.addPool("new", "1", limited(2))
	// With no batch to start, the run keeps looking for more nodes to cordon.
	for _, node := range s.nodes {
		s.protect(node, true)
	}
	s.order("decommission", "true")
	s.wait(5 * time.Minute)
	s.Expect(s.cordoned()).To(Equal(2 * slots))
}

func TestOnePlanDeletesABoundedNumberOfNodes(t *testing.T) {
	s := newScene(t, 120)
	run, most := s.order("override", "disabled"), 0
	s.until("the pool is empty", func() bool {
		snapshot := s.Snapshot(run, s.memories[run])
		most = max(most, lo.CountBy(plan.Decide(&snapshot, s.world).Actions, func(a plan.Action) bool { return a.Operation().Verb == plan.Delete }))
		return s.left() == 0
	})
	s.Expect(most).To(Equal(100))
}

func TestDiscardsThatWereLeftUndoneAreMadeLater(t *testing.T) {
	for name, c := range map[string]struct {
		ahead, pause, cancel bool
		left                 int
	}{
		"a pause, with a batch that booted ahead": {ahead: true, pause: true, left: 3},
		"a pause and a cancel":                    {ahead: true, pause: true, cancel: true, left: 3},
		"a cancel, with a batch that is booting":  {cancel: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRolloutScene(t, 6, budgeted("3"))
			s.bootTime = 6 * tick
			s.deploy("web", 6*slots)
			run := s.update("v2")
			s.until("the launch", func() bool { return s.images()["v2"] == lo.Ternary(c.ahead, 6, 3) })
			if c.pause {
				s.pauseFor(time.Hour)
			}
			if c.cancel {
				s.cancel(run)
			}
			for range 3 {
				snapshot := s.Snapshot(run, s.memories[run])
				result := plan.Decide(&snapshot, s.world)
				s.SetStatus(run, result)
				discards, others := lo.FilterReject(result.Actions, func(a plan.Action, _ int) bool { return a.Operation().Verb == plan.Discard })
				s.Expect(discards).To(HaveEach(Satisfy(plan.CanWait)))
				s.act(snapshot, append(others, discards[0]))
			}
			s.Expect(s.Claims.Where(func(claim *karpv1.NodeClaim) bool {
				return claim.Labels[image] == "v2" && claim.DeletionTimestamp == nil
			})).To(HaveLen(c.left))
		})
	}
}

func TestCordonsThatWereLeftUndoneNeedNoSecondSimulation(t *testing.T) {
	s := newScene(t, 4)
	s.deploy("web", 4)
	s.bootTime = 15 * time.Minute
	run := s.retire("prod")
	s.reconcile(run)
	snapshot := s.Snapshot(run, s.memories[run])
	first := plan.Decide(&snapshot, s.world)
	s.SetStatus(run, first)
	s.memories[run] = first.Memory
	s.reconcile(run)
	s.Expect(s.cordoned()).To(Equal(4))
}

func TestANodeThatWasLeftUnreadIsNotDeleted(t *testing.T) {
	s := newScene(t, 3, budgeted("3"))
	run := s.retire("prod", removing)
	s.until("the cordons", func() bool { return s.cordoned() == 3 })
	snapshot := s.Snapshot(run, s.memories[run])
	result := plan.Decide(&snapshot, s)
	subjects := lo.Map(plan.Confirm(snapshot, result, s.Nodes.Named(s.nodes[1])), func(a plan.Action, _ int) string { return a.Operation().Subject })
	s.Expect(subjects).To(ConsistOf(s.nodes[0], s.nodes[2]))
}
