package suites

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

var _ = Describe("Karpenter's own loops", func() {
	It("lift a taint that a command has left behind, and look at a node as soon as it gets a deadline", func() {
		controller.start()
		claim := emptyNodes(nodePool("prod"), 1)[0]
		update(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeOf(claim)}}, func(node *corev1.Node) {
			node.Spec.Taints = append(node.Spec.Taints, karpv1.DisruptedNoScheduleTaint)
		})
		Eventually(nodeTaints).WithArguments(nodeOf(claim)).ShouldNot(ContainElement(karpv1.DisruptedTaintKey))

		looks := func() string {
			return seriesOf(`controller_runtime_reconcile_total{controller="node.termination",result="success"}`)
		}
		var before string
		Eventually(func() bool {
			earlier := before
			before = looks()
			return before == earlier
		}).WithPolling(2 * time.Second).Should(BeTrue())
		annotate(claim, karpv1.NodeClaimTerminationTimestampAnnotationKey, time.Now().Add(time.Hour).Format(time.RFC3339))
		Eventually(looks).WithTimeout(20 * time.Second).ShouldNot(Equal(before))
	})

	It("send a change of a NodeClaim's conditions only to its status", func() {
		controller.start()
		pool := nodePool("prod")
		pool.Spec.Template.Spec.StartupTaints = []corev1.Taint{{Key: "booting", Effect: corev1.TaintEffectNoSchedule}}
		create(pool)
		launch(pool.Name)
		Eventually(claimsOf).WithArguments("prod").Should(ConsistOf(HaveField("Status.Conditions", ContainElement(HaveField("Reason", "StartupTaintsExist")))))
		patches := func() string {
			return seriesOf(`client_go_request_duration_seconds_count{group="karpenter.sh",kind="nodeclaims",subresource="",verb="PATCH"`)
		}
		before := patches()
		Expect(before).NotTo(BeEmpty())

		update(nodesOf("prod")[0], func(node *corev1.Node) { node.Spec.Taints = nil })
		eventuallyNodes("prod", 1)
		Expect(patches()).To(Equal(before))
	})

	It("note no event of a pod on a NodeClaim that a run has deleted", func() {
		controller.start()
		populate(1, nodePool("prod"))
		claim := claimsOf("prod")[0]
		Eventually(func() bool { return reread(claim).Status.LastPodEventTime.IsZero() }).Should(BeFalse())
		// Karpenter notes no event within ten seconds of the last.
		Expect(kube.Status().Patch(ctx, claim, client.RawPatch(types.MergePatchType, []byte(`{"status":{"lastPodEventTime":"2020-01-01T00:00:00Z"}}`)))).To(Succeed())

		annotate(nodePool("prod"), v1alpha1.OverrideAnnotation, "disabled")
		Eventually(seen.claimChanges).Should(ContainElement(Satisfy(func(c change[*karpv1.NodeClaim]) bool { return c.kind == watch.Deleted })))
		Expect(seen.evictions("prod")).To(Equal(1))
		Expect(lo.LastOrEmpty(seen.claimChanges()).object.Status.LastPodEventTime.Time).To(BeTemporally("==", claim.Status.LastPodEventTime.Time))
	})
})
