package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// PoolUnknown is the phase of a pool that the controller has not reported on.
const PoolUnknown v1alpha1.PoolPhase = "Unknown"

// ShrinkAnnotation is on a NodePool while the plugin shrinks it. Its prefix is not that of a setting.
const ShrinkAnnotation = "kubectl." + v1alpha1.Group + "/shrink"

// Status is what each pool is doing.
type Status struct {
	Meta
	Controller Controller   `json:"controller"`
	Pools      []PoolStatus `json:"pools"`
	// Runs are those that have not finished. It is null if they could not be read.
	Runs []Run `json:"runs"`
	// Pauses are those that have not lapsed. It is null if they could not be read.
	Pauses []Pause `json:"pauses"`
	// Policies is null if they could not be read.
	Policies []PolicyStatus `json:"policies"`
}

// PoolStatus is one pool. Its times are in its own zone.
type PoolStatus struct {
	Name    string             `json:"name"`
	Phase   v1alpha1.PoolPhase `json:"phase"`
	Message string             `json:"message,omitempty"`
	Nodes   int32              `json:"nodes"`
	// Replicas is set for a static pool.
	Replicas      *int64     `json:"replicas,omitempty"`
	Timezone      string     `json:"timezone"`
	NextOff       *time.Time `json:"nextOff,omitempty"`
	NextOn        *time.Time `json:"nextOn,omitempty"`
	CooldownUntil *time.Time `json:"cooldownUntil,omitempty"`
	// Leaving counts the nodes of the open batch, at whose end the cooldown starts.
	Leaving         int                         `json:"leaving,omitempty"`
	Shrinking       bool                        `json:"shrinking,omitempty"`
	Retirements     []string                    `json:"retirements,omitempty"`
	SettingErrors   string                      `json:"settingErrors,omitempty"`
	SettingWarnings string                      `json:"settingWarnings,omitempty"`
	Settings        []v1alpha1.EffectiveSetting `json:"settings,omitempty"`
	// Due counts the nodes that a rollout has yet to begin draining, and Rollout is the run that is at work on them.
	Due     *v1alpha1.DueNodes `json:"due,omitempty"`
	Rollout *Run               `json:"rollout,omitempty"`
	// Paused describes the pause that blocks the pool and ends last.
	Paused  string   `json:"paused,omitempty"`
	Windows []Window `json:"windows,omitempty"`
	// NotReady says why Karpenter launches nothing from the pool, whatever its phase.
	NotReady string `json:"notReady,omitempty"`
}

// Status reports on the named pool, or on all. It reads no node and no pod: the PoolStates have the counts.
func (r *Reader) Status(ctx context.Context, name string) (Status, error) {
	status := Status{Meta: r.Begin(), Pools: []PoolStatus{}}
	found, err := r.Pools(ctx, &status.Meta, name)
	if err != nil {
		return Status{}, err
	}
	status.Controller = r.Controller(ctx, &status.Meta)
	if runs, err := r.Runs(ctx, name); status.Read("the runs", err) {
		status.Runs = slices.DeleteFunc(runs.Items, func(run Run) bool { return run.Phase.Finished() })
	}
	status.Policies = r.policyStatuses(ctx, &status.Meta, name, found)
	all := r.pauses(ctx, &status.Meta)
	status.Pauses = all.describe(found, name == "", status.ObservedAt)
	for _, pool := range found {
		described := describePool(pool, status.Runs, status.ObservedAt)
		described.Paused = all.inForce(pool, status.ObservedAt)
		status.Pools = append(status.Pools, described)
	}
	return status, nil
}

func describePool(pool Pool, runs []Run, now time.Time) PoolStatus {
	state, policy := pool.State, pool.Policy()
	zone := policy.Location()
	local := func(t *metav1.Time) *time.Time {
		if t == nil {
			return nil
		}
		return new(t.In(zone))
	}
	s := PoolStatus{
		Name: pool.Name, Phase: cmp.Or(state.Phase, PoolUnknown), Message: state.Message, Nodes: state.Nodes,
		Replicas: pool.Spec.Replicas, Timezone: zone.String(), NextOff: local(state.NextDisableAt), NextOn: local(state.NextEnableAt),
		Shrinking: pool.Annotations[ShrinkAnnotation] != "", Settings: state.Settings, Due: state.Due, Windows: windowsOf(policy, now),
		NotReady: whyNotReady(pool.NodePool),
	}
	if s.Phase == PoolUnknown {
		s.Nodes = int32(ptr.Deref(pool.Status.Nodes, 0))
	}
	if state.Batch != nil {
		s.Leaving = len(state.Batch.NodeClaims)
	} else if state.CooldownUntil != nil && state.CooldownUntil.After(now) {
		s.CooldownUntil = local(state.CooldownUntil)
	}
	switch valid := meta.FindStatusCondition(state.Conditions, v1alpha1.ConditionSettingsValid); {
	case valid == nil:
	case valid.Status == metav1.ConditionTrue:
		s.SettingWarnings = valid.Message
	default:
		s.SettingErrors = valid.Message
	}
	for _, run := range runs {
		if !slices.Contains(run.Pools, pool.Name) {
			continue
		}
		if s.Retirements = append(s.Retirements, run.Name); run.Origin == v1alpha1.OriginRollout {
			s.Rollout = &run
		}
	}
	return s
}

// whyNotReady is empty unless Karpenter has found fault with the pool or with its node class.
func whyNotReady(pool *karpv1.NodePool) string {
	failed := lo.KeyBy(lo.Filter(pool.Status.Conditions, func(c status.Condition, _ int) bool { return c.Status == metav1.ConditionFalse }),
		func(c status.Condition) string { return c.Type })
	if c, found := failed[karpv1.ConditionTypeNodeClassReady]; found {
		class := lo.FromPtr(pool.Spec.Template.Spec.NodeClassRef)
		return fmt.Sprintf("its %s %s is not Ready%s", class.Kind, class.Name, inBrackets(c.Message))
	}
	if c, found := failed[status.ConditionReady]; found {
		return "it is not Ready" + inBrackets(c.Message)
	}
	return ""
}
