package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/surge"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// monitor judges what runs do by the six promises, from the world's own state and none of the planner's.
type monitor struct {
	*world
	// broken is the first promise that was.
	broken string
	ticks  int
	// disturbedAt is the tick at which someone else last cost a pod or changed a budget.
	disturbedAt int
	// accepted is set once a person has continued a run, or one has forced a node.
	accepted bool
	// reimaged is set once the template has changed in the middle of a rollout.
	reimaged  bool
	overPrice map[string]bool
	// everRefused is set once an action may be backing off. refusedCordons holds when each run's cordon of a node last failed.
	everRefused    bool
	refusedCordons map[string]time.Time
	health         map[*app]*appRecord
	// deletedAt holds the tick at which a run deleted each node without force.
	deletedAt map[string]int
	batches   map[string]*batchRecord
	// progress holds, by run, what it has to pass before its next batch.
	progress map[string]*runRecord
	// launchCalledOff lets a batch launch again while its first nodes boot.
	launchCalledOff bool
}

// appRecord is what the runs have done to one Deployment.
type appRecord struct {
	// shaken is set once someone else has cost it a pod, and rolled once its template has changed.
	shaken, rolled bool
	// unsurged is set once a pod of it has been moved without a surge.
	unsurged bool
	// exposed holds its pods on the nodes of the latest batch to have any.
	exposed sets.Set[types.UID]
	batch   *batchRecord
	// before holds, by run, how many pods it had available before that run moved any.
	before map[string]int
}

type batchRecord struct {
	startedAt metav1.Time
	deleted   []string
	// goneAt is when the deleted nodes were first seen to be gone.
	goneAt time.Time
	pool   string
	paced  bool
	// rollback is set if it replaces a rollout's own new nodes, once those are due.
	rollback bool
}

func newMonitor(w *world) *monitor {
	return &monitor{world: w, refusedCordons: map[string]time.Time{}, overPrice: map[string]bool{}, health: map[*app]*appRecord{}, deletedAt: map[string]int{}, batches: map[string]*batchRecord{},
		progress: map[string]*runRecord{}}
}

func (m *monitor) require(holds bool, promise int, format string, args ...any) {
	if !holds && m.broken == "" {
		m.broken = fmt.Sprintf("promise %d: %s", promise, fmt.Sprintf(format, args...))
		m.say("BROKEN %s", m.broken)
	}
}

// settle starts the record of a Deployment.
func (m *monitor) settle(a *app) {
	m.health[a] = &appRecord{shaken: m.available(a) < a.replicas, before: map[string]int{}}
}

func (m *monitor) disturb(a *app, shaken bool) {
	m.disturbedAt = m.ticks
	if record := m.health[a]; record != nil {
		record.shaken, record.rolled = record.shaken || shaken, record.rolled || !shaken
	}
}

func (m *monitor) disturbAll() {
	for _, a := range m.apps {
		m.disturb(a, true)
	}
}

// forces reports whether a force setting applies to the run.
func (m *monitor) forces(run *v1alpha1.NodeRetirement) bool {
	if run.Origin() != "" {
		return m.Facts.Pools[run.Spec.Scope.NodePoolName].Policy.ForceDrainAfter != nil
	}
	return run.Spec.ForceDrain
}

func availableIn(s plan.Snapshot, a *app) int {
	exists := func(name string) bool {
		return slices.ContainsFunc(s.Nodes, func(node *corev1.Node) bool { return node.Name == name })
	}
	return lo.CountBy(s.Pods, func(pod *corev1.Pod) bool { return pod.Labels["app"] == a.name && serves(pod, exists) })
}

