// Package claimwrites owns which of Karpenter's writes to a NodeClaim are not sent.
//
// Karpenter writes about twenty times to the NodeClaims of each node that it replaces. The API server converts, defaults
// and validates the whole object every time, and in a large rollout that sets the pace.
package claimwrites

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// SkipNeedless returns the client to give Karpenter's controllers. It reports success for two kinds of patch without
// sending them, and leaves the object as it was passed.
func SkipNeedless(kube client.Client) client.Client { return skipping{kube} }

type skipping struct{ client.Client }

// Patch skips one that holds only a status, which the API server would ignore. Karpenter sends each change of a
// NodeClaim's lifecycle to both the resource and its status.
func (s skipping) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	if _, ok := obj.(*karpv1.NodeClaim); ok {
		var skip bool
		var err error
		if patch, skip, err = setsOnly(patch, obj, "status"); skip || err != nil {
			return err
		}
	}
	return s.Client.Patch(ctx, obj, patch, opts...)
}

func (s skipping) Status() client.SubResourceWriter { return statusWriter{s.Client.Status()} }

type statusWriter struct{ client.SubResourceWriter }

// Patch skips the time of a pod's event on a run's NodeClaim that is being deleted. Only consolidation counts from that
// time, and the write would conflict with those of the drain.
func (w statusWriter) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	if claim, ok := obj.(*karpv1.NodeClaim); ok && !claim.DeletionTimestamp.IsZero() && claim.Labels[v1alpha1.RetirementLabel] != "" {
		var skip bool
		var err error
		if patch, skip, err = setsOnly(patch, obj, "status", "lastPodEventTime"); skip || err != nil {
			return err
		}
	}
	return w.SubResourceWriter.Patch(ctx, obj, patch, opts...)
}

// setsOnly reports whether a merge patch holds the field at this path and nothing else, not even a lock. It also returns
// the patch in a form that need not be computed again.
func setsOnly(patch client.Patch, obj client.Object, path ...string) (client.Patch, bool, error) {
	if patch.Type() != types.MergePatchType {
		return patch, false, nil
	}
	data, err := patch.Data(obj)
	if err != nil {
		return nil, false, fmt.Errorf("computing a patch, %w", err)
	}
	computed := client.RawPatch(patch.Type(), data)
	for _, name := range path {
		var fields map[string]json.RawMessage
		if json.Unmarshal(data, &fields) != nil || len(fields) != 1 || fields[name] == nil {
			return computed, false, nil //nolint:nilerr // Whether it is valid is for the API server to say.
		}
		data = fields[name]
	}
	return computed, true, nil
}
