package plugin

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func (a *app) cancelCommand() *cobra.Command {
	var w waitFlags
	cmd := &cobra.Command{Use: "cancel RUN", Short: "Stop a run; nodes that are already draining still go", Args: argCount(1, 1), ValidArgsFunction: a.names(runKind)}
	w.addTo(cmd)
	cmd.RunE = a.connected(func(ctx context.Context, args []string) error { return a.cancel(ctx, bareName(args[0]), w) })
	return cmd
}

func (a *app) readRun(ctx context.Context, name string) (*v1alpha1.NodeRetirement, error) {
	run := &v1alpha1.NodeRetirement{}
	err := a.kube.Get(ctx, client.ObjectKey{Name: name}, run)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("no run is named %q; `kubectl ebbtide history` lists them", name)
	}
	return run, err
}

func (a *app) cancel(ctx context.Context, name string, w waitFlags) error {
	run, err := a.readRun(ctx, name)
	switch {
	case err != nil:
		return err
	case run.Status.Phase.Finished():
		a.out.Line("Run %s has already ended %s.", name, run.Status.Phase)
		return nil
	case run.Origin() == v1alpha1.OriginDisable:
		return a.reopenRefusal(ctx, run.Spec.Scope.NodePoolName, "hold the pool, or use `kubectl ebbtide enable "+run.Spec.Scope.NodePoolName+"`")
	case run.Origin() == v1alpha1.OriginDecommission:
		return a.reopenRefusal(ctx, run.Spec.Scope.NodePoolName, "use `kubectl ebbtide decommission "+run.Spec.Scope.NodePoolName+" --cancel`")
	case run.Origin() == v1alpha1.OriginRollout:
		return fmt.Errorf("the pool would start this run again; stop it with `kubectl ebbtide pause %s --for 4h`, or roll back by reverting the change. "+
			"Removing %s would hand the drifted nodes to Karpenter, which checks nothing", run.Spec.Scope.NodePoolName, v1alpha1.RolloutAnnotation)
	}
	stored := run.DeepCopy()
	run.Spec.Cancel = true
	if err := a.kube.Patch(ctx, run, client.MergeFrom(stored)); err != nil {
		return fmt.Errorf("cancelling the run, %w", err)
	}
	a.out.Line("Run %s is cancelled. Nodes that are already draining still go.", name)
	if run.Spec.Optimize || run.Consolidates() {
		a.out.Line("A batch whose pods have begun to move to new nodes is finished first, so that the fleet is no dearer. To stop that too, pause the pool.")
	}
	if !w.wanted() {
		return nil
	}
	_, err = a.followRun(ctx, w, name)
	return err
}
