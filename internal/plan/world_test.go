package plan_test

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/model"
	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/workload"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

const (
	// slots is how many pods a node holds, a DaemonSet's aside.
	slots = 3
	tick  = 5 * time.Second
	// The labels of a node on which no pod starts, or no pod of the DaemonSet.
	badImage, badForAgent = "test/bad-image", "test/bad-for-agent"
	// neverStarts is on a pod that starts nowhere, and startsIn on one that takes a while.
	neverStarts, startsIn = "test/never-starts", "test/starts-in"
)

var epoch = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// world is a modelled cluster with what the model leaves to its environment: a cloud, a scheduler, a provisioner, the
// Deployment controller and the producer of pools' own runs.
type world struct {
	*model.Cluster
	apps     []*app
	memories map[string]plan.Memory
	monitor  *monitor
	// trace is nil unless someone will read it.
	trace *trace

	// maintenance is the cluster setting. image holds the labels that the nodes launched from now on get.
	maintenance bool
	image       map[string]string
	bootTime    time.Duration
	agents      bool
	// noCapacity fails launches, unsynced leaves simulations unanswered, and tooDear makes new nodes cost more than old.
	noCapacity, unsynced, tooDear bool
	hooksFail, searchFails        bool
	// unmarked names the pools whose NodeClass has changed, and whose nodes Karpenter has yet to mark.
	unmarked sets.Set[string]
	// kept holds, by run, the provider IDs for whose pods it has Karpenter keep room.
	kept map[string]sets.Set[string]
	// hashes holds that of each pool's template, and classes counts the changes of its NodeClass.
	hashes  map[string]string
	classes map[string]int
	// throttlesEvictions answers each of a run's evictions with a 429.
	throttlesEvictions bool
	// maxSimulated is how many nodes a simulation can remove before it runs out of time. Zero is any number.
	maxSimulated int
	// quota is how many pods may exist. Zero is any number.
	quota int
	// groupAtMinimum keeps the machines of unmanaged nodes from being removed.
	groupAtMinimum bool
	// refuses stands for admission policies and faults.
	refuses func(plan.Op) bool
	// launches holds, by question, what the latest answer called for.
	launches map[string][]plan.NewNode
	supposed supposed
	// meanwhile happens between a Plan and its actions, as if the cache had been behind.
	meanwhile func()
	// crashes reports whether the controller dies at this point of a reconcile.
	crashes func() bool
}

func newWorld() *world {
	w := &world{memories: map[string]plan.Memory{}, launches: map[string][]plan.NewNode{}, bootTime: 2 * tick,
		unmarked: sets.New[string](), kept: map[string]sets.Set[string]{}, hashes: map[string]string{}, classes: map[string]int{}}
	w.Cluster = model.New(plan.Snapshot{Now: epoch, APINow: epoch, Cluster: plan.Cluster{
		Owners: workload.Index{}, Pools: map[string]plan.Pool{"": {NodePool: &karpv1.NodePool{}, Policy: &settings.Policy{}}},
	}}, w)
	w.monitor = newMonitor(w)
	return w
}

// addPool adds a dynamic pool with a budget.
func (w *world) addPool(name, budget string, changes ...func(*karpv1.NodePool)) {
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
	pool.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: budget}}
	w.Facts.Pools[name] = plan.Pool{NodePool: pool, Pacing: &v1alpha1.Pacing{}}
	w.editPool(name, changes...)
}

func (w *world) editPool(name string, changes ...func(*karpv1.NodePool)) {
	pool := w.Facts.Pools[name]
	pool.NodePool = pool.DeepCopy()
	for _, change := range changes {
		change(pool.NodePool)
	}
	pool.Policy = settings.Resolve(pool.NodePool, nil)
	pool.Policy.Maintenance, w.hashes[name] = w.maintenance, pool.Hash()
	pool.Verdict = pool.Policy.At(pool.NodePool, w.Now)
	w.Facts.Pools[name] = pool
}

func (w *world) setMaintenance(on bool) {
	w.maintenance = on
	for name := range w.Facts.Pools {
		w.editPool(name)
	}
}

// annotated sets one of a pool's ebbtide.dev/ annotations, or removes it if the value is empty.
func annotated(key, value string) func(*karpv1.NodePool) {
	return func(pool *karpv1.NodePool) {
		if metav1.SetMetaDataAnnotation(&pool.ObjectMeta, v1alpha1.Group+"/"+key, value); value == "" {
			delete(pool.Annotations, v1alpha1.Group+"/"+key)
		}
	}
}

