package savings

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// world is a pool that is off from 20:00 to 08:00, and its record.
type world struct {
	Gomega
	pool   *karpv1.NodePool
	claims []*karpv1.NodeClaim
	pods   []*corev1.Pod
	hosts  []Host
	runs   []*v1alpha1.NodeRetirement
	prices map[string]float64
	record v1alpha1.SavingsRecordStatus
	writes int
}

// newWorld's pool has two nodes at 1 an hour, and one at 4.
func newWorld(t *testing.T) *world {
	return &world{
		Gomega: NewWithT(t), claims: []*karpv1.NodeClaim{claim("small"), claim("small"), claim("large")}, prices: map[string]float64{"small": 1, "large": 4},
		pool: &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "dev", UID: "dev", Annotations: map[string]string{
			v1alpha1.DisableCronAnnotation: "0 20 * * *", v1alpha1.EnableCronAnnotation: "0 8 * * *",
		}}},
	}
}

// at reads a time in 2027, such as "03-01 20:00".
func at(text string) time.Time { return lo.Must(time.Parse("2006-01-02 15:04", "2027-"+text)) }

func claim(instanceType string) *karpv1.NodeClaim {
	return &karpv1.NodeClaim{Status: karpv1.NodeClaimStatus{ProviderID: "id"}, ObjectMeta: metav1.ObjectMeta{
		Name: "dev-" + instanceType, Labels: map[string]string{corev1.LabelInstanceTypeStable: instanceType}, OwnerReferences: []metav1.OwnerReference{{UID: "dev"}},
	}}
}

func pod(kind, owner, revision, cpu string) *corev1.Pod {
	p := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}},
	}}}}
	p.Labels = map[string]string{"pod-template-hash": revision}
	p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: owner + "-" + revision, Controller: new(true)}}
	return p
}

// reconcile does what the controller does, and stores the record as the API server would.
func (w *world) reconcile(when string) {
	o := Observation{Now: at(when).Add(time.Millisecond), Pool: w.pool, Claims: w.claims, Hosts: w.hosts, Runs: w.runs}
	o.Price = func(labels map[string]string) (float64, bool) {
		hourly, known := w.prices[labels[corev1.LabelInstanceTypeStable]]
		return hourly, known
	}
	o.Exists = func(name string) bool {
		return slices.ContainsFunc(w.claims, func(c *karpv1.NodeClaim) bool { return c.Name == name })
	}
	if w.pool != nil {
		o.Policy = settings.Resolve(w.pool, nil)
		if o.Closure = CurrentClosure(w.record, w.pool, o.Policy, o.Now); o.Closure == nil && Off(o.Policy.At(w.pool, o.Now)) {
			o.Closure = Close(w.pool, w.claims, w.pods, o.Now)
		}
	}
	if next := Next(w.record, o); !equality.Semantic.DeepEqual(next, w.record) {
		w.record, w.writes = v1alpha1.SavingsRecordStatus{}, w.writes+1
		w.Expect(json.Unmarshal(lo.Must(json.Marshal(next)), &w.record)).To(Succeed())
	}
}

// close turns the pool off, and its nodes go at once.
func (w *world) close(when string) {
	w.reconcile(when)
	w.claims = nil
	w.reconcile(when)
}

func (w *world) totals(when string) map[string]Amounts {
	return lo.SliceToMap(Months(w.record, at(when)), func(m v1alpha1.MonthlySavings) (string, Amounts) { return m.Month, Parse(m.Totals) })
}

func (w *world) march(when string) Amounts { return w.totals(when)["2027-03"] }

func TestANightIsSplitAtTheEndOfTheMonthWithNoWrite(t *testing.T) {
	w := newWorld(t)
	w.reconcile("03-31 12:00")
	w.Expect(w.writes).To(BeZero())
	w.close("03-31 20:00")
	before := w.writes
	w.prices["large"] = 9
	w.reconcile("03-31 23:59")
	w.reconcile("04-01 07:59")
	w.Expect(w.writes).To(Equal(before))
	want := map[string]Amounts{"2027-03": {HoursOff: 4, NodeHours: 12, Avoided: 24}, "2027-04": {HoursOff: 8, NodeHours: 24, Avoided: 48}}
	w.Expect(w.totals("04-01 11:00")).To(Equal(want), "the controller is down over the enable")
	w.reconcile("04-01 11:00")
	w.Expect(w.totals("04-01 19:00")).To(Equal(want))
	w.Expect(w.record.Closure).To(BeNil())
}

