// Package settings owns the reading of a NodePool's annotations and of the cluster settings, and turns them into one
// typed, validated Policy for each pool. It has no client and no clock. docs/settings.md is its manual.
//
// A Policy is made in two steps: pick the text in effect for each setting, then interpret those texts and nothing
// else. The texts are what a PoolState stores, which is why a stored Policy behaves like the original.
package settings

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/calendar"
)

// DrainFirst says whether deleting a NodePool decommissions it first.
type DrainFirst int

// The values of DrainFirst.
const (
	// DrainFirstOff is the default, or the cluster's "false". It does not release a pool that is already terminating.
	DrainFirstOff DrainFirst = iota
	// DrainFirstOn is the pool's or the cluster's "true".
	DrainFirstOn
	// DrainFirstDeclined is the pool's own "false".
	DrainFirstDeclined
	// DrainFirstInvalid leaves the finalizer as it is.
	DrainFirstInvalid
)

// Policy is the settings in effect for one pool. It is shared between goroutines: change nothing in it.
type Policy struct {
	// DrainFirst says whether deleting the pool decommissions it first.
	DrainFirst DrainFirst
	// BatchSize is a count or a percentage. It is nil if unset or invalid.
	BatchSize *intstr.IntOrString
	// ForceDrainAfter is nil if unset, off or invalid. Zero forces at once.
	ForceDrainAfter *time.Duration
	// Surge makes a decommission or a rollout start each pod's replacement before it evicts the pod.
	Surge bool
	// SurgeConsolidation has a run with surge carry out Karpenter's consolidation of busy nodes.
	SurgeConsolidation bool
	// DiskMonitor has nodes replaced that stay under disk pressure.
	DiskMonitor bool
	// Cooldown is the quiet time between voluntary batches.
	Cooldown time.Duration
	// CooldownExempt lists the reasons that neither wait for a cooldown nor start one.
	CooldownExempt []v1alpha1.BatchReason
	// VictimOrder is empty if no order is set, or an invalid one.
	VictimOrder []v1alpha1.OrderKey
	// Maintenance is also true while maintenanceEnabled is invalid, since maintenance removes nothing.
	Maintenance bool
	// DedicatedTo lists the namespaces whose pods belong on this pool. It is empty if unset or invalid.
	DedicatedTo []string
	// DiverseLaunches makes a spot launch avoid the instance types that dominate the pool.
	DiverseLaunches bool

	// Rollout says which nodes a run replaces, and how.
	Rollout Rollout
	// DriftWindow is when drift and early expiry may start, and ConsolidationWindow when busy nodes may be consolidated.
	DriftWindow, ConsolidationWindow Window

	// BadOrder is set while the victim order is invalid.
	BadOrder bool
	// BadCooldown is set while the cooldown or its exemptions are invalid.
	BadCooldown bool
	// BadBatchSize is set while the batch size is invalid.
	BadBatchSize bool
	// BadSurge is set while surge is invalid.
	BadSurge bool
	// BadSurgeConsolidation is set while surge-consolidation is invalid.
	BadSurgeConsolidation bool
	// Stored is set while the ConfigMap is unreadable, so that the cluster's values are those of the PoolState.
	Stored bool

	// Problems are the invalid settings that apply to the pool, in a stable order.
	Problems []Problem
	// Warnings are settings that are probably mistakes but do not make the pool's own invalid.
	Warnings []Problem
	// Effective is the text of each setting and its source, in a stable order. ResolveStored takes it back.
	Effective []v1alpha1.EffectiveSetting

	zone *time.Location
	// schedule is nil if there is none, or an invalid one.
	schedule *calendar.Schedule
	// warmUp is zero if it is off.
	warmUp    time.Duration
	badWarmUp bool
	// override is nil if there is none, or an invalid one.
	override     *override
	badOverride  bool
	decommission bool
}

// override is the verdict that a person has ordered.
type override struct {
	verdict Verdict
	// until is nil if the override never lapses.
	until *time.Time
}

func (o *override) liveAt(now time.Time) bool {
	return o != nil && (o.until == nil || now.Before(*o.until))
}

// HoldsVoluntary reports whether an invalid setting holds the pool's voluntary disruption.
func (p *Policy) HoldsVoluntary() bool { return p.BadOrder || p.BadCooldown || p.BadBatchSize }

// Location returns the pool's zone: UTC if none is set, or an invalid one.
func (p *Policy) Location() *time.Location {
	if p.zone == nil {
		return time.UTC
	}
	return p.zone
}

// WarningsFor returns the Warnings, and those that depend on the pool's spec, which a Policy outlives.
func (p *Policy) WarningsFor(pool *karpv1.NodePool) []Problem {
	return slices.Concat(p.placementWarnings(pool), p.rolloutWarnings(pool), p.surgeWarnings(pool), p.Warnings)
}

// ProblemsFor returns the Problems, and those that depend on the pool's spec or on other pools. others holds the policy
// of every pool by name. If it is nil, rollout-after is not checked.
func (p *Policy) ProblemsFor(pool *karpv1.NodePool, others map[string]*Policy) []Problem {
	problems := slices.Concat(p.Problems, budgetProblems(pool), templateProblems(pool))
	if p.Rollout.BornDue(pool.Spec.Template.Spec.ExpireAfter) {
		problems = append(problems, p.problemWith(replaceBeforeExpiry, fmt.Sprintf(
			"every node would be due from its launch, since expireAfter is %s; use a shorter lead, or a longer expireAfter", pool.Spec.Template.Spec.ExpireAfter.Duration)))
	}
	if _, err := p.Rollout.Predecessors(pool.Name, others); err != nil && others != nil {
		problems = append(problems, p.problemWith(rolloutAfter, err.Error()))
	}
	return problems
}

// has reports whether any text is in effect for a setting.
func (p *Policy) has(s *setting) bool {
	return slices.ContainsFunc(p.Effective, func(value v1alpha1.EffectiveSetting) bool { return value.Name == s.name })
}

// problemWith returns a problem with the text that is in effect for a setting.
func (p *Policy) problemWith(s *setting, message string) Problem {
	value, _ := lo.Find(p.Effective, func(value v1alpha1.EffectiveSetting) bool { return value.Name == s.name })
	return Problem{Key: s.keyIn(value), Value: value.Value, Message: message}
}
