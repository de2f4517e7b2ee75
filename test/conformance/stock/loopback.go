//go:build overlay

// This file is compiled beside stock Karpenter's own main.go, which the conformance run overlays into this folder.
// Stock listens on every interface and has no flag for that.
package main

import (
	"k8s.io/client-go/rest"
	controllerruntime "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

func init() {
	controllerruntime.NewManager = func(config *rest.Config, opts manager.Options) (manager.Manager, error) {
		// Stock's addresses are ":PORT".
		opts.Metrics.BindAddress = "127.0.0.1" + opts.Metrics.BindAddress
		opts.HealthProbeBindAddress = "127.0.0.1" + opts.HealthProbeBindAddress
		return manager.New(config, opts)
	}
}