// planned judges a status, against the snapshot that it was made from.
func (m *monitor) planned(s plan.Snapshot, result plan.Result) {
	if s.Run == nil || s.Run.Status.Phase.Finished() {
		for _, action := range result.Actions {
			verb := action.Operation().Verb
			m.require(slices.Contains([]plan.Verb{plan.Unmark, plan.HandOver, plan.LeaveToScaleIn, plan.Discard, plan.Reattach, plan.AdvanceHook, plan.Prune}, verb), 4, "an ended run would %s", action.Operation())
			m.require(verb != plan.Prune || len(s.Run.Labels) > 0, 4, "a run that a person applied would be pruned")
		}
		return
	}
	status := result.Status
	m.checkStarvation(s, result)
	m.checkRefusals(s, result)
	m.checkCanary(s, result)
	if status.Batch != nil && (m.batches[s.Name] == nil || !m.batches[s.Name].startedAt.Equal(&status.Batch.StartedAt)) {
		m.beginBatch(s, status)
	}
	if s.Run.Spec.Mode != v1alpha1.ModeReplace {
		return
	}
	for _, a := range m.apps {
		record := m.health[a]
		if before, moved := record.before[s.Name]; moved {
			record.before[s.Name] = min(before, int(*s.Owners[types.UID(a.name)].(*appsv1.Deployment).Spec.Replicas))
			m.require(status.Phase != v1alpha1.RetirementSucceeded || availableIn(s, a) >= record.before[s.Name], 6, "%s succeeded while %s is down", s.Name, a.name)
		} else if batch := status.Batch; batch != nil && batch.Stage == v1alpha1.BatchDraining && slices.ContainsFunc(s.Pods, func(pod *corev1.Pod) bool {
			return pod.Labels["app"] == a.name && podutils.IsActive(pod) && slices.Contains(batch.NodeClaims, pod.Spec.NodeName) && m.claimOf(pod.Spec.NodeName) != nil &&
				m.claimOf(pod.Spec.NodeName).DeletionTimestamp == nil && lo.SomeBy(result.Actions, func(a plan.Action) bool { return a.Operation().Verb == plan.Delete })
		}) {
			record.before[s.Name] = min(availableIn(s, a), a.replicas, m.lowest(a, status))
		}
	}
}

// lowest keeps the monitor's baseline from being stricter than one taken at the start of the drain.
func (m *monitor) lowest(a *app, status *v1alpha1.NodeRetirementStatus) int {
	if m.health[a].shaken || m.health[a].rolled || m.accepted {
		noted, _ := lo.Find(status.Batch.Workloads, func(w v1alpha1.Workload) bool { return w.Name == a.name })
		return int(noted.Ready)
	}
	return a.replicas
}

func (m *monitor) beginBatch(s plan.Snapshot, status *v1alpha1.NodeRetirementStatus) {
	earlier := m.batches[s.Name]
	batch := &batchRecord{startedAt: status.Batch.StartedAt}
	m.batches[s.Name] = batch
	if within := s.Run.Spec.StartBatchesWithin; within != "" {
		m.require(s.Now.Sub(status.StartedAt.Time) <= lo.Must(time.ParseDuration(string(within)))+2*tick, 2, "a batch started after startBatchesWithin")
	}
	if s.Run.Spec.Mode != v1alpha1.ModeReplace {
		return
	}
	batch.pool = s.Run.Spec.Scope.NodePoolName
	m.checkRolloutBatch(s, status)
	m.checkNodeLimit(s, s.Pools[batch.pool])
	if batch.rollback = m.isRollback(s, status); batch.rollback {
		// It may cost one more batch, if the fix is no better.
		m.disturbAll()
		return
	}
	m.checkPassed(s, earlier)
	cooldown := s.Pools[batch.pool].Policy.Cooldown
	exempt := s.Run.Origin() == v1alpha1.OriginRollout && slices.Contains(s.Pools[batch.pool].Policy.CooldownExempt, v1alpha1.ReasonDrifted)
	if batch.paced = cooldown > 0 && !exempt; earlier != nil && earlier.paced && !earlier.goneAt.IsZero() && earlier.goneAt.Sub(earlier.startedAt.Time) < 20*time.Minute {
		m.require(s.Now.Sub(earlier.goneAt) >= cooldown-time.Second, 2, "a batch started %s into a cooldown of %s", s.Now.Sub(earlier.goneAt), cooldown)
	}
	for _, other := range s.Runs {
		m.require(other.Name == s.Name || !other.Halted() || !slices.Contains(other.Status.Health.NodePools, batch.pool), 6, "%s started a batch while %s is halted", s.Name, other.Name)
	}
	for _, a := range m.apps {
		if before, moved := m.health[a].before[s.Name]; moved && !m.accepted {
			m.require(availableIn(s, a) >= min(before, int(*s.Owners[types.UID(a.name)].(*appsv1.Deployment).Spec.Replicas)), 6, "a batch started while %s is down", a.name)
		}
	}
}

