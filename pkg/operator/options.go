package operator

import (
	"context"
	"fmt"
	"math"
	"net/netip"
	"os"

	coreoptions "sigs.k8s.io/karpenter/pkg/operator/options"
	"sigs.k8s.io/karpenter/pkg/utils/env"
)

func init() {
	coreoptions.Injectables = append(coreoptions.Injectables, &options{})
}

// options are the flags that Ebbtide adds to Karpenter's.
type options struct {
	bindAddress        string
	systemNamespace    string
	podName            string
	hooksNamespace     string
	terminateUnmanaged bool
	placement          bool
	placementPort      int
	paceGC             bool
	requestsInFlight   int64
}

type optionsKey struct{}

func (o *options) AddFlags(fs *coreoptions.FlagSet) {
	hostname, _ := os.Hostname() // Without one, no pod is taken for the controller's own.
	fs.StringVar(&o.bindAddress, "bind-address", env.WithDefaultString("BIND_ADDRESS", ""),
		"The IP address that the metrics, health and webhook endpoints listen on. Empty means every interface.")
	fs.StringVar(&o.systemNamespace, "system-namespace", env.WithDefaultString("SYSTEM_NAMESPACE", ""),
		"The namespace of the controller's pod and of the ebbtide-settings ConfigMap. Empty means kube-system.")
	fs.StringVar(&o.podName, "pod-name", env.WithDefaultString("POD_NAME", hostname),
		"The name of the controller's own pod, whose node a disable leaves in place. Defaults to the host name.")
	fs.StringVar(&o.hooksNamespace, "hooks-namespace", env.WithDefaultString("HOOKS_NAMESPACE", ""),
		"The namespace of the CronJobs that NodeRetirements may name as hooks. Empty turns hooks off.")
	fs.BoolVarWithEnv(&o.terminateUnmanaged, "terminate-unmanaged-nodes", "TERMINATE_UNMANAGED_NODES", false,
		"Let a NodeRetirement remove the machines of the cloud's own node groups.")
	fs.BoolVarWithEnv(&o.placement, "enable-placement", "ENABLE_PLACEMENT", false,
		"Serve the placement webhook and run its repair loop.")
	fs.IntVar(&o.placementPort, "placement-port", env.WithDefaultInt("PLACEMENT_PORT", 9443),
		"The port that the placement webhook listens on.")
	fs.BoolVarWithEnv(&o.paceGC, "pace-garbage-collection", "PACE_GARBAGE_COLLECTION", false,
		"Collect garbage less often while a run moves nodes, which saves CPU and takes memory. It needs a MEMORY_LIMIT, and no GOGC.")
	fs.Int64Var(&o.requestsInFlight, "requests-in-flight", env.WithDefaultInt64("REQUESTS_IN_FLIGHT", 16),
		"While a run moves nodes, how many requests Karpenter's controllers may have open at the API server, and how many evictions beside them.")
}

// Parse runs after Karpenter's own options have parsed the command line.
func (o *options) Parse(*coreoptions.FlagSet, ...string) error {
	if o.systemNamespace == "" {
		o.systemNamespace = "kube-system"
	}
	if _, err := netip.ParseAddr(o.bindAddress); o.bindAddress != "" && err != nil {
		return fmt.Errorf("invalid BIND_ADDRESS %q, use an IP address with no port, such as 127.0.0.1", o.bindAddress)
	}
	if o.placement && (o.placementPort < 1 || o.placementPort > math.MaxUint16) {
		return fmt.Errorf("invalid PLACEMENT_PORT %d, use a port from 1 to 65535", o.placementPort)
	}
	if o.requestsInFlight < 1 {
		return fmt.Errorf("invalid REQUESTS_IN_FLIGHT %d, use 1 or more", o.requestsInFlight)
	}
	return nil
}

func (o *options) ToContext(ctx context.Context) context.Context {
	return context.WithValue(ctx, optionsKey{}, *o)
}

func optionsFrom(ctx context.Context) options {
	o, _ := ctx.Value(optionsKey{}).(options)
	return o
}
