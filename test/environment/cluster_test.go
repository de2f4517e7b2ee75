package environment

import (
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kwokapis "sigs.k8s.io/karpenter/kwok/apis"
)

func applyFile(t *testing.T, c *Cluster, name string) {
	t.Helper()
	g := newGomega(t)
	manifests, err := os.ReadFile("testdata/" + name)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.Apply(t.Context(), manifests)).To(Succeed())
}

// runWorkload returns once a Deployment is ready on a fake node.
func runWorkload(t *testing.T, c *Cluster) {
	t.Helper()
	applyFile(t, c, "workload.yaml")
	newGomega(t).Eventually(func() (int32, error) {
		deployment := &appsv1.Deployment{}
		err := c.Client.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "web"}, deployment)
		return deployment.Status.ReadyReplicas, err
	}).Should(BeEquivalentTo(3))
}

func createPod(t *testing.T, c *Cluster, annotation, value string) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "pod-", Annotations: map[string]string{annotation: value}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
	}
	newGomega(t).Expect(c.Client.Create(t.Context(), pod)).To(Succeed())
	return pod
}

func phaseOf(t *testing.T, c *Cluster, pod *corev1.Pod) func() (corev1.PodPhase, error) {
	return func() (corev1.PodPhase, error) {
		err := c.Client.Get(t.Context(), client.ObjectKeyFromObject(pod), pod)
		return pod.Status.Phase, err
	}
}

func isGone(t *testing.T, c *Cluster, object client.Object) func() bool {
	return func() bool {
		return apierrors.IsNotFound(c.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object))
	}
}

// This comes first, while a collector that had missed the CRDs would still be waiting for its next discovery.
func TestGarbageCollectorKnowsTheCRDsAtOnce(t *testing.T) {
	c, g := sharedCluster(t)
	g.Expect(c.Apply(t.Context(), []byte(`
apiVersion: karpenter.kwok.sh/v1alpha1
kind: KWOKNodeClass
metadata:
  name: orphan
  ownerReferences: [{apiVersion: v1, kind: Node, name: absent, uid: absent}]
`))).To(Succeed())
	g.Eventually(c.Kubectl, 15*time.Second).WithArguments(t.Context(), "get", "kwoknodeclasses").Should(BeEmpty())
}

func TestFakeNodeRunsADeployment(t *testing.T) {
	c, g := sharedCluster(t)
	runWorkload(t, c)
	g.Expect(c.Kubectl(t.Context(), "get", "nodes")).To(MatchRegexp(`worker\s+Ready`))
	g.Expect(c.Client.Get(t.Context(), client.ObjectKey{Namespace: corev1.NamespaceNodeLease, Name: "worker"}, &coordinationv1.Lease{})).To(Succeed())
}

func TestPodAnnotations(t *testing.T) {
	const delay = 2 * time.Second
	c, _ := sharedCluster(t)
	runWorkload(t, c)

	t.Run("ready delay", func(t *testing.T) {
		g, start := newGomega(t), time.Now()
		pod := createPod(t, c, PodReadyDelayAnnotation, delay.String())
		g.Eventually(phaseOf(t, c, pod)).Should(Equal(corev1.PodRunning))
		g.Expect(time.Since(start)).To(BeNumerically(">=", delay))
	})
	t.Run("never ready", func(t *testing.T) {
		g := newGomega(t)
		pod := createPod(t, c, PodNeverReadyAnnotation, "true")
		g.Consistently(phaseOf(t, c, pod), delay).Should(Equal(corev1.PodPending))
		g.Expect(c.Kubectl(t.Context(), "annotate", "pod", pod.Name, PodNeverReadyAnnotation+"-")).Error().NotTo(HaveOccurred())
		g.Eventually(phaseOf(t, c, pod)).Should(Equal(corev1.PodRunning))
	})
	t.Run("delete delay", func(t *testing.T) {
		g := newGomega(t)
		pod := createPod(t, c, PodDeleteDelayAnnotation, delay.String())
		g.Eventually(phaseOf(t, c, pod)).Should(Equal(corev1.PodRunning))
		start := time.Now()
		g.Expect(c.Client.Delete(t.Context(), pod)).To(Succeed())
		g.Eventually(isGone(t, c, pod)).Should(BeTrue())
		g.Expect(time.Since(start)).To(BeNumerically(">=", delay))
	})
}

