package bench

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const (
	// nomination is how long Karpenter spares a node for which it has planned a pending pod.
	nomination = 20 * time.Second
	passMetric = `controller_runtime_reconcile_total{controller="disruption",result="requeue_after"}`
)

// awaitConsolidated returns the nodes once Karpenter has looked at all of them afresh, and has changed nothing. It counts
// Karpenter's passes, since no fixed time is long enough on a busy machine.
func (t *trial) awaitConsolidated(pool *karpv1.NodePool, podsReady func() bool) []corev1.Node {
	changes := func() int {
		c := t.counter.read()
		return c.launches + c.deletions + c.evictions
	}
	for t.err == nil {
		seen, since := changes(), time.Now()
		t.poll("the fleet to stop changing", func() bool {
			if now := changes(); now != seen || !podsReady() {
				seen, since = now, time.Now()
			}
			return time.Since(since) > nomination
		})
		// Karpenter does not look at a fleet again for five minutes, unless a pod, a node or the spec of a pool changes.
		t.patch(pool, `{"spec":{"weight":%d}}`, 1+lo.FromPtr(pool.Spec.Weight)%2)
		// The first pass to end may have begun before that.
		passes := t.disruptionPasses() + 2
		t.poll("consolidation to look at the fleet", func() bool { return changes() != seen || t.disruptionPasses() >= passes })
		var nodes corev1.NodeList
		t.do(func() error { return t.cluster.Client.List(t.ctx, &nodes) })
		if !slices.ContainsFunc(nodes.Items, leaving) && changes() == seen {
			return nodes.Items
		}
	}
	return nil
}

func leaving(node corev1.Node) bool {
	return !node.DeletionTimestamp.IsZero() || slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == karpv1.DisruptedTaintKey })
}

func (t *trial) disruptionPasses() (passes int) {
	t.do(func() error {
		request, err := http.NewRequestWithContext(t.ctx, http.MethodGet, t.controller.MetricsURL, nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		if err != nil {
			return err
		}
		_, value, _ := strings.Cut(string(page), passMetric)
		if _, err := fmt.Sscan(value, &passes); err != nil {
			return fmt.Errorf("reading %s, %w", passMetric, err)
		}
		return nil
	})
	return passes
}
