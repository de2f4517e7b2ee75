// Package scrape puts stock Karpenter and Ebbtide through the same changes, and compares their metrics and events.
package scrape

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/test/conformance"
	"github.com/ebbtide-k8s/ebbtide/test/environment"
	"github.com/ebbtide-k8s/ebbtide/test/fixture"
)

// side is one controller on a cluster of its own.
type side struct {
	*WithT
	t          *testing.T
	kube       client.Client
	controller *environment.Process
	// claims holds, by node name, that of the NodeClaim. The provider makes node names up.
	claims map[string]string
}

func start(t *testing.T, binary string) *side {
	s := &side{WithT: NewWithT(t), t: t, claims: map[string]string{}}
	s.SetDefaultEventuallyTimeout(2 * time.Minute)
	s.SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	cluster, err := environment.Start(t.Context(), environment.Options{})
	s.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(cluster.Stop)
	s.kube = cluster.Client
	s.controller, err = cluster.StartController(t.Context(), environment.ControllerOptions{Binary: binary})
	s.Expect(err).NotTo(HaveOccurred())
	return s
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func (s *side) patch(obj client.Object, patch string) {
	s.Expect(s.kube.Patch(s.t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
}

// awaitSeries waits until the controller has seen a state. Some metrics count a change only from a state that it has seen.
func (s *side) awaitSeries(name, label, other string) {
	s.Eventually(func(g Gomega) {
		g.Expect(s.scrape(g).gauges).To(HaveKey(And(HavePrefix(name), ContainSubstring(label), ContainSubstring(other))))
	}).Should(Succeed())
}

// fill launches the NodeClaims a, b and c, with a pod each, in a pool whose budget lets none go. That of c cannot be evicted.
func (s *side) fill() {
	ctx, pool := s.t.Context(), fixture.NodePool("prod", fixture.Small, "0")
	pool.Spec.Template.Spec.Requirements = append(pool.Spec.Template.Spec.Requirements,
		karpv1.NodeSelectorRequirementWithMinValues{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{"test-zone-a"}})
	pool.Spec.Disruption.ConsolidationPolicy, pool.Spec.Disruption.ConsolidateAfter = karpv1.ConsolidationPolicyWhenEmpty, karpv1.MustParseNillableDuration("1h")
	s.Expect(s.kube.Create(ctx, fixture.NodeClass("default", 0))).To(Succeed())
	s.Expect(s.kube.Create(ctx, pool)).To(Succeed())
	s.Eventually(func() (map[string]string, error) {
		err := s.kube.Get(ctx, client.ObjectKeyFromObject(pool), pool)
		return pool.Annotations, err
	}).Should(HaveKey(karpv1.NodePoolHashAnnotationKey))
	for i, name := range []string{"a", "b", "c"} {
		claim := fixture.NodeClaim(pool)
		claim.Name = name
		s.Expect(s.kube.Create(ctx, claim)).To(Succeed())
		s.Eventually(func() (string, error) {
			err := s.kube.Get(ctx, client.ObjectKeyFromObject(claim), claim)
			return claim.Status.NodeName, err
		}).ShouldNot(BeEmpty())
		s.claims[claim.Status.NodeName] = name

		pod := &corev1.Pod{ObjectMeta: named(name), Spec: fixture.Deployment(name, 1, fmt.Sprint(i+1, "50m")).Spec.Template.Spec}
		pod.Namespace, pod.Spec.SchedulerName = metav1.NamespaceDefault, "none"
		pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")}
		if name == "c" {
			pod.Annotations = map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"}
		}
		s.Expect(s.kube.Create(ctx, pod)).To(Succeed())
		s.awaitSeries("karpenter_pods_state", "name="+name, "phase=Pending")
		// Only a binding gives it the condition PodScheduled, without which Ebbtide would poll it too.
		s.Expect(s.kube.SubResource("binding").Create(ctx, pod, &corev1.Binding{
			ObjectMeta: named(name), Target: corev1.ObjectReference{Kind: "Node", Name: claim.Status.NodeName},
		})).To(Succeed())
	}
}

// churn drifts the pool, changes a node's condition and label, removes another, and leaves a third that cannot finish going.
func (s *side) churn() {
	ctx := s.t.Context()
	s.patch(&karpv1.NodePool{ObjectMeta: named("prod")}, fixture.ImagePatch("v2"))
	for _, name := range s.claims {
		claim := &karpv1.NodeClaim{}
		s.Eventually(func() (bool, error) {
			err := s.kube.Get(ctx, client.ObjectKey{Name: name}, claim)
			return claim.StatusConditions().IsTrue(karpv1.ConditionTypeDrifted), err
		}).Should(BeTrue())
	}
	node := &corev1.Node{ObjectMeta: named(lo.Invert(s.claims)["a"])}
	for _, status := range []string{"False", "True"} {
		patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"KernelDeadlock","status":%q,"lastTransitionTime":%q}]}}`, status, time.Now().Format(time.RFC3339))
		s.Expect(s.kube.Status().Patch(ctx, node, client.RawPatch(types.StrategicMergePatchType, patch))).To(Succeed())
		s.awaitSeries("operator_node_status_condition_count", "type=KernelDeadlock", "status="+status)
	}
	s.patch(node, `{"metadata":{"labels":{"topology.kubernetes.io/zone":"test-zone-b"}}}`)
	for _, name := range []string{"b", "c"} {
		s.Expect(s.kube.Delete(ctx, &karpv1.NodeClaim{ObjectMeta: named(name)})).To(Succeed())
	}
	s.Eventually(s.kube.Get).WithArguments(ctx, client.ObjectKey{Name: "b"}, &karpv1.NodeClaim{}).Should(MatchError(ContainSubstring("not found")))
}

// byChance are published only if the provisioner runs before a deleted node's pod is evicted.
var byChance = []string{"karpenter_scheduler_queue_depth", "karpenter_scheduler_unschedulable_pods_count"}

// scrape is what must agree between the two.
type scrape struct {
	// families gives each metric with its type, its help and the names of its labels.
	families []string
	// gauges holds the series of nodes, pods and conditions, and ages those of them that count seconds.
	gauges, ages map[string]float64
}

func (s *side) scrape(g Gomega) scrape {
	response, err := http.Get(s.controller.MetricsURL)
	g.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	g.Expect(response.StatusCode).To(Equal(http.StatusOK))
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	g.Expect(err).NotTo(HaveOccurred())

	// A registry refuses duplicate series, which the parser does not.
	g.Expect(prometheus.Gatherers{prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) { return lo.Values(families), nil })}.Gather()).Error().NotTo(HaveOccurred())

	found := scrape{gauges: map[string]float64{}, ages: map[string]float64{}}
	for name, family := range families {
		if (!strings.HasPrefix(name, "karpenter_") && !strings.HasPrefix(name, "operator_")) || slices.Contains(byChance, name) {
			continue
		}
		found.families = append(found.families, fmt.Sprint(name, family.GetType(), family.GetHelp(), lo.Map(family.Metric[0].Label, func(l *dto.LabelPair, _ int) string { return l.GetName() })))
		ofState := lo.SomeBy([]string{"karpenter_nodes_", "karpenter_pods_state", "karpenter_cluster_utilization", "operator_", "karpenter_voluntary_disruption_", "karpenter_nodepools_allowed"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		for _, m := range lo.Ternary(ofState && family.GetType() == dto.MetricType_GAUGE, family.Metric, nil) {
			labels := lo.Map(m.Label, func(l *dto.LabelPair, _ int) string {
				return l.GetName() + "=" + lo.ValueOr(s.claims, l.GetValue(), l.GetValue())
			})
			// Karpenter tries once in ten minutes to set this condition. Whether a try finds the node, and wins its write, is chance.
			if slices.Contains(labels, "type="+karpv1.ConditionTypeConsistentStateFound) {
				continue
			}
			lo.Ternary(strings.HasSuffix(name, "_seconds"), found.ages, found.gauges)[fmt.Sprint(name, labels)] = m.Gauge.GetValue()
		}
	}
	return found
}

// events are the distinct messages of one reason.
func (s *side) events(g Gomega, reason string) []string {
	var events corev1.EventList
	g.Expect(s.kube.List(s.t.Context(), &events, client.MatchingFields{"reason": reason})).To(Succeed())
	return lo.Uniq(lo.Map(events.Items, func(e corev1.Event, _ int) string { return e.InvolvedObject.Kind + ": " + e.Message }))
}

func TestEbbtidePublishesWhatStockDoes(t *testing.T) {
	g := NewWithT(t)
	stockBinary, err := conformance.BuildStock(t.Context(), t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	ourBinary, err := environment.Binary("ebbtide-kwok")
	g.Expect(err).NotTo(HaveOccurred())
	stock, ours := start(t, stockBinary), start(t, ourBinary)
	// Each side publishes its nodes every few seconds, so the two may first agree on an earlier state.
	agree := func(upToDate func(Gomega, scrape)) (latest scrape) {
		ours.Eventually(func(g Gomega) {
			theirs := stock.scrape(g)
			latest = ours.scrape(g)
			upToDate(g, latest)
			g.Expect(latest.families).To(ContainElements(theirs.families))
			g.Expect(latest.gauges).To(BeComparableTo(theirs.gauges))
			g.Expect(slices.Sorted(maps.Keys(latest.ages))).To(BeComparableTo(slices.Sorted(maps.Keys(theirs.ages))))
		}).Should(Succeed())
		return latest
	}

	stock.fill()
	ours.fill()
	agree(func(g Gomega, found scrape) {
		g.Expect(found.gauges).To(HaveKeyWithValue(And(HavePrefix("karpenter_nodes_total_pod_requests"), ContainSubstring("node_name=b"), ContainSubstring("=cpu")), 0.25))
		g.Expect(found.gauges).To(HaveKey(And(HavePrefix("karpenter_pods_state"), ContainSubstring("node=a"), ContainSubstring("ready=true"))))
	})

	stock.churn()
	ours.churn()
	before := agree(func(g Gomega, found scrape) {
		g.Expect(found.ages).To(HaveKey(And(HavePrefix("operator_nodeclaim_termination_current_time_seconds"), ContainSubstring("name=c"))))
		g.Expect(found.families).To(ContainElements(HavePrefix("operator_node_status_condition_transition_seconds"), HavePrefix("karpenter_pods_bound_duration_seconds")))
		g.Expect(found.gauges).NotTo(HaveKey(ContainSubstring("name=b")))
		g.Expect(found.gauges).To(HaveKey(And(HavePrefix("karpenter_pods_state"), ContainSubstring("node=a"), ContainSubstring("zone=test-zone-b"))))
	})
	ours.Eventually(func(g Gomega) {
		// The first is a status controller's, and the second that of a disruption method which Ebbtide skips here.
		for _, reason := range []string{"Finalized", "Unconsolidatable"} {
			g.Expect(ours.events(g, reason)).To(And(Not(BeEmpty()), ConsistOf(stock.events(g, reason))))
		}
	}).Should(Succeed())

	// Nothing changes now, and yet each age grows.
	ours.Eventually(func(g Gomega) {
		for series, age := range ours.scrape(g).ages {
			g.Expect(age).To(BeNumerically(">", before.ages[series]), series)
		}
	}).Should(Succeed())
}
