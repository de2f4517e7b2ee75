package plugin

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func (a *app) continueCommand() *cobra.Command {
	var w waitFlags
	cmd := &cobra.Command{
		Use: "continue RUN", Short: "Approve a run's canary, or accept the damage that has halted it",
		Args: argCount(1, 1), ValidArgsFunction: a.names(runKind),
	}
	w.addTo(cmd)
	cmd.RunE = a.connected(func(ctx context.Context, args []string) error { return a.continueRun(ctx, bareName(args[0]), w) })
	return cmd
}

func (a *app) continueRun(ctx context.Context, name string, w waitFlags) error {
	run, err := a.readRun(ctx, name)
	switch {
	case err != nil:
		return err
	case run.Status.Phase.Finished():
		a.out.Line("Run %s has already ended %s.", name, run.Status.Phase)
	case run.Halted():
		if err := a.answer(ctx, run, run.Status.Health.HaltedAt); err != nil {
			return err
		}
		a.out.Line("Run %s goes on without waiting for what is down now. It halts again at any further loss.", name)
	case run.AwaitsApproval() && run.Status.Canary.AwaitingApprovalSince != nil:
		if err := a.answer(ctx, run, run.Status.Canary.AwaitingApprovalSince); err != nil {
			return err
		}
		a.out.Line("The canary of run %s is approved, and its other nodes follow.", name)
	default:
		a.out.Line("Run %s is not halted, so there is nothing to accept, and no canary awaits approval: %s", name, run.Status.Message)
	}
	if !w.wanted() {
		return nil
	}
	status, err := a.followRun(ctx, w, name)
	if err != nil {
		return err
	}
	return outcome(name, status)
}

// answer names this very halt or canary by its time, so that it cannot let a later one through.
func (a *app) answer(ctx context.Context, run *v1alpha1.NodeRetirement, since *metav1.Time) error {
	stored := run.DeepCopy()
	metav1.SetMetaDataAnnotation(&run.ObjectMeta, v1alpha1.ContinueAnnotation, text.Instant(since.Time))
	if err := a.kube.Patch(ctx, run, client.MergeFrom(stored)); err != nil {
		return fmt.Errorf("continuing the run, %w", err)
	}
	return nil
}

// continued reports whether the run's status still describes a wait that has been answered.
func continued(run *v1alpha1.NodeRetirement) bool {
	var since *metav1.Time
	switch {
	case run.Halted():
		since = run.Status.Health.HaltedAt
	case run.AwaitsApproval():
		since = run.Status.Canary.AwaitingApprovalSince
	}
	return since != nil && run.Annotations[v1alpha1.ContinueAnnotation] == text.Instant(since.Time)
}
