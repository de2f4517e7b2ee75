package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/cli/plugin/screen"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/lease"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/surge"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// The cluster of the golden screens, at noon on Monday in UTC:
//
//   - prod, in Berlin, has a halted rollout, and a node with a protected pod.
//   - dev is off for the night in Tokyo, and a pod waits for it.
//   - batch is at its limits, and a run is surging a pod there whose replacement is Pending.
//   - spot has a replica of a workload that is short of its floor, and a run that carries out a consolidation.

func ago(d time.Duration) metav1.Time { return metav1.NewTime(mondayNoon.Add(-d)) }

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name), CreationTimestamp: ago(50 * time.Hour)}
}

func managedBy(manager, fields string) []metav1.ManagedFieldsEntry {
	return []metav1.ManagedFieldsEntry{{Manager: manager, Time: new(ago(time.Hour)), FieldsV1: &metav1.FieldsV1{Raw: []byte(fields)}}}
}

type fixture struct{ objects []client.Object }

func add[T client.Object](f *fixture, obj T) T {
	f.objects = append(f.objects, obj)
	return obj
}

func (f *fixture) pool(name string, status v1alpha1.PoolStateStatus, annotations map[string]string) *karpv1.NodePool {
	pool := add(f, &karpv1.NodePool{ObjectMeta: named("", name)})
	pool.Labels = map[string]string{"env": lo.Ternary(name == "prod", "prod", "test")}
	pool.Annotations = lo.MapKeys(annotations, func(_, key string) string { return v1alpha1.Group + "/" + key })
	pool.Spec.Template.Spec.NodeClassRef = &karpv1.NodeClassReference{Group: "example.com", Kind: "Class", Name: "default"}
	pool.Spec.Disruption.ConsolidateAfter = karpv1.MustParseNillableDuration("Never")
	status.Settings = settings.Resolve(pool, nil).Effective
	add(f, &v1alpha1.PoolState{ObjectMeta: named("", name), Spec: v1alpha1.PoolStateSpec{NodePoolUID: pool.UID}, Status: status})
	return pool
}

func (f *fixture) node(pool, claimName, name, run string, conditions ...string) *karpv1.NodeClaim {
	claim := add(f, &karpv1.NodeClaim{ObjectMeta: named("", claimName), Status: karpv1.NodeClaimStatus{ProviderID: name}})
	claim.OwnerReferences = []metav1.OwnerReference{{UID: types.UID(pool)}}
	claim.Labels = lo.OmitByValues(map[string]string{
		karpv1.NodePoolLabelKey: pool, corev1.LabelTopologyZone: "eu-central-1a", v1alpha1.RetirementLabel: run,
		karpv1.CapacityTypeLabelKey: lo.Ternary(pool == "spot", karpv1.CapacityTypeSpot, karpv1.CapacityTypeOnDemand),
	}, []string{""})
	for _, condition := range append(conditions, karpv1.ConditionTypeLaunched, karpv1.ConditionTypeInitialized) {
		claim.StatusConditions().SetTrue(condition)
	}
	for i := range claim.Status.Conditions {
		claim.Status.Conditions[i].LastTransitionTime = ago(3 * time.Hour)
	}
	node := add(f, &corev1.Node{ObjectMeta: named("", name), Spec: corev1.NodeSpec{ProviderID: name}})
	node.Labels, node.Status.Conditions = claim.Labels, []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	return claim
}

