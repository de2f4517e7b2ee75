package simulation

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/utils/resources"
)

// fullPool returns a cluster whose pool web is at its limit, with the busy nodes one and two.
func fullPool(t *testing.T) *cluster {
	c := newCluster(t)
	c.pool("web", weight(10), limit(corev1.ResourceCPU, "8"))
	c.busy("web", "one", "two")
	return c
}

func TestAPoolGoesOverByTheRemovedShare(t *testing.T) {
	c := fullPool(t)
	plan := c.remove("one")
	c.Expect(plan.OverLimit).To(Equal([]string{"web"}))
	c.Expect(plan.Launches).To(HaveLen(1))
	c.Expect(typesOf(plan.Launches[0])).To(ConsistOf("c4"))
	c.Expect(c.Launch(c.ctx, "run", "retirement", plan.Launches, nil)).To(HaveLen(1))
}

func TestAPoolThatNeedNotGoOverDoesNot(t *testing.T) {
	c := newCluster(t)
	c.pool("web", limit(corev1.ResourceCPU, "12"))
	c.busy("web", "one", "two")
	plan := c.remove("one")
	c.Expect(plan.OverLimit).To(BeEmpty())
	c.Expect(plan.Launches).To(HaveLen(1))
	c.Expect(typesOf(plan.Launches[0])).To(ConsistOf("c4"))
}

func TestAHugeLimitCountsEachNodeOnce(t *testing.T) {
	c := newCluster(t)
	c.pool("web", limit(corev1.ResourceMemory, "100Ti"))
	for _, name := range []string{"one", "two"} {
		c.node(name, "web", func(node *corev1.Node) { node.Status.Capacity[corev1.ResourceMemory] = resource.MustParse("40Ti") })
		c.pod(name, name, "3")
	}
	plan := c.remove("one")
	c.Expect(plan.Unschedulable).To(BeEmpty())
	c.Expect(plan.OverLimit).To(BeEmpty())
	c.Expect(plan.Launches).To(HaveLen(1))
}

func TestMinValuesOutweighStayingWithinTheLimit(t *testing.T) {
	c := newCluster(t)
	c.pool("web", limit(corev1.ResourceCPU, "12"), offering(corev1.LabelInstanceTypeStable, "c4", "c8"), func(pool *karpv1.NodePool) {
		pool.Spec.Template.Spec.Requirements[0].MinValues = new(2)
	})
	c.busy("web", "one", "two")
	plan := c.remove("one")
	c.Expect(plan.OverLimit).To(ConsistOf("web"))
	c.Expect(typesOf(plan.Launches[0])).To(ConsistOf("c4", "c8"))
}

func TestTheLimitOnNodesCountsEachLaunch(t *testing.T) {
	c := newCluster(t)
	c.pool("web", limit(resources.Node, "1"), offering(corev1.LabelInstanceTypeStable, "c2"))
	c.node("old", "web")
	c.pod("first", "old", "1")
	c.pod("second", "old", "1")
	plan := c.remove("old")
	c.Expect(plan.Launches).To(HaveLen(1))
	c.Expect(plan.OverLimit).To(ConsistOf("web"))
	c.Expect(plan.Unschedulable).To(ConsistOf(Reason{Limit: true, Message: "NodePool web's limits.nodes of 1 leaves no room for a new node"}))
}

func TestDrainingNodesCountAgainstLimits(t *testing.T) {
	t.Run("no second batch goes over", func(t *testing.T) {
		c := newCluster(t)
		c.pool("web", limit(corev1.ResourceCPU, "12"))
		c.busy("web", "replacement", "two")
		c.node("three", "web", cordoned)
		c.node("one", "web")
		c.cluster.MarkForDeletion("one")
		plan := c.remove("two", "three")
		c.Expect(plan.Launches).To(BeEmpty())
		c.Expect(plan.Unschedulable).To(ConsistOf(Reason{Limit: true, Message: "NodePool web's limits.cpu of 12 is already exceeded, counting 1 draining node"}))
	})
	t.Run("their share is not the batch's", func(t *testing.T) {
		c := newCluster(t)
		c.pool("web", limit(corev1.ResourceCPU, "8"))
		c.busy("web", "two")
		c.node("one", "web")
		c.cluster.MarkForDeletion("one")
		plan := c.remove("two")
		c.Expect(plan.OverLimit).To(ConsistOf("web"))
		c.Expect(typesOf(plan.Launches[0])).To(ConsistOf("c4"))
	})
	eachWay(t, "nor that of a pod from elsewhere", func(c *cluster, move func(*corev1.Pod) Plan) {
		c.pool("web", limit(corev1.ResourceCPU, "4"))
		c.node("one", "web")
		c.cluster.MarkForDeletion("one")
		c.node("old", "", cordoned)
		c.Expect(move(c.pod("web", "old", "1")).Unschedulable).To(ConsistOf(
			Reason{Limit: true, Message: "NodePool web's limits.cpu of 4 leaves no room for a new node, counting 1 draining node"}))
	})
}

func TestADryRunCountsAssumedNodesAndNotGoneOnes(t *testing.T) {
	c := fullPool(t)
	premises := Premises{Shielded: sets.New("one", "two")}
	premises.Assumed = Assume(c.removeGiven(premises, "one").Launches)
	c.Expect(c.removeGiven(premises, "one", "two").Unschedulable).To(ConsistOf(HaveField("Message", HaveSuffix("is already exceeded"))))

	premises.Gone = sets.New("one")
	plan := c.removeGiven(premises, "two")
	c.Expect(plan.Unschedulable).To(BeEmpty())
	c.Expect(plan.OverLimit).To(ConsistOf("web"))
	c.Expect(plan.Launches).To(HaveLen(1))
	c.Expect(typesOf(plan.Launches[0])).To(ConsistOf("c4"))
}
