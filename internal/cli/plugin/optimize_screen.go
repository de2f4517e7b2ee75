package plugin

import (
	"fmt"
	"math"

	"github.com/samber/lo"

	"github.com/ebbtide-k8s/ebbtide/internal/cli/plugin/cost"
	"github.com/ebbtide-k8s/ebbtide/internal/cli/plugin/screen"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

func printOptimizationPlan(s *screen.Screen, p report.Plan) {
	found, plan := lo.FromPtr(p.Status.Optimization), lo.FromPtr(p.Status.Plan)
	totals := cost.PlannedTotalsOf(found)
	if len(p.Status.Victims) == 0 {
		s.Line("No cheaper fleet was found%s, so there is nothing to save.", lo.Ternary(p.Spec.MinSavingsPercent > 0 || p.Spec.NodeConstraints != nil, " within the limits given", ""))
	} else {
		launches := lo.SumBy(plan.Replacements, func(nodes v1alpha1.PlannedNodes) int32 { return nodes.Count })
		s.Line("Plan: remove %s, launch %d and move %s, to save about %s.", text.Count(plan.Nodes, "node"), launches, text.Count(plan.Pods, "pod"), byHourAndMonth(totals.PlannedSaving))
	}
	if len(found.InstanceTypes) > 0 {
		s.Line("")
		printTotals(s, totals, "Now")
		s.Line("")
		printInstanceTypes(s, found.InstanceTypes)
	}
	if len(plan.Batches) > 0 {
		s.Line("")
		printSavingBatches(s, plan)
		s.Line("")
		printMoves(s, plan)
	}
	s.Line("")
	printLeftOut(s, p.Status, "Stays", shownNodes)
	printConsequences(s, p.Status)
	if len(plan.Batches) > 0 {
		printTerms(s, p.Spec)
		s.Line("The run searches again as it goes, so it may remove other nodes of these pools.")
	}
	printBasis(s)
}

// printOptimizationResult shows a run's prices, with the real ones once it has ended.
func printOptimizationResult(s *screen.Screen, found *v1alpha1.Optimization) {
	if found == nil {
		return
	}
	s.Line("")
	s.Line("This run %s.", savingOf(found))
	s.Line("")
	printTotals(s, cost.TotalsOf(*found), "Before")
	s.Line("")
	if !found.Steering {
		s.Line("Steering is off for this run, so its pods need not land where they were planned.")
	}
	printBasis(s)
}

// savingOf is empty for a run that has made no search.
func savingOf(found *v1alpha1.Optimization) string {
	if found == nil {
		return ""
	}
	switch totals := cost.TotalsOf(*found); {
	case totals.Saved == nil:
		return "plans to save " + byHourAndMonth(totals.PlannedSaving)
	case totals.Saved.Hourly < 0:
		return fmt.Sprintf("added %s; its plan was to save %s a month", byHourAndMonth(cost.Rate{}.Less(*totals.Saved)), monthly(totals.PlannedSaving))
	default:
		return fmt.Sprintf("saved %s; its plan was to save %s a month", byHourAndMonth(*totals.Saved), monthly(totals.PlannedSaving))
	}
}

func printTotals(s *screen.Screen, totals cost.Totals, now string) {
	table := screen.NewTable("FLEET", "HOURLY", "MONTHLY", "CHANGE")
	table.Row(now, hourly(totals.Now), monthly(totals.Now), "")
	add := func(name string, rate cost.Rate) {
		change := ""
		if difference := rate.Less(totals.Now).Hourly; difference != 0 && totals.Now.Hourly > 0 {
			change = fmt.Sprintf("%+.1f%%", 100*difference/totals.Now.Hourly)
		}
		table.Row(name, hourly(rate), monthly(rate), change)
	}
	add("Proposed", totals.Proposed)
	if totals.Result != nil {
		add("Result", *totals.Result)
	}
	add("Lower bound", totals.LowerBound)
	s.Table(table)
}

func printInstanceTypes(s *screen.Screen, rows []v1alpha1.FleetRow) {
	table := screen.NewTable("TYPE", "CAPACITY", "NODES", "HOURLY", "CHANGE/MONTH")
	for _, row := range lo.Slice(rows, 0, shownNodes) {
		now, proposed, change := cost.RateOf(row.Now.Price), cost.RateOf(row.Proposed.Price), ""
		if difference := proposed.Less(now).Monthly; difference != 0 {
			change = fmt.Sprintf("%s$%.2f", lo.Ternary(difference < 0, "-", "+"), math.Abs(difference))
		}
		table.Row(row.InstanceType, row.CapacityType, fmt.Sprint(row.Now.Nodes, " -> ", row.Proposed.Nodes), hourly(now)+" -> "+hourly(proposed), change)
	}
	s.Table(table)
	if more := len(rows) - shownNodes; more > 0 {
		s.Line("and %d more, which --dry-run -o yaml shows", more)
	}
}

func printSavingBatches(s *screen.Screen, plan v1alpha1.Plan) {
	table := screen.NewTable("BATCH", "SAVES/HOUR", "PODS", "LAUNCHES", "NODES")
	for i, batch := range lo.Slice(plan.Batches, 0, shownNodes) {
		table.Row(i+1, hourly(cost.RateOf(batch.Saving)), batch.Pods, batch.Launches, text.Some(batch.Nodes, shownNodes, ", "))
	}
	s.Table(table)
	printLaunches(s, plan)
}

// printMoves has a heading for each node, since two nodes' names and a pod's do not fit in one row.
func printMoves(s *screen.Screen, plan v1alpha1.Plan) {
	shown := lo.Slice(plan.Moves, 0, shownNodes)
	for _, moves := range lo.PartitionBy(shown, func(move v1alpha1.PlannedMove) string { return move.From }) {
		s.Line("From %s:", moves[0].From)
		for _, move := range moves {
			s.Line("  %s to %s", move.Pod, move.To)
		}
	}
	if more := int(plan.Pods) - len(shown); more > 0 {
		s.Line("and %d more; --dry-run -o yaml shows up to %d", more, v1alpha1.MaxPlannedMoves)
	}
}

func printBasis(s *screen.Screen) {
	s.Line("%s A month is %d hours.", cost.Basis, cost.HoursPerMonth)
}

func hourly(r cost.Rate) string  { return "$" + text.Price(r.Hourly) }
func monthly(r cost.Rate) string { return fmt.Sprintf("$%.2f", r.Monthly) }

func byHourAndMonth(r cost.Rate) string { return hourly(r) + " an hour, or " + monthly(r) + " a month" }
