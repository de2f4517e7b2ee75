package plan

import (
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/surge"
)

// podIndex looks up a snapshot's pods. It is filled in one pass, since in a large cluster fetching a pod from memory
// takes longer than all that is then asked of it.
type podIndex struct {
	// podsOn holds the pods by node name, those that have no node under the empty one.
	podsOn  map[string][]*corev1.Pod
	byOwner map[types.UID]*activePods
	// detached are the pods that any run has taken out of their ReplicaSets.
	detached []*corev1.Pod
	// optOuts says, of the pods that are not rebalanceable, why.
	optOuts map[*corev1.Pod]string
}

// activePods are those of a top owner. The pods of a node that has gone are not active, whatever they last reported.
type activePods struct {
	pods      []*corev1.Pod
	available int32
}

func (x *index) indexPods() {
	x.podIndex = podIndex{podsOn: make(map[string][]*corev1.Pod, len(x.Nodes)), byOwner: map[types.UID]*activePods{}, optOuts: map[*corev1.Pod]string{}}
	optOut := x.Owners.OptOuts()
	for _, pod := range x.Pods {
		x.podsOn[pod.Spec.NodeName] = append(x.podsOn[pod.Spec.NodeName], pod)
		if surge.Detached(pod) {
			x.detached = append(x.detached, pod)
		}
		if why := optOut(pod); why != "" {
			x.optOuts[pod] = why
		}
		if podutils.IsActive(pod) && (pod.Spec.NodeName == "" || x.byName[pod.Spec.NodeName] != nil) {
			x.addActive(pod)
		}
	}
}

func (x *index) addActive(pod *corev1.Pod) {
	top := x.Owners.Top(pod).UID
	active := x.byOwner[top]
	if active == nil {
		active = &activePods{}
		x.byOwner[top] = active
	}
	if active.pods = append(active.pods, pod); x.available(pod) {
		active.available++
	}
}

// podsOfNode lists the pods on a Node, which may be nil.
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
