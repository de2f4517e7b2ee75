// Package eviction owns Ebbtide's own calls of the Eviction API.
package eviction

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Try asks to evict this very pod, and reports whether it is on its way out. A refusal by a PodDisruptionBudget is no
// error: ask again later.
func Try(ctx context.Context, kube client.Client, pod *corev1.Pod) (bool, error) {
	err := kube.SubResource("eviction").Create(ctx, pod.DeepCopy(), &policyv1.Eviction{
		DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}},
	})
	switch {
	case err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err):
		return true, nil
	case apierrors.IsTooManyRequests(err):
		return false, nil
	default:
		return false, fmt.Errorf("evicting pod %s, %w", client.ObjectKeyFromObject(pod), err)
	}
}