// checkNodeLimit requires that no batch starts, only to fail, in a static pool that can have no replacement.
func (m *monitor) checkNodeLimit(s plan.Snapshot, pool plan.Pool) {
	if pool.NodePool == nil || !pool.Refills() {
		return
	}
	claims := lo.Filter(s.Claims, func(claim *karpv1.NodeClaim, _ int) bool { return pools.NameOf(claim) == pool.Name })
	staying := lo.CountBy(claims, func(claim *karpv1.NodeClaim) bool { return claim.DeletionTimestamp == nil })
	m.require(len(claims)-max(staying-int(*pool.Spec.Replicas), 0) < int(pools.NodeLimit(pool.NodePool)), 2, "a batch started with no room under limits.nodes")
}

// checkStarvation requires that a node that waits its turn is uncordoned for a pod that has waited 20 seconds.
func (m *monitor) checkStarvation(s plan.Snapshot, result plan.Result) {
	if s.Run.Origin() == v1alpha1.OriginDisable || m.everRefused || !result.Status.Phase.Started() || result.Status.Counts.Waiting+result.Status.Counts.Blocked == 0 {
		return
	}
	for _, pod := range s.Pods {
		if !podutils.IsProvisionable(pod) || !podutils.IsActive(pod) || s.APINow.Sub(pod.CreationTimestamp.Time) < 20*time.Second {
			continue
		}
		for _, node := range s.Nodes {
			detail, _ := lo.Find(result.Status.Nodes, func(d v1alpha1.NodeDetail) bool { return d.Node == node.Name })
			waits := detail.State == v1alpha1.NodeBlocked || (detail.State == v1alpha1.NodeWaiting && s.Run.Spec.Mode == v1alpha1.ModeReplace)
			room := lo.CountBy(s.Pods, func(other *corev1.Pod) bool { return other.Spec.NodeName == node.Name }) < int(node.Status.Allocatable.Pods().Value())
			if waits && room && mayRunOn(pod, node.Name) && node.Annotations[v1alpha1.CordonedAnnotation] != "" && !m.forces(s.Run) &&
				!slices.Contains(lo.FromPtr(result.Status.Batch).NodeClaims, detail.NodeClaim) {
				m.require(result.Urgent || lo.SomeBy(result.Actions, func(a plan.Action) bool { return a.Operation().Verb == plan.Uncordon }), 6,
					"pod %s starves beside cordoned node %s", pod.Name, node.Name)
			}
		}
	}
}

// checkRefusals requires that a node whose cordon was refused is shown as blocked by that.
func (m *monitor) checkRefusals(s plan.Snapshot, result plan.Result) {
	for _, detail := range result.Status.Nodes {
		if at, refused := m.refusedCordons[s.Name+detail.NodeClaim]; refused && s.Now.Sub(at) < 5*time.Minute {
			m.require(detail.State != v1alpha1.NodeWaiting, 5, "node %s cannot be cordoned, and the status does not say so", detail.Node)
		}
	}
}

func (m *monitor) refused(s plan.Snapshot, op plan.Op) {
	if op.Verb == plan.Cordon {
		m.refusedCordons[s.Name+op.Subject] = m.Now
	}
}

