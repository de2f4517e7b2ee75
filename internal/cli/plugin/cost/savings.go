// Package cost owns the plugin's reports on money: what pools have saved, what they could save, and what they may
// launch at which price.
package cost

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/savings"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

// Basis says what every price is.
const Basis = "Money is at list prices, as the cloud provider and any NodeOverlay give them to Karpenter " +
	"(US dollars on AWS and Azure). Your discounts are not in it."

// Query narrows and groups a report of savings. Either field may be empty.
type Query struct {
	Month string `json:"month,omitempty" jsonschema:"one month, such as 2027-01; the last 13 by default"`
	By    string `json:"by,omitempty" jsonschema:"the key of a NodePool label by which to sum the pools"`
}

// Savings is what pools have saved.
type Savings struct {
	report.Meta
	Query
	Basis string `json:"basis"`
	// Items are sorted by month, and then by name.
	Items []Row   `json:"items"`
	Total Figures `json:"total"`
}

// Row is one month of a pool, or of the pools that have one value for a label.
type Row struct {
	Month string `json:"month"`
	// Name is the pool's, or the label's value. It is empty for the pools that lack the label.
	Name string `json:"name"`
	Figures
}

// Figures are rounded to hundredths, and add up as they are shown.
type Figures struct {
	HoursOff  float64 `json:"hoursOff"`
	NodeHours float64 `json:"nodeHoursAvoided"`
	Avoided   float64 `json:"avoided"`
	Elsewhere float64 `json:"elsewhere"`
	WarmUp    float64 `json:"warmUp"`
	// Saved is what the time off was worth: Avoided, less Elsewhere and WarmUp.
	Saved float64 `json:"saved"`
	// Optimization is what runs saved, less what they added.
	Optimization float64 `json:"optimization"`
}

// Values returns the figures in the order of their fields.
func (f Figures) Values() []float64 {
	return []float64{f.HoursOff, f.NodeHours, f.Avoided, f.Elsewhere, f.WarmUp, f.Saved, f.Optimization}
}

// plus adds amounts, each rounded first.
func (f Figures) plus(a savings.Amounts) Figures {
	add := func(sum, n float64) float64 { return (math.Round(sum*100) + math.Round(n*100)) / 100 }
	f.HoursOff, f.NodeHours = add(f.HoursOff, a.HoursOff), add(f.NodeHours, a.NodeHours)
	f.Avoided, f.Elsewhere, f.WarmUp = add(f.Avoided, a.Avoided), add(f.Elsewhere, a.Elsewhere), add(f.WarmUp, a.WarmUp)
	f.Saved, f.Optimization = add(f.Avoided, -f.Elsewhere-f.WarmUp), add(f.Optimization, a.Cheaper-a.Dearer)
	return f
}

// ReadSavings reports on all pools, the deleted ones too.
func ReadSavings(ctx context.Context, r *report.Reader, q Query) (Savings, error) {
	m := r.Begin()
	q, err := q.checked(m.ObservedAt)
	if err != nil {
		return Savings{}, err
	}
	var records v1alpha1.SavingsRecordList
	if err := r.Client.List(ctx, &records); err != nil {
		return Savings{}, fmt.Errorf("listing savingsrecords, %w", err)
	}
	return sum(m, q, records.Items), nil
}

// checked returns the query with its month in the stored form.
func (q Query) checked(now time.Time) (Query, error) {
	if q.By = strings.TrimSpace(q.By); q.By != "" && len(validation.IsQualifiedName(q.By)) > 0 {
		return Query{}, fmt.Errorf("%.80q is not the key of a label; give one key and no value, such as team", q.By)
	}
	if q.Month == "" {
		return q, nil
	}
	month, err := time.Parse("2006-1", strings.ReplaceAll(strings.TrimSpace(q.Month), "/", "-"))
	if err != nil {
		return Query{}, fmt.Errorf("%.40q is not a month; write the year and the month, such as %s", q.Month, now.Format(savings.MonthLayout))
	}
	q.Month = month.Format(savings.MonthLayout)
	if first := savings.FirstKept(now); month.Before(first) || month.After(now) {
		return Query{}, fmt.Errorf("there are no totals for %s; give a month from %s to %s", q.Month, first.Format(savings.MonthLayout), now.Format(savings.MonthLayout))
	}
	return q, nil
}

func sum(m report.Meta, q Query, records []v1alpha1.SavingsRecord) Savings {
	out := Savings{Meta: m, Query: q, Basis: Basis, Items: []Row{}}
	rows, labelled := map[[2]string]Row{}, false
	for _, record := range records {
		for _, month := range savings.Months(record.Status, m.ObservedAt) {
			if q.Month != "" && month.Month != q.Month {
				continue
			}
			name, amounts := record.Name, savings.Parse(month.Totals)
			if q.By != "" {
				name = month.Labels[q.By]
			}
			key := [2]string{month.Month, name}
			rows[key] = Row{Month: month.Month, Name: name, Figures: rows[key].plus(amounts)}
			out.Total, labelled = out.Total.plus(amounts), labelled || name != ""
			if amounts.UnpricedNodeHours >= 0.1 {
				out.Warn("%.1f node-hours of %s in %s had no known price, and count as free", amounts.UnpricedNodeHours, record.Name, month.Month)
			}
		}
	}
	if len(rows) > 0 && !labelled {
		out.Warn("none of these NodePools had the label %s, on itself or in its template", q.By)
	}
	out.Items = slices.AppendSeq(out.Items, maps.Values(rows))
	slices.SortFunc(out.Items, func(a, b Row) int { return cmp.Or(strings.Compare(a.Month, b.Month), strings.Compare(a.Name, b.Name)) })
	return out
}
