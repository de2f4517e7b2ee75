package operator

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/awslabs/operatorpkg/controller"
	"github.com/awslabs/operatorpkg/option"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	corecontrollers "sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/capacitybuffer"
	coredisruption "sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/dynamicresources/deviceallocation"
	metricsnodepool "sigs.k8s.io/karpenter/pkg/controllers/metrics/nodepool"
	coretermination "sigs.k8s.io/karpenter/pkg/controllers/node/termination"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/controllers/state/informer"
	staticprovisioning "sigs.k8s.io/karpenter/pkg/controllers/static/provisioning"
	"sigs.k8s.io/karpenter/pkg/events"
	coreoptions "sigs.k8s.io/karpenter/pkg/operator/options"
	"sigs.k8s.io/karpenter/pkg/state/cost"
	"sigs.k8s.io/karpenter/pkg/state/virtualpods"

	"github.com/ebbtide-k8s/ebbtide/internal/controllers/crdgate"
	"github.com/ebbtide-k8s/ebbtide/internal/controllers/hooks"
	"github.com/ebbtide-k8s/ebbtide/internal/controllers/metrics"
	"github.com/ebbtide-k8s/ebbtide/internal/controllers/pacing"
	"github.com/ebbtide-k8s/ebbtide/internal/controllers/poolcatalog"
	"github.com/ebbtide-k8s/ebbtide/internal/controllers/poolstate"
	"github.com/ebbtide-k8s/ebbtide/internal/controllers/savingsrecord"
	"github.com/ebbtide-k8s/ebbtide/internal/controllers/warmup"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/claimwrites"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/simulation"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/statemetrics"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/termination"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/trigger"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/eviction"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fresh"
	"github.com/ebbtide-k8s/ebbtide/pkg/decommission"
	"github.com/ebbtide-k8s/ebbtide/pkg/disruption"
	"github.com/ebbtide-k8s/ebbtide/pkg/nodepoolschedule"
	"github.com/ebbtide-k8s/ebbtide/pkg/placement"
	"github.com/ebbtide-k8s/ebbtide/pkg/rebalance"
	"github.com/ebbtide-k8s/ebbtide/pkg/retirement"
	"github.com/ebbtide-k8s/ebbtide/pkg/rollout"
	"github.com/ebbtide-k8s/ebbtide/pkg/takeover"
)

// Controllers returns every controller of Karpenter's core, followed by Ebbtide's own. provider is not yet decorated.
//
// Karpenter's list decides which of its controllers run under which flags. Those that Ebbtide wraps, or that share a
// part with one that it wraps, are swapped for a stand-in of the same name.
func (o *Operator) Controllers(ctx context.Context, provider cloudprovider.CloudProvider, opts ...option.Function[corecontrollers.ControllerOptions]) []controller.Controller {
	p := o.newParts(ctx, o.Decorate(provider))
	standIns := map[string]controller.Controller{}
	for _, c := range o.standIns(p) {
		standIns[nameOf(c)] = c
	}
	all := corecontrollers.NewControllers(ctx, o.Manager, o.Clock, eviction.RetryConflicts(claimwrites.SkipNeedless(o.GetClient())),
		o.EventRecorder, p.Provider, provider, p.Cluster, o.InstanceTypeStore, opts...)
	for i, c := range all {
		if standIn, ok := standIns[nameOf(c)]; ok {
			all[i] = standIn
		} else if stock, ok := c.(*coretermination.Controller); ok {
			all[i] = termination.NewController(stock, p.Client, p.Provider, o.Clock)
		} else {
			all[i] = statemetrics.StandIn(c, p.Cluster)
		}
	}
	return append(all, o.own(ctx, p)...)
}

// nameOf is the name under which a controller registers, or its type for the few that keep their name private.
func nameOf(c controller.Controller) string {
	if named, ok := c.(interface{ Name() string }); ok {
		return named.Name()
	}
	return fmt.Sprintf("%T", c)
}

// parts are the objects that several controllers share. Karpenter keeps its own instances private, so these take
// their place in every controller that uses one.
type parts struct {
	disruption.Dependencies
	gated       client.Client
	batchClock  *nodepoolschedule.BatchClock
	devices     *deviceallocation.Controller
	virtualPods *virtualpods.Cache
	crdsReady   *atomic.Bool
	// The simulator launches through the executor's client, so that the executor awaits those NodeClaims in the cache.
	executorClient *fresh.Client
	simulator      *simulation.Simulator
}