// acting judges an action that is about to be carried out, against the world as it really is.
func (m *monitor) acting(s plan.Snapshot, action plan.Action) {
	op := action.Operation()
	switch a := action.(type) {
	case plan.Patch:
		m.checkPatch(s, a)
	case plan.Launching:
		m.checkLaunch(s, a)
	case plan.Eviction:
		m.checkOrders(s, op, a.Pod.Spec.NodeName)
		m.expose(s, []*corev1.Pod{a.Pod})
	case plan.Deletion:
		if op.Verb == plan.Discard {
			m.require(a.Target.GetLabels()[v1alpha1.ReplacementLabel] == s.Name, 1, "%s is no replacement", op.Object)
			m.checkProtections(op, a.Target.GetName())
			if lo.SomeBy(m.PodsOn(a.Target.GetName()), podutils.IsReschedulable) {
				m.disturbAll()
			}
		}
	}
	if op.Verb == plan.Delete {
		m.checkDelete(s, op)
	}
}

func (m *monitor) checkPatch(s plan.Snapshot, a plan.Patch) {
	victims := lo.FromPtr(m.Runs.Named(s.Name)).Status.Victims
	switch target := a.Target.(type) {
	case *corev1.Pod:
		edited := target.DeepCopy()
		a.Edit(edited)
		m.require(equality.Semantic.DeepEqual(edited.Spec, target.Spec), 4, "%s changes a spec", a.Op)
		m.require(a.Verb != plan.Detach || !s.SurgeDenied, 2, "%s without the right to", a.Op)
	case *corev1.Node, *karpv1.NodeClaim:
		touches := a.Verb == plan.Mark || a.Verb == plan.Cordon || a.Verb == plan.Force
		// A node that a later search adds is selected once it carries the mark.
		joins := s.Run != nil && s.Run.Spec.Optimize && a.Verb == plan.Mark
		m.require(!touches || joins || slices.Contains(victims, a.Subject), 1, "%s, which the run has not selected", a.Op)
	default:
		m.require(false, 4, "%s writes a %T", a.Op, target)
	}
	if a.Verb == plan.Cordon {
		delete(m.refusedCordons, s.Name+a.Subject)
	}
	if a.Verb == plan.Force {
		m.require(m.forces(s.Run), 3, "%s with no force setting", a.Op)
		m.accepted = true
		m.disturbAll()
	}
}

func (m *monitor) checkLaunch(s plan.Snapshot, a plan.Launching) {
	// The open batch may still be booting when the one after it is launched for, once.
	firstAhead := s.Run.Status.NextBatch == nil && m.status(s.Name).NextBatch != nil
	m.require(firstAhead || m.launchCalledOff || !slices.ContainsFunc(s.Claims, func(claim *karpv1.NodeClaim) bool {
		return claim.Labels[v1alpha1.ReplacementLabel] == s.Name && claim.Status.NodeName == "" && claim.DeletionTimestamp == nil
	}), 5, "a launch is repeated while the first is booting")
	for i, q := range a.Questions {
		m.require(!m.overPrice[q.Key()], 2, "a launch does not save minSavingsPercent")
		if q.Purpose == plan.ForStatic {
			have := lo.CountBy(s.Claims, func(claim *karpv1.NodeClaim) bool { return pools.NameOf(claim) == q.Pool.Name })
			m.require(have+i < int(pools.NodeLimit(q.Pool)), 2, "a launch passes limits.nodes")
		}
	}
}

