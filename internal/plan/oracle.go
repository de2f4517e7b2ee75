package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// Oracle answers what is too slow to find out for every snapshot.
type Oracle interface {
	// Simulate asks Karpenter's scheduler.
	Simulate(Question) Answer
	// Optimize searches for a cheaper fleet.
	Optimize(layout.Request) layout.Proposal
	// Prices returns the hourly prices that are known of these NodeClaims, by name.
	Prices([]*karpv1.NodeClaim) map[string]float64
	// GroupBlockers says, by name, why a Node's machine could not be removed once those before it have been.
	GroupBlockers([]*corev1.Node) map[string]string
	// Drift asks the cloud provider whether any of these NodeClaims has drifted.
	Drift([]*karpv1.NodeClaim) DriftAnswer
}

// DriftAnswer is one NodeClaim that has drifted, or none.
type DriftAnswer struct {
	Drifted *karpv1.NodeClaim
	// Unknown says why there is no answer.
	Unknown string
}

// Purpose says what a simulation is for.
type Purpose string

// The purposes.
const (
	// ForMove asks where the nodes' pods would go, and what has to be launched for them.
	ForMove Purpose = "move"
	// ForCordon asks the same, only to learn which nodes are worth cordoning.
	ForCordon Purpose = "cordon"
	// ForLayout asks whether the pods fit where a layout has them, with its launches and no other.
	ForLayout Purpose = "layout"
	// ForStatic asks for the one-for-one replacement of one node of a static pool.
	ForStatic Purpose = "static"
)

// Question asks about the removal of some nodes.
type Question struct {
	Purpose Purpose
	// Claims are those of the nodes, and Pods the pods on them that have to move.
	Claims []*karpv1.NodeClaim
	Pods   []*corev1.Pod
	// Ahead is set for ForCordon. It holds the nodes that are cordoned already, whose pods get their room first. The
	// others follow in order, GroupSize nodes to a simulation.
	Ahead     []*karpv1.NodeClaim
	GroupSize int
	// MaxPrice, if set, is the most that the launches may cost an hour, whatever the cloud picks for them.
	MaxPrice *float64
	// Layout is set for ForLayout.
	Layout *v1alpha1.BatchLayout
	// Pool and Node are set for ForStatic.
	Pool *karpv1.NodePool
	Node *corev1.Node
}

// Key tells the questions of one reconcile apart.
func (q Question) Key() string {
	if q.Purpose == ForCordon {
		return string(q.Purpose) // There is one, and its answer still serves the nodes that it covers.
	}
	names := lo.Map(q.Claims, func(claim *karpv1.NodeClaim, _ int) string { return claim.Name })
	slices.Sort(names)
	return string(q.Purpose) + " " + strings.Join(names, " ")
}

// Answer is what a simulation found: the pods fit, some do not, or it is unknown.
type Answer struct {
	// Unknown says why there is no answer. TimedOut is set if the question was too large.
	Unknown  string
	TimedOut bool
	// Obstacle says why a layout's launches cannot be made.
	Obstacle string
	// Unschedulable says, for each pod that fits nowhere, why.
	Unschedulable map[types.UID]Reason
	// Launches are the new nodes that the pods in NeedsLaunch need.
	Launches    []NewNode
	NeedsLaunch sets.Set[types.UID]
	// OverPrice is true if the launches cannot be kept under MaxPrice.
	OverPrice bool
	// OverLimit names the pools that the launches put over their limits until the nodes have gone.
	OverLimit []string
	// Booting names the NodeClaims, not yet initialized, that the pods count on.
	Booting []string
	// Hosts holds the provider IDs of all the existing nodes that the pods count on.
	Hosts []string
	// Took is how long the simulation ran.
	Took time.Duration

	// pods are those that were asked about.
	pods sets.Set[types.UID]
}

// covers reports whether it is about all these pods.
func (a Answer) covers(pods []*corev1.Pod) bool {
	return lo.EveryBy(pods, func(pod *corev1.Pod) bool { return a.pods.Has(pod.UID) })
}

// Reason says why a pod fits nowhere.
type Reason struct {
	// Limit is true if a pool's limits keep it from a new node.
	Limit   bool
	Message string
}

// NewNode is a launch, as it would be with its cheapest offering. It has no instance type if there is no offering.
type NewNode struct {
	Pool, InstanceType, CapacityType string
	Price                            float64
}

// Answers are an Oracle's, as of the snapshot's time.
type Answers struct {
	simulations map[string]Answer
	// The others are nil until they have been asked for.
	prices        map[string]float64
	groupBlockers map[string]string
	drift         *DriftAnswer
	proposal      *layout.Proposal
}

// needs is what a Plan had to do without.
type needs struct {
	simulations []Question
	prices      []*karpv1.NodeClaim
	groups      []*corev1.Node
	drift       []*karpv1.NodeClaim
	search      *layout.Request
}

func (n needs) none() bool {
	return len(n.simulations)+len(n.prices)+len(n.groups)+len(n.drift) == 0 && n.search == nil
}

// Decide calls Plan until it lacks no answer, adding the oracle's answers to the snapshot.
func Decide(s *Snapshot, oracle Oracle) Result {
	for {
		result := Plan(*s)
		// Each kind of answer may change the questions of the kinds after it.
		switch needs := result.needs; {
		case needs.none():
			return result
		case len(needs.groups) > 0:
			s.Answers.groupBlockers = lo.Assign(oracle.GroupBlockers(needs.groups))
		case needs.search != nil:
			s.Answers.proposal = new(oracle.Optimize(*needs.search))
		case len(needs.prices) > 0:
			s.Answers.prices = lo.Assign(oracle.Prices(needs.prices))
		case len(needs.drift) > 0:
			s.Answers.drift = new(oracle.Drift(needs.drift))
		default:
			s.Answers.simulations = lo.Assign(s.Answers.simulations)
			for _, q := range needs.simulations {
				answer := oracle.Simulate(q)
				answer.pods = uids(q.Pods)
				if s.Answers.simulations[q.Key()] = answer; answer.Unknown != "" {
					break
				}
			}
		}
	}
}

// LacksAnswers reports whether Plan had to do without one, so that the Result must not be carried out.
func (r *Result) LacksAnswers() bool { return !r.needs.none() }

// Confirm returns those of a Result's irreversible actions that Plan still calls for, once what the Result wants
// reread has been put into its snapshot. So every gate is asked again, of the API server's own word. Nothing is done to
// the Nodes that were left unread.
func Confirm(live Snapshot, result Result, unread ...*corev1.Node) []Action {
	planned, spared := sets.New(lo.Map(result.Actions, func(a Action, _ int) Op { return a.Operation() })...), sets.New[string]()
	if len(unread) > 0 {
		x := newIndex(&live)
		spared.Insert(lo.Map(unread, func(node *corev1.Node, _ int) string { return x.idOf(node) })...)
	}
	return lo.Filter(Plan(live).Actions, func(a Action, _ int) bool {
		return a.Operation().Verb.Irreversible() && planned.Has(a.Operation()) && !spared.Has(a.Operation().Subject)
	})
}

func uids(pods []*corev1.Pod) sets.Set[types.UID] {
	set := make(sets.Set[types.UID], len(pods))
	for _, pod := range pods {
		set.Insert(pod.UID)
	}
	return set
}
