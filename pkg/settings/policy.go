// Package settings owns the reading of a NodePool's annotations and of the cluster settings, and turns them into one
// typed, validated Policy for each pool. It has no client and no clock. docs/settings.md is its manual.
//
// A Policy is made in two steps: pick the text in effect for each setting, then interpret those texts and nothing
// else. The texts are what a PoolState stores, which is why a stored Policy behaves like the original.
package settings

import (
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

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
	// ForceDrainAfter is nil if unset or invalid. Zero forces at once.
	ForceDrainAfter *time.Duration
	// Surge makes a decommission start each pod's replacement before it evicts the pod.
	Surge bool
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

	// BadOrder is set while the victim order is invalid.
	BadOrder bool
	// BadCooldown is set while the cooldown or its exemptions are invalid.
	BadCooldown bool
	// BadBatchSize is set while the batch size is invalid.
	BadBatchSize bool
	// BadSurge is set while surge is invalid.
	BadSurge bool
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
