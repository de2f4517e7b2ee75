package plan

import (
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// While a node drains, Karpenter's provisioner tries each of its pods on every node, every 10 seconds. For a large batch
// that costs more than all that the run does. So the run watches the room that it has found, and Karpenter need not.

const (
	// largeBatch is the most nodes that a batch may have and still leave that to Karpenter.
	largeBatch = 100
	// slowDrain is how long the room is trusted with no pod leaving and no new simulation. Other pods may be taking it.
	slowDrain = 15 * time.Second
)

// room is what the simulations of one batch have found. Its sets hold provider IDs, and are never edited.
type room struct {
	batchStartedAt, foundAt time.Time
	// placed are the members whose pods all have a place, and hosts the nodes on which they have it.
	placed, hosts sets.Set[string]
}

// roomOfBatch is empty if the open batch, or this process, has yet to find any.
func (v *view) roomOfBatch() room {
	startedAt := v.status.Batch.StartedAt.Time
	return lo.Ternary(v.memory.room.batchStartedAt.Equal(startedAt), v.memory.room, room{batchStartedAt: startedAt})
}

// noteRoom adds the members that a simulation has just found ready hosts for.
func (p *planner) noteRoom(members []*node, hosts []string) {
	r := p.roomOfBatch()
	r.foundAt, r.placed, r.hosts = p.Now, r.placed.Clone(), r.hosts.Union(sets.New(hosts...))
	for _, n := range members {
		if r.placed.Insert(n.providerID()); len(p.memory.fits[n.id()].unschedulable) > 0 {
			r.placed.Delete(n.providerID())
		}
	}
	p.memory.room = r
}

// watchRoom says which members of a large batch need not wake the provisioner.
func (p *planner) watchRoom() {
	if p.stage() != v1alpha1.BatchDraining || len(p.status.Batch.NodeClaims) <= largeBatch {
		return
	}
	r, members := p.roomOfBatch(), p.those(func(n *node) bool { return n.member })
	// The run simulates the others again before it deletes them.
	if draining := where(members, func(n *node) bool { return n.deleted || n.going }); len(moversOf(draining)) > 0 {
		if slow := p.drainStuck(slowDrain) && p.Now.Sub(r.foundAt) >= slowDrain; slow || !lo.EveryBy(r.hosts.UnsortedList(), p.takesPods) {
			return
		}
		// The provisioner would keep consolidation off them.
		p.result.Nominate = sets.List(r.hosts)
	}
	p.result.HaveRoom = r.placed.Intersection(sets.New(lo.Map(members, func(n *node, _ int) string { return n.providerID() })...))
}

// takesPods reports whether the node with this provider ID is in service, and is not about to leave it.
func (v *view) takesPods(providerID string) bool {
	node := v.nodeIDs[providerID]
	return staysReady(node) && !node.Spec.Unschedulable && !v.deleting(node) && !v.Disrupting.Has(providerID)
}
