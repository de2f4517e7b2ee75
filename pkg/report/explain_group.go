package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	karpevents "sigs.k8s.io/karpenter/pkg/events"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// SharedObstacle is a blocker with the nodes that have it. Its remedy is worded for the first of them.
type SharedObstacle struct {
	Obstacle
	// Nodes is empty if it is the run's or the pool's own.
	Nodes []string `json:"nodes,omitempty"`
}

// share lists each blocker once: first those that are no node's own.
func share(own []Obstacle, nodes []Node) []SharedObstacle {
	shared, places := []SharedObstacle{}, map[string]int{}
	for _, node := range slices.Concat([]Node{{Obstacles: own}}, nodes) {
		for _, o := range node.Obstacles {
			if _, known := places[o.Message]; !known {
				places[o.Message], shared = len(shared), append(shared, SharedObstacle{Obstacle: o})
			}
			if entry := &shared[places[o.Message]]; places[o.Message] >= len(own) {
				entry.Nodes = append(entry.Nodes, node.Name)
			}
		}
	}
	slices.SortStableFunc(shared, func(a, b SharedObstacle) int { return cmp.Compare(a.rank, b.rank) })
	return shared
}

// RunExplanation is a run and all that keeps it from ending.
type RunExplanation struct {
	Meta
	Run
	Obstacles []SharedObstacle `json:"obstacles"`
	// Incomplete is true if a source could not be read, so that there may be more blockers.
	Incomplete bool `json:"incomplete,omitempty"`
	// Events is null if they could not be read.
	Events []Event `json:"events"`
}

// ExplainRun reports on one run, and on the nodes that its status names. For a run that has ended, those are the nodes
// that it left.
func (r *Reader) ExplainRun(ctx context.Context, name string) (RunExplanation, error) {
	run := &v1alpha1.NodeRetirement{}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: name}, run); apierrors.IsNotFound(err) {
		return RunExplanation{}, fmt.Errorf("no run is named %q; `kubectl ebbtide history` lists them", name)
	} else if err != nil {
		return RunExplanation{}, fmt.Errorf("getting noderetirement, %w", err)
	}
	machines, err := r.Machines(ctx, run.Spec.Scope.NodePoolName)
	if err != nil {
		return RunExplanation{}, err
	}
	byName := lo.KeyBy(machines, (*Machine).victimName)
	machines = lo.Compact(lo.Map(run.Status.Nodes, func(d v1alpha1.NodeDetail, _ int) *Machine { return byName[d.NodeClaim] }))
	e := RunExplanation{Meta: r.Begin(), Run: summarize(run)}
	s, complete := r.observe(ctx, &e.Meta, machines)
	nodes := s.nodes(machines, complete)
	for i := range nodes { // These only repeat the run's message, or concern Karpenter's own disruption.
		nodes[i].Obstacles = lo.Reject(nodes[i].Obstacles, func(o Obstacle, _ int) bool {
			return o.rank == rankBatch || (o.rank == rankContext && o.Kind == v1alpha1.BlockerPool)
		})
	}
	own := s.controllerBlockers()
	r.addRunBlockers(ctx, &e.Meta, &own, run)
	e.Obstacles, e.Incomplete = share(own.sorted(), nodes), !complete
	e.Events = r.currentEvents(ctx, &e.Meta, func(event Event) bool {
		return slices.Contains(activePhases, v1alpha1.RetirementPhase(event.Reason)) // The message has the present one.
	}, eventSubject{"NodeRetirement", run})
	return e, nil
}

// activePhases are also the reasons of the events that a run gets as it enters them.
var activePhases = []v1alpha1.RetirementPhase{
	v1alpha1.RetirementPending, v1alpha1.RetirementLaunching, v1alpha1.RetirementDraining,
	v1alpha1.RetirementTerminating, v1alpha1.RetirementCoolingDown, v1alpha1.RetirementBlocked,
}

// addRunBlockers adds what blocks a run even if it has no node left.
func (r *Reader) addRunBlockers(ctx context.Context, m *Meta, b *blockers, run *v1alpha1.NodeRetirement) {
	if run.Halted() {
		healthy := lo.FromPtr(meta.FindStatusCondition(run.Status.Conditions, v1alpha1.ConditionHealthy))
		b.add(rankHalt, v1alpha1.BlockerRun, haltRemedy(run), "%s", cmp.Or(healthy.Message, run.Status.Message))
	}
	if run.Status.Batch == nil || run.Status.Phase.Finished() {
		return
	}
	replacements, err := fetch.ListClaims(ctx, r.Client, client.MatchingLabels{v1alpha1.ReplacementLabel: run.Name})
	m.Read("the replacements", err)
	b.addStarting(replacements)
}

