package cost

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/samber/lo"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/savings"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

// HoursPerMonth is a twelfth of a year, as the clouds' own calculators have it.
const HoursPerMonth = 730

// Rate is a price, by the hour and by the month.
type Rate struct {
	Hourly  float64 `json:"hourly"`
	Monthly float64 `json:"monthly"`
}

// RateOf reads an hourly price from a run's status.
func RateOf(hourly string) Rate { return rate(savings.Number(v1alpha1.Decimal(hourly))) }

func rate(hourly float64) Rate {
	return Rate{Hourly: math.Round(hourly*1e4) / 1e4, Monthly: math.Round(hourly*HoursPerMonth*100) / 100}
}

// Less is the difference of two rates.
func (r Rate) Less(other Rate) Rate { return rate(r.Hourly - other.Hourly) }

// Totals are the prices of the nodes in an optimization's scope.
type Totals struct {
	Now           Rate `json:"now"`
	Proposed      Rate `json:"proposed"`
	LowerBound    Rate `json:"lowerBound"`
	PlannedSaving Rate `json:"plannedSaving"`
	// Result and Saved are set once a run has ended. Saved is negative if it left a dearer fleet.
	Result *Rate `json:"result,omitempty"`
	Saved  *Rate `json:"saved,omitempty"`
}

// PlannedTotalsOf is for a dry run, which has a result too if it finds nothing.
func PlannedTotalsOf(found v1alpha1.Optimization) Totals {
	t := Totals{Now: RateOf(found.Now), Proposed: RateOf(found.Proposed), LowerBound: RateOf(found.LowerBound)}
	t.PlannedSaving = t.Now.Less(t.Proposed)
	return t
}

// TotalsOf is for a real run.
func TotalsOf(found v1alpha1.Optimization) Totals {
	t := PlannedTotalsOf(found)
	if found.Result != "" {
		t.Result = new(RateOf(found.Result))
		t.Saved = new(t.Now.Less(*t.Result))
	}
	return t
}

// Optimization is a dry run with optimize, or a real one.
type Optimization struct {
	Name      string                   `json:"name"`
	CreatedAt time.Time                `json:"createdAt"`
	DryRun    bool                     `json:"dryRun"`
	Scope     v1alpha1.Scope           `json:"scope"`
	Phase     v1alpha1.RetirementPhase `json:"phase"`
	Message   string                   `json:"message"`
	Totals
	Steering      bool                   `json:"steering"`
	InstanceTypes []v1alpha1.FleetRow    `json:"instanceTypes"`
	Stays         []v1alpha1.LeftOutNode `json:"stays,omitempty"`
	// Plan is set in a dry run.
	Plan *v1alpha1.Plan `json:"plan,omitempty"`
}

// ReadOptimizations lists those that the cluster holds and that have made their first search.
func ReadOptimizations(ctx context.Context, r *report.Reader) (report.List[Optimization], error) {
	list := report.List[Optimization]{Meta: r.Begin(), Items: []Optimization{}}
	var runs v1alpha1.NodeRetirementList
	if err := r.Client.List(ctx, &runs); err != nil {
		return list, fmt.Errorf("listing noderetirements, %w", err)
	}
	for _, run := range runs.Items {
		if found := run.Status.Optimization; found != nil {
			list.Items = append(list.Items, Optimization{
				Name: run.Name, CreatedAt: run.CreationTimestamp.UTC(), DryRun: run.Spec.DryRun, Scope: run.Spec.Scope, Phase: run.Status.Phase, Message: run.Status.Message,
				Totals:   lo.Ternary(run.Spec.DryRun, PlannedTotalsOf, TotalsOf)(*found),
				Steering: found.Steering, InstanceTypes: found.InstanceTypes, Stays: run.Status.LeftOut, Plan: run.Status.Plan,
			})
		}
	}
	return list, nil
}