func (o *Operator) newParts(ctx context.Context, provider cloudprovider.CloudProvider) parts {
	kube := o.GetClient()
	p := parts{
		Dependencies: disruption.Dependencies{
			Client: kube, Provider: provider, Recorder: o.EventRecorder, StockClock: o.Clock, Settings: o.settings,
			Cluster: state.NewCluster(o.Clock, kube, provider),
			Cost:    cost.NewClusterCost(ctx, provider, kube),
		},
		gated:       simulation.HideDetached(nodepoolschedule.Gate(kube, o.GetAPIReader(), o.settings)),
		batchClock:  nodepoolschedule.NewBatchClock(o.Clock, coreoptions.FromContext(ctx).BatchMaxDuration),
		devices:     deviceallocation.NewController(kube),
		virtualPods: virtualpods.NewVirtualPodCache(kube),
		crdsReady:   &atomic.Bool{},
	}
	p.AwaitingCRDs = func() bool { return !p.crdsReady.Load() }
	p.Provisioner = provisioning.NewProvisioner(p.batchClock.Observe(simulation.HideLaidOut(p.gated)), p.Recorder, provider, p.Cluster, p.batchClock, p.devices, p.virtualPods)
	p.batchClock.Provisioner = p.Provisioner
	p.Queue = coredisruption.NewQueue(kube, p.Recorder, p.Cluster, o.Clock, p.Provisioner)
	p.Ledger = pacing.Ledger{Client: kube, Live: o.GetAPIReader(), Clock: o.clock, Disrupting: p.Queue.HasAny}
	p.Ranker = fetch.Ranker{Cache: kube, Clock: o.Clock, Disrupting: p.Queue.HasAny}
	p.executorClient = fresh.NewClient(o.ownClient)
	p.simulator = simulation.New(simulation.HideDetached(nodepoolschedule.Gate(p.executorClient, o.GetAPIReader(), o.settings)), provider, p.Cluster,
		func(kube client.Client, provider cloudprovider.CloudProvider) *provisioning.Provisioner {
			return provisioning.NewProvisioner(kube, simulation.Silent{}, provider, p.Cluster, o.Clock, p.devices, p.virtualPods)
		})
	return p
}

func (o *Operator) standIns(p parts) []controller.Controller {
	return []controller.Controller{
		// The gated provisioner, and all that shares a part with it.
		p.Provisioner, p.Queue, p.devices,
		provisioning.NewPodController(p.Client, p.Provisioner, p.Cluster),
		&trigger.Nodes{
			Stock: provisioning.NewNodeController(p.Client, p.Provisioner), Wake: p.Provisioner.Trigger, Batcher: provisioning.NewBatcher[types.UID](o.Clock),
			Simulator: p.simulator, Cluster: p.Cluster, Clock: o.Clock, Recorder: p.Recorder,
		},
		capacitybuffer.NewController(p.Client, p.Provisioner, p.virtualPods),
		&nodepoolschedule.StaticProvisioning{
			Stock: staticprovisioning.NewController(p.gated, p.Cluster, p.Recorder, p.Provider, p.Provisioner, o.Clock, p.devices, p.virtualPods),
			Clock: o.clock, Settings: o.settings,
		},
		// The steered disruption, and all that feeds or reads the cluster cost that its Balanced scoring uses.
		disruption.NewController(p.Dependencies),
		disruption.NewScaleIn(p.Dependencies),
		informer.NewNodePoolController(p.Client, p.Provider, p.Cluster, p.Cost),
		informer.NewNodeClaimController(p.Client, p.Provider, p.Cluster, p.Cost),
		informer.NewPricingController(p.Client, p.Provider, p.Cost),
		metricsnodepool.NewController(p.Client, p.Provider, p.Cost),
	}
}