func TestResetEmptiesTheClusterForReuse(t *testing.T) {
	c, g := sharedCluster(t)
	runWorkload(t, c)
	applyFile(t, c, "stubborn.yaml")
	g.Eventually(func() error {
		return c.Client.Delete(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}, client.DryRunAll)
	}).Should(MatchError(ContainSubstring("nodes stay")))

	start := time.Now()
	g.Expect(c.Reset(t.Context())).To(Succeed())
	t.Log("Reset took", time.Since(start))

	const kinds = "deployments,replicasets,pods,pdb,pvc,nodes,kwoknodeclasses,validatingadmissionpolicies,validatingadmissionpolicybindings"
	g.Expect(c.Kubectl(t.Context(), "get", kinds, "--all-namespaces")).To(BeEmpty())
	g.Expect(c.Kubectl(t.Context(), "get", "configmaps,leases", "--all-namespaces")).
		NotTo(MatchRegexp("ebbtide-settings|karpenter-leader-election|worker"))
	runWorkload(t, c)
}

func TestApplyReportsAConflict(t *testing.T) {
	c, g := sharedCluster(t)
	applyFile(t, c, "workload.yaml")
	applyFile(t, c, "workload.yaml")
	g.Expect(c.Kubectl(t.Context(), "scale", "deployment/web", "--replicas=1")).Error().NotTo(HaveOccurred())
	manifest := "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3}}"
	g.Expect(c.Apply(t.Context(), []byte(manifest))).To(MatchError(apierrors.IsConflict, "IsConflict"))
}

func TestServiceAccountKubeconfigIsBoundByRBAC(t *testing.T) {
	c, g := sharedCluster(t)
	kubeconfig, err := c.ServiceAccountKubeconfig(t.Context(), "default", "default")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.Kubectl(t.Context(), "--kubeconfig", kubeconfig, "get", "nodes")).Error().
		To(MatchError(ContainSubstring(`User "system:serviceaccount:default:default" cannot list`)))
}

func TestExtraCRDReplacesTheDefaultAndStopEndsEverything(t *testing.T) {
	g := newGomega(t)
	replacement := kwokapis.CRDs[0].DeepCopy()
	replacement.Labels = map[string]string{"replaced": "true"}
	c, err := Start(t.Context(), Options{CRDs: []*apiextensionsv1.CustomResourceDefinition{replacement}})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(c.Stop)
	g.Expect(c.Kubectl(t.Context(), "get", "crds", "--selector=replaced")).To(ContainSubstring(replacement.Name))
	g.Expect(c.Kubectl(t.Context(), "get", "crds")).To(And(ContainSubstring("nodepools"), ContainSubstring("poolstates")))
	_, err = c.StartController(t.Context(), playing("controller"))
	g.Expect(err).NotTo(HaveOccurred())

	c.Stop()

	g.Expect(c.processes).To(HaveLen(6))
	for _, process := range c.processes {
		g.Expect(process.Exited()).To(BeTrue(), process.name)
	}
	g.Expect(c.Dir).NotTo(BeADirectory())
	g.Expect(c.StartController(t.Context(), playing("controller"))).Error().To(MatchError(errStopped))
}

func TestMissingProgramsNameTheirRemedy(t *testing.T) {
	g := newGomega(t)
	t.Setenv("TOOLS_DIR", t.TempDir())
	g.Expect(Start(t.Context(), Options{})).Error().To(MatchError(ContainSubstring(`run "make tools"`)))
	g.Expect(Binary("absent")).Error().To(MatchError(ContainSubstring(`run "make build"`)))
}

func playing(role string) ControllerOptions {
	return ControllerOptions{Binary: os.Args[0], Env: map[string]string{roleVariable: role}}
}

func TestControllerSeesOnlyItsOwnEnvironment(t *testing.T) {
	c, g := sharedCluster(t)
	t.Setenv("LOG_LEVEL", "debug")
	options := playing("controller")
	options.Env["SYSTEM_NAMESPACE"] = "elsewhere"
	process, err := c.StartController(t.Context(), options)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(process.Logs()).To(And(
		ContainSubstring(fmt.Sprintf("KUBECONFIG=%s\n", c.Kubeconfig)),
		ContainSubstring("BIND_ADDRESS=127.0.0.1\n"),
		ContainSubstring("SYSTEM_NAMESPACE=elsewhere\n"),
		Not(ContainSubstring("LOG_LEVEL")),
	))
	g.Expect(process.Exited()).To(BeFalse())
	process.Stop()
	g.Expect(process.cmd.ProcessState.String()).To(Equal("signal: terminated"))
}

func TestControllerThatExitsIsReportedWithItsLog(t *testing.T) {
	c, g := sharedCluster(t)
	g.Expect(c.StartController(t.Context(), playing("crash"))).Error().
		To(MatchError(And(ContainSubstring("exit status 3"), ContainSubstring("cannot go on"))))
}

func TestReservedPortCannotBeReservedAgain(t *testing.T) {
	c, g := sharedCluster(t)
	ports, err := c.reservePorts(1)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(lockPort(ports[0])).Error().To(MatchError(ContainSubstring("in use")))
}
