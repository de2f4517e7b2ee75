package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	karpscheduling "sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/daemonset"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/fleet"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/price"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	// maxSearches is how often one request is searched, each time without the nodes whose moves the scheduler refused.
	maxSearches = 4
	// checkedNodes is about how many of a plan's first nodes are put to the scheduler at once. Each batch is checked
	// again when its turn comes.
	checkedNodes = 200
)

// Optimize searches for a cheaper fleet, and has Karpenter's scheduler check the plan. The cluster state must be synced.
func (s *Simulator) Optimize(ctx context.Context, request layout.Request, prices *price.Book) (layout.Proposal, error) {
	in, err := s.readFleet(ctx, request, prices)
	if err != nil {
		return layout.Proposal{}, err
	}
	for searches := 1; ; searches++ {
		proposal, err := search(ctx, in)
		if err != nil || searches == maxSearches {
			return proposal, err
		}
		rejected, err := s.check(ctx, request, proposal.Steps)
		if err != nil || len(rejected) == 0 {
			return proposal, lo.Ternary(errors.Is(err, ErrTooLarge), nil, err)
		}
		maps.Copy(in.Rejected, rejected)
	}
}

// search stops the search once the context has ended, and does not wait for that, so that a cancel takes hold at once.
func search(ctx context.Context, in fleet.Input) (layout.Proposal, error) {
	in.Stop = ctx.Done()
	select {
	case <-ctx.Done():
		return layout.Proposal{}, context.Cause(ctx)
	case result := <-lo.Async2(func() (_ layout.Proposal, err error) {
		// Nothing else would catch a panic in this goroutine.
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the search panicked, %v", cause)
			}
		}()
		return fleet.Search(in)
	}):
		return result.Unpack()
	}
}

// check says, by Node, why the scheduler refuses a move of the plan's first steps.
func (s *Simulator) check(ctx context.Context, request layout.Request, steps []layout.Step) (map[string]string, error) {
	var whole v1alpha1.BatchLayout
	for _, step := range steps {
		if len(whole.Nodes) < checkedNodes {
			whole.Nodes, whole.Destinations = append(whole.Nodes, step.Layout.Nodes...), append(whole.Destinations, step.Layout.Destinations...)
		}
	}
	if len(whole.Nodes) == 0 {
		return nil, nil
	}
	nodes := lo.Filter(request.Nodes, func(n layout.Node, _ int) bool { return slices.Contains(whole.Nodes, n.Name) })
	plan, err := s.follow(ctx, sets.New(lo.Map(nodes, func(n layout.Node, _ int) string { return n.Spec.ProviderID })...), whole, wholePlan)
	rejected := map[string]string{}
	for _, n := range nodes {
		if pod, refused := lo.Find(n.Pods, func(pod *corev1.Pod) bool { return lo.HasKey(plan.Unschedulable, pod.UID) }); refused {
			rejected[n.Name] = fmt.Sprintf("Karpenter's scheduler refused the place that the search found for pod %s/%s", pod.Namespace, pod.Name)
		}
	}
	return rejected, err
}

func (s *Simulator) readFleet(ctx context.Context, request layout.Request, prices *price.Book) (fleet.Input, error) {
	in := fleet.Input{
		Request: request, Prices: map[string]float64{}, Rejected: map[string]string{}, Replacements: map[types.UID]fleet.Replacement{},
		IgnorePreferences: options.FromContext(ctx).PreferencePolicy == options.PreferencePolicyIgnore,
	}
	var open karpv1.NodePoolList
	if err := s.client.List(ctx, &open); err != nil {
		return in, fmt.Errorf("listing nodepools, %w", err)
	}
	for _, pool := range lo.ToSlicePtr(open.Items) {
		if pool.Spec.Replicas == nil && pool.DeletionTimestamp.IsZero() && pool.StatusConditions().IsTrue(status.ConditionReady) {
			in.Catalog = append(in.Catalog, fleet.Pool{NodePool: pool, Types: prices.Types(ctx, pool.Name)})
		}
	}
	slices.SortFunc(in.Catalog, func(a, b fleet.Pool) int { return cmp.Compare(a.Name, b.Name) })
	for _, n := range request.Nodes {
		if n.Role == layout.OutOfScope {
			continue
		}
		if hourly, known := prices.Of(ctx, n.Claim.Labels); known {
			in.Prices[n.Name] = hourly
		}
	}
	var errs [3]error
	in.Daemons, errs[0] = s.daemons(ctx)
	in.VolumeLimits, errs[1] = s.volumeLimits(ctx)
	errs[2] = s.foresee(ctx, request.Nodes, in.Replacements)
	return in, errors.Join(errs[:]...)
}

// daemons returns a pod for each DaemonSet. One that runs shows what admission has made of its requests.
func (s *Simulator) daemons(ctx context.Context) ([]*corev1.Pod, error) {
	all, err := fetch.All[*appsv1.DaemonSet](ctx, s.client, &appsv1.DaemonSetList{})
	return lo.Map(all, func(set *appsv1.DaemonSet, _ int) *corev1.Pod {
		pod := daemonset.PodForDaemonSet(set.DeepCopy())
		if running := s.cluster.GetDaemonSetPod(set); running != nil {
			running.Spec.Affinity, pod = pod.Spec.Affinity, running
		}
		pod.UID = set.UID
		return pod
	}), err
}

func (s *Simulator) volumeLimits(ctx context.Context) (map[string]map[string]int, error) {
	nodes, err := fetch.All[*storagev1.CSINode](ctx, s.client, &storagev1.CSINodeList{})
	return lo.SliceToMap(nodes, func(node *storagev1.CSINode) (string, map[string]int) {
		return node.Name, lo.FilterSliceToMap(node.Spec.Drivers, func(driver storagev1.CSINodeDriver) (string, int, bool) {
			count := lo.FromPtr(driver.Allocatable).Count
			return driver.Name, int(lo.FromPtr(count)), count != nil
		})
	}), err
}

// foresee notes how the replacements of the nodes' pods will differ from them, and what their volumes need.
func (s *Simulator) foresee(ctx context.Context, nodes []layout.Node, into map[types.UID]fleet.Replacement) error {
	var moving []*corev1.Pod
	for _, n := range nodes {
		if n.Role == layout.Removable || n.Role == layout.Filled {
			moving = append(moving, lo.Map(reschedulable(n.Pods), func(pod *corev1.Pod, _ int) *corev1.Pod { return nodeSelectionOf(pod) })...)
		}
		for _, pod := range n.Pods {
			if !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }) {
				continue
			}
			topology, err := s.volumeTopology(ctx, newView(), pod)
			attached, attachErr := karpscheduling.GetVolumes(ctx, s.client, pod)
			next := fleet.Replacement{Topology: topology, Volumes: lo.MapValues(attached, func(claims sets.Set[string], _ string) int { return len(claims) })}
			if err := cmp.Or(err, attachErr); err != nil {
				next.Problem = "has a volume that cannot be placed, " + err.Error()
			}
			into[pod.UID] = next
		}
	}
	moving, err := s.recreated(ctx, moving)
	for _, pod := range moving {
		next := into[pod.UID]
		next.Pod = pod
		into[pod.UID] = next
	}
	return err
}

// nodeSelectionOf is as much of a pod as admission reads or changes. Whole copies of a large fleet's pods would take
// more memory than the search.
func nodeSelectionOf(pod *corev1.Pod) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: corev1.PodSpec{NodeSelector: pod.Spec.NodeSelector, Affinity: pod.Spec.Affinity, Tolerations: pod.Spec.Tolerations}}
}
