//go:build overlay

// This file is compiled beside the files of Karpenter's regression suite, which the conformance run overlays into this
// folder.
package integration_test

import (
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	_ "sigs.k8s.io/karpenter/test/pkg/environment/common" // Keeps what the suite needs in go.mod and go.sum.
)

func init() {
	// The chaos specs start a manager with the default: port 8080 of every interface, which only one shard could have.
	server.DefaultBindAddress = "0"
}
