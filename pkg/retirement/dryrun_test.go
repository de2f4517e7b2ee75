package retirement

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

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

func TestADryRunStartsOverForAnOrderOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		c, _ := drainingRun(t, 10)
		dry := &v1alpha1.NodeRetirement{
			ObjectMeta: metav1.ObjectMeta{Name: "dry"}, Spec: v1alpha1.NodeRetirementSpec{DryRun: true, Scope: v1alpha1.Scope{NodePoolName: "empty"}},
		}
		kube := cacheOf(c)
		kube.Client = fake.NewClientBuilder().WithObjects(dry).WithStatusSubresource(dry).Build()
		kube.put(t, dry)
		c.deps.Client = fresh.NewClient(kube)
		playedThrough := func() bool {
			duringObservation(c, func() {
				c.MakeWay()
				time.Sleep(2 * ordersInterval)
			})
			lo.Must(c.reconcileDryRun(t.Context(), requestFor(dry)))
			stored := &v1alpha1.NodeRetirement{}
			lo.Must0(kube.Client.Get(t.Context(), client.ObjectKeyFromObject(dry), stored))
			return stored.Status.Phase.Finished()
		}
		g.Expect(playedThrough()).To(BeFalse())
		g.Expect(playedThrough()).To(BeTrue())
	})
}
