package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

const pollInterval = 500 * time.Millisecond

// durationFlag is a duration as the controller reads them. Zero is unset.
type durationFlag time.Duration

func (d *durationFlag) Type() string { return "duration" }
func (d *durationFlag) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (d *durationFlag) Set(value string) error {
	parsed, err := settings.ParseDuration(value)
	if err == nil && parsed == 0 {
		return errors.New("it must be longer than zero")
	}
	*d = durationFlag(parsed)
	return err
}

// waitFlags is the values of --wait and --timeout.
type waitFlags struct {
	enabled bool
	timeout durationFlag
}

func (w *waitFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&w.enabled, "wait", false, "Show the progress, and exit by the outcome.")
	cmd.Flags().Var(&w.timeout, "timeout", "Wait, but no longer than this. The work goes on.")
}

func (w waitFlags) wanted() bool { return w.enabled || w.timeout > 0 }

// poll calls done until it is, or until the wait ends.
func (a *app) poll(ctx context.Context, w waitFlags, done wait.ConditionWithContextFunc) error {
	defer a.out.EndProgress()
	if w.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(w.timeout))
		defer cancel()
	}
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, done)
	if err != nil && ctx.Err() != nil {
		return exitError{errors.New("stopped waiting, but the work goes on; see `kubectl ebbtide status`"), exitTimedOut}
	}
	return err
}

// showRun draws a run's bar, and prints each blocker and each call for a person that has not been shown.
func (a *app) showRun(run *v1alpha1.NodeRetirement, shown sets.Set[string]) {
	status := run.Status
	if continued(run) {
		a.out.Progress(int(status.Counts.Gone), int(status.Counts.Selected), "Waiting for the controller to go on")
		return
	}
	once := func(line, key string) {
		if !shown.Has(key) {
			shown.Insert(key)
			a.out.EndProgress()
			a.out.Line("%s", line)
		}
	}
	for _, node := range status.Nodes {
		for _, blocker := range node.Blockers {
			// What holds the run or the pool, such as a pause, is the same for every node.
			line, shared := "  "+cmp.Or(node.Node, node.NodeClaim)+": "+blocker.Message, blocker.Kind == v1alpha1.BlockerRun || blocker.Kind == v1alpha1.BlockerPool
			once(line, lo.Ternary(shared, blocker.Message, line))
		}
	}
	switch {
	case run.Halted():
		advice := haltAdvice(run.Name, run.Origin(), status.Health.Replacing)
		once(advice, advice+status.Health.HaltedAt.String())
	case run.AwaitsApproval():
		once(approvalAdvice(run.Name), status.Canary.AwaitingApprovalSince.String())
	}
	a.out.Progress(int(status.Counts.Gone), int(status.Counts.Selected), string(cmp.Or(status.Phase, v1alpha1.RetirementPending))+phrase(": ", status.Message))
}

func haltAdvice(run string, origin v1alpha1.Origin, replacing []string) string {
	if len(replacing) > 0 {
		return "The halt is being cleared: the new nodes that caused it are replaced first."
	}
	remedy := lo.Ternary(origin == v1alpha1.OriginRollout, "Revert or fix the change", "Get its pods Ready")
	return fmt.Sprintf("The run is halted. %s, or accept the damage: kubectl ebbtide continue %s", remedy, run)
}

func approvalAdvice(run string) string {
	return "The canary awaits approval: kubectl ebbtide continue " + run
}

// followRun shows a run until it has ended, and returns how.
func (a *app) followRun(ctx context.Context, w waitFlags, name string) (v1alpha1.NodeRetirementStatus, error) {
	var status v1alpha1.NodeRetirementStatus
	shown := sets.New[string]()
	err := a.poll(ctx, w, func(ctx context.Context) (bool, error) {
		run := &v1alpha1.NodeRetirement{}
		if err := a.kube.Get(ctx, client.ObjectKey{Name: name}, run); apierrors.IsNotFound(err) {
			return false, exitError{fmt.Errorf("run %s was deleted", name), exitCancelled}
		} else if err != nil {
			return false, err
		}
		status = run.Status
		a.showRun(run, shown)
		return !run.Active(), nil
	})
	if err == nil {
		printOptimizationResult(a.out, status.Optimization)
	}
	return status, err
}

// outcome is nil for a run that succeeded.
func outcome(name string, status v1alpha1.NodeRetirementStatus) error {
	codes := map[v1alpha1.RetirementPhase]int{
		v1alpha1.RetirementIncomplete: exitIncomplete, v1alpha1.RetirementFailed: exitRunFailed, v1alpha1.RetirementCancelled: exitCancelled,
	}
	if code, bad := codes[status.Phase]; bad {
		return exitError{fmt.Errorf("run %s ended %s: %s", name, status.Phase, status.Message), code}
	}
	return nil
}
