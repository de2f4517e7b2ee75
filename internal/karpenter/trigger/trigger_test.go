package trigger

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

type counting struct {
	Stock
	wakeUps int
}

func (c *counting) Reconcile(context.Context, *corev1.Node) (reconcile.Result, error) {
	c.wakeUps++
	return reconcile.Result{RequeueAfter: pollInterval}, nil
}

func TestWhichNodesWakeTheProvisioner(t *testing.T) {
	for name, row := range map[string]struct {
		then    func(*Nodes, *clocktesting.FakeClock)
		wakeUps int
	}{
		"not an exempt one":              {func(*Nodes, *clocktesting.FakeClock) {}, 0},
		"whatever another run says":      {func(c *Nodes, _ *clocktesting.FakeClock) { c.Exempt("other", nil) }, 0},
		"one that its run has left out":  {func(c *Nodes, _ *clocktesting.FakeClock) { c.Exempt("roll", sets.New("b")) }, 1},
		"one whose run exempts no more":  {func(c *Nodes, _ *clocktesting.FakeClock) { c.Exempt("roll", nil) }, 1},
		"one whose run has fallen quiet": {func(_ *Nodes, clk *clocktesting.FakeClock) { clk.Step(lifetime) }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			g, stock, clk := NewWithT(t), &counting{}, clocktesting.NewFakeClock(time.Now())
			c := NewNodes(stock, clk)
			c.Exempt("roll", sets.New("a", "b"))
			row.then(c, clk)
			g.Expect(c.Reconcile(t.Context(), &corev1.Node{Spec: corev1.NodeSpec{ProviderID: "a"}})).To(HaveField("RequeueAfter", pollInterval))
			g.Expect(stock.wakeUps).To(Equal(row.wakeUps))
		})
	}
}
