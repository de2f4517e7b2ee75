package suites

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kwokv1alpha1 "sigs.k8s.io/karpenter/kwok/apis/v1alpha1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/test/environment"
	"github.com/ebbtide-k8s/ebbtide/test/fixture"
	"github.com/ebbtide-k8s/ebbtide/test/rig"
)

var (
	drainFirst     = annotated(v1alpha1.DrainFirstAnnotation, "true")
	decommissioned = annotated(v1alpha1.DecommissionAnnotation, "true")
)

// installPolicy applies the chart's admission policy, which the API server takes a moment to load.
func installPolicy() {
	GinkgoHelper()
	Expect(cluster.Apply(ctx, repositoryFile("charts", "ebbtide", "files", "drain-first-policy.yaml"))).To(Succeed())
}

func eventuallyGuarded(pool *karpv1.NodePool) {
	GinkgoHelper()
	Eventually(func() []string { return reread(pool).Finalizers }).Should(ContainElement(v1alpha1.DecommissionFinalizer))
}

// expectCapacityFirst checks that no node of pool old began to leave before one of pool new had been initialized for it.
func expectCapacityFirst() {
	GinkgoHelper()
	initialized, taken := sets.New[string](), sets.New[string]()
	for _, c := range seen.claimChanges() {
		if pools.NameOf(c.object) == "new" && pools.Is(c.object, karpv1.ConditionTypeInitialized) {
			initialized.Insert(c.object.Name)
		}
		if pools.NameOf(c.object) == "old" && c.leaving() {
			Expect(taken.Insert(c.object.Name).Len()).To(BeNumerically("<=", initialized.Len()), "when %s was taken", c.object.Name)
		}
	}
}

var _ = Describe("Deleting a drain-first pool", func() {
	It("keeps 80% of 60 pods Ready and moves each once, beside a consolidation that never rests", func() {
		controller.start()
		eager := consolidating(karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized)
		old := nodePool("old", drainFirst, withBudget("20%"))
		create(fixture.NodeClass("slow", 2*time.Second), old)
		for range 20 {
			launch("old")
		}
		eventuallyNodes("old", 20)
		create(deployment("web", 60, requesting("600m"), startingIn(time.Second)))
		eventuallyReady("web", 60)
		updatePool("old", eager)
		create(nodePool("new", withClass("slow"), eager))
		eventuallyGuarded(old)

		remove(old)
		Eventually(exists, 4*time.Minute).WithArguments(old).Should(BeFalse())
		eventuallyReady("web", 60)
		Expect(seen.fewestReady("web", 60)).To(BeNumerically(">=", 48))
		Expect(seen.evictions("web")).To(Equal(60))
		Expect(seen.mostLeaving("old")).To(Equal(4))
		Expect(seen.launched("old")).To(HaveLen(20))
		Expect(seen.launched("new")).To(HaveLen(20))
		Expect(seen.taken("new")).To(BeEmpty())
		Expect(eventsOn(old)).To(ContainElements(HavePrefix("Decommissioning"), HavePrefix("RetirementProgress")))
		Expect(controller.ownErrors()).To(BeEmpty())
		expectNoMarks()
	})

	DescribeTable("drains one node at a time, each after its replacement, and the pool goes last", func(deletion func(*karpv1.NodePool, *kwokv1alpha1.KWOKNodeClass)) {
		installPolicy()
		controller.start()
		class, old := nodeClass("old"), nodePool("old", drainFirst, withBudget("1"), withClass("old"))
		class.Finalizers = []string{lingerFinalizer} // The clouds hold a class while it has nodes.
		create(class)
		fill(old, 6)
		create(nodePool("new"))
		eventuallyGuarded(old)
		Eventually(conditionOf).WithArguments("old", v1alpha1.ConditionDeletionGuarded).Should(HavePrefix("True"))

		deletion(old, class)
		eventuallyPhase("old", v1alpha1.PoolDecommissioning)
		Eventually(exists, 4*time.Minute).WithArguments(old).Should(BeFalse())
		Expect(claimsOf("old")).To(BeEmpty())
		Expect(seen.mostLeaving("old")).To(Equal(1))
		expectCapacityFirst()
		Expect(seen.evictions("web")).To(Equal(6))
		Eventually(stateOf).WithArguments("old").Should(BeZero())
	},
		Entry("in the background", func(pool *karpv1.NodePool, _ *kwokv1alpha1.KWOKNodeClass) { remove(pool) }),
		Entry("in the foreground", func(pool *karpv1.NodePool, _ *kwokv1alpha1.KWOKNodeClass) {
			remove(pool, client.PropagationPolicy(metav1.DeletePropagationForeground))
		}),
		Entry("with its NodeClass", func(pool *karpv1.NodePool, class *kwokv1alpha1.KWOKNodeClass) {
			remove(class)
			remove(pool)
		}))

	It("drains nothing if it orphans the nodes, and a new pool of its name inherits nothing", func() {
		controller.start()
		old := nodePool("old", drainFirst, overridden("enabled"))
		fill(old, 1)
		updatePool("old", overridden("held"))
		eventuallyPhase("old", v1alpha1.PoolHeld)
		eventuallyGuarded(old)
		Expect(conditionOf("old", v1alpha1.ConditionDeletionGuarded)).To(containing("False", "Foreground deletion is unguarded"))
		remove(old, client.PropagationPolicy(metav1.DeletePropagationOrphan))
		Eventually(exists).WithArguments(old).Should(BeFalse())

		successor := nodePool("old")
		create(successor)
		Eventually(stateOf).WithArguments("old").Should(And(HaveField("Phase", v1alpha1.PoolEnabled), HaveField("Executions", BeEmpty())))
		Consistently(seen.taken).WithArguments("old").Should(BeEmpty())
		Expect(reread(successor).Finalizers).To(BeEmpty())
		Expect(cordonedNodes()).To(BeEmpty())
	})

	It("says what blocks it, and lets go only for the pool's own drain-first: false", func() {
		setSettings("enableNodePoolDecommission: true")
		controller.start()
		old, bystander := nodePool("old"), nodePool("bystander", requiring("team", "other"))
		fill(old, 1, doNotDisrupt())
		create(bystander)
		eventuallyGuarded(old)
		eventuallyGuarded(bystander)
		remove(old)
		eventuallySays("old", "being deleted", karpv1.DoNotDisruptAnnotationKey)
		Eventually(eventsOn).WithArguments(old).Should(ContainElement(containing("RetirementBlocked", karpv1.DoNotDisruptAnnotationKey)))

		setSettings("enableNodePoolDecommission: false")
		Eventually(func() []string { return reread(bystander).Finalizers }).Should(BeEmpty())
		updatePool("old", annotated(v1alpha1.DrainFirstAnnotation, "flase"))
		Consistently(exists).WithArguments(old).Should(BeTrue())
		updatePool("old", annotated(v1alpha1.DrainFirstAnnotation, "false"))
		Eventually(exists).WithArguments(old).Should(BeFalse())
	})
})

