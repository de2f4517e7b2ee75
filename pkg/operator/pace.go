package operator

import (
	"context"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	coreoptions "sigs.k8s.io/karpenter/pkg/operator/options"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/inflight"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	// The heap may grow by this many percent between two collections: Go's default, and while a run moves nodes.
	restingGCPercent, busyGCPercent = 100, 300
	paceCheckInterval               = time.Second
)

// pacer changes how the process works while a run moves nodes. It bounds the requests of Karpenter's controllers, and
// may spend memory to save CPU: nearly all that Karpenter allocates then is short-lived copies, and collecting those at
// Go's default pace takes a third of the controller's CPU.
type pacer struct {
	cache    client.Reader
	requests *inflight.Limiter
	gc       bool
}

// pacesGC reports whether it is turned on, a memory limit bounds the heap, and the user has not chosen a pace. The limit
// alone says nothing: a container that has none is told its node's memory.
func pacesGC(ctx context.Context) bool {
	return optionsFrom(ctx).paceGC && coreoptions.FromContext(ctx).MemoryLimit > 0 && os.Getenv("GOGC") == ""
}

// Start implements manager.Runnable.
func (p pacer) Start(ctx context.Context) error {
	moving := false
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		runs, _ := fetch.Runs(ctx, p.cache) // With none, the defaults hold.
		if moving == movesNodes(lo.Values(runs)) {
			return
		}
		moving = !moving
		if p.requests.Set(moving); p.gc {
			debug.SetGCPercent(lo.Ternary(moving, busyGCPercent, restingGCPercent))
		}
	}, paceCheckInterval)
	return nil
}

func movesNodes(runs []*v1alpha1.NodeRetirement) bool {
	moving := []v1alpha1.RetirementPhase{v1alpha1.RetirementLaunching, v1alpha1.RetirementDraining, v1alpha1.RetirementTerminating}
	return lo.SomeBy(runs, func(run *v1alpha1.NodeRetirement) bool { return slices.Contains(moving, run.Status.Phase) })
}
