package cloudprovider

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

// NodeGroups removes the machines of nodes that a cloud's own node groups run. It never changes a group's bounds.
type NodeGroups interface {
	// Find returns the machine of each node, in order, going by the provider IDs. It takes them together so that a
	// group is read once, however large: the clouds allow few such calls.
	Find(ctx context.Context, nodes ...*corev1.Node) []Machine
	// Remove asks once, with no retry, for exactly this machine to go and its group to shrink by one. It need not wait.
	Remove(ctx context.Context, node *corev1.Node) error
}

// MachineState is how far a machine is from being gone.
type MachineState int

// The states of a machine.
const (
	// MachineInService counts towards its group's Size.
	MachineInService MachineState = iota
	// MachineLeaving is being removed. To ask again might shrink its group twice.
	MachineLeaving
	// MachineGone is certain to exist no longer, and has no group. Its Node is deleted.
	MachineGone
)

// Machine is an unmanaged node as its cloud knows it.
type Machine struct {
	State MachineState
	Group NodeGroup
	// Err gives the cause and the fix if the machine is in no group, or the controller may not shrink that group. The
	// other fields then mean nothing.
	Err error
}

// NodeGroup is an Auto Scaling group or an agent pool.
type NodeGroup struct {
	// Name is what the cloud calls it.
	Name string
	// Alias is what a Cluster Autoscaler calls it, if that differs.
	Alias string
	// Size is how many machines it wants, and MinSize the fewest that it may.
	Size, MinSize int
	// Autoscaled is true if the cloud says that a Cluster Autoscaler manages it.
	Autoscaled bool
	// Busy is true while an operation runs that a removal must wait for.
	Busy bool
}
