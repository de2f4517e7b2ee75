package disruption

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	stock "sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/events"

	"github.com/ebbtide-k8s/ebbtide/internal/controllers/pacing"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/queue"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// Under surge-consolidation a command goes to the executor, as a NodeRetirement, and not to Karpenter's queue.

const (
	// surgeTimeout is how long a node may be blocked before its run gives up on it.
	surgeTimeout v1alpha1.Duration = "5m"
	// refusalBackoff is how long a pool's busy nodes are left alone after the API server has refused its run.
	refusalBackoff = 5 * time.Minute

	lacksCRDs = "Ebbtide's CRDs are not installed, or are outdated: install the chart's CRDs"
)

// surges reports whether a run carries out the method's commands in a pool with this policy.
func (m *method) surges(policy *settings.Policy) bool {
	return m.reason() == v1alpha1.ReasonUnderutilized && policy.SurgeConsolidation
}

// cannotSurge reports whether the pool wants a run that could not start. Its nodes then stay: Karpenter's queue would
// cause the downtime that the setting rules out.
func (m *method) cannotSurge(ctx context.Context, pool *karpv1.NodePool, policy *settings.Policy) (bool, error) {
	if !m.surges(policy) {
		return false, nil
	}
	now := m.Ledger.Clock.Now()
	if now.Before(m.refusedUntil[pool.Name]) {
		return true, nil
	}
	delete(m.refusedUntil, pool.Name)
	allowed, err := m.podPatch.Allowed(ctx, m.Client, now)
	return !allowed, err
}

// handOver creates the run for a command, and reports whether it did. The run records its own batch.
func (m *method) handOver(ctx context.Context, command stock.Command, requests []pacing.Request) (bool, error) {
	for _, request := range requests {
		if room, record, err := m.Ledger.Room(ctx, request); err != nil || room < len(request.NodeClaims) || record.Batch != nil {
			return false, err
		}
	}
	// An outdated CRD would take the run, which would then hold its nodes' budget with nothing to carry it out.
	if m.AwaitingCRDs != nil && m.AwaitingCRDs() {
		m.backOff(requests, lacksCRDs)
		return false, nil
	}
	command.Method = m.Method
	run := newRun(command)
	switch err := m.Client.Create(ctx, run); {
	case err == nil:
		queue.Announce(log.IntoContext(ctx, log.FromContext(ctx).WithValues("NodeRetirement", run.Name)), command, m.Recorder, m.Cluster)
		return true, nil
	case apierrors.IsAlreadyExists(err):
		return false, nil
	case meta.IsNoMatchError(err) || apierrors.IsNotFound(err):
		m.backOff(requests, lacksCRDs)
		return false, nil
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err):
		m.backOff(requests, "their NodeRetirement was refused, "+err.Error())
		return false, nil
	default:
		return false, fmt.Errorf("creating noderetirement, %w", err)
	}
}

func (m *method) backOff(requests []pacing.Request, why string) {
	for _, request := range requests {
		if pool := request.Pool; request.Policy.SurgeConsolidation {
			m.refusedUntil[pool.Name] = m.Ledger.Clock.Now().Add(refusalBackoff)
			m.Recorder.Publish(events.Event{
				InvolvedObject: pool, Type: corev1.EventTypeWarning, Reason: "SurgeConsolidationBlocked", DedupeValues: []string{string(pool.UID)},
				Message: text.Clip("Busy nodes are not consolidated, because "+why, 1000),
			})
		}
	}
}

// newRun names the run after the command's nodes, so that it cannot be started twice.
func newRun(command stock.Command) *v1alpha1.NodeRetirement {
	claims, sources := sets.New[string](), sets.New[string]()
	for _, candidate := range command.Candidates {
		claims.Insert(candidate.NodeClaim.Name)
		sources.Insert(candidate.NodePool.Name)
	}
	digest := sha256.Sum256([]byte(strings.Join(sets.List(claims), ",")))
	run := &v1alpha1.NodeRetirement{
		ObjectMeta: metav1.ObjectMeta{
			Name:   fmt.Sprintf("consolidation-%x", digest[:6]),
			Labels: map[string]string{v1alpha1.ConsolidationLabel: command.ConsolidationType()},
			Annotations: map[string]string{
				v1alpha1.NodePoolsAnnotation: strings.Join(sets.List(sources.Union(destinationPools(command))), ","),
			},
		},
		Spec: v1alpha1.NodeRetirementSpec{
			Scope: v1alpha1.Scope{NodeNames: sets.List(claims)}, Mode: v1alpha1.ModeReplace, Surge: true, DrainTimeout: surgeTimeout,
			BatchSize: new(intstr.FromInt(claims.Len())),
		},
	}
	if sources.Len() == 1 {
		run.Spec.Scope.NodePoolName = command.Candidates[0].NodePool.Name
	}
	if len(command.Replacements) > 0 {
		run.Annotations[v1alpha1.LaunchesAnnotation] = string(lo.Must(json.Marshal(lo.Map(command.Replacements, plannedLaunch))))
	}
	return run
}

// plannedLaunch goes by the NodeClaim that Karpenter would have created, whose requirements list only the instance types
// and capacity types that passed its price limit.
func plannedLaunch(replacement *stock.Replacement, _ int) v1alpha1.PlannedLaunch {
	spec := replacement.ToNodeClaim().Spec
	launch := v1alpha1.PlannedLaunch{NodePool: replacement.NodePoolName, Requests: spec.Resources.Requests}
	for _, r := range spec.Requirements {
		launch.Requirements = append(launch.Requirements, corev1.NodeSelectorRequirement{Key: r.Key, Operator: r.Operator, Values: r.Values})
	}
	slices.SortStableFunc(launch.Requirements, func(a, b corev1.NodeSelectorRequirement) int { return cmp.Compare(a.Key, b.Key) })
	return launch
}
