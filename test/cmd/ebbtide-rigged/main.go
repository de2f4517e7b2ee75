// Command ebbtide-rigged is ebbtide-kwok with a clock that specs can move and a cloud that they can make fail.
package main

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/ebbtide-k8s/ebbtide/pkg/cloudprovider/kwok"
	"github.com/ebbtide-k8s/ebbtide/pkg/operator"
	"github.com/ebbtide-k8s/ebbtide/test/rig"
)

const tick = 25 * time.Millisecond

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "ebbtide-rigged:", err)
		os.Exit(1)
	}
}

func run() error {
	var current atomic.Pointer[rig.Rig]
	ebbtideClock := clocktesting.NewFakeClock(time.Time{})
	follow := func() error {
		r, err := rig.Read(os.Getenv(rig.FileVariable))
		if err == nil {
			current.Store(&r)
			ebbtideClock.SetTime(time.Now().Round(0).Add(r.ClockOffset))
		}
		return err
	}
	if err := follow(); err != nil {
		return err
	}
	go func() {
		for range time.Tick(tick) {
			_ = follow() // The spec's folder goes when the spec ends.
		}
	}()

	ctx, op, err := operator.New("kwok", operator.WithClock(ebbtideClock))
	if err != nil {
		return err
	}
	op.Clock = quickValidation{rig: current.Load}
	provider, err := kwok.NewProvider(ctx, op)
	if err != nil {
		return err
	}
	op.WithControllers(ctx, op.Controllers(ctx, faultyCloud{CloudProvider: provider, client: op.GetClient(), rig: current.Load})...).Start(ctx)
	return nil
}

// quickValidation is the real clock, but for the one wait that Karpenter makes with After.
type quickValidation struct {
	clock.RealClock
	rig func() *rig.Rig
}

func (c quickValidation) After(d time.Duration) <-chan time.Time {
	fmt.Println(rig.Validating)
	return time.After(min(d, c.rig().ValidationDelay))
}
