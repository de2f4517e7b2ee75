package trigger

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/options"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/simulation"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// outcome counts what a node has led to.
type outcome struct{ toStock, checks, wakes int }

// surroundings stands for Karpenter's controller and for the simulator.
type surroundings struct {
	outcome
	unsynced, buffers bool
	room              simulation.Room
	err               error
}

func (s *surroundings) Name() string                { return "provisioner.trigger.node" }
func (s *surroundings) Synced(context.Context) bool { return !s.unsynced }

func (s *surroundings) Reconcile(context.Context, *corev1.Node) (reconcile.Result, error) {
	s.toStock++
	return reconcile.Result{}, nil
}

func (s *surroundings) FindRoom(context.Context, clock.Clock, events.Recorder) (simulation.Room, error) {
	s.checks++
	return s.room, s.err
}

func (s *surroundings) check() *check {
	return &check{Nodes: &Nodes{Stock: s, Simulator: s, Wake: func(types.UID) { s.wakes++ }, Batcher: provisioning.NewBatcher[types.UID](clock.RealClock{})}}
}

// present has a node reconciled, and then gives the check its turn.
func (s *surroundings) present(t *testing.T, c *check, labels map[string]string, taints []corev1.Taint) {
	t.Helper()
	ctx := options.ToContext(t.Context(), &options.Options{
		BatchIdleDuration: time.Millisecond, BatchMaxDuration: time.Second, FeatureGates: options.FeatureGates{CapacityBuffer: s.buffers},
	})
	result, err := c.Nodes.Reconcile(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.NodeSpec{Taints: taints}})
	if _, checkErr := c.Reconcile(ctx); err != nil || checkErr != nil {
		t.Fatal(err, checkErr)
	}
	if s.toStock == 0 && result.RequeueAfter != 10*time.Second {
		t.Errorf("the node comes up again after %s, want 10s", result.RequeueAfter)
	}
}

var ofARun, tainted = map[string]string{v1alpha1.RetirementLabel: "roll"}, []corev1.Taint{karpv1.DisruptedNoScheduleTaint}

func TestTheProvisionerGetsOneMorePassOnceRoomIsBack(t *testing.T) {
	s := &surroundings{}
	c := s.check()
	for _, s.room.Enough = range []bool{false, true, true} {
		s.present(t, c, ofARun, tainted)
	}
	if want := (outcome{checks: 3, wakes: 2}); s.outcome != want {
		t.Errorf("got %+v, want %+v", s.outcome, want)
	}
}

func TestWhatANodeLeadsTo(t *testing.T) {
	for name, tc := range map[string]struct {
		labels map[string]string
		taints []corev1.Taint
		given  surroundings
		want   outcome
	}{
		"Karpenter drains it":          {nil, tainted, surroundings{}, outcome{toStock: 1}},
		"a run has only selected it":   {ofARun, nil, surroundings{}, outcome{toStock: 1}},
		"capacity buffers are on":      {ofARun, tainted, surroundings{buffers: true}, outcome{toStock: 1}},
		"a run drains it into room":    {ofARun, tainted, surroundings{room: simulation.Room{Enough: true}}, outcome{checks: 1}},
		"its pods have lost that room": {ofARun, tainted, surroundings{}, outcome{checks: 1, wakes: 1}},
		"the check fails":              {ofARun, tainted, surroundings{err: errors.New("refused")}, outcome{checks: 1, wakes: 1}},
		"the state is not synced":      {ofARun, tainted, surroundings{unsynced: true}, outcome{}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &tc.given
			if s.present(t, s.check(), tc.labels, tc.taints); s.outcome != tc.want {
				t.Errorf("got %+v, want %+v", s.outcome, tc.want)
			}
		})
	}
}
