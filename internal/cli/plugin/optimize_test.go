package plugin

import (
	"context"
	"fmt"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/ebbtide-k8s/ebbtide/internal/cli/plugin/mcpserver"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

// answerOptimization finds nothing in the pool spot, and elsewhere a plan of which a real run saves a little less.
func answerOptimization(run *v1alpha1.NodeRetirement) {
	row := func(instanceType string, now int32, price string, proposed int32, proposedPrice string) v1alpha1.FleetRow {
		return v1alpha1.FleetRow{
			InstanceType: instanceType, CapacityType: "on-demand",
			Now: v1alpha1.FleetShare{Nodes: now, Price: price}, Proposed: v1alpha1.FleetShare{Nodes: proposed, Price: proposedPrice},
		}
	}
	found := &v1alpha1.Optimization{Now: "0.2016", Proposed: "0.2016", LowerBound: "0.1930", InstanceTypes: []v1alpha1.FleetRow{row("m7i.large", 2, "0.2016", 2, "0.2016")}}
	run.Status = v1alpha1.NodeRetirementStatus{Phase: v1alpha1.RetirementSucceeded, Optimization: found}
	if run.Spec.Scope.NodePoolName == "spot" {
		found.Result = found.Now
		return
	}
	found.Now, found.Proposed, found.LowerBound = "1.4112", "1.0164", "0.9871"
	found.InstanceTypes = append([]v1alpha1.FleetRow{
		row("m7i.4xlarge", 1, "0.8064", 0, "0"), row("c7i.2xlarge", 0, "0", 2, "0.7140"), row("m7i.2xlarge", 1, "0.4032", 0, "0"),
	}, row("m7i.large", 2, "0.2016", 3, "0.3024"))
	status := &run.Status
	status.Victims, status.Counts = []string{"batch-ccccc", "batch-ddddd"}, v1alpha1.RetirementCounts{Selected: 2, LeftOut: 1}
	status.LeftOut = []v1alpha1.LeftOutNode{{Name: prodNode, Reason: "pod shop/ledger-a has karpenter.sh/do-not-disrupt"}}
	if !run.Spec.DryRun {
		found.Result, status.Counts.Gone, status.Message = "1.1172", 2, "2 of 2 nodes gone"
		return
	}
	status.Plan = &v1alpha1.Plan{
		Nodes: 2, Pods: 22, BatchCount: 2, Interrupted: []string{"Deployment/shop/api"}, Notes: []string{"Steering is off"},
		Batches: []v1alpha1.PlannedBatch{{Nodes: []string{batchNode}, Pods: 2, Launches: 1, Saving: "0.3024"}, {Nodes: []string{spotNode}, Pods: 20, Launches: 2, Saving: "0.0924"}},
		Replacements: []v1alpha1.PlannedNodes{
			{NodePool: "batch", InstanceType: "m7i.large", CapacityType: "on-demand", Count: 1}, {NodePool: "batch", InstanceType: "c7i.2xlarge", CapacityType: "on-demand", Count: 2},
		},
		Moves: append([]v1alpha1.PlannedMove{{Pod: "shop/api-7d9f-x2k4q", From: batchNode, To: "new m7i.large #1"}, {Pod: "shop/cart-7d9f-b8m2z", From: batchNode, To: prodNode}},
			lo.Times(20, func(i int) v1alpha1.PlannedMove {
				return v1alpha1.PlannedMove{Pod: fmt.Sprint("shop/worker-", i), From: spotNode, To: fmt.Sprint("new c7i.2xlarge #", 2+i/10)}
			})...),
	}
}

// requested lists the runs that the plugin has created and left.
func requested(t *testing.T, kube client.Client) []v1alpha1.NodeRetirement {
	var list v1alpha1.NodeRetirementList
	lo.Must0(kube.List(t.Context(), &list, client.HasLabels{v1alpha1.RequestLabel}))
	return list.Items
}

func TestOptimizeStartsOneRunOverItsPools(t *testing.T) {
	isolate(t)
	const fixed = "{optimize: true, mode: Replace, unmanagedNodes: Ignore, "
	for args, want := range map[string]string{
		"":                         "scope: {nodeSelectorTerms: [{matchExpressions: [{key: karpenter.sh/nodepool, operator: Exists}]}]}}",
		"prod nodepool/batch prod": "scope: {nodeSelectorTerms: [{matchExpressions: [{key: karpenter.sh/nodepool, operator: In, values: [batch, prod]}]}]}}",
		"prod --min-savings-percent 5 --max-nodes 3 --batch-size 2 --surge --canary-approval --soak 10m --check-hook errors --ignore-pause": `scope: {nodePoolName: prod},
  minSavingsPercent: 5, nodeConstraints: {maxNodes: 3}, batchSize: 2, surge: true, canary: 1, canaryApproval: true, soak: 10m0s, hooks: {check: errors}, ignorePause: true}`,
	} {
		g, kube := NewWithT(t), newFixture().client(answerPlans)
		for _, says := range []string{"Started run cheaper", "Run cheaper was already started"} {
			_, out := said(t, kube, "optimize --yes --name cheaper "+args)
			g.Expect(out).To(ContainSubstring(says))
		}
		runs := requested(t, kube)
		g.Expect(runs).To(HaveLen(1))
		g.Expect(yaml.Marshal(runs[0].Spec)).To(MatchYAML(fixed + want))
	}
}

func TestWhenOptimizeStartsNoRun(t *testing.T) {
	isolate(t)
	olderController := interceptor.Funcs{Create: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
		if run, ok := obj.(*v1alpha1.NodeRetirement); ok {
			run.Spec.Optimize = false
		}
		return answerPlans.Create(ctx, c, obj, opts...)
	}}
	for args, c := range map[string]struct {
		controller interceptor.Funcs
		code       int
		says       string
	}{
		"spot --yes --wait":    {answerPlans, 0, "No run was started."},
		"--dry-run -o json":    {answerPlans, 0, `"lowerBound": "0.9871"`},
		"prod":                 {answerPlans, exitFailure, "pass --yes"},
		"prod bach --yes":      {answerPlans, exitFailure, "did you mean batch?"},
		"nodepool/ --yes":      {answerPlans, exitFailure, `no NodePool is named ""`},
		"--batch-size= --yes":  {answerPlans, exitFailure, "--batch-size is empty"},
		"--max-nodes 0 --yes":  {answerPlans, exitFailure, "give 1 or more"},
		"--force-drain --yes":  {answerPlans, exitFailure, "unknown flag"},
		"--output json --yes":  {answerPlans, exitFailure, "needs --dry-run"},
		"--yes --max-nodes 10": {olderController, exitFailure, "too old to optimize"},
	} {
		g, kube := NewWithT(t), newFixture().client(c.controller)
		code, out := said(t, kube, "optimize "+args)
		g.Expect(code).To(Equal(c.code), out)
		g.Expect(out).To(ContainSubstring(c.says))
		g.Expect(requested(t, kube)).To(BeEmpty(), args)
	}
}

