package nodepoolschedule

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/karpenter/pkg/operator/injection"
)

// hurriedWindow is how long the provisioner may still collect pods once a pool has opened.
const hurriedWindow = 500 * time.Millisecond

// Provisioner is what a BatchClock needs of Karpenter's.
type Provisioner interface {
	Name() string
	Trigger(types.UID)
}

// BatchClock is the clock to give Karpenter's Provisioner, so that an enable gets a scheduling pass at once.
//
// A plain trigger is not enough. Every waiting pod prods the provisioner again each ten seconds, which keeps its
// batching window open for its full length. And it drops a pass while any NodeClaim has yet to launch, as those of a
// static pool that opened in the same instant have. So windows are cut short, and opened again, until a pass begins.
type BatchClock struct {
	clock.Clock
	// Provisioner must be set before the controllers start.
	Provisioner Provisioner
	length      time.Duration

	mu     sync.Mutex
	window clock.Timer
	// justOpened is true while the latest timer is the window's. The next is the idle timer, which may be as long.
	justOpened bool
	// collecting lasts from the opening of a window to the start of a pass.
	collecting bool
	// owed lasts from a wake-up to the start of a pass.
	owed bool
}

// NewBatchClock wraps the provisioner's clock. length is Karpenter's batch-max-duration.
func NewBatchClock(clk clock.Clock, length time.Duration) *BatchClock {
	return &BatchClock{Clock: clk, length: length}
}

// Wake asks for a scheduling pass as soon as the provisioner can make one.
func (c *BatchClock) Wake() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.owed = true
	if c.window != nil && c.length > hurriedWindow && c.window.Stop() {
		c.window.Reset(hurriedWindow)
	}
	c.Provisioner.Trigger(uuid.NewUUID())
}

// NewTimer recognizes the window's timer by its length, and leaves all others alone.
func (c *BatchClock) NewTimer(d time.Duration) clock.Timer {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.owed && !c.justOpened {
		c.Provisioner.Trigger(uuid.NewUUID())
	}
	if c.justOpened = d == c.length && !c.justOpened; !c.justOpened {
		return c.Clock.NewTimer(d)
	}
	if c.owed {
		d = min(d, hurriedWindow)
	}
	c.window, c.collecting = c.Clock.NewTimer(d), true
	return c.window
}

// Observe returns the client to give the same Provisioner. Its first list after a window shows that a pass has begun.
func (c *BatchClock) Observe(kube client.Client) client.Client {
	return passObserver{Client: kube, clock: c}
}

type passObserver struct {
	client.Client
	clock *BatchClock
}

func (o passObserver) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	// Disruption simulates through the same Provisioner, under its own name.
	if c := o.clock; injection.GetControllerName(ctx) == c.Provisioner.Name() {
		c.mu.Lock()
		if c.collecting {
			c.collecting, c.owed = false, false
		}
		c.mu.Unlock()
	}
	return o.Client.List(ctx, list, opts...)
}
