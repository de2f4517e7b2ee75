package settings

import (
	"fmt"
	"maps"
	"slices"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// layer is the texts that one source gives.
type layer map[*setting]v1alpha1.EffectiveSetting

func (l layer) set(s *setting, text string, source v1alpha1.SettingSource, entry string) {
	l[s] = v1alpha1.EffectiveSetting{Name: s.name, Value: text, Source: source, Schedule: entry}
}

func (l layer) has(s *setting) bool {
	_, ok := l[s]
	return ok
}

// Resolve returns the pool's policy under the cluster settings, which may be nil. It reads only the pool's name,
// labels and annotations. What is invalid is reported in the policy's Problems.
func Resolve(pool *karpv1.NodePool, c *Cluster) *Policy {
	if c == nil {
		c = &Cluster{}
	}
	p := resolve(pool, c.entryFor(pool), c.defaults)
	p.Warnings = slices.Concat(p.Warnings, c.warnings, c.spotWarnings)
	return p
}

// ResolveStored is Resolve for when the ConfigMap is unreadable. The pool's annotations stay live, and what came from
// the cluster settings is taken from stored, an earlier policy's Effective. A schedule that needs the cluster's zone is
// invalid unless stored shows what that was.
func ResolveStored(pool *karpv1.NodePool, stored []v1alpha1.EffectiveSetting, unreadable error) *Policy {
	entry, cluster := layer{}, layer{}
	for _, value := range stored {
		i := slices.IndexFunc(allSettings, func(s *setting) bool { return s.name == value.Name })
		if i < 0 {
			continue
		}
		switch s := allSettings[i]; {
		case value.Source == v1alpha1.SourceSchedule && (s.entryKey != "" || s == scheduleError):
			entry.set(s, tidy(value.Value), value.Source, value.Schedule)
		case value.Source == v1alpha1.SourceCluster && s.clusterKey != "":
			cluster.set(s, tidy(value.Value), value.Source, "")
		}
	}
	p := resolve(pool, entry, cluster)
	p.Stored = true
	message := "the pool keeps its last cluster settings until this ConfigMap can be read"
	if unreadable != nil {
		message += ": " + unreadable.Error()
	}
	p.Problems = slices.Insert(p.Problems, 0, Problem{Key: ConfigMapName, Message: message})
	// With no error and nothing stored, the caller is looking at a pool that the controller has yet to see.
	unseen := unreadable == nil && len(stored) == 0
	if !unseen && !cluster.has(timezone) && !slices.ContainsFunc(stored, isDefaultZone) {
		p.dropDefaultZone()
	}
	return p
}

func isDefaultZone(value v1alpha1.EffectiveSetting) bool {
	return value.Name == timezone.name && value.Source == v1alpha1.SourceDefault
}

// dropDefaultZone is for when the cluster may have a zone that is not known. A schedule that fell back to UTC would
// close the pool in working hours, and a default that was stored would later pass for the cluster's answer.
func (p *Policy) dropDefaultZone() {
	i := slices.IndexFunc(p.Effective, isDefaultZone)
	if i < 0 {
		return
	}
	p.Effective = slices.Delete(p.Effective, i, i+1)
	report := func(effect string) {
		p.Problems = slices.Insert(p.Problems, 0, Problem{Key: timezone.annotation, Message: fmt.Sprintf(
			"%s until the cluster's zone has been read from the ConfigMap %s; correct that, or set this annotation", effect, ConfigMapName)})
	}
	if p.DriftWindow.Limits() || p.ConsolidationWindow.Limits() {
		p.distrustWindowZone()
		report("the windows stay closed")
	}
	if p.schedule != nil {
		p.schedule = nil
		report("the schedule is ignored")
	}
}

func resolve(pool *karpv1.NodePool, entry, cluster layer) *Policy {
	own := annotationsOf(pool)
	if own.has(disableCron) || own.has(enableCron) {
		entry = nil
	}
	texts := layer{}
	for _, s := range allSettings {
		if s.fallback != "" {
			texts.set(s, s.fallback, v1alpha1.SourceDefault, "")
		}
	}
	for _, stronger := range []layer{cluster, entry, own} {
		maps.Copy(texts, stronger)
	}
	p := interpret(texts)
	problems, misspelled := misplacedKeys(pool)
	p.Problems = append(p.Problems, problems...)
	for _, s := range misspelled {
		if !own.has(s) {
			p.distrust(s)
		}
	}
	return p
}

// distrust treats a setting whose key was misspelled as if its value were invalid. Merely ignoring it would remove
// nodes: a schedule would run in the wrong zone, or a drain would take every node at once.
func (p *Policy) distrust(s *setting) {
	switch s {
	case disableCron, enableCron, disabledDates:
		p.schedule = nil
	case timezone:
		p.schedule = nil
		p.distrustWindowZone()
	case rollout:
		p.Rollout.Drift, p.Rollout.Invalid = true, s.name
	case canary, canaryApproval, soak, checkHook, rolloutAfter:
		p.Rollout.Invalid = s.name
	case replaceBeforeExpiry:
		p.Rollout.BeforeExpiry = 0
	case replaceCordonedAfter:
		p.Rollout.CordonedAfter = 0
	case driftWindow:
		p.DriftWindow.Invalid = true
	case consolidationWindow:
		p.ConsolidationWindow.Invalid = true
	case warmUp:
		p.distrustWarmUp()
	case overrideState, overrideUntil:
		p.override, p.badOverride = nil, true
	case drainFirst:
		p.DrainFirst = DrainFirstInvalid
	case batchSize:
		p.BadBatchSize = true
	case surge:
		p.BadSurge = true
	case surgeConsolidation:
		p.BadSurgeConsolidation = true
	case cooldown, cooldownExempt:
		p.BadCooldown = true
	case victimOrder:
		p.VictimOrder, p.BadOrder = nil, true
	}
}

func annotationsOf(pool *karpv1.NodePool) layer {
	own := layer{}
	for _, s := range allSettings {
		text, ok := pool.Annotations[s.annotation]
		if text = tidy(text); ok && s.annotation != "" && (text != "" || s.clearable) {
			own.set(s, text, v1alpha1.SourceAnnotation, "")
		}
	}
	return own
}