func budgeted(nodes string) func(*karpv1.NodePool) {
	return func(pool *karpv1.NodePool) { pool.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: nodes}} }
}

func static(replicas int) func(*karpv1.NodePool) {
	return func(pool *karpv1.NodePool) { pool.Spec.Replicas = new(int64(replicas)) }
}

// limited sets limits.nodes, or removes it if that is zero.
func limited(nodes int) func(*karpv1.NodePool) {
	return func(pool *karpv1.NodePool) {
		pool.Spec.Limits = lo.Ternary(nodes == 0, nil, karpv1.Limits{resources.Node: *resource.NewQuantity(int64(nodes), resource.DecimalSI)})
	}
}

func gracePeriod(d time.Duration) func(*karpv1.NodePool) {
	return func(pool *karpv1.NodePool) {
		pool.Spec.Template.Spec.TerminationGracePeriod = &metav1.Duration{Duration: d}
	}
}

// addNodes adds nodes that are up, and returns their names.
func (w *world) addNodes(pool string, count int) []string {
	boot := w.bootTime
	w.bootTime = 0
	defer func() { w.bootTime = boot }()
	return lo.Times(count, func(int) string {
		name := w.AddClaim(w.newClaim(pool))
		w.advance(time.Second)
		return name
	})
}

func (w *world) addUnmanagedNode(name string) {
	node := emptyNode()
	node.Name, node.UID, node.Labels = name, types.UID(name), map[string]string{corev1.LabelHostname: name}
	node.CreationTimestamp = w.Stamp()
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	w.Nodes.Put(node)
}

func (w *world) newClaim(name string) *karpv1.NodeClaim {
	pool := w.Facts.Pools[name]
	claim := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{
		Labels: lo.Assign(w.image, pool.Spec.Template.Labels, map[string]string{karpv1.NodePoolLabelKey: name}), OwnerReferences: []metav1.OwnerReference{{UID: pool.UID}},
	}}
	claim.Annotations = map[string]string{
		karpv1.NodePoolHashAnnotationKey: w.hashes[name], karpv1.NodePoolHashVersionAnnotationKey: karpv1.NodePoolHashVersion, classRevision: strconv.Itoa(w.classes[name]),
	}
	claim.Spec.ExpireAfter = pool.Spec.Template.Spec.ExpireAfter
	claim.Spec.TerminationGracePeriod = pool.Spec.Template.Spec.TerminationGracePeriod
	return claim
}

// addVolume puts a PersistentVolume on a node's own disk.
func (w *world) addVolume(node string) {
	w.Facts.Volumes = append(slices.Clip(w.Facts.Volumes), &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "data-" + node}, Spec: corev1.PersistentVolumeSpec{
		ClaimRef: &corev1.ObjectReference{Namespace: "shop", Name: "data"},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
		}}}},
	}})
}

// protect sets or removes karpenter.sh/do-not-disrupt on a Node.
func (w *world) protect(node string, on bool) {
	w.Nodes.Edit(w.Nodes.Named(node), func(node *corev1.Node) {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, karpv1.DoNotDisruptAnnotationKey, strconv.FormatBool(on))
	})
}

// vanish takes a machine away, as a spot interruption with no notice would.
func (w *world) vanish(claim *karpv1.NodeClaim) {
	w.monitor.disturbAll()
	if w.Claims.Remove(claim); w.NodeOf(claim) != nil {
		w.Nodes.Remove(w.NodeOf(claim))
	}
}

// breakNode stops the pods on a node, and keeps others from starting there.
func (w *world) breakNode(name string) {
	w.monitor.disturbAll()
	w.Nodes.Edit(w.Nodes.Named(name), func(node *corev1.Node) { node.Labels[badImage] = "true" })
	for _, pod := range w.PodsOn(name) {
		w.Pods.Edit(pod, func(pod *corev1.Pod) { pod.Status = corev1.PodStatus{Phase: corev1.PodPending} })
	}
}

// fixImage lets pods start on every node, present and future.
func (w *world) fixImage() {
	w.image = nil
	for _, claim := range w.Claims.All() {
		w.Claims.Edit(claim, func(claim *karpv1.NodeClaim) {
			claim.Labels = lo.OmitByKeys(claim.Labels, []string{badImage, badForAgent, image})
		})
	}
	for _, node := range w.Nodes.All() {
		w.Nodes.Edit(node, func(node *corev1.Node) {
			node.Labels = lo.OmitByKeys(node.Labels, []string{badImage, badForAgent, image})
		})
	}
}

