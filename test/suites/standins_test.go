package suites

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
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
})