func (o *Operator) own(ctx context.Context, p parts) []controller.Controller {
	p.Client, p.Ledger.Client = o.ownClient, o.ownClient
	recorder, progress := o.recorder("ebbtide"), o.recorder("ebbtide-progress")
	unmanaged := &takeover.Controller{Client: fresh.NewClient(p.Client), Live: o.GetAPIReader(), Clock: o.clock, StockClock: o.Clock, Recorder: recorder}
	var groups retirement.GroupChecker
	if optionsFrom(ctx).terminateUnmanaged && o.NodeGroups != nil {
		unmanaged.Groups = &takeover.Groups{Cloud: o.NodeGroups, Cache: p.Client, Live: o.GetAPIReader(), Clock: o.Clock}
		groups = unmanaged.Groups
	}
	executor := retirement.NewController(retirement.Dependencies{
		Client: p.executorClient, Live: o.GetAPIReader(), Clock: o.clock, StockClock: o.Clock,
		Provider: p.Provider, Cluster: p.Cluster, Disrupting: p.Queue.HasAny, Recorder: recorder,
		Settings: o.settings, Ledger: p.Ledger, Ranker: p.Ranker, Simulator: p.simulator, Groups: groups, Steering: optionsFrom(ctx).placement,
		Hooks:   hooks.Runner{Writer: p.Client, Live: o.GetAPIReader(), Clock: o.clock, Namespace: optionsFrom(ctx).hooksNamespace},
		Backlog: o.requests,
		Self:    client.ObjectKey{Namespace: optionsFrom(ctx).systemNamespace, Name: optionsFrom(ctx).podName},
	})
	savings := savingsrecord.NewController(p.Client, o.clock, p.Provider, o.settings)
	schedule := nodepoolschedule.NewController(p.Client, o.clock, p.Provider, o.settings, p.batchClock.Wake)
	schedule.BeforeDrain = func(ctx context.Context, pool string) {
		executor.MakeWay()
		savings.BeforeDrain(ctx, pool)
	}
	// These watch Ebbtide's kinds.
	needCRDs := []controller.Controller{
		&rebalance.PolicyController{Client: fresh.NewClient(p.Client), Clock: o.clock, Settings: o.settings, Recorder: recorder},
		&rebalance.DiskMonitor{Client: fresh.NewClient(p.Client), Clock: o.clock, Provider: p.Provider, Settings: o.settings, Recorder: recorder},
		schedule, savings,
		&warmup.Controller{
			Client: p.Client, Live: o.GetAPIReader(), Clock: o.clock, Provider: p.Provider, Provisioner: p.Provisioner, Settings: o.settings, Recorder: recorder,
		},
		&poolcatalog.Controller{Client: p.Client, Clock: o.clock, Provider: p.Provider},
		&nodepoolschedule.WaitingPods{Client: p.Client, Clock: o.clock, Provider: p.Provider, Settings: o.settings, Recorder: recorder},
		&decommission.RunController{Client: fresh.NewClient(p.Client), Clock: o.clock, Provider: p.Provider, Settings: o.settings},
		&rollout.Controller{Client: fresh.NewClient(p.Client), Clock: o.clock, StockClock: o.Clock, Provider: p.Provider, Settings: o.settings},
		pacing.NewController(p.Ledger, o.settings),
		metrics.NewExporter(p.Client, o.clock),
		&poolstate.Controller{
			Client: fresh.NewClient(p.Client), Clock: o.clock, StockClock: o.Clock, Provider: p.Provider, Settings: o.settings,
			Guard: &decommission.Guard{Live: o.GetAPIReader(), Clock: o.clock}, Changes: recorder, Progress: progress,
		},
		executor,
	}
	return append(o.placement(ctx, p.simulator, recorder),
		unmanaged,
		&decommission.Controller{Client: fresh.NewClient(p.Client), Live: o.GetAPIReader(), Clock: o.clock, Provider: p.Provider, Settings: o.settings},
		&crdgate.Gate{Controllers: needCRDs, Recorder: o.recorder("ebbtide-crds"), Opened: p.crdsReady},
	)
}

// placement returns nothing unless it is enabled. Otherwise it also has the simulator foresee what the webhook does.
func (o *Operator) placement(ctx context.Context, simulator *simulation.Simulator, recorder events.Recorder) []controller.Controller {
	opts, kube := optionsFrom(ctx), o.GetClient()
	if !opts.placement {
		return nil
	}
	placer := placement.NewPlacer(kube, o.settings, opts.systemNamespace)
	simulator.Recreate = placer.Recreate
	certificates := &placement.Certificates{Live: o.GetAPIReader(), Writer: kube, Clock: o.Clock, Namespace: opts.systemNamespace}
	return []controller.Controller{
		&placement.Webhook{Placer: placer, Certificates: certificates, Recorder: recorder, Host: opts.bindAddress, Port: opts.placementPort},
		&placement.Repair{
			Placer: placer, Certificates: certificates, Client: kube, Simulator: simulator, Recorder: recorder,
			Clock: o.clock, StockClock: o.Clock,
		},
	}
}

func (o *Operator) recorder(component string) events.Recorder {
	return events.NewRecorder(o.GetEventRecorderFor(component)) //nolint:staticcheck // Karpenter's recorder takes only this API.
}
