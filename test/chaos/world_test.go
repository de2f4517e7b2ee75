package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/test/environment"
	"github.com/ebbtide-k8s/ebbtide/test/fixture"
)

const (
	pacedPool   = "paced"
	staticPool  = "fixed"
	staticNodes = 2
	cooldown    = 8 * time.Second
	// restTimeout is long because a machine that runs other tests too is slow.
	restTimeout = 5 * time.Minute
)

var poolNames = []string{"plain", pacedPool, staticPool}

// world is a cluster, two replicas of the controller behind a proxy, and a watcher.
type world struct {
	Gomega
	t        *testing.T
	ctx      context.Context
	random   *rand.Rand
	cluster  *environment.Cluster
	kube     client.Client
	proxy    *proxy
	replicas []*environment.Process
	watcher  watcher
	// pods is how many the workloads want in all. serial numbers runs, images and pauses.
	pods, serial int
	// images are those that each pool has had since firstImage, less the reverted ones.
	images map[string][]string
	// ordersLeft holds the indexes of the orders that are yet to be given.
	ordersLeft []int
	// strikes counts what faults have hit, and faults those that hit something.
	strikes atomic.Int64
	faults  int
	// healAt is when web's new pods may start again. It is zero while they do.
	healAt time.Time
}

func newWorld(t *testing.T, seed uint64) *world {
	log.SetLogger(logr.Discard())
	w := &world{Gomega: NewWithT(t), t: t, ctx: t.Context(), random: rand.New(rand.NewPCG(seed, seed)), watcher: watcher{record: newRecord()}}
	w.images = map[string][]string{}
	var err error
	w.cluster, err = environment.Start(w.ctx, environment.Options{Dir: *keep})
	w.Expect(err).NotTo(HaveOccurred())
	w.kube, w.proxy = w.cluster.Client, startProxy(t, w.cluster, &w.strikes)
	t.Cleanup(w.cluster.Stop)
	w.Expect(w.watcher.follow(w.ctx, w.cluster)).To(Succeed())

	objects := []client.Object{fixture.NodeClass("default", time.Second)}
	for _, name := range poolNames {
		pool := fixture.NodePool(name, fixture.Small, "2")
		pool.Annotations = map[string]string{v1alpha1.DrainFirstAnnotation: "true", v1alpha1.BatchSizeAnnotation: "2", v1alpha1.RolloutAnnotation: "true"}
		pool.Spec.Template.Labels = map[string]string{fixture.ImageLabel: firstImage}
		switch name {
		case pacedPool:
			pool.Annotations[v1alpha1.DisruptionCooldownAnnotation], pool.Spec.Weight = cooldown.String(), new(int32(10))
			pool.Annotations[v1alpha1.CanaryAnnotation] = "1"
		case staticPool:
			// Its rollouts have two batches, so the second boots ahead.
			pool.Annotations[v1alpha1.BatchSizeAnnotation], pool.Spec.Replicas = "1", new(int64(staticNodes))
		}
		objects = append(objects, pool)
	}
	job := fixture.Deployment("job", 1, "100m")
	job.Spec.Template.Annotations = map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"}
	job.Spec.Template.Spec.NodeSelector = map[string]string{karpv1.NodePoolLabelKey: "plain"}
	web := fixture.Deployment("web", 9, "800m")
	web.Spec.Template.Annotations = map[string]string{environment.PodReadyDelayAnnotation: "1s"}
	// Karpenter's drain passes over these pods. They do obey a cordon: one that came back to a node as it went would be
	// lost by the scheduler's doing.
	tolerant := fixture.Deployment("tolerant", 2, "50m")
	tolerant.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: karpv1.DisruptedTaintKey, Operator: corev1.TolerationOpExists}}
	objects = slices.Concat(objects, w.deploy(job, 0), w.deploy(web, 4), w.deploy(tolerant, 1), w.deploy(fixture.Deployment("single", 1, "800m"), 0))
	for _, obj := range objects {
		w.Expect(w.kube.Create(w.ctx, obj)).To(Succeed())
	}
	t.Cleanup(w.logRemovals)
	w.replicas = make([]*environment.Process, 2)
	w.expectRest()
	w.pauseWeb(web)
	return w
}

