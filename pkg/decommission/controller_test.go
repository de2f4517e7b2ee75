package decommission

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

func TestWantsFinalizer(t *testing.T) {
	for name, c := range map[string]struct {
		drainFirst                    settings.DrainFirst
		has, terminating, empty, want bool
	}{
		"on":                                 {drainFirst: settings.DrainFirstOn, want: true},
		"turned off":                         {has: true},
		"invalid keeps it":                   {drainFirst: settings.DrainFirstInvalid, has: true, want: true},
		"invalid adds none":                  {drainFirst: settings.DrainFirstInvalid},
		"terminating, the default turns off": {has: true, terminating: true, want: true},
		"terminating, declined":              {drainFirst: settings.DrainFirstDeclined, has: true, terminating: true},
		"terminating, empty":                 {drainFirst: settings.DrainFirstOn, has: true, terminating: true, empty: true},
		"terminating, too late to add":       {drainFirst: settings.DrainFirstOn, terminating: true},
	} {
		pool := &karpv1.NodePool{}
		if c.has {
			pool.Finalizers = []string{v1alpha1.DecommissionFinalizer}
		}
		if c.terminating {
			pool.DeletionTimestamp = new(metav1.Now())
		}
		NewWithT(t).Expect(wantsFinalizer(pool, c.drainFirst, c.empty)).To(Equal(c.want), name)
	}
}