func TestANodeThatStaysSavesNothing(t *testing.T) {
	w := newWorld(t)
	leaving, unlaunched := claim("large"), claim("large")
	leaving.DeletionTimestamp, unlaunched.Status.ProviderID = &metav1.Time{Time: at("03-01 19:59")}, ""
	w.claims = append(w.claims, leaving, unlaunched)
	w.reconcile("03-01 20:00")
	w.claims = w.claims[2:3]
	w.reconcile("03-01 20:00")
	w.close("03-01 22:00")
	w.Expect(w.march("03-02 08:00")).To(Equal(Amounts{HoursOff: 12, NodeHours: 2*2 + 3*10, Avoided: 2*2 + 6*10}))
}

func TestWarmUpCountsAgainstTheNightThatItEnds(t *testing.T) {
	w := newWorld(t)
	w.pool.Annotations[v1alpha1.WarmUpAnnotation] = "1h"
	w.close("03-01 20:00")
	w.claims = []*karpv1.NodeClaim{claim("large")}
	w.claims[0].Annotations = map[string]string{v1alpha1.WarmUntilAnnotation: "2027-03-02T08:15:00Z"}
	w.reconcile("03-02 07:00")
	w.reconcile("03-02 08:00")
	w.reconcile("03-02 20:00")
	w.Expect(w.march("03-02 21:00")).To(Equal(Amounts{HoursOff: 13, NodeHours: 35, Avoided: 72, WarmUp: 4}))
}

func TestAnHoursWorkAtNightKeepsTheEveningsClosure(t *testing.T) {
	w := newWorld(t)
	w.close("03-01 20:00")
	w.pool.Annotations[v1alpha1.OverrideAnnotation], w.claims = "enabled", []*karpv1.NodeClaim{claim("small")}
	w.reconcile("03-01 23:00")
	delete(w.pool.Annotations, v1alpha1.OverrideAnnotation)
	w.close("03-02 00:00")
	w.Expect(w.march("03-02 08:00")).To(Equal(Amounts{HoursOff: 11, NodeHours: 33, Avoided: 66}))
}

func TestWhatStartsANewClosure(t *testing.T) {
	for name, change := range map[string]func(*world) string{
		"a day that the controller missed": func(*world) string { return "03-02 21:00" },
		"a new pool of the same name":      func(w *world) string { w.pool.UID = "other"; return "03-01 21:00" },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.close("03-01 20:00")
			w.reconcile(change(w))
			w.Expect(w.record.Closure.Nodes).To(BeEmpty())
		})
	}
}

func TestOnlyADisableIsTimeOff(t *testing.T) {
	for key, value := range map[string]string{v1alpha1.OverrideAnnotation: "held", v1alpha1.DecommissionAnnotation: "true"} {
		w := newWorld(t)
		w.pool.Annotations[key] = value
		w.close("03-01 20:00")
		w.Expect(w.writes).To(BeZero(), key)
	}
}

func TestAnUnknownPriceIsCountedAndFilledInLater(t *testing.T) {
	w := newWorld(t)
	delete(w.prices, "large")
	w.close("03-01 20:00")
	w.prices["large"] = 4
	w.reconcile("03-01 21:00")
	w.Expect(w.march("03-01 22:00")).To(Equal(Amounts{HoursOff: 2, NodeHours: 6, UnpricedNodeHours: 1, Avoided: 2 + 6}))
}

func TestThePoolPaysItsOwnPodsShareElsewhere(t *testing.T) {
	w := newWorld(t)
	agent := pod("DaemonSet", "agent", "a", "1")
	w.pods = []*corev1.Pod{pod("ReplicaSet", "web", "old", "1"), agent}
	w.close("03-01 20:00")
	web := pod("ReplicaSet", "web", "new", "1")
	w.hosts = []Host{NewHost(1, []*corev1.Pod{web}), NewHost(8, []*corev1.Pod{web, agent, pod("ReplicaSet", "other", "a", "3")}), NewHost(5, nil)}
	w.reconcile("03-01 20:00")
	w.Expect(w.march("03-01 21:00").Elsewhere).To(Equal(2.0))
}

func TestTotalsOutliveThePoolFor13Months(t *testing.T) {
	w := newWorld(t)
	w.pool.Labels = map[string]string{"team": "a"}
	w.close("03-01 20:00")
	w.pool = nil
	w.reconcile("03-01 21:00")
	w.Expect(Months(w.record, at("03-31 23:59").AddDate(1, 0, 0))).To(ConsistOf(And(
		HaveField("Totals.Avoided", v1alpha1.Decimal("6")), HaveField("Labels", HaveKeyWithValue("team", "a")))))
	w.Expect(Next(w.record, Observation{Now: at("04-01 00:00").AddDate(1, 0, 0)})).To(BeZero())
}