// deploy tells the watcher of a workload and returns its objects. With a maxUnavailable of zero it has no budget.
func (w *world) deploy(d *appsv1.Deployment, maxUnavailable int) []client.Object {
	objects, watched := []client.Object{d}, &workload{replicas: int(*d.Spec.Replicas), ready: sets.New[types.UID]()}
	if maxUnavailable > 0 {
		watched.minAvailable = watched.replicas - maxUnavailable
		objects = append(objects, &policyv1.PodDisruptionBudget{ObjectMeta: d.ObjectMeta, Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: d.Spec.Selector, MaxUnavailable: new(intstr.FromInt(maxUnavailable)),
		}})
	}
	w.pods += watched.replicas
	w.watcher.with(func() { w.watcher.workloads[d.Name] = watched })
	return objects
}

// tend does what a kubelet and Karpenter's 15-minute timeout would: it restarts a replica that has ended, and removes a
// NodeClaim whose simulated machine was lost with the process that was booting it. It also ends an outage.
func (w *world) tend() {
	w.healIfDue()
	for i, replica := range w.replicas {
		if replica == nil || replica.Exited() {
			if replica != nil {
				w.expectNoCrash(replica)
			}
			var err error
			w.replicas[i], err = w.cluster.StartController(w.ctx, environment.ControllerOptions{
				Binary: lo.Must(environment.Binary("ebbtide-kwok")), Kubeconfig: w.proxy.kubeconfig, Env: map[string]string{"DISABLE_LEADER_ELECTION": "false"},
			})
			w.Expect(err).NotTo(HaveOccurred())
		}
	}
	for _, claim := range w.claims() {
		if claim.Status.NodeName == "" && time.Since(claim.CreationTimestamp.Time) > 20*time.Second {
			w.deleteClaim(claim)
		}
	}
}

// crash leaves out the panic with which Karpenter ends on purpose when it has lost its lease or cannot start.
var crash = regexp.MustCompile(`.*(Observed a panic|runtime error|fatal error:).*`)

// removal matches what a controller logs when it deletes or evicts, and when a run changes phase.
var removal = regexp.MustCompile(`.*(carried out an action|scaling in|deprovision|disrupting node|retirement changed phase).*`)

// logRemovals says, after a failure, who removed what.
func (w *world) logRemovals() {
	if w.t.Failed() {
		for _, replica := range lo.Compact(w.replicas) {
			w.t.Log(strings.Join(lo.Subset(removal.FindAllString(replica.Logs(), -1), -30, 30), "\n"))
		}
	}
}

func (w *world) expectNoCrash(replica *environment.Process) {
	w.Expect(crash.FindString(replica.Logs())).To(BeEmpty())
}

func (w *world) claims() []*karpv1.NodeClaim {
	claims, err := fetch.ListClaims(w.ctx, w.kube)
	w.Expect(err).NotTo(HaveOccurred())
	return claims
}

func (w *world) activeRuns() []v1alpha1.NodeRetirement {
	var list v1alpha1.NodeRetirementList
	w.Expect(w.kube.List(w.ctx, &list)).To(Succeed())
	return lo.Filter(list.Items, func(run v1alpha1.NodeRetirement, _ int) bool { return run.Active() })
}

func (w *world) deleteClaim(claim *karpv1.NodeClaim) {
	if claim.DeletionTimestamp.IsZero() {
		w.watcher.with(func() { w.watcher.life(claim.Name).byChaos = true })
		w.Expect(client.IgnoreNotFound(w.kube.Delete(w.ctx, claim))).To(Succeed())
	}
}

