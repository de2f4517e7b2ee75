// Package operator assembles Karpenter's controllers and Ebbtide's. It is the only package that knows them all.
package operator

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	controllerruntime "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/overlay"
	coreoperator "sigs.k8s.io/karpenter/pkg/operator"

	"github.com/ebbtide-k8s/ebbtide/internal/controllers/livesettings"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/inflight"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/lease"
	ebbtideprovider "github.com/ebbtide-k8s/ebbtide/pkg/cloudprovider"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// Operator is Karpenter's operator, with its flags, metrics and lease, and Ebbtide's settings.
type Operator struct {
	*coreoperator.Operator
	// NodeGroups is how this cloud removes unmanaged nodes. Set it before calling Controllers.
	NodeGroups ebbtideprovider.NodeGroups

	clock    clock.WithTicker
	settings *livesettings.Store
	// ownClient has rate limits of its own, so that an order does not queue behind Karpenter's work on a large batch.
	ownClient client.Client
	// requests bounds those of Karpenter's client.
	requests *inflight.Limiter
}

// Option adjusts an Operator.
type Option func(*Operator)

// WithClock gives Ebbtide's schedules, cooldowns and timeouts a clock of their own. Karpenter keeps the real one,
// since it compares its clock with the API server's timestamps.
func WithClock(clk clock.WithTicker) Option {
	return func(o *Operator) { o.clock = clk }
}

// New parses the flags, builds Karpenter's operator and reads the cluster settings. cloud names the provider: "aws",
// "azure" or "kwok".
func New(cloud string, opts ...Option) (context.Context, *Operator, error) {
	ctx, core, requests := newCore()
	o := &Operator{Operator: core, clock: clock.RealClock{}, requests: requests}
	for _, opt := range opts {
		opt(o)
	}
	o.settings = livesettings.NewStore(core.GetClient(), o.clock, cloud)
	if err := o.settings.Follow(ctx, core.KubernetesInterface, optionsFrom(ctx).systemNamespace); err != nil {
		return nil, nil, fmt.Errorf("reading settings, %w", err)
	}
	if err := addHeartbeat(ctx, core); err != nil {
		return nil, nil, fmt.Errorf("adding the heartbeat, %w", err)
	}
	if err := core.Add(pacer{cache: core.GetClient(), requests: requests, gc: pacesGC(ctx)}); err != nil {
		return nil, nil, fmt.Errorf("adding the pacer, %w", err)
	}
	var err error
	if o.ownClient, err = client.New(core.GetConfig(), client.Options{
		HTTPClient: core.GetHTTPClient(), Scheme: core.GetScheme(), Mapper: core.GetRESTMapper(), Cache: &client.CacheOptions{Reader: core.GetCache()},
	}); err != nil {
		return nil, nil, fmt.Errorf("creating a client, %w", err)
	}
	return ctx, o, nil
}

// ClusterSettings returns the cluster settings in force.
func (o *Operator) ClusterSettings() *settings.Cluster {
	return o.settings.Cluster()
}

// Decorate adds NodeOverlays and Ebbtide's launch gate to a provider.
func (o *Operator) Decorate(provider cloudprovider.CloudProvider) cloudprovider.CloudProvider {
	return ebbtideprovider.Decorate(overlay.Decorate(provider, o.GetClient(), o.InstanceTypeStore), o.GetClient(), o.settings)
}

// newCore builds Karpenter's operator. That takes no option for its bind address, its cache, its client or its Lease's
// labels, so they go in through controller-runtime's NewManager, which is a variable.
func newCore() (context.Context, *coreoperator.Operator, *inflight.Limiter) {
	var requests *inflight.Limiter
	defer func() { controllerruntime.NewManager = manager.New }()
	controllerruntime.NewManager = func(config *rest.Config, opts manager.Options) (manager.Manager, error) {
		host := optionsFrom(opts.BaseContext()).bindAddress
		for _, address := range []*string{&opts.Metrics.BindAddress, &opts.HealthProbeBindAddress} {
			_, port, err := net.SplitHostPort(*address)
			if err != nil {
				return nil, fmt.Errorf("reading the listen address, %w", err)
			}
			*address = net.JoinHostPort(host, port)
		}
		transport, err := rest.TransportFor(config)
		if err != nil {
			return nil, fmt.Errorf("creating a transport, %w", err)
		}
		requests = inflight.NewLimiter(optionsFrom(opts.BaseContext()).requestsInFlight)
		opts.Client.HTTPClient = &http.Client{Transport: requests.Wrap(transport), Timeout: config.Timeout}
		// No controller reads managedFields, yet Karpenter copies and compares them, byte by byte, in most reconciles.
		opts.Cache.DefaultTransform = cache.TransformStripManagedFields()
		opts.Logger = lazyLogger(opts.Logger)
		hostname, _ := os.Hostname() // An elected leader's identity starts with it.
		opts.LeaderElectionLabels = lease.VersionLabels(version(), hostname)
		return manager.New(config, opts)
	}
	ctx, core := coreoperator.NewOperator()
	return ctx, core, requests
}

// version is Ebbtide's part of the version that the command has given Karpenter, or "" if it has given none.
func version() string {
	_, own, _ := strings.Cut(coreoperator.Version, "-ebbtide-")
	return own
}
