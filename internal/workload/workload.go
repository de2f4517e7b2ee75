// Package workload owns the step from a pod to its Deployment or StatefulSet, and the keys that people put on either.
package workload

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// migrationPrefix is the prefix of another product's keys of the same names, which people bring with them.
const migrationPrefix = "workload.cloudpilot.ai"

// Owners finds pods' owners and remembers them. Make one for each pass; it is not safe for concurrent use.
type Owners struct {
	reader client.Reader
	known  map[types.UID]client.Object
}

// NewOwners returns an Owners that knows none yet.
func NewOwners(reader client.Reader) *Owners {
	return &Owners{reader: reader, known: map[types.UID]client.Object{}}
}

// Of returns the pod's Deployment or StatefulSet, or nil if it has neither. It may be the cache's own.
func (o *Owners) Of(ctx context.Context, pod *corev1.Pod) (client.Object, error) {
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil && pod.Labels[v1alpha1.DetachedLabel] != "" {
		if i := slices.IndexFunc(pod.OwnerReferences, func(r metav1.OwnerReference) bool { return r.Kind == "Deployment" }); i >= 0 {
			ref = &pod.OwnerReferences[i]
		}
	}
	return o.follow(ctx, pod.Namespace, ref)
}

func (o *Owners) follow(ctx context.Context, namespace string, ref *metav1.OwnerReference) (client.Object, error) {
	if ref == nil || ref.APIVersion != appsv1.SchemeGroupVersion.String() {
		return nil, nil
	}
	if owner, ok := o.known[ref.UID]; ok {
		return owner, nil
	}
	var owner client.Object
	switch ref.Kind {
	case "Deployment":
		owner = &appsv1.Deployment{}
	case "StatefulSet":
		owner = &appsv1.StatefulSet{}
	case "ReplicaSet":
		// A cluster has many, and only their owners matter.
		owner = &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}}
	default:
		return nil, nil
	}
	err := o.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, owner, client.UnsafeDisableDeepCopy)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return nil, fmt.Errorf("getting %s %s/%s, %w", ref.Kind, namespace, ref.Name, err)
	case owner.GetUID() != ref.UID:
		owner = nil
	case ref.Kind == "ReplicaSet":
		parent := metav1.GetControllerOfNoCopy(owner)
		if parent != nil && parent.Kind != "Deployment" {
			parent = nil
		}
		if owner, err = o.follow(ctx, namespace, parent); err != nil {
			return nil, err
		}
	}
	o.known[ref.UID] = owner
	return owner, nil
}

// Name writes kind/namespace/name for the pod's owner, which may be nil, or else for its controller or itself.
func Name(owner client.Object, pod *corev1.Pod) string {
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
	return lo.Map(entries(obj, key), func(e entry, _ int) string { return e.value })
}

// entry is a value, with the key as its author wrote it.
type entry struct{ key, value string }

func entries(obj metav1.Object, key string) []entry {
	if obj == nil {
		return nil
	}
	var found []entry
	for _, k := range []string{key, migrationPrefix + strings.TrimPrefix(key, v1alpha1.Group)} {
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
func (o *Owners) OptOut(ctx context.Context, pod *corev1.Pod) (string, error) {
	if !podutils.IsActive(pod) {
		return "", nil
	}
	owner, err := o.Of(ctx, pod)
	if err != nil {
		return "", err
	}
	for _, value := range slices.Concat(Values(owner, v1alpha1.RebalanceableKey), Values(pod, v1alpha1.RebalanceableKey)) {
		if allowed, err := settings.ParseBool(value); !allowed {
			why := fmt.Sprintf("%s has %s: %q", Name(owner, pod), v1alpha1.RebalanceableKey, text.Clip(value, 40))
			if err != nil {
				why += ", which counts as false: write true or false"
			}
			return why, nil
		}
	}
	return "", nil
}
