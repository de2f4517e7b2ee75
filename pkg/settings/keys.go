package settings

import (
	"slices"
	"strings"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const annotationPrefix = v1alpha1.Group + "/"

// setting is one thing that can be set for a pool, with its key in each place that can set it.
type setting struct {
	// name is its name in the effective settings.
	name string
	// annotation, entryKey and clusterKey are empty where that place cannot set it.
	annotation, entryKey, clusterKey string
	// fallback is the default, if it is worth showing.
	fallback string
	// clearable marks a list that an empty annotation empties. Elsewhere, empty means unset.
	clearable bool
}

func annotated(key string, s setting) *setting {
	s.name, s.annotation = strings.TrimPrefix(key, annotationPrefix), key
	return &s
}

var (
	disableCron          = annotated(v1alpha1.DisableCronAnnotation, setting{entryKey: "disableCron"})
	enableCron           = annotated(v1alpha1.EnableCronAnnotation, setting{entryKey: "enableCron"})
	timezone             = annotated(v1alpha1.TimezoneAnnotation, setting{entryKey: "timezone", clusterKey: "timezone", fallback: "UTC"})
	disabledDates        = annotated(v1alpha1.DisabledDatesAnnotation, setting{entryKey: "disabledDates", clearable: true})
	overrideState        = annotated(v1alpha1.OverrideAnnotation, setting{})
	overrideUntil        = annotated(v1alpha1.OverrideUntilAnnotation, setting{})
	decommission         = annotated(v1alpha1.DecommissionAnnotation, setting{})
	drainFirst           = annotated(v1alpha1.DrainFirstAnnotation, setting{clusterKey: "enableNodePoolDecommission", fallback: "false"})
	batchSize            = annotated(v1alpha1.BatchSizeAnnotation, setting{})
	forceDrainAfter      = annotated(v1alpha1.ForceDrainAfterAnnotation, setting{})
	surge                = annotated(v1alpha1.SurgeAnnotation, setting{clusterKey: "surgeByDefault"})
	cooldown             = annotated(v1alpha1.DisruptionCooldownAnnotation, setting{clusterKey: "disruptionCooldown", fallback: "0s"})
	cooldownExempt       = annotated(v1alpha1.CooldownExemptAnnotation, setting{})
	victimOrder          = annotated(v1alpha1.VictimOrderAnnotation, setting{clusterKey: "victimOrder", clearable: true})
	dedicatedTo          = annotated(v1alpha1.DedicatedToAnnotation, setting{})
	maintenance          = &setting{name: "maintenance", clusterKey: "maintenanceEnabled", fallback: "false"}
	diskMonitor          = &setting{name: "disk-monitor", clusterKey: "enableDiskMonitor"}
	diversity            = &setting{name: "diversity-instancetype", clusterKey: "enableDiversityInstanceType"}
	rollout              = annotated(v1alpha1.RolloutAnnotation, setting{clusterKey: "rollout"})
	replaceBeforeExpiry  = annotated(v1alpha1.ReplaceBeforeExpiryAnnotation, setting{clusterKey: "replaceBeforeExpiry"})
	replaceCordonedAfter = annotated(v1alpha1.ReplaceCordonedAfterAnnotation, setting{clusterKey: "replaceCordonedAfter"})
	canary               = annotated(v1alpha1.CanaryAnnotation, setting{clusterKey: "canary"})
	canaryApproval       = annotated(v1alpha1.CanaryApprovalAnnotation, setting{clusterKey: "canaryApproval"})
	soak                 = annotated(v1alpha1.SoakAnnotation, setting{clusterKey: "soak"})
	checkHook            = annotated(v1alpha1.CheckHookAnnotation, setting{clusterKey: "checkHook"})
	rolloutAfter         = annotated(v1alpha1.RolloutAfterAnnotation, setting{})
	driftWindow          = annotated(v1alpha1.DriftWindowAnnotation, setting{clusterKey: "driftWindow"})
	consolidationWindow  = annotated(v1alpha1.ConsolidationWindowAnnotation, setting{clusterKey: "consolidationWindow"})
	surgeConsolidation   = annotated(v1alpha1.SurgeConsolidationAnnotation, setting{clusterKey: "surgeConsolidation"})
	warmUp               = annotated(v1alpha1.WarmUpAnnotation, setting{clusterKey: "warmUp"})

	// scheduleError holds why the schedules list gives a pool no usable entry. It is stored like a setting, so that
	// the pool's schedule stays invalid while the ConfigMap is unreadable.
	scheduleError = &setting{name: "schedule-error"}

	// allSettings is in the order of the effective settings.
	allSettings = []*setting{
		disableCron, enableCron, timezone, disabledDates, scheduleError, overrideState, overrideUntil, decommission,
		drainFirst, batchSize, forceDrainAfter, surge, cooldown, cooldownExempt, victimOrder, maintenance, diskMonitor,
		dedicatedTo, diversity, rollout, replaceBeforeExpiry, replaceCordonedAfter, canary, canaryApproval, soak, checkHook,
		rolloutAfter, driftWindow, consolidationWindow, surgeConsolidation, warmUp,
	}
)

// The keys of the ConfigMap that are no setting of a pool.
const (
	spotStrategyKey = "awsSpotAllocationStrategy"
	schedulesKey    = "schedules"

	nameKey     = "name"
	enabledKey  = "enabled"
	poolsKey    = "nodePools"
	selectorKey = "nodePoolSelector"
)

var (
	annotationKeys = keysOf(func(s *setting) string { return s.annotation })
	clusterKeys    = keysOf(func(s *setting) string { return s.clusterKey }, spotStrategyKey, schedulesKey)
	entryKeys      = keysOf(func(s *setting) string { return s.entryKey }, nameKey, enabledKey, poolsKey, selectorKey)
)

func keysOf(key func(*setting) string, others ...string) []string {
	var keys []string
	for _, s := range allSettings {
		if key(s) != "" {
			keys = append(keys, key(s))
		}
	}
	return slices.Concat(keys, others)
}

// listSeparator returns what joins the items when the ConfigMap gives the setting as a YAML list, or "" if it may not.
func (s *setting) listSeparator() string {
	switch s {
	case disableCron, enableCron, driftWindow, consolidationWindow:
		return "; "
	case disabledDates, victimOrder:
		return ", "
	}
	return ""
}

// keyIn returns the key under which its author wrote the value.
func (s *setting) keyIn(value v1alpha1.EffectiveSetting) string {
	switch {
	case value.Source == v1alpha1.SourceAnnotation:
		return s.annotation
	case value.Source != v1alpha1.SourceSchedule:
		return s.clusterKey
	case s.entryKey == "":
		return entryPath(value.Schedule)
	default:
		return entryPath(value.Schedule) + "." + s.entryKey
	}
}

func entryPath(name string) string { return schedulesKey + "[" + name + "]" }
