package bench

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/pprof/profile"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
)

func TestAFigureThatWasNotMeasuredMissesItsTarget(t *testing.T) {
	g := NewWithT(t)
	g.Expect(compared("", 100, 35, atMost(0.35)).String()).To(HaveSuffix("0.35  ratio at most 0.35: met\n"))
	g.Expect(compared("", 100, 36, atMost(0.35)).met()).To(BeFalse())
	g.Expect(compared("", 0, 0, atMost(0.35)).met()).To(BeFalse())
	g.Expect(compared("", 27, 100, atLeast(4)).met()).To(BeFalse())
}

func TestLostPodSecondsAndSaturation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ready := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "a"}, Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}}
		var counted tally
		counted.pod(nil, ready)
		counted.restart(1)
		time.Sleep(time.Minute)
		counted.pod(ready, nil)
		time.Sleep(10 * time.Second)
		counted.pod(nil, ready)
		counted.pod(nil, ready)
		time.Sleep(time.Minute)
		counted.node(&corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}}, &corev1.Node{})
		NewWithT(t).Expect(counted.read()).To(Equal(counts{ready: 2, evictions: 1, lost: 10, unreadyNodes: 1}))
	})
}

func TestOwnTimeLeavesOutStocksLoop(t *testing.T) {
	sample := func(count int64, functions ...string) *profile.Sample {
		return &profile.Sample{Value: []int64{count}, Location: lo.Map(functions, func(name string, _ int) *profile.Location {
			return &profile.Location{Line: []profile.Line{{Function: &profile.Function{Name: name}}}}
		})}
	}
	NewWithT(t).Expect(ownTime(&profile.Profile{Period: int64(time.Second), Sample: []*profile.Sample{
		sample(1, "scheduling.Solve", module+"pkg/retirement.gather"),
		sample(2, module+"pkg/disruption.holds", stockLoop),
		sample(4, "disruption.GetCandidates", stockLoop),
		sample(8, "runtime.gcBgMarkWorker"),
		sample(16, "scheduling.CanAdd", schedulerWorker+".func1"),
	}})).To(Equal(19 * time.Second))
}
