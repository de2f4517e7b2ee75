package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/test/environment"
	"github.com/ebbtide-k8s/ebbtide/test/fixture"
)

var fleetSeeds = []uint64{1, 2, 3, 4, 5}

// optimized is what became of one fleet. Prices are by the hour.
type optimized struct {
	seed uint64
	pods int
	// stock is the price before, and bound and proposed are the dry run's.
	stock, bound, proposed float64
	// result is the price once consolidation is at rest again, and released that once it may touch every node.
	result, released float64
	// moves last from the swap until result is taken.
	moves
	// replanned counts the nodes that a second dry run would remove.
	replanned int
}

func (o optimized) gapClosed(price float64) float64 {
	return 100 * (o.stock - price) / (o.stock - o.bound)
}

// optimization plays its fleets side by side, since it measures prices and not times.
func optimization(seeds ...uint64) func(context.Context, side, side) ([]figure, error) {
	return func(ctx context.Context, stock, ebbtide side) ([]figure, error) {
		types, err := catalog()
		if err != nil {
			return nil, err
		}
		file := filepath.Join(filepath.Dir(stock.binary), "instance-types.json")
		if err := os.WriteFile(file, types, 0o600); err != nil {
			return nil, err
		}
		stock.env, stock.heartbeat = map[string]string{"INSTANCE_TYPES_FILE_PATH": file}, 5*time.Minute
		fleets, errs := make([]optimized, len(seeds)), make([]error, len(seeds))
		var group sync.WaitGroup
		for i, seed := range seeds {
			group.Go(func() {
				if fleets[i], errs[i] = play(ctx, stock, func(t *trial) optimized { return t.optimize(seed, ebbtide) }); errs[i] != nil {
					errs[i] = fmt.Errorf("fleet %d, %w", seed, errs[i])
				}
			})
		}
		group.Wait()
		return optimizeFigures(lo.Filter(fleets, func(_ optimized, i int) bool { return errs[i] == nil })), errors.Join(errs...)
	}
}

func optimizeFigures(fleets []optimized) []figure {
	var figures []figure
	for _, o := range fleets {
		figures = append(figures,
			compared(fmt.Sprintf("Optimize fleet %d, of %d pods: cents an hour", o.seed, o.pods), 100*o.stock, 100*o.result, atMost(1)),
			alone("  the lower bound", 100*o.bound, target{}),
			alone("  proposed by the dry run", 100*o.proposed, target{}),
			compared("  once consolidation may touch every node", 100*o.stock, 100*o.released, atMost(1)),
			alone("  pods moved", float64(o.evicted-o.again), target{}),
			alone("  second moves", float64(o.again), atMost(0)),
			alone("  pods that landed off their planned node", float64(o.offPlan), target{}),
			alone("  pods that were not steered", float64(o.unsteered), target{}),
			alone("  nodes that a second dry run would remove", float64(o.replanned), atMost(0)))
	}
	return append(figures,
		alone("Percent of the gap to the bound closed, on average", lo.MeanBy(fleets, func(o optimized) float64 { return o.gapClosed(o.result) }), atLeast(50)),
		alone("  once consolidation may touch every node", lo.MeanBy(fleets, func(o optimized) float64 { return o.gapClosed(o.released) }), atLeast(50)))
}

// optimize has stock build and consolidate a fleet, and then hands it to Ebbtide.
func (t *trial) optimize(seed uint64, ebbtide side) optimized {
	o, pool := optimized{seed: seed}, consolidatingPool()
	var counter moveCounter
	podsReady := func() bool { return counter.read().ready == o.pods }
	t.do(func() error { return environment.Watch(t.ctx, t.cluster, counter.pod) })
	t.create(pool, nodeAgent())
	for _, service := range seededServices(seed) {
		o.pods += int(*service.Spec.Replicas)
		t.create(service)
		t.await("the pods of "+service.Name, func(counts) bool { return podsReady() })
	}
	o.stock = t.priceAtRest(pool, podsReady)

	counter.restart()
	t.swapTo(ebbtide)
	o.bound, o.proposed = t.firstPlan(o.stock)
	run := t.runOptimize("optimize", false)
	o.replanned = int(lo.FromPtr(t.runOptimize("second-plan", true).Status.Plan).Nodes)
	o.result, o.moves = t.priceAtRest(pool, podsReady), counter.read()

	// For an hour, a finished run keeps consolidation off the nodes that it filled.
	t.do(func() error { return t.cluster.Client.Delete(t.ctx, run) })
	o.released = t.priceAtRest(pool, podsReady)
	return o
}

func (t *trial) priceAtRest(pool *karpv1.NodePool, podsReady func() bool) (price float64) {
	nodes := t.awaitConsolidated(pool, podsReady)
	t.do(func() (err error) {
		price, err = priceOf(nodes)
		return err
	})
	return price
}

// swapTo replaces the controller with one that serves the placement webhook, and waits until the API server calls it.
func (t *trial) swapTo(s side) {
	t.do(func() error {
		port, err := t.cluster.InstallPlacement(t.ctx)
		s.env = lo.Assign(t.env, map[string]string{"ENABLE_PLACEMENT": "true", "PLACEMENT_PORT": port})
		t.side = s
		return err
	})
	t.restartController()
	t.poll("the placement webhook", func() bool {
		probe := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "probe", Annotations: map[string]string{v1alpha1.SpotFriendlyKey: "false"}},
			Spec:       fixture.Deployment("probe", 1, "0").Spec.Template.Spec,
		}
		t.do(func() error { return t.cluster.Client.Create(t.ctx, probe, client.DryRunAll) })
		return probe.Spec.Affinity != nil
	})
}

// firstPlan takes a dry run, and makes sure that its bound is one for the whole fleet that stock left.
func (t *trial) firstPlan(price float64) (bound, proposed float64) {
	status := t.runOptimize("plan", true).Status
	t.do(func() error {
		plan := lo.FromPtr(status.Optimization)
		now, err1 := strconv.ParseFloat(plan.Now, 64)
		var err2, err3 error
		bound, err2 = strconv.ParseFloat(plan.LowerBound, 64)
		proposed, err3 = strconv.ParseFloat(plan.Proposed, 64)
		switch err := errors.Join(err1, err2, err3); {
		case err != nil:
			return fmt.Errorf("reading the dry run's prices, %w", err)
		case math.Abs(now-price) > 0.001:
			return fmt.Errorf("the dry run prices the fleet at %s, and its nodes cost %.4f", plan.Now, price)
		case len(status.LeftOut) > 0:
			return fmt.Errorf("the dry run leaves out nodes, which raises its bound: %v", status.LeftOut)
		}
		return nil
	})
	return bound, proposed
}

// runOptimize returns a run on the pool once it has ended, which it must do well.
func (t *trial) runOptimize(name string, dryRun bool) *v1alpha1.NodeRetirement {
	run := &v1alpha1.NodeRetirement{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       v1alpha1.NodeRetirementSpec{Scope: v1alpha1.Scope{NodePoolName: poolName}, Optimize: true, DryRun: dryRun},
	}
	t.create(run)
	t.poll("run "+name, func() bool {
		t.do(func() error { return t.cluster.Client.Get(t.ctx, client.ObjectKeyFromObject(run), run) })
		return run.Status.Phase.Finished()
	})
	t.do(func() error {
		if run.Status.Phase != v1alpha1.RetirementSucceeded {
			return fmt.Errorf("run %s ended %s: %s", name, run.Status.Phase, run.Status.Message)
		}
		return nil
	})
	return run
}
