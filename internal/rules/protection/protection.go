// Package protection owns one question: would this node's drain finish, or would a karpenter.sh/do-not-disrupt
// annotation or a PodDisruptionBudget stop it halfway?
package protection

import (
	"fmt"
	"maps"

	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/instant"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// Reschedulable reports whether a pod has somewhere to go.
type Reschedulable func(*corev1.Pod) bool

// Anywhere assumes that every pod has somewhere to go.
func Anywhere(*corev1.Pod) bool { return true }

// Nowhere assumes that no pod has.
func Nowhere(*corev1.Pod) bool { return false }

// PDBLimits checks nodes against the PodDisruptionBudgets, counting what earlier drains will still use of them.
type PDBLimits struct {
	// Surges, if set, reports whether a pod's replacement will be Ready before it is evicted.
	Surges func(*corev1.Pod) bool
	// Unmanaged names the nodes that Ebbtide would drain itself, and not Karpenter.
	Unmanaged sets.Set[string]

	clock   clock.Clock
	budgets index
	counted map[*budget]demand
}

// demand is what a set of pods needs of one budget.
type demand struct {
	// lasting pods have nowhere to go, or go down with their node, so each uses up one allowed disruption.
	lasting int32
	// moving pods come back elsewhere, so any number of them can pass through one allowed disruption in turn.
	moving  bool
	example *corev1.Pod
}

func (d demand) plus(other demand) demand {
	return demand{lasting: d.lasting + other.lasting, moving: d.moving || other.moving}
}

func (d demand) size() int32 {
	if d.moving {
		return d.lasting + 1
	}
	return d.lasting
}

// NewPDBLimits returns the limits with no drain counted.
func NewPDBLimits(now time.Time, pdbs []*policyv1.PodDisruptionBudget) *PDBLimits {
	return &PDBLimits{clock: instant.Clock(now), budgets: newIndex(pdbs), counted: map[*budget]demand{}}
}

// Blank returns the limits of the same budgets with no drain counted.
func (l *PDBLimits) Blank() *PDBLimits {
	return &PDBLimits{Surges: l.Surges, Unmanaged: l.Unmanaged, clock: l.clock, budgets: l.budgets, counted: map[*budget]demand{}}
}

// Clone returns a copy that counts on by itself.
func (l *PDBLimits) Clone() *PDBLimits {
	clone := *l
	clone.counted = maps.Clone(l.counted)
	return &clone
}

// Count adds the pods of a node that is draining, or is about to.
func (l *PDBLimits) Count(pods []*corev1.Pod, reschedulable Reschedulable) {
	demands, _ := l.demands(pods, reschedulable)
	for b, d := range demands {
		l.counted[b] = l.counted[b].plus(d)
	}
}

// Budgeted reports whether it matters to any budget where these pods go.
func (l *PDBLimits) Budgeted(pods []*corev1.Pod) bool {
	demands, _ := l.demands(pods, Anywhere)
	return len(demands) > 0
}

// Covering returns the budgets that select the pod.
func (l *PDBLimits) Covering(pod *corev1.Pod) []*policyv1.PodDisruptionBudget {
	return lo.Map(l.budgets.appendCovering(nil, pod), func(b *budget, _ int) *policyv1.PodDisruptionBudget { return b.PodDisruptionBudget })
}

// Check returns, in a stable order, all that would stop the drain of a node with these pods. The node may be nil.
func (l *PDBLimits) Check(node *corev1.Node, pods []*corev1.Pod, reschedulable Reschedulable) []v1alpha1.Blocker {
	return append(DoNotDisrupt(node, pods, l.clock.Now()), l.Exceeded(pods, reschedulable)...)
}

// DoNotDisrupt returns, in a stable order, the annotations that protect a node, which may be nil, or its pods.
func DoNotDisrupt(node *corev1.Node, pods []*corev1.Pod, now time.Time) []v1alpha1.Blocker {
	var blockers []v1alpha1.Blocker
	if node != nil && node.Annotations[karpv1.DoNotDisruptAnnotationKey] == "true" {
		blockers = append(blockers, blocker(v1alpha1.BlockerDoNotDisrupt, "the node has %s", karpv1.DoNotDisruptAnnotationKey))
	}
	clk := instant.Clock(now)
	for _, pod := range pods {
		if !podutils.IsDisruptable(pod, clk, nil) {
			blockers = append(blockers, blocker(v1alpha1.BlockerDoNotDisrupt, "pod %s has %s", nameOf(pod), karpv1.DoNotDisruptAnnotationKey))
		}
	}
	return sorted(blockers)
}

// Exceeded returns, in a stable order, the budgets that would not let all these pods go.
func (l *PDBLimits) Exceeded(pods []*corev1.Pod, reschedulable Reschedulable) []v1alpha1.Blocker {
	demands, blockers := l.demands(l.contested(pods), reschedulable)
	for b, d := range demands {
		total := d.plus(l.counted[b])
		switch {
		case total.size() <= b.allowed():
		case b.allowed() == 0:
			blockers = append(blockers, blocker(v1alpha1.BlockerPDB, "PodDisruptionBudget %s allows no disruption of pod %s", nameOf(b), nameOf(d.example)))
		default:
			blockers = append(blockers, blocker(v1alpha1.BlockerPDB,
				"PodDisruptionBudget %s allows %s, too few for pod %s: %s under it would have nowhere to go",
				nameOf(b), text.Count(b.allowed(), "disruption"), nameOf(d.example), text.Count(total.lasting, "pod")))
		}
	}
	return sorted(blockers)
}

// contested leaves out the pods whose one budget would allow all of its pods here to go for good. That is most pods, and
// takes only their labels to tell.
func (l *PDBLimits) contested(pods []*corev1.Pod) []*corev1.Pod {
	if len(l.budgets) == 0 {
		return nil
	}
	var contested []*corev1.Pod
	var budgets []*budget
	only, counts := make([]*budget, len(pods)), make(map[*budget]int32, len(pods))
	for i, pod := range pods {
		if budgets = l.budgets.appendCovering(budgets[:0], pod); len(budgets) == 1 {
			only[i] = budgets[0]
			counts[only[i]]++
		} else if len(budgets) > 1 {
			contested = append(contested, pod)
		}
	}
	for i, b := range only {
		if b != nil && l.counted[b].size()+counts[b] > b.allowed() {
			contested = append(contested, pods[i])
		}
	}
	return contested
}

func sorted(blockers []v1alpha1.Blocker) []v1alpha1.Blocker {
	slices.SortFunc(blockers, func(a, b v1alpha1.Blocker) int { return strings.Compare(a.Message, b.Message) })
	return blockers
}

// demands sorts pods by budget. A pod under several budgets is a blocker instead: the Eviction API refuses it.
func (l *PDBLimits) demands(pods []*corev1.Pod, reschedulable Reschedulable) (map[*budget]demand, []v1alpha1.Blocker) {
	demands := map[*budget]demand{}
	var overlaps []v1alpha1.Blocker
	var budgets []*budget
	for _, pod := range pods {
		if budgets = l.budgets.appendCovering(budgets[:0], pod); len(budgets) == 0 || !l.evictedUnderBudget(pod) {
			continue
		}
		if len(budgets) > 1 {
			overlaps = append(overlaps, overlap(pod, budgets))
		}
		if len(budgets) != 1 || budgets[0].waives(pod) || (l.Surges != nil && l.Surges(pod) && budgets[0].met()) {
			continue
		}
		d := demands[budgets[0]]
		if d.example == nil || pod.Name < d.example.Name {
			d.example = pod
		}
		// Nothing recreates a pod with no controller. A DaemonSet's pod is not missed once its node is gone.
		if metav1.GetControllerOfNoCopy(pod) != nil && (reschedulable(pod) || podutils.IsOwnedByDaemonSet(pod)) {
			d.moving = true
		} else {
			d.lasting++
		}
		demands[budgets[0]] = d
	}
	return demands, overlaps
}

// evictedUnderBudget reports whether the pod would be missed by a budget that covers it. A pod that tolerates the
// drain's taint is: it goes down with its node. A DaemonSet's pod that the drain leaves alone is not.
func (l *PDBLimits) evictedUnderBudget(pod *corev1.Pod) bool {
	if !podutils.IsActive(pod) || podutils.IsPending(pod) || podutils.IsOwnedByNode(pod) {
		return false
	}
	return !podutils.IsOwnedByDaemonSet(pod) || (!l.Unmanaged.Has(pod.Spec.NodeName) && !podutils.ToleratesDisruptedNoScheduleTaint(pod))
}

func overlap(pod *corev1.Pod, budgets []*budget) v1alpha1.Blocker {
	names := make([]string, len(budgets))
	for i, b := range budgets {
		names[i] = nameOf(b)
	}
	slices.Sort(names)
	return blocker(v1alpha1.BlockerPDB, "pod %s is under several PodDisruptionBudgets (%s), so it cannot be evicted",
		nameOf(pod), text.Some(names, 3, ", "))
}

func blocker(kind v1alpha1.BlockerKind, format string, args ...any) v1alpha1.Blocker {
	return v1alpha1.Blocker{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func nameOf(obj metav1.Object) string {
	return strings.Join([]string{obj.GetNamespace(), obj.GetName()}, "/")
}