// checkOrders requires that a person's orders, and mistakes, keep a run from costing a pod.
func (m *monitor) checkOrders(s plan.Snapshot, op plan.Op, node string) {
	pool := m.Facts.Pools[lo.FromPtr(m.claimOf(node)).Labels[karpv1.NodePoolLabelKey]]
	if claim := m.claimOf(node); claim != nil && claim.DeletionTimestamp != nil && op.Verb == plan.Evict {
		return // It is past saving.
	}
	if m.claimOf(node) == nil && !m.hasNode(node) {
		return
	}
	m.require(!pool.Policy.BadBatchSize, 2, "%s while a setting is invalid", op)
	m.require(!pool.Policy.Maintenance, 2, "%s under maintenance", op)
	m.require(pool.Verdict.State != settings.Held, 2, "%s in a held pool", op)
	m.require(s.Run.Spec.IgnorePause || len(m.Facts.Pauses.For(pool.NodePool).InForce(s.Now)) == 0, 2, "%s in a pause", op)
	if s.Run.Origin() == v1alpha1.OriginRollout {
		m.require(pool.Verdict.Open() && pool.Policy.Rollout.Invalid == "", 2, "%s though the pool is closed, or a setting is invalid", op)
		return
	}
	m.require(s.Run.Origin() == "" || pools.OriginFor(pool.Verdict) == s.Run.Origin(), 5, "%s though the pool no longer calls for it", op)
}

func (m *monitor) checkProtections(op plan.Op, node string) {
	m.require(lo.FromPtr(m.Nodes.Named(node)).Annotations[karpv1.DoNotDisruptAnnotationKey] != "true", 3, "%s, which has do-not-disrupt", op)
	for _, pod := range m.PodsOn(node) {
		if podutils.IsActive(pod) {
			m.require(pod.Annotations[karpv1.DoNotDisruptAnnotationKey] == "", 3, "%s, whose pod %s has do-not-disrupt", op, pod.Name)
			m.require(!protection.Ready(pod) || lo.EveryBy(m.Covering(pod), func(b *policyv1.PodDisruptionBudget) bool {
				return b.Status.DisruptionsAllowed > 0 || b.Status.CurrentHealthy > b.Status.DesiredHealthy
			}), 3, "%s, though a budget holds pod %s", op, pod.Name)
		}
	}
}

func (m *monitor) checkDelete(s plan.Snapshot, op plan.Op) {
	node, run := strings.TrimPrefix(op.Subject, v1alpha1.UnmanagedPrefix), s.Run
	claim, pods := m.claimOf(node), lo.Filter(m.PodsOn(node), func(pod *corev1.Pod, _ int) bool { return podutils.IsReschedulable(pod) })
	m.checkOrders(s, op, node)
	m.require(slices.Contains(m.status(s.Name).Victims, op.Subject), 1, "%s, which the run has not selected", op)
	m.require(run.Origin() != "" || run.Consolidates() || !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Annotations[v1alpha1.RebalanceableKey] != "" }), 3, "%s, which has opted out", op)
	m.require(run.Spec.Mode == v1alpha1.ModeReplace || !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == s.Self.Name }), 2, "%s, which runs the controller", op)
	if claim == nil {
		m.require(!m.groupAtMinimum || run.Spec.UnmanagedNodes != v1alpha1.UnmanagedTerminate, 2, "%s, whose group cannot shrink", op)
	} else {
		m.checkPace(s, op, claim)
	}
	if batch := m.batches[s.Name]; batch != nil {
		batch.deleted, batch.goneAt = append(batch.deleted, node), time.Time{}
	}
	if m.forces(run) {
		m.accepted = true
		m.disturbAll()
		return
	}
	m.deletedAt[node] = m.ticks
	m.checkProtections(op, node)
	m.require(!slices.ContainsFunc(s.Volumes, func(v *corev1.PersistentVolume) bool { return v.Name == "data-"+node }), 6, "%s, which holds a volume's data", op)
	m.require(run.Spec.Mode != v1alpha1.ModeReplace || !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return len(pod.Spec.NodeSelector) > 0 && !surge.Detached(pod) }), 6,
		"%s, whose pod fits nowhere else", op)
	m.expose(s, pods)
}