var _ = Describe("A decommission", func() {
	It("empties the last pool onto unmanaged nodes in spite of a zero budget, and the pool stays", func() {
		controller.start()
		fill(nodePool("old", withBudget("0")), 2)
		create(unmanagedNode("spare", "4"))
		updatePool("old", decommissioned)
		eventuallyPhase("old", v1alpha1.PoolDecommissioned)
		eventuallyReady("web", 2)
		Expect(seen.launched("old")).To(HaveLen(2))
		Expect(controller.ownErrors()).To(BeEmpty())
	})

	It("is cancelled by removing the annotation, and leaves no cordon and no replacement", func() {
		controller.start()
		fill(nodePool("old"), 2)
		create(fixture.NodeClass("slow", time.Hour), nodePool("new", withClass("slow")))
		eventuallyUsable("new") // If it became so between two simulations, the batch would have one node.
		updatePool("old", decommissioned)
		Eventually(claimsOf).WithArguments("new").Should(HaveLen(2))
		Eventually(cordonedNodes).Should(HaveLen(2))
		updatePool("old", without(v1alpha1.DecommissionAnnotation))
		Eventually(claimsOf).WithArguments("new").Should(BeEmpty())
		expectNoMarks()
		Expect(cordonedNodes()).To(BeEmpty())
		Expect(seen.taken("old")).To(BeEmpty())
	})

	It("uses a static pool's spare room first, and promises it only once", func() {
		controller.start()
		fill(nodePool("old", withReplicas(3), annotated(v1alpha1.BatchSizeAnnotation, "3")), 3)
		create(nodePool("spare", withReplicas(1)), nodePool("new"))
		eventuallyNodes("spare", 1)
		updatePool("old", decommissioned)
		eventuallyPhase("old", v1alpha1.PoolDecommissioned)
		eventuallyReady("web", 3)
		Expect(seen.launched("new")).To(HaveLen(2))
		Expect(seen.claimChanges()).NotTo(ContainElement(WithTransform(func(c change[*karpv1.NodeClaim]) bool {
			return c.kind == watch.Added && pools.NameOf(c.object) == "new" && c.object.Labels[v1alpha1.ReplacementLabel] == ""
		}, BeTrue())), "the provisioner had to launch what the plan lacked")
		Expect(seen.evictions("web")).To(Equal(3))
	})

	It("blocks the node of a pod that selects its own pool, leaves it in service, and moves the rest", func() {
		controller.start()
		tolerant := func(t *corev1.PodTemplateSpec) {
			t.Spec.Tolerations = []corev1.Toleration{{Key: "dedicated", Operator: corev1.TolerationOpExists}}
		}
		create(deployment("loyal", 1, tolerant, inPool("old")))
		create(nodePool("old"), deployment("web", 1, tolerant))
		eventuallyReady("web", 1)
		eventuallyReady("loyal", 1)
		create(nodePool("new", func(pool *karpv1.NodePool) {
			pool.Spec.Template.Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
		}))
		updatePool("old", decommissioned)
		eventuallySays("old", "1 of 2 nodes gone", "pod default/loyal-", "fits nowhere else")
		Expect(seen.evictions("loyal")).To(BeZero())
		Expect(cordonedNodes()).To(BeEmpty())
	})

	It("takes 19 of 20 nodes when one pod is under two PodDisruptionBudgets, and lifts its cordon after ten minutes", func() {
		controller.start()
		create(nodePool("old"), maxUnavailable("first", "torn", 1), maxUnavailable("second", "torn", 1), nodePool("new"))
		claims := lo.Times(20, func(int) *karpv1.NodeClaim { return launch("old") })
		eventuallyNodes("old", 20)
		pin("torn", claims[7])
		updatePool("old", decommissioned)
		eventuallySays("old", "19 of 20 nodes gone", "default/first", "default/second")
		Eventually(ownRun).WithArguments("old").Should(HaveField("Phase", v1alpha1.RetirementBlocked))
		Expect(cordonedNodes()).To(ConsistOf(claims[7].Status.NodeName))
		controller.advance(11 * time.Minute)
		Eventually(cordonedNodes).Should(BeEmpty())
		remove(maxUnavailable("first", "torn", 1))
		remove(maxUnavailable("second", "torn", 1))
		eventuallyPhase("old", v1alpha1.PoolDecommissioned)
	})

	It("drains no further node after an edit of its settings, while moved pods are not Ready", func() {
		controller.start()
		fill(nodePool("old", withBudget("1")), 2)
		create(nodePool("new"))
		breakNextPods()
		updatePool("old", decommissioned)
		eventuallySays("old", "1 of 2 nodes gone", "waiting for moved pods")
		updatePool("old", annotated(v1alpha1.ForceDrainAfterAnnotation, "1m"))
		Consistently(seen.taken).WithArguments("old").Should(HaveLen(1))
		eventuallySays("old", "1 of 2 nodes gone", "waiting for moved pods")
	})

	It("keeps trying through launches that find no capacity", func() {
		controller.start()
		fill(nodePool("old"), 1)
		controller.setRig(func(r *rig.Rig) { r.NoCapacity = []rig.Launches{{Pool: "new"}} })
		create(nodePool("new"))
		updatePool("old", decommissioned)
		failBatches(4, func() v1alpha1.NodeRetirementStatus { return ownRun("old") })
		Expect(seen.taken("old")).To(BeEmpty())
		controller.setRig(func(r *rig.Rig) { r.NoCapacity = nil })
		controller.advance(5 * time.Minute)
		eventuallyPhase("old", v1alpha1.PoolDecommissioned)
		expectCapacityFirst()
	})

	It("gives up on a replacement that never registers, and takes no node for it", func() {
		controller.start()
		fill(nodePool("old"), 1)
		class := fixture.NodeClass("slow", time.Hour)
		create(class, nodePool("new", withClass("slow")))
		updatePool("old", decommissioned)
		Eventually(ownRun).WithArguments("old").Should(HaveField("Batch.Replacements", HaveLen(1)))
		// The delay is read at the launch, so this change is for the second replacement alone.
		Eventually(claimsOf).WithArguments("new").Should(ConsistOf(HaveField("Status.ProviderID", Not(BeEmpty()))))
		update(class, func(class *kwokv1alpha1.KWOKNodeClass) { class.Spec.NodeRegistrationDelay.Duration = 0 })
		controller.advance(21 * time.Minute)
		eventuallyEvent(&runsOf("old")[0], "ReplacementFailed", "did not initialize")
		eventuallyPhase("old", v1alpha1.PoolDecommissioned)
		eventuallyNodes("new", 1)
		expectCapacityFirst()
	})

	It("replaces the nodes of a StatefulSet in the zones of its volumes", func() {
		controller.start()
		zones := []string{"test-zone-b", "test-zone-d"}
		create(zonalStatefulSet("db", zones)...)
		create(nodePool("old"))
		eventuallyReady("db", 2)
		create(nodePool("new"))
		updatePool("old", decommissioned)
		eventuallyPhase("old", v1alpha1.PoolDecommissioned)
		eventuallyReady("db", 2)
		Expect(lo.Map(nodesOf("new"), func(n *corev1.Node, _ int) string { return n.Labels[corev1.LabelTopologyZone] })).To(ConsistOf(zones))
		Expect(seen.launched("new")).To(HaveLen(2))
		expectCapacityFirst()
	})

	It("loses nothing and repeats nothing when it is killed in each phase", func() {
		controller.start()
		claims := fill(nodePool("old", withBudget("1"), coolingFor("10m"), orderedBy("name_asc")), 2)
		slices.SortFunc(claims, func(a, b *karpv1.NodeClaim) int { return strings.Compare(a.Status.NodeName, b.Status.NodeName) })
		finishTermination := linger(claims[0])
		slow, _ := lo.Find(podsOf("web"), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == claims[0].Status.NodeName })
		annotate(slow, environment.PodDeleteDelayAnnotation, "1h")
		// Startup taints hold a node back without the controller's process, which kwok's registration delay lives in.
		create(nodePool("new", func(pool *karpv1.NodePool) {
			pool.Spec.Template.Spec.StartupTaints = []corev1.Taint{{Key: "booting", Effect: corev1.TaintEffectNoSchedule}}
		}))
		boot := func(nth int) {
			GinkgoHelper()
			Eventually(func() bool {
				all := claimsOf("new")
				return len(all) == nth && pools.Is(all[nth-1], karpv1.ConditionTypeRegistered)
			}).Should(BeTrue())
			controller.restart()
			for _, node := range nodesOf("new") {
				update(node, func(node *corev1.Node) {
					node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == "booting" })
				})
			}
		}
		killIn := func(phase v1alpha1.RetirementPhase) {
			GinkgoHelper()
			Eventually(func() v1alpha1.RetirementPhase { return runsOf("old")[0].Status.Phase }).Should(Equal(phase))
			controller.restart()
		}
		// kwok's cloud lives in the controller's process too, so a kill in the middle of a launch would lose or double a Node.
		controller.setRig(func(r *rig.Rig) { r.Throttled = []rig.Launches{{Pool: "new"}} })
		updatePool("old", decommissioned)
		Eventually(runsOf).WithArguments("old").WithPolling(10 * time.Millisecond).ShouldNot(BeEmpty())
		controller.whileDown(func() { controller.setRig(func(r *rig.Rig) { r.Throttled = nil }) })
		boot(1)
		killIn(v1alpha1.RetirementDraining)
		Eventually(func() *metav1.Time { return reread(slow).DeletionTimestamp }).ShouldNot(BeNil())
		remove(slow, client.GracePeriodSeconds(0))
		killIn(v1alpha1.RetirementTerminating)
		finishTermination()
		killIn(v1alpha1.RetirementCoolingDown)
		job := pin("job", claims[1], doNotDisrupt())
		eventuallyCooling("old")
		controller.advance(11 * time.Minute)
		killIn(v1alpha1.RetirementBlocked)
		remove(job)
		boot(2)

		eventuallyPhase("old", v1alpha1.PoolDecommissioned)
		eventuallyReady("web", 2)
		Expect(seen.launched("new")).To(HaveLen(2))
		Expect(seen.evictions("web")).To(Equal(2))
		Expect(runsOf("old")).To(HaveLen(1))
		expectNoMarks()
		Expect(cordonedNodes()).To(BeEmpty())
	})
})

