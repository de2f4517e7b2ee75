package simulation

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
)

// draining has the node "leaving" with one pod, and the node "spare" with room for it.
func draining(t *testing.T, edits ...func(*corev1.Pod)) *cluster {
	c := newCluster(t)
	c.pool("web")
	c.node("spare", "web")
	c.node("leaving", "web")
	c.pod("moving", "leaving", "3", edits...)
	c.cluster.MarkForDeletion("leaving")
	return c
}

func (c *cluster) room() Room { return lo.Must(c.FindRoom(c.ctx, clock.RealClock{}, Silent{})) }

func TestRoomIsEnoughIfTheNodesThatStayTakeEveryPod(t *testing.T) {
	c := draining(t)
	c.busy("web", "full")
	room := c.room()
	c.Expect(room.Enough).To(BeTrue())
	c.Expect(placement(scheduling.Results{ExistingNodes: room.Hosts})).To(Equal(map[string]string{"moving": "spare"}))
}

func TestRoomIsEnoughOnceThePodsHaveLeft(t *testing.T) {
	c := newCluster(t)
	c.node("leaving", "web")
	c.cluster.MarkForDeletion("leaving")
	c.Expect(c.room()).To(Equal(Room{Enough: true}))
}

func TestNoRoomIsKeptForAPodThatCannotBeEvicted(t *testing.T) {
	c := draining(t, func(pod *corev1.Pod) { pod.Annotations = map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"} })
	c.Expect(placement(lo.Must(c.provisioner.Schedule(c.ctx)))).To(BeEmpty())
	c.Expect(c.room()).To(Equal(Room{Enough: true}))
}

func TestRoomIsNotEnoughWheneverTheProvisionerWouldLaunch(t *testing.T) {
	for name, setUp := range map[string]func(*testing.T) *cluster{
		"another pod has taken it": func(t *testing.T) *cluster {
			c := draining(t)
			c.pod("taker", "spare", "2")
			return c
		},
		"its node is leaving too": func(t *testing.T) *cluster {
			c := draining(t)
			c.cluster.MarkForDeletion("spare")
			return c
		},
		"another leaving node needs it": func(t *testing.T) *cluster {
			c := draining(t)
			c.busy("web", "other")
			c.cluster.MarkForDeletion("other")
			return c
		},
		"a Pending pod needs it": func(t *testing.T) *cluster {
			c := draining(t)
			c.pod("pending", "", "2")
			return c
		},
		"its ephemeral volume is in another zone": func(t *testing.T) *cluster {
			c := newCluster(t)
			c.pool("web")
			c.class()
			c.node("spare", "web", labelled(zoneKey, "b"))
			c.node("leaving", "web")
			c.pod("moving", "leaving", "3", c.ephemeral)
			c.cluster.MarkForDeletion("leaving")
			return c
		},
		"the pod prefers another zone": func(t *testing.T) *cluster { return draining(t, preferring("b")) },
		"a spread counts a zone that has no node yet": func(t *testing.T) *cluster {
			c := draining(t, spreading(zoneKey, corev1.NodeInclusionPolicyIgnore))
			c.pod("sibling", "spare", "0", spreading(zoneKey, corev1.NodeInclusionPolicyIgnore))
			return c
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := setUp(t)
			c.Expect(lo.Must(c.provisioner.Schedule(c.ctx)).NewNodeClaims).NotTo(BeEmpty())
			c.Expect(c.room()).To(Equal(Room{}))
		})
	}
}

func TestRoomIsNotEnoughForAPodWhoseVolumeIsMissing(t *testing.T) {
	c := draining(t, func(pod *corev1.Pod) {
		pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "gone"}}}}
	})
	c.Expect(c.room()).To(Equal(Room{}))
}
