package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-k8s/ebbtide/internal/cli/plugin/screen"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

const (
	// shownNodes is how many nodes, or batches, a plan lists.
	shownNodes   = 20
	shownLeftOut = 5
	planTimeout  = 3 * time.Minute
	// searchTimeout is for a plan with optimize, which takes minutes on a large fleet.
	searchTimeout = 10 * time.Minute
	// planNoticeDelay is how long a plan may take before the wait is explained.
	planNoticeDelay = 5 * time.Second
)

// requireController fails if the controller is known to be down.
func (a *app) requireController(ctx context.Context) error {
	if controller := a.reader.Controller(ctx, new(a.reader.Begin())); controller.State == report.Down {
		return fmt.Errorf("nothing was changed: the controller is not running; see `kubectl get pods -n %s`", controller.Namespace)
	}
	return nil
}

// plan has the controller make a dry run, and then deletes that unless it was given a name.
func (a *app) plan(ctx context.Context, run *v1alpha1.NodeRetirement) (report.Plan, error) {
	if err := a.requireController(ctx); err != nil {
		return report.Plan{}, err
	}
	keep, optimize := run.Name != "", run.Spec.Optimize
	run.Spec.DryRun = true
	metav1.SetMetaDataLabel(&run.ObjectMeta, v1alpha1.RequestLabel, "plan")
	if err := a.kube.Create(ctx, run); err != nil {
		return report.Plan{}, fmt.Errorf("asking for a plan, %w", err)
	}
	key, began := client.ObjectKeyFromObject(run), time.Now()
	if !keep {
		defer func() {
			if err := a.kube.Delete(context.WithoutCancel(ctx), run); client.IgnoreNotFound(err) != nil {
				a.warn(fmt.Sprintf("the dry run %s stays until it is pruned: %s", key.Name, report.Advice(err)))
			}
		}()
	}
	err := wait.PollUntilContextTimeout(ctx, pollInterval, lo.Ternary(optimize, searchTimeout, planTimeout), true, func(ctx context.Context) (bool, error) {
		if time.Since(began) > planNoticeDelay {
			a.errOut.Progress(0, 1, "Waiting for the controller's plan"+phrase(": ", run.Status.Message))
		}
		err := a.kube.Get(ctx, key, run)
		return run.Status.Phase.Finished(), err
	})
	a.errOut.EndProgress()
	switch {
	case wait.Interrupted(err):
		return report.Plan{}, errors.New("no plan came, so nothing was changed; see `kubectl ebbtide status`")
	case err != nil:
		return report.Plan{}, fmt.Errorf("waiting for the plan, %w", err)
	case run.Status.Phase != v1alpha1.RetirementSucceeded:
		return report.Plan{}, fmt.Errorf("nothing was changed: %s", run.Status.Message)
	case optimize && run.Status.Optimization == nil && len(run.Status.Victims) > 0:
		// An older release ignores the field, and would replace every node in scope.
		return report.Plan{}, errors.New("nothing was changed: the controller or its CRDs are too old to optimize; upgrade Ebbtide's chart")
	}
	return report.Plan{Name: run.Name, Spec: run.Spec, Status: run.Status}, nil
}

