package plan

import (
	"cmp"
	"slices"
	"sync"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/surge"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/workload"
)

// podIndex looks up a snapshot's pods. In a large cluster, fetching a pod from memory takes longer than all that is then
// asked of it, so each is visited as seldom as possible.
type podIndex struct {
	// podsOn holds the pods by node name, those that have no node under the empty one. Each list is sorted, and shared
	// by all who ask for it.
	podsOn  map[string][]*corev1.Pod
	byOwner map[types.UID]*activePods
	// detached are the pods that any run has taken out of their ReplicaSets.
	detached []*corev1.Pod
}

// activePods are those of a top owner. The pods of a node that has gone are not active, whatever they last reported.
type activePods struct {
	pods      []*corev1.Pod
	available int32
}

// siblings is what the pods of one controller have in common.
type siblings struct {
	*activePods
	minReadySeconds int32
}

func (x *index) indexPods() {
	// The two share nothing, and both mostly wait for memory.
	var both sync.WaitGroup
	both.Go(x.groupByNode)
	x.groupByOwner()
	both.Wait()
}

func (x *index) groupByNode() {
	x.podsOn = lo.GroupBy(x.Pods, func(pod *corev1.Pod) string { return pod.Spec.NodeName })
	for _, pods := range x.podsOn {
		slices.SortFunc(pods, compareNames)
	}
	x.detached = where(x.Pods, surge.Detached)
}

func (x *index) groupByOwner() {
	x.byOwner = map[types.UID]*activePods{}
	byParent := map[types.UID]siblings{}
	for _, pod := range x.Pods {
		if !podutils.IsActive(pod) || (pod.Spec.NodeName != "" && x.byName[pod.Spec.NodeName] == nil) {
			continue
		}
		parent := pod.UID
		if ref := workload.ParentOf(pod); ref != nil {
			parent = ref.UID
		}
		s, seen := byParent[parent]
		if !seen {
			top := x.Owners.Top(pod).UID
			x.byOwner[top] = cmp.Or(x.byOwner[top], &activePods{})
			s = siblings{x.byOwner[top], x.Owners.MinReadySeconds(pod)}
			byParent[parent] = s
		}
		if s.pods = append(s.pods, pod); protection.Available(pod, s.minReadySeconds, x.APINow) {
			s.available++
		}
	}
}

// podsOfNode lists the pods on a Node, which may be nil, in the order of their names.
func (x podIndex) podsOfNode(node *corev1.Node) []*corev1.Pod {
	if node == nil {
		return nil
	}
	return x.podsOn[node.Name]
}

// podsOfOwner lists a top owner's active pods.
func (x podIndex) podsOfOwner(uid types.UID) []*corev1.Pod { return lo.FromPtr(x.byOwner[uid]).pods }

// availableOf counts those of them that are available.
func (x podIndex) availableOf(uid types.UID) int32 { return lo.FromPtr(x.byOwner[uid]).available }
