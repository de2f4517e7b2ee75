package cloudprovider

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

// NodeGroups removes the machines of nodes that a cloud's own node groups run. It never changes a group's bounds.
type NodeGroups interface {
	// Find returns the node's machine and its group, going by the provider ID. It fails, with the cause and the fix, if
	// there is no such group or the controller lacks the permission to shrink it. A machine that is gone is no error.
	Find(ctx context.Context, node *corev1.Node) (Machine, error)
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
	// MachineGone no longer exists, and has no group.
	MachineGone
)

// Machine is an unmanaged node as its cloud knows it.
type Machine struct {
	State MachineState
	Group NodeGroup
}

// NodeGroup is an Auto Scaling group or an agent pool.
type NodeGroup struct {
	// Name is what the cloud calls it.
	Name string
	// Size is how many machines it wants, and MinSize the fewest that it may.
	Size, MinSize int
	// Autoscaled is true if the cloud says that a Cluster Autoscaler manages it.
	Autoscaled bool
	// Busy is true while an operation runs that a removal must wait for.
	Busy bool
}
