package plan_test

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// sequence is one random cluster, with random runs, and random events between their steps.
type sequence struct {
	*world
	*rand.Rand
	// laidOut makes its runs optimizations and consolidations.
	laidOut bool
}

func pick[T any](q sequence, choices ...T) T { return choices[q.IntN(len(choices))] }

func (q sequence) oneIn(n int) bool { return q.IntN(n) == 0 }

func (q sequence) build() {
	q.agents = q.oneIn(4)
	size := 2 + q.IntN(3)
	changes := []func(*karpv1.NodePool){}
	for _, option := range []struct {
		oneIn  int
		change func(*karpv1.NodePool)
	}{
		{5, static(size)}, {5, limited(size + q.IntN(2))}, {4, gracePeriod(3 * tick)}, {4, annotated("disruption-cooldown", "10m")},
	} {
		if q.oneIn(option.oneIn) {
			changes = append(changes, option.change)
		}
	}
	q.addPool("prod", pick(q, "1", "1", "2", "100%"), changes...)
	nodes := q.addNodes("prod", size)
	if q.oneIn(8) {
		q.addUnmanagedNode("legacy")
		q.groupAtMinimum = q.oneIn(2)
	}
	for i, name := range []string{"web", "api"} {
		var traits []func(*corev1.Pod)
		switch q.IntN(10) {
		case 0, 1:
			traits = append(traits, tolerant)
		case 2:
			traits = append(traits, marked(startsIn, "12s"))
		case 3:
			if i == 1 {
				traits = append(traits, pinned(nodes[0]))
			}
		}
		if a := q.deploy(name, 1+q.IntN(size+1-i), traits...); q.oneIn(2) {
			q.budget(a, pick(q, 0, 1, 1, 1, 2))
		}
	}
	if q.oneIn(8) {
		q.addVolume(pick(q, nodes...))
	}
	if pod := pick(q, q.Pods.All()...); q.oneIn(10) {
		q.Facts.Self = types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
	}
	if !q.oneIn(3) {
		q.addPool("successor", "1")
	}
	q.Facts.SurgeDenied = q.oneIn(12)
	if q.oneIn(4) {
		q.image = map[string]string{pick(q, badImage, badImage, badForAgent): "true"}
	}
	q.monitor.ticks += 10
}

// begin gives the first order.
func (q sequence) begin() {
	switch lo.Ternary(q.laidOut, -1, q.IntN(9)) {
	case 6, 7, 8:
		q.startRollout()
	case 0:
		q.edit("override", "disabled")
	case 1:
		q.edit("surge", pick(q, "", "true"))
		q.edit("decommission", "true")
	default:
		q.startRun()
	}
	q.produceRuns()
}

func (q sequence) edit(key, value string) {
	q.say("the pool gets %s: %q", key, value)
	q.editPool("prod", annotated(key, value))
}

func (q sequence) startRun() {
	if claims := q.Claims.Where(func(claim *karpv1.NodeClaim) bool { return pools.NameOf(claim) == "prod" }); q.laidOut && len(claims) > 0 && q.oneIn(3) {
		q.say("%s is created", q.consolidate(lo.Map(lo.Slice(claims, 0, 1+q.IntN(2)), nodeName)...))
		return
	}
	spec := specOf("prod", timeout(pick[v1alpha1.Duration](q, "", "", "5m")))
	switch q.IntN(8) {
	case 0, 4:
		// A static pool refuses this unless it is closed, and may open again.
		if spec.Mode = v1alpha1.ModeRemove; q.Facts.Pools["prod"].Refills() {
			q.edit("override", "held")
		}
	case 1, 2:
		spec.Surge = true
	case 3:
		spec.MinSavingsPercent, q.tooDear = 20, q.oneIn(2)
	}
	spec.ForceDrain = q.oneIn(8)
	if q.oneIn(4) {
		spec.NodeConstraints = &v1alpha1.NodeConstraints{MaxNodes: int32(1 + q.IntN(2))}
	}
	if q.oneIn(10) {
		spec.StartBatchesWithin = "2m"
	}
	if q.oneIn(10) {
		spec.Hooks = &v1alpha1.Hooks{PreRun: "before", PostRun: "after"}
		q.hooksFail = q.oneIn(2)
	}
	if spec.IgnorePause = q.oneIn(8); spec.Mode == v1alpha1.ModeReplace && q.oneIn(4) {
		spec.Canary, spec.CanaryApproval, spec.Soak = new(intstr.FromInt32(1)), q.oneIn(2), pick[v1alpha1.Duration](q, "", "2m")
	}
	if q.hasNode("legacy") && q.oneIn(2) {
		spec.Scope, spec.UnmanagedNodes = v1alpha1.Scope{NodeNames: []string{"legacy"}}, pick(q, v1alpha1.UnmanagedDrain, v1alpha1.UnmanagedTerminate)
	}
	if q.laidOut {
		spec.Optimize, spec.Mode, spec.ForceDrain, spec.UnmanagedNodes = true, v1alpha1.ModeReplace, false, v1alpha1.UnmanagedIgnore
	}
	name := q.addRun("run", spec, nil)
	q.say("%s is created: %s", name, lo.Must(json.Marshal(spec)))
}

