package disruption

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	fakecloud "sigs.k8s.io/karpenter/pkg/cloudprovider/fake"
	stock "sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	karpscheduling "sigs.k8s.io/karpenter/pkg/scheduling"
	karptest "sigs.k8s.io/karpenter/pkg/test"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// consolidator is a fleet whose method moves the pod of the first candidate that it is shown to the node "green".
type consolidator struct {
	Gomega
	*fleet
	stock.SingleNodeConsolidation
	method   *method
	clock    *clocktesting.FakeClock
	recorder *karptest.EventRecorder
	// mayPatch and refusal are the API server's answers. With stale, the cache shows no run.
	mayPatch, stale bool
	refusal         error
	// searches counts the commands that were computed.
	searches int
}

func newConsolidator(t *testing.T, annotations map[string]string) *consolidator {
	c := &consolidator{Gomega: NewWithT(t), fleet: newFleet(t), clock: clocktesting.NewFakeClock(time.Now()), recorder: karptest.NewEventRecorder(), mayPatch: true}
	c.candidates[0].NodePool.Annotations, c.candidates[0].NodePool.UID = annotations, "uid"
	c.Expect(c.Client.Update(t.Context(), c.candidates[0].NodePool)).To(Succeed())
	c.Ledger.Clock, c.Ledger.Disrupting, c.Recorder = c.clock, func(...string) bool { return false }, c.recorder
	c.Client = interceptor.NewClient(c.Client.(client.WithWatch), interceptor.Funcs{
		Create: func(ctx context.Context, kube client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			if review, ok := obj.(*authorizationv1.SelfSubjectAccessReview); ok {
				review.Status.Allowed = c.mayPatch
				return nil
			}
			if c.refusal != nil {
				return c.refusal
			}
			return kube.Create(ctx, obj, opts...)
		},
		List: func(ctx context.Context, kube client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			if _, ok := list.(*v1alpha1.NodeRetirementList); ok && c.stale {
				return nil
			}
			return kube.List(ctx, list, opts...)
		},
	})
	c.method = newMethodWrapper(c.Dependencies).wrap(c, firstOfEachPool{})
	return c
}

func (c *consolidator) ComputeCommands(_ context.Context, _ map[string]int, candidates ...*stock.Candidate) ([]stock.Command, error) {
	c.searches++
	host := &scheduling.ExistingNode{StateNode: c.put("green", "green", corev1.ConditionTrue), Pods: []*corev1.Pod{{Spec: corev1.PodSpec{NodeName: candidates[0].Name()}}}}
	return []stock.Command{{Candidates: candidates[:1], Results: scheduling.Results{ExistingNodes: []*scheduling.ExistingNode{host}}}}, nil
}

// reconcile returns the commands for Karpenter's queue.
func (c *consolidator) reconcile() []stock.Command {
	c.method.beginReconcile()
	commands, err := c.method.ComputeCommands(options.ToContext(c.t.Context(), karptest.Options()), map[string]int{"blue": 3}, c.candidates...)
	c.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return commands
}

func (c *consolidator) runs() []*v1alpha1.NodeRetirement {
	return lo.Values(lo.Must(fetch.Runs(c.t.Context(), c.Ledger.Live)))
}

func surging() map[string]string {
	return map[string]string{v1alpha1.SurgeConsolidationAnnotation: "true"}
}

func TestOnlyAPoolThatAsksGetsARun(t *testing.T) {
	c := newConsolidator(t, nil)
	c.mayPatch = false
	c.Expect(c.reconcile()).To(HaveLen(1))
	c.Expect(c.runs()).To(BeEmpty())

	c = newConsolidator(t, surging())
	c.Expect(c.reconcile()).To(BeEmpty())
	c.Expect(c.runs()).To(ConsistOf(And(
		HaveField("Labels", Equal(map[string]string{v1alpha1.ConsolidationLabel: "single"})),
		HaveField("Annotations", Equal(map[string]string{v1alpha1.NodePoolsAnnotation: "blue,green"})),
		HaveField("Spec.Scope", v1alpha1.Scope{NodePoolName: "blue", NodeNames: []string{"candidate-0"}}),
		HaveField("Spec.Surge", true),
	)))
	c.Expect(c.method.batchMembers(t.Context())).To(Equal(batchMembers{"blue": 1}))
}

func TestARunHoldsItsPoolsEvenThroughAStaleCache(t *testing.T) {
	c := newConsolidator(t, surging())
	c.stale = true
	c.reconcile()
	c.candidates = c.candidates[1:]
	c.Expect(c.reconcile()).To(BeEmpty())
	c.Expect(c.searches).To(Equal(2))
	c.Expect(c.runs()).To(HaveLen(1))
}

func TestWithNoRightToPatchPodsNothingIsTried(t *testing.T) {
	c := newConsolidator(t, surging())
	c.mayPatch = false
	c.Expect(c.reconcile()).To(BeEmpty())
	c.Expect(c.searches).To(BeZero())

	c.mayPatch = true
	c.clock.Step(time.Minute)
	c.reconcile()
	c.Expect(c.runs()).To(HaveLen(1))
}

