// Package kwok wires Ebbtide to Karpenter's kwok provider, whose nodes are simulated.
package kwok

import (
	"context"
	"fmt"

	kwokprovider "sigs.k8s.io/karpenter/kwok/cloudprovider"

	"github.com/ebbtide-k8s/ebbtide/pkg/operator"
)

// Run runs the controller until the process ends.
func Run() error {
	ctx, op, err := operator.New("kwok")
	if err != nil {
		return err
	}
	provider, err := NewProvider(ctx, op)
	if err != nil {
		return err
	}
	op.WithControllers(ctx, op.Controllers(ctx, provider)...).Start(ctx)
	return nil
}

// NewProvider returns the kwok provider, with the instance types that its flags name. It also gives the
// operator kwok's node groups.
func NewProvider(ctx context.Context, op *operator.Operator) (*kwokprovider.CloudProvider, error) {
	instanceTypes, err := kwokprovider.ConstructInstanceTypes(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading instance types, %w", err)
	}
	op.NodeGroups = NodeGroups{Client: op.GetClient()}
	return kwokprovider.NewCloudProvider(ctx, op.GetClient(), instanceTypes), nil
}
