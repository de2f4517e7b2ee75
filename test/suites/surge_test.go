package suites

import (
	"os/exec"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/test/environment"
)

func surging(pool string) *v1alpha1.NodeRetirement {
	run := retirement("roll", ofPool(pool))
	run.Spec.Surge = true
	return run
}

func detachedPods() []*corev1.Pod {
	GinkgoHelper()
	pods, err := fetch.ListPods(ctx, kube, client.HasLabels{v1alpha1.DetachedLabel})
	Expect(err).NotTo(HaveOccurred())
	return pods
}

var _ = Describe("A surge", func() {
	It("moves single replicas under a PodDisruptionBudget with no downtime, by the recipe, and reports what it cannot cover", func() {
		controller.start()
		recreated := deployment("recreated", 1, requesting("100m"))
		recreated.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
		create(nodePool("prod"), deployment("web", 1, startingIn(2*time.Second)), deployment("api", 1, startingIn(2*time.Second)), recreated,
			keepingOne("web", "web"), maxUnavailable("api", "api", 0))
		for _, app := range []string{"web", "api", "recreated"} {
			eventuallyReady(app, 1)
		}
		claims := eventuallyNodes("prod", 2)
		recipe := strings.NewReplacer("first-node", claims[0].Status.NodeName, "second-node", claims[1].Status.NodeName).Replace(string(example("trial.yaml")))
		Expect(cluster.Apply(ctx, []byte(recipe))).To(Succeed())

		done := eventuallyRun("trial", v1alpha1.RetirementSucceeded)
		Expect(done.NotSurged).To(ConsistOf(v1alpha1.NotSurged{Workload: "Deployment/default/recreated", Reason: "its strategy allows no surge"}))
		for _, app := range []string{"web", "api"} {
			Expect(seen.fewestReady(app, 1)).To(Equal(1), app)
			Expect(seen.evictions(app)).To(Equal(1), app)
		}
		Expect(seen.launched("prod")).To(HaveLen(4))
		Expect(controller.ownErrors()).To(BeEmpty())
	})

	It("loses no pod in a decommission that is killed mid-surge, and stays within maxSurge", func() {
		controller.start()
		create(nodePool("old", annotated(v1alpha1.SurgeAnnotation, "yes")), deployment("web", 6, requesting("600m"), startingIn(2*time.Second)))
		eventuallyReady("web", 6)
		create(nodePool("new"))
		updatePool("old", decommissioned)
		Eventually(detachedPods).ShouldNot(BeEmpty())
		controller.restart()
		eventuallyPhase("old", v1alpha1.PoolDecommissioned)
		Expect(seen.fewestReady("web", 6)).To(Equal(6))
		Expect(seen.evictions("web")).To(Equal(6))
		Expect(seen.launched("new")).To(HaveLen(2))
		active, most := map[types.UID]bool{}, 0
		for _, c := range seen.podChanges("web") {
			active[c.object.UID] = !c.leaving()
			most = max(most, lo.Count(lo.Values(active), true))
		}
		Expect(most).To(Equal(8))
	})

	Context("whose replacement never becomes Ready", func() {
		var old *corev1.Pod
		var run *v1alpha1.NodeRetirement
		expectOldPodBack := func() {
			GinkgoHelper()
			Eventually(podsOf).WithArguments("web").Should(ConsistOf(And(
				HaveField("UID", old.UID), HaveField("Labels", old.Labels), HaveField("OwnerReferences", ConsistOf(HaveField("UID", old.OwnerReferences[0].UID))))))
			Expect(seen.fewestReady("web", 1)).To(Equal(1))
			expectNoMarks()
		}
		BeforeEach(func() {
			controller.start()
			fill(nodePool("prod"), 1)
			old, run = podsOf("web")[0], surging("prod")
			breakNextPods()
			run.Spec.DrainTimeout, run.Spec.ForceDrain = "10m", true
			create(run)
			Eventually(podsOf).WithArguments("web").Should(HaveLen(2))
		})

		It("leaves the old pod serving, even under force, and skips its node", func() {
			controller.advance(6 * time.Minute)
			Expect(eventuallyRun("roll", v1alpha1.RetirementBlocked).Message).To(ContainSubstring("replacement of pod default/" + old.Name))
			controller.advance(10 * time.Minute)
			eventuallyRun("roll", v1alpha1.RetirementIncomplete)
			expectOldPodBack()
		})

		It("gives the pod back on a cancel", func() {
			cancel("roll")
			expectOldPodBack()
		})

		It("gives the pod back when the run is deleted while the controller is down", func() {
			controller.kill()
			remove(run)
			controller.start()
			expectOldPodBack()
		})

		cleanup := func() string {
			GinkgoHelper()
			output, err := exec.Command(lo.Must(environment.Binary("ebbtide-kwok")), "cleanup", "--kubeconfig", cluster.Kubeconfig).CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), string(output))
			return string(output)
		}

		It("gives the pod back on cleanup", func() {
			controller.kill()
			cleanup()
			expectOldPodBack()
		})

		It("leaves the pod serving on cleanup, once a broken rollout has emptied its ReplicaSet", func() {
			controller.kill()
			update(deployment("web", 0), func(d *appsv1.Deployment) {
				d.Spec.Paused, d.Spec.Strategy.RollingUpdate.MaxUnavailable = false, new(intstr.FromInt32(1))
				d.Spec.Template.Spec.Containers[0].Image += "-next"
				neverReady(&d.Spec.Template)
			})
			set := &appsv1.ReplicaSet{ObjectMeta: inDefault(old.OwnerReferences[0].Name)}
			Eventually(func() int32 { return *reread(set).Spec.Replicas }).Should(BeZero())
			Expect(cleanup()).To(ContainSubstring(old.Name + ": leave serving"))
			Expect(reread(old).Labels).To(HaveKey(v1alpha1.DetachedLabel))
			Expect(seen.fewestReady("web", 1)).To(Equal(1))
		})

		It("loses the pod with its Deployment, with no controller running", func() {
			controller.kill()
			remove(deployment("web", 1))
			Eventually(podsOf).WithArguments("web").Should(BeEmpty())
		})
	})

	It("gives up a static pool's busy replacement on a cancel, and not the node that it spared", func() {
		controller.start()
		spared := fill(nodePool("fixed", withReplicas(1), orderedBy("oldest_first")), 1)[0]
		breakNextPods()
		nextSecond()
		create(surging("fixed"))
		Eventually(func() []*corev1.Pod { return podsOf("web") }).Should(And(HaveLen(2), HaveEach(HaveField("Spec.NodeName", Not(BeEmpty())))))
		pin("bystander", claimsOf("fixed")[1])
		cancel("roll")
		Expect(names(eventuallyNodes("fixed", 1))).To(ConsistOf(spared.Name))
	})

	It("says so if it lacks the right to patch pods", func() {
		grant(lo.OmitByKeys(allFeatures(), []string{"surge", "placement"}))
		// Placement patches pods too, under a role of its own that a later grant leaves behind.
		remove(&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "karpenter-ebbtide-placement"}})
		DeferCleanup(grant, allFeatures())
		controller.start()
		fill(nodePool("prod", annotated(v1alpha1.SurgeAnnotation, "true")), 1)
		create(surging("prod"))
		Expect(eventuallyRun("roll", v1alpha1.RetirementFailed).Message).To(ContainSubstring("ebbtide.surge.enabled"))
		updatePool("prod", decommissioned)
		eventuallySays("prod", "ebbtide.surge.enabled")
		Expect(cordonedNodes()).To(BeEmpty())
		create(nodePool("consolidated", surgingConsolidation, overridden("held")))
		eventuallySays("consolidated", v1alpha1.SurgeConsolidationAnnotation, "ebbtide.surge.enabled")
	})
})
