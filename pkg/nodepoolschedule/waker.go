package nodepoolschedule

import (
	"sync"
	"time"

	"k8s.io/utils/clock"
)

// hurriedWindow is how long the provisioner may still collect pods once a pool has opened.
const hurriedWindow = 500 * time.Millisecond

// BatchClock is the clock to give Karpenter's Provisioner, so that an enable can cut its batching window short.
//
// Every waiting pod prods the provisioner again each ten seconds, and each prod extends the window. With many pods
// waiting for a closed pool the window is always open, and a plain trigger would wait for its full length.
type BatchClock struct {
	clock.Clock
	window time.Duration

	mu      sync.Mutex
	open    clock.Timer
	hurried bool
}

// NewBatchClock wraps the provisioner's clock. window is Karpenter's batch-max-duration.
func NewBatchClock(clk clock.Clock, window time.Duration) *BatchClock {
	return &BatchClock{Clock: clk, window: window}
}

// NewTimer recognizes the window's timer by its length, and leaves all others alone.
func (c *BatchClock) NewTimer(d time.Duration) clock.Timer {
	if d != c.window || d <= hurriedWindow {
		return c.Clock.NewTimer(d)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hurried {
		d, c.hurried = hurriedWindow, false
	}
	c.open = c.Clock.NewTimer(d)
	return c.open
}

// Hurry shortens the window that is open, and the next one.
func (c *BatchClock) Hurry() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hurried = true
	if c.open != nil && c.open.Stop() {
		c.open.Reset(hurriedWindow)
	}
}
