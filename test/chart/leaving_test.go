package chart

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func TestFirstInstallAndUninstall(t *testing.T) {
	s := newSite(t)
	s.step("cleanup has nothing to do on an empty cluster", func(s site) {
		s.Expect(s.ebbtide(s.Kubeconfig, "cleanup")).To(Equal("Done. Objects cleaned: 0\n"))
	})
	s.step("install, and upgrade with the CRDs still in the release", func(s site) {
		s.helm("install", release, ourChart, ours("kwok"))
		s.kubectl("wait", "crd", "--all", "--for=condition=Established", "--timeout=3m")
		s.helm("upgrade", release, ourChart, "--values=testdata/settings.yaml")
		s.Expect(s.helm("get", "manifest", release)).To(ContainSubstring("name: nodepools.karpenter.sh"))
		s.Eventually(s.pods(v1alpha1.ControllerLabel)).Should(HaveLen(2))
	})
	s.step("the controller works under the chart's account", runController)

	s.step("cleanup changes nothing beside a running controller, or in a dry run", func(s site) {
		s.mark()
		before := s.marks()
		s.Expect(s.ebbtide(s.Kubeconfig, "cleanup")).Error().To(MatchError(ContainSubstring("still runs Ebbtide")))
		s.Expect(s.ebbtide(s.Kubeconfig, "cleanup", "--dry-run")).To(And(
			ContainSubstring("node/victim: uncordon"), ContainSubstring("DisruptionPause freeze stays"), Not(ContainSubstring("lapsed"))))
		s.Expect(s.marks()).To(Equal(before))
	})
	s.step("the hook stops an uninstall while a deleted pool has nodes", func(s site) {
		s.kubectl("delete", "nodepool/leaving", "--wait=false")
		before := s.marks()
		hookErr, helmErr := s.uninstall()
		s.Expect(hookErr).To(MatchError(ContainSubstring("nodepool leaving, it is being deleted and still has nodes (1)")))
		s.Expect(helmErr).To(HaveOccurred())
		s.Expect(s.marks()).To(Equal(before))
		s.Expect(s.deployment().Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
	})
	s.step("with no controller, cleanup does all but release that pool", func(s site) {
		s.kubectl("scale", "deployment/karpenter", "--replicas=0")
		s.Eventually(s.pods(v1alpha1.ControllerLabel)).Should(BeEmpty())
		said, err := s.ebbtide(s.Kubeconfig, "cleanup")
		s.Expect(err).To(MatchError(ContainSubstring("--force")))
		s.Expect(said).To(ContainSubstring("nodepool/staying: remove finalizer"))
		s.expectClean()
		s.Expect(s.kubectl("get", "nodepool/leaving", "--output=jsonpath={.metadata.finalizers}")).To(ContainSubstring(v1alpha1.DecommissionFinalizer))
		s.kubectl("scale", "deployment/karpenter", "--replicas=2")
		s.Eventually(s.pods(v1alpha1.ControllerLabel)).Should(HaveLen(2))
	})
	s.step("with --force, the hook releases it and the uninstall ends", func(s site) {
		hookErr, helmErr := s.uninstall("--force")
		s.Expect(hookErr).NotTo(HaveOccurred())
		s.Expect(helmErr).NotTo(HaveOccurred())
		s.Expect(s.kubectl("get", "nodepools", "--output=name")).To(Equal("nodepool.karpenter.sh/staying\n"))
	})
	s.step("a second install and a plain uninstall leave only CRDs and what people wrote", func(s site) {
		s.helm("install", release, ourChart, ours("kwok"))
		s.Eventually(s.pods(v1alpha1.ControllerLabel)).Should(HaveLen(2))
		// The drain-first policy refuses deletions until the API server's admission has discovered the NodePool CRD.
		s.Eventually(func() (string, error) {
			return s.Kubectl(s.t.Context(), "delete", "nodeclaim/victim", "--ignore-not-found", "--dry-run=server")
		}).Should(Or(BeEmpty(), ContainSubstring("victim")))
		s.kubectl("delete", "node/victim", "node/cordoned-by-hand", "noderetirement/unfinished", "nodeclaim/victim", "--ignore-not-found")
		s.kubectl("delete", "disruptionpause/freeze", "disruptionpause/lapsed")
		s.kubectl("patch", "nodepool/staying", "--type=merge", `--patch={"metadata":{"finalizers":null}}`)
		s.kubectl("delete", "nodepool/staying")
		s.mark()

		hookErr, helmErr := s.uninstall()
		s.Expect(hookErr).NotTo(HaveOccurred())
		s.Expect(helmErr).NotTo(HaveOccurred())
		s.expectClean()
		s.expectUninstalled()
	})
}

func (s site) expectUninstalled() {
	s.t.Helper()
	s.Expect(s.kubectl("get", "deployments,jobs,serviceaccounts,roles,clusterroles,clusterrolebindings,validatingadmissionpolicies",
		"--selector=app.kubernetes.io/managed-by=Helm", "--output=name")).To(BeEmpty())
}

// runController uses a cluster default and the lease, so it fails if the account may not read the one or hold the other.
func runController(s site) {
	ctx, controller := s.t.Context(), s.startController()
	s.kubectl("apply", "--filename=../../examples/nodeclass.yaml", "--filename=../../examples/drain-first.yaml")
	s.Eventually(func() (string, error) {
		return s.Kubectl(ctx, "get", "poolstate/blue", "--output=jsonpath={.status.settings}")
	}).Should(ContainSubstring("zone_balance"), controller.LogTail)
	s.kubectl("delete", "nodepool/blue", "--timeout=3m")
}

// mark leaves what the controller would, and gives the pool "leaving" a NodeClaim.
func (s site) mark() {
	ctx := s.t.Context()
	s.kubectl("create", "--filename=testdata/marked.yaml")
	uid := types.UID(s.kubectl("get", "nodepool/leaving", "--output=jsonpath={.metadata.uid}"))
	s.Expect(s.Client.Create(ctx, &karpv1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Name:            "victim",
			Labels:          map[string]string{karpv1.NodePoolLabelKey: "leaving", v1alpha1.RetirementLabel: "unfinished"},
			Annotations:     map[string]string{v1alpha1.BlockedSinceAnnotation: "2027-01-01T00:00:00Z"},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "karpenter.sh/v1", Kind: "NodePool", Name: "leaving", UID: uid}},
		},
		Spec: karpv1.NodeClaimSpec{
			NodeClassRef: &karpv1.NodeClassReference{Group: "karpenter.kwok.sh", Kind: "KWOKNodeClass", Name: "default"},
			Requirements: []karpv1.NodeSelectorRequirementWithMinValues{},
		},
	})).To(Succeed())
}

