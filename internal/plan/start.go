package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/victim"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// start selects the run's nodes, marks them and runs the pre-run hook. It reports whether the run has got past that,
// or has to end. The selection is recorded before any mark, so a restart finishes the marking and selects nothing new.
func (p *planner) start() bool {
	if p.status.StartedAt == nil {
		p.status.Phase = v1alpha1.RetirementPending
		// An earlier run of the same name may have been deleted without the controller seeing it.
		if p.release(); p.undoing {
			p.status.Message = cmp.Or(p.refusal, "releasing the nodes of an earlier run of this name")
			return false
		}
		if p.selectNodes(); p.status.StartedAt == nil {
			return false
		}
	}
	if p.preRunFailed() {
		return true
	}
	if p.policy.rollsOut {
		p.status.Victims = lo.Intersect(p.status.Victims, claimNames(p.dueNodes()))
		p.status.Counts.Selected, p.forgotten = int32(len(p.status.Victims)), 0
	}
	if (p.mark(p.status.Victims) && p.refusal == "") || !p.preRun() {
		p.result.Urgent = p.result.Urgent || p.preRunFailed()
		return false
	}
	p.status.Phase = lo.Ternary(p.policy.replaces, v1alpha1.RetirementLaunching, v1alpha1.RetirementDraining)
	return true
}

func (p *planner) selectNodes() {
	inv := p.inventory()
	if p.policy.rollsOut {
		inv.managed = p.dueNodes()
	}
	s, invalid := inScope(p.run, inv, p.APINow)
	if problem := cmp.Or(p.unequipped(), invalid); problem != "" {
		p.conclude(v1alpha1.RetirementFailed, problem)
		return
	}
	s.nodes = where(s.nodes, func(subject victim.Subject) bool {
		// A search asks the gates itself, and counts such a node's price.
		why := lo.Ternary(p.policy.spec.Optimize, "", p.optOut(p.podsOfNode(subject.Node)))
		if why != "" {
			s.leaveOut(subject.Node.Name, why)
		}
		return why == ""
	})
	if p.policy.spec.Optimize {
		optimizer{p}.selectFirst(s, inv.readyNodes)
		return
	}
	owners := p.poolsOf(s.nodes)
	for _, owner := range owners {
		if !p.policy.replaces && owner.Refills() {
			p.conclude(v1alpha1.RetirementFailed, refusesRemove(owner))
			return
		}
		// The order is fixed now, so it has to be readable now.
		if why := p.invalidSettings(owner); why != "" && owner.Policy.BadOrder && len(p.policy.spec.SelectionOrder) == 0 {
			p.status.Message = why
			return
		}
	}
	s.constrain(p.rank(s.nodes, owners), p.policy.spec.NodeConstraints, inv.readyNodes)
	s.keepSystemPools(inv.systemNodes)
	p.record(s)
}

func (v *view) rank(nodes []victim.Subject, owners []*pool) []victim.Pick {
	around := victim.Surroundings{Pods: v.podsOn, Claims: v.byPool, Limits: v.budgets, Disrupting: v.Disrupting.HasAny}
	return around.Rank(nodes, v.orderKeys(owners))
}

// unequipped says what the run asks for that this installation cannot do, if anything. A pool's own run waits instead.
func (v *view) unequipped() string {
	switch spec := v.policy.spec; {
	case spec.UnmanagedNodes == v1alpha1.UnmanagedTerminate && v.TerminateOff:
		return terminateOff
	case v.policy.poolOwned:
		return ""
	case spec.Surge && v.SurgeDenied:
		return surgeForbidden
	default:
		return v.HookProblem
	}
}

func (v *view) inventory() inventory {
	inv := inventory{pools: v.Pools, nodeNames: sets.KeySet(v.byName), activeRuns: sets.New(where(lo.Keys(v.runs), v.otherActive)...)}
	inv.readyNodes = lo.CountBy(v.Nodes, func(node *corev1.Node) bool {
		return staysReady(node) && !inv.activeRuns.Has(node.Labels[v1alpha1.RetirementLabel])
	})
	inv.yielded = sets.New(namesOf(where(v.Claims, func(claim *karpv1.NodeClaim) bool { return v.yields(claim) }))...)
	for _, claim := range sortedByName(v.Claims) {
		inv.managed = append(inv.managed, victim.Subject{Claim: claim, Node: v.nodeOf(claim)})
	}
	if mode := v.policy.spec.UnmanagedNodes; mode == v1alpha1.UnmanagedDrain || mode == v1alpha1.UnmanagedTerminate {
		v.addUnmanaged(&inv)
	}
	return inv
}

func (v *view) poolsOf(subjects []victim.Subject) []*pool {
	return lo.Uniq(lo.Map(subjects, func(s victim.Subject, _ int) *pool { return v.pool(pools.NameOf(s.Claim)) }))
}

