package claimwrites

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func TestOnlyNeedlessPatchesAreSkipped(t *testing.T) {
	const (
		condition = `{"status":{"conditions":[]}}`
		podEvent  = `{"status":{"lastPodEventTime":"2026-01-05T10:00:00Z"}}`
	)
	now, ofRun := new(metav1.Now()), map[string]string{v1alpha1.RetirementLabel: "roll"}
	inService, deletedByRun := &karpv1.NodeClaim{}, &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Labels: ofRun, DeletionTimestamp: now}}
	for name, c := range map[string]struct {
		obj               client.Object
		patch             string
		toStatus, skipped bool
	}{
		"a status, sent to the resource":           {obj: inService, patch: condition, skipped: true},
		"a status and a label":                     {obj: inService, patch: `{"metadata":{"labels":{"a":"b"}},"status":{"nodeName":"n"}}`},
		"a status under a lock":                    {obj: inService, patch: `{"metadata":{"resourceVersion":"1"},"status":{"nodeName":"n"}}`},
		"a label":                                  {obj: inService, patch: `{"metadata":{"labels":{"a":"b"}}}`},
		"a malformed patch":                        {obj: inService, patch: `{"status":`},
		"a status of another kind":                 {obj: &corev1.Node{}, patch: condition},
		"a pod's event after a run's deletion":     {obj: deletedByRun, patch: podEvent, toStatus: true, skipped: true},
		"a condition after a run's deletion":       {obj: deletedByRun, patch: condition, toStatus: true},
		"both after a run's deletion":              {obj: deletedByRun, patch: `{"status":{"conditions":[],"lastPodEventTime":null}}`, toStatus: true},
		"a pod's event while the node waits":       {obj: &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Labels: ofRun}}, patch: podEvent, toStatus: true},
		"a pod's event after Karpenter's deletion": {obj: &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: now}}, patch: podEvent, toStatus: true},
	} {
		t.Run(name, func(t *testing.T) {
			g, answer := NewWithT(t), errors.New("the API server's answer")
			receive := func(obj client.Object, patch client.Patch) error {
				g.Expect(patch.Data(obj)).To(BeEquivalentTo(c.patch))
				g.Expect(patch.Type()).To(Equal(types.MergePatchType))
				return answer
			}
			kube := SkipNeedless(interceptor.NewClient(fake.NewClientBuilder().Build(), interceptor.Funcs{
				Patch: func(_ context.Context, _ client.WithWatch, obj client.Object, patch client.Patch, _ ...client.PatchOption) error {
					return receive(obj, patch)
				},
				SubResourcePatch: func(_ context.Context, _ client.Client, _ string, obj client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
					return receive(obj, patch)
				},
			}))
			var err error
			if patch := client.RawPatch(types.MergePatchType, []byte(c.patch)); c.toStatus {
				err = kube.Status().Patch(t.Context(), c.obj, patch)
			} else {
				err = kube.Patch(t.Context(), c.obj, patch)
			}
			if c.skipped {
				g.Expect(err).NotTo(HaveOccurred())
			} else {
				g.Expect(err).To(MatchError(answer))
			}
		})
	}
}
