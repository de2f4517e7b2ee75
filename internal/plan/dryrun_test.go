package plan_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func TestADryRunForetellsTheRun(t *testing.T) {
	for name, c := range map[string]struct {
		pool []func(*karpv1.NodePool)
		spec func(*v1alpha1.NodeRetirementSpec)
		late bool
	}{
		"a dynamic pool":            {spec: timeout("")},
		"a static pool":             {pool: []func(*karpv1.NodePool){static(5)}, spec: timeout("")},
		"a cooldown and surge":      {pool: []func(*karpv1.NodePool){annotated("disruption-cooldown", "10m")}, spec: withSurge},
		"a grace period":            {pool: []func(*karpv1.NodePool){gracePeriod(time.Minute)}, spec: timeout("")},
		"one that is short of time": {spec: timeout(""), late: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 5, append(c.pool, budgeted("2"))...)
			s.budget(s.deploy("web", 15), 1)
			s.protect(s.nodes[0], true)
			s.supposed.late = c.late
			preview := s.dryRun(specOf("prod", c.spec), nil)
			s.Expect(preview.Message).To(HavePrefix("dry run: 4 of 5 nodes would leave, 2 at a time at most; 12 pods would move; hourly cost $5.0000 to about $2.0000"))
			s.Expect(preview.Counts).To(Equal(v1alpha1.RetirementCounts{Selected: 5, Waiting: 4, Blocked: 1}))

			run, batches := s.retire("prod", c.spec), [][]string{}
			s.until("all that can go has", func() bool {
				if batch := s.status(run).Batch; batch != nil && !slices.Equal(lo.LastOrEmpty(batches), batch.NodeClaims) {
					batches = append(batches, batch.NodeClaims)
				}
				return s.status(run).Phase == v1alpha1.RetirementBlocked
			})
			s.Expect(preview.Plan.Batches).To(HaveExactElements(lo.Map(batches, func(nodes []string, _ int) any { return HaveField("Nodes", ConsistOf(nodes)) })...))
			s.Expect(preview.Plan.Replacements).To(ConsistOf(HaveField("Count", BeEquivalentTo(len(s.status(run).Launched)))))
			s.Expect(preview.Nodes[0]).To(Equal(s.status(run).Nodes[0]))
		})
	}
}

func TestADryRunSaysWhatBecomesOfEachPod(t *testing.T) {
	s := newScene(t, 2)
	s.budget(s.deploy("frozen", 1), 0)
	s.deploy("single", 1, tolerant)
	s.Pods.Put(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "bare", UID: "bare-uid"}, Spec: corev1.PodSpec{NodeName: s.nodes[0]}})
	preview := s.dryRun(specOf("prod", withSurge), nil).Plan
	s.Expect(preview.NotRecreated).To(ConsistOf("shop/bare"))
	s.Expect(preview.Interrupted).To(ConsistOf("Deployment/shop/single"))
	s.Expect(preview.Notes).To(ConsistOf(containing("shop/frozen", "surge moves")))
}

func TestADryRunOfADisableSparesWhatABudgetNeeds(t *testing.T) {
	s := newScene(t, 3)
	s.budget(s.deploy("web", 3), 2)
	s.editPool("prod", annotated("override", "held"))
	preview := s.dryRun(pools.RunSpec("prod", s.Facts.Pools["prod"].Policy, v1alpha1.OriginDisable),
		map[string]string{v1alpha1.OriginLabel: string(v1alpha1.OriginDisable), v1alpha1.NodePoolUIDLabel: "prod"})
	s.Expect([]int32{preview.Plan.Nodes, preview.Plan.Homeless, preview.Counts.Blocked}).To(Equal([]int32{2, 2, 1}))
}

func TestADryRunSaysWhatLimitsItsBatches(t *testing.T) {
	everyNode := func(spec *v1alpha1.NodeRetirementSpec) { spec.BatchSize = new(intstr.FromString("100%")) }
	for note, pool := range map[string][]func(*karpv1.NodePool){
		"loses 1 node at a time, although the batch size is 3: its spec.disruption.budgets allow 1": nil,
		"loses 2 nodes at a time, although the batch size is 3: its limits.nodes":                   {budgeted("3"), static(3), limited(5)},
		"": {budgeted("3")},
	} {
		s := newScene(t, 3, pool...)
		s.deploy("web", 3)
		preview := s.dryRun(specOf("prod", everyNode), nil)
		s.Expect(preview.Plan.Notes).To(lo.Ternary(note == "", BeEmpty(), ConsistOf(ContainSubstring(note))))
		s.Expect(preview.Message).To(ContainSubstring(fmt.Sprintf(" %d at a time", len(preview.Plan.Batches[0].Nodes))))
	}
}

func TestADryRunExplainsItsCost(t *testing.T) {
	s := newScene(t, 2)
	s.deploy("web", 6)
	s.addPool("large", "1")
	s.tooDear = true
	s.Expect(s.dryRun(specOf("prod"), nil).Plan.Notes).To(ConsistOf(
		containing("cost 2.0 times as much, with 2 x small (on-demand)", "move to NodePool large", "the pods fit is small")))

	thrifty := s.dryRun(specOf("prod", func(spec *v1alpha1.NodeRetirementSpec) { spec.MinSavingsPercent = 10 }), nil)
	s.Expect(thrifty.Counts).To(Equal(v1alpha1.RetirementCounts{Selected: 2, Skipped: 2}))
	s.Expect(thrifty.Nodes).To(HaveEach(And(HaveField("State", v1alpha1.NodeSkipped), HaveField("Blockers", ConsistOf(HaveField("Message", ContainSubstring("$1.0000 an hour")))))))
}

func TestADryRunThatIsStoppedPlaysNoBatch(t *testing.T) {
	s := newScene(t, 2)
	s.deploy("web", 2)
	s.Expect(s.dryRun(specOf("prod"), nil).Plan.BatchCount).To(BeEquivalentTo(2))
	s.supposed.stopped = true
	s.Expect(s.dryRun(specOf("prod"), nil).Plan.BatchCount).To(BeZero())
}

func TestADryRunWithNoAnswer(t *testing.T) {
	s := newScene(t, 2, budgeted("2"))
	s.deploy("web", 2)
	s.unsynced = true
	s.Expect(s.dryRun(specOf("prod"), nil).Phase).To(Equal(v1alpha1.RetirementPending))
	s.unsynced, s.maxSimulated = false, 1
	for _, mode := range []v1alpha1.Mode{v1alpha1.ModeReplace, v1alpha1.ModeRemove} {
		failed := s.dryRun(specOf("prod", func(spec *v1alpha1.NodeRetirementSpec) { spec.Mode = mode }), nil)
		s.Expect(string(failed.Phase) + ": " + failed.Message).To(containing("Failed: ", "preview fewer nodes"))
	}
}
