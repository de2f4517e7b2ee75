package simulation

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
)

func TestALaunchThatIsCalledOffFinishesOnlyWhatItHasSent(t *testing.T) {
	c := newCluster(t)
	c.pool("web", offering(corev1.LabelInstanceTypeStable, "c4"))
	names := lo.Times(3*parallelLaunches, func(i int) string { return fmt.Sprint("old-", i) })
	c.busy("web", names...)
	launches := c.remove(names...).Launches
	c.Expect(launches).To(HaveLen(len(names)))

	ctx, callOff := context.WithCancel(c.ctx)
	defer callOff()
	kube := interceptor.NewClient(c.kube.(client.WithWatch), interceptor.Funcs{
		Create: func(ctx context.Context, kube client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			if callOff(); ctx.Err() != nil {
				return ctx.Err()
			}
			return kube.Create(ctx, obj, opts...)
		},
	})
	nodes := state.NewCluster(clock.RealClock{}, kube, c.provider)
	launched, err := New(kube, c.provider, nodes, func(kube client.Client, provider cloudprovider.CloudProvider) *provisioning.Provisioner {
		return provisioning.NewProvisioner(kube, Silent{}, provider, nodes, clock.RealClock{}, nil, nil)
	}).Launch(ctx, "run", "retirement", launches, func(context.Context) {})
	c.Expect(err).To(MatchError(context.Canceled))
	c.Expect(len(launched)).To(And(BeNumerically(">", 0), BeNumerically("<=", parallelLaunches)))
}

func TestOnlyALargeLaunchWaitsForAPause(t *testing.T) {
	for nodes, waits := range map[int]int{parallelLaunches: 0, parallelLaunches + 1: parallelLaunches + 1} {
		c := newCluster(t)
		c.pool("web", offering(corev1.LabelInstanceTypeStable, "c4"))
		names := lo.Times(nodes, func(i int) string { return fmt.Sprint("old-", i) })
		c.busy("web", names...)
		var waited atomic.Int32
		c.Expect(c.Launch(c.ctx, "run", "retirement", c.remove(names...).Launches, func(context.Context) { waited.Add(1) })).To(HaveLen(nodes))
		c.Expect(waited.Load()).To(BeEquivalentTo(waits))
	}
}
