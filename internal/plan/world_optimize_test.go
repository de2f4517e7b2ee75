package plan_test

import (
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// Optimize replaces each removable node that is not yet of the cheap kind, in steps as large as the request allows.
func (w *world) Optimize(r layout.Request) layout.Proposal {
	if w.unsynced {
		return layout.Proposal{Unknown: "waiting for every NodeClaim in the cluster to launch"}
	}
	if w.searchFails {
		return layout.Proposal{Failed: true, Unknown: "the search broke"}
	}
	inScope := lo.Filter(r.Nodes, func(n layout.Node, _ int) bool { return n.Role != layout.OutOfScope })
	p := layout.Proposal{Prices: w.Prices(lo.Map(inScope, func(n layout.Node, _ int) *karpv1.NodeClaim { return n.Claim }))}
	p.Now = lo.Sum(lo.Values(p.Prices))
	p.Proposed = p.Now
	dear := lo.Slice(lo.Filter(inScope, func(n layout.Node, _ int) bool {
		return n.Role == layout.Removable && p.Prices[n.Claim.Name] == 1 && !w.tooDear && r.Pools.Has(pools.NameOf(n.Claim))
	}), 0, r.MaxNodes)
	for _, nodes := range lo.PartitionBy(dear, func(n layout.Node) string { return pools.NameOf(n.Claim) }) {
		pool := pools.NameOf(nodes[0].Claim)
		for left := lo.CountBy(r.Nodes, func(n layout.Node) bool { return n.Labels[karpv1.NodePoolLabelKey] == pool }); len(nodes) > 0; {
			size := min(r.MaxStepNodes, r.Budgets[pool](left), len(nodes))
			if r.Canary > 0 && len(p.Steps) == 0 {
				size = min(size, r.Canary)
			}
			step := stepOver(nodes[:size], fmt.Sprint(r.ID, "-", len(p.Steps)))
			p.Steps, p.Proposed, nodes, left = append(p.Steps, step), p.Proposed-step.Saving, nodes[size:], left-size+len(step.Launches)
		}
	}
	return p
}

func stepOver(nodes []layout.Node, id string) layout.Step {
	step, pool := layout.Step{Layout: v1alpha1.BatchLayout{ID: id}, Saving: float64(len(nodes))}, pools.NameOf(nodes[0].Claim)
	var pods []*corev1.Pod
	for _, n := range nodes {
		step.Claims, step.Layout.Nodes = append(step.Claims, n.Claim.Name), append(step.Layout.Nodes, n.Name)
		pods = append(pods, lo.Filter(n.Pods, func(pod *corev1.Pod, _ int) bool { return podutils.IsReschedulable(pod) && podutils.IsActive(pod) })...)
	}
	for group := range slices.Chunk(pods, slots) {
		step.Layout.Destinations = append(step.Layout.Destinations, v1alpha1.Destination{
			ID: fmt.Sprint(id, "-", len(step.Launches)), Launch: &v1alpha1.PlannedLaunch{NodePool: pool},
			Pods: lo.MapValues(lo.CountValuesBy(group, layout.Key), func(count int, _ string) int32 { return int32(count) }),
		})
		step.Launches, step.Saving = append(step.Launches, v1alpha1.PlannedNodes{NodePool: pool, InstanceType: "small", Count: 1}), step.Saving-0.25
	}
	return step
}

func toLaunch(l *v1alpha1.BatchLayout) []v1alpha1.Destination {
	return lo.Filter(lo.FromPtr(l).Destinations, func(d v1alpha1.Destination, _ int) bool { return d.Launch != nil })
}

// follow lets a layout's pods have any room there is, and that of its launches.
func (w *world) follow(q plan.Question, answer *plan.Answer) {
	removed, free := sets.New(lo.Map(q.Claims, nodeName)...), 0
	for _, d := range toLaunch(q.Layout) {
		if pool := w.Facts.Pools[d.Launch.NodePool]; !pool.Verdict.Open() || w.size(pool.Name)-len(q.Claims) >= int(pools.NodeLimit(pool.NodePool)) {
			answer.Obstacle = "the NodePool cannot launch"
		}
		answer.Launches, free = append(answer.Launches, w.newNode(d.Launch.NodePool)), free+slots
	}
	free += lo.Sum(lo.Values(lo.PickBy(w.room(removed), func(name string, _ int) bool { return w.hasNode(name) })))
	if len(answer.Launches) == 0 {
		free -= lo.CountBy(w.competing(removed), podutils.IsReschedulable)
	}
	answer.Unschedulable = map[types.UID]plan.Reason{}
	for _, pod := range lo.Reject(q.Pods, func(pod *corev1.Pod, _ int) bool { return pod.Labels[v1alpha1.DetachedLabel] != "" }) {
		if free--; free < 0 || len(pod.Spec.NodeSelector) > 0 {
			answer.Unschedulable[pod.UID] = plan.Reason{Message: "it has no place on the nodes that were planned"}
		}
	}
}

func optimizing(spec *v1alpha1.NodeRetirementSpec) { spec.Optimize = true }

// consolidate hands a run Karpenter's command to replace the nodes with one.
func (w *world) consolidate(nodes ...string) string {
	spec := specOf("", withSurge, timeout("5m"))
	spec.Scope.NodeNames = nodes
	name := w.addRun("consolidation", spec, map[string]string{v1alpha1.ConsolidationLabel: "multi"})
	w.Runs.Named(name).Annotations = map[string]string{v1alpha1.LaunchesAnnotation: `[{"nodePool":"prod"}]`}
	return name
}
