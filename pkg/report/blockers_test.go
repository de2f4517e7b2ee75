package report

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func TestObstacles(t *testing.T) {
	now := at("2027-03-01T12:00:00Z")
	slowed := func(p *Pool) {
		p.State.LastBatchEndedAt = new(metav1.NewTime(now))
		metav1.SetMetaDataAnnotation(&p.ObjectMeta, v1alpha1.DisruptionCooldownAnnotation, "1h")
		p.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: "0"}}
	}
	drifted := func(_ *Pool, m *Machine, _ *clusterState) {
		m.Claim.StatusConditions().SetTrue(karpv1.ConditionTypeDrifted)
		m.Pods = []*corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: corev1.PodSpec{NodeName: "node"}}}
	}
	selected := func(status v1alpha1.NodeRetirementStatus) func(*Pool, *Machine, *clusterState) {
		return func(p *Pool, m *Machine, s *clusterState) {
			drifted(p, m, s)
			m.Claim.Labels[v1alpha1.RetirementLabel], s.Runs = "run", []*v1alpha1.NodeRetirement{rolloutRun(status)}
		}
	}
	optimizing := func(_ *Pool, m *Machine, s *clusterState) {
		m.Claim.Labels[v1alpha1.RetirementLabel] = "run"
		s.Runs = []*v1alpha1.NodeRetirement{{ObjectMeta: metav1.ObjectMeta{Name: "run"}, Spec: v1alpha1.NodeRetirementSpec{Optimize: true, Mode: v1alpha1.ModeReplace}}}
	}
	for name, c := range map[string]struct {
		annotations map[string]string
		change      func(*Pool, *Machine, *clusterState)
		want        []string
		// release is part of the first obstacle's remedy.
		release string
	}{
		"nothing": {},
		"a hold":  {annotations: map[string]string{"override": "held"}, want: []string{"is held"}},
		"a warm-up": {
			annotations: map[string]string{"disable-cron": "0 20 * * *", "enable-cron": "10 12 * * *", "warm-up": "15m"},
			change: func(_ *Pool, m *Machine, _ *clusterState) {
				m.Claim.Annotations = map[string]string{v1alpha1.WarmUntilAnnotation: "2027-03-01T12:25:00Z"}
			},
			want: []string{"is held", "a warm-up keeps it from consolidation until Mon 2027-03-01 12:25"},
		},
		"a cooldown and a budget": {
			change: func(p *Pool, _ *Machine, _ *clusterState) { slowed(p) }, want: []string{"allows 0 nodes", "cooling down until Mon 2027-03-01 13:00"},
		},
		"a decommission minds only the cooldown": {
			annotations: map[string]string{"decommission": "true"},
			change:      func(p *Pool, _ *Machine, _ *clusterState) { slowed(p) }, want: []string{"cooling down"},
		},
		"a disable minds neither": {
			annotations: map[string]string{"override": "disabled"}, change: func(p *Pool, _ *Machine, _ *clusterState) { slowed(p) },
		},
		"a static pool, and no controller": {
			change: func(p *Pool, _ *Machine, s *clusterState) { p.Spec.Replicas, s.down = new(int64(3)), "kube-system" },
			want:   []string{"controller is not running", "keeps 3 replicas"},
		},
		"what the run knows": {
			change: func(_ *Pool, m *Machine, s *clusterState) {
				m.Claim.Labels[v1alpha1.RetirementLabel] = "run"
				s.Runs = []*v1alpha1.NodeRetirement{{ObjectMeta: metav1.ObjectMeta{Name: "run"}, Status: v1alpha1.NodeRetirementStatus{Nodes: []v1alpha1.NodeDetail{
					{Node: "other", Blockers: []v1alpha1.Blocker{{Kind: v1alpha1.BlockerLimit, Message: "not this node's"}}},
					{Node: "node", Blockers: []v1alpha1.Blocker{{Kind: v1alpha1.BlockerNoRoom, Message: "fits nowhere"}}},
				}}}}
			},
			want: []string{"fits nowhere"},
		},
		"a halt comes before the budget": {
			change: func(p *Pool, m *Machine, s *clusterState) {
				p.Spec.Disruption.Budgets, m.Claim.Labels[v1alpha1.RetirementLabel] = []karpv1.Budget{{Nodes: "0"}}, "run"
				s.Runs = []*v1alpha1.NodeRetirement{{ObjectMeta: metav1.ObjectMeta{Name: "run"}, Status: v1alpha1.NodeRetirementStatus{
					Health:     &v1alpha1.RunHealth{HaltedAt: new(metav1.NewTime(now))},
					Conditions: []metav1.Condition{{Type: v1alpha1.ConditionHealthy, Message: "halted: pod shop/web"}},
					Nodes:      []v1alpha1.NodeDetail{{Node: "node", Blockers: []v1alpha1.Blocker{{Kind: v1alpha1.BlockerRun, Message: "halted: pod shop/web"}}}},
				}}}
			},
			want: []string{"halted: pod shop/web", "allows 0 nodes"},
		},
		"a volume on the node's own disk": {
			change: func(_ *Pool, _ *Machine, s *clusterState) {
				s.Volumes = []*corev1.PersistentVolume{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeSpec{
					ClaimRef: &corev1.ObjectReference{}, NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
						MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{"node"}}},
					}}}},
				}}}
			},
			want: []string{"PersistentVolume data"},
		},
		"two pauses": {
			change: func(_ *Pool, _ *Machine, s *clusterState) {
				s.Pauses = pausesOf(map[string]v1alpha1.DisruptionPauseSpec{
					"long": {Reason: "sale"}, "short": {Until: "2027-03-01T13:00:00Z"}, "over": {Until: "2027-03-01T11:00:00Z"}, "other": {NodePools: []string{"prod"}},
				})
			},
			want: []string{`DisruptionPause long until it is deleted: "sale"`}, release: "unpause long short`",
		},
		"the window of a rollout": {
			annotations: map[string]string{"rollout": "true", "drift-window": "TUE 09:00-16:00"}, change: drifted,
			want: []string{"opens Tue 2027-03-02 09:00"}, release: "drift-window",
		},
		"the window of Karpenter's drift": {
			annotations: map[string]string{"drift-window": "TUE 09:00-16:00"}, change: drifted,
			want: []string{"drift-window is closed until Tue 2027-03-02 09:00"}, release: "drift-window",
		},
		"the window of consolidation": {
			annotations: map[string]string{"consolidation-window": "TUE 09:00-16:00"},
			change:      func(_ *Pool, m *Machine, _ *clusterState) { m.Pods = []*corev1.Pod{{}} },
			want:        []string{"consolidation-window is closed"}, release: "consolidation-window",
		},
		"a node that an optimization has filled": {
			change: func(_ *Pool, m *Machine, s *clusterState) {
				m.Pods, s.Runs = []*corev1.Pod{{}}, []*v1alpha1.NodeRetirement{{Status: v1alpha1.NodeRetirementStatus{
					Phase: v1alpha1.RetirementSucceeded, FinishedAt: new(metav1.NewTime(now)), Launched: []string{m.Claim.Name}, Optimization: &v1alpha1.Optimization{},
				}}}
			},
			want: []string{"an optimization has moved pods to it"},
		},
		"a pool that is being optimized, after a consolidation that failed": {
			change: func(p *Pool, m *Machine, s *clusterState) {
				failed := &v1alpha1.NodeRetirement{ObjectMeta: metav1.ObjectMeta{Name: "failed", Labels: map[string]string{v1alpha1.ConsolidationLabel: "single"}}}
				failed.Spec.Scope.NodeNames, failed.Status.Phase = []string{m.Claim.Name}, v1alpha1.RetirementCancelled
				m.Pods, s.Runs = []*corev1.Pod{{}}, []*v1alpha1.NodeRetirement{failed, {ObjectMeta: metav1.ObjectMeta{Name: "cheaper"}, Status: v1alpha1.NodeRetirementStatus{
					Optimization: &v1alpha1.Optimization{}, Health: &v1alpha1.RunHealth{NodePools: []string{p.Name}},
				}}}
			},
			want: []string{"run failed could not consolidate it", "until run cheaper ends"}, release: "kubectl delete noderetirement failed",
		},
		"the window of an optimization": {
			annotations: map[string]string{"consolidation-window": "TUE 09:00-16:00"}, change: optimizing,
			want: []string{"outside the consolidation-window"}, release: "the consolidation-window does not block",
		},
		"the budget of an optimization": {
			change: func(p *Pool, m *Machine, s *clusterState) {
				optimizing(p, m, s)
				p.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: "1"}, {Nodes: "0", Reasons: []karpv1.DisruptionReason{karpv1.DisruptionReasonUnderutilized}}}
			},
			want: []string{"allows 0 nodes"}, release: "raise spec.disruption.budgets[1]",
		},
		"no window holds an empty node": {annotations: map[string]string{"consolidation-window": "TUE 09:00-16:00"}},
		"an approval": {
			annotations: map[string]string{"rollout": "true"},
			change:      selected(v1alpha1.NodeRetirementStatus{Canary: &v1alpha1.RunCanary{Phase: v1alpha1.CanaryAwaitingApproval}}),
			want:        []string{"awaits approval"}, release: "continue run`",
		},
		"a soak": {
			annotations: map[string]string{"rollout": "true", "soak": "1h"},
			change:      selected(v1alpha1.NodeRetirementStatus{Health: &v1alpha1.RunHealth{Soak: &v1alpha1.BatchSoak{HealthySince: new(metav1.NewTime(now))}}}),
			want:        []string{"soaking the last batch until"}, release: "pass its soak",
		},
		"a missing hook": {
			annotations: map[string]string{"rollout": "true", "check-hook": "errors"},
			change: selected(v1alpha1.NodeRetirementStatus{Nodes: []v1alpha1.NodeDetail{
				{Node: "node", State: v1alpha1.NodeBlocked, Blockers: []v1alpha1.Blocker{{Kind: v1alpha1.BlockerRun, Message: "create the hook"}}},
			}}),
			want: []string{"create the hook"}, release: "correct what the message names",
		},
		"a drain": {
			change: func(p *Pool, m *Machine, s *clusterState) {
				slowed(p)
				m.Claim.DeletionTimestamp, m.Claim.Finalizers = new(metav1.NewTime(now)), []string{karpv1.TerminationFinalizer, "example.com/keep"}
				m.Pods = []*corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}}
				s.Attachments = []*storagev1.VolumeAttachment{{Spec: storagev1.VolumeAttachmentSpec{NodeName: "node"}}, {}}
			},
			want: []string{"1 pod left: shop/db", "still attached", "example.com/keep"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			pool := poolWith(c.annotations)
			pool.UID = "uid"
			pool.Spec.Disruption.ConsolidateAfter = karpv1.MustParseNillableDuration("0s")
			m := &Machine{
				Claim: &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "dev-abcde", Labels: map[string]string{karpv1.NodePoolLabelKey: "dev"}}},
				Node:  &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}, Spec: corev1.NodeSpec{ProviderID: "id"}},
			}
			m.Claim.OwnerReferences = ownedByDev
			m.Claim.Status.ProviderID, m.Node.Status.Conditions = "id", []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
			m.Claim.StatusConditions().SetTrue(karpv1.ConditionTypeInitialized)
			m.Claim.StatusConditions().SetTrue(karpv1.ConditionTypeConsolidatable)
			s := clusterState{Snapshot: plan.Snapshot{Now: now, APINow: now}}
			if c.change != nil {
				c.change(&pool, m, &s)
			}
			s.setPools([]Pool{pool})
			s.add([]*Machine{m})
			g, got := NewWithT(t), s.obstacles(m, plan.Explain(s.Snapshot, []string{m.Claim.Name})[m.Claim.Name])
			g.Expect(got).To(HaveExactElements(lo.Map(c.want, func(part string, _ int) any {
				return And(HaveField("Message", ContainSubstring(part)), HaveField("Release", Not(BeEmpty())))
			})...))
			g.Expect(lo.FirstOrEmpty(got).Release).To(ContainSubstring(c.release))
		})
	}
}

func TestAnAttachmentThatTheRunNamesIsNotNamedAgain(t *testing.T) {
	n := nodeState{Machine: &Machine{Node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}}}}
	n.Attachments = []*storagev1.VolumeAttachment{{ObjectMeta: metav1.ObjectMeta{Name: "csi-1"}, Spec: storagev1.VolumeAttachmentSpec{NodeName: "node"}}}
	b := blockers{{Blocker: v1alpha1.Blocker{Message: "VolumeAttachment csi-1 still holds volume data"}}}
	n.addDrain(&b)
	NewWithT(t).Expect(b).To(HaveLen(1))
}
