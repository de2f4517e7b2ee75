package placement

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/karpenter/pkg/events"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/workload"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const (
	// A pod waits this long at most for a cache that is behind the pod's own controller.
	cacheTimeout = 500 * time.Millisecond
	cachePoll    = 2 * time.Millisecond
)

// admitter answers admission requests. It refuses no pod.
type admitter struct {
	*Placer
	clock    clock.Clock
	recorder events.Recorder
}

func (a admitter) Handle(ctx context.Context, req admission.Request) admission.Response {
	response, err := a.admit(ctx, req)
	if err != nil {
		log.FromContext(ctx).Error(err, "failed placing a pod, admitting it unchanged")
		return admission.Allowed("").WithWarnings("Ebbtide left the pod unchanged: " + err.Error())
	}
	return response
}

func (a admitter) admit(ctx context.Context, req admission.Request) (admission.Response, error) {
	original := &corev1.Pod{}
	if err := json.Unmarshal(req.Object.Raw, original); err != nil {
		return admission.Response{}, fmt.Errorf("decoding pod, %w", err)
	}
	original.Namespace = req.Namespace
	// A kubelet rejects a pod that is bound to it against its affinity.
	if a.exempt(req.Namespace) || original.Spec.NodeName != "" || podutils.IsOwnedByDaemonSet(original) {
		return admission.Allowed(""), nil
	}
	owner, err := a.awaitOwner(ctx, original)
	if err != nil {
		return admission.Response{}, err
	}
	s, err := a.observe(ctx, owner, original)
	if err != nil {
		return admission.Response{}, err
	}
	pod, dryRun := original.DeepCopy(), lo.FromPtr(req.DryRun)
	warnings, err := a.mutate(ctx, s, pod, lo.Ternary(dryRun, "", string(req.UID)))
	if err != nil {
		return admission.Response{}, err
	}
	if !dryRun {
		if err := a.steer(ctx, pod, string(req.UID)); err != nil {
			log.FromContext(ctx).Error(err, "failed steering a pod, leaving it to the scheduler")
		}
	}
	if subject := subjectOf(owner, pod); len(warnings) > 0 && !dryRun && subject.Name != "" {
		a.recorder.Publish(event(subject, corev1.EventTypeWarning,
			lo.Ternary(len(s.policy.Problems) > 0, reasonInvalid, reasonConflict), strings.Join(warnings, "; ")))
	}
	return patchResponse(original, pod).WithWarnings(warnings...), nil
}

// mutate edits a new pod. An empty request keeps no place in a floor.
func (a admitter) mutate(ctx context.Context, s constraints, pod *corev1.Pod, request string) ([]string, error) {
	revision, reserved := revisionOf(pod), false
	warnings := s.place(pod, func() bool {
		reserved = !pinned(pod) && a.tracker.reserve(revision, s.policy.Floor, request, a.clock.Now())
		return reserved
	})
	if reserved && request != "" {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, v1alpha1.AdmissionAnnotation, request)
	}
	if reserved && !hasCost(pod) {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.PodDeletionCost, floorCost)
	}
	if !s.policy.Diverse {
		return warnings, nil
	}
	sole, err := a.soleType(ctx, a.tracker.nodes(revision))
	if sole != "" {
		preferOtherType(pod, sole)
	}
	return warnings, err
}

// awaitOwner finds the pod's owner. The pod's controller may have seen an event that this cache is yet to see: that it
// exists at all, or that the pod which this one replaces has gone. Both can be told, and are waited for briefly.
func (a admitter) awaitOwner(ctx context.Context, pod *corev1.Pod) (client.Object, error) {
	revision := revisionOf(pod)
	expected := revision != "" && (pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] != "" && podutils.IsOwnedBy(pod, replicaSetKind) || podutils.IsOwnedBy(pod, statefulSetKind))
	for deadline := a.clock.Now().Add(cacheTimeout); ; a.clock.Sleep(cachePoll) {
		owner, err := fetch.NewOwners(a.cache).Of(ctx, pod)
		behind := expected && owner == nil
		if owner != nil {
			policy := workload.PolicyOf(owner, pod)
			behind = (constraints{owner: owner, policy: policy}).counts(pod) && a.tracker.size(revision) >= workload.SpecOf(owner).Replicas
		}
		if err != nil || !behind || !a.clock.Now().Before(deadline) {
			return owner, err
		}
	}
}

var (
	replicaSetKind  = []schema.GroupVersionKind{appsv1.SchemeGroupVersion.WithKind("ReplicaSet")}
	statefulSetKind = []schema.GroupVersionKind{appsv1.SchemeGroupVersion.WithKind("StatefulSet")}
)

// patchResponse compares two encodings of its own, so that fields which this version does not know are not removed.
func patchResponse(original, pod *corev1.Pod) admission.Response {
	if equality.Semantic.DeepEqual(original.Annotations, pod.Annotations) && equality.Semantic.DeepEqual(original.Spec.Affinity, pod.Spec.Affinity) &&
		len(original.Spec.Tolerations) == len(pod.Spec.Tolerations) {
		return admission.Allowed("")
	}
	encode := func(p *corev1.Pod) []byte {
		return lo.Must(json.Marshal(corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Annotations: p.Annotations},
			Spec:       corev1.PodSpec{Affinity: p.Spec.Affinity, Tolerations: p.Spec.Tolerations, TopologySpreadConstraints: p.Spec.TopologySpreadConstraints},
		}))
	}
	return admission.PatchResponseFromRaw(encode(original), encode(pod))
}
