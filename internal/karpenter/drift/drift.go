// Package drift owns the counting of a rollout's drifted nodes in Karpenter's own metrics.
package drift

import (
	"github.com/samber/lo"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/metrics"
)

// reason is the value of the label that Karpenter's series give drift.
const reason = "drifted"

// CountDecision counts one node as Karpenter counts one of its drift commands, each of which removes one.
func CountDecision(pool string, replaced bool) {
	decision := lo.Ternary(replaced, disruption.ReplaceDecision, disruption.DeleteDecision)
	labels := map[string]string{"decision": string(decision), metrics.ReasonLabel: reason, disruption.ConsolidationTypeLabel: ""}
	disruption.DecisionsPerformedTotal.Inc(labels)
	disruption.NodepoolDecisionsPerformed.Inc(lo.Assign(labels, map[string]string{metrics.NodePoolLabel: pool}))
}
