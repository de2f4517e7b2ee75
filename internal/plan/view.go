package plan

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// view is a snapshot as one run sees it. The gates read nothing else.
type view struct {
	*index
	// run is a shallow copy, whose status becomes the Result's.
	run    *v1alpha1.NodeRetirement
	status *v1alpha1.NodeRetirementStatus
	policy policy
	memory Memory

	// nodes are the selected nodes that still exist, in the order in which they are tried.
	nodes []*node
	// replacements carry the run's name, and are not being deleted.
	replacements []*karpv1.NodeClaim
	// nextReplacements have been launched for the batch after the open one, and are not among those.
	nextReplacements []*karpv1.NodeClaim
	pools            map[string]*pool
	// selectedPools are those of the nodes.
	selectedPools []*pool
	// surges holds the pods whose replacements start before they are evicted.
	surges sets.Set[types.UID]
	// budgets count no drain. limits count every drain that has begun, and the nodes admitted so far.
	budgets, limits *protection.PDBLimits
	// choosing is true if no open batch keeps the run from starting another.
	choosing bool
	// unhealthy says what the run's health check is waiting for. unhealthyIn holds, by pool, another run that waits for its own.
	unhealthy   string
	unhealthyIn map[string]*v1alpha1.NodeRetirement
	// rollbackWait says what harm keeps even a rollout's culprits from going.
	rollbackWait string
	// predecessorWait says what a rollout waits for in the pools of its rollout-after, unless that setting is invalid.
	predecessorWait string
	badPredecessors bool
	// forgotten counts the nodes that are gone and that the status no longer names.
	forgotten int
	// refusedRemoval is set while the cloud refuses to remove the machine of a node that the run has drained.
	refusedRemoval string
	// shown holds, by victim, the blockers that the stored status gives.
	shown map[string][]v1alpha1.Blocker
}

func newView(s *Snapshot) *view {
	v := &view{index: newIndex(s), memory: s.Memory.next(s.Now), pools: map[string]*pool{}, surges: sets.New[types.UID](), unhealthyIn: map[string]*v1alpha1.NodeRetirement{}}
	v.indexPods()
	v.run = &v1alpha1.NodeRetirement{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}
	if s.Run != nil {
		*v.run = *s.Run
		v.run.Status = *s.Run.Status.DeepCopy()
	}
	v.status, v.policy = &v.run.Status, policyOf(v.run, s.Pools)
	if v.policy.rollsOut {
		v.forgotten = max(int(v.status.Counts.Selected)-len(v.status.Victims), 0)
	}
	v.shown = lo.SliceToMap(v.status.Nodes, func(d v1alpha1.NodeDetail) (string, []v1alpha1.Blocker) { return d.NodeClaim, d.Blockers })
	v.replacements = sortedByName(where(s.Claims, func(claim *karpv1.NodeClaim) bool {
		return claim.Labels[v1alpha1.ReplacementLabel] == s.Name && claim.DeletionTimestamp.IsZero()
	}))
	v.budgets = protection.NewPDBLimits(s.APINow, s.Budgets)
	v.budgets.Surges, v.budgets.Unmanaged = func(pod *corev1.Pod) bool { return v.surges.Has(pod.UID) }, sets.New[string]()
	for _, other := range sortedByName(where(s.Runs, v.unhealthyOther)) {
		for _, name := range other.Status.Health.NodePools {
			if v.unhealthyIn[name] == nil || other.Halted() {
				v.unhealthyIn[name] = other
			}
		}
	}
	return v
}

// unhealthyOther reports whether another run is halted, or is waiting for pods that are down.
func (v *view) unhealthyOther(run *v1alpha1.NodeRetirement) bool {
	health := run.Status.Health
	return v.otherActive(run.Name) && health != nil &&
		(health.HaltedAt != nil || health.DegradedSince != nil || lo.FromPtr(run.Status.Batch).Stage == v1alpha1.BatchVerifying)
}

// loadNodes finds the run's victims.
func (v *view) loadNodes() {
	members := sets.New(lo.FromPtr(v.status.Batch).NodeClaims...)
	for _, name := range v.status.Victims {
		n := v.load(name)
		if n == nil {
			continue
		}
		n.member = members.Has(name)
		// A pool's own run labels its nodes again, whoever took the label.
		owner := n.claim.Labels[v1alpha1.RetirementLabel]
		n.released = owner != v.Name && v.status.Phase.Started() && !v.policy.poolOwned
		v.nodes = append(v.nodes, n)
	}
	v.selectedPools = lo.Uniq(lo.Map(v.nodes, func(n *node, _ int) *pool { return n.pool }))
	if v.policy.rollsOut {
		_, err := v.predecessorPools()
		v.predecessorWait, v.badPredecessors = v.findPredecessorWait(), err != nil
	}
	v.countDrains(protection.Anywhere)
	if v.policy.spec.Surge {
		v.findSurges()
	}
}

// load returns nil for a victim that is gone.
func (v *view) load(name string) *node {
	n := &node{claim: v.claims[name]}
	if n.claim != nil {
		n.node = v.nodeOf(n.claim)
	} else if n.node = v.unmanagedNode(name); n.node != nil {
		n.claim = StandIn(n.node)
		v.budgets.Unmanaged.Insert(n.node.Name)
	} else {
		return nil
	}
	n.pods, n.pool, n.deleted = v.podsOfNode(n.node), v.pool(pools.NameOf(n.claim)), !n.claim.DeletionTimestamp.IsZero()
	return n
}

// countDrains starts the limits over, from the drains that have begun.
func (v *view) countDrains(reschedulable protection.Reschedulable) {
	v.limits = v.budgets.Blank()
	if len(v.Budgets) > 0 {
		v.limits.Count(v.drainingPods(), func(pod *corev1.Pod) bool {
			return v.byName[pod.Spec.NodeName] != nil && !passedOver(pod) && reschedulable(pod)
		})
	}
}

func (v *view) those(keep func(*node) bool) []*node { return where(v.nodes, keep) }

// stage is that of the open batch, or empty if there is none.
func (v *view) stage() v1alpha1.BatchStage {
	if v.status.Batch == nil {
		return ""
	}
	return v.status.Batch.Stage
}

func (v *view) halted() bool { return v.status.Health != nil && v.status.Health.HaltedAt != nil }

// stalled reports whether the run has been blocked for so long that its cordons do more harm than good.
func (v *view) stalled() bool {
	return !v.policy.keepsCordons && v.elapsed(v.status.BlockedSince, stallTimeout)
}

func (v *view) hostsSelf(n *node) bool {
	return slices.ContainsFunc(n.pods, v.isSelf)
}

func (v *view) isSelf(pod *corev1.Pod) bool {
	return pod.Name == v.Self.Name && pod.Namespace == v.Self.Namespace
}
