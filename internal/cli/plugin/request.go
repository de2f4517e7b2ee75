package plugin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-k8s/ebbtide/internal/cli/plugin/screen"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

// runFlags is the flags of a command that starts a run, other than the fields of its spec.
type runFlags struct {
	changeFlags
	name   string
	output format
}

func (f *runFlags) addTo(cmd *cobra.Command) {
	f.changeFlags.addTo(cmd)
	f.output.addTo(cmd)
	cmd.Flags().StringVar(&f.name, "name", "", "The run's name. A dry run that has one stays in the cluster.")
}

// requestRun shows a plan, asks, and starts the run unless the same command already has.
func (a *app) requestRun(ctx context.Context, spec v1alpha1.NodeRetirementSpec, flags runFlags) error {
	if flags.output != "" && !flags.dryRun {
		return errors.New("--output prints a plan, so it needs --dry-run")
	}
	m := a.reader.Begin()
	if _, err := a.reader.Pools(ctx, &m, spec.Scope.NodePoolName); err != nil {
		return err
	}
	digest := fmt.Sprintf("%.16x", sha256.Sum256(lo.Must(json.Marshal(spec))))
	if err := a.dropStoredPlan(ctx, flags.name); err != nil {
		return err
	}
	if flags.dryRun {
		plan, err := a.plan(ctx, newRun(flags.name, "plan-", spec))
		if err != nil {
			return err
		}
		return show(a, flags.output, planReport{m, plan}, func(s *screen.Screen, p planReport) { printPlan(s, p.Plan) })
	}
	name, err := a.repeatOf(ctx, digest, flags.name)
	if err != nil {
		return err
	}
	if name != "" {
		a.out.Line("Run %s was already started for this.", name)
	} else if name, err = a.start(ctx, spec, digest, flags); err != nil {
		return err
	}
	if name == "" || !flags.wait.wanted() {
		return nil
	}
	status, err := a.followRun(ctx, flags.wait, name)
	if err != nil {
		return err
	}
	return outcome(name, status)
}

type planReport struct {
	report.Meta
	report.Plan
}

// repeatOf names the run that the same command started: one that is active or, given a name, the run of that name.
func (a *app) repeatOf(ctx context.Context, digest, name string) (string, error) {
	var runs v1alpha1.NodeRetirementList
	if err := a.kube.List(ctx, &runs, client.MatchingLabels{v1alpha1.RequestLabel: digest}); err != nil {
		return "", fmt.Errorf("listing noderetirements, %w", err)
	}
	run, _ := lo.Find(runs.Items, func(run v1alpha1.NodeRetirement) bool {
		return run.Name == name || (name == "" && run.Active() && !run.Spec.Cancel)
	})
	return run.Name, nil
}

// start returns no name if an optimization has nothing to save.
func (a *app) start(ctx context.Context, spec v1alpha1.NodeRetirementSpec, digest string, flags runFlags) (string, error) {
	plan, err := a.plan(ctx, newRun("", "plan-", spec))
	if err != nil {
		return "", err
	}
	if len(plan.Status.Victims) == 0 && !spec.Optimize {
		printLeftOut(a.out, plan.Status, "Left out", shownLeftOut)
		return "", errors.New("no node is selected, so nothing was changed")
	}
	if printPlan(a.out, plan); len(plan.Status.Victims) == 0 {
		a.out.Line("No run was started.")
		return "", nil
	}
	if err := a.confirm(ctx, flags.yes); err != nil {
		return "", err
	}
	// The run may remove only the nodes that were shown, whatever has come into its scope since. An optimization keeps its
	// scope, since it would find another plan for fewer nodes.
	if !spec.Optimize {
		spec.Scope.NodeNames = nameSet(plan.Status.Victims)
	}
	run := newRun(flags.name, lo.Ternary(spec.Optimize, "optimize-", "retire-"), spec)
	run.Labels = map[string]string{v1alpha1.RequestLabel: digest}
	if err := a.kube.Create(ctx, run, a.author(ctx)); err != nil {
		return "", fmt.Errorf("creating the run, %w", err)
	}
	a.out.Line("Started run %s. To stop it: kubectl ebbtide cancel %[1]s", run.Name)
	return run.Name, nil
}

func newRun(name, prefix string, spec v1alpha1.NodeRetirementSpec) *v1alpha1.NodeRetirement {
	return &v1alpha1.NodeRetirement{ObjectMeta: metav1.ObjectMeta{Name: name, GenerateName: lo.Ternary(name == "", prefix, "")}, Spec: spec}
}
