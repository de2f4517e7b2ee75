package plan

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/cooldown"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/due"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/instant"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pause"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/workload"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	// defaultBatchPercent sizes the batches of a pool that has no budget to go by.
	defaultBatchPercent = 10
	// maxBatchNodes and maxWorkloads end a batch early, so that its lists fit in the run's status.
	maxBatchNodes = 500
	maxWorkloads  = 1000
)

// pool is a Pool with the counts that pace a run in it.
type pool struct {
	Pool
	claims []*karpv1.NodeClaim
	// allowedDisruptions is its budget. ownDisruptions and otherDisruptions count the nodes that use that up.
	allowedDisruptions, ownDisruptions, otherDisruptions int
	// leavingCulprits is the part of ownDisruptions that counts against a culprit. The rest may be stuck on it.
	leavingCulprits int
	// size counts the nodes that a percentage is of.
	size int
	// pauses are in force.
	pauses pause.List
	// window says whether the one that the run keeps to is closed, and when it opens.
	window func() (opens time.Time, closed bool)
	// rule is nil until it is needed.
	rule *due.Rule
}

func (v *view) pool(name string) *pool {
	if v.pools[name] == nil {
		found, ok := v.Pools[name]
		if !ok {
			found = v.Pools[""]
			found.NodePool = &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name}}
		}
		if slices.Contains(found.Policy.CooldownExempt, v.policy.reason) {
			found.Policy = new(*found.Policy)
			found.Policy.Cooldown = 0
		}
		window, _ := v.policy.window(found.Policy)
		v.pools[name] = &pool{
			Pool: found, claims: v.byPool[name], pauses: v.Pauses.For(found.NodePool).InForce(v.Now),
			window: sync.OnceValues(func() (time.Time, bool) { return window.NextChange(v.Now), !window.Open(v.Now) }),
		}
		if v.policy.obeysBudgets {
			v.countDisruptions(v.pools[name])
		}
	}
	return v.pools[name]
}

// countDisruptions counts as Karpenter does: the nodes that are leaving, for whatever reason, and those that are not
// Ready. The run's own victims that are not Ready are left out, or broken nodes could never be replaced.
func (v *view) countDisruptions(p *pool) {
	for _, claim := range p.claims {
		if !pools.Is(claim, karpv1.ConditionTypeInitialized) || pools.Is(claim, karpv1.ConditionTypeInstanceTerminating) {
			continue
		}
		p.size++
		ours, leaving := claim.Labels[v1alpha1.RetirementLabel] == v.Name, v.progressOf(claim) == cooldown.Leaving
		switch {
		case ours && leaving:
			p.ownDisruptions++
			p.leavingCulprits += lo.Count(lo.FromPtr(v.status.Health).Replacing, claim.Name)
		case !ours && (leaving || !staysReady(v.nodeOf(claim))):
			p.otherDisruptions++
		}
	}
	p.allowedDisruptions, _ = budget(p.NodePool, karpv1.DisruptionReason(v.policy.reason), max(p.size, 1), 0, v.Now)
}

func (v *view) progressOf(claim *karpv1.NodeClaim) cooldown.Progress {
	owner := claim.Labels[v1alpha1.RetirementLabel]
	return cooldown.ProgressOf(claim, v.Disrupting.Has(claim.Status.ProviderID), lo.Ternary(owner == v.Name, v.Run, v.runs[owner]))
}

// surplus is how many more nodes a static pool has than its replicas, not counting those that are being deleted.
func (p *pool) surplus() int {
	return lo.CountBy(p.claims, func(claim *karpv1.NodeClaim) bool { return claim.DeletionTimestamp.IsZero() }) - int(lo.FromPtr(p.Spec.Replicas))
}

// nodeLimitLeft is how many of a static pool's nodes can have a replacement within its limits.nodes.
func (p *pool) nodeLimitLeft() int {
	return int(pools.NodeLimit(p.NodePool)) - len(p.claims) + max(p.surplus(), 0)
}

// paced reports whether a batch has to be recorded in the pool's PoolState.
func (p *pool) paced() bool { return p.UID != "" && p.Policy.Cooldown > 0 }

