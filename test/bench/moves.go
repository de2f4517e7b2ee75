package bench

import (
	"path"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// moves counts the pods of services, and not those of DaemonSets.
type moves struct {
	ready int
	// again counts the evictions of pods that had replaced another since the count began.
	evicted, again int
	// offPlan counts the replacements that were steered to one node and bound to another.
	offPlan, unsteered int
}

// moveCounter counts as changes arrive.
type moveCounter struct {
	mu sync.Mutex
	moves
	replacements sets.Set[types.UID]
}

func (m *moveCounter) read() moves {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.moves
}

// restart must come when every service has its replicas, so that each new pod replaces another.
func (m *moveCounter) restart() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.moves, m.replacements = moves{ready: m.ready}, nil
}

func (m *moveCounter) pod(before, after *corev1.Pod) {
	bound := func(pod *corev1.Pod) bool {
		return pod != nil && pod.DeletionTimestamp.IsZero() && pod.Spec.NodeName != "" && !podutils.IsOwnedByDaemonSet(pod)
	}
	serving := func(pod *corev1.Pod) bool { return bound(pod) && protection.Ready(pod) }
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ready += one(serving(after)) - one(serving(before))
	switch {
	case bound(before) && !bound(after):
		m.evicted++
		m.again += one(m.replacements.Has(before.UID))
	case bound(after) && !bound(before):
		m.replacements = m.replacements.Union(sets.New(after.UID))
		mark, steered := after.Annotations[v1alpha1.SteeredToAnnotation]
		m.unsteered += one(!steered)
		m.offPlan += one(steered && path.Base(mark) != after.Spec.NodeName)
	}
}