// happen is one random event.
func (q sequence) happen() {
	pick(q, q.toTheController, q.toARun, q.toThePool, q.toThePool, q.toAWorkload, q.toAWorkload, q.toANode, q.toANode, q.toTheCloud, q.toTheRollout)()
}

func (q sequence) toTheController() {
	switch verb := pick(q, plan.Cordon, plan.Cordon, plan.Detach, plan.Delete, plan.Unmark, plan.Mark, plan.Launch, plan.Evict, plan.StartTimer); q.IntN(3) {
	case 0:
		q.restart()
	case 1:
		q.say("admission refuses to %s", verb)
		q.refuse(func(op plan.Op) bool { return op.Verb == verb })
	default:
		q.say("the API server fails now and then")
		q.refuse(func(plan.Op) bool { return q.oneIn(3) })
	}
}

func (q sequence) toARun() {
	runs := q.activeRuns()
	if len(runs) == 0 {
		return
	}
	switch run := pick(q, runs...); {
	case run.AwaitsApproval() && q.oneIn(2):
		q.approve(run.Name)
	case run.Halted() && q.oneIn(2):
		q.accept(run.Name)
	case q.oneIn(2) && len(runs) == 1:
		q.startRun()
	case q.oneIn(4):
		q.say("%s is deleted", run.Name)
		q.Runs.Remove(run)
		q.monitor.accepted = true // Its record goes with it.
	default:
		if q.cancel(run.Name); q.oneIn(2) {
			q.startRun()
		}
	}
}

func (q sequence) toThePool() {
	switch q.IntN(9) {
	case 0:
		q.edit("override", pick(q, "held", "", "", "disabled"))
	case 1:
		q.edit("batch-size", pick(q, "lots", "2", ""))
	case 2:
		q.edit("force-drain-after", pick(q, "1m", "soon", ""))
	case 3:
		q.edit("surge", pick(q, "true", ""))
	case 4:
		q.edit("decommission", pick(q, "true", "", ""))
	case 5:
		q.say("maintenance is %v", !q.maintenance)
		q.setMaintenance(!q.maintenance)
	case 6:
		nodes := pick(q, "0", "0", "2")
		q.say("the budget is %s", nodes)
		q.editPool("prod", budgeted(nodes))
	case 7:
		q.edit("override", "held")
	default:
		q.edit("override", "")
	}
}

func (q sequence) toAWorkload() {
	switch a := pick(q, q.apps...); q.IntN(6) {
	case 0:
		replicas := q.IntN(6)
		q.say("%s is scaled to %d", a.name, replicas)
		q.scale(a, replicas)
	case 1, 2:
		never := pick(q, "", "true")
		q.say("%s rolls out, never to start: %q", a.name, never)
		q.rollOut(a, marked(neverStarts, never))
	case 3:
		allowed := q.IntN(2)
		q.say("%s gets maxUnavailable %d", a.name, allowed)
		q.budget(a, allowed)
	default:
		if pods := q.Pods.Where(func(pod *corev1.Pod) bool { return pod.Labels["app"] == a.name }); len(pods) > 0 {
			pod, key := pick(q, pods...), pick(q, karpv1.DoNotDisruptAnnotationKey, v1alpha1.RebalanceableKey)
			q.say("pod %s gets %s", pod.Name, key)
			q.Pods.Edit(pod, marked(key, strconv.FormatBool(key != v1alpha1.RebalanceableKey)))
		}
	}
}

