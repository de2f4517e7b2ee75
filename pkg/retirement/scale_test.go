package retirement

import (
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// BenchmarkReconcile times one whole reconcile of a run over every node, while a tenth of them drain. Each node has 30
// pods, and each Deployment of 150 pods has a PodDisruptionBudget.
func BenchmarkReconcile(b *testing.B) {
	for _, size := range []int{500, 5000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			g, ctx := NewWithT(b), b.Context()
			c, run := drainingRun(b, size)
			for b.Loop() {
				c.forget(run.Name) // It would rest otherwise.
				g.Expect(c.Reconcile(ctx, requestFor(run))).To(HaveField("RequeueAfter", time.Second))
			}
		})
	}
}
