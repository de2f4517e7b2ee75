package inflight

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

const nodes, eviction = "/api/v1/nodes/a", "/api/v1/namespaces/shop/pods/web/eviction"

// server answers each request after a delay, behind a Limiter of two that is on.
type server struct {
	*WithT
	*Limiter
	delay    time.Duration
	received atomic.Int32
}

func withServer(t *testing.T, delay time.Duration, test func(*server)) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{WithT: NewWithT(t), Limiter: NewLimiter(2), delay: delay}
		s.Set(true)
		test(s)
		time.Sleep(24 * time.Hour)
	})
}

func (s *server) RoundTrip(*http.Request) (*http.Response, error) {
	s.received.Add(1)
	time.Sleep(s.delay)
	return &http.Response{Body: http.NoBody}, nil
}

func (s *server) do(ctx context.Context, path string) error {
	response, err := s.Wrap(s).RoundTrip(httptest.NewRequestWithContext(ctx, http.MethodPost, path, nil))
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (s *server) send(path string, requests int) {
	for range requests {
		go func() { s.Expect(s.do(context.Background(), path)).To(Succeed()) }()
	}
	synctest.Wait()
}

// after returns how many requests have arrived once this much more time has passed.
func (s *server) after(d time.Duration) int {
	time.Sleep(d)
	synctest.Wait()
	return int(s.received.Load())
}

func TestRequestsWaitTheirTurnOnlyWhileItIsOn(t *testing.T) {
	withServer(t, time.Second, func(s *server) {
		s.send(nodes, 5)
		s.Expect([]int{s.after(0), s.after(time.Second), s.after(time.Second)}).To(Equal([]int{2, 4, 5}))
		s.Set(false)
		s.send(nodes, 5)
		s.Expect(s.after(0)).To(Equal(10))
	})
}

func TestRequestsThatHangHoldNoOtherUpForLong(t *testing.T) {
	withServer(t, time.Minute, func(s *server) {
		s.send(eviction, 10)
		s.send(nodes, 3)
		s.Expect([]int{s.after(0), s.after(maxHold)}).To(Equal([]int{4, 7}))
	})
}

func TestOnlyABacklogMakesWay(t *testing.T) {
	withServer(t, time.Millisecond, func(s *server) {
		s.MakeWay()
		s.send(nodes, 2)
		s.Expect(s.after(time.Second)).To(Equal(2))
		s.send(nodes, 5)
		s.Expect([]int{s.after(pause - time.Second - time.Millisecond), s.after(time.Second)}).To(Equal([]int{4, 7}))
	})
}

func TestAnOrderHoldsNothingUpIfNoRunWasMovingNodes(t *testing.T) {
	withServer(t, time.Millisecond, func(s *server) {
		s.Set(false)
		s.MakeWay()
		s.Set(true)
		s.send(nodes, 5)
		s.Expect(s.after(time.Second)).To(Equal(5))
	})
}

func TestOrdersWithNoEndLeaveMostOfTheTimeFree(t *testing.T) {
	withServer(t, 0, func(s *server) {
		const length = 10 * time.Minute
		var paused time.Duration
		for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(time.Second) {
			ordered := time.Now()
			s.MakeWay()
			s.Expect(s.AwaitPause(context.Background())).To(Succeed())
			s.Expect(time.Since(ordered)).To(BeNumerically(">", 0), "each order gets what is left")
			paused += time.Since(ordered)
		}
		s.Expect(paused).To(BeNumerically("~", allowance+length/5, pause))
	})
}

func TestARequestThatIsGivenUpIsNotSentAndKeepsNoTurn(t *testing.T) {
	withServer(t, time.Second, func(s *server) {
		s.send(nodes, 3)
		s.MakeWay()
		for _, patience := range []time.Duration{time.Second / 2, time.Second} {
			ctx, cancel := context.WithTimeout(context.Background(), patience)
			s.Expect(s.do(ctx, nodes)).To(MatchError(context.DeadlineExceeded))
			cancel()
		}
		s.Expect(s.after(time.Minute)).To(Equal(3))
		s.send(nodes, 2)
		s.Expect(s.after(0)).To(Equal(5))
	})
}