func (q sequence) toANode() {
	claims := q.Claims.Where(func(claim *karpv1.NodeClaim) bool { return q.NodeOf(claim) != nil })
	if len(claims) == 0 {
		return
	}
	switch claim := pick(q, claims...); q.IntN(7) {
	case 0:
		q.say("%s vanishes", claim.Name)
		q.vanish(claim)
	case 1:
		q.say("%s expires", claim.Name)
		q.monitor.disturbAll()
		q.Delete(claim)
	case 2:
		q.say("the pods on %s stop", claim.Name)
		q.breakNode(claim.Name)
	case 3:
		q.say("Karpenter begins to disrupt %s", claim.Name)
		q.Facts.Disrupting = sets.New(claim.Status.ProviderID)
	case 4:
		q.say("%s is orphaned", claim.Name)
		q.Claims.Edit(claim, func(claim *karpv1.NodeClaim) { claim.OwnerReferences = nil })
	default:
		q.say("%s gets do-not-disrupt", claim.Name)
		q.protect(claim.Name, true)
	}
}

func (q sequence) toTheCloud() {
	switch q.IntN(5) {
	case 0:
		q.noCapacity = !q.noCapacity
	case 1:
		q.unsynced = !q.unsynced
	case 2:
		q.maxSimulated = 1
	case 3:
		q.quota = len(q.Pods)
		q.monitor.disturbAll()
	default:
		q.fixImage()
	}
	q.say("no capacity: %v, unsynced: %v, nodes to a simulation: %d, quota: %d, image: %v", q.noCapacity, q.unsynced, q.maxSimulated, q.quota, q.image)
}

// heal takes away all that could keep a run from finishing.
func (q sequence) heal() {
	q.say("everything heals")
	q.monitor.disturbAll()
	q.meanwhile, q.crashes, q.refuses = nil, nil, nil
	q.noCapacity, q.unsynced, q.groupAtMinimum, q.quota = false, false, false, 0
	q.Facts.Volumes, q.Facts.Disrupting, q.Facts.Self, q.Facts.SurgeDenied = nil, nil, types.NamespacedName{}, false
	q.fixImage()
	q.healRollout()
	q.setMaintenance(false)
	q.editPool("prod", budgeted("2"), limited(0), annotated("batch-size", ""), func(pool *karpv1.NodePool) {
		if pool.Annotations[v1alpha1.OverrideAnnotation] == "held" {
			delete(pool.Annotations, v1alpha1.OverrideAnnotation)
		}
	})
	q.addPool("successor", "1")
	for _, run := range q.activeRuns() {
		if run.Origin() == "" && run.Spec.Mode == v1alpha1.ModeRemove && q.Facts.Pools["prod"].Refills() {
			q.cancel(run.Name)
		}
	}
	for _, claim := range q.Claims.All() {
		q.Claims.Edit(claim, func(claim *karpv1.NodeClaim) {
			claim.OwnerReferences = []metav1.OwnerReference{{UID: types.UID(pools.NameOf(claim))}}
		})
	}
	for _, node := range q.Nodes.All() {
		q.protect(node.Name, false)
	}
	free := func(pod *corev1.Pod) {
		pod.Spec.NodeSelector = nil
		pod.Annotations = lo.OmitByKeys(pod.Annotations, []string{neverStarts, karpv1.DoNotDisruptAnnotationKey, v1alpha1.RebalanceableKey})
	}
	for _, pod := range q.Pods.All() {
		q.Pods.Edit(pod, free)
	}
	for uid, controller := range q.Controllers {
		controller.Template = controller.Template.DeepCopy()
		free(controller.Template)
		q.Controllers[uid] = controller
	}
	for _, a := range q.apps {
		if a.maxUnavailable != nil {
			// Pods that tolerate every taint may all come back to the node that is next.
			q.budget(a, lo.Ternary(ignoresCordons(a.template), a.replicas, max(*a.maxUnavailable, 1)))
		}
	}
}