func TestWhatARunSaved(t *testing.T) {
	for result, want := range map[string]string{
		"":    "plans to save $0.5000 an hour, or $365.00 a month",
		"1.9": "saved $0.1000 an hour, or $73.00 a month; its plan was to save $365.00 a month",
		"2":   "saved $0.0000 an hour, or $0.00 a month; its plan was to save $365.00 a month",
		"2.1": "added $0.1000 an hour, or $73.00 a month; its plan was to save $365.00 a month",
	} {
		NewWithT(t).Expect(savingOf(&v1alpha1.Optimization{Now: "2", Proposed: "1.5", Result: result})).To(Equal(want))
	}
}

func TestMCPGivesAStoredPlanAndTheResultOfARun(t *testing.T) {
	isolate(t)
	g, kube := NewWithT(t), newFixture().client(answerPlans)
	said(t, kube, "optimize --dry-run --name a-plan")
	said(t, kube, "optimize --yes --name b-run")
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	lo.Must(mcpserver.New(&report.Reader{Client: kube, Clock: clocktesting.NewFakeClock(mondayNoon)}, "").Connect(t.Context(), serverEnd, nil))
	session := lo.Must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), clientEnd, nil))
	defer session.Close()
	reply := lo.Must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "list_optimizations", Arguments: map[string]any{}}))
	g.Expect(reply.StructuredContent).To(HaveKeyWithValue("items", HaveExactElements(
		And(HaveKeyWithValue("plannedSaving", HaveKeyWithValue("monthly", BeEquivalentTo("288.2"))), HaveKeyWithValue("plan", HaveKey("moves")), Not(HaveKey("saved"))),
		HaveKeyWithValue("saved", HaveKeyWithValue("hourly", BeEquivalentTo("0.294"))),
	)))
}
