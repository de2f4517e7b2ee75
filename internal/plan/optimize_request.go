package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/victim"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// What a search for a cheaper fleet is told: which nodes may go or receive pods, which pools may launch, and how fast.

// maxStepNodes keeps a batch's layout within the run's status.
const maxStepNodes = 50

// nodeGates concern one node, which a search leaves where it is. poolGates concern all of a pool's, which can wait.
var (
	nodeGates = sets.New(GateOptOut, GateDeadline, GateKarpenter, GateFailure, GateVolume, GateDoNotDisrupt, GatePDB)
	poolGates = sets.New(GateMaintenance, GatePause, GateHeld, GateSettings, GateOtherHalt, GateWindow, GateBudget)
)

// lasting returns the first of the node's blockers from these gates that will not pass in the ordinary course of a run.
func (n *node) lasting(gates sets.Set[Gate]) string {
	b, _ := lo.Find(n.blockers, func(b blocker) bool { return gates.Has(b.gate) && !b.retry && (b.wait == "" || b.rests) })
	return b.Message
}

// request describes the cluster, and says by Node why some of those in scope stay.
func (o optimizer) request(inScope []victim.Subject, readyNodes int) (layout.Request, map[string]string) {
	spec, settled := o.policy.spec, layout.Settled(append(lo.Values(o.runs), o.run), o.Now)
	roles, stays := o.roles(inScope, settled)
	r := layout.Request{
		ID:    fmt.Sprint(lo.Substring(string(o.run.UID), 0, 8), "-", lo.FromPtr(o.status.Optimization).Searches+1),
		Pools: sets.New(where(lo.Keys(o.Pools), o.mayLaunchIn)...), Budgets: map[string]func(int) int{},
		MaxNodes: math.MaxInt, MaxStepNodes: o.memory.simulable(maxStepNodes), MinSavingsPercent: int(spec.MinSavingsPercent),
	}
	for _, node := range sortedByName(o.Nodes) {
		claim := o.claimOf(node)
		if o.deleting(node) || !node.DeletionTimestamp.IsZero() || (claim != nil && !pools.Is(claim, karpv1.ConditionTypeInitialized)) {
			continue
		}
		r.Nodes = append(r.Nodes, layout.Node{Node: node, Claim: claim, Pods: o.podsOn[node.Name], Role: roles[node.Name], Receives: o.mayReceive(node)})
	}
	for _, n := range where(r.Nodes, func(n layout.Node) bool { return n.Role == layout.Removable }) {
		r.MaxStepNodes = min(r.MaxStepNodes, max(maxWorkloads/max(len(lo.UniqBy(where(n.Pods, podutils.IsReschedulable), layout.Key)), 1), 1))
	}
	for name := range o.Pools {
		r.Budgets[name] = o.stepBudget(o.pool(name))
	}
	limits := lo.FromPtr(spec.NodeConstraints)
	if limits.MaxNodes > 0 {
		r.MaxNodes = max(int(limits.MaxNodes)-len(o.status.Victims)+len(o.those(func(n *node) bool { return !n.deleted })), 0)
	}
	if limits.MinClusterSize > 0 {
		r.MaxNodes = min(r.MaxNodes, max(readyNodes-int(limits.MinClusterSize), 0))
	}
	if spec.BatchSize != nil {
		r.MaxStepNodes = min(r.MaxStepNodes, scaled(spec.BatchSize, len(inScope)))
	}
	if spec.Canary != nil && (o.status.Canary == nil || o.canaryPending()) {
		r.Canary = scaled(spec.Canary, len(inScope))
	}
	return r, stays
}

// stepBudget is how many of a pool's nodes one batch may have at a given size. A budget of zero is for the gates.
func (v *view) stepBudget(p *pool) func(nodes int) int {
	nodePool, others, now := p.NodePool, p.otherDisruptions, v.Now
	return func(nodes int) int {
		allowed, ok := budget(nodePool, karpv1.DisruptionReasonUnderutilized, max(nodes, 1), 1, now)
		return max(lo.Ternary(ok, allowed, defaultBatchSize(nodes))-others, 1)
	}
}