// dropStoredPlan frees a name that only a dry run holds.
func (a *app) dropStoredPlan(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	run := &v1alpha1.NodeRetirement{}
	if err := a.kube.Get(ctx, client.ObjectKey{Name: name}, run); err != nil || !run.Spec.DryRun {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(a.kube.Delete(ctx, run, client.Preconditions{UID: &run.UID}))
}

func printPlan(s *screen.Screen, p report.Plan) {
	if p.Spec.Optimize {
		printOptimizationPlan(s, p)
		return
	}
	status, plan := p.Status, lo.FromPtr(p.Status.Plan)
	s.Line("Plan (%s): %d of %s would leave, moving %s.", p.Spec.Mode, plan.Nodes, text.Count(len(status.Victims), "selected node"), text.Count(plan.Pods, "pod"))
	if len(plan.Batches) > 0 {
		table := screen.NewTable("BATCH", "PODS", "LAUNCHES", "NODES")
		for i, batch := range lo.Slice(plan.Batches, 0, shownNodes) {
			table.Row(i+1, batch.Pods, batch.Launches, text.Some(batch.Nodes, shownNodes, ", "))
		}
		s.Table(table)
	}
	printLaunches(s, plan)
	if cost := status.Cost; cost != nil {
		s.Line("Hourly price: $%s now, %s after.", cost.Before, cmp.Or(phrase("about $", cost.After), "unknown"))
		if cost.Unpriced > 0 {
			s.Line("  That leaves out %s whose price is unknown.", text.Count(cost.Unpriced, "node"))
		}
	}
	printConsequences(s, status)
	printLeftOut(s, status, "Left out", shownLeftOut)
	printTerms(s, p.Spec)
}

// printLaunches follows a table of batches.
func printLaunches(s *screen.Screen, plan v1alpha1.Plan) {
	if plan.BatchCount > shownNodes {
		s.Line("and %d more batches", plan.BatchCount-shownNodes)
	}
	for _, nodes := range plan.Replacements {
		s.Line("Likely to launch: %d x %s (%s) in NodePool %s", nodes.Count, nodes.InstanceType, nodes.CapacityType, nodes.NodePool)
	}
}

func printConsequences(s *screen.Screen, status v1alpha1.NodeRetirementStatus) {
	plan := lo.FromPtr(status.Plan)
	if plan.Homeless > 0 {
		s.Line("%s would have nowhere to go.", text.Count(plan.Homeless, "pod"))
	}
	if len(plan.Interrupted) > 0 {
		s.Line("Down while their only replica moves: %s", text.Some(plan.Interrupted, shownNodes, ", "))
	}
	if len(plan.NotRecreated) > 0 {
		s.Line("Will not come back, having no controller: %s", text.Some(plan.NotRecreated, shownNodes, ", "))
	}
	if len(plan.LostVolumes) > 0 {
		s.Line("Data will be lost, being on a forced node's own disk: PersistentVolume %s", text.Some(plan.LostVolumes, shownNodes, ", "))
	}
	for _, note := range plan.Notes {
		s.Line("%s.", note)
	}
	for _, workload := range status.NotSurged {
		s.Line("No surge for %s: %s", workload.Workload, workload.Reason)
	}
	for _, node := range status.Nodes {
		for _, blocker := range node.Blockers {
			s.Line("%s: %s: %s", lo.Ternary(blocker.Kind == v1alpha1.BlockerSavings, "Stays", "Blocked"), cmp.Or(node.Node, node.NodeClaim), blocker.Message)
		}
	}
}

func printLeftOut(s *screen.Screen, status v1alpha1.NodeRetirementStatus, lead string, maxShown int) {
	for _, node := range lo.Slice(status.LeftOut, 0, maxShown) {
		s.Line("%s: %s: %s", lead, node.Name, node.Reason)
	}
	if more := int(status.Counts.LeftOut) - maxShown; more > 0 {
		s.Line("%s: %d more", lead, more)
	}
}

// printTerms spells out the fields whose effect the batches do not show.
func printTerms(s *screen.Screen, spec v1alpha1.NodeRetirementSpec) {
	if spec.Canary != nil {
		s.Line("A canary of %s goes first%s.", spec.Canary, lo.Ternary(spec.CanaryApproval, ", and the rest wait for `kubectl ebbtide continue`", ""))
	}
	if spec.Soak != "" {
		s.Line("Each batch must stay healthy for %s.", spec.Soak)
	}
	if check := lo.FromPtr(spec.Hooks).Check; check != "" {
		s.Line("The hook %s must succeed after each batch.", check)
	}
	if spec.IgnorePause {
		s.Line("No DisruptionPause blocks this run.")
	}
	if spec.ForceDrain {
		s.Line("A node that is blocked for %s is forced, in spite of its protections.", cmp.Or(spec.DrainTimeout, v1alpha1.DefaultDrainTimeout))
	}
	switch spec.UnmanagedNodes {
	case v1alpha1.UnmanagedDrain:
		s.Line("Nodes that Karpenter does not own are left cordoned and empty, for their owner to remove.")
	case v1alpha1.UnmanagedTerminate:
		s.Line("The machines of nodes that Karpenter does not own are terminated, and their groups shrink.")
	case v1alpha1.UnmanagedIgnore:
	}
}
