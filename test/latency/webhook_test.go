// Package latency measures the placement webhook of a real controller process, as the API server calls it.
package latency

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-k8s/ebbtide/pkg/placement"
	"github.com/ebbtide-k8s/ebbtide/test/environment"
)

const (
	podsPerSecond   = 200
	nodes, replicas = 30, 300
)

// Every rule applies to each pod: the floor is never full, all nodes have one type, and the namespace has its own pool.
const (
	nodeYAML = `
---
{apiVersion: v1, kind: Node,
 metadata: {name: node-%d, annotations: {%s: %s}, labels: {node.kubernetes.io/instance-type: m5.large, karpenter.sh/capacity-type: on-demand}},
 status: {capacity: {pods: "110"}, allocatable: {pods: "110"}}}`
	deploymentYAML = `
{apiVersion: apps/v1, kind: Deployment,
 metadata: {name: web, namespace: default, annotations: {ebbtide.dev/min-nonspot: "100000", ebbtide.dev/diversity-instancetype: "true"}},
 spec: {replicas: %d, selector: {matchLabels: {app: web}}, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}},
  template: {metadata: {labels: {app: web}, annotations: {%s}}, spec: {containers: [{name: app, image: app}]}}}}`
	poolYAML = `
{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: own, annotations: {ebbtide.dev/dedicated-to: default}},
 spec: {template: {spec: {requirements: [], taints: [{key: team, effect: NoSchedule}],
  nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}}}}}`
)

// BenchmarkWebhook sends requests at a fixed rate, whether or not the earlier ones have been answered.
func BenchmarkWebhook(b *testing.B) {
	g := NewWithT(b)
	g.SetDefaultEventuallyTimeout(5 * time.Minute)
	g.SetDefaultEventuallyPollingInterval(time.Second)
	cluster, err := environment.Start(b.Context(), environment.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(cluster.Stop)
	pod := populate(b, g, cluster)
	controller, admit := serve(b, g, cluster)
	g.Eventually(admit).WithArguments(pod).Should(And(ContainSubstring("tolerations"), ContainSubstring("m5.large"), ContainSubstring("pod-deletion-cost")))
	// The repair loop starts by patching every pod, which is not what is measured.
	g.Eventually(func() (int, error) {
		var pods corev1.PodList
		err := cluster.Client.List(b.Context(), &pods)
		return lo.CountBy(pods.Items, func(pod corev1.Pod) bool { return pod.Annotations[corev1.PodDeletionCost] != "" }), err
	}).Should(BeNumerically(">=", replicas-1))

	var (
		wg    sync.WaitGroup
		mu    sync.Mutex
		taken []time.Duration
	)
	before := cpuSeconds(g, controller)
	for due := time.Now(); b.Loop(); due = due.Add(time.Second / podsPerSecond) {
		time.Sleep(time.Until(due))
		sent := time.Now()
		wg.Go(func() {
			if patch, err := admit(pod); err != nil || !strings.Contains(patch, "pod-deletion-cost") {
				b.Errorf("got the patch %q and the error %v", patch, err)
			}
			elapsed := time.Since(sent)
			mu.Lock()
			defer mu.Unlock()
			taken = append(taken, elapsed)
		})
	}
	wg.Wait()
	// On a busy machine, this says more than the latencies do.
	b.ReportMetric((cpuSeconds(g, controller)-before)*1000/float64(len(taken)), "controller-cpu-ms/op")
	slices.Sort(taken)
	for unit, percentile := range map[string]int{"min-ms": 0, "p50-ms": 50, "p99-ms": 99, "max-ms": 100} {
		b.ReportMetric(taken[(len(taken)-1)*percentile/100].Seconds()*1000, unit)
	}
}

// populate returns the next pod of a large ReplicaSet. A stuck rollout keeps that one short, as it is when it creates a pod.
func populate(b *testing.B, g *WithT, cluster *environment.Cluster) []byte {
	apply := func(manifests string) { g.Expect(cluster.Apply(b.Context(), []byte(manifests))).To(Succeed()) }
	status := func() (appsv1.DeploymentStatus, error) {
		var web appsv1.Deployment
		err := cluster.Client.Get(b.Context(), client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "web"}, &web)
		return web.Status, err
	}
	apply(strings.Join(lo.Times(nodes, func(i int) string {
		return fmt.Sprintf(nodeYAML, i, environment.FakeNodeAnnotation, environment.FakeNodeValue)
	}), ""))
	apply(fmt.Sprintf(deploymentYAML, replicas, ""))
	g.Eventually(status).Should(HaveField("ReadyReplicas", BeEquivalentTo(replicas)))
	var pods corev1.PodList
	g.Expect(cluster.Client.List(b.Context(), &pods, client.Limit(1))).To(Succeed())
	apply(fmt.Sprintf(deploymentYAML, replicas, environment.PodNeverReadyAnnotation+`: "true"`))
	g.Eventually(status).Should(HaveField("UpdatedReplicas", BeEquivalentTo(1)))
	apply(poolYAML)

	pod := pods.Items[0]
	pod.Name, pod.UID, pod.Spec.NodeName, pod.Status = "", "", "", corev1.PodStatus{}
	return lo.Must(json.Marshal(pod))
}

// serve starts the controller, and returns a function that asks its webhook for a pod's patch.
func serve(b *testing.B, g *WithT, cluster *environment.Cluster) (*environment.Process, func(pod []byte) (string, error)) {
	port, err := cluster.InstallPlacement(b.Context())
	g.Expect(err).NotTo(HaveOccurred())
	controller, err := cluster.StartController(b.Context(), environment.ControllerOptions{
		Binary: lo.Must(environment.Binary("ebbtide-kwok")), Env: map[string]string{"ENABLE_PLACEMENT": "true", "PLACEMENT_PORT": port},
	})
	g.Expect(err).NotTo(HaveOccurred())
	secret, roots := &corev1.Secret{}, x509.NewCertPool()
	g.Expect(cluster.Client.Get(b.Context(), client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: placement.ObjectName}, secret)).To(Succeed())
	g.Expect(roots.AppendCertsFromPEM(secret.Data["ca.crt"])).To(BeTrue())
	caller := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}

	return controller, func(pod []byte) (string, error) {
		review := admissionv1.AdmissionReview{
			TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
			Request:  &admissionv1.AdmissionRequest{UID: uuid.NewUUID(), Namespace: metav1.NamespaceDefault, Object: runtime.RawExtension{Raw: pod}},
		}
		response, err := caller.Post("https://localhost:"+port+placement.Path, "application/json", bytes.NewReader(lo.Must(json.Marshal(review))))
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		err = json.NewDecoder(response.Body).Decode(&review)
		return string(lo.FromPtr(review.Response).Patch), err
	}
}

func cpuSeconds(g *WithT, controller *environment.Process) float64 {
	response, err := http.Get(controller.MetricsURL)
	g.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	sample := regexp.MustCompile(`(?m)^process_cpu_seconds_total (.+)$`).FindSubmatch(lo.Must(io.ReadAll(response.Body)))
	g.Expect(sample).NotTo(BeNil())
	return lo.Must(strconv.ParseFloat(string(sample[1]), 64))
}
