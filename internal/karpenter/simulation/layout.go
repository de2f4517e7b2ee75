package simulation

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	karpscheduling "sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/catalog"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/fleet"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/resourcelist"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/template"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// Follow simulates the removal of some of a layout's nodes, with each pod pinned to the node that is meant for it. A
// first fit onto the same nodes would leave pods over. The plan's Launches are exactly those that the layout still has.
func (s *Simulator) Follow(ctx context.Context, providerIDs sets.Set[string], l v1alpha1.BatchLayout) (Plan, error) {
	return s.follow(ctx, providerIDs, l, oneBatch)
}

// span says whether a layout is one batch's, or a whole plan's. The latter is judged by where it ends.
type span bool

const (
	oneBatch  span = false
	wholePlan span = true
)

func (s *Simulator) follow(ctx context.Context, providerIDs sets.Set[string], l v1alpha1.BatchLayout, span span) (Plan, error) {
	return bounded(ctx, func(ctx context.Context) (Plan, error) {
		premises := Premises{reopened: sets.New(lo.Map(l.Destinations, func(d v1alpha1.Destination, _ int) string { return d.Node })...)}
		sc, err := s.observe(ctx, providerIDs, premises)
		if err != nil {
			return Plan{}, err
		}
		launches, obstacle := sc.plannedLaunches(ctx, l)
		var over []string
		if obstacle == "" && span == oneBatch {
			over, obstacle = sc.checkLimits(launches)
		}
		if obstacle != "" {
			return Plan{Obstacle: obstacle}, nil
		}
		pods, err := sc.displaced(ctx, providerIDs, nil)
		if err != nil {
			return Plan{}, err
		}
		// Other pods would take the room of nodes that they cannot count on. They compete once those are up.
		if len(launches) > 0 || span == wholePlan {
			sc.pending, pods = nil, lo.Filter(pods, func(pod *corev1.Pod, _ int) bool { return sc.ours.Has(pod.UID) })
		}
		if pods, err = s.recreated(ctx, pods); err != nil {
			return Plan{}, err
		}
		assumed := Assume(launches)
		pinned := sc.pin(pods, l, assumed)
		plan, err := sc.plan(ctx, pods)
		if err != nil {
			return Plan{}, err
		}
		for uid := range plan.NeedsLaunch.Union(pinned.Intersection(sets.KeySet(plan.Unschedulable))) {
			plan.Unschedulable[uid] = Reason{Message: "it has no place on the nodes that were planned"}
		}
		madeUp := lo.Map(assumed, func(node *state.StateNode, _ int) string { return node.ProviderID() })
		return Plan{
			Unschedulable: plan.Unschedulable, Launches: launches, OverLimit: over,
			Hosts: lo.Without(plan.Hosts, madeUp...), Booting: lo.Without(plan.Booting, madeUp...),
		}, nil
	})
}

// plannedLaunches builds a layout's launches from today's templates, or says why it cannot.
func (sc *scenario) plannedLaunches(ctx context.Context, l v1alpha1.BatchLayout) (launches []*scheduling.NodeClaim, obstacle string) {
	for _, d := range l.Destinations {
		if d.Launch == nil {
			continue
		}
		pool := sc.pools[d.Launch.NodePool]
		if pool == nil {
			return nil, fmt.Sprintf("NodePool %s launches no nodes now", d.Launch.NodePool)
		}
		types, err := sc.provider.GetInstanceTypes(ctx, pool.NodePool)
		if err != nil {
			return nil, fmt.Sprintf("the instance types of NodePool %s cannot be read, %s", pool.Name, err)
		}
		launch := &scheduling.NodeClaim{NodeClaimTemplate: *scheduling.NewNodeClaimTemplate(pool.DeepCopy())}
		wanted := karpscheduling.NewNodeSelectorRequirements(d.Launch.DeepCopy().Requirements...)
		allowed := launch.Requirements.Intersects(wanted) == nil
		launch.Requirements.Add(wanted.Values()...)
		launch.InstanceTypeOptions = catalog.Allowed(types, launch.Requirements)
		if options.FromContext(ctx).MinValuesPolicy == options.MinValuesPolicyBestEffort {
			relaxMinValues(launch)
		}
		least := 1
		if capacityType := wanted.Get(karpv1.CapacityTypeLabelKey); capacityType.Len() == 1 && capacityType.Has(karpv1.CapacityTypeSpot) {
			least = min(wanted.Get(corev1.LabelInstanceTypeStable).Len(), fleet.MinSpotTypes)
		}
		if _, _, err := launch.InstanceTypeOptions.SatisfiesMinValues(launch.Requirements); err != nil || !allowed || len(launch.InstanceTypeOptions) < max(least, 1) {
			return nil, fmt.Sprintf("the instance types that were planned in NodePool %s are no longer available or allowed", pool.Name)
		}
		launch.Spec.Resources.Requests, launch.Annotations[v1alpha1.DestinationAnnotation] = d.Launch.Requests.DeepCopy(), d.ID
		launches = append(launches, launch)
	}
	return launches, ""
}

