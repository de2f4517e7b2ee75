package retirement

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/utils/clock"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/inflight"
	"github.com/ebbtide-k8s/ebbtide/internal/plan"
)

// scripted is a run that takes one of something if it has seen that one is left: room, if it simulates, and otherwise an
// allowed disruption.
type scripted struct {
	admission
	left *atomic.Int32
	// starting is its delay, and the others are how long each step takes. It makes ten writes.
	starting, simulating, writing, launching time.Duration

	// It should stand back from this time on, counted from its start, unless that is zero.
	orderAt time.Duration

	simulations, writes int
	found               bool
	admittedAfter       time.Duration
	began               time.Time
}

func (s *scripted) decide() (decision, error) {
	seen := s.versions()
	if s.found = s.left.Load() > 0; s.simulating > 0 {
		s.simulations++
	}
	time.Sleep(max(s.simulating, time.Millisecond))
	return s.decision(seen), nil
}

func (s *scripted) replan(decision) (decision, error) {
	if s.simulating == 0 {
		return s.decide()
	}
	return s.decision(s.versions()), nil
}

func (s *scripted) decision(seen versions) decision {
	d := decision{seen: seen, Result: plan.Result{Simulated: s.simulating > 0}}
	if s.found {
		d.Actions = []plan.Action{plan.Op{Verb: plan.Delete}}
	}
	return d
}

func (s *scripted) write(d *decision, yield func() bool) error {
	s.admittedAfter = time.Since(s.began)
	for ; len(d.Actions) > 0 && s.writes < 10 && (s.writes == 0 || !yield()); s.writes++ {
		time.Sleep(s.writing / 10)
	}
	if s.simulating == 0 {
		s.left.Add(int32(-len(d.Actions)))
	}
	return nil
}

func (s *scripted) finish(d *decision) {
	if time.Sleep(s.launching); s.simulating > 0 {
		s.left.Add(int32(-len(d.Actions)))
	}
}

func (s *scripted) standBack() time.Duration {
	return lo.Ternary(s.orderAt > 0 && time.Since(s.began) >= s.orderAt, orderTime, 0)
}

func stockOf(n int32) *atomic.Int32 {
	var left atomic.Int32
	left.Store(n)
	return &left
}

// sideBySide reconciles each run once.
func sideBySide(t *testing.T, runs ...*scripted) {
	synctest.Test(t, func(t *testing.T) {
		var all sync.WaitGroup
		a := newAdmission()
		for _, s := range runs {
			all.Go(func() {
				time.Sleep(s.starting)
				s.admission, s.began = a, time.Now()
				d, _ := s.decide()
				if _, err := a.admit(t.Context(), s, d); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
	})
}

func TestNoTwoRunsCountOnTheSameThing(t *testing.T) {
	for name, simulating := range map[string]time.Duration{"room": time.Second, "an allowed disruption": 0} {
		t.Run(name, func(t *testing.T) {
			left := stockOf(2)
			var runs []*scripted
			for range workers / 2 {
				runs = append(runs, &scripted{left: left, simulating: simulating, writing: time.Second, launching: time.Second})
			}
			sideBySide(t, runs...)
			NewWithT(t).Expect(left.Load()).To(BeZero())
		})
	}
}

func TestARunThatNeedsNoSimulationWaitsForNoLargeRun(t *testing.T) {
	for name, starting := range map[string]time.Duration{"simulates": time.Second, "writes": 61 * time.Second, "launches": 80 * time.Second} {
		t.Run("that "+name, func(t *testing.T) {
			g := NewWithT(t)
			large := &scripted{left: stockOf(1), simulating: time.Minute, writing: 10 * time.Second, launching: time.Minute}
			disable := &scripted{left: stockOf(1), starting: starting}
			sideBySide(t, large, disable)
			g.Expect(disable.admittedAfter).To(BeNumerically("<=", time.Second+10*time.Millisecond))
			g.Expect(large.simulations).To(Equal(1))
			g.Expect(large.left.Load()).To(BeZero())
		})
	}
}

func TestARunThatShouldStandBackCutsItsTurnShort(t *testing.T) {
	large := &scripted{left: stockOf(1), writing: 10 * time.Second, orderAt: 1500 * time.Millisecond}
	sideBySide(t, large)
	NewWithT(t).Expect(large.writes).To(Equal(2))
}

func TestARunThatShouldStandBackGivesItsDecisionUp(t *testing.T) {
	large := &scripted{admission: newAdmission(), left: stockOf(1), orderAt: time.Nanosecond}
	d, _ := large.decide()
	_, err := large.admit(t.Context(), large, d)
	NewWithT(t).Expect(err).To(MatchError(errOutdated))
}

func TestNewOrdersEndTheWaitForAnotherRunsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, began := NewWithT(t), time.Now()
		s := &scripted{admission: newAdmission(), left: stockOf(1), simulating: time.Millisecond}
		g.Expect(s.room.acquire(t.Context())).To(Succeed())
		ctx, stop := whileUnchanged(context.Background(), "go", func() string {
			return map[bool]string{true: "go", false: "cancel"}[time.Since(began) < time.Minute]
		})
		defer stop()
		d, _ := s.decide()
		_, err := s.admit(ctx, s, d)
		g.Expect(err).To(MatchError(errOutdated))
		g.Expect(time.Since(began)).To(BeNumerically("~", time.Minute, ordersInterval))
		g.Expect(s.writes).To(BeZero())
	})
}

func TestALaunchMakesWayForAnOrderUnlessThatWaitsForIt(t *testing.T) {
	for roomWantedAfter, wait := range map[time.Duration]time.Duration{time.Hour: 3 * time.Second, time.Second: time.Second} {
		synctest.Test(t, func(t *testing.T) {
			c, began := NewController(Dependencies{StockClock: clock.RealClock{}, Backlog: inflight.NewLimiter(1)}), time.Now()
			c.deps.Backlog.Set(true)
			c.MakeWay()
			time.AfterFunc(roomWantedAfter, func() { c.admission.room.waiting.Add(1) })
			c.awaitOrders(t.Context())
			NewWithT(t).Expect(time.Since(began)).To(BeNumerically("~", wait, ordersInterval))
		})
	}
}

func TestRunsThatWaitForRoomLeaveWorkersFree(t *testing.T) {
	s := &scripted{admission: newAdmission(), left: stockOf(1), simulating: time.Millisecond}
	s.room.waiting.Store(workers / 2)
	d, _ := s.decide()
	_, err := s.admit(t.Context(), s, d)
	NewWithT(t).Expect(err).To(MatchError(errCrowded))
}
