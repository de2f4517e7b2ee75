package simulation

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/operator/options"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func ownController(pod *corev1.Pod) {
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", UID: pod.UID, Controller: new(true)}}
}

func places(pods ...string) map[string]int32 {
	return lo.SliceToMap(pods, func(pod string) (string, int32) { return pod, 1 })
}

func launching(instanceType string, pods ...string) v1alpha1.Destination {
	return v1alpha1.Destination{ID: "new-" + pods[0], Pods: places(pods...), Launch: &v1alpha1.PlannedLaunch{
		NodePool: "prod", Requirements: term(corev1.LabelInstanceTypeStable, corev1.NodeSelectorOpIn, instanceType).MatchExpressions,
	}}
}

func (c *cluster) follow(destinations ...v1alpha1.Destination) Plan {
	plan, err := c.Follow(c.ctx, sets.New("old"), v1alpha1.BatchLayout{Nodes: []string{"old"}, Destinations: destinations})
	c.Expect(err).NotTo(HaveOccurred())
	return plan
}

func TestALayoutHoldsWhereAFirstFitLeavesAPodOver(t *testing.T) {
	c := newCluster(t)
	c.pool("prod")
	for _, name := range []string{"old", "x", "y"} {
		c.node(name, "prod")
	}
	for name, cpus := range map[string]string{"a": "2", "b": "1600m", "c": "1200m", "d": "1200m", "e": "1200m", "f": "800m"} {
		c.pod(name, "old", cpus, ownController)
	}
	c.Expect(c.Run(c.ctx, sets.New("old"), Premises{})).To(HaveField("Launches", HaveLen(1)))

	x, y := v1alpha1.Destination{Node: "x", Pods: places("a", "c", "f")}, v1alpha1.Destination{Node: "y", Pods: places("b", "d", "e")}
	c.Expect(c.follow(x, y)).To(And(HaveField("Unschedulable", BeEmpty()), HaveField("Launches", BeEmpty()), HaveField("Hosts", ConsistOf("x", "y"))))

	c.pod("squatter", "y", "100m")
	c.Expect(c.follow(x, y)).To(And(HaveField("Unschedulable", HaveLen(1)), HaveField("Launches", BeEmpty())))
}

func TestAPinnedPodStillKeepsItsSpread(t *testing.T) {
	c := newCluster(t)
	c.pool("prod", offering(zoneKey, "a", "b"))
	c.node("old", "prod")
	c.node("x", "prod")
	c.node("y", "prod", labelled(zoneKey, "b"))
	for _, name := range []string{"a", "b"} {
		c.pod(name, "old", "1", ownController, func(pod *corev1.Pod) {
			pod.Labels = map[string]string{"app": "web"}
			pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
				MaxSkew: 1, TopologyKey: zoneKey, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels},
			}}
		})
	}
	c.Expect(c.follow(v1alpha1.Destination{Node: "x", Pods: places("a")}, v1alpha1.Destination{Node: "y", Pods: places("b")}).Unschedulable).To(BeEmpty())
	c.Expect(c.follow(v1alpha1.Destination{Node: "x", Pods: places("a", "b")}).Unschedulable).To(HaveLen(1))
}

func TestALayoutsLaunches(t *testing.T) {
	for name, c := range map[string]struct {
		pool    func(*karpv1.NodePool)
		pending bool
		launch  string
		want    OmegaMatcher
	}{
		"are exactly those": {weight(1), true, "c2", And(HaveField("Unschedulable", BeEmpty()), HaveField("Booting", BeEmpty()), HaveField("Launches", ConsistOf(And(
			HaveField("InstanceTypeOptions", HaveLen(1)), HaveField("Annotations", HaveKeyWithValue(v1alpha1.DestinationAnnotation, "new-a"))))))},
		"must still be allowed":         {offering(corev1.LabelInstanceTypeStable, "c4"), false, "c2", HaveField("Obstacle", ContainSubstring("no longer available or allowed"))},
		"may pass a limit for a while":  {limit("cpu", "4"), false, "c2", And(HaveField("Obstacle", ""), HaveField("OverLimit", ConsistOf("prod")))},
		"but not for good":              {limit("cpu", "4"), false, "c8", HaveField("Obstacle", ContainSubstring("limits.cpu of 4"))},
		"nor for a Pending pod to take": {limit("cpu", "4"), true, "c2", HaveField("Obstacle", ContainSubstring("Pending pod default/waiting"))},
	} {
		t.Run(name, func(t *testing.T) {
			k := newCluster(t)
			k.pool("prod", c.pool)
			k.node("old", "prod")
			if k.pod("a", "old", "1", ownController); c.pending {
				k.pod("waiting", "", "1500m")
			}
			k.Expect(k.follow(launching(c.launch, "a"))).To(c.want)
		})
	}
}

func TestTheProvisionerSeesNoPodThatALayoutHasAPlaceFor(t *testing.T) {
	c := newCluster(t)
	nodes := lo.Map([]string{"old", "later"}, func(name string, _ int) *corev1.Node {
		return c.node(name, "prod", labelled(v1alpha1.RetirementLabel, "run"))
	})
	c.pod("a", "old", "1")
	c.pod("b", "later", "1")
	run := create(c, &v1alpha1.NodeRetirement{ObjectMeta: metav1.ObjectMeta{Name: "run"}, Status: v1alpha1.NodeRetirementStatus{
		Batch: &v1alpha1.RetirementBatch{Layout: &v1alpha1.BatchLayout{Nodes: []string{"old"}}},
	}})
	seen := func(kube client.Client) []int {
		return lo.Map(nodes, func(node *corev1.Node, _ int) int { return len(lo.Must(fetch.PodsOn(c.ctx, kube, node))) })
	}
	c.Expect(seen(HideLaidOut(c.kube))).To(Equal([]int{0, 1}))
	c.Expect(c.kube.Delete(c.ctx, run)).To(Succeed())
	c.Expect(seen(HideLaidOut(c.kube))).To(Equal([]int{1, 1}))
}

func TestALaunchMayLackMinValuesOnlyUnderBestEffort(t *testing.T) {
	c := newCluster(t)
	c.pool("prod", offering(corev1.LabelInstanceTypeStable, "c2", "c4"), func(pool *karpv1.NodePool) { pool.Spec.Template.Spec.Requirements[0].MinValues = new(2) })
	c.node("old", "prod")
	c.pod("a", "old", "1", ownController)
	c.Expect(c.follow(launching("c2", "a")).Obstacle).NotTo(BeEmpty())
	options.FromContext(c.ctx).MinValuesPolicy = options.MinValuesPolicyBestEffort
	c.Expect(c.follow(launching("c2", "a")).Launches).To(HaveLen(1))
}
