package workload

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-k8s/ebbtide/internal/pools"
)

// Spec is what a Deployment and a StatefulSet have in common. It points into the object.
type Spec struct {
	Kind     string
	Replicas int
	Selector *metav1.LabelSelector
	Template *corev1.PodTemplateSpec
}

// SpecOf returns the zero Spec for any other kind of object.
func SpecOf(owner client.Object) Spec {
	switch o := owner.(type) {
	case *appsv1.Deployment:
		return Spec{"Deployment", int(ptr.Deref(o.Spec.Replicas, 1)), o.Spec.Selector, &o.Spec.Template}
	case *appsv1.StatefulSet:
		return Spec{"StatefulSet", int(ptr.Deref(o.Spec.Replicas, 1)), o.Spec.Selector, &o.Spec.Template}
	}
	return Spec{}
}

// Declared returns the policy of the next pod that a Deployment or a StatefulSet will create.
func Declared(owner client.Object) Policy { return PolicyOf(owner, SpecOf(owner).Template) }

// Pods lists the pods of a Deployment or a StatefulSet, whatever their state. They may be the cache's own.
func (o *Owners) Pods(ctx context.Context, owner client.Object) ([]*corev1.Pod, error) {
	selector, err := metav1.LabelSelectorAsSelector(SpecOf(owner).Selector)
	if err != nil {
		return nil, fmt.Errorf("reading the selector of %s, %w", owner.GetName(), err)
	}
	selected, err := pools.ListPods(ctx, o.reader, client.InNamespace(owner.GetNamespace()), client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return nil, err
	}
	var pods []*corev1.Pod
	for _, pod := range selected {
		of, err := o.Of(ctx, pod)
		if err != nil {
			return nil, err
		}
		if of != nil && of.GetUID() == owner.GetUID() {
			pods = append(pods, pod)
		}
	}
	return pods, nil
}