// failBatches waits for that many failed batches in a row, and skips the back-off between them.
func failBatches(count int32, run func() v1alpha1.NodeRetirementStatus) {
	GinkgoHelper()
	for failed := int32(1); failed <= count; failed++ {
		Eventually(run).Should(HaveField("FailedBatches", BeNumerically(">=", failed)))
		if failed < count {
			controller.advance(max(run().LastFailure.RetryAt.Sub(controller.now()), 0))
		}
	}
}

// zonalStatefulSet has one pod for each zone, whose volume can attach only there.
func zonalStatefulSet(name string, zones []string) []client.Object {
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	spec := corev1.PersistentVolumeClaimSpec{AccessModes: modes, StorageClassName: new(""), Resources: corev1.VolumeResourceRequirements{Requests: size}}
	var objects []client.Object
	for i, zone := range zones {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: inDefault(fmt.Sprintf("data-%s-%d", name, i)), Spec: spec}
		claim.Spec.VolumeName = claim.Name
		objects = append(objects, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: claim.Name}, Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes,
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disks.example.com", VolumeHandle: claim.Name}},
			NodeAffinity:           &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms(corev1.LabelTopologyZone, zone)}},
		}}, claim)
	}
	return append(objects, &appsv1.StatefulSet{ObjectMeta: inDefault(name), Spec: appsv1.StatefulSetSpec{
		Replicas: new(int32(len(zones))), Selector: appSelector(name), Template: podTemplate(name), PodManagementPolicy: appsv1.ParallelPodManagement,
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: spec}},
	}})
}

func terms(key string, values ...string) []corev1.NodeSelectorTerm {
	return []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}}}}
}