// deployment returns a function that adds its pods. One with no node is Pending.
func (f *fixture) deployment(name string, keys map[string]string) func(suffix, node, pool string) *corev1.Pod {
	app := map[string]string{"app": name}
	d := add(f, &appsv1.Deployment{ObjectMeta: named("shop", name), Spec: appsv1.DeploymentSpec{Replicas: new(int32(2)), Selector: &metav1.LabelSelector{MatchLabels: app}}})
	d.Annotations = keys
	set := add(f, &appsv1.ReplicaSet{ObjectMeta: named("shop", name+"-7d9f")})
	set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(d, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
	return func(suffix, node, pool string) *corev1.Pod {
		pod := add(f, &corev1.Pod{ObjectMeta: named("shop", name+"-"+suffix), Status: corev1.PodStatus{Phase: corev1.PodPending}})
		pod.Labels, pod.OwnerReferences = lo.Assign(app), []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
		if pod.Spec.NodeName, pod.Spec.NodeSelector = node, map[string]string{karpv1.NodePoolLabelKey: pool}; node != "" {
			pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
		}
		return pod
	}
}

func (f *fixture) event(namespace, kind, name, reason, message string, age time.Duration) *corev1.Event {
	event := add(f, &corev1.Event{ObjectMeta: named(namespace, fmt.Sprint("event-", len(f.objects))), Type: corev1.EventTypeNormal, Reason: reason, Message: message})
	event.CreationTimestamp, event.InvolvedObject = ago(age), corev1.ObjectReference{Kind: kind, Name: name}
	return event
}

const (
	prodNode  = "ip-10-0-101-17.eu-central-1.compute.internal"
	batchNode = "ip-10-0-102-34.eu-central-1.compute.internal"
	spotNode  = "ip-10-0-103-51.eu-central-1.compute.internal"
)

func newFixture() *fixture {
	f := &fixture{}
	held := add(f, &coordinationv1.Lease{ObjectMeta: named(metav1.NamespaceSystem, report.DefaultLease), Spec: coordinationv1.LeaseSpec{
		HolderIdentity: new("karpenter-5c7d_0a1b"), LeaseDurationSeconds: new(int32(15)), RenewTime: new(metav1.NewMicroTime(ago(time.Second).Time)),
	}})
	held.Labels = lease.VersionLabels("0.3.0", "karpenter-5c7d")
	f.addHaltedRollout()
	f.addNightOff()
	f.addStuckSurge()
	f.addShortFloor()
	f.addConsolidation()
	return f
}

func (f *fixture) addHaltedRollout() {
	const name, halt = "prod-rollout-x7k2p", "halted: pod shop/web-new is not Ready"
	f.pool("prod", v1alpha1.PoolStateStatus{
		Phase: v1alpha1.PoolEnabled, Nodes: 2, Due: &v1alpha1.DueNodes{Drifted: 2, OldestSince: ago(3 * time.Hour)},
		Pacing: v1alpha1.Pacing{Batch: &v1alpha1.PoolBatch{NodeClaims: []string{"prod-gone"}}},
	}, map[string]string{"rollout": "true", "timezone": "Europe/Berlin", "disruption-cooldown": "10m", "drift-window": "MON-FRI 09:00-16:00"})
	f.node("prod", "prod-aaaaa", prodNode, name, karpv1.ConditionTypeDrifted)
	f.node("prod", "prod-bbbbb", "ip-10-0-101-18.eu-central-1.compute.internal", name, karpv1.ConditionTypeDrifted)
	f.deployment("ledger", nil)("a", prodNode, "prod").Annotations = map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"}
	run := add(f, &v1alpha1.NodeRetirement{ObjectMeta: named("", name), Status: v1alpha1.NodeRetirementStatus{
		Phase: v1alpha1.RetirementBlocked, Message: "1 of 3 nodes gone; " + halt, Counts: v1alpha1.RetirementCounts{Selected: 3, Gone: 1},
		Victims: []string{"prod-aaaaa", "prod-bbbbb"}, Nodes: []v1alpha1.NodeDetail{{NodeClaim: "prod-aaaaa"}, {NodeClaim: "prod-bbbbb"}},
		Health: &v1alpha1.RunHealth{HaltedAt: new(ago(time.Hour)), NodePools: []string{"prod"}}, Conditions: []metav1.Condition{{Type: v1alpha1.ConditionHealthy, Message: halt}},
	}})
	run.Spec.Scope.NodePoolName, run.Labels = "prod", map[string]string{v1alpha1.OriginLabel: string(v1alpha1.OriginRollout), v1alpha1.NodePoolUIDLabel: "prod"}
	f.event("default", "NodeClaim", "prod-aaaaa", "Drifted", "Status condition transitioned, Type: Drifted, Status: Unknown -> True", 30*time.Minute)
	f.event("default", "NodeClaim", "prod-aaaaa", "Drifted", "STALE: a later event has this reason", 40*time.Minute)
	f.event("default", "Node", prodNode, "DisruptionBlocked", "STALE: the blockers have this as of now", time.Minute)
	f.event("default", "Node", prodNode, "Unconsolidatable", "STALE: Karpenter has stopped repeating it", 30*time.Minute)
	f.event("default", "Node", prodNode, "NodeNotReady", "STALE: of an earlier node of this name", 51*time.Hour)
	f.event("default", "NodeRetirement", name, "Draining", "STALE: an earlier phase", 2*time.Hour)
	f.event("default", "NodePool", "prod", "RetirementProgress", "STALE: the message has the count", 2*time.Hour)
	add(f, &v1alpha1.RebalancePolicy{
		ObjectMeta: named("", "weekly-rotation"), Spec: v1alpha1.RebalancePolicySpec{Cron: "0 3 * * SAT", Timezone: "Europe/Berlin"},
		Status: v1alpha1.RebalancePolicyStatus{NextRunAt: new(ago(-110 * time.Hour)), LastStatus: v1alpha1.RunSkipped, LastMessage: "maintenance was on"},
	})
}

func (f *fixture) addNightOff() {
	f.pool("dev", v1alpha1.PoolStateStatus{
		Phase: v1alpha1.PoolDisabled, Message: "by schedule", NextEnableAt: new(ago(-11 * time.Hour)), NextDisableAt: new(ago(-23 * time.Hour)),
		Executions: []v1alpha1.Execution{{Action: v1alpha1.ActionDisable, Time: ago(time.Hour), Outcome: v1alpha1.OutcomeSucceeded, Message: "by schedule", NodeClaimsAsked: 4, NodeClaimsGone: 4}},
	}, map[string]string{"disable-cron": "0 20 * * MON-FRI", "enable-cron": "0 8 * * MON-FRI", "timezone": "Asia/Tokyo"})
	f.deployment("preview", nil)("a", "", "dev")
	add(f, &v1alpha1.DisruptionPause{ObjectMeta: named("", "sale"), Spec: v1alpha1.DisruptionPauseSpec{
		NodePools: []string{"prod"}, From: "2027-03-05T00:00:00+01:00", Until: "2027-03-06T00:00:00+01:00", Reason: "the spring sale",
	}})
}

func (f *fixture) addStuckSurge() {
	const name = "retire-m4q8z"
	pool := f.pool("batch", v1alpha1.PoolStateStatus{Phase: v1alpha1.PoolEnabled, Nodes: 2, Message: "by override"}, map[string]string{"override": "enabled"})
	pool.ManagedFields = managedBy("kubectl-ebbtide (alice@example.com)", `{"f:metadata":{"f:annotations":{"f:ebbtide.dev/override":{}}}}`)
	pool.Spec.Limits, pool.Status.Resources = karpv1.Limits{corev1.ResourceCPU: resource.MustParse("8")}, corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("8")}
	f.node("batch", "batch-ccccc", batchNode, name)
	booting := f.node("batch", "batch-ddddd", "ip-10-0-102-35.eu-central-1.compute.internal", "")
	booting.Labels[v1alpha1.ReplacementLabel] = name
	booting.StatusConditions().SetUnknownWithReason(karpv1.ConditionTypeInitialized, "StartupTaintsExist", `StartupTaint "cni:NoSchedule" still exists`)
	pod := f.deployment("api", nil)
	surge.Detach(pod("old", batchNode, "batch"), &appsv1.Deployment{ObjectMeta: named("shop", "api")}, name)
	pod("new", "", "batch")
	f.event("shop", "Pod", "api-new", "FailedScheduling", "0/5 nodes are available: 1 node(s) had untolerated taint {cni: }", time.Minute)
	run := add(f, &v1alpha1.NodeRetirement{ObjectMeta: named("", name), Status: v1alpha1.NodeRetirementStatus{
		Phase: v1alpha1.RetirementDraining, Message: "0 of 1 node gone; waiting for a Ready replacement of pod shop/api-old", Victims: []string{"batch-ccccc"},
		Nodes: []v1alpha1.NodeDetail{{NodeClaim: "batch-ccccc"}}, Batch: &v1alpha1.RetirementBatch{NodeClaims: []string{"batch-ccccc"}, Stage: v1alpha1.BatchDraining},
	}})
	run.Spec.Surge, run.ManagedFields = true, managedBy("argocd-controller", `{"f:spec":{"f:scope":{}}}`)
}

