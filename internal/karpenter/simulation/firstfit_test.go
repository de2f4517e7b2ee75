package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/operator/options"
)

func preferring(zone string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 1, Preference: term(zoneKey, corev1.NodeSelectorOpIn, zone)}},
		}}
	}
}

// mixed adds nodes of every kind, and the node "leaving" with pods of every kind. Its pool has one zone, since the
// scheduler would pick among several at random.
func (c *cluster) mixed(random *rand.Rand) {
	c.pool("web", offering(zoneKey, "a"))
	c.class()
	nodeKinds := []func(*corev1.Node){
		labelled(zoneKey, "a"), labelled(zoneKey, "a"), labelled(zoneKey, "b"), labelled(zoneKey, "b"), booting, cordoned,
		func(node *corev1.Node) {
			node.Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
		},
	}
	for i := range 6 + random.IntN(10) {
		name := fmt.Sprint("node-", i)
		create(c, &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{
			{Name: "disk.example.com", Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(1))}},
		}}})
		c.node(name, "web", nodeKinds[random.IntN(len(nodeKinds))])
		c.pod("on-"+name, name, fmt.Sprint(random.IntN(4)))
	}
	if random.IntN(2) == 0 {
		create(c, &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: "agent", Namespace: "default"}}, func(agent *appsv1.DaemonSet) {
			agent.Spec.Template.Spec.Containers = []corev1.Container{{
				Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("250m")}},
			}}
		})
	}
	labelledApp := func(pod *corev1.Pod) { pod.Labels = map[string]string{"app": "apart"} }
	podKinds := []func(*corev1.Pod){
		func(*corev1.Pod) {}, inZone("b"), preferring("b"), onPort80, c.persistent, c.ephemeral, spreading(zoneKey, corev1.NodeInclusionPolicyHonor),
		labelledApp, func(pod *corev1.Pod) {
			labelledApp(pod)
			pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels}},
			}}}
		},
		func(pod *corev1.Pod) {
			pod.Spec.Containers[0].Resources.Requests[corev1.ResourceMemory] = resource.MustParse("3Gi")
		},
	}
	c.node("leaving", "web")
	for i := range 20 {
		cpus := []string{"250m", "500m", "1", "2"}[random.IntN(4)]
		c.pod(fmt.Sprint("pod-", i), "leaving", cpus, podKinds[random.IntN(len(podKinds))])
	}
	if random.IntN(4) == 0 {
		c.pod("with-device", "leaving", "500m", func(pod *corev1.Pod) { pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu"}} })
	}
}

// placement names each pod's existing node, or the first pod of its new one.
func placement(results scheduling.Results) map[string]string {
	found := lo.MapEntries(results.PodErrors, func(pod *corev1.Pod, _ error) (string, string) { return pod.Name, "nowhere" })
	for _, node := range results.ExistingNodes {
		for _, pod := range node.Pods {
			found[pod.Name] = node.Name()
		}
	}
	for _, claim := range results.NewNodeClaims {
		for _, pod := range claim.Pods {
			found[pod.Name] = "new with " + claim.Pods[0].Name
		}
	}
	return found
}

func TestFirstFitPlacesPodsAsTheSchedulerDoes(t *testing.T) {
	var whole, partial int
	for seed := range uint64(60) {
		c := newCluster(t)
		if seed%3 == 0 {
			options.FromContext(c.ctx).PreferencePolicy = options.PreferencePolicyIgnore
		}
		c.mixed(rand.New(rand.NewPCG(seed, 0))) //nolint:gosec // It has to repeat.
		sc := lo.Must(c.observe(c.ctx, sets.New("leaving"), Premises{}))
		for _, pod := range lo.Must(c.recreated(c.ctx, lo.Must(sc.displaced(c.ctx, nil, nil)))) {
			c.Expect(sc.addMoving(c.ctx, pod)).To(Succeed())
		}
		pools := sc.limitedTo((*poolUsage).strictLimits)
		ctx := sc.view.with(pools).into(c.ctx)

		alone, _ := lo.Must2(sc.scheduler(ctx, sc.moving, sc.targets))
		want := placement(lo.Must(alone.Solve(ctx, slices.Clone(sc.moving))))
		c.Expect(placement(lo.Must(sc.solve(c.ctx, sc.moving, sc.targets, pools)))).To(Equal(want), "seed %d", seed)

		_, nodes := lo.Must2(sc.scheduler(ctx, sc.moving, sc.targets))
		if left := len(sc.firstFit(ctx, nodes, sc.moving)); left == 0 {
			whole++
		} else if left < len(sc.moving) {
			partial++
		}
	}
	g := NewWithT(t)
	g.Expect(whole).To(BeNumerically(">", 3), "clusters in which it left no pod to the scheduler")
	g.Expect(partial).To(BeNumerically(">", 3), "clusters in which it left some")
}

func TestSimulationsLeaveAHugeDiskItsRoom(t *testing.T) {
	c := newCluster(t)
	c.node("spare", "", func(node *corev1.Node) {
		node.Status.Allocatable[corev1.ResourceEphemeralStorage] = resource.MustParse("100Ti")
	})
	c.node("leaving", "")
	for name, node := range map[string]string{"staying": "spare", "moving": "leaving"} {
		c.pod(name, node, "1", func(pod *corev1.Pod) {
			pod.Spec.Containers[0].Resources.Requests[corev1.ResourceEphemeralStorage] = resource.MustParse("50Ti")
		})
	}
	for range 2 {
		c.Expect(c.remove("leaving").Hosts).To(ConsistOf("spare"))
	}
}
