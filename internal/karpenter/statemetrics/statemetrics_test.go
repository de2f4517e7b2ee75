package statemetrics

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func TestOnlyWhatAStatusControllerReadsWakesIt(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*corev1.Node)
		wakes bool
	}{
		"a heartbeat":  {func(node *corev1.Node) { node.Status.Conditions[0].LastHeartbeatTime = metav1.Now() }, false},
		"a run's mark": {func(node *corev1.Node) { node.Labels = map[string]string{v1alpha1.RetirementLabel: "run"} }, false},
		"a label":      {func(node *corev1.Node) { node.Labels = map[string]string{"karpenter.sh/initialized": "true"} }, true},
		"a reason":     {func(node *corev1.Node) { node.Status.Conditions[0].Reason = "KubeletReady" }, true},
		"a finalizer":  {func(node *corev1.Node) { node.Finalizers = []string{"karpenter.sh/termination"} }, true},
		"a deletion":   {func(node *corev1.Node) { node.DeletionTimestamp = new(metav1.Now()) }, true},
	} {
		before := &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady}}}}
		after := before.DeepCopy()
		c.edit(after)
		NewWithT(t).Expect(concernsStatus(event.UpdateEvent{ObjectOld: before, ObjectNew: after})).To(Equal(c.wakes), name)
	}
}