func (f *fixture) addShortFloor() {
	pool := f.pool("spot", v1alpha1.PoolStateStatus{Phase: v1alpha1.PoolEnabled, Nodes: 1}, nil)
	requirement := corev1.NodeSelectorRequirement{Key: karpv1.CapacityTypeLabelKey, Operator: corev1.NodeSelectorOpIn, Values: []string{karpv1.CapacityTypeSpot}}
	pool.Spec.Template.Spec.Requirements = []karpv1.NodeSelectorRequirementWithMinValues{{Key: requirement.Key, Operator: requirement.Operator, Values: requirement.Values}}
	f.node("spot", "spot-eeeee", spotNode, "")
	pod := f.deployment("cart", map[string]string{v1alpha1.MinNonSpotKey: "2"})
	pod("a", spotNode, "spot")
	f.event("shop", "Deployment", "cart", "PlacementBlocked", "a replacement of pod cart-a would fit nowhere", time.Minute).Type = corev1.EventTypeWarning
	kept := pod("b", "", "spot")
	requirement.Operator, kept.Annotations = corev1.NodeSelectorOpNotIn, map[string]string{v1alpha1.OwnAffinityAnnotation: "null"}
	kept.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{requirement}}},
	}}}
}

func (f *fixture) addConsolidation() {
	run := add(f, &v1alpha1.NodeRetirement{ObjectMeta: named("", "spot-consolidate-h2v9w"), Status: v1alpha1.NodeRetirementStatus{
		Phase: v1alpha1.RetirementLaunching, Message: "0 of 1 node gone; waiting for 1 replacement", Victims: []string{"spot-fffff"},
	}})
	run.Labels, run.ManagedFields = map[string]string{v1alpha1.ConsolidationLabel: "single"}, managedBy("STALE: the label says more", `{"f:spec":{"f:scope":{}}}`)
}

