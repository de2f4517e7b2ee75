package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/victim"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// inventory is the cluster as a run finds it when it selects.
type inventory struct {
	// managed are the nodes that this Karpenter manages.
	managed []victim.Subject
	// unmanaged are the others, if the run may select them. untouchable says, by name, why some may never be.
	unmanaged   []victim.Subject
	untouchable map[string]string
	// systemNodes counts the nodes in service of each AKS system pool.
	systemNodes map[string]int
	// nodeNames names every Node, managed or not.
	nodeNames sets.Set[string]
	// readyNodes counts the Ready nodes that are neither leaving nor selected by another run.
	readyNodes int
	activeRuns sets.Set[string]
	// yielded names the NodeClaims that a rollout has selected and would give up.
	yielded sets.Set[string]
	pools   map[string]Pool
}

// selection is the nodes that a run retires, and why it leaves out others that it was pointed at.
type selection struct {
	nodes   []victim.Subject
	leftOut []v1alpha1.LeftOutNode
}

func (s *selection) leaveOut(name, reason string) {
	s.leftOut = append(s.leftOut, v1alpha1.LeftOutNode{Name: name, Reason: reason})
}

// inScope selects the nodes that the run's scope and minimum age admit. If the scope is invalid, it says why instead.
func inScope(run *v1alpha1.NodeRetirement, inv inventory, now time.Time) (s selection, invalid string) {
	m, err := newMatcher(run.Spec.Scope)
	if err != nil {
		return selection{}, err.Error()
	}
	minAge := time.Duration(lo.FromPtr(run.Spec.NodeConstraints).MinAgeSeconds) * time.Second
	own, known := run.Origin() != "", sets.New[string]()
	for _, subject := range slices.Concat(inv.managed, inv.unmanaged) {
		claim, node := subject.Claim, asNode(subject)
		known.Insert(claim.Name, node.Name)
		named := m.names.HasAny(claim.Name, node.Name)
		switch {
		case own && pools.OwnedBy(claim, run.NodePoolUID()):
			s.nodes = append(s.nodes, subject)
		case own || (m.names.Len() > 0 && !named):
		case !m.includes(claim, node):
			if named {
				s.leaveOut(node.Name, "it does not match the rest of the scope")
			}
		case m.excludes(claim, node):
			s.leaveOut(node.Name, "the scope excludes it")
		case inv.unavailable(subject) != "":
			s.leaveOut(node.Name, inv.unavailable(subject))
		case minAge > 0 && now.Sub(claim.CreationTimestamp.Time) < minAge:
			s.leaveOut(node.Name, "it is younger than minAgeSeconds")
		default:
			s.nodes = append(s.nodes, subject)
		}
	}
	for name := range m.names.Difference(known) {
		s.leaveOut(name, lo.Ternary(inv.nodeNames.Has(name), "this Karpenter does not manage it: see spec.unmanagedNodes", "no Node or NodeClaim has this name"))
	}
	slices.SortFunc(s.leftOut, func(a, b v1alpha1.LeftOutNode) int { return strings.Compare(a.Name, b.Name) })
	return s, ""
}

// unavailable says why no rebalance may select the node now, if so.
func (inv inventory) unavailable(subject victim.Subject) string {
	selectedBy, launchedBy := subject.Claim.Labels[v1alpha1.RetirementLabel], subject.Claim.Labels[v1alpha1.ReplacementLabel]
	switch {
	case inv.activeRuns.Has(selectedBy) && !inv.yielded.Has(subject.Claim.Name):
		return "NodeRetirement " + selectedBy + " has selected it"
	case inv.activeRuns.Has(launchedBy) || (launchedBy != "" && inStaticPool(subject.Claim, inv.pools)):
		return "NodeRetirement " + launchedBy + " has just launched it"
	default:
		return inv.untouchable[asNode(subject).Name]
	}
}

// constrain puts the selection in the picks' order, and cuts it to maxNodes and minClusterSize.
func (s *selection) constrain(picks []victim.Pick, constraints *v1alpha1.NodeConstraints, readyNodes int) {
	c := lo.FromPtr(constraints)
	s.nodes = nil
	for _, pick := range picks {
		ready := staysReady(pick.Node)
		switch {
		case c.MaxNodes > 0 && len(s.nodes) >= int(c.MaxNodes):
			s.leaveOut(pick.Facts.Name, "maxNodes was reached")
		case c.MinClusterSize > 0 && ready && readyNodes <= int(c.MinClusterSize):
			s.leaveOut(pick.Facts.Name, "it is needed for minClusterSize")
		default:
			s.nodes = append(s.nodes, pick.Subject)
			if ready {
				readyNodes--
			}
		}
	}
}

// asNode is the subject's Node or, until it has one, a stand-in with the NodeClaim's name and labels.
func asNode(subject victim.Subject) *corev1.Node {
	if subject.Node != nil {
		return subject.Node
	}
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: subject.Claim.Name, Labels: subject.Claim.Labels}}
}

// matcher is a scope, compiled.
type matcher struct {
	scope                v1alpha1.Scope
	names, excludedNames sets.Set[string]
	terms, excludedTerms *nodeaffinity.NodeSelector
}

func newMatcher(scope v1alpha1.Scope) (m matcher, err error) {
	m = matcher{scope: scope, names: sets.New(scope.NodeNames...), excludedNames: sets.New(scope.ExcludeNodeNames...)}
	if m.terms, err = nodeaffinity.NewNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: scope.NodeSelectorTerms}); err != nil {
		return m, fmt.Errorf("scope.nodeSelectorTerms is invalid, so no node was selected: %w", err)
	}
	if m.excludedTerms, err = nodeaffinity.NewNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: scope.ExcludeNodeSelectorTerms}); err != nil {
		return m, fmt.Errorf("scope.excludeNodeSelectorTerms is invalid, so no node was selected: %w", err)
	}
	return m, nil
}

func (m matcher) includes(claim *karpv1.NodeClaim, node *corev1.Node) bool {
	return (m.scope.NodePoolName == "" || m.scope.NodePoolName == pools.NameOf(claim)) &&
		(len(m.scope.CapacityTypes) == 0 || slices.Contains(m.scope.CapacityTypes, claim.Labels[karpv1.CapacityTypeLabelKey])) &&
		(!m.scope.Drifted || pools.Is(claim, karpv1.ConditionTypeDrifted)) &&
		(len(m.scope.NodeSelectorTerms) == 0 || m.terms.Match(node))
}

func (m matcher) excludes(claim *karpv1.NodeClaim, node *corev1.Node) bool {
	return m.excludedNames.HasAny(claim.Name, node.Name) || m.excludedTerms.Match(node)
}
