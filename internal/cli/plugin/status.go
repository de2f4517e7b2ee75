package plugin

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/ebbtide-k8s/ebbtide/internal/cli/plugin/screen"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/due"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

func (a *app) statusCommand() *cobra.Command {
	return reading(a, &cobra.Command{
		Use: "status [POOL]", Short: "Show what each pool is doing, and what happens next",
		Args: argCount(0, 1), ValidArgsFunction: a.names(poolKind),
	}, (*report.Reader).Status, printStatus)
}

func printStatus(s *screen.Screen, status report.Status) {
	s.Line("Controller: %s (%s)", status.Controller.State, status.Controller.Message)
	s.Line("")
	if len(status.Pools) == 0 {
		s.Line("The cluster has no NodePools.")
	} else {
		table := screen.NewTable("POOL", "PHASE", "NODES", "NEXT OFF", "NEXT ON", "COOLDOWN")
		for _, pool := range status.Pools {
			nodes := fmt.Sprint(pool.Nodes)
			if pool.Replicas != nil {
				nodes += fmt.Sprint("/", *pool.Replicas)
			}
			now := status.ObservedAt
			table.Row(pool.Name, pool.Phase, nodes, upcoming(pool.NextOff, now), upcoming(pool.NextOn, now), cooldownOf(pool, now))
		}
		s.Table(table)
	}
	for i, note := range notesOn(status) {
		if i == 0 {
			s.Line("")
		}
		s.Line("%s", note)
	}
	for _, pool := range status.Pools {
		if pool.Due != nil || pool.Rollout != nil {
			s.Line("")
			printDue(s, pool.Name, pool.Due, status.ObservedAt)
			printRollout(s, pool.Rollout, pool.Timezone)
		}
	}
	for i, p := range status.Pauses {
		if i == 0 {
			s.Line("")
		}
		s.Line("%s", describePause(p))
	}
	if others := lo.Reject(status.Runs, func(run report.Run, _ int) bool { return run.Origin == v1alpha1.OriginRollout }); len(others) > 0 {
		s.Line("")
		printRuns(s, others, status.ObservedAt, forKarpenter)
	}
	if len(status.Policies) > 0 {
		s.Line("")
		printPolicies(s, status.Policies, status.ObservedAt)
	}
}

func printPolicies(s *screen.Screen, policies []report.PolicyStatus, now time.Time) {
	table := screen.NewTable("POLICY", "NEXT RUN", "LAST RUN", "MESSAGE")
	for _, policy := range policies {
		next := lo.If(!policy.Enabled, "disabled").ElseIf(policy.Problem != "", "invalid").Else(upcoming(policy.NextRunAt, now))
		table.Row(policy.Name, next, policy.LastStatus, lo.CoalesceOrEmpty(policy.Problem, policy.LastMessage))
	}
	s.Table(table)
}

func notesOn(status report.Status) []string {
	var notes []string
	for _, pool := range status.Pools {
		// The message ends with the first error, which gets a note of its own.
		message := pool.Message
		if first, _, _ := strings.Cut(pool.SettingErrors, "; "); first != "" {
			message, _, _ = strings.Cut(message, first)
		}
		if pool.Rollout != nil { // It is shown below, with the due nodes.
			shown := append(strings.Split(pool.Rollout.Message, "; "), due.Describe(pool.Due))
			message = strings.Join(lo.Without(strings.Split(message, "; "), shown...), "; ")
		}
		for _, note := range [][2]string{
			{"", strings.TrimSuffix(message, "; ")}, {"launches no node, since ", pool.NotReady},
			{"invalid setting: ", pool.SettingErrors}, {"doubtful setting: ", pool.SettingWarnings},
		} {
			if note[1] != "" {
				notes = append(notes, pool.Name+": "+note[0]+note[1])
			}
		}
		if status.Pauses == nil && !strings.Contains(message, pool.Paused) {
			notes = append(notes, pool.Name+": "+pool.Paused)
		}
		for _, window := range pool.Windows {
			if !window.Open {
				notes = append(notes, pool.Name+": "+window.String())
			}
		}
		if pool.Shrinking {
			notes = append(notes, fmt.Sprintf("%s: held for a shrink; if that was interrupted, run `kubectl ebbtide retire --shrink --pool %[1]s`", pool.Name))
		}
	}
	return notes
}

// upcoming writes a time in its own zone, with the date unless it is within six days.
func upcoming(t *time.Time, now time.Time) string {
	switch {
	case t == nil:
		return ""
	case t.Sub(now).Abs() < 6*24*time.Hour:
		return t.Format("Mon 15:04 MST")
	default:
		return t.Format(dateAndTime)
	}
}

func cooldownOf(pool report.PoolStatus, now time.Time) string {
	switch {
	case pool.Leaving > 0:
		return "follows this batch"
	case pool.CooldownUntil != nil:
		return duration.HumanDuration(pool.CooldownUntil.Sub(now)) + " left"
	default:
		return ""
	}
}

func age(t, now time.Time) string { return duration.HumanDuration(max(now.Sub(t), 0)) }