// cooling says why the pool's cooldown lets no batch start, if so.
func (v *view) cooling(p *pool) string {
	until := func(ended *metav1.Time) string { return text.Second(ended.Add(p.Policy.Cooldown), p.Policy.Location()) }
	switch ended := v.status.LastBatchEndedAt; {
	case p.Policy.Cooldown == 0:
		return ""
	case !p.paced() && ended != nil && !v.elapsed(ended, p.Policy.Cooldown):
		return "cooling down until " + until(ended)
	case !p.paced():
		return ""
	case p.Pacing == nil:
		return fmt.Sprintf("NodePool %s has no PoolState yet to record a batch in", p.Name)
	case p.Pacing.Batch != nil:
		// A run does not join it: its own nodes would leave a boot later, perhaps within the cooldown.
		return fmt.Sprintf("NodePool %s is finishing a batch, and a cooldown follows", p.Name)
	case p.Pacing.LastBatchEndedAt != nil && !v.elapsed(p.Pacing.LastBatchEndedAt, p.Policy.Cooldown):
		return fmt.Sprintf("NodePool %s is cooling down until %s", p.Name, until(p.Pacing.LastBatchEndedAt))
	default:
		return ""
	}
}

// batchSize is the size that the spec asks for or, by default, the sum of the pools' budgets. poolSizes counts all the
// nodes of each pool that the run has selected from.
func batchSize(spec *intstr.IntOrString, selected int, poolSizes map[*karpv1.NodePool]int, now time.Time) int32 {
	total := 0
	if spec != nil {
		return int32(scaled(spec, selected))
	}
	for p, nodes := range poolSizes {
		// A budget of zero is a stop sign, not a pace.
		size, ok := budget(p, "", nodes, 1, now)
		if !ok {
			size = defaultBatchSize(nodes)
		}
		total += size
	}
	return int32(max(total, 1))
}

func defaultBatchSize(nodes int) int { return max((nodes*defaultBatchPercent+99)/100, 1) }

// scaled is a count, or a percentage of a total rounded up, and at least one.
func scaled(size *intstr.IntOrString, total int) int {
	count, _ := intstr.GetScaledValueFromIntOrPercent(new(karpv1.GetIntStrFromValue(size.String())), total, true)
	return max(count, 1)
}

// budget is the tightest of the pool's active budgets that name this reason or none, leaving out those that allow fewer than
// least. It reports whether there is one.
func budget(p *karpv1.NodePool, reason karpv1.DisruptionReason, nodes, least int, now time.Time) (int, bool) {
	tightest := math.MaxInt32
	for _, b := range p.Spec.Disruption.Budgets {
		// A budget that Karpenter cannot read allows nothing, whatever its reasons, and comes back as zero.
		if allowed, err := b.GetAllowedDisruptions(instant.Clock(now), nodes); (err != nil || len(b.Reasons) == 0 || slices.Contains(b.Reasons, reason)) && allowed >= least {
			tightest = min(tightest, allowed)
		}
	}
	return tightest, tightest < math.MaxInt32
}

// quota is how many more nodes a batch may have, in all and from each pool.
type quota struct {
	total  int
	byPool map[*pool]int
	// workloads are those of the nodes that have a place. They are counted only if owners is set.
	workloads sets.Set[types.UID]
	owners    workload.Index
}

// newQuota works out the next batch's limits. The gates say why a pool has no place in it.
func (v *view) newQuota(culprits bool) quota {
	q := quota{total: int(v.status.BatchSize), byPool: map[*pool]int{}}
	for _, p := range v.selectedPools {
		left := q.total
		if v.policy.obeysBudgets {
			left = min(left, p.allowedDisruptions-p.otherDisruptions-lo.Ternary(culprits, p.leavingCulprits, p.ownDisruptions))
		}
		if v.policy.replaces && p.Refills() {
			left = min(left, p.nodeLimitLeft())
		}
		// A pool with no place at all is the gates' business.
		q.byPool[p] = max(left, 1)
	}
	return q
}

// unlimited has a place for each of these nodes.
func unlimited(nodes []*node) quota {
	return quota{total: len(nodes), byPool: lo.CountValuesBy(nodes, func(n *node) *pool { return n.pool })}
}

func (q quota) clone() quota {
	q.byPool, q.workloads = maps.Clone(q.byPool), q.workloads.Clone()
	return q
}

// claim uses up a place for the node, if there is one. The first node always has room for its workloads.
func (q *quota) claim(n *node) bool {
	if q.total <= 0 || q.byPool[n.pool] <= 0 {
		return false
	}
	if q.owners != nil {
		added := sets.New(lo.Map(n.movers(), func(pod *corev1.Pod, _ int) types.UID { return q.owners.Top(pod).UID })...).Difference(q.workloads)
		if len(q.workloads) > 0 && len(q.workloads)+len(added) > maxWorkloads {
			return false
		}
		maps.Copy(q.workloads, added)
	}
	q.total--
	q.byPool[n.pool]--
	return true
}