func (m *monitor) checkPace(s plan.Snapshot, op plan.Op, claim *karpv1.NodeClaim) {
	pool := m.Facts.Pools[pools.NameOf(claim)]
	m.require(claim.DeletionTimestamp == nil, 5, "%s a second time", op)
	m.require(!m.Facts.Disrupting.Has(claim.Status.ProviderID), 1, "%s from under Karpenter's own command", op)
	m.require(s.Run.Origin() == "" || pools.OwnedBy(claim, s.Run.NodePoolUID()), 2, "%s, which the pool does not own", op)
	m.require(s.Run.Spec.Mode == v1alpha1.ModeReplace || !pool.Refills(), 2, "%s from a pool that launches it again", op)
	m.require(s.Run.Origin() != v1alpha1.OriginRollout || claim.Annotations[karpv1.NodePoolHashAnnotationKey] != m.hashes[pool.Name] || m.dueOtherwise(claim), 1, "%s, which is not due", op)
	m.require(s.Run.Origin() == v1alpha1.OriginDisable || s.Run.Origin() == v1alpha1.OriginDecommission || claim.Status.NodeName == "" || pool.Spec.Disruption.Budgets[0].Nodes != "0", 2, "%s under a budget of zero", op)
}

// expose notes that a batch is about to cost these pods.
func (m *monitor) expose(s plan.Snapshot, pods []*corev1.Pod) {
	for _, pod := range pods {
		a, _ := lo.Find(m.apps, func(a *app) bool { return a.name == pod.Labels["app"] })
		record := m.health[a]
		if record == nil {
			continue
		}
		if record.batch != m.batches[s.Name] || record.exposed == nil {
			// Two runs at once have a batch each.
			record.shaken = record.shaken || len(m.activeRuns()) > 1
			record.batch, record.exposed = m.batches[s.Name], sets.New[types.UID]()
		}
		record.exposed.Insert(pod.UID)
		record.unsurged = record.unsurged || !surge.Detached(pod)
		record.shaken = record.shaken || s.Run.Spec.Mode == v1alpha1.ModeRemove
	}
}

// watchTick judges what the cluster's own controllers make of the runs' actions.
func (m *monitor) watchTick(tick func()) {
	type serving struct {
		count int
		// doomed counts those on nodes that a run has deleted, in a cluster that nobody has disturbed since.
		doomed int
	}
	measure := func(a *app) (s serving) {
		for _, pod := range m.Pods {
			if pod.Labels["app"] == a.name && serves(pod, m.hasNode) {
				at, deleted := m.deletedAt[pod.Spec.NodeName]
				s.count, s.doomed = s.count+1, s.doomed+lo.Ternary(deleted && at > m.disturbedAt+2, 1, 0)
			}
		}
		return s
	}
	before := lo.Map(m.apps, func(a *app, _ int) serving { return measure(a) })
	tick()
	m.ticks++
	for i, a := range m.apps {
		after, record := measure(a), m.health[a]
		if record == nil {
			continue
		}
		if a.maxUnavailable != nil && after.doomed < before[i].doomed && after.count < before[i].count {
			m.require(after.count >= a.replicas-*a.maxUnavailable, 3, "%s is at %d of %d, past its budget", a.name, after.count, a.replicas)
		}
		// A rollout can put a pod that tolerates every taint on a node that is already deleted.
		record.shaken = record.shaken || (record.rolled && m.landedOnDeleted(a))
		if down := a.replicas - after.count; !record.shaken && !m.accepted {
			m.require(record.unsurged || down <= 0, 6, "a surge has cost %s a Ready pod", a.name)
			m.require(record.rolled || down <= len(record.exposed), 6, "%s has lost %d pods, and the last batch had %d", a.name, down, len(record.exposed))
		}
	}
	for _, batch := range m.batches {
		if batch.goneAt.IsZero() && len(batch.deleted) > 0 && !slices.ContainsFunc(batch.deleted, m.hasNode) {
			batch.goneAt = m.Now
		}
	}
}

func (m *monitor) landedOnDeleted(a *app) bool {
	return len(m.Pods.Where(func(pod *corev1.Pod) bool {
		_, deleted := m.deletedAt[pod.Spec.NodeName]
		return deleted && pod.Labels["app"] == a.name && pod.Status.Phase == corev1.PodPending
	})) > 0
}
