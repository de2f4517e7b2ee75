// Package queue owns what Ebbtide does to the insides of Karpenter's disruption queue.
package queue

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
)

// ReleaseAbandoned gives up each command whose first NodeClaim has vanished. Karpenter follows a command only through
// that NodeClaim, so its other nodes would stay tainted, use up the budget and hold up any run until a restart.
//
// Call it only from the disruption loop, between its reconciles: no command can then be starting for the same nodes.
func ReleaseAbandoned(q *disruption.Queue, cluster *state.Cluster) {
	for _, command := range q.GetCommands() {
		// The queue may be writing the command's outcome, so nothing here may read or copy the whole of it.
		if candidates := command.Candidates; !cluster.NodeClaimExists(candidates[0].NodeClaim.Name) {
			q.CompleteCommand(&disruption.Command{Candidates: candidates})
		}
	}
}

// Tainted reports whether the node has the taint that the queue and Karpenter's termination give it.
func Tainted(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(&karpv1.DisruptedNoScheduleTaint) })
}
