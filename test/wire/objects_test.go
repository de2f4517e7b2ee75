package wire

import (
	"encoding/json"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	overlayv1alpha1 "sigs.k8s.io/karpenter/pkg/apis/v1alpha1"

	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
	"github.com/ebbtide-k8s/ebbtide/test/environment"
)

// appLabel is on a Deployment's pods, and on the nodes that they may run on.
const appLabel = "app"

// named returns an empty cluster-scoped object.
func named[T any, P interface {
	*T
	client.Object
}](name string) P {
	object := P(new(T))
	object.SetName(name)
	return object
}

// nodePool is a pool for one app, which Karpenter never disrupts of its own accord.
func (w *world) nodePool(name, app, instanceType, capacityType string) *karpv1.NodePool {
	class := w.nodeClass.GroupVersionKind()
	pool := named[karpv1.NodePool](name)
	pool.Spec.Disruption.ConsolidateAfter = karpv1.MustParseNillableDuration("Never")
	pool.Spec.Template.Labels = map[string]string{appLabel: app}
	pool.Spec.Template.Spec = karpv1.NodeClaimTemplateSpec{
		NodeClassRef: &karpv1.NodeClassReference{Group: class.Group, Kind: class.Kind, Name: w.nodeClass.GetName()},
		ExpireAfter:  karpv1.MustParseNillableDuration("Never"),
		Requirements: []karpv1.NodeSelectorRequirementWithMinValues{
			{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: []string{instanceType}},
			{Key: karpv1.CapacityTypeLabelKey, Operator: corev1.NodeSelectorOpIn, Values: []string{capacityType}},
		},
	}
	return pool
}

// nodeClaimOf is a NodeClaim as the provisioner would make it.
func (w *world) nodeClaimOf(name string) *karpv1.NodeClaim {
	pool := get(w, named[karpv1.NodePool](name))
	claim := pool.Spec.Template.ToNodeClaim()
	claim.Name = name + "-late"
	claim.Labels[karpv1.NodePoolLabelKey] = name
	w.Expect(controllerutil.SetOwnerReference(pool, claim, w.kube.Scheme())).To(Succeed())
	return claim
}

// priceOverlay makes one pool's offerings cheaper.
func priceOverlay(pool string) *overlayv1alpha1.NodeOverlay {
	overlay := named[overlayv1alpha1.NodeOverlay](pool)
	overlay.Spec.PriceAdjustment = new("-10%")
	overlay.Spec.Requirements = []overlayv1alpha1.NodeSelectorRequirement{
		{Key: karpv1.NodePoolLabelKey, Operator: corev1.NodeSelectorOpIn, Values: []string{pool}},
	}
	return overlay
}

// deployment has pods that each need a node. They are slow to stop, so that a termination that does not wait for the
// drain finds them there.
func deployment(app string, replicas int32) *appsv1.Deployment {
	labels := map[string]string{appLabel: app}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: app},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: map[string]string{environment.PodDeleteDelayAnnotation: "3s"}},
				Spec: corev1.PodSpec{NodeSelector: labels, Containers: []corev1.Container{{
					Name: app, Image: app,
					Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1200m")}},
				}}},
			},
		},
	}
}

func (w *world) create(object client.Object) {
	w.Expect(w.kube.Create(w.ctx, object)).To(Succeed())
}

// createPools returns once the pools are Ready.
func (w *world) createPools(pools ...*karpv1.NodePool) {
	for _, pool := range pools {
		w.create(pool)
		eventually(w, func() bool { return get(w, pool).StatusConditions().Root().IsTrue() }).Should(BeTrue(), "pool %s is not Ready", pool.Name)
	}
}

func (w *world) remove(object client.Object) {
	w.Expect(w.kube.Delete(w.ctx, object)).To(Succeed())
}

// annotate removes an annotation whose value is nil.
func (w *world) annotate(object client.Object, annotations map[string]any) {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": annotations}})
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(w.kube.Patch(w.ctx, object, client.RawPatch(types.MergePatchType, patch))).To(Succeed())
}

func (w *world) setSettings(yaml string) {
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: settings.ConfigMapName}}
	w.Expect(controllerutil.CreateOrUpdate(w.ctx, w.kube, configMap, func() error {
		configMap.Data = map[string]string{settings.ConfigMapKey: yaml}
		return nil
	})).Error().NotTo(HaveOccurred())
}
