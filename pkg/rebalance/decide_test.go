package rebalance

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func at(clock string) time.Time { return lo.Must(time.Parse(time.RFC3339, "2027-03-01T"+clock+":00Z")) }

func TestWhenAPolicyStartsARun(t *testing.T) {
	running := func(name string) []v1alpha1.NodeRetirement {
		return []v1alpha1.NodeRetirement{{ObjectMeta: metav1.ObjectMeta{Name: name}}}
	}
	hooked := running("p-earlier")
	hooked[0].Status = v1alpha1.NodeRetirementStatus{Phase: v1alpha1.RetirementSucceeded, PostRunHook: &v1alpha1.HookStatus{Phase: v1alpha1.HookRunning}}
	for name, c := range map[string]struct {
		spec         v1alpha1.RebalancePolicySpec
		awaited      string
		o            observation
		run, skipped string
	}{
		"on time":                       {awaited: "12:00", o: observation{now: at("12:00")}, run: "p-20270301-1200"},
		"not yet":                       {awaited: "12:00", o: observation{now: at("11:59")}},
		"just created":                  {o: observation{now: at("12:00")}},
		"edited to a time that is past": {spec: v1alpha1.RebalancePolicySpec{Cron: "55 11 * * *"}, awaited: "12:00", o: observation{now: at("12:01")}},
		"the last of several missed":    {awaited: "09:00", o: observation{now: at("12:09")}, run: "p-20270301-1200"},
		"too late":                      {awaited: "09:00", o: observation{now: at("12:10")}, skipped: "missed"},
		"after a crash":                 {awaited: "12:00", o: observation{now: at("12:30"), runs: running("p-20270301-1200")}, run: "p-20270301-1200"},
		"overlapping":                   {awaited: "12:00", o: observation{now: at("12:00"), runs: running("p-earlier")}, skipped: "still running"},
		"overlapping a post-run hook":   {awaited: "12:00", o: observation{now: at("12:00"), runs: hooked}, skipped: "still running"},
		"under maintenance":             {awaited: "12:00", o: observation{now: at("12:00"), maintenance: true}, skipped: "maintenance"},
		"with no cluster settings":      {awaited: "12:00", o: observation{now: at("12:00"), unreadable: true}, skipped: "could not be read"},
		"disabled":                      {spec: v1alpha1.RebalancePolicySpec{Enabled: new(false)}, awaited: "12:00", o: observation{now: at("12:00")}},
		"in the cluster's zone": {
			spec: v1alpha1.RebalancePolicySpec{Cron: "0 13 * * *"}, awaited: "12:00",
			o: observation{now: at("12:00"), clusterZone: "europe/berlin"}, run: "p-20270301-1200",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, policy := NewWithT(t), &v1alpha1.RebalancePolicy{ObjectMeta: metav1.ObjectMeta{Name: "p"}, Spec: c.spec}
			policy.Spec.Cron = cmp.Or(policy.Spec.Cron, "@hourly")
			if c.awaited != "" {
				policy.Status.NextRunAt = new(metav1.NewTime(at(c.awaited)))
			}
			var run *v1alpha1.NodeRetirement
			policy.Status, run = decide(policy, c.o)
			g.Expect(lo.FromPtr(run).Name).To(Equal(c.run))
			g.Expect(policy.Status.LastStatus).To(lo.Ternary(c.skipped == "", Not(Equal(v1alpha1.RunSkipped)), Equal(v1alpha1.RunSkipped)))
			g.Expect(policy.Status.LastMessage).To(ContainSubstring(c.skipped))
			_, again := decide(policy, c.o)
			g.Expect(again).To(BeNil())
		})
	}
}

