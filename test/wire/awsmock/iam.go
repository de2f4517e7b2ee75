package awsmock

import (
	"net/http"
	"slices"

	"github.com/samber/lo"
)

// The controller's role has a path, which the ARN of its session leaves out.
const (
	roleName   = "karpenter"
	roleARN    = "arn:aws:iam::" + account + ":role/controllers/" + roleName
	sessionARN = "arn:aws:sts::" + account + ":assumed-role/" + roleName + "/pod"
)

var noSuchRole = &apiError{status: http.StatusNotFound, code: "NoSuchEntity", message: "no such role"}

func getCallerIdentity(query) (any, *apiError) {
	return struct{ Arn, Account string }{sessionARN, account}, nil
}

func getRole(q query) (any, *apiError) {
	if q.Get("RoleName") != roleName {
		return nil, noSuchRole
	}
	return struct {
		ARN string `xml:"Role>Arn"`
	}{roleARN}, nil
}

// simulatePolicy judges by the policy that docs/takeover.md gives.
func (s *Server) simulatePolicy(q query) (any, *apiError) {
	if q.Get("PolicySourceArn") != roleARN {
		return nil, noSuchRole
	}
	tagged := slices.ContainsFunc(q.members("ContextEntries.member"), func(entry query) bool {
		return entry.Get("ContextKeyName") == "aws:ResourceTag/"+clusterTag && entry.Get("ContextKeyValues.member.1") == clusterName
	})
	action := q.Get("ActionNames.member.1")
	allowed := !s.datacenter.Group().Forbidden && tagged &&
		action == "autoscaling:TerminateInstanceInAutoScalingGroup" && q.Get("ResourceArns.member.1") == groupARN
	type result struct{ EvalActionName, EvalDecision string }
	return struct {
		Results []result `xml:"EvaluationResults>member"`
	}{[]result{{action, lo.Ternary(allowed, "allowed", "implicitDeny")}}}, nil
}
