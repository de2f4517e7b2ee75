package termination

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// answering stands for Karpenter's controller.
type answering struct {
	after time.Duration
	err   error
}

func (answering) Name() string { return "node.termination" }

func (a answering) Reconcile(context.Context, *corev1.Node) (reconcile.Result, error) {
	return reconcile.Result{RequeueAfter: a.after}, a.err
}

type fixture struct {
	stock answering
	node  *corev1.Node
	claim *karpv1.NodeClaim
	clock *clocktesting.FakePassiveClock
}

// drainingForARun is a node that waits for its evictions.
func drainingForARun() *fixture {
	return &fixture{
		stock: answering{after: time.Second},
		node:  &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.RetirementLabel: "roll"}}, Spec: corev1.NodeSpec{ProviderID: "id"}},
		claim: &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "claim"}, Status: karpv1.NodeClaimStatus{ProviderID: "id"}},
		clock: clocktesting.NewFakePassiveClock(time.Now()),
	}
}

func (f *fixture) controller() *Controller {
	cache := fake.NewClientBuilder().WithObjects(f.claim).WithIndex(f.claim, "status.providerID", func(obj client.Object) []string {
		return []string{obj.(*karpv1.NodeClaim).Status.ProviderID}
	})
	return NewController(f.stock, cache.Build(), nil, f.clock)
}

// lastWait is how long the last of so many nodes waits, if they are all looked at in the same instant.
func (f *fixture) lastWait(t *testing.T, c *Controller, nodes int) (wait time.Duration) {
	t.Helper()
	for range nodes {
		result, err := c.Reconcile(t.Context(), f.node)
		if !errors.Is(err, f.stock.err) {
			t.Fatalf("got the error %v, want %v", err, f.stock.err)
		}
		wait = result.RequeueAfter.Round(100 * time.Millisecond)
	}
	return wait
}

func TestOnlyALargeBatchIsLookedAtLessOften(t *testing.T) {
	for nodes, want := range map[int]time.Duration{1: time.Second, 100: time.Second, 400: 4 * time.Second, 3000: 10 * time.Second} {
		f := drainingForARun()
		if got := f.lastWait(t, f.controller(), nodes); got != want {
			t.Errorf("the last of %d nodes waits %s, want %s", nodes, got, want)
		}
	}
}

func TestAHugeBatchLeavesNoDebt(t *testing.T) {
	f := drainingForARun()
	c := f.controller()
	f.lastWait(t, c, 3000)
	f.clock.SetTime(f.clock.Now().Add(10 * time.Second))
	if got := f.lastWait(t, c, 1); got != time.Second {
		t.Errorf("a single node waits %s afterwards, want a second", got)
	}
}

func TestOtherWaitsStayKarpenters(t *testing.T) {
	for name, change := range map[string]func(*fixture){
		"no run has the node": func(f *fixture) { f.node.Labels = nil },
		"the drain is forced": func(f *fixture) {
			f.claim.Annotations = map[string]string{karpv1.NodeClaimTerminationTimestampAnnotationKey: "2026-01-01T00:00:00Z"}
		},
		"the pool has a grace period": func(f *fixture) { f.claim.Spec.TerminationGracePeriod = &metav1.Duration{Duration: time.Hour} },
		"the instance is terminating": func(f *fixture) { f.stock.after = 5 * time.Second },
		"the look has failed":         func(f *fixture) { f.stock = answering{err: errors.New("refused")} },
	} {
		t.Run(name, func(t *testing.T) {
			f := drainingForARun()
			change(f)
			if got := f.lastWait(t, f.controller(), 1000); got != f.stock.after {
				t.Errorf("the last node waits %s, want %s", got, f.stock.after)
			}
		})
	}
}