// orderKeys is the run's own order, else the one that all its pools share, else oldest first.
func (v *view) orderKeys(owners []*pool) []v1alpha1.OrderKey {
	if len(v.policy.spec.SelectionOrder) > 0 {
		return v.policy.spec.SelectionOrder
	}
	differs := func(p *pool) bool { return !slices.Equal(p.Policy.VictimOrder, owners[0].Policy.VictimOrder) }
	if len(owners) == 0 || len(owners[0].Policy.VictimOrder) == 0 || slices.ContainsFunc(owners, differs) {
		return []v1alpha1.OrderKey{v1alpha1.OldestFirst}
	}
	return owners[0].Policy.VictimOrder
}

// record writes a selection into the status.
func (p *planner) record(s selection) {
	status, poolSizes := p.status, map[*karpv1.NodePool]int{}
	claims := lo.Map(s.nodes, func(subject victim.Subject, _ int) *karpv1.NodeClaim { return subject.Claim })
	for name, selected := range lo.CountValuesBy(claims, pools.NameOf) {
		owner := p.pool(name)
		poolSizes[owner.NodePool] = lo.Ternary(name == "", selected, len(owner.claims))
	}
	status.Victims, status.StartedAt = namesOf(claims), new(metav1.NewTime(p.Now.Truncate(time.Second)))
	status.Message = "selected " + text.Count(len(claims), "node")
	status.BatchSize = batchSize(p.policy.spec.BatchSize, len(claims), poolSizes, p.Now)
	if p.policy.rollsOut {
		status.BatchSize = p.rolloutBatchSize(p.pool(p.run.Spec.Scope.NodePoolName))
	}
	status.LeftOut = lo.Slice(s.leftOut, 0, v1alpha1.MaxNodeDetails)
	status.Counts = v1alpha1.RetirementCounts{Selected: int32(len(claims)), Waiting: int32(len(claims)), LeftOut: int32(len(s.leftOut))}
	if len(claims) > 0 {
		before, unpriced := p.priceOf(claims)
		status.Cost = &v1alpha1.Cost{Before: text.Price(before), Unpriced: unpriced}
	}
	// A rollout with no node may have been started to take on the last batch of one that was cancelled.
	if p.policy.rollsOut || (p.policy.replaces && len(claims) > 0) {
		p.beginHealth(s.nodes)
	}
}

// mark labels selected nodes, and reports whether any lacked the label. Only a disable or a decommission
// takes a node from another run, unless that is a rollout.
func (p *planner) mark(victims []string) (lacking bool) {
	name, takes, active, yields := p.Name, p.policy.emptiesPool, p.otherActive, p.yields
	// A static pool's replacement is still one too many when it is selected, and its label keeps scale-in away.
	adoptsSurplus, nodePools := p.policy.rollsOut && p.pool(p.run.Spec.Scope.NodePoolName).Refills(), p.Pools
	free := func(obj Object) bool {
		owner := obj.GetLabels()[v1alpha1.RetirementLabel]
		return owner != name && (takes || !active(owner) || yields(obj))
	}
	for _, id := range victims {
		var target Object
		if claim := p.claims[id]; claim != nil {
			target = claim
		} else if node := p.unmanagedNode(id); node != nil {
			target = node
		}
		if target == nil || !free(target) {
			continue
		}
		lacking = true
		marking := p.act(patch(Mark, id, target, func(obj Object) {
			if !free(obj) {
				return
			}
			obj.SetLabels(lo.Assign(obj.GetLabels(), map[string]string{v1alpha1.RetirementLabel: name}))
			delete(obj.GetAnnotations(), v1alpha1.BlockedSinceAnnotation)
			switch node, unmanaged := obj.(*corev1.Node); {
			case unmanaged:
				markUnmanaged(node)
			case adoptsSurplus && obj.GetLabels()[v1alpha1.ReplacementLabel] != "":
				obj.GetLabels()[v1alpha1.ReplacementLabel] = name
			case !inStaticPool(obj, nodePools):
				delete(obj.GetLabels(), v1alpha1.ReplacementLabel)
			}
		}))
		p.result.Urgent = p.result.Urgent || marking
	}
	return lacking
}

// followPool keeps a pool's own run in step with the pool: its nodes, latecomers included, and its batch size.
func (p *planner) followPool() {
	if !p.status.Phase.Started() {
		return
	}
	if p.policy.rollsOut {
		p.followDue()
		return
	}
	owner, selected := p.pool(p.run.Spec.Scope.NodePoolName), sets.New(p.status.Victims...)
	late := where(owner.claims, func(claim *karpv1.NodeClaim) bool {
		return !selected.Has(claim.Name) && pools.OwnedBy(claim, owner.UID)
	})
	p.status.Victims = append(p.status.Victims, namesOf(sortedByName(late))...)
	nodes := len(p.status.Victims)
	p.status.BatchSize = batchSize(p.policy.spec.BatchSize, nodes, map[*karpv1.NodePool]int{owner.NodePool: nodes}, p.Now)
	p.mark(p.status.Victims)
}