// marks returns a line for each object, with all that cleanup might change.
func (s site) marks() string {
	return s.kubectl("get", "nodes,nodeclaims,nodepools,noderetirements", "--output=jsonpath={range .items[*]}{.kind}/{.metadata.name} "+
		`{.metadata.labels}{.metadata.annotations}{.metadata.finalizers}{.spec.unschedulable}{.spec.cancel}{"\n"}{end}`)
}

func (s site) expectClean() {
	s.t.Helper()
	s.Expect(strings.Split(s.marks(), "\n")).To(ContainElements(
		`Node/victim {"ebbtide.dev/from-the-template":"stays"}`,
		`Node/cordoned-by-hand true`,
		`NodeClaim/victim {"karpenter.sh/nodepool":"leaving"}`,
		`NodePool/staying {"ebbtide.dev/drain-first":"true"}["example.com/other"]`,
		`NodeRetirement/unfinished true`,
	))
}

// uninstall runs "helm uninstall" and plays the kubelet for its hook: it runs the pod's command under the pod's
// account, and reports the outcome.
func (s site) uninstall(flags ...string) (hookErr, helmErr error) {
	ctx, done := s.t.Context(), make(chan error, 1)
	cmd := s.tool.command(s.t, s.Kubeconfig, "uninstall", release)
	go func() {
		_, err := output(cmd)
		done <- err
	}()
	var pod corev1.Pod
	s.Eventually(s.pods(batchv1.JobNameLabel)).Should(ContainElement(HaveField("Status.Phase", corev1.PodPending), &pod))
	kubeconfig, err := s.ServiceAccountKubeconfig(ctx, namespace, pod.Spec.ServiceAccountName)
	s.Expect(err).NotTo(HaveOccurred())
	_, hookErr = s.ebbtide(kubeconfig, append(pod.Spec.Containers[0].Args, flags...)...)

	ended := pod.DeepCopy()
	if ended.Status.Phase = corev1.PodSucceeded; hookErr != nil {
		ended.Status.Phase = corev1.PodFailed
	} else {
		s.Expect(s.pods(v1alpha1.ControllerLabel)()).To(BeEmpty())
	}
	s.Expect(s.Client.Status().Patch(ctx, ended, client.MergeFrom(&pod))).To(Succeed())
	return hookErr, <-done
}

func TestChartKubeconfigHasOnlyTheChartsRights(t *testing.T) {
	s := newSite(t)
	kubeconfig, err := s.ChartKubeconfig(t.Context(), map[string]any{"ebbtide": map[string]any{"surge": map[string]any{"enabled": true}}})
	s.Expect(err).NotTo(HaveOccurred())
	may := func(verb, resource string) string {
		answer, _ := s.Kubectl(t.Context(), "auth", "can-i", verb, resource, "--kubeconfig="+kubeconfig) // "no" is an error too.
		return answer
	}
	s.Eventually(may).WithArguments("patch", "pods").Should(Equal("yes\n"))
	s.Expect(may("patch", "deployments")).To(Equal("no\n"))
}

// A Fargate profile takes a pod that has all of its labels. A selector of the controller's must not.
func TestHookPodHasTheControllersName(t *testing.T) {
	t.Parallel()
	repelling := func(labels string) string {
		return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host, labelSelector: {matchLabels: {" + labels + "}}}]}}"
	}
	for typed, name := range map[string]string{
		`{}`:                   "karpenter",
		`nameOverride: scaler`: "scaler",
		`podLabels: {app.kubernetes.io/instance: karpenter}`:                                  "karpenter",
		repelling("app.kubernetes.io/name: karpenter, app.kubernetes.io/instance: karpenter"): "karpenter",
		repelling("app.kubernetes.io/name: database"):                                         "karpenter",
		repelling("app.kubernetes.io/name: karpenter"):                                        "ebbtide-cleanup",
	} {
		g := newGomega(t)
		all, err := render(t, ourChart, ours("kwok"), "--set=fullnameOverride=karpenter", withoutUpstreamCRDs, values(t, typed))
		g.Expect(err).NotTo(HaveOccurred())
		labels, _, err := unstructured.NestedStringMap(all["Job/scaling/karpenter-cleanup"].Object, "spec", "template", "metadata", "labels")
		g.Expect(labels, err).To(Equal(map[string]string{"app.kubernetes.io/name": name}), typed)
	}
}
