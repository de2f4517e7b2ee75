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
	"sigs.k8s.io/karpenter/pkg/operator/options"

	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/simulation"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// outcome counts what a node has led to.
type outcome struct{ toStock, checks, wakes int }

// surroundings stands for Karpenter's controller and for the simulator.
type surroundings struct {
	outcome
	unsynced bool
	room     simulation.Room
	err      error
}

func (s *surroundings) Name() string                { return "provisioner.trigger.node" }
func (s *surroundings) Synced(context.Context) bool { return !s.unsynced }

func (s *surroundings) Reconcile(context.Context, *corev1.Node) (reconcile.Result, error) {
	s.toStock++
	return reconcile.Result{}, nil
}

func (s *surroundings) FindRoom(context.Context) (simulation.Room, error) {
	s.checks++
	return s.room, s.err
}

func TestWhatANodeLeadsTo(t *testing.T) {
	ofARun, tainted := map[string]string{v1alpha1.RetirementLabel: "roll"}, []corev1.Taint{karpv1.DisruptedNoScheduleTaint}
	for name, tc := range map[string]struct {
		labels map[string]string
		taints []corev1.Taint
		given  surroundings
		want   outcome
	}{
		"Karpenter drains it":          {nil, tainted, surroundings{}, outcome{toStock: 1}},
		"a run has only selected it":   {ofARun, nil, surroundings{}, outcome{toStock: 1}},
		"a run drains it into room":    {ofARun, tainted, surroundings{room: simulation.Room{Enough: true}}, outcome{checks: 1}},
		"its pods have lost that room": {ofARun, tainted, surroundings{}, outcome{checks: 1, wakes: 1}},
		"the check fails":              {ofARun, tainted, surroundings{err: errors.New("refused")}, outcome{checks: 1, wakes: 1}},
		"the state is not synced":      {ofARun, tainted, surroundings{unsynced: true}, outcome{}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, s := options.ToContext(t.Context(), &options.Options{BatchIdleDuration: time.Millisecond, BatchMaxDuration: time.Second}), &tc.given
			nodes := &Nodes{Stock: s, Simulator: s, Wake: func(types.UID) { s.wakes++ }, Batcher: provisioning.NewBatcher[types.UID](clock.RealClock{})}
			result, err := nodes.Reconcile(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: tc.labels}, Spec: corev1.NodeSpec{Taints: tc.taints}})
			if _, checkErr := (check{nodes}).Reconcile(ctx); err != nil || checkErr != nil {
				t.Fatal(err, checkErr)
			}
			if s.outcome != tc.want {
				t.Errorf("got %+v, want %+v", s.outcome, tc.want)
			}
			if s.toStock == 0 && result.RequeueAfter != 10*time.Second {
				t.Errorf("the node comes up again after %s, want 10s", result.RequeueAfter)
			}
		})
	}
}