// relaxMinValues asks for no more values than a launch has, as Karpenter does under the policy BestEffort.
func relaxMinValues(launch *scheduling.NodeClaim) {
	_, short, _ := launch.InstanceTypeOptions.SatisfiesMinValues(launch.Requirements)
	for key, values := range short {
		launch.Requirements.Get(key).MinValues, launch.Annotations[karpv1.NodeClaimMinValuesRelaxedAnnotationKey] = new(values), "true"
	}
}

// checkLimits names the pools that the launches put over their limits until the removed nodes have gone, or says why one
// may not be. The rules are those of any other batch.
func (sc *scenario) checkLimits(launches []*scheduling.NodeClaim) (over []string, obstacle string) {
	pools := byPool(launches)
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		usage, needed := sc.pools[name], likelyCapacity(pools[name]...)
		if len(negative(resourcelist.Subtract(usage.headroom(), needed))) == 0 {
			continue
		}
		usage.contender, _ = lo.Find(sc.pending, template.Of(usage.NodePool).Admits)
		if !usage.mayExceed() || len(negative(resourcelist.Subtract(usage.replacementLimits(), resources.Merge(usage.staying, needed)))) > 0 {
			return nil, usage.describe(needed)
		}
		over = append(over, name)
	}
	return over, ""
}

// pin adds the layout's launches to the scenario, ties each of its pods to a node, and returns the pods that have one.
//
// The tie is a resource that only that node has. A node affinity would change which nodes a spread counts.
func (sc *scenario) pin(pods []*corev1.Pod, l v1alpha1.BatchLayout, assumed []*state.StateNode) sets.Set[types.UID] {
	// A destination goes by its ID until it has a Node.
	targets := lo.KeyBy(sc.targets, (*state.StateNode).Name)
	for i, d := range lo.Filter(l.Destinations, func(d v1alpha1.Destination, _ int) bool { return d.Launch != nil }) {
		targets[d.ID] = assumed[i]
		sc.addTarget(assumed[i])
	}
	places, ties := map[string][]*corev1.Node{}, map[string]corev1.ResourceName{}
	for i, d := range l.Destinations {
		name := lo.CoalesceOrEmpty(d.Node, d.ID)
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
		ties[name] = lo.CoalesceOrEmpty(ties[name], corev1.ResourceName(fmt.Sprint(v1alpha1.DestinationAnnotation, "-", i)))
		if target := targets[name]; target != nil {
			node.Labels = target.Labels()
			setAllocatable(target, lo.Assign(target.Allocatable(), corev1.ResourceList{ties[name]: resource.MustParse("1M")}))
		}
		for key, count := range d.Pods {
			places[key] = append(places[key], slices.Repeat([]*corev1.Node{node}, max(int(count), 0))...)
		}
	}
	pinned, from := sets.New[types.UID](), sets.New(l.Nodes...)
	for _, pod := range pods {
		key := layout.Key(pod)
		if node := layout.Choose(pod, places[key], nil); node != nil && from.Has(pod.Spec.NodeName) {
			i := slices.Index(places[key], node)
			places[key] = slices.Delete(places[key], i, i+1)
			pod.Spec.Overhead = lo.Assign(pod.Spec.Overhead, corev1.ResourceList{ties[node.Name]: resource.MustParse("1")})
			pinned.Insert(pod.UID)
		}
	}
	return pinned
}
