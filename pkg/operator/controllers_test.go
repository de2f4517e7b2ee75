package operator

import (
	"reflect"
	"testing"

	"github.com/awslabs/operatorpkg/controller"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	crmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/fake"
	corecontrollers "sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/nodeoverlay"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	coreoperator "sigs.k8s.io/karpenter/pkg/operator"
	coreoptions "sigs.k8s.io/karpenter/pkg/operator/options"

	"github.com/ebbtide-k8s/ebbtide/internal/controllers/livesettings"
)

// switches returns every option that can change Karpenter's list. Reflection finds the gates that an upgrade adds.
func switches(o *coreoptions.Options) []reflect.Value {
	var found []reflect.Value
	for _, group := range []reflect.Value{reflect.ValueOf(o).Elem(), reflect.ValueOf(&o.FeatureGates).Elem()} {
		for _, field := range group.Fields() {
			if field.Kind() == reflect.Bool && field.CanSet() {
				found = append(found, field)
			}
		}
	}
	return found
}

// unstarted is an operator whose manager never runs, and so never dials its API server.
func unstarted(g Gomega) *Operator {
	m, err := manager.New(&rest.Config{Host: "127.0.0.1:1"}, manager.Options{Metrics: server.Options{BindAddress: "0"}})
	g.Expect(err).NotTo(HaveOccurred())
	clk := clock.RealClock{}
	return &Operator{
		Operator: &coreoperator.Operator{Manager: m, Clock: clk, InstanceTypeStore: nodeoverlay.NewInstanceTypeStore()},
		clock:    clk, ownClient: m.GetClient(), settings: livesettings.NewStore(m.GetClient(), clk, "kwok"),
	}
}

func namesOf(controllers []controller.Controller) []string {
	return lo.Map(controllers, func(c controller.Controller, _ int) string { return nameOf(c) })
}

func TestEveryControllerOfStockRunsUnderEveryGate(t *testing.T) {
	g := NewWithT(t)
	o, provider, flags := unstarted(g), fake.NewCloudProvider(), &coreoptions.Options{}
	ctx, all := coreoptions.ToContext(t.Context(), flags), switches(flags)
	g.Expect(len(all)).To(BeNumerically(">=", 8))

	everRuns := sets.New[string]()
	for combination := range 1 << len(all) {
		for i, s := range all {
			s.SetBool(combination>>i&1 == 1)
		}
		// Karpenter registers metrics as it builds its controllers.
		crmetrics.Registry = prometheus.NewRegistry()
		stock := namesOf(corecontrollers.NewControllers(ctx, o.Manager, o.Clock, o.GetClient(), o.EventRecorder, provider, provider,
			state.NewCluster(o.Clock, o.GetClient(), provider), o.InstanceTypeStore))
		crmetrics.Registry = prometheus.NewRegistry()
		ours := namesOf(o.Controllers(ctx, provider))
		g.Expect(ours[:len(stock)]).To(Equal(stock), "with %+v", flags)
		g.Expect(ours[len(stock):]).To(HaveEach(HavePrefix("ebbtide.")))
		everRuns.Insert(stock...)
	}
	// A stand-in whose original was renamed would leave the original running, ungated.
	g.Expect(everRuns.UnsortedList()).To(ContainElements(namesOf(o.standIns(o.newParts(ctx, provider)))))
}
