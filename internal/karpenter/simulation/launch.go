package simulation

import (
	"context"
	"fmt"

	"github.com/samber/lo"
	"golang.org/x/sync/semaphore"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// parallelLaunches is how many of a batch's NodeClaims are sent to the API server at once.
const parallelLaunches = 16

// turnKey holds, in a context, a function that waits for a NodeClaim's turn to be sent.
type turnKey struct{}

// takingTurns spreads out the requests of CreateNodeClaims, which still checks every launch against the pool's limits
// before the first of them counts.
type takingTurns struct{ client.Client }

func (c takingTurns) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	send := func() error { return c.Client.Create(ctx, obj, opts...) }
	if inTurn, ok := ctx.Value(turnKey{}).(func(func() error) error); ok {
		return inTurn(send)
	}
	return send()
}

// Launch creates the NodeClaims, labelled as the run's replacements, and returns the names of those it could create.
// The end of the context calls off those that have not been sent. In a large launch, each first waits for await.
func (s *Simulator) Launch(ctx context.Context, run, reason string, claims []*scheduling.NodeClaim, await func(context.Context)) ([]string, error) {
	slots := semaphore.NewWeighted(parallelLaunches)
	inTurn := func(send func() error) error {
		if err := slots.Acquire(ctx, 1); err != nil {
			return err
		}
		defer slots.Release(1)
		if len(claims) > parallelLaunches {
			if await(ctx); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		return send()
	}
	for _, claim := range claims {
		claim.Labels = lo.Assign(claim.Labels, map[string]string{v1alpha1.ReplacementLabel: run})
	}
	// Cut short, CreateNodeClaims would not give back a static pool's reservations.
	names, err := s.provisioner.CreateNodeClaims(context.WithValue(context.WithoutCancel(ctx), turnKey{}, inTurn), claims, provisioning.WithReason(reason))
	return lo.Compact(names), err
}

// Provision creates a plan's launches as ordinary NodeClaims, which belong to no run.
func (s *Simulator) Provision(ctx context.Context, plan Plan, reason string) error {
	if _, err := s.provisioner.CreateNodeClaims(ctx, plan.Launches, provisioning.WithReason(reason)); err != nil {
		return fmt.Errorf("launching nodes, %w", err)
	}
	return nil
}

// ReserveStatic returns how many of count nodes may be launched in a static pool, within its node limit. Launch them.
func (s *Simulator) ReserveStatic(pool *karpv1.NodePool, count int) int {
	return int(s.cluster.NodePoolState.ReserveNodeCount(pool.Name, pools.NodeLimit(pool), int64(count)))
}

// Nominate keeps Karpenter's consolidation, for a short while, off the nodes with these provider IDs.
func (s *Simulator) Nominate(ctx context.Context, providerIDs []string) {
	for _, providerID := range providerIDs {
		s.cluster.NominateNodeForPod(ctx, providerID)
	}
}