func TestAPoolThatIsOffForYearsKeeps13Months(t *testing.T) {
	w := newWorld(t)
	w.pool.Annotations[v1alpha1.OverrideAnnotation] = "disabled"
	w.close("03-01 12:00")
	months := Months(w.record, at("03-02 00:00").AddDate(3, 0, 0))
	w.Expect(months).To(HaveLen(13))
	w.Expect(months[12]).To(And(HaveField("Month", "2030-03"), HaveField("Totals.HoursOff", v1alpha1.Decimal("24"))))
}

func finished(before, after string, launched ...string) *v1alpha1.NodeRetirement {
	run := &v1alpha1.NodeRetirement{Spec: v1alpha1.NodeRetirementSpec{Mode: v1alpha1.ModeReplace}, Status: v1alpha1.NodeRetirementStatus{
		FinishedAt: &metav1.Time{Time: at("03-01 10:00")}, Cost: &v1alpha1.Cost{Before: before, After: after}, Launched: launched,
		Counts: v1alpha1.RetirementCounts{Gone: 1}, Victims: []string{"ci-aaaaa", "dev-eu-bbbbb", "dev-eu-ccccc"},
	}}
	run.UID = types.UID(fmt.Sprint(before, after))
	return run
}

func TestARunCountsOnceAndWhileItsNodesLast(t *testing.T) {
	w := newWorld(t)
	w.runs = []*v1alpha1.NodeRetirement{finished("9", "5", "dev-small", "dev-large"), finished("3", "4", "dev-large")}
	w.reconcile("03-01 10:00")
	w.reconcile("03-01 10:30")
	w.Expect(w.writes).To(Equal(1))
	w.runs = w.runs[1:] // It has been pruned.
	w.claims = w.claims[:1]
	w.reconcile("03-01 11:00")
	w.claims = append(w.claims[:0], claim("other"))
	w.reconcile("03-01 12:00")
	w.Expect(w.march("03-01 19:00")).To(Equal(Amounts{Cheaper: 4 + 2, Dearer: 1}))
	w.Expect(w.record.Runs).To(ConsistOf(HaveField("Lapsed", true)))
}

func TestWhatEndsARunThatLaunchedNothing(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*world)
		hours  float64
	}{
		"a launch": {func(w *world) { w.claims[0].CreationTimestamp.Time = at("03-01 12:00"); w.reconcile("03-01 12:00") }, 2},
		"a night":  {func(w *world) { w.close("03-01 20:00"); w.reconcile("03-02 08:00") }, 10},
		"30 days":  {func(w *world) { w.pool.Annotations = nil; w.reconcile("03-01 10:00"); w.reconcile("03-31 11:00") }, 720},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.runs = []*v1alpha1.NodeRetirement{finished("1", "0")}
			w.reconcile("03-01 10:00")
			c.change(w)
			w.Expect(w.march("03-31 23:00").Cheaper).To(Equal(c.hours))
		})
	}
}

func TestWhichPoolARunCountsFor(t *testing.T) {
	type run = v1alpha1.NodeRetirement
	for name, c := range map[string]struct {
		change func(*run)
		want   string
	}{
		"that of most victims": {func(*run) {}, "dev-eu"},
		"that of its scope":    {func(r *run) { r.Spec.Scope.NodePoolName = "prod" }, "prod"},
		"a takeover":           {func(r *run) { r.Status.Victims = []string{"node/ip-10-0-0-1"} }, "new"},
		"a dry run":            {func(r *run) { r.Spec.DryRun = true }, ""},
		"a removal":            {func(r *run) { r.Spec.Mode = v1alpha1.ModeRemove }, ""},
		"a decommission":       {func(r *run) { r.Labels = map[string]string{v1alpha1.OriginLabel: "decommission"} }, ""},
		"a consolidation":      {func(r *run) { r.Labels = map[string]string{v1alpha1.ConsolidationLabel: "single"} }, ""},
		"an optimization":      {func(r *run) { r.Spec.Optimize = true }, "dev-eu"},
		"an unknown price":     {func(r *run) { r.Status.Cost.Unpriced = 1 }, ""},
		"no change":            {func(r *run) { r.Status.Cost.After = r.Status.Cost.Before }, ""},
		"unfinished":           {func(r *run) { r.Status.FinishedAt = nil }, ""},
	} {
		r := finished("2", "1", "new-aaaaa")
		c.change(r)
		NewWithT(t).Expect(PoolOf(r)).To(Equal(c.want), name)
	}
}