// leader returns the replica that holds the lease, waiting for one if need be.
func (w *world) leader() (leader *environment.Process) {
	w.Eventually(func() bool {
		w.tend()
		leader, _ = lo.Find(w.replicas, func(p *environment.Process) bool {
			return strings.Contains(strings.ToLower(p.Logs()), "successfully acquired lease")
		})
		return leader != nil
	}, restTimeout, time.Second).Should(BeTrue())
	return leader
}

// leftovers lists what should not be there once every order has been withdrawn.
func (w *world) leftovers() []string {
	w.tend()
	w.expectPromisesKept()
	found := lo.Map(w.activeRuns(), func(run v1alpha1.NodeRetirement, _ int) string { return "run " + run.Name + ": " + run.Status.Message })
	nodes, err1 := fetch.ListNodes(w.ctx, w.kube)
	pods, err2 := fetch.ListPods(w.ctx, w.kube)
	w.Expect(errors.Join(err1, err2)).To(Succeed())
	marked := func(obj client.Object) {
		for _, key := range lo.Keys(obj.GetLabels(), obj.GetAnnotations()) {
			if strings.HasPrefix(key, v1alpha1.Group) {
				found = append(found, key+" on "+obj.GetName())
			}
		}
	}
	for _, claim := range w.claims() {
		if marked(claim); claim.Labels[fixture.ImageLabel] != w.imageOf(pools.NameOf(claim)) {
			found = append(found, "another image than its pool's on "+claim.Name)
		}
	}
	for _, node := range nodes {
		if marked(node); node.Spec.Unschedulable {
			found = append(found, "a cordon on "+node.Name)
		}
	}
	for _, pod := range pods {
		marked(pod)
	}
	if ready := lo.CountBy(pods, protection.Ready); ready != w.pods || len(pods) != w.pods {
		found = append(found, fmt.Sprintf("%d pods, %d of them Ready", len(pods), ready))
	}
	if fixed := lo.CountBy(w.claims(), func(c *karpv1.NodeClaim) bool { return pools.NameOf(c) == staticPool }); fixed != staticNodes {
		found = append(found, fmt.Sprintf("%d nodes in a static pool of %d", fixed, staticNodes))
	}
	return found
}

func (w *world) expectPromisesKept() {
	w.watcher.with(func() { w.Expect(w.watcher.violations()).To(BeEmpty()) })
}

func (w *world) expectRest() {
	w.Eventually(w.leftovers, restTimeout, time.Second).Should(BeEmpty())
}

// finish reopens the pools and lets the runs come to their end, which shows that no fault has stalled the executor.
// It checks that nothing is left and that no promise was broken.
func (w *world) finish() {
	calm := time.Now()
	w.unpause()
	// The protected pod's node still has this image, and would hold a rollout to any other for good.
	w.setImages("plain", nil)
	for _, name := range poolNames {
		w.steer(name, false, map[string]any{v1alpha1.DrainFirstAnnotation: nil})
	}
	w.expectRest()
	w.rebalance(staticPool, false)
	w.expectRest()
	w.Eventually(func(g Gomega) {
		var list karpv1.NodePoolList
		g.Expect(w.kube.List(w.ctx, &list)).To(Succeed())
		g.Expect(list.Items).To(HaveEach(HaveField("Finalizers", BeEmpty())))
	}, restTimeout, time.Second).Should(Succeed())
	w.expectPromisesKept()
	for _, replica := range w.replicas {
		w.expectNoCrash(replica)
	}
	w.watcher.with(func() {
		taken := lo.Filter(lo.Values(w.watcher.lives), func(l *life, _ int) bool { return takenByRun(l) })
		rolled := lo.CountBy(taken, func(l *life) bool { return w.watcher.rollouts.Has(l.run) })
		w.t.Logf("%d faults struck; runs took %d nodes, rollouts %d of them", w.faults, len(taken), rolled)
		w.Expect(rolled).To(BeNumerically(">", 0), "no rollout replaced a node")
		w.Expect(lo.SomeBy(taken, func(l *life) bool { return l.taken.After(calm) })).To(BeTrue(), "no node was taken after the last fault")
	})
}
