package pools

import (
	"cmp"

	"github.com/awslabs/operatorpkg/status"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// Condition returns one of a NodeClaim's conditions, or nil. Karpenter's own accessor fills in missing conditions,
// which must not happen to an object that belongs to the cache.
func Condition(claim *karpv1.NodeClaim, conditionType string) *status.Condition {
	for i := range claim.Status.Conditions {
		if claim.Status.Conditions[i].Type == conditionType {
			return &claim.Status.Conditions[i]
		}
	}
	return nil
}

// Is reports whether one of a NodeClaim's conditions is true.
func Is(claim *karpv1.NodeClaim, conditionType string) bool {
	return Condition(claim, conditionType).IsTrue()
}

// StartupProblem says what keeps a NodeClaim that has a Node from initializing, such as a startup taint, or is empty.
func StartupProblem(claim *karpv1.NodeClaim) string {
	return Problem(claim, karpv1.ConditionTypeInitialized)
}

// Problem says why one of a NodeClaim's conditions is not true. It is empty if it is, or if Karpenter has yet to look.
func Problem(claim *karpv1.NodeClaim, conditionType string) string {
	condition := Condition(claim, conditionType)
	if condition == nil || condition.IsTrue() || condition.Reason == "AwaitingReconciliation" {
		return ""
	}
	return cmp.Or(condition.Message, condition.Reason)
}