// addStarting adds the NodeClaims that have yet to initialize.
func (b *blockers) addStarting(claims []*karpv1.NodeClaim) {
	for _, claim := range claims {
		if claim.DeletionTimestamp == nil && !pools.Is(claim, karpv1.ConditionTypeInitialized) {
			b.add(rankBatch, v1alpha1.BlockerPool, "wait; if that lasts, see `kubectl describe nodeclaim "+claim.Name+"`",
				"NodeClaim %s of NodePool %s is starting%s", claim.Name, pools.NameOf(claim), inBrackets(pools.StartupProblem(claim)))
		}
	}
}

// PoolExplanation is a pool, with all that keeps it from launching nodes and its nodes from leaving.
type PoolExplanation struct {
	Meta
	PoolStatus
	LaunchObstacles []Obstacle       `json:"launchObstacles"`
	Obstacles       []SharedObstacle `json:"obstacles"`
	// Incomplete is true if a source could not be read, so that there may be more blockers.
	Incomplete bool `json:"incomplete,omitempty"`
	// Events is null if they could not be read.
	Events []Event `json:"events"`
}

// ExplainPool reports on one pool and all its nodes.
func (r *Reader) ExplainPool(ctx context.Context, name string) (PoolExplanation, error) {
	e := PoolExplanation{Meta: r.Begin()}
	pool, err := r.Pool(ctx, &e.Meta, name)
	if err != nil {
		return PoolExplanation{}, err
	}
	machines, err := r.Machines(ctx, name)
	if err != nil {
		return PoolExplanation{}, err
	}
	s, complete := r.observe(ctx, &e.Meta, machines)
	active := lo.FilterMap(s.Runs, func(run *v1alpha1.NodeRetirement, _ int) (Run, bool) {
		return summarize(run), run.Active() && !run.Spec.DryRun
	})
	e.PoolStatus, e.Incomplete = describePool(pool, active, e.ObservedAt), !complete
	launches := s.controllerBlockers()
	s.addLaunchBlockers(&launches, planPool(pool, s.Now), nil)
	e.LaunchObstacles, e.Obstacles = launches.sorted(), share(nil, s.nodes(machines, complete))
	e.Events = r.currentEvents(ctx, &e.Meta, func(event Event) bool {
		// The message and the blockers say the same, as of now.
		return event.Reason == karpevents.DisruptionBlocked || strings.HasPrefix(event.Reason, "Retirement") ||
			slices.ContainsFunc(pool.Status.Conditions, func(c status.Condition) bool { return c.Type == event.Reason })
	}, eventSubject{"NodePool", pool})
	return e, nil
}

// addLaunchBlockers adds what keeps a pool from launching a node with room for these requests, and reports whether
// there is any.
func (s clusterState) addLaunchBlockers(b *blockers, pool plan.Pool, requests corev1.ResourceList) bool {
	before := len(*b)
	if why := pools.WhyClosed(pool.NodePool, pool.Policy, s.Now); why != "" {
		reopens := !pool.Policy.Outlook(pool.NodePool, s.Now).NextEnable.IsZero()
		b.add(rankLasting, v1alpha1.BlockerPool, lo.Ternary(reopens, "wait, or ", "")+s.reopenRemedy(pool), "%s", why)
	} else if pool.DeletionTimestamp != nil {
		b.add(rankLasting, v1alpha1.BlockerPool, s.reopenRemedy(pool), "NodePool %s is being deleted", pool.Name)
	}
	if why := whyNotReady(pool.NodePool); why != "" {
		b.add(rankLasting, v1alpha1.BlockerPool, "see `kubectl describe nodepool "+pool.Name+"`, and its node class", "NodePool %s launches no node, since %s", pool.Name, why)
	}
	for _, name := range slices.Sorted(maps.Keys(pool.Spec.Limits)) {
		limit, used := pool.Spec.Limits[name], pool.Status.Resources[name]
		needed := used.DeepCopy()
		if needed.Add(requests[name]); used.Cmp(limit) >= 0 || needed.Cmp(limit) > 0 {
			b.add(rankLasting, v1alpha1.BlockerLimit, s.guardingDrift(pool, fmt.Sprintf("raise spec.limits.%s of NodePool %s", name, pool.Name)),
				"NodePool %s has no room for another node: it uses %s of its limits.%s of %s", pool.Name, &used, name, &limit)
		}
	}
	return len(*b) > before
}
