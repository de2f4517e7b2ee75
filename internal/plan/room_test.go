package plan_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// largeBatch is the fewest nodes for which a run takes the provisioner's place.
const largeBatch = 101

// drainingBatch has a rollout delete all the pool's nodes in one batch. A budget lets their pods go a few at a time.
func drainingBatch(t *testing.T, nodes int) (s *scene, web *app, decide func() plan.Result) {
	s = newRolloutScene(t, nodes, budgeted("100%"))
	web = s.deploy("web", nodes)
	s.budget(web, 10)
	run := s.update("v2")
	s.until("every old node has been deleted", func() bool {
		// One reconcile deletes only 100, and a tick would use the budget up before the next.
		s.reconcile(run)
		s.reconcile(run)
		return s.leaving() == nodes
	})
	return s, web, func() plan.Result {
		snapshot := s.Snapshot(run, s.memories[run])
		return plan.Decide(&snapshot, s.world)
	}
}

func TestALargeBatchWatchesItsOwnRoom(t *testing.T) {
	s, _, decide := drainingBatch(t, largeBatch)
	draining, hosts := lo.FilterReject(s.Claims.All(), func(claim *karpv1.NodeClaim, _ int) bool { return claim.DeletionTimestamp != nil })
	providerID := func(claim *karpv1.NodeClaim, _ int) string { return claim.Status.ProviderID }
	result := decide()
	s.Expect(sets.List(result.HaveRoom)).To(ConsistOf(lo.Map(draining, providerID)))
	s.Expect(result.Nominate).To(ConsistOf(lo.Map(hosts, providerID)))
}

func TestASmallerBatchLeavesItsRoomToKarpenter(t *testing.T) {
	s, _, decide := drainingBatch(t, largeBatch-1)
	s.Expect(decide().HaveRoom).To(BeEmpty())
}

func TestALargeBatchLeavesItsRoomToKarpenterWhenInDoubt(t *testing.T) {
	for name, change := range map[string]func(s *scene, web *app, host *karpv1.NodeClaim){
		"a host vanishes":    func(s *scene, _ *app, host *karpv1.NodeClaim) { s.vanish(host) },
		"a host is cordoned": func(s *scene, _ *app, host *karpv1.NodeClaim) { s.cordon(host.Name, true) },
		"a host is deleted": func(s *scene, _ *app, host *karpv1.NodeClaim) {
			s.Claims.Edit(host, func(claim *karpv1.NodeClaim) { claim.DeletionTimestamp = new(s.Stamp()) })
		},
		"a host is not Ready": func(s *scene, _ *app, host *karpv1.NodeClaim) {
			s.Nodes.Edit(s.NodeOf(host), func(node *corev1.Node) { node.Status.Conditions = nil })
		},
		"Karpenter disrupts a host": func(s *scene, _ *app, host *karpv1.NodeClaim) { s.Facts.Disrupting = sets.New(host.Status.ProviderID) },
		"the controller restarts":   func(s *scene, _ *app, _ *karpv1.NodeClaim) { s.restart() },
		"no pod leaves for a while": func(s *scene, web *app, _ *karpv1.NodeClaim) {
			s.budget(web, 0)
			s.wait(30 * time.Second)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, web, decide := drainingBatch(t, largeBatch)
			s.Expect(decide().HaveRoom).NotTo(BeEmpty())
			change(s, web, s.Claims.Where(func(claim *karpv1.NodeClaim) bool { return claim.DeletionTimestamp == nil })[0])
			s.Expect(decide().HaveRoom).To(BeEmpty())
		})
	}
}

func TestALargeBatchWatchesItsRoomForAsLongAsPodsLeave(t *testing.T) {
	s, _, decide := drainingBatch(t, largeBatch)
	s.wait(time.Minute)
	s.Expect(decide().HaveRoom).To(HaveLen(s.leaving()))
	s.Expect(s.leaving()).To(BeNumerically(">", 0))
}

func TestANodeWhosePodsFitNowhereWakesTheProvisioner(t *testing.T) {
	s := newScene(t, largeBatch, budgeted("100%"))
	s.deploy("web", largeBatch)
	s.deploy("pinned", 1, pinned(s.nodes[0]))
	run := s.retire("prod", forcing, timeout("0s"), func(spec *v1alpha1.NodeRetirementSpec) { spec.BatchSize = new(intstr.FromInt32(largeBatch)) })
	var haveRoom sets.Set[string]
	s.until("the drain", func() bool {
		snapshot := s.Snapshot(run, s.memories[run])
		haveRoom = plan.Decide(&snapshot, s.world).HaveRoom
		return len(haveRoom) > 0
	})
	s.Expect(haveRoom).To(And(HaveLen(largeBatch-1), Not(HaveKey("model://"+s.nodes[0]))))
}
