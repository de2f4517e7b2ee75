package settings

import (
	"fmt"
	"strings"
	"time"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/calendar"
)

// reader fills in a policy from the texts in effect.
type reader struct {
	texts  layer
	policy *Policy
}

func interpret(texts layer) *Policy {
	r := reader{texts: texts, policy: &Policy{}}
	r.readSchedule()
	r.readOverride()
	r.readRetirement()
	r.readDisruption()
	r.readPlacement()
	r.readRollout()
	r.readWindows()
	r.readWarmUp()
	for _, s := range allSettings {
		if value, ok := texts[s]; ok {
			r.policy.Effective = append(r.policy.Effective, value)
		}
	}
	return r.policy
}

// read returns a setting's value and true, or the zero value and true if it is unset. For an invalid one it records a
// Problem and returns the zero value and false.
func read[T any](r reader, s *setting, parse func(string) (T, error)) (T, bool) {
	var zero T
	if !r.texts.has(s) {
		return zero, true
	}
	value, err := parseLimited(r.texts[s].Value, parse)
	if err != nil {
		r.refuse(s, err.Error())
		return zero, false
	}
	return value, true
}

func parseLimited[T any](text string, parse func(string) (T, error)) (T, error) {
	if len(text) > maxValueBytes {
		var zero T
		return zero, errTooLong
	}
	return parse(text)
}

func (r reader) problem(s *setting, message string) Problem {
	if typed, ok := strings.CutPrefix(r.texts[s].Value, misspelledAs); ok && r.texts[s].Source == v1alpha1.SourceCluster {
		return Problem{Key: typed, Message: "unknown key; the nearest real one is " + s.clusterKey + ", which counts as invalid until you correct it"}
	}
	return Problem{Key: s.keyIn(r.texts[s]), Value: r.texts[s].Value, Message: message}
}

func (r reader) refuse(s *setting, message string) {
	r.policy.Problems = append(r.policy.Problems, r.problem(s, message))
}

func (r reader) warn(s *setting, message string) {
	r.policy.Warnings = append(r.policy.Warnings, r.problem(s, message))
}

func (r reader) readSchedule() {
	p := r.policy
	if fault, ok := r.texts[scheduleError]; ok {
		p.Problems = append(p.Problems, Problem{Key: scheduleError.keyIn(fault), Message: fault.Value})
	}
	disable, enable := r.readCron(disableCron, enableCron), r.readCron(enableCron, disableCron)
	dates, _ := read(r, disabledDates, calendar.ParseDates)
	scheduled := r.texts.has(disableCron) || r.texts.has(enableCron) || r.texts[disabledDates].Value != ""
	r.pinZone(disableCron, disable)
	r.pinZone(enableCron, enable)
	r.readZone(scheduled || r.texts.has(driftWindow) || r.texts.has(consolidationWindow))
	// The schedule is read first, so every problem so far is its own.
	if !scheduled || len(p.Problems) > 0 {
		return
	}
	var err error
	if p.schedule, err = calendar.NewSchedule(disable, enable, dates, p.Location()); err != nil {
		r.refuse(disableCron, err.Error())
	}
}

func (r reader) readCron(s, partner *setting) *calendar.Cron {
	cron, _ := read(r, s, calendar.ParseCron)
	if r.texts.has(s) && !r.texts.has(partner) {
		r.refuse(s, fmt.Sprintf("%s is missing; set both crons or neither", partner.keyIn(r.texts[s])))
	}
	if cron != nil && cron.EitherDay() {
		r.warn(s, "day of month and day of week are both restricted, and either one is enough to fire; set one of them to *")
	}
	return cron
}

// pinZone makes a cron's CRON_TZ= prefix the pool's zone. It replaces a default, but must agree with a zone that was
// given for this pool.
func (r reader) pinZone(s *setting, cron *calendar.Cron) {
	if cron == nil || cron.Zone() == nil {
		return
	}
	given := r.texts[timezone]
	if given.Source == v1alpha1.SourceCluster || given.Source == v1alpha1.SourceDefault {
		r.texts.set(timezone, cron.Zone().String(), r.texts[s].Source, r.texts[s].Schedule)
		return
	}
	if zone, err := parseLimited(given.Value, calendar.ParseZone); err == nil && !calendar.SameZone(zone, cron.Zone()) {
		r.refuse(s, fmt.Sprintf("the zone is given twice, here as %s and elsewhere in this schedule as %s; keep one", cron.Zone(), zone))
	}
}

func (r reader) readZone(needed bool) {
	given := r.texts[timezone]
	zone, err := parseLimited(given.Value, calendar.ParseZone)
	switch {
	case err == nil:
		r.policy.zone = zone
	case given.Source == v1alpha1.SourceCluster && !needed:
		r.warn(timezone, err.Error())
	default:
		r.refuse(timezone, err.Error())
	}
}

func (r reader) readOverride() {
	p := r.policy
	state, stateOK := read(r, overrideState, parseOverride)
	until, untilOK := read(r, overrideUntil, ParseTime)
	switch {
	case !stateOK || !untilOK:
		// Without its end, a valid override would last longer than its author meant.
		p.badOverride = true
	case r.texts.has(overrideState) && r.texts.has(overrideUntil):
		cause := causeOverride + " until " + until.In(p.Location()).Format("2006-01-02 15:04 MST")
		p.override = &override{verdict: Verdict{state, cause}, until: &until}
	case r.texts.has(overrideState):
		p.override = &override{verdict: Verdict{state, causeOverride}}
	case r.texts.has(overrideUntil):
		r.warn(overrideUntil, fmt.Sprintf("there is no override to end; set %s or remove this", overrideState.annotation))
	}
}

func (r reader) readRetirement() {
	p := r.policy
	p.decommission, _ = read(r, decommission, ParseBool)

	switch on, ok := read(r, drainFirst, ParseBool); {
	case !ok:
		p.DrainFirst = DrainFirstInvalid
	case on:
		p.DrainFirst = DrainFirstOn
	case r.texts[drainFirst].Source == v1alpha1.SourceAnnotation:
		p.DrainFirst = DrainFirstDeclined
	}

	size, ok := read(r, batchSize, parseBatchSize)
	p.BatchSize, p.BadBatchSize = size, !ok

	p.Surge, ok = read(r, surge, ParseBool)
	p.BadSurge = !ok

	p.DiskMonitor, _ = read(r, diskMonitor, ParseBool)

	p.ForceDrainAfter, _ = read(r, forceDrainAfter, func(text string) (*time.Duration, error) {
		if isOff(text) {
			return nil, nil
		}
		d, err := ParseDuration(text)
		return &d, err
	})
	if after := p.ForceDrainAfter; after != nil && *after < time.Second {
		r.warn(forceDrainAfter, "this forces a blocked node at once, past PodDisruptionBudgets and do-not-disrupt; write a delay such as 30m, or never")
	}
}

func (r reader) readDisruption() {
	p := r.policy
	quiet, quietOK := read(r, cooldown, ParseDuration)
	exempt, exemptOK := read(r, cooldownExempt, parseExempt)
	p.Cooldown, p.CooldownExempt, p.BadCooldown = quiet, exempt, !quietOK || !exemptOK

	order, ok := read(r, victimOrder, parseOrder)
	p.VictimOrder, p.BadOrder = order, !ok

	p.SurgeConsolidation, ok = read(r, surgeConsolidation, ParseBool)
	p.BadSurgeConsolidation = !ok

	on, ok := read(r, maintenance, ParseBool)
	p.Maintenance = on || !ok
}
