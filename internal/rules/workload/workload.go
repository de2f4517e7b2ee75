// Package workload owns the step from a pod to its Deployment or StatefulSet, and the keys that people put on either.
package workload

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// migrationPrefix is the prefix of another product's keys of the same names, which people bring with them.
const migrationPrefix = "workload.cloudpilot.ai"

// spellings returns an ebbtide.dev/ key under either prefix.
func spellings(key string) []string {
	return []string{key, migrationPrefix + strings.TrimPrefix(key, v1alpha1.Group)}
}

// Name writes kind/namespace/name for the pod's owner, which may be nil, or else for its controller or itself.
func Name(owner metav1.Object, pod *corev1.Pod) string {
	kind, name := "Pod", pod.Name
	if ref := metav1.GetControllerOfNoCopy(pod); ref != nil {
		kind, name = ref.Kind, ref.Name
	}
	if deployment, ok := owner.(*appsv1.Deployment); ok {
		kind, name = "Deployment", deployment.Name
	}
	return kind + "/" + pod.Namespace + "/" + name
}

// Values returns what the object, which may be nil, gives an ebbtide.dev/ key: as a label or as an annotation, under
// either prefix.
func Values(obj metav1.Object, key string) []string {
	return lo.Map(entries(obj, spellings(key)), func(e entry, _ int) string { return e.value })
}

// entry is a value, with the key as its author wrote it.
type entry struct{ key, value string }

func entries(obj metav1.Object, keys []string) []entry {
	if obj == nil {
		return nil
	}
	var found []entry
	for _, k := range keys {
		for _, m := range []map[string]string{obj.GetAnnotations(), obj.GetLabels()} {
			if value := strings.TrimSpace(m[k]); value != "" {
				found = append(found, entry{k, value})
			}
		}
	}
	return found
}

// OptOut says what keeps the pod out of a rebalance, or "" if nothing does. A value that cannot be read counts as
// false, since a mistake must remove nothing.
func OptOut(owner metav1.Object, pod *corev1.Pod) string {
	if !podutils.IsActive(pod) {
		return ""
	}
	for _, value := range slices.Concat(Values(owner, v1alpha1.RebalanceableKey), Values(pod, v1alpha1.RebalanceableKey)) {
		if allowed, err := settings.ParseBool(value); !allowed {
			why := fmt.Sprintf("%s has %s: %q", Name(owner, pod), v1alpha1.RebalanceableKey, text.Clip(value, 40))
			if err != nil {
				why += ", which counts as false: write true or false"
			}
			return why
		}
	}
	return ""
}

// OptOuts returns OptOut for the pods of these workloads. It is quick for the many that have no such key.
func (x Index) OptOuts() func(*corev1.Pod) string {
	keys := spellings(v1alpha1.RebalanceableKey)
	// keyed holds the workloads whose top owner has the key.
	keyed := sets.New[types.UID]()
	for uid := range x {
		if entries(x[x.Lift(v1alpha1.Workload{UID: uid}).UID], keys) != nil {
			keyed.Insert(uid)
		}
	}
	return func(pod *corev1.Pod) string {
		if entries(pod, keys) == nil && (len(keyed) == 0 || !keyed.Has(lo.FromPtr(ParentOf(pod)).UID)) {
			return ""
		}
		owner := x.Of(pod)
		return OptOut(lo.Ternary(SpecOf(owner).Kind == "", nil, owner), pod)
	}
}
