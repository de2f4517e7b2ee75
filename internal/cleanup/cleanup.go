// Package cleanup owns leaving: it removes what Ebbtide has put on a cluster's objects, which stock Karpenter would
// never remove. It links no cloud provider.
package cleanup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Options configures Run.
type Options struct {
	// Force also releases a terminating NodePool that still has nodes, which removes them all at once.
	Force bool
	// DryRun reports what would change. It works while the controller runs.
	DryRun bool
	// Stop names the controller's Deployment, to be scaled to zero first. Without it, Run refuses to work beside a
	// running controller, which would put its marks back.
	Stop client.ObjectKey
	// Out receives a line for each change.
	Out io.Writer
}

// Run removes Ebbtide's finalizers, cordons, labels and annotations, and cancels its unfinished runs. What people
// wrote stays: their cordons, and the settings on their NodePools. It is safe to repeat.
//
// kube must read straight from the API server.
func Run(ctx context.Context, kube client.Client, options Options) error {
	c := &cleaner{kube: kube, Options: options}
	switch {
	case c.DryRun:
		return c.sweep(ctx)
	case c.Stop.Name != "":
		return c.stopAndSweep(ctx)
	}
	if err := c.checkStopped(ctx); err != nil {
		return fmt.Errorf("%w; roll back or uninstall first, and wait for the rollout", err)
	}
	return c.sweep(ctx)
}

type cleaner struct {
	Options
	kube    client.Client
	changed int
}

// sweep goes on after a failure, so that one object cannot keep the other nodes cordoned.
func (c *cleaner) sweep(ctx context.Context) error {
	// Karpenter copies a NodeClaim's labels to its Node when that registers, so the NodeClaims go first.
	err := errors.Join(c.cancelRuns(ctx), c.unmarkClaims(ctx), c.unmarkNodes(ctx), c.reattachPods(ctx), c.releasePools(ctx))
	switch {
	case c.DryRun:
		fmt.Fprintf(c.Out, "Dry run, nothing was changed. Objects to clean: %d\n", c.changed)
	case err == nil:
		fmt.Fprintf(c.Out, "Done. Objects cleaned: %d\n", c.changed)
	}
	return err
}

// edit applies change, which returns what it did, and writes the object if it did anything. The write is locked, so
// that no decision rests on an old copy: after a conflict it reads the object again and starts over.
func edit[T any, P interface {
	*T
	client.Object
}](ctx context.Context, c *cleaner, kind string, obj P, change func(P) ([]string, error)) error {
	var done []string
	key, stale := client.ObjectKeyFromObject(obj), false
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		if stale {
			obj = new(T)
			if err := c.kube.Get(ctx, key, obj); err != nil {
				return err
			}
		}
		stale = true
		changed := obj.DeepCopyObject().(P)
		if done, err = change(changed); err != nil || len(done) == 0 || c.DryRun {
			return err
		}
		return c.kube.Patch(ctx, changed, client.MergeFromWithOptions(obj, client.MergeFromWithOptimisticLock{}))
	})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("cleaning %s %s, %w", kind, key.Name, err)
	}
	if err == nil && len(done) > 0 {
		c.changed++
		fmt.Fprintf(c.Out, "%s/%s: %s\n", kind, key.Name, strings.Join(done, ", "))
	}
	return nil
}

// editEach is edit for every item of a list.
func editEach[T any, P interface {
	*T
	client.Object
}](ctx context.Context, c *cleaner, kind string, items []T, change func(P) ([]string, error)) error {
	var errs []error
	for i := range items {
		if ctx.Err() != nil {
			return errors.Join(append(errs, ctx.Err())...)
		}
		errs = append(errs, edit(ctx, c, kind, P(&items[i]), change))
	}
	return errors.Join(errs...)
}