func TestARefusedRunIsReportedAndTriedAgainLater(t *testing.T) {
	for says, refusal := range map[string]error{
		"not installed": &meta.NoKindMatchError{},
		"by a policy":   apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("by a policy")),
	} {
		c := newConsolidator(t, surging())
		c.refusal = refusal
		c.Expect(slices.Concat(c.reconcile(), c.reconcile())).To(BeEmpty())
		c.Expect(c.searches).To(Equal(1))
		c.Expect(c.recorder.Events()).To(ConsistOf(HaveField("Message", ContainSubstring(says))))

		c.refusal = nil
		c.clock.Step(refusalBackoff)
		c.reconcile()
		c.Expect(c.runs()).To(HaveLen(1))
	}
}

func TestARunWaitsForAnOpenBatchAndRecordsNone(t *testing.T) {
	c := newConsolidator(t, lo.Assign(surging(), map[string]string{v1alpha1.DisruptionCooldownAnnotation: "10m", v1alpha1.CooldownExemptAnnotation: "Empty, Drifted"}))
	state := &v1alpha1.PoolState{ObjectMeta: metav1.ObjectMeta{Name: "blue"}}
	state.Spec.NodePoolUID = "uid"
	state.Status.Batch = &v1alpha1.PoolBatch{StartedAt: metav1.NewTime(c.clock.Now()), Limit: 3, NodeClaims: []string{"candidate-3"}}
	c.Expect(c.Client.Create(t.Context(), state)).To(Succeed())
	c.reconcile()
	c.Expect(c.searches).To(BeZero())

	state.Status.Batch = nil
	c.Expect(c.Client.Update(t.Context(), state)).To(Succeed())
	c.reconcile()
	c.Expect(c.runs()).To(HaveLen(1))
	c.Expect(fetch.State(t.Context(), c.Client, c.candidates[0].NodePool)).To(HaveField("Status.Batch", BeNil()))
}

func TestNoPodMovesIntoAPoolWhileItIsOptimized(t *testing.T) {
	c, run := newConsolidator(t, nil), optimizing("green")
	c.Expect(c.Client.Create(t.Context(), run)).To(Succeed())
	for range len(c.candidates) + 2 {
		c.Expect(c.reconcile()).To(BeEmpty())
	}
	c.Expect(c.searches).To(Equal(len(c.candidates)), "each candidate has one turn")

	before := c.Cluster.ConsolidationState()
	c.Expect(c.Client.Delete(t.Context(), run)).To(Succeed())
	c.Expect(c.reconcile()).To(HaveLen(1))
	c.Expect(c.Cluster.ConsolidationState()).To(BeTemporally(">", before), "Karpenter forgets that it found nothing")
}

func TestARunKeepsKarpentersPriceLimits(t *testing.T) {
	g, f := NewWithT(t), newFleet(t)
	claim := &scheduling.NodeClaim{NodeClaimTemplate: *scheduling.NewNodeClaimTemplate(f.candidates[0].NodePool)}
	claim.InstanceTypeOptions = fakecloud.InstanceTypes(5)[:2]
	claim.Requirements.Add(karpscheduling.NewRequirement(karpv1.CapacityTypeLabelKey, corev1.NodeSelectorOpIn, karpv1.CapacityTypeSpot))
	claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
	command := stock.Command{Method: &stock.MultiNodeConsolidation{}, Candidates: f.candidates[:2], Replacements: []*stock.Replacement{{NodeClaim: claim}}}
	run := newRun(command)

	var launches []v1alpha1.PlannedLaunch
	g.Expect(json.Unmarshal([]byte(run.Annotations[v1alpha1.LaunchesAnnotation]), &launches)).To(Succeed())
	g.Expect(launches).To(ConsistOf(And(HaveField("NodePool", "blue"), HaveField("Requests", claim.Spec.Resources.Requests))))
	g.Expect(launches[0].Requirements).To(ContainElements(
		corev1.NodeSelectorRequirement{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: []string{"fake-it-0", "fake-it-1"}},
		corev1.NodeSelectorRequirement{Key: karpv1.CapacityTypeLabelKey, Operator: corev1.NodeSelectorOpIn, Values: []string{karpv1.CapacityTypeSpot}},
	))
	g.Expect(run.Labels).To(HaveKeyWithValue(v1alpha1.ConsolidationLabel, "multi"))

	slices.Reverse(command.Candidates)
	g.Expect(newRun(command).Name).To(Equal(run.Name))
	command.Candidates = f.candidates[1:3]
	g.Expect(newRun(command).Name).NotTo(Equal(run.Name))
}

func TestNoRunIsCreatedThatNothingWouldCarryOut(t *testing.T) {
	c := newConsolidator(t, surging())
	c.method.AwaitingCRDs = func() bool { return true }
	c.Expect(c.reconcile()).To(BeEmpty())
	c.Expect(c.runs()).To(BeEmpty())
	c.Expect(c.recorder.Events()).To(ConsistOf(HaveField("Message", ContainSubstring("outdated"))))
}
