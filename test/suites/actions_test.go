package suites

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

func create(objects ...client.Object) {
	GinkgoHelper()
	for _, obj := range objects {
		Expect(kube.Create(ctx, obj)).To(Succeed())
	}
}

// update reads the object again, changes it and writes it.
func update[T client.Object](obj T, change func(T)) {
	GinkgoHelper()
	Expect(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := kube.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return err
		}
		stored := obj.DeepCopyObject().(client.Object)
		change(obj)
		return kube.Patch(ctx, obj, client.MergeFrom(stored))
	})).To(Succeed())
}

func updatePool(name string, opts ...poolOption) {
	GinkgoHelper()
	update(&karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name}}, func(pool *karpv1.NodePool) {
		for _, opt := range opts {
			opt(pool)
		}
	})
}

// without removes one annotation.
func without(key string) poolOption {
	return func(pool *karpv1.NodePool) { delete(pool.Annotations, key) }
}

func cordon(node string) {
	GinkgoHelper()
	update(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}}, func(node *corev1.Node) { node.Spec.Unschedulable = true })
}

// setSettings writes the cluster settings.
func setSettings(yaml string) {
	GinkgoHelper()
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: settings.ConfigMapName}}
	Expect(controllerutil.CreateOrUpdate(ctx, kube, configMap, func() error {
		configMap.Data = map[string]string{settings.ConfigMapKey: yaml}
		return nil
	})).Error().NotTo(HaveOccurred())
}