// client serves the fixture. It keeps the managedFields as they are, which the fake would otherwise rewrite.
func (f *fixture) client(funcs interceptor.Funcs) client.Client {
	builder, managed := fake.NewClientBuilder(), map[types.UID][]metav1.ManagedFieldsEntry{}
	for _, obj := range f.objects {
		managed[obj.GetUID()] = append(managed[obj.GetUID()], obj.GetManagedFields()...)
		obj.SetManagedFields(nil)
		builder.WithObjects(obj)
	}
	for _, obj := range []client.Object{&corev1.Pod{}, &coordinationv1.Lease{}} {
		builder.WithIndex(obj, metav1.ObjectNameField, func(obj client.Object) []string { return []string{obj.GetName()} })
	}
	builder.WithIndex(&corev1.Pod{}, fetch.PodNodeField, func(obj client.Object) []string { return []string{obj.(*corev1.Pod).Spec.NodeName} })
	builder.WithIndex(&corev1.Event{}, "involvedObject.name", func(obj client.Object) []string { return []string{obj.(*corev1.Event).InvolvedObject.Name} })
	builder.WithInterceptorFuncs(interceptor.Funcs{List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
		return errors.Join(c.List(ctx, list, opts...), meta.EachListItem(list, func(item runtime.Object) error {
			item.(client.Object).SetManagedFields(managed[item.(client.Object).GetUID()])
			return nil
		}))
	}})
	return interceptor.NewClient(builder.Build(), funcs)
}

// answerPlans stands in for the controller, which fills in a dry run's status. It also generates the same name each time.
var answerPlans = interceptor.Funcs{Create: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
	if run, ok := obj.(*v1alpha1.NodeRetirement); ok && run.Spec.Optimize {
		answerOptimization(run)
	} else if ok {
		run.Status = v1alpha1.NodeRetirementStatus{
			Phase: v1alpha1.RetirementSucceeded, Victims: []string{"a", "b", "c"}, Cost: &v1alpha1.Cost{Before: "0.2880", After: "0.3840"},
			Nodes: []v1alpha1.NodeDetail{
				{Node: prodNode, Blockers: []v1alpha1.Blocker{{Kind: v1alpha1.BlockerDoNotDisrupt, Message: "pod shop/ledger-a has karpenter.sh/do-not-disrupt"}}},
				{Node: spotNode, Blockers: []v1alpha1.Blocker{{Kind: v1alpha1.BlockerSavings, Message: "no available replacement saves 10%"}}},
			},
			Plan: &v1alpha1.Plan{Nodes: 1, Pods: 4, BatchCount: 1, Batches: []v1alpha1.PlannedBatch{{Nodes: []string{batchNode}, Pods: 4, Launches: 1}}},
		}
	}
	obj.SetCreationTimestamp(ago(time.Minute))
	obj.SetName(cmp.Or(obj.GetName(), obj.GetGenerateName()+"b6c5d"))
	return c.Create(ctx, obj, opts...)
}}

// runOn runs a command against a client, with all its output on one stream.
func runOn(t *testing.T, kube client.Client, out io.Writer, command string) int {
	a := &app{
		streams: genericiooptions.IOStreams{In: strings.NewReader(""), Out: out, ErrOut: out}, out: screen.New(out), errOut: screen.New(out),
		config: genericclioptions.NewConfigFlags(false), kube: kube, reader: &report.Reader{Client: kube, Clock: clocktesting.NewFakeClock(mondayNoon)},
	}
	return a.execute(t.Context(), strings.Fields("kubectl-ebbtide "+command))
}
