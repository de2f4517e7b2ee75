package retirement

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// reread returns the snapshot with the API server's own word on all that irreversible actions rest on. Once yield says
// so, it leaves all but the first few Nodes unread, and returns them.
func (c *Controller) reread(ctx context.Context, s plan.Snapshot, what plan.Reread, yield func() bool) (_ plan.Snapshot, unread []*corev1.Node, err error) {
	if err = c.rereadDeployments(ctx, &s, what); err != nil {
		return s, nil, err
	}
	if unread, err = c.rereadNodes(ctx, &s, what, yield); err != nil {
		return s, nil, err
	}
	// Pods are read before budgets. An eviction is charged to its budget before its pod shows it, so in this order one
	// in flight may be counted twice, but is never missed.
	var group errgroup.Group
	group.Go(func() (err error) { s.Budgets, err = fetch.Budgets(ctx, c.deps.Live); return err })
	group.Go(func() (err error) { s.Pauses, err = fetch.Pauses(ctx, c.deps.Live); return err })
	group.Go(func() (err error) { s.Run, err = c.rereadRun(ctx, s.Run); return err })
	group.Go(func() (err error) { s.Pools, err = c.rereadPools(ctx, s.Pools, what); return err })
	err = group.Wait()
	s.Disrupting = c.disrupting(s.Claims)
	return s, unread, err
}

func (c *Controller) rereadNodes(ctx context.Context, s *plan.Snapshot, what plan.Reread, yield func() bool) ([]*corev1.Node, error) {
	nodes, pods := make([]*corev1.Node, len(what.Nodes)), make([][]*corev1.Pod, len(what.Nodes))
	skipped := make([]bool, len(nodes))
	if err := errors.Join(inParallel(ctx, len(nodes), func(i int) (err error) {
		if skipped[i] = i >= parallelCalls && yield(); skipped[i] {
			return nil
		}
		if nodes[i], err = liveCopy[corev1.Node](ctx, c.deps.Live, what.Nodes[i]); err == nil {
			pods[i], err = fetch.PodsOn(ctx, c.deps.Live, what.Nodes[i])
		}
		return err
	})...); err != nil {
		return nil, err
	}
	unread, read := lo.FilterReject(what.Nodes, func(_ *corev1.Node, i int) bool { return skipped[i] })
	names := sets.New(lo.Map(read, func(node *corev1.Node, _ int) string { return node.Name })...)
	s.Nodes = append(lo.Reject(s.Nodes, func(node *corev1.Node, _ int) bool { return names.Has(node.Name) }), lo.Compact(nodes)...)
	s.Pods = replacePods(s.Pods, slices.Concat(pods...), func(pod *corev1.Pod) bool { return names.Has(pod.Spec.NodeName) })
	return unread, nil
}

func (c *Controller) rereadDeployments(ctx context.Context, s *plan.Snapshot, what plan.Reread) error {
	if len(what.Deployments) > 0 {
		s.Owners = maps.Clone(s.Owners)
	}
	for _, cached := range what.Deployments {
		deployment, err := liveCopy[appsv1.Deployment](ctx, c.deps.Live, cached)
		if err != nil {
			return err
		}
		if delete(s.Owners, cached.UID); deployment != nil {
			s.Owners[deployment.UID] = deployment
		}
		selector, err := metav1.LabelSelectorAsSelector(cached.Spec.Selector)
		if err != nil {
			return fmt.Errorf("reading the selector of deployment %s, %w", cached.Name, err)
		}
		selected := []client.ListOption{client.InNamespace(cached.Namespace), client.MatchingLabelsSelector{Selector: selector}}
		replicaSets, err := fetch.Index(ctx, c.deps.Live, []client.ObjectList{&appsv1.ReplicaSetList{}}, selected...)
		if err != nil {
			return err
		}
		maps.Copy(s.Owners, replicaSets)
		pods, err := fetch.ListPods(ctx, c.deps.Live, selected...)
		if err != nil {
			return err
		}
		s.Pods = replacePods(s.Pods, pods, func(pod *corev1.Pod) bool {
			return pod.Namespace == cached.Namespace && selector.Matches(labels.Set(pod.Labels))
		})
	}
	return nil
}

// rereadRun keeps the status that was planned from. The run may be nil.
func (c *Controller) rereadRun(ctx context.Context, cached *v1alpha1.NodeRetirement) (*v1alpha1.NodeRetirement, error) {
	if cached == nil {
		return nil, nil
	}
	run, err := liveCopy[v1alpha1.NodeRetirement](ctx, c.deps.Live, cached)
	if run != nil {
		run.Status = cached.Status
	}
	return run, err
}

func (c *Controller) rereadPools(ctx context.Context, pools map[string]plan.Pool, what plan.Reread) (map[string]plan.Pool, error) {
	pools = maps.Clone(pools)
	for name := range what.Pools {
		cached, ok := pools[name]
		if !ok || name == "" {
			continue
		}
		nodePool, err := liveCopy[karpv1.NodePool](ctx, c.deps.Live, cached.NodePool)
		if delete(pools, name); nodePool != nil {
			pools[name], err = c.resolve(ctx, nodePool, cached.Pacing)
		}
		if err != nil {
			return nil, err
		}
	}
	return pools, nil
}

// liveCopy is nil if this very object is gone.
func liveCopy[T any, P interface {
	*T
	client.Object
}](ctx context.Context, live client.Reader, cached P) (P, error) {
	latest := P(new(T))
	if err := live.Get(ctx, client.ObjectKeyFromObject(cached), latest); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading %s again, %w", cached.GetName(), err)
	}
	if latest.GetUID() != cached.GetUID() {
		return nil, nil
	}
	return latest, nil
}

// replacePods puts the pods that were read in the place of those that the read covered.
func replacePods(cached, read []*corev1.Pod, covered func(*corev1.Pod) bool) []*corev1.Pod {
	uids := sets.New(lo.Map(read, func(pod *corev1.Pod, _ int) types.UID { return pod.UID })...)
	return append(lo.Reject(cached, func(pod *corev1.Pod, _ int) bool { return covered(pod) || uids.Has(pod.UID) }), read...)
}
