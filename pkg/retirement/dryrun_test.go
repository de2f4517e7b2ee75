package retirement

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/utils/clock"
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
