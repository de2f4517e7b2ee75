package wire

import (
	"fmt"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	overlayv1alpha1 "sigs.k8s.io/karpenter/pkg/apis/v1alpha1"

	"github.com/ebbtide-k8s/ebbtide/test/wire/datacenter"
)

// diversifies runs before the scarce type sells out.
func (w *world) diversifies() {
	const name = "diverse"
	w.setSettings("enableDiversityInstanceType: true")
	pool := w.nodePool(name, name, w.plentifulType, karpv1.CapacityTypeSpot)
	pool.Spec.Replicas = new(int64(1))
	// The provider's own choice would be the cheaper type, whatever its price list says.
	for instanceType, price := range map[string]string{w.plentifulType: "0.100", w.scarceType: "0.105"} {
		overlay := priceOverlay(name)
		overlay.Name, overlay.Spec.PriceAdjustment, overlay.Spec.Price = name+"-"+price, nil, &price
		overlay.Spec.Requirements = append(overlay.Spec.Requirements, overlayv1alpha1.NodeSelectorRequirement{
			Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: []string{instanceType},
		})
		w.create(overlay)
	}
	w.createPools(pool)
	eventually(w, func() []karpv1.NodeClaim { return w.claims(name) }).Should(ConsistOf(HaveField("Status.NodeName", Not(BeEmpty()))))
	eventually(w, func() any { return w.stateOf(name).Settings }).Should(ContainElement(HaveField("Name", "diversity-instancetype")))

	w.Expect(w.kube.Patch(w.ctx, pool, client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[
		{"op": "add", "path": "/spec/template/spec/requirements/0/values/-", "value": %q},
		{"op": "replace", "path": "/spec/replicas", "value": 2}]`, w.scarceType)))).To(Succeed())
	launches := func() []datacenter.Request { return w.granted(datacenter.Launch, name) }
	eventually(w, launches).Should(HaveLen(2))
	w.Expect(launches()[1]).To(And(HaveField("Type", w.scarceType), HaveField("Spot", true)))

	// Nothing would remove a Node that has not registered.
	eventually(w, func() []karpv1.NodeClaim { return w.claims(name) }).Should(HaveEach(HaveField("Status.NodeName", Not(BeEmpty()))))
	w.remove(pool)
	eventually(w, func() []karpv1.NodeClaim { return w.claims(name) }).Should(BeEmpty())
	w.setSettings("")
}
