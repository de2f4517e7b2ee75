// Package sandbox owns the start of a cloud's controller binary in a test. Left to its defaults, such a binary asks
// the cloud's metadata address for credentials, and on a developer's cloud machine it would get real ones. So it
// starts only when every variable that keeps it on loopback is in place.
package sandbox

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"

	"github.com/ebbtide-k8s/ebbtide/test/environment"
)

// Options configures Start.
type Options struct {
	// Binary is the path of ebbtide-aws or ebbtide-azure.
	Binary string
	// Env holds the variables of the cloud's mock. The binary inherits none.
	Env map[string]string
	// Trap becomes the binary's proxy.
	Trap *Trap
	// Kubeconfig defaults to the administrator's.
	Kubeconfig string
}

// Start starts the binary and waits until it is ready, or refuses and starts nothing.
func Start(ctx context.Context, cluster *environment.Cluster, options Options) (*environment.Process, error) {
	controller, err := prepare(options, cluster.Config.Host)
	if err != nil {
		return nil, fmt.Errorf("refusing to start %s, %w", filepath.Base(options.Binary), err)
	}
	if filepath.Base(options.Binary) == azureBinary {
		if controller, err = asInPod(ctx, controller, cluster); err != nil {
			return nil, err
		}
	}
	return cluster.StartController(ctx, controller)
}

// prepare completes the environment and checks it.
func prepare(options Options, apiServer string) (environment.ControllerOptions, error) {
	address, err := url.Parse(apiServer)
	if err != nil {
		return environment.ControllerOptions{}, fmt.Errorf("reading the API server's address, %w", err)
	}
	env := map[string]string{}
	maps.Copy(env, options.Env)
	env["KUBERNETES_SERVICE_HOST"], env["KUBERNETES_SERVICE_PORT"] = address.Hostname(), address.Port()
	if options.Trap != nil {
		env["HTTP_PROXY"], env["HTTPS_PROXY"] = options.Trap.server.URL, options.Trap.server.URL
	}
	if err := check(filepath.Base(options.Binary), env); err != nil {
		return environment.ControllerOptions{}, err
	}
	return environment.ControllerOptions{Binary: options.Binary, Env: env, Kubeconfig: options.Kubeconfig}, nil
}
