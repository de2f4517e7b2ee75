package queue

import (
	"context"
	"strings"

	"github.com/samber/lo"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/metrics"
	"sigs.k8s.io/karpenter/pkg/operator/logging"
)

// Announce gives a command that bypasses the queue the log line, the nominations and the counts of one that it starts.
func Announce(ctx context.Context, command disruption.Command, recorder events.Recorder, cluster *state.Cluster) {
	log.FromContext(ctx).WithValues("command", command.String()).Info("disrupting node(s)", command.LogValues()...)
	command.Results.Record(log.IntoContext(ctx, logging.NopLogger), recorder, cluster)
	labels := map[string]string{
		"decision": string(command.Decision()), metrics.ReasonLabel: strings.ToLower(string(command.Reason())),
		disruption.ConsolidationTypeLabel: command.ConsolidationType(),
	}
	disruption.DecisionsPerformedTotal.Inc(labels)
	for _, pool := range lo.UniqMap(command.Candidates, func(c *disruption.Candidate, _ int) string { return c.NodePool.Name }) {
		disruption.NodepoolDecisionsPerformed.Inc(lo.Assign(labels, map[string]string{metrics.NodePoolLabel: pool}))
	}
}
