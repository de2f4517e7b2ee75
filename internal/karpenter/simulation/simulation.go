// Package simulation owns the executor's use of Karpenter's scheduler: where would these nodes' pods go, and what has
// to be launched for them?
package simulation

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator/logging"
)

// timeout bounds one simulation, as Karpenter bounds its own.
const timeout = time.Minute

// ErrTooLarge is a simulation that ran out of time. Its cost grows with the pods to move times the nodes to try.
var ErrTooLarge = fmt.Errorf("simulating the pods' moves took more than %s", timeout)

// Simulator plans and launches with a Provisioner of its own.
type Simulator struct {
	// Recreate, if set, edits copies of pods that are about to move into what admission will make of their replacements.
	Recreate func(context.Context, []*corev1.Pod) error

	client      client.Client
	provider    cloudprovider.CloudProvider
	cluster     *state.Cluster
	provisioner *provisioning.Provisioner
}

// New returns a Simulator. gated is a client that hides closed pools, and build makes a Provisioner.
func New(gated client.Client, provider cloudprovider.CloudProvider, cluster *state.Cluster,
	build func(client.Client, cloudprovider.CloudProvider) *provisioning.Provisioner,
) *Simulator {
	kube := viewClient{takingTurns{gated}}
	return &Simulator{
		client: kube, provider: provider, cluster: cluster,
		provisioner: build(placeholderClient{Client: kube, provider: provider}, placeholderProvider{provider}),
	}
}

// Premises are what a simulation takes to be so, though the cluster does not show it.
type Premises struct {
	// Shielded holds the provider IDs of nodes that receive no pod.
	Shielded sets.Set[string]
	// Gone holds the provider IDs of nodes that have left. Their pods keep the room that they would have taken.
	Gone sets.Set[string]
	// Assumed are the nodes that would have been launched for them.
	Assumed []*state.StateNode
	// Closed names a pool that launches nothing.
	Closed string

	// absent holds the provider IDs of nodes that are left out, together with their pods.
	absent sets.Set[string]
	// reopened names the Nodes that receive pods whatever their marks and cordons say.
	reopened sets.Set[string]
	// booked holds, by provider ID, the room on a node that is spoken for.
	booked map[string]corev1.ResourceList
}

// Run simulates the removal of the nodes with these provider IDs. The cluster state must be synced.
//
// Pending pods and the pods of all other nodes that are leaving compete for the same room, so none is promised twice.
func (s *Simulator) Run(ctx context.Context, providerIDs sets.Set[string], premises Premises) (Plan, error) {
	return bounded(ctx, func(ctx context.Context) (Plan, error) {
		sc, err := s.observe(ctx, providerIDs, premises)
		if err != nil {
			return Plan{}, err
		}
		pods, err := sc.displaced(ctx, providerIDs, premises.Gone)
		if err != nil {
			return Plan{}, err
		}
		if pods, err = s.recreated(ctx, pods); err != nil {
			return Plan{}, err
		}
		return sc.plan(ctx, pods)
	})
}

// Move simulates one pod, given as its replacement will be, while every node stays. Pending pods compete for
// the same room. The cluster state must be synced.
func (s *Simulator) Move(ctx context.Context, pod *corev1.Pod) (Plan, error) {
	return bounded(ctx, func(ctx context.Context) (Plan, error) {
		sc, err := s.observe(ctx, nil, Premises{})
		if err != nil {
			return Plan{}, err
		}
		sc.ours.Insert(pod.UID)
		return sc.plan(ctx, []*corev1.Pod{pod.DeepCopy()})
	})
}

// Synced reports whether the cluster state is fit for a simulation.
func (s *Simulator) Synced(ctx context.Context) bool { return s.cluster.Synced(ctx) }

// bounded runs a simulation within the timeout, and keeps the scheduler's remarks on it out of the log.
func bounded[T Plan | Room](ctx context.Context, simulate func(context.Context) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithTimeoutCause(log.IntoContext(ctx, logging.NopLogger), timeout, ErrTooLarge)
	defer cancel()
	found, err := simulate(ctx)
	if err != nil {
		return none, cmp.Or(context.Cause(ctx), err)
	}
	return found, nil
}
