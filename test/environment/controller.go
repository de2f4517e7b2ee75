package environment

import (
	"cmp"
	"context"
	"maps"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ControllerOptions configures StartController.
type ControllerOptions struct {
	// Binary is the program's path, as from the function Binary. It must honour BIND_ADDRESS: stock Karpenter does
	// not, and listens on every interface.
	Binary string
	Args   []string
	// Env adds to the default environment, or overrides it.
	Env map[string]string
	// Kubeconfig defaults to the administrator's.
	Kubeconfig string
}

// StartController starts a controller and waits until it is ready. The controller inherits no variable, so that a
// developer's shell cannot change a result. The context bounds only the start.
func (c *Cluster) StartController(ctx context.Context, options ControllerOptions) (*Process, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	ports, err := c.reservePorts(2)
	if err != nil {
		return nil, err
	}
	variables := map[string]string{
		"KUBECONFIG":                cmp.Or(options.Kubeconfig, c.Kubeconfig),
		"BIND_ADDRESS":              loopback,
		"METRICS_PORT":              ports[0],
		"HEALTH_PROBE_PORT":         ports[1],
		"SYSTEM_NAMESPACE":          metav1.NamespaceSystem,
		"LEADER_ELECTION_NAMESPACE": metav1.NamespaceSystem,
		"DISABLE_LEADER_ELECTION":   "true",
		"FEATURE_GATES":             "StaticCapacity=true",
	}
	maps.Copy(variables, options.Env)
	var env []string
	for name, value := range variables {
		env = append(env, name+"="+value)
	}

	process, err := c.launch(options.Binary, options.Args, env)
	if err != nil {
		return nil, err
	}
	process.MetricsURL = loopbackURL("http", variables["METRICS_PORT"]) + "/metrics"
	process.HealthURL = loopbackURL("http", variables["HEALTH_PROBE_PORT"]) + "/healthz"
	ready := httpOK(http.DefaultClient, loopbackURL("http", variables["HEALTH_PROBE_PORT"])+"/readyz")
	if err := await(ctx, process.name, []*Process{process}, ready); err != nil {
		process.Kill()
		return nil, err
	}
	return process, nil
}
