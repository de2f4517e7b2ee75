package plan_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"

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

func TestALargeNextBatchIsCalledOffInPartsThatAnOrderMayCutShort(t *testing.T) {
	const batch = 110
	s := newRolloutScene(t, 2*batch, budgeted("50%"))
	s.bootTime = 6 * tick
	s.deploy("web", 2*batch*slots)
	run := s.update("v2")
	s.until("the next batch", func() bool { return s.status(run).NextBatch != nil })
	s.pauseFor(time.Hour)
	snapshot := s.Snapshot(run, s.memories[run])
	discards := lo.Filter(plan.Decide(&snapshot, s.world).Actions, func(a plan.Action, _ int) bool { return a.Operation().Verb == plan.Discard })
	s.Expect(discards).To(And(HaveLen(100), HaveEach(Satisfy(snapshot.Interruptible))))
	s.cancel(run)
	s.wait(time.Minute)
	s.Expect(s.images()).To(HaveKeyWithValue("v2", batch))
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
