package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/test/fixture"
)

// maxGrowth is how much more a node may cost in a pool of ten times the size.
const maxGrowth = 1.3

// slowHeartbeat is for the scenarios that saturate two cores, which could not also renew every lease at the usual pace.
const slowHeartbeat = 5 * time.Minute

// profiledRoll fills a pool and has its nodes replaced.
func (t *trial) profiledRoll(nodes int) (pool *karpv1.NodePool, o outcome) {
	l := layout{nodes: nodes, instanceType: fixture.Small}.with(v1alpha1.RolloutAnnotation, "true")
	pool = t.fill(l)
	t.rest(settle)
	own := t.profiled(fmt.Sprint("scale-", nodes), func() { o = lo.Ternary(t.stock, t.sampleRoll, t.roll)(pool, l) })
	o.ownSeconds = own
	return pool, o
}

func rolling(nodes int) func(*trial) outcome {
	return func(t *trial) outcome {
		_, o := t.profiledRoll(nodes)
		return o
	}
}

func (o outcome) nodesAMinute() float64 { return 60 * float64(o.removals) / o.seconds }

func growth(from, to string, small, large outcome) []figure {
	return []figure{
		alone("From "+from+" nodes to "+to+": growth of controller CPU a node", large.perNode(large.cpuSeconds)/small.perNode(small.cpuSeconds), atMost(maxGrowth)),
		alone("  growth of the part in Ebbtide's own code", large.perNode(large.ownSeconds)/small.perNode(small.ownSeconds), atMost(1.5)),
		alone("  growth of Ebbtide's API writes a node", large.perNode(float64(large.ownWrites))/small.perNode(float64(small.ownWrites)), atMost(1.5)),
	}
}

func scale(ctx context.Context, stock, ebbtide side) ([]figure, error) {
	stock.heartbeat, ebbtide.heartbeat = slowHeartbeat, slowHeartbeat
	small, err1 := play(ctx, ebbtide, rolling(50))
	ours, err2 := play(ctx, ebbtide, rolling(500))
	theirs, err3 := play(ctx, stock, rolling(500))
	return append([]figure{
		compared("Replace 500 nodes: nodes a minute", theirs.nodesAMinute(), ours.nodesAMinute(), atLeast(8)),
		compared("  controller CPU-seconds a node", theirs.perNode(theirs.cpuSeconds), ours.perNode(ours.cpuSeconds), atMost(0.08)),
		alone("    percent of that in Ebbtide's own code", 100*ours.ownSeconds/ours.cpuSeconds, target{}),
		compared("  launches a node", theirs.perNode(float64(theirs.launches)), ours.perNode(float64(ours.launches)), target{}),
		compared("  API server CPU-seconds a node", theirs.perNode(theirs.apiSeconds), ours.perNode(ours.apiSeconds), target{}),
		beside("  controller's peak resident MiB", theirs.peakMebibytes, ours.peakMebibytes, target{}),
	}, growth("50", "500", small, ours)...), errors.Join(err1, err2, err3)
}

// large has no side for stock, which would take more than an hour.
func large(ctx context.Context, _, ebbtide side) ([]figure, error) {
	const nodes = 2000
	ebbtide.heartbeat = slowHeartbeat
	small, err1 := play(ctx, ebbtide, rolling(nodes/10))
	var answered reactions
	ours, err2 := play(ctx, ebbtide, func(t *trial) outcome {
		pool, o := t.profiledRoll(nodes)
		answered = t.interrupt(pool)
		return o
	})
	return append([]figure{
		alone("Replace 2,000 nodes: seconds", ours.seconds, target{}),
		alone("  nodes a minute", ours.nodesAMinute(), target{}),
		alone("  evictions a pod", float64(ours.evictions)/(nodes*podsPerNode), atMost(1)),
		alone("  controller CPU-milliseconds a node", 1000*ours.perNode(ours.cpuSeconds), target{}),
		alone("  API server CPU-seconds a node", ours.perNode(ours.apiSeconds), target{}),
		alone("  controller's peak resident MiB", ours.peakMebibytes, target{}),
		alone("Replace 200 nodes: seconds", small.seconds, target{}),
		alone("  controller CPU-milliseconds a node", 1000*small.perNode(small.cpuSeconds), target{}),
		alone("  API server CPU-seconds a node", small.perNode(small.apiSeconds), target{}),
		alone("  controller's peak resident MiB", small.peakMebibytes, target{}),
		alone("In a rollout, behind 200 dry runs: seconds to a disable", answered.disable.Seconds(), atMost(3)),
		alone("  to a pause", answered.pause.Seconds(), atMost(3)),
		alone("  to a cancel", answered.cancel.Seconds(), atMost(3)),
	}, growth("200", "2,000", small, ours)...), errors.Join(err1, err2)
}

// slowBoot tells what a rollout's length costs from what its size does. Its 200 nodes boot so slowly that it lasts about
// as long as that of 2,000 in large, which waits for the API server.
func slowBoot(ctx context.Context, _, ebbtide side) ([]figure, error) {
	ebbtide.heartbeat = slowHeartbeat
	l := layout{nodes: 200, instanceType: fixture.Small, boot: 220 * time.Second}.with(v1alpha1.RolloutAnnotation, "true")
	return play(ctx, ebbtide, func(t *trial) []figure {
		// So few nodes would each bear much of what the controller and its profiler use with none at all.
		var empty, o outcome
		t.rest(settle)
		t.profiled("empty", func() {
			end := time.Now().Add(idleWindow)
			empty = t.measure(layout{}, func() {}, func(counts) bool { return time.Now().After(end) })
		})
		pool := t.fill(l)
		t.rest(settle)
		t.profiled("slow-boot", func() { o = t.roll(pool, l) })
		return []figure{
			alone("Replace 200 nodes that boot slowly: seconds", o.seconds, target{}),
			alone("  controller CPU-milliseconds a node", 1000*o.perNode(o.cpuSeconds), target{}),
			alone("  less those of a controller with no nodes", 1000*o.perNode(o.cpuSeconds-o.seconds*empty.cpuSeconds/empty.seconds), target{}),
		}
	})
}
