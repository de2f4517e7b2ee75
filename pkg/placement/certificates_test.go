package placement

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestRenewKeepsTheAuthorityWhileItLasts(t *testing.T) {
	g := NewWithT(t)
	host := hostOf(&admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "scaling", Name: ObjectName}})
	g.Expect(host).To(Equal("ebbtide-placement.scaling.svc"))
	first := lo.Must(renew(nil, host, noon))
	g.Expect(renew(first, host, noon.Add(year/2))).To(BeNil())

	for _, next := range []map[string][]byte{lo.Must(renew(first, host, noon.Add(year-renewBefore/2))), lo.Must(renew(first, "moved.svc", noon))} {
		g.Expect(next).To(HaveKeyWithValue(caCertKey, first[caCertKey]))
		g.Expect(next[corev1.TLSCertKey]).NotTo(Equal(first[corev1.TLSCertKey]))
	}
	g.Expect(renew(first, host, noon.Add(caLifetime-year/2))).To(HaveKeyWithValue(caCertKey, Not(Equal(first[caCertKey]))))
}
