package retirement

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	pscheduling "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/price"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/simulation"
	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
)

// driftCheckTime bounds how long the cloud provider is asked about drift.
const driftCheckTime = 30 * time.Second

// unsynced is the answer while Karpenter's picture of the cluster lacks a NodeClaim that has not launched.
const unsynced = "waiting for every NodeClaim in the cluster to launch"

// oracle answers the planner's questions for one reconcile, from Karpenter's scheduler and from the cloud.
type oracle struct {
	// ctx is the reconcile's. The planner knows of none.
	ctx      context.Context
	deps     Dependencies
	prices   *price.Book
	premises simulation.Premises
	// launches holds, by question, what its answer calls for.
	launches map[string][]*pscheduling.NodeClaim
	// took is the time spent in simulations.
	took time.Duration
}

func (c *Controller) newOracle(ctx context.Context) *oracle {
	return &oracle{ctx: ctx, deps: c.deps, prices: price.NewBook(c.deps.Client, c.deps.Provider), launches: map[string][]*pscheduling.NodeClaim{}}
}

// Simulate implements plan.Oracle.
func (o *oracle) Simulate(q plan.Question) plan.Answer {
	if !o.deps.Simulator.Synced(o.ctx) {
		return plan.Answer{Unknown: unsynced}
	}
	began := o.deps.StockClock.Now()
	found, err := o.simulate(q)
	answer := plan.Answer{Took: o.deps.StockClock.Since(began), TimedOut: errors.Is(err, simulation.ErrTooLarge)}
	if o.took += answer.Took; err != nil {
		if answer.Unknown = text.Clip(err.Error(), 400); !answer.TimedOut && o.ctx.Err() == nil {
			log.FromContext(o.ctx).Error(err, "failed simulating")
		}
		return answer
	}
	answer.Unschedulable = lo.MapValues(found.Unschedulable, func(reason simulation.Reason, _ types.UID) plan.Reason { return plan.Reason(reason) })
	answer.NeedsLaunch, answer.OverLimit, answer.Booting, answer.Hosts = found.NeedsLaunch, found.OverLimit, found.Booting, found.Hosts
	for _, launch := range found.Launches {
		likely := plan.NewNode{Pool: launch.NodePoolName}
		if it, offering := price.Cheapest(launch); it != nil {
			likely.InstanceType, likely.CapacityType, likely.Price = it.Name, offering.CapacityType(), offering.Price
		}
		answer.Launches = append(answer.Launches, likely)
	}
	// A layout's launches keep the choice of types that they were given.
	affordable := lo.Ternary(q.Purpose == plan.ForLayout, price.Within, price.Restrict)
	answer.OverPrice, answer.Obstacle = q.MaxPrice != nil && !affordable(found.Launches, *q.MaxPrice), found.Obstacle
	o.launches[q.Key()] = found.Launches
	return answer
}

func (o *oracle) simulate(q plan.Question) (simulation.Plan, error) {
	switch q.Purpose {
	case plan.ForCordon:
		return o.simulateInGroups(q)
	case plan.ForLayout:
		return o.deps.Simulator.Follow(o.ctx, providerIDs(q.Claims), *q.Layout)
	case plan.ForStatic:
		return o.simulateStatic(q)
	default:
		return o.deps.Simulator.Run(o.ctx, providerIDs(q.Claims), o.premises)
	}
}

// simulateInGroups says only which pods fit nowhere, and what has to be launched for the question's own nodes.
func (o *oracle) simulateInGroups(q plan.Question) (simulation.Plan, error) {
	ahead, own := lo.Chunk(q.Ahead, q.GroupSize), lo.Chunk(q.Claims, q.GroupSize)
	plans, err := o.deps.Simulator.RunInTurn(o.ctx, lo.Map(slices.Concat(ahead, own), func(group []*karpv1.NodeClaim, _ int) sets.Set[string] {
		return providerIDs(group)
	}))
	all := simulation.Plan{Unschedulable: map[types.UID]simulation.Reason{}}
	for _, found := range lo.Drop(plans, len(ahead)) {
		maps.Copy(all.Unschedulable, found.Unschedulable)
		all.Launches = append(all.Launches, found.Launches...)
	}
	return all, err
}

func (o *oracle) simulateStatic(q plan.Question) (simulation.Plan, error) {
	launch, err := o.deps.Simulator.Static(o.ctx, q.Pool, q.Node, q.Pods)
	if err != nil {
		return simulation.Plan{}, err
	}
	// A static pool's launch lists instance types only if it has to be priced.
	if q.MaxPrice != nil || o.premises.Shielded != nil {
		launch.InstanceTypeOptions = lo.Filter(o.prices.Types(o.ctx, q.Pool.Name), func(it *cloudprovider.InstanceType, _ int) bool {
			return it.Requirements.Intersects(launch.Requirements) == nil
		})
	}
	return simulation.Plan{Launches: []*pscheduling.NodeClaim{launch}}, nil
}

func providerIDs(claims []*karpv1.NodeClaim) sets.Set[string] {
	return sets.New(lo.Map(claims, func(claim *karpv1.NodeClaim, _ int) string { return claim.Status.ProviderID })...)
}

// Optimize implements plan.Oracle.
func (o *oracle) Optimize(request layout.Request) layout.Proposal {
	if !o.deps.Simulator.Synced(o.ctx) {
		return layout.Proposal{Unknown: unsynced}
	}
	proposal, err := o.deps.Simulator.Optimize(o.ctx, request, o.prices)
	if err != nil {
		if o.ctx.Err() == nil {
			log.FromContext(o.ctx).Error(err, "failed searching for a cheaper fleet")
		}
		return layout.Proposal{Failed: true, Unknown: text.Clip("searching for a cheaper fleet, "+err.Error(), 400)}
	}
	return proposal
}

// Prices implements plan.Oracle.
func (o *oracle) Prices(claims []*karpv1.NodeClaim) map[string]float64 {
	prices := map[string]float64{}
	for _, claim := range claims {
		if hourly, known := o.prices.Of(o.ctx, claim.Labels); known {
			prices[claim.Name] = hourly
		}
	}
	return prices
}

// GroupBlockers implements plan.Oracle.
func (o *oracle) GroupBlockers(nodes []*corev1.Node) map[string]string {
	blockers, err := o.deps.Groups.Obstacles(o.ctx, nodes)
	if err != nil {
		return lo.SliceToMap(nodes, func(node *corev1.Node) (string, string) {
			return node.Name, text.Clip("its node group could not be checked, "+err.Error(), 400)
		})
	}
	return blockers
}

// Drift implements plan.Oracle. A machine that is gone has not drifted.
func (o *oracle) Drift(claims []*karpv1.NodeClaim) plan.DriftAnswer {
	ctx, cancel := context.WithTimeout(o.ctx, driftCheckTime)
	defer cancel()
	reasons := make([]cloudprovider.DriftReason, len(claims))
	errs := inParallel(ctx, len(claims), func(i int) (err error) {
		reasons[i], err = o.deps.Provider.IsDrifted(ctx, claims[i].DeepCopy())
		return cloudprovider.IgnoreNodeClaimNotFoundError(err)
	})
	if i := slices.IndexFunc(reasons, func(reason cloudprovider.DriftReason) bool { return reason != "" }); i >= 0 {
		return plan.DriftAnswer{Drifted: claims[i]}
	}
	if err := cmp.Or(errs...); err != nil {
		return plan.DriftAnswer{Unknown: text.Clip(err.Error(), 400)}
	}
	return plan.DriftAnswer{}
}
