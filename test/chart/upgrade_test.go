package chart

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// The user pins stock's image and repeats the chart's variables, which Helm's patches tell apart only by name.
const stockValues = `
settings: {clusterName: production}
serviceAccount:
  annotations: {identity: nodes}
controller:
  image: {repository: mirror.example.com/karpenter, tag: 1.14.0, digest: ""}
  env:
    - {name: LOG_LEVEL, value: debug}
    - {name: MEMORY_LIMIT, value: "1000000000"}
    - {name: FEATURE_GATES, value: NodeRepair=true}
    - {name: CLUSTER_NAME, valueFrom: {configMapKeyRef: {name: cluster, key: name}}}
`

func TestUpgradeFromStockAndRollBack(t *testing.T) {
	for cloud := range providers {
		t.Run(cloud, func(t *testing.T) {
			s, file := newSite(t), values(t, stockValues)
			// A module holds no crds folder for the chart, so this does what Helm would.
			s.kubectl("create", "--filename="+filepath.Join(providerDir(t, cloud), "pkg", "apis", "crds"))
			s.helm("install", release, stockChart(t, cloud), file)
			stock := s.deployment()
			lasting := func() string {
				return s.kubectl("get", "serviceaccount/karpenter", "service/karpenter", "poddisruptionbudget/karpenter",
					"deployment/karpenter", "crd/nodepools.karpenter.sh",
					`--output=jsonpath={range .items[*]}{.metadata.uid} {.metadata.annotations.identity} {.metadata.annotations.helm\.sh/resource-policy};{end}`)
			}
			before := lasting()

			// The second round also shows that the CRDs which a rollback leaves are taken up again.
			for _, round := range []struct{ name, flag string }{{"reused values", "--reuse-values"}, {"the values file", file}} {
				s.step("upgrade with "+round.name, func(s site) {
					s.helm("upgrade", release, ourChart, round.flag, ours(cloud))

					upgraded := s.deployment()
					s.Expect(upgraded.Spec.Template.Spec.Containers[0].Image).To(HavePrefix("registry.example.com/ebbtide-" + cloud + ":"))
					s.Expect(variables(upgraded)).To(HaveKey("POD_NAME"))
					for name, variable := range variables(stock) {
						if name != "KUBERNETES_MIN_VERSION" && !strings.Contains(name, "WEBHOOK") {
							s.Expect(variables(upgraded)).To(HaveKeyWithValue(name, variable))
						}
					}
					s.Expect(lasting()).To(Equal(before))
					s.kubectl("get", "crd/poolstates.ebbtide.dev", "configmap/ebbtide-settings", "validatingadmissionpolicy/ebbtide-drain-first")
					s.Eventually(s.pods(v1alpha1.ControllerLabel)).ShouldNot(BeEmpty())
				})
				s.step("roll back", func(s site) {
					s.helm("rollback", release, "1")

					restored := s.deployment()
					s.Expect(variables(restored)).To(Equal(variables(stock)))
					s.Expect(restored.Spec.Template.Labels).To(Equal(stock.Spec.Template.Labels))
					s.Expect(restored.Spec.Template.Spec.Containers[0].Image).To(Equal("mirror.example.com/karpenter:1.14.0"))
					s.Expect(lasting()).To(Equal(before))
					s.Expect(s.kubectl("get", "--ignore-not-found", "--output=name", "crd/poolstates.ebbtide.dev", "configmap/ebbtide-settings",
						"validatingadmissionpolicy/ebbtide-drain-first", "clusterrole/karpenter-ebbtide")).
						To(Equal("customresourcedefinition.apiextensions.k8s.io/poolstates.ebbtide.dev\n"))
				})
			}
			s.step("clean up once Ebbtide's pods are gone", func(s site) {
				s.kubectl("scale", "deployment/karpenter", "--replicas=0")
				s.Eventually(s.pods(v1alpha1.ControllerLabel)).Should(BeEmpty())
				s.Expect(s.ebbtide(s.Kubeconfig, "cleanup", "--stop=scaling/karpenter")).Error().To(MatchError(ContainSubstring("does not run Ebbtide")))
				s.Expect(s.ebbtide(s.Kubeconfig, "cleanup")).To(Equal("Done. Objects cleaned: 0\n"))
			})
		})
	}
}

// variables returns the controller's environment. Of two variables with one name, the last counts.
func variables(deployment *appsv1.Deployment) map[string]corev1.EnvVar {
	byName := map[string]corev1.EnvVar{}
	for _, variable := range deployment.Spec.Template.Spec.Containers[0].Env {
		byName[variable.Name] = variable
	}
	return byName
}
