package bench

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/pprof/profile"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/test/fixture"
)

func TestAFigureThatWasNotMeasuredMissesItsTarget(t *testing.T) {
	g := NewWithT(t)
	g.Expect(compared("", 100, 35, atMost(0.35)).String()).To(HaveSuffix("0.35  ratio at most 0.35: met\n"))
	g.Expect(compared("", 100, 36, atMost(0.35)).met()).To(BeFalse())
	g.Expect(compared("", 0, 0, atMost(0.35)).met()).To(BeFalse())
	g.Expect(compared("", 27, 100, atLeast(4)).met()).To(BeFalse())
}

func TestRepeatedRunsAreJudgedByTheirMedian(t *testing.T) {
	run := func(stock, ebbtide float64) []figure { return []figure{compared("", stock, ebbtide, atMost(0.35))} }
	NewWithT(t).Expect(medians([][]figure{run(90, 80), run(120, 30), run(100, 10)})[0].String()).
		To(HaveSuffix("100.00     30.00    0.30  ratio at most 0.35: met (3 runs: stock 90.00 to 120.00, Ebbtide 10.00 to 80.00)\n"))
}

func TestLostPodSecondsAndSaturation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ready := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "a"}, Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}}
		var counted counter
		counted.pod(nil, ready)
		counted.restart(1)
		time.Sleep(time.Minute)
		counted.pod(ready, nil)
		time.Sleep(10 * time.Second)
		counted.pod(nil, ready)
		counted.pod(nil, ready)
		time.Sleep(time.Minute)
		counted.node(&corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}}, &corev1.Node{})
		NewWithT(t).Expect(counted.read()).To(Equal(counts{ready: 2, evictions: 1, mostDown: 1, lost: 10, unreadyNodes: 1}))
	})
}

func TestOnlyALaterBatchsOwnLaunchIsLate(t *testing.T) {
	var counted counter
	var last *v1alpha1.NodeRetirement
	ended := new(metav1.Now())
	for _, status := range []v1alpha1.NodeRetirementStatus{
		{Batch: &v1alpha1.RetirementBatch{Launches: 1}},
		{LastBatchEndedAt: ended},
		{LastBatchEndedAt: ended, Batch: &v1alpha1.RetirementBatch{}},
		{LastBatchEndedAt: ended, Batch: &v1alpha1.RetirementBatch{Launches: 1}},
		{LastBatchEndedAt: ended, Batch: &v1alpha1.RetirementBatch{Launches: 1, Stage: v1alpha1.BatchDraining}},
	} {
		run := &v1alpha1.NodeRetirement{Status: status}
		counted.run(last, run)
		last = run
	}
	NewWithT(t).Expect(counted.read().lateLaunches).To(Equal(1))
}

func TestAPodIsStuckWhileItIsOnTheBadImage(t *testing.T) {
	g := NewWithT(t)
	var counted counter
	for _, image := range []string{oldImage, fixture.BadImage} {
		counted.node(nil, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: image, Labels: map[string]string{fixture.ImageLabel: image}}})
		counted.pod(nil, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: image}, Spec: corev1.PodSpec{NodeName: image}})
	}
	g.Expect(counted.read().stuck).To(Equal(1))
	counted.pod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fixture.BadImage}}, nil)
	g.Expect(counted.read().stuck).To(BeZero())
}

func TestOnlyAReplacementsEvictionIsASecondMove(t *testing.T) {
	pod := func(uid types.UID, node, mark string) *corev1.Pod {
		p := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: uid}, Spec: corev1.PodSpec{NodeName: node}}
		if mark != "" {
			p.Annotations = map[string]string{v1alpha1.SteeredToAnnotation: mark}
		}
		return p
	}
	first, second, third := pod("1", "a", ""), pod("2", "b", "layout/b"), pod("3", "d", "layout/c")
	agent := pod("agent", "b", "")
	agent.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet"}}
	var counter moveCounter
	counter.pod(nil, first)
	counter.restart()
	for _, change := range [][2]*corev1.Pod{
		{first, nil}, {pod("2", "", "layout/b"), second}, {nil, agent}, {agent, nil}, {second, nil}, {nil, third}, {third, third},
	} {
		counter.pod(change[0], change[1])
	}
	NewWithT(t).Expect(counter.read()).To(Equal(moves{evicted: 2, again: 1, offPlan: 1}))
}

func TestOneDearerFleetMissesWhateverTheAverage(t *testing.T) {
	figures := optimizeFigures([]optimized{
		{seed: 1, stock: 10, bound: 9, result: 9, released: 9}, {seed: 2, stock: 10, bound: 9, result: 9, released: 9.5},
		{seed: 3, stock: 10, bound: 9, result: 10.25, released: 10},
	})
	NewWithT(t).Expect(lo.FilterMap(figures, func(f figure, _ int) (string, bool) { return f.name, !f.met() })).
		To(ConsistOf(HavePrefix("Optimize fleet 3")))
}

func TestAnUnevenLayoutIsRefused(t *testing.T) {
	g := NewWithT(t)
	on := func(nodes ...string) []corev1.Pod {
		return lo.Map(nodes, func(node string, _ int) corev1.Pod { return corev1.Pod{Spec: corev1.PodSpec{NodeName: node}} })
	}
	g.Expect(checkEven(on("a", "b", "a", "b", "a", "b"))).To(Succeed())
	g.Expect(checkEven(on("a", "b", "a", "b", "a", "a"))).To(MatchError(ContainSubstring("instead of 3")))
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
