package aws

import (
	"context"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	ebbtideprovider "github.com/ebbtide-k8s/ebbtide/pkg/cloudprovider"
)

// ec2Answer is an instance's state or, if there is one, the code of a refusal.
type ec2Answer struct {
	state   ec2types.InstanceStateName
	refusal string
}

func (a ec2Answer) DescribeInstances(context.Context, *ec2.DescribeInstancesInput, ...func(*ec2.Options)) (*ec2.DescribeInstancesOutput, error) {
	if a.refusal != "" {
		return nil, &smithy.GenericAPIError{Code: a.refusal}
	}
	instance := ec2types.Instance{State: &ec2types.InstanceState{Name: a.state}}
	return &ec2.DescribeInstancesOutput{Reservations: []ec2types.Reservation{{Instances: []ec2types.Instance{instance}}}}, nil
}

func TestAnInstanceInNoGroupIsGoneOnlyForCertain(t *testing.T) {
	const notFound, requested = "InvalidInstanceID.NotFound", "2026-01-01T00:00:00Z"
	for name, c := range map[string]struct {
		answer    ec2Answer
		requested string
		state     ebbtideprovider.MachineState
		err       string
	}{
		"terminated":            {answer: ec2Answer{state: "terminated"}, state: ebbtideprovider.MachineGone},
		"shutting down":         {answer: ec2Answer{state: "shutting-down"}, state: ebbtideprovider.MachineLeaving},
		"stopped":               {answer: ec2Answer{state: "stopped"}, requested: requested, err: "in no Auto Scaling group"},
		"forgotten by EC2":      {answer: ec2Answer{refusal: notFound}, requested: requested, state: ebbtideprovider.MachineGone},
		"in another account":    {answer: ec2Answer{refusal: notFound}, err: "have no instance i-0a"},
		"hidden by permissions": {answer: ec2Answer{refusal: "UnauthorizedOperation"}, requested: requested, err: "lacks the permission ec2:DescribeInstances"},
	} {
		t.Run(name, func(t *testing.T) {
			node := &corev1.Node{Spec: corev1.NodeSpec{ProviderID: "aws:///us-west-2a/i-0a"}}
			node.Annotations = map[string]string{v1alpha1.RemovalRequestedAnnotation: c.requested}
			machine := nodeGroups{ec2: c.answer}.findUngrouped(t.Context(), node)
			if c.err != "" {
				NewWithT(t).Expect(machine.Err).To(MatchError(ContainSubstring(c.err)))
			} else {
				NewWithT(t).Expect(machine).To(Equal(ebbtideprovider.Machine{State: c.state}))
			}
		})
	}
}
