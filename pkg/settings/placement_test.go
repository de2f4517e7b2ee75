package settings

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

func TestDedicatedTo(t *testing.T) {
	g, pool := NewWithT(t), poolWith(own{"dedicated-to": " Payments,ledger,\n"})
	p := Resolve(pool, nil)
	g.Expect(p.DedicatedTo).To(Equal([]string{"payments", "ledger"}))

	pool.Spec.Template.Spec.Taints = []corev1.Taint{{Key: "team", Effect: corev1.TaintEffectPreferNoSchedule}}
	g.Expect(p.WarningsFor(pool)).To(ConsistOf(HaveField("Message", ContainSubstring("no taint"))))
	pool.Spec.Template.Spec.Taints[0].Effect = corev1.TaintEffectNoSchedule
	g.Expect(p.WarningsFor(pool)).To(BeEmpty())

	p = Resolve(poolWith(own{"dedicated-to": "payments, team-*"}), nil)
	g.Expect(p.DedicatedTo).To(BeEmpty())
	g.Expect(p.Problems).To(ConsistOf(HaveField("Message", ContainSubstring(`"team-*" cannot name a namespace`))))
}
