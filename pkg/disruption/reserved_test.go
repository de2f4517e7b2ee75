package disruption

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

func optimizing(pools ...string) *v1alpha1.NodeRetirement {
	return &v1alpha1.NodeRetirement{ObjectMeta: metav1.ObjectMeta{Name: "optimize"}, Status: v1alpha1.NodeRetirementStatus{
		Phase: v1alpha1.RetirementLaunching, Health: &v1alpha1.RunHealth{NodePools: pools}, Optimization: &v1alpha1.Optimization{},
	}}
}

func TestWhatKeepsABusyNodeFromConsolidationAlone(t *testing.T) {
	type run = v1alpha1.NodeRetirement
	now := time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC)
	optimized := func(phase v1alpha1.RetirementPhase, ago time.Duration, receiver string) *run {
		r := optimizing("blue")
		r.Status.Phase, r.Status.FinishedAt, r.Status.Optimization.Receivers = phase, new(metav1.NewTime(now.Add(-ago))), []string{receiver}
		return r
	}
	consolidation := func(phase v1alpha1.RetirementPhase, pools, claim string) *run {
		r := &run{Spec: v1alpha1.NodeRetirementSpec{Scope: v1alpha1.Scope{NodeNames: []string{claim}}}}
		r.Labels, r.Annotations = map[string]string{v1alpha1.ConsolidationLabel: "single"}, map[string]string{v1alpha1.NodePoolsAnnotation: pools}
		r.Status.Phase = phase
		return r
	}
	dry := optimizing("blue")
	dry.Spec.DryRun = true
	halted := &run{Status: v1alpha1.NodeRetirementStatus{Health: &v1alpha1.RunHealth{NodePools: []string{"blue"}, HaltedAt: new(metav1.NewTime(now))}}}
	for name, c := range map[string]struct {
		run    *run
		policy settings.Policy
		kept   bool
	}{
		"an optimization of its pool":      {run: optimizing("green", "blue"), kept: true},
		"one of another pool":              {run: optimizing("green")},
		"a dry one":                        {run: dry},
		"one that filled it":               {run: optimized(v1alpha1.RetirementSucceeded, 59*time.Minute, "node"), kept: true},
		"an hour later":                    {run: optimized(v1alpha1.RetirementSucceeded, time.Hour, "node")},
		"one that filled another":          {run: optimized(v1alpha1.RetirementSucceeded, 0, "other")},
		"one that was cancelled":           {run: optimized(v1alpha1.RetirementCancelled, 0, "node")},
		"a new consolidation in its pool":  {run: consolidation("", "green,blue", "other"), kept: true},
		"one elsewhere":                    {run: consolidation("", "green", "other")},
		"one that failed to remove it":     {run: consolidation(v1alpha1.RetirementIncomplete, "blue", "node"), kept: true},
		"one that failed to remove others": {run: consolidation(v1alpha1.RetirementCancelled, "blue", "other")},
		"an invalid surge-consolidation":   {run: &run{}, policy: settings.Policy{BadSurgeConsolidation: true}, kept: true},
		"a halt, which would stop its run": {run: halted, policy: settings.Policy{SurgeConsolidation: true}, kept: true},
		"a halt, with no run to stop":      {run: halted},
	} {
		pool, claim := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "blue"}}, &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "node"}}
		keptFrom := lo.Filter(methodOrder, func(reason v1alpha1.BatchReason, _ int) bool {
			r := newBlockers(now, reason, nil, runs{"run": c.run})
			return r.blockPool(pool, &c.policy) || r.blockNode(claim, nil, false, &c.policy)
		})
		NewWithT(t).Expect(keptFrom).To(ConsistOf(lo.Ternary(c.kept, []v1alpha1.BatchReason{v1alpha1.ReasonUnderutilized}, nil)), name)
	}
}