// roles asks the gates about each node in scope. If some pools can go now, the search leaves out those that have to wait.
func (o optimizer) roles(inScope []victim.Subject, settled sets.Set[string]) (roles map[string]layout.Role, stays map[string]string) {
	v := newView(o.Snapshot)
	v.status.Victims, v.status.Phase, v.status.Batch = claimNames(inScope), v1alpha1.RetirementPending, nil
	v.choosing = true
	v.loadNodes()
	skipped := sets.New(ids(o.those(func(n *node) bool { return n.released }))...)
	roles, stays, waits := map[string]layout.Role{}, map[string]string{}, map[string]string{}
	for _, n := range v.those(func(n *node) bool { return n.node != nil && !n.deleted }) {
		n.blockers = v.ask(n, stepLaunch)
		switch why := cmp.Or(o.whyKept(n), n.lasting(nodeGates), lo.Ternary(skipped.Has(n.id()), "the run has skipped it", "")); {
		case why != "":
			roles[n.name()], stays[n.name()] = layout.Kept, why
		case settled.Has(n.id()):
			roles[n.name()], stays[n.name()] = layout.Filled, "an optimization has moved pods to it within the last hour"
		default:
			roles[n.name()] = layout.Removable
			if wait := n.lasting(poolGates); wait != "" {
				waits[n.name()] = wait
			}
		}
	}
	if len(waits) < lo.Count(lo.Values(roles), layout.Removable) {
		for name, why := range waits {
			roles[name], stays[name] = layout.Kept, why
		}
	}
	return roles, stays
}

// whyKept says what keeps a node out of any search, the gates aside.
func (v *view) whyKept(n *node) string {
	switch selectedBy := n.claim.Labels[v1alpha1.RetirementLabel]; {
	case n.pool.Spec.Replicas != nil:
		return fmt.Sprintf("NodePool %s is static, and keeps its number of nodes", n.pool.Name)
	case v.otherActive(selectedBy):
		return "NodeRetirement " + selectedBy + " has selected it"
	case v.Now.Before(pools.WarmUntil(n.claim)):
		return "a warm-up keeps it"
	case !staysReady(n.node) || !pools.Is(n.claim, karpv1.ConditionTypeInitialized):
		return "it is not Ready"
	case v.status.StartedAt != nil && v.createdSince(n.claim, *v.status.StartedAt) && n.claim.Labels[v1alpha1.RetirementLabel] != v.Name:
		return "it came after the run began"
	default:
		return ""
	}
}

// mayReceive reports whether pods that move to a node can stay there. The run lifts its own cordon if it needs to.
func (v *view) mayReceive(node *corev1.Node) bool {
	ownCordon := node.Labels[v1alpha1.RetirementLabel] == v.Name && node.Annotations[v1alpha1.CordonedAnnotation] != ""
	if !staysReady(node) || v.deleting(node) || (node.Spec.Unschedulable && !ownCordon) || v.otherActive(node.Labels[v1alpha1.RetirementLabel]) {
		return false
	}
	claim := v.claimOf(node)
	return claim == nil || (!v.otherActive(claim.Labels[v1alpha1.RetirementLabel]) && !v.otherActive(claim.Labels[v1alpha1.ReplacementLabel]) &&
		!v.Disrupting.Has(claim.Status.ProviderID) && !pools.Is(claim, karpv1.ConditionTypeDrifted) && !v.Now.Before(pools.WarmUntil(claim)) &&
		v.pool(pools.NameOf(claim)).Verdict.Open())
}

// mayLaunchIn reports whether the scope covers a pool, and no rollout has doubts about its template.
func (v *view) mayLaunchIn(name string) bool {
	scope := v.policy.spec.Scope
	named := func(term corev1.NodeSelectorTerm) bool {
		return scheduling.NewNodeSelectorRequirements(where(term.DeepCopy().MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
			return e.Key == karpv1.NodePoolLabelKey && (e.Operator == corev1.NodeSelectorOpIn || e.Operator == corev1.NodeSelectorOpNotIn)
		})...).Get(karpv1.NodePoolLabelKey).Has(name)
	}
	excludes := func(term corev1.NodeSelectorTerm) bool {
		return len(term.MatchExpressions) == 1 && len(term.MatchFields) == 0 && term.MatchExpressions[0].Key == karpv1.NodePoolLabelKey && named(term)
	}
	guards := func(run *v1alpha1.NodeRetirement) bool {
		return v.otherActive(run.Name) && run.Origin() == v1alpha1.OriginRollout && run.Spec.Scope.NodePoolName == name &&
			pools.GuardsTemplate(run, v.Pools[name].Policy.Rollout)
	}
	return cmp.Or(scope.NodePoolName, name) == name && (len(scope.NodeSelectorTerms) == 0 || slices.ContainsFunc(scope.NodeSelectorTerms, named)) &&
		!slices.ContainsFunc(scope.ExcludeNodeSelectorTerms, excludes) && !slices.ContainsFunc(v.Runs, guards)
}
