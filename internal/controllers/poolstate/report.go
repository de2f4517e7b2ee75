// Package poolstate owns what a PoolState reports: the pool's phase, its settings and its history.
package poolstate

import (
	"strings"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/due"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pause"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

const reasonWarnings = "ValidWithWarnings"

// observation is a pool at one instant.
type observation struct {
	now     time.Time
	policy  *settings.Policy
	verdict settings.Verdict
	outlook settings.Outlook
	nodes   int32
	// orphans names, sorted, the NodeClaims that carry the pool's name but are not its own.
	orphans []string
	// problems and warnings are the policy's, and those about the pool's spec or other pools.
	problems, warnings []settings.Problem
	// pauses are about this pool, whether or not they are in force.
	pauses pause.List
	// due is nil if no node is. nextDue is when the clock alone will make one so.
	due     *v1alpha1.DueNodes
	nextDue time.Time
	// nextReview is when to ask again for a right that the pool's settings need.
	nextReview time.Time
	// run is the pool's own disable, decommission or rollout, if one is under way.
	run *v1alpha1.NodeRetirement
	// guard is the DeletionGuarded condition, for a drain-first pool.
	guard *metav1.Condition
}

// report returns the status that follows from the previous one and the observation. Pacing is not its business.
func report(previous v1alpha1.PoolStateStatus, o observation) v1alpha1.PoolStateStatus {
	status := *previous.DeepCopy()
	action, phase := classify(o)
	status.Phase = phase
	status.Nodes, status.OrphanedNodes = o.nodes, int32(len(o.orphans))
	status.NextDisableAt, status.NextEnableAt = optional(o.outlook.NextDisable), optional(o.outlook.NextEnable)
	status.Settings = o.policy.Effective
	status.Retirement, status.Due = "", o.due
	if o.run != nil {
		status.Retirement = o.run.Name
	}
	status.Executions = record(status.Executions, action, o)
	status.Message = message(status, o)
	setCondition(&status, v1alpha1.ConditionSettingsValid, settingsCondition(o.problems, o.warnings), o.now)
	setCondition(&status, v1alpha1.ConditionMaintenance, maintenanceCondition(o.policy), o.now)
	setCondition(&status, v1alpha1.ConditionPaused, pausedCondition(o), o.now)
	setCondition(&status, v1alpha1.ConditionOverridden, overriddenCondition(o), o.now)
	setCondition(&status, v1alpha1.ConditionDeletionGuarded, o.guard, o.now)
	setCondition(&status, v1alpha1.ConditionOrphanedNodes, orphansCondition(o.orphans), o.now)
	return status
}

func classify(o observation) (v1alpha1.Action, v1alpha1.PoolPhase) {
	switch state := o.verdict.State; {
	case state == settings.Open:
		return v1alpha1.ActionEnable, v1alpha1.PoolEnabled
	case state == settings.Disabled && o.nodes > 0:
		return v1alpha1.ActionDisable, v1alpha1.PoolDisabling
	case state == settings.Disabled:
		return v1alpha1.ActionDisable, v1alpha1.PoolDisabled
	case state == settings.Decommissioning && o.nodes > 0:
		return v1alpha1.ActionDecommission, v1alpha1.PoolDecommissioning
	case state == settings.Decommissioning:
		return v1alpha1.ActionDecommission, v1alpha1.PoolDecommissioned
	default:
		return v1alpha1.ActionHold, v1alpha1.PoolHeld
	}
}

// record opens an execution when the action changes, and keeps the latest one's counts and outcome current.
func record(executions []v1alpha1.Execution, action v1alpha1.Action, o observation) []v1alpha1.Execution {
	if len(executions) == 0 && action == v1alpha1.ActionEnable {
		return nil // A pool starts out enabled; nothing was done to it.
	}
	if last := len(executions) - 1; last < 0 || executions[last].Action != action {
		if last >= 0 && executions[last].Outcome == v1alpha1.OutcomeRunning {
			executions[last].Outcome = v1alpha1.OutcomeCancelled
		}
		executions = append(executions, v1alpha1.Execution{
			Action: action, Time: *optional(o.now), Outcome: v1alpha1.OutcomeSucceeded, Message: o.verdict.Cause,
		})
		executions = executions[max(len(executions)-v1alpha1.MaxExecutions, 0):]
	}
	latest := &executions[len(executions)-1]
	if action != v1alpha1.ActionDisable && action != v1alpha1.ActionDecommission {
		return executions
	}
	if o.nodes == 0 && latest.Outcome == v1alpha1.OutcomeSucceeded {
		return executions
	}
	latest.NodeClaimsAsked = max(latest.NodeClaimsAsked, latest.NodeClaimsGone+o.nodes)
	if o.run != nil {
		latest.NodeClaimsAsked = max(latest.NodeClaimsAsked, o.run.Status.Counts.Selected)
	}
	latest.NodeClaimsGone = latest.NodeClaimsAsked - o.nodes
	latest.Outcome, latest.Message = v1alpha1.OutcomeSucceeded, o.verdict.Cause
	if o.nodes > 0 {
		latest.Outcome, latest.Message = v1alpha1.OutcomeRunning, joined(o.verdict.Cause, runMessage(o.run))
	}
	return executions
}

// message is the one line that `kubectl get poolstates` shows.
func message(status v1alpha1.PoolStateStatus, o observation) string {
	parts := []string{o.verdict.Cause, due.Describe(o.due)}
	if o.nodes > 0 {
		parts = append(parts, runMessage(o.run))
	}
	if !o.verdict.Open() {
		parts = append(parts, describeOrphans(o.orphans, 3))
	}
	for _, blocker := range []string{lo.Ternary(o.policy.Maintenance, "maintenance is on", ""), lo.FirstOrEmpty(describePauses(o))} {
		if !strings.Contains(joined(parts...), blocker) { // The run may have named it.
			parts = append(parts, blocker)
		}
	}
	if status.Batch == nil && status.CooldownUntil != nil && o.run == nil {
		parts = append(parts, "cooling down until "+text.Second(status.CooldownUntil.Time, o.policy.Location()))
	}
	if o.guard != nil && o.guard.Status != metav1.ConditionTrue {
		parts = append(parts, "foreground deletion is unguarded")
	}
	if len(o.problems) > 0 {
		parts = append(parts, describe(o.problems, 1))
	}
	return joined(parts...)
}

func runMessage(run *v1alpha1.NodeRetirement) string {
	if run == nil {
		return ""
	}
	return run.Status.Message
}

func settingsCondition(problems, warnings []settings.Problem) *metav1.Condition {
	const most = 10
	switch {
	case len(problems) > 0:
		return &metav1.Condition{Status: metav1.ConditionFalse, Reason: "InvalidSettings", Message: describe(problems, most)}
	case len(warnings) > 0:
		return &metav1.Condition{Status: metav1.ConditionTrue, Reason: reasonWarnings, Message: describe(warnings, most)}
	default:
		return &metav1.Condition{Status: metav1.ConditionTrue, Reason: "Valid"}
	}
}

func maintenanceCondition(policy *settings.Policy) *metav1.Condition {
	if !policy.Maintenance {
		return nil
	}
	return &metav1.Condition{
		Status: metav1.ConditionTrue, Reason: "MaintenanceEnabled",
		Message: "No batch starts and no node is cordoned until maintenanceEnabled is false",
	}
}

func describePauses(o observation) []string {
	return lo.Map(o.pauses.InForce(o.now), func(p pause.Pause, _ int) string { return p.Describe(o.policy.Location()) })
}

func pausedCondition(o observation) *metav1.Condition {
	pauses := describePauses(o)
	if len(pauses) == 0 {
		return nil
	}
	return &metav1.Condition{Status: metav1.ConditionTrue, Reason: "DisruptionPause", Message: text.Some(pauses, 10, "; ")}
}

func overriddenCondition(o observation) *metav1.Condition {
	override, ok := o.policy.OverrideAt(o.now)
	if !ok {
		return nil
	}
	return &metav1.Condition{Status: metav1.ConditionTrue, Reason: "Override", Message: override.State.String() + " " + override.Cause}
}

func orphansCondition(orphans []string) *metav1.Condition {
	if len(orphans) == 0 {
		return nil
	}
	return &metav1.Condition{Status: metav1.ConditionTrue, Reason: "NotOwned", Message: describeOrphans(orphans, 50) +
		". A disable or a decommission removes only the NodeClaims that the pool owns: remove these with kubectl ebbtide retire"}
}

func describeOrphans(orphans []string, most int) string {
	if len(orphans) == 0 {
		return ""
	}
	return text.Count(len(orphans), "orphaned node") + " still running: " + text.Some(orphans, most, ", ")
}

// setCondition sets the condition of the given type, or removes it if condition is nil.
func setCondition(status *v1alpha1.PoolStateStatus, conditionType string, condition *metav1.Condition, now time.Time) {
	if condition == nil {
		meta.RemoveStatusCondition(&status.Conditions, conditionType)
		return
	}
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: conditionType, Status: condition.Status, Reason: condition.Reason,
		Message: text.Clip(condition.Message, 8<<10), LastTransitionTime: *optional(now),
	})
}

func describe(problems []settings.Problem, most int) string {
	lines := make([]string, len(problems))
	for i, problem := range problems {
		lines[i] = problem.String()
	}
	return text.Some(lines, most, "; ")
}

func joined(parts ...string) string {
	return strings.Join(lo.Compact(parts), "; ")
}

// optional converts to the API's whole seconds, so that a time compares equal after it has been stored.
func optional(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return new(metav1.NewTime(t.Truncate(time.Second)))
}