// advance lets time pass with no reconcile of any run.
func (w *world) advance(d time.Duration) {
	w.rollApps()
	w.monitor.watchTick(func() { w.Tick(d) })
	w.addAgents()
	w.provision()
	w.markDrift()
	w.produceRuns()
}

// produceRuns does for each pool what the schedule, decommission and rollout controllers do.
func (w *world) produceRuns() {
	for _, name := range slices.Sorted(maps.Keys(w.Facts.Pools)) {
		pool := w.Facts.Pools[name]
		origin := pools.OriginFor(pool.Verdict)
		if w.wantsRollout(pool) {
			origin = v1alpha1.OriginRollout
		}
		if origin == "" || !lo.SomeBy(lo.Values(w.Claims), func(claim *karpv1.NodeClaim) bool { return pools.OwnedBy(claim, pool.UID) }) {
			continue
		}
		if !lo.SomeBy(w.activeRuns(), func(run *v1alpha1.NodeRetirement) bool {
			return run.Origin() == origin && run.NodePoolUID() == pool.UID
		}) {
			w.addRun(string(origin), pools.RunSpec(name, pool.Policy, origin), map[string]string{v1alpha1.OriginLabel: string(origin), v1alpha1.NodePoolUIDLabel: string(pool.UID)})
		}
	}
}

func (w *world) activeRuns() []*v1alpha1.NodeRetirement {
	return w.Runs.Where(func(run *v1alpha1.NodeRetirement) bool { return !run.Status.Phase.Finished() })
}

func (w *world) addRun(prefix string, spec v1alpha1.NodeRetirementSpec, labels map[string]string) string {
	run := &v1alpha1.NodeRetirement{ObjectMeta: metav1.ObjectMeta{Labels: labels, Generation: 1}, Spec: spec}
	w.Identify(run, prefix)
	w.Runs.Put(run)
	w.memories[run.Name] = plan.Memory{}
	return run.Name
}

// retire starts a run over a pool.
func (w *world) retire(pool string, changes ...func(*v1alpha1.NodeRetirementSpec)) string {
	return w.addRun("run", specOf(pool, changes...), nil)
}

func specOf(pool string, changes ...func(*v1alpha1.NodeRetirementSpec)) v1alpha1.NodeRetirementSpec {
	spec := v1alpha1.NodeRetirementSpec{Scope: v1alpha1.Scope{NodePoolName: pool}, Mode: v1alpha1.ModeReplace, UnmanagedNodes: v1alpha1.UnmanagedIgnore}
	for _, change := range changes {
		change(&spec)
	}
	return spec
}

func withSurge(spec *v1alpha1.NodeRetirementSpec) { spec.Surge = true }
func removing(spec *v1alpha1.NodeRetirementSpec)  { spec.Mode = v1alpha1.ModeRemove }
func forcing(spec *v1alpha1.NodeRetirementSpec)   { spec.ForceDrain = true }

func timeout(d v1alpha1.Duration) func(*v1alpha1.NodeRetirementSpec) {
	return func(spec *v1alpha1.NodeRetirementSpec) { spec.DrainTimeout = d }
}

func (w *world) status(run string) v1alpha1.NodeRetirementStatus { return w.Runs.Named(run).Status }

func (w *world) cancel(run string) {
	w.say("%s is cancelled", run)
	w.Runs.Edit(w.Runs.Named(run), func(run *v1alpha1.NodeRetirement) { run.Spec.Cancel, run.Generation = true, run.Generation+1 })
}

// accept does what `kubectl ebbtide continue` does.
func (w *world) accept(run string) {
	w.say("a person continues %s", run)
	w.monitor.accepted = true
	w.Runs.Edit(w.Runs.Named(run), func(run *v1alpha1.NodeRetirement) {
		metav1.SetMetaDataAnnotation(&run.ObjectMeta, v1alpha1.ContinueAnnotation, text.Instant(run.Status.Health.HaltedAt.Time))
	})
}

func (w *world) refuse(which func(plan.Op) bool) { w.refuses, w.monitor.everRefused = which, true }

func (w *world) restart() {
	w.say("the controller restarts")
	for name := range w.memories {
		w.memories[name] = plan.Memory{}
	}
	clear(w.kept)
	clear(w.monitor.refusedCordons)
}
