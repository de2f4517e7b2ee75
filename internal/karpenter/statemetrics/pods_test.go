package statemetrics

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	metricspod "sigs.k8s.io/karpenter/pkg/controllers/metrics/pod"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
)

func TestOnlyAPodThatHasYetToStartIsPolled(t *testing.T) {
	scheduled := corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue}
	unready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}
	for name, c := range map[string]struct {
		phase      corev1.PodPhase
		conditions []corev1.PodCondition
		polled     bool
	}{
		"waiting for a node":        {corev1.PodPending, nil, true},
		"pulling its image":         {corev1.PodPending, []corev1.PodCondition{scheduled}, true},
		"Ready before it runs":      {corev1.PodPending, []corev1.PodCondition{scheduled, ready}, true},
		"not Ready":                 {corev1.PodRunning, []corev1.PodCondition{scheduled, unready}, true},
		"failed before it is bound": {corev1.PodFailed, nil, true},
		"Ready":                     {corev1.PodRunning, []corev1.PodCondition{scheduled, ready}, false},
		"finished":                  {corev1.PodSucceeded, []corev1.PodCondition{scheduled, unready}, false},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Status: corev1.PodStatus{Phase: c.phase, Conditions: c.conditions}}
		kube := fake.NewClientBuilder().WithObjects(pod).Build()
		standIn := &pods{stock: metricspod.NewController(kube, state.NewCluster(clock.RealClock{}, kube, nil)), cache: kube}
		result, err := standIn.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(pod)})
		g := NewWithT(t)
		g.Expect(err).NotTo(HaveOccurred())
		polled := result.RequeueAfter > 0
		g.Expect(polled).To(Equal(c.polled), name)
	}
}
