package environment

import (
	"context"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Watch calls changed for each change to an object of one kind until ctx ends, one call at a time. before is nil for
// a new object and after for one that has gone. It outlives a restart of the API server, though it may then see several
// changes as one.
func Watch[T any, P interface {
	*T
	client.Object
}](ctx context.Context, c *Cluster, changed func(before, after P)) error {
	informers, err := cache.New(c.Config, cache.Options{DefaultWatchErrorHandler: func(context.Context, *toolscache.Reflector, error) {}})
	if err != nil {
		return err
	}
	informer, err := informers.GetInformer(ctx, P(new(T)))
	if err != nil {
		return err
	}
	handle, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) { changed(nil, obj.(P)) },
		UpdateFunc: func(before, after any) {
			if before.(P).GetResourceVersion() != after.(P).GetResourceVersion() {
				changed(before.(P), after.(P))
			}
		},
		DeleteFunc: func(obj any) {
			if missed, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
				obj = missed.Obj
			}
			changed(obj.(P), nil)
		},
	})
	if err != nil {
		return err
	}
	go func() { _ = informers.Start(ctx) }()
	if !toolscache.WaitForCacheSync(ctx.Done(), handle.HasSynced) {
		return ctx.Err()
	}
	return nil
}
