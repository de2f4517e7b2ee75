package plugin

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/ebbtide-k8s/ebbtide/internal/cli/plugin/screen"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/calendar"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

func (a *app) historyCommand() *cobra.Command {
	return reading(a, &cobra.Command{
		Use: "history [POOL]", Short: "Show when pools turned on and off, who changed them, and past runs", Args: argCount(0, 1), ValidArgsFunction: a.names(poolKind),
	}, (*report.Reader).History, printHistory)
}

func printHistory(s *screen.Screen, history report.History) {
	if len(history.Executions) == 0 {
		s.Line("No change between on and off is on record.")
	} else {
		table := screen.NewTable("TIME", "POOL", "ACTION", "OUTCOME", "GONE", "MESSAGE")
		for _, e := range history.Executions {
			gone := ""
			if e.NodeClaimsAsked > 0 {
				gone = fmt.Sprintf("%d/%d", e.NodeClaimsGone, e.NodeClaimsAsked)
			}
			table.Row(e.Time.In(zoneNamed(e.Timezone)).Format(dateAndTime), e.Pool, e.Action, e.Outcome, gone, e.Message)
		}
		s.Table(table)
	}
	if len(history.Overrides) > 0 {
		s.Line("")
		table := screen.NewTable("POOL", "SET NOW", "SINCE", "BY")
		for _, o := range history.Overrides {
			since := ""
			if o.At != nil {
				since = o.At.Format(dateAndTime)
			}
			table.Row(o.Pool, strings.TrimPrefix(o.Key, v1alpha1.Group+"/")+"="+o.Value, since, o.By)
		}
		s.Table(table)
	}
	s.Line("")
	switch {
	case history.Runs == nil:
		s.Line("The runs are unknown.")
	case len(history.Runs) == 0:
		s.Line("No run is on record.")
	default:
		printRuns(s, history.Runs, history.ObservedAt, startedBy)
	}
}

// printRuns adds the run's saving and its cause to its message.
func printRuns(s *screen.Screen, runs []report.Run, now time.Time, cause func(report.Run) string) {
	table := screen.NewTable("RUN", "PHASE", "AGE", "MESSAGE")
	for _, run := range runs {
		table.Row(run.Name, run.Phase, age(run.CreatedAt, now), strings.Join(lo.Compact([]string{run.Message, savingOf(run.Optimization), cause(run)}), "; "))
	}
	s.Table(table)
}

// startedBy is empty for a run whose name says that its pool or a policy started it.
func startedBy(run report.Run) string {
	return cmp.Or(forKarpenter(run), lo.Ternary(run.Origin != "" || run.Policy != "", "", phrase("started by ", run.CreatedBy)))
}

// forKarpenter explains a run that nobody has asked for.
func forKarpenter(run report.Run) string {
	return lo.Ternary(run.Consolidation == "", "", "started by Karpenter's consolidation")
}

const dateAndTime = "2006-01-02 15:04 MST"

// zoneNamed is UTC for a name that is no zone's.
func zoneNamed(name string) *time.Location {
	zone, err := calendar.ParseZone(name)
	return lo.Ternary(err == nil, zone, time.UTC)
}
