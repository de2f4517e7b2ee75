package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	sdk "github.com/aws/karpenter-provider-aws/pkg/aws"
)

// fleetClient is an EC2 client whose spot fleets use the allocation strategy of the cluster settings.
type fleetClient struct {
	sdk.EC2API
	// spotStrategy is asked at each launch, since the settings are live. "" leaves the provider's choice.
	spotStrategy func() string
}

// CreateFleet changes the strategy alone. The provider gives every offering its price as a priority, whatever the
// strategy, so capacity-optimized-prioritized needs nothing more.
func (c fleetClient) CreateFleet(ctx context.Context, input *ec2.CreateFleetInput, opts ...func(*ec2.Options)) (*ec2.CreateFleetOutput, error) {
	strategy := c.spotStrategy()
	if strategy == "" || input.SpotOptions == nil {
		return c.EC2API.CreateFleet(ctx, input, opts...)
	}
	// The provider reads its input again after the call.
	fleet, spot := *input, *input.SpotOptions
	spot.AllocationStrategy = ec2types.SpotAllocationStrategy(strategy)
	fleet.SpotOptions = &spot
	return c.EC2API.CreateFleet(ctx, &fleet, opts...)
}
