package resourcelist

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestSubtractLeavesTheListAsItWas(t *testing.T) {
	memory := func(quantity string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(quantity)}
	}
	for quantity, want := range map[string]string{"1536Gi": "512Gi", "1.5Ti": "512Gi", "100Ti": "99Ti"} {
		list := memory(quantity)
		for range 2 {
			left := Subtract(list, memory("1Ti"))
			NewWithT(t).Expect(left.Memory().String()).To(Equal(want), quantity)
		}
	}
}
