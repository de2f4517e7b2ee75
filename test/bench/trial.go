package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/test/environment"
	"github.com/ebbtide-k8s/ebbtide/test/fixture"
)

const (
	awaitTimeout = 45 * time.Minute
	// scrapeInterval is the Prometheus Operator's default.
	scrapeInterval = 30 * time.Second
	// memoryLimit stands for the container's, which the charts pass on.
	memoryLimit = 4 << 30
	poolName    = "measured"
	oldImage    = "v1"
	newImage    = "v2"
)

// side is a controller under test.
type side struct {
	name, binary string
	stock        bool
	// profiles is the folder for CPU profiles.
	profiles string
	// heartbeat is zero for the local cluster's default.
	heartbeat time.Duration
	// env adds to the controller's environment.
	env map[string]string
}

// trial is one controller on a fresh cluster. After a step has failed, the later ones do nothing.
type trial struct {
	side
	ctx        context.Context
	cluster    *environment.Cluster
	controller *environment.Process
	counter    counter
	// peakBytes is the most that a scrape has found resident.
	peakBytes atomic.Int64
	err       error
}

// play runs a script against one side.
func play[T any](ctx context.Context, s side, script func(*trial) T) (result T, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	t := &trial{side: s, ctx: ctx}
	if t.cluster, err = environment.Start(ctx, environment.Options{JudgeNodes: true, Heartbeat: s.heartbeat}); err != nil {
		return result, err
	}
	defer t.cluster.Stop()
	defer cancel()
	t.do(func() error { return t.counter.follow(ctx, t.cluster) })
	t.create(fixture.NodeClass("default", 0))
	t.restartController()
	result = script(t)
	if unready := t.counter.read().unreadyNodes; unready > 0 {
		return result, fmt.Errorf("%d nodes became NotReady under %s, so the machine is saturated and the figures are void: stop other work", unready, t.name)
	}
	if t.err != nil {
		return result, fmt.Errorf("measuring %s, %w", t.name, t.err)
	}
	return result, nil
}

func (t *trial) do(step func() error) {
	if t.err == nil {
		// A step may hold others, whose failure must stand.
		err := step()
		t.err = cmp.Or(t.err, err)
	}
}

func (t *trial) restartController() {
	t.do(func() (err error) {
		if t.controller != nil {
			t.controller.Kill()
		}
		t.controller, err = t.cluster.StartController(t.ctx, environment.ControllerOptions{Binary: t.binary, Env: lo.Assign(t.env, map[string]string{
			"ENABLE_PROFILING": "true", "MEMORY_LIMIT": fmt.Sprint(memoryLimit), "PACE_GARBAGE_COLLECTION": "true",
		})})
		if err == nil {
			go t.scrape(t.controller)
		}
		return err
	})
}

// scrape plays Prometheus until the controller ends, so that work which is left to a scrape is counted.
func (t *trial) scrape(controller *environment.Process) {
	for {
		select {
		case <-controller.Done():
			return
		case <-time.After(scrapeInterval):
			usage, _ := controller.Usage(t.ctx) // A measurement reads the same page, and reports its failure.
			t.peakBytes.Store(max(t.peakBytes.Load(), int64(usage.ResidentBytes)))
		}
	}
}

func (t *trial) create(objects ...client.Object) {
	for _, obj := range objects {
		t.do(func() error { return t.cluster.Client.Create(t.ctx, obj) })
	}
}

func (t *trial) patch(obj client.Object, format string, args ...any) {
	t.do(func() error {
		return t.cluster.Client.Patch(t.ctx, obj, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...)))
	})
}

func (t *trial) annotate(pool *karpv1.NodePool, key, value string) {
	t.patch(pool, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
}

func (t *trial) setImage(pool *karpv1.NodePool, image string) {
	t.patch(pool, "%s", fixture.ImagePatch(image))
}

// await returns how long it took for the counts to pass.
func (t *trial) await(what string, passes func(counts) bool) time.Duration {
	began := time.Now()
	t.do(func() error {
		if err := wait.PollUntilContextTimeout(t.ctx, 20*time.Millisecond, awaitTimeout, true, func(context.Context) (bool, error) {
			counted := t.counter.read()
			// kwok never makes the pods of such a node Ready again.
			return passes(counted), lo.Ternary(counted.unreadyNodes > 0, errors.New("a node became NotReady"), nil)
		}); err != nil {
			return fmt.Errorf("waiting for %s at %+v, %w; %s", what, t.counter.read(), err, t.controller.LogTail())
		}
		return nil
	})
	return time.Since(began)
}

// poll is await for a check that asks a server, and may fail the trial.
func (t *trial) poll(what string, passes func() bool) {
	var next time.Time
	t.await(what, func(counts) bool {
		if time.Now().Before(next) {
			return false
		}
		next = time.Now().Add(time.Second)
		return passes() || t.err != nil
	})
}

func (t *trial) rest(d time.Duration) {
	end := time.Now().Add(d)
	t.await("time to pass", func(counts) bool { return time.Now().After(end) })
}

// usage is that of the controller and of the API server.
func (t *trial) usage() (controller, apiServer environment.Usage) {
	t.do(func() (err error) {
		if controller, err = t.controller.Usage(t.ctx); err == nil {
			apiServer, err = t.cluster.APIServerUsage(t.ctx)
		}
		return err
	})
	return controller, apiServer
}