func TestAPolicyPassesOptimizeToItsRuns(t *testing.T) {
	policy := &v1alpha1.RebalancePolicy{Spec: v1alpha1.RebalancePolicySpec{Cron: "@hourly"}}
	policy.Spec.Optimize, policy.Status.NextRunAt = true, new(metav1.NewTime(at("12:00")))
	_, run := decide(policy, observation{now: at("12:00")})
	NewWithT(t).Expect(run).To(HaveField("Spec.Optimize", true))
}

func TestSkipsAreCountedUntilARunStarts(t *testing.T) {
	policy, counts := &v1alpha1.RebalancePolicy{Spec: v1alpha1.RebalancePolicySpec{Cron: "@hourly"}}, []int32{}
	for _, o := range []observation{
		{now: at("08:30")},
		{now: at("09:00"), maintenance: true},
		{now: at("09:01")},
		{now: at("10:30")},
		{now: at("11:00")},
		{now: at("12:00"), maintenance: true},
	} {
		next, _ := decide(policy, o)
		next.ConsecutiveSkips = consecutiveSkips(policy.Status, next)
		policy.Status, counts = next, append(counts, next.ConsecutiveSkips)
	}
	NewWithT(t).Expect(counts).To(Equal([]int32{0, 1, 1, 2, 0, 1}))
}

func TestAnInvalidScheduleNamesItsKeyAndStartsNothing(t *testing.T) {
	for says, spec := range map[string]v1alpha1.RebalancePolicySpec{
		`spec.cron "0 0 2 * * *"`:       {Cron: "0 0 2 * * *"},
		`spec.timezone "CET"`:           {Cron: "@daily", Timezone: "CET"},
		`gives the zone too`:            {Cron: "CRON_TZ=Asia/Tokyo @daily", Timezone: "UTC"},
		`cluster setting timezone "Oz"`: {Cron: "@daily"},
	} {
		policy := &v1alpha1.RebalancePolicy{Spec: spec, Status: v1alpha1.RebalancePolicyStatus{NextRunAt: new(metav1.NewTime(at("00:00")))}}
		decided, run := decide(policy, observation{now: at("00:00"), clusterZone: "Oz"})
		NewWithT(t).Expect(run).To(BeNil())
		NewWithT(t).Expect(decided.Conditions).To(ConsistOf(And(HaveField("Status", metav1.ConditionFalse), HaveField("Message", ContainSubstring(says)))))
	}
}

func TestTheDiskMonitorsChoice(t *testing.T) {
	pool := func(size int, since ...string) []*corev1.Node {
		return lo.Times(size, func(i int) *corev1.Node {
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("n", i)}}
			if i < len(since) {
				node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(at(since[i]))}}
			}
			return node
		})
	}
	tried := func(ended string) []v1alpha1.NodeRetirement {
		return []v1alpha1.NodeRetirement{{
			Spec:   v1alpha1.NodeRetirementSpec{Scope: v1alpha1.Scope{NodeNames: []string{"n1"}}},
			Status: v1alpha1.NodeRetirementStatus{Phase: v1alpha1.RetirementIncomplete, FinishedAt: new(metav1.NewTime(at(ended)))},
		}}
	}
	for name, c := range map[string]struct {
		nodes []*corev1.Node
		runs  []v1alpha1.NodeRetirement
		want  string
	}{
		"nine minutes":            {nodes: pool(10, "11:51")},
		"the longest first":       {nodes: pool(10, "11:50", "10:00"), want: "n1"},
		"over a fifth":            {nodes: pool(10, "10:00", "10:00", "11:59")},
		"one at a time":           {nodes: pool(10, "10:00"), runs: make([]v1alpha1.NodeRetirement, 1)},
		"past one that cannot go": {nodes: pool(10, "11:50", "10:00"), runs: tried("11:30"), want: "n0"},
		"and back after an hour":  {nodes: pool(10, "11:50", "10:00"), runs: tried("11:00"), want: "n1"},
	} {
		NewWithT(t).Expect(diagnose(c.nodes, c.runs, nil, at("12:00")).victim).To(Equal(c.want), name)
	}
}
