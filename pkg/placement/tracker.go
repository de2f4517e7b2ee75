package placement

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/surge"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// reservationTimeout is how long a place in a floor is reserved for an admitted pod. A later step of admission may refuse it.
const reservationTimeout = 10 * time.Second

// podTracker knows each revision's pods, and the places given to pods that the cache does not show yet. It follows the
// informer rather than reading the cache, so that a pod takes up its place in one step and counts exactly once.
type podTracker struct {
	mu        sync.Mutex
	revisions map[types.UID]map[types.UID]trackedPod
	// reservations is by the UID of the admission request.
	reservations map[string]reservation
	// steered is the same for places in a layout.
	steered map[string]reservation
}

type trackedPod struct {
	node   string
	pinned bool
	// steeredTo is its layout.Mark, if it has one.
	steeredTo string
}

type reservation struct {
	revision types.UID
	expires  time.Time
	// steeredTo is set for a place in a layout.
	steeredTo string
}

func newPodTracker() *podTracker {
	return &podTracker{revisions: map[types.UID]map[types.UID]trackedPod{}, reservations: map[string]reservation{}, steered: map[string]reservation{}}
}

// staying reports whether a pod counts for its workload. A detached one does not: its replacement needs its place.
func staying(pod *corev1.Pod) bool { return podutils.IsActive(pod) && !surge.Detached(pod) }

func (t *podTracker) OnAdd(obj any, _ bool)      { t.replace(nil, obj) }
func (t *podTracker) OnUpdate(before, after any) { t.replace(before, after) }

func (t *podTracker) OnDelete(obj any) {
	if tombstone, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
		obj = tombstone.Obj
	}
	t.replace(obj, nil)
}

func (t *podTracker) replace(before, after any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if pod, ok := before.(*corev1.Pod); ok {
		revision := revisionOf(pod)
		if delete(t.revisions[revision], pod.UID); len(t.revisions[revision]) == 0 {
			delete(t.revisions, revision)
		}
	}
	pod, ok := after.(*corev1.Pod)
	if !ok {
		return
	}
	delete(t.reservations, pod.Annotations[v1alpha1.AdmissionAnnotation])
	delete(t.steered, pod.Annotations[v1alpha1.AdmissionAnnotation])
	if revision := revisionOf(pod); revision != "" && staying(pod) {
		if t.revisions[revision] == nil {
			t.revisions[revision] = map[types.UID]trackedPod{}
		}
		t.revisions[revision][pod.UID] = trackedPod{node: pod.Spec.NodeName, pinned: pinned(pod), steeredTo: pod.Annotations[v1alpha1.SteeredToAnnotation]}
	}
}

// reserve reports whether the revision's floor has a free place, and reserves it for the request unless that is empty.
func (t *podTracker) reserve(revision types.UID, floor int, request string, now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.reservations, func(_ string, r reservation) bool { return !now.Before(r.expires) })
	filled := t.countPinned(revision, nil)
	for _, r := range t.reservations {
		if r.revision == revision {
			filled++
		}
	}
	if filled < floor && request != "" {
		t.reservations[request] = reservation{revision: revision, expires: now.Add(reservationTimeout)}
	}
	return filled < floor
}

// reservePlace shows choose the revision's pods, admitted ones included, and reserves the place in a layout whose mark
// it returns, if any.
func (t *podTracker) reservePlace(revision types.UID, request string, now time.Time, choose func([]trackedPod) string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.steered, func(_ string, r reservation) bool { return !now.Before(r.expires) })
	pods := slices.Collect(maps.Values(t.revisions[revision]))
	for _, r := range t.steered {
		if r.revision == revision {
			pods = append(pods, trackedPod{steeredTo: r.steeredTo})
		}
	}
	if mark := choose(pods); mark != "" {
		t.steered[request] = reservation{revision: revision, expires: now.Add(reservationTimeout), steeredTo: mark}
	}
}

func (t *podTracker) pinnedBesides(revision types.UID, leaving sets.Set[types.UID]) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.countPinned(revision, leaving)
}

func (t *podTracker) countPinned(revision types.UID, leaving sets.Set[types.UID]) int {
	count := 0
	for uid, pod := range t.revisions[revision] {
		if pod.pinned && !leaving.Has(uid) {
			count++
		}
	}
	return count
}

func (t *podTracker) size(revision types.UID) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.revisions[revision])
}

// nodes names the nodes of the revision's pods. An unscheduled pod's is empty.
func (t *podTracker) nodes(revision types.UID) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	names := sets.New[string]()
	for _, pod := range t.revisions[revision] {
		names.Insert(pod.node)
	}
	return names.UnsortedList()
}
