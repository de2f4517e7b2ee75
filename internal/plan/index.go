package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	nodeutils "sigs.k8s.io/karpenter/pkg/utils/node"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// index looks things up in a snapshot.
type index struct {
	*Snapshot
	podIndex
	runs     map[string]*v1alpha1.NodeRetirement
	claims   map[string]*karpv1.NodeClaim
	byPool   map[string][]*karpv1.NodeClaim
	claimIDs map[string]*karpv1.NodeClaim
	nodeIDs  map[string]*corev1.Node
	byName   map[string]*corev1.Node
	volumes  protection.Volumes
	// optOutOf says what keeps a pod out of a rebalance, if anything. It is nil until it is needed.
	optOutOf func(*corev1.Pod) string
	// anyDraining is nil until it is needed.
	anyDraining *bool
}

// newIndex leaves the pods, which cost the most, to indexPods.
func newIndex(s *Snapshot) *index {
	x := &index{
		Snapshot: s,
		runs:     lo.KeyBy(s.Runs, (*v1alpha1.NodeRetirement).GetName),
		claims:   lo.KeyBy(s.Claims, (*karpv1.NodeClaim).GetName),
		byPool:   lo.GroupBy(s.Claims, pools.NameOf),
		claimIDs: lo.KeyBy(s.Claims, func(claim *karpv1.NodeClaim) string { return claim.Status.ProviderID }),
		nodeIDs:  lo.KeyBy(s.Nodes, func(node *corev1.Node) string { return node.Spec.ProviderID }),
		byName:   lo.KeyBy(s.Nodes, (*corev1.Node).GetName),
		volumes:  protection.NewVolumes(s.Volumes, s.VolumeClaims),
	}
	delete(x.claimIDs, "")
	delete(x.nodeIDs, "")
	delete(x.runs, s.Name)
	return x
}

// nodeOf is nil until the NodeClaim has a Node.
func (x *index) nodeOf(claim *karpv1.NodeClaim) *corev1.Node {
	return x.nodeIDs[claim.Status.ProviderID]
}

// claimOf is nil for a Node that this Karpenter does not manage.
func (x *index) claimOf(node *corev1.Node) *karpv1.NodeClaim { return x.claimIDs[node.Spec.ProviderID] }

// staying returns those of the named NodeClaims that exist and are not being deleted.
func (x *index) staying(names []string) []*karpv1.NodeClaim {
	return lo.FilterMap(names, func(name string, _ int) (*karpv1.NodeClaim, bool) {
		return x.claims[name], x.claims[name] != nil && x.claims[name].DeletionTimestamp.IsZero()
	})
}

func (x *index) available(pod *corev1.Pod) bool {
	return protection.Available(pod, x.Owners.MinReadySeconds(pod), x.APINow)
}

// otherActive reports whether a run of this name, other than the snapshot's own, has yet to finish.
func (x *index) otherActive(name string) bool {
	return x.runs[name] != nil && !x.runs[name].Status.Phase.Finished()
}

// deleting reports whether a Node is being drained for good, whoever began that.
func (x *index) deleting(node *corev1.Node) bool {
	claim := x.claimOf(node)
	return (claim != nil && !claim.DeletionTimestamp.IsZero()) || node.Annotations[v1alpha1.TakenAnnotation] != ""
}

// draining reports whether any node that the run has deleted is still there.
func (x *index) draining() bool {
	if x.anyDraining == nil {
		x.anyDraining = new(slices.ContainsFunc(x.Nodes, func(node *corev1.Node) bool {
			return node.Labels[v1alpha1.RetirementLabel] == x.Name && x.deleting(node)
		}))
	}
	return *x.anyDraining
}

// drainingPods lists the pods on nodes that are being deleted or have gone. Their budgets still count them as healthy.
func (x *index) drainingPods() []*corev1.Pod {
	var draining []*corev1.Pod
	for name, pods := range x.podsOn {
		if node := x.byName[name]; name != "" && (node == nil || x.deleting(node)) {
			draining = append(draining, pods...)
		}
	}
	return draining
}

func staysReady(node *corev1.Node) bool {
	return node != nil && node.DeletionTimestamp.IsZero() && nodeutils.GetCondition(node, corev1.NodeReady).Status == corev1.ConditionTrue
}

// sortedByName returns a sorted copy. A cache lists in no order, and a decision must not depend on that.
func sortedByName[T metav1.Object](objects []T) []T {
	return slices.SortedFunc(slices.Values(objects), compareNames)
}

func compareNames[T metav1.Object](a, b T) int {
	return cmp.Or(strings.Compare(a.GetNamespace(), b.GetNamespace()), strings.Compare(a.GetName(), b.GetName()))
}

func namesOf[T metav1.Object](objects []T) []string {
	return lo.Map(objects, func(obj T, _ int) string { return obj.GetName() })
}

func where[T any](items []T, keep func(T) bool) []T {
	return lo.Filter(items, func(item T, _ int) bool { return keep(item) })
}

// hostOf is the name by which a run's status knows the pod's node, or empty if it has none.
func (x *index) hostOf(pod *corev1.Pod) string {
	node := x.byName[pod.Spec.NodeName]
	if node == nil {
		return ""
	}
	return x.idOf(node)
}

// idOf is the name by which a run's status knows the node.
func (x *index) idOf(node *corev1.Node) string {
	if claim := x.claimOf(node); claim != nil {
		return claim.Name
	}
	return v1alpha1.UnmanagedPrefix + node.Name
}

// yields reports whether a rollout has selected the NodeClaim and would give it up to this run.
func (x *index) yields(claim metav1.Object) bool {
	owner := x.runs[claim.GetLabels()[v1alpha1.RetirementLabel]]
	if !pools.AwaitsRollout(owner, claim) {
		return false
	}
	return lo.FromPtr(x.Run).Labels[v1alpha1.PolicyLabel] == "" ||
		!pools.GuardsTemplate(owner, lo.FromPtr(x.Pools[owner.Spec.Scope.NodePoolName].Policy).Rollout)
}
