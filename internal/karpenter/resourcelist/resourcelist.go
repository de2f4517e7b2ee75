// Package resourcelist owns the arithmetic on resources for which Karpenter's own is not safe.
package resourcelist

import (
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/utils/resources"
)

// Subtract returns what is left of a list. Karpenter's also lowers each quantity of the list itself that is held behind
// a pointer, as 1.5Ti and 100Ti are.
func Subtract(list, amounts corev1.ResourceList) corev1.ResourceList {
	return resources.Subtract(list.DeepCopy(), amounts) //nolint:forbidigo // It gets a copy.
}
