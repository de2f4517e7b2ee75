package retirement

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fresh"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func TestADryRunGoesLastButDoesGo(t *testing.T) {
	for name, c := range map[string]struct {
		// Another run is reconciled for this long, and gets an order each second for this long.
		busy, orders, wait time.Duration
	}{
		"nothing else to do":     {},
		"a reconcile":            {busy: 2 * time.Second, wait: 2 * time.Second},
		"reconciles with no end": {busy: time.Hour, wait: maxDryRunWait},
		"one order":              {orders: time.Second, wait: orderTime},
		"orders with no end":     {orders: time.Hour, wait: maxOrderWait},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				executor, began := NewController(Dependencies{StockClock: clock.RealClock{}}), time.Now()
				executor.busy.Add(1)
				time.AfterFunc(c.busy, func() { executor.busy.Add(-1) })
				for after := time.Duration(0); after < c.orders; after += time.Second {
					time.AfterFunc(after, executor.MakeWay)
				}
				synctest.Wait()
				executor.awaitQuiet(t.Context())
				NewWithT(t).Expect(time.Since(began)).To(BeNumerically("~", c.wait, 100*time.Millisecond))
			})
		})
	}
}

// queuedDryRun returns an executor, the cache's copy of a dry run, and a function that gives the dry run one turn.
func queuedDryRun(t *testing.T) (*Controller, *v1alpha1.NodeRetirement, func() (playedThrough bool)) {
	c, _ := drainingRun(t, 10)
	dry := &v1alpha1.NodeRetirement{
		ObjectMeta: metav1.ObjectMeta{Name: "dry"}, Spec: v1alpha1.NodeRetirementSpec{DryRun: true, Scope: v1alpha1.Scope{NodePoolName: "empty"}},
	}
	kube := cacheOf(c)
	kube.Client = fake.NewClientBuilder().WithObjects(dry).WithStatusSubresource(dry).Build()
	kube.put(t, dry)
	c.deps.Client = fresh.NewClient(kube)
	worker := c.newDryRunWorker()
	return c, dry, func() bool {
		lo.Must(worker.Reconcile(t.Context(), requestFor(dry)))
		stored := &v1alpha1.NodeRetirement{}
		lo.Must0(kube.Client.Get(t.Context(), client.ObjectKeyFromObject(dry), stored))
		return stored.Status.Phase.Finished()
	}
}

func orderDuringObservation(c *Controller) {
	duringObservation(c, func() {
		c.MakeWay()
		time.Sleep(2 * ordersInterval)
	})
}

func TestADryRunStartsOverForAnOrderOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _, takeTurn := queuedDryRun(t)
		for _, playedThrough := range []bool{false, true} {
			orderDuringObservation(c)
			NewWithT(t).Expect(takeTurn()).To(Equal(playedThrough))
		}
	})
}

func TestCancellingADryRunIsNoOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		c, dry, _ := queuedDryRun(t)
		dry.Spec.Cancel = true
		g.Expect(c.Reconcile(t.Context(), requestFor(dry))).Error().NotTo(HaveOccurred())
		g.Expect(c.orderedAt.Load()).To(BeNil())
	})
}

func TestADryRunThatIsNoLongerWantedFreesItsWorker(t *testing.T) {
	for name, change := range map[string]func(toolscache.Store, *v1alpha1.NodeRetirement) error{
		"deleted": func(cache toolscache.Store, run *v1alpha1.NodeRetirement) error { return cache.Delete(run) },
		"cancelled": func(cache toolscache.Store, run *v1alpha1.NodeRetirement) error {
			run.Spec.Cancel = true
			return cache.Update(run)
		},
		"created anew": func(cache toolscache.Store, run *v1alpha1.NodeRetirement) error {
			run.UID = "another"
			return cache.Update(run)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := NewWithT(t)
				c, dry, takeTurn := queuedDryRun(t)
				cache, began := lo.Must(fetch.Store(t.Context(), cacheOf(c).cache, dry)), time.Now()
				c.busy.Add(1)
				duringObservation(c, func() { t.Error("it looked at the cluster after the change") })
				time.AfterFunc(time.Second, func() { lo.Must0(change(cache, dry.DeepCopy())) })
				g.Expect(takeTurn()).To(BeFalse())
				g.Expect(time.Since(began)).To(BeNumerically("<=", time.Second+ordersInterval))

				// The same change, once it is being played.
				lo.Must0(cache.Update(dry))
				duringObservation(c, func() {
					lo.Must0(change(cache, dry.DeepCopy()))
					time.Sleep(2 * ordersInterval)
				})
				g.Expect(takeTurn()).To(BeFalse())

				// The next of that name has not started over yet, so it makes way for an order.
				lo.Must0(cache.Update(dry))
				orderDuringObservation(c)
				g.Expect(takeTurn()).To(BeFalse())
			})
		})
	}
}
