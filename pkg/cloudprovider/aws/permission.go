package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	autoscalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
)

const terminateAction = "autoscaling:TerminateInstanceInAutoScalingGroup"

// permission asks IAM's policy simulator whether the controller may shrink a group. Auto Scaling has no dry run.
type permission struct {
	iam    *iam.Client
	sts    *sts.Client
	region string
	// principal is the ARN of the controller's role or user, once known.
	principal atomic.Pointer[string]
}

func newPermission(config aws.Config) *permission {
	return &permission{iam: iam.NewFromConfig(config), sts: sts.NewFromConfig(config), region: config.Region}
}

func (p *permission) check(ctx context.Context, group *autoscalingtypes.AutoScalingGroup) error {
	principal, err := p.identify(ctx)
	if err != nil {
		return err
	}
	// The simulator looks nothing up, so it is told what a policy's conditions are likely to test.
	facts := []iamtypes.ContextEntry{fact("aws:RequestedRegion", p.region)}
	for _, tag := range group.Tags {
		key, value := aws.ToString(tag.Key), aws.ToString(tag.Value)
		facts = append(facts, fact("aws:ResourceTag/"+key, value), fact("autoscaling:ResourceTag/"+key, value))
	}
	out, err := p.iam.SimulatePrincipalPolicy(ctx, &iam.SimulatePrincipalPolicyInput{
		PolicySourceArn: &principal, ActionNames: []string{terminateAction},
		ResourceArns: []string{aws.ToString(group.AutoScalingGroupARN)}, ContextEntries: facts,
	})
	if err != nil {
		return callError("iam:SimulatePrincipalPolicy", err)
	}
	if !slices.ContainsFunc(out.EvaluationResults, permits) {
		return fmt.Errorf("the controller lacks the permission %s on Auto Scaling group %s: grant it to %s",
			terminateAction, aws.ToString(group.AutoScalingGroupName), principal)
	}
	return nil
}

// permits passes over an organization's veto. The simulator reports one in error for service control policies that
// have conditions, and no grant could lift it.
func permits(result iamtypes.EvaluationResult) bool {
	vetoed := result.OrganizationsDecisionDetail != nil && !result.OrganizationsDecisionDetail.AllowedByOrganizations
	return result.EvalDecision == iamtypes.PolicyEvaluationDecisionTypeAllowed || vetoed
}

func fact(key, value string) iamtypes.ContextEntry {
	return iamtypes.ContextEntry{ContextKeyName: &key, ContextKeyType: iamtypes.ContextKeyTypeEnumString, ContextKeyValues: []string{value}}
}

func (p *permission) identify(ctx context.Context) (string, error) {
	if known := p.principal.Load(); known != nil {
		return *known, nil
	}
	caller, err := p.sts.GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", callError("sts:GetCallerIdentity", err)
	}
	principal := aws.ToString(caller.Arn)
	parsed, err := arn.Parse(principal)
	if err != nil {
		return "", fmt.Errorf("reading the controller's identity, %w", err)
	}
	// The simulator takes a role, not a session of it, and a session's ARN leaves out the role's path.
	if session, assumed := strings.CutPrefix(parsed.Resource, "assumed-role/"); assumed {
		name, _, _ := strings.Cut(session, "/")
		out, err := p.iam.GetRole(ctx, &iam.GetRoleInput{RoleName: &name})
		if err != nil {
			return "", callError("iam:GetRole", err)
		}
		principal = aws.ToString(out.Role.Arn)
	}
	p.principal.Store(&principal)
	return principal, nil
}

// callError leaves out a refusal's request ID, with which a blocker's message would change at every look.
func callError(action string, err error) error {
	refusal, refused := errors.AsType[smithy.APIError](err)
	switch {
	case !refused:
		return fmt.Errorf("calling %s, %w", action, err)
	case slices.Contains([]string{"AccessDenied", "AccessDeniedException", "UnauthorizedOperation"}, refusal.ErrorCode()):
		return fmt.Errorf("the controller lacks the permission %s: grant it to its role (%s)", action, refusal.ErrorMessage())
	default:
		return fmt.Errorf("calling %s, %w", action, refusal)
	}
}
