package retirement

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

func TestForceDeadline(t *testing.T) {
	withGrace := func(seconds int64, phase corev1.PodPhase) *corev1.Pod {
		return &corev1.Pod{Spec: corev1.PodSpec{TerminationGracePeriodSeconds: &seconds}, Status: corev1.PodStatus{Phase: phase}}
	}
	pods := []*corev1.Pod{withGrace(30, corev1.PodRunning), withGrace(600, corev1.PodRunning), withGrace(9000, corev1.PodSucceeded)}
	for existing, replaced := range map[string]bool{"": true, "2027-01-04T13:00:00Z": true, "2027-01-04T12:05:00Z": false} {
		deadline, sooner := forceDeadline(existing, pods, testNow)
		NewWithT(t).Expect(deadline).To(BeTemporally("~", testNow.Add(10*time.Minute), time.Second))
		NewWithT(t).Expect(sooner).To(Equal(replaced), "with a deadline of %q", existing)
	}
}

func TestOnlyOurOwnCordonIsLifted(t *testing.T) {
	for _, cordonedBefore := range []bool{false, true} {
		node := &corev1.Node{Spec: corev1.NodeSpec{Unschedulable: cordonedBefore}}
		setCordon(node, true)
		NewWithT(t).Expect(node.Spec.Unschedulable).To(BeTrue())
		setCordon(node, false)
		NewWithT(t).Expect(node.Spec.Unschedulable).To(Equal(cordonedBefore))
		NewWithT(t).Expect(node.Annotations).To(BeEmpty())
	}
}

func TestPoolHold(t *testing.T) {
	own := func(origin v1alpha1.Origin, spec v1alpha1.NodeRetirementSpec) *v1alpha1.NodeRetirement {
		return &v1alpha1.NodeRetirement{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.OriginLabel: string(origin)}}, Spec: spec}
	}
	disable := own(v1alpha1.OriginDisable, v1alpha1.NodeRetirementSpec{UnmanagedNodes: v1alpha1.UnmanagedIgnore, Mode: v1alpha1.ModeRemove, BatchSize: new(intstr.FromString("100%"))})
	decommission := own(v1alpha1.OriginDecommission, v1alpha1.NodeRetirementSpec{Mode: v1alpha1.ModeReplace})
	replace, remove := own("", decommission.Spec), own("", disable.Spec)
	for name, c := range map[string]struct {
		run    *v1alpha1.NodeRetirement
		policy settings.Policy
		state  settings.State
		static bool
		want   string
	}{
		"a disable":                                {run: disable, state: settings.Disabled, static: true},
		"under maintenance":                        {run: disable, state: settings.Disabled, policy: settings.Policy{Maintenance: true}, want: "maintenance"},
		"of a pool that has opened":                {run: disable, state: settings.Open, want: "have changed"},
		"after batch-size was set":                 {run: disable, state: settings.Disabled, policy: settings.Policy{BatchSize: new(intstr.FromInt32(1))}, want: "have changed"},
		"with a bad batch size":                    {run: disable, state: settings.Disabled, policy: settings.Policy{BadBatchSize: true}, want: "batch-size"},
		"all at once needs no order or cooldown":   {run: disable, state: settings.Disabled, policy: settings.Policy{BadOrder: true, BadCooldown: true}},
		"a decommission needs the order":           {run: decommission, state: settings.Decommissioning, policy: settings.Policy{BadOrder: true}, want: "victim-order"},
		"and the cooldown":                         {run: decommission, state: settings.Decommissioning, policy: settings.Policy{BadCooldown: true}, want: "cooldown"},
		"a held pool evicts nothing":               {run: replace, state: settings.Held, want: "is held"},
		"an open static pool is replaced":          {run: replace, state: settings.Open, static: true},
		"and refuses Remove":                       {run: remove, state: settings.Open, static: true, want: "is static"},
		"which an open dynamic pool does not mind": {run: remove, state: settings.Open},
	} {
		t.Run(name, func(t *testing.T) {
			owner := &pool{NodePool: &karpv1.NodePool{}, policy: &c.policy, verdict: settings.Verdict{State: c.state}}
			if c.static {
				owner.Spec.Replicas = new(int64(3))
			}
			NewWithT(t).Expect(poolHold(c.run, owner)).To(lo.Ternary(c.want == "", BeEmpty(), ContainSubstring(c.want)))
		})
	}
}

func TestShortfall(t *testing.T) {
	pod := func(name string, ready corev1.ConditionStatus) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
		}
	}
	up, down := pod("up", corev1.ConditionTrue), pod("down", corev1.ConditionFalse)
	for name, c := range map[string]struct {
		pods    []*corev1.Pod
		desired *int32
		want    []string
	}{
		"as Ready as before":               {pods: []*corev1.Pod{up, up, down}, desired: new(int32(3))},
		"a moved pod is not Ready":         {pods: []*corev1.Pod{up, down}, desired: new(int32(2)), want: []string{"pod shop/down is not Ready"}},
		"a moved pod was not recreated":    {pods: []*corev1.Pod{up}, desired: new(int32(2)), want: []string{"ReplicaSet shop/web has only 1 of 2 pods"}},
		"it was scaled down meanwhile":     {pods: []*corev1.Pod{up}, desired: new(int32(1))},
		"another kind with a pod starting": {pods: []*corev1.Pod{up, down}, want: []string{"pod shop/down is not Ready"}},
		"another kind that has finished":   {},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(shortfall(v1alpha1.Workload{Kind: "ReplicaSet", Namespace: "shop", Name: "web", Ready: 2}, c.pods, c.desired)).To(ConsistOf(c.want))
		})
	}
}

func TestTheStatusOfFiveThousandNodesIsExactAndFitsEtcd(t *testing.T) {
	g := NewWithT(t)
	p := &pass{run: &v1alpha1.NodeRetirement{}, now: testNow}
	for i := range 5000 {
		p.run.Status.Victims = append(p.run.Status.Victims, fmt.Sprintf("%s-%05d", strings.Repeat("p", 57), i))
	}
	p.nodes = testNodes(nil, p.run.Status.Victims[10:]...)
	for i, n := range p.nodes {
		switch {
		case i < 20:
			n.stage = taken
		case i < 50:
			n.stage = skipped
		case i >= 4000:
			n.blockers = lo.Times(30, func(int) v1alpha1.Blocker { return v1alpha1.Blocker{Message: strings.Repeat("x", 700)} })
		}
	}
	p.report()

	status := p.run.Status
	g.Expect(status.Counts).To(Equal(v1alpha1.RetirementCounts{Selected: 5000, Gone: 10, Leaving: 20, Skipped: 30, Blocked: 990, Waiting: 3950}))
	g.Expect(status.Nodes).To(And(HaveLen(v1alpha1.MaxNodeDetails), HaveEach(HaveField("State", v1alpha1.NodeBlocked))))
	g.Expect(status.Message).To(HavePrefix("10 of 5000 nodes gone, 20 leaving, 990 blocked, 30 skipped; "))
	encoded, err := json.Marshal(p.run)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(len(encoded)).To(BeNumerically("<", 1<<20))
}
