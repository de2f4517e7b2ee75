// Command demo narrates Ebbtide at work on a local cluster, and checks what it narrates.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ebbtide-k8s/ebbtide/test/environment"
	"github.com/ebbtide-k8s/ebbtide/test/rig"
)

func main() {
	log.SetLogger(logr.Discard())
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "\nThe demo failed:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	binary, err := environment.Binary("ebbtide-rigged")
	if err != nil {
		return err
	}
	s := &stage{began: time.Now()}
	if s.plugin, err = environment.Binary("kubectl-ebbtide"); err != nil {
		return err
	}
	s.say("Starting etcd, the Kubernetes control plane and kwok on loopback, then ebbtide-kwok with a clock that the demo can move.")
	if s.cluster, err = environment.Start(ctx, environment.Options{}); err != nil {
		return err
	}
	defer s.cluster.Stop()
	if err := s.skip(0)(ctx); err != nil {
		return err
	}
	port, err := s.cluster.InstallPlacement(ctx)
	if err != nil {
		return err
	}
	// The plugin tells from the leader's Lease that the controller is alive.
	options := environment.ControllerOptions{Binary: binary, Env: map[string]string{
		"DISABLE_LEADER_ELECTION": "false", "ENABLE_PLACEMENT": "true", "PLACEMENT_PORT": port, rig.FileVariable: s.rigFile(),
	}}
	if s.controller, err = s.cluster.StartController(ctx, options); err != nil {
		return err
	}
	for _, act := range [][]step{scheduleAct(s), decommissionAct(s), rebalanceAct(s), rolloutAct(s), optimizeAct(s)} {
		for _, next := range act {
			if err := next(ctx); err != nil {
				return err
			}
		}
	}
	fmt.Println()
	s.say("Done. `make cluster` starts the same cluster for you to explore.")
	return nil
}
