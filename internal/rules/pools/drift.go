package pools

import (
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// UnguardedDrift counts the pool's nodes that Karpenter's own drift, which checks no health, would replace if the pool
// were open and nothing blocked it.
func UnguardedDrift(pool string, policy *settings.Policy, claims []*karpv1.NodeClaim) int {
	if pool == "" || policy.Rollout.Drift {
		return 0
	}
	return lo.CountBy(claims, func(claim *karpv1.NodeClaim) bool {
		return NameOf(claim) == pool && claim.DeletionTimestamp == nil && Is(claim, karpv1.ConditionTypeDrifted)
	})
}
