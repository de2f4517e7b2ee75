package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// Run is a NodeRetirement in brief.
type Run struct {
	Name string `json:"name"`
	// Pools are those that it has selected from.
	Pools      []string                  `json:"pools,omitempty"`
	Origin     v1alpha1.Origin           `json:"origin,omitempty"`
	Policy     string                    `json:"policy,omitempty"`
	DryRun     bool                      `json:"dryRun,omitempty"`
	Phase      v1alpha1.RetirementPhase  `json:"phase"`
	Message    string                    `json:"message,omitempty"`
	Counts     v1alpha1.RetirementCounts `json:"counts"`
	Cost       *v1alpha1.Cost            `json:"cost,omitempty"`
	CreatedAt  time.Time                 `json:"createdAt"`
	FinishedAt *metav1.Time              `json:"finishedAt,omitempty"`
	// WaitingUntil is when the wait that the message names will end, if that is known.
	WaitingUntil *metav1.Time        `json:"waitingUntil,omitempty"`
	Canary       *v1alpha1.RunCanary `json:"canary,omitempty"`
	// Halted and AwaitsApproval are the two waits that `continue` ends.
	Halted         bool `json:"halted,omitempty"`
	AwaitsApproval bool `json:"awaitsApproval,omitempty"`
	// Replacing names the new NodeClaims that caused harm and have since become due, as after a revert.
	Replacing []string `json:"replacing,omitempty"`
	// CreatedBy is the field manager that created it, if the API has a record.
	CreatedBy string `json:"createdBy,omitempty"`
	// Optimization has the prices of a run with optimize, without its lists.
	Optimization *v1alpha1.Optimization `json:"optimization,omitempty"`
	// Consolidation is the type of Karpenter's consolidation that the run carries out, if it does.
	Consolidation string `json:"consolidation,omitempty"`
}

func summarize(run *v1alpha1.NodeRetirement) Run {
	optimization := run.Status.Optimization.DeepCopy()
	if optimization != nil {
		optimization.InstanceTypes, optimization.Receivers = nil, nil
	}
	return Run{
		Name: run.Name, Pools: poolsOf(run), Origin: run.Origin(), Policy: run.Labels[v1alpha1.PolicyLabel], DryRun: run.Spec.DryRun,
		Phase: cmp.Or(run.Status.Phase, v1alpha1.RetirementPending), Message: run.Status.Message, Counts: run.Status.Counts,
		Cost: run.Status.Cost, CreatedAt: run.CreationTimestamp.UTC(), FinishedAt: run.Status.FinishedAt,
		WaitingUntil: run.Status.WaitingUntil, Canary: run.Status.Canary, Halted: run.Halted(), AwaitsApproval: run.AwaitsApproval(),
		Replacing: lo.FromPtr(run.Status.Health).Replacing, CreatedBy: authorOf(run, "f:spec", "f:scope").Manager,
		Optimization: optimization, Consolidation: run.Labels[v1alpha1.ConsolidationLabel],
	}
}

// poolsOf goes by the victims' names, since the NodeClaims may be gone. Karpenter names each after its pool.
func poolsOf(run *v1alpha1.NodeRetirement) []string {
	if name := run.Spec.Scope.NodePoolName; name != "" {
		return []string{name}
	}
	names := sets.New[string]()
	for _, claim := range run.Status.Victims {
		if i := strings.LastIndex(claim, "-"); i > 0 && !strings.HasPrefix(claim, v1alpha1.UnmanagedPrefix) {
			names.Insert(claim[:i])
		}
	}
	return sets.List(names)
}

// retirements lists the NodeRetirements, the oldest first.
func (r *Reader) retirements(ctx context.Context) ([]v1alpha1.NodeRetirement, error) {
	var list v1alpha1.NodeRetirementList
	if err := r.Client.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing noderetirements, %w", err)
	}
	slices.SortFunc(list.Items, func(a, b v1alpha1.NodeRetirement) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	return list.Items, nil
}

// Runs lists the runs that touch the pool, or all if it is empty, the oldest first. Dry runs are left out.
func (r *Reader) Runs(ctx context.Context, pool string) (List[Run], error) {
	runs := List[Run]{Meta: r.Begin(), Items: []Run{}}
	all, err := r.retirements(ctx)
	for i := range all {
		if run := summarize(&all[i]); !run.DryRun && (pool == "" || slices.Contains(run.Pools, pool)) {
			runs.Items = append(runs.Items, run)
		}
	}
	return runs, err
}

// Plan is a dry run, with what it found.
type Plan struct {
	Name   string                        `json:"name"`
	Spec   v1alpha1.NodeRetirementSpec   `json:"spec"`
	Status v1alpha1.NodeRetirementStatus `json:"status"`
}

// Plans lists the dry runs that the cluster holds.
func (r *Reader) Plans(ctx context.Context) (List[Plan], error) {
	plans := List[Plan]{Meta: r.Begin(), Items: []Plan{}}
	all, err := r.retirements(ctx)
	for _, run := range all {
		if run.Spec.DryRun {
			plans.Items = append(plans.Items, Plan{Name: run.Name, Spec: run.Spec, Status: run.Status})
		}
	}
	return plans, err
}

// Execution is one of a pool's changes between on and off.
type Execution struct {
	Pool string `json:"pool"`
	// Timezone is the pool's.
	Timezone string `json:"timezone"`
	v1alpha1.Execution
}

// History is past executions and runs, the oldest first.
type History struct {
	Meta
	Executions []Execution `json:"executions"`
	// Overrides are those that are set now. The API keeps no author of one that has been removed.
	Overrides []PoolOverride `json:"overrides"`
	// Runs is null if they could not be read.
	Runs []Run `json:"runs"`
}

// History reports on the named pool, or on all. A deleted pool still has its runs.
func (r *Reader) History(ctx context.Context, name string) (History, error) {
	history := History{Meta: r.Begin(), Executions: []Execution{}, Overrides: []PoolOverride{}}
	found, poolErr := r.Pools(ctx, &history.Meta, name)
	if poolErr != nil && !errors.As(poolErr, &NoSuchPoolError{}) {
		return History{}, poolErr
	}
	if runs, err := r.Runs(ctx, name); history.Read("the runs", err) {
		history.Runs = runs.Items
	}
	if poolErr != nil && len(history.Runs) == 0 {
		return History{}, poolErr
	} else if poolErr != nil {
		history.Warn("NodePool %s no longer exists, and its changes between on and off are no longer on record", name)
	}
	for _, pool := range found {
		history.Overrides = append(history.Overrides, overridesOf(pool)...)
		zone := pool.Policy().Location().String()
		for _, execution := range pool.State.Executions {
			history.Executions = append(history.Executions, Execution{Pool: pool.Name, Timezone: zone, Execution: execution})
		}
	}
	slices.SortStableFunc(history.Executions, func(a, b Execution) int { return a.Time.Compare(b.Time.Time) })
	return history, nil
}
