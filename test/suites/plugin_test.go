package suites

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
	"github.com/ebbtide-k8s/ebbtide/test/environment"
	"github.com/ebbtide-k8s/ebbtide/test/rig"
)

func pluginCommand(args ...string) *exec.Cmd {
	GinkgoHelper()
	binary, err := environment.Binary("kubectl-ebbtide")
	Expect(err).NotTo(HaveOccurred())
	cmd := exec.Command(binary, args...)
	cmd.Env = []string{"KUBECONFIG=" + cluster.Kubeconfig, "HOME=" + GinkgoT().TempDir()}
	return cmd
}

// pluginExits runs the plugin with no terminal, and returns all that it printed, as one line of words.
func pluginExits(code int, args ...string) string {
	GinkgoHelper()
	cmd := pluginCommand(args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	GinkgoWriter.Printf("$ kubectl ebbtide %s\n%s%s", strings.Join(args, " "), &stdout, &stderr)
	Expect(cmd.ProcessState.ExitCode()).To(Equal(code), "%v: %s", err, &stderr)
	if !lo.Contains(args, "-o") {
		for line := range strings.Lines(stdout.String()) {
			Expect(len(line)).To(BeNumerically("<=", 101), line)
		}
	}
	// The outcome comes last. Whether a wait was long enough to be mentioned on stderr is chance.
	printed := lo.Ternary(code == 0, stderr.String()+stdout.String(), stdout.String()+stderr.String())
	return strings.Join(strings.Fields(printed), " ")
}

func plugin(args ...string) string {
	GinkgoHelper()
	return pluginExits(0, args...)
}

func pluginJSON[T any](args ...string) (value T) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(plugin(append(args, "-o", "json")...)), &value)).To(Succeed())
	return value
}

// withLeaderElection also removes the Lease afterwards, since a stale one says that the controller is down.
func withLeaderElection() {
	controller.env["DISABLE_LEADER_ELECTION"] = "false"
	DeferCleanup(func() {
		controller.kill()
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: report.DefaultLease}}
		Expect(client.IgnoreNotFound(kube.Delete(ctx, lease))).To(Succeed())
	})
}

func allRuns() []v1alpha1.NodeRetirement {
	GinkgoHelper()
	var list v1alpha1.NodeRetirementList
	Expect(kube.List(ctx, &list)).To(Succeed())
	return list.Items
}

var _ = Describe("The kubectl plugin", func() {
	It("steers a pool, and removes nodes only with consent", func() {
		controller.start()
		fill(nodePool("dev"), 2)
		Expect(pluginExits(1, "hold", "deb")).To(Equal(`error: no NodePool is named "deb"; did you mean dev?`))
		Expect(plugin("hold", "dev", "--for", "2h", "--wait")).To(containing("is now held (by override until", "Held"))
		Expect(plugin("resume", "dev")).To(ContainSubstring("is now on"))
		Expect(plugin("resume", "dev", "--wait")).To(ContainSubstring("is already on"))

		Expect(pluginExits(1, "disable", "dev")).To(containing("2 of 2 selected nodes would leave", "pass --yes"))
		Expect(reread(nodePool("dev")).Annotations).NotTo(HaveKey(v1alpha1.OverrideAnnotation))
		Expect(allRuns()).To(BeEmpty())

		By("asking too when a resume lets the schedule turn the pool off")
		today := time.Now().UTC()
		plugin("enable", "dev")
		Expect(plugin("history", "dev")).To(containing("dev override=enabled", "kubectl-ebbtide ("))
		updatePool("dev", annotated(v1alpha1.DisabledDatesAnnotation, today.Format(time.DateOnly)+".."+today.AddDate(0, 0, 2).Format(time.DateOnly)))
		Expect(pluginExits(1, "resume", "dev")).To(ContainSubstring("pass --yes"))
		Expect(seen.taken("dev")).To(BeEmpty())
		Expect(plugin("resume", "dev", "--yes", "--wait")).To(HaveSuffix("Disabled"))
		Expect(claimsOf("dev")).To(BeEmpty())
		Expect(plugin("history", "dev")).To(containing("dev Hold Succeeded", "dev Disable Succeeded 2/2", "dev-disable-"))
		Expect(plugin("schedule", "dev")).To(containing("dev: off (disabled date)", "00:00 UTC on"))
	})

	It("disables a pool while other dry runs wait for their turn", func() {
		controller.setRig(func(r *rig.Rig) { r.PauseSimulations = true })
		controller.start()
		fill(nodePool("prod"), 1)
		emptyNodes(nodePool("dev"), 1)
		spec := ofPool("prod")
		spec.DryRun = true
		create(retirement("first", spec), retirement("second", spec), retirement("third", spec))
		Eventually(controller.log).Should(ContainElement(HaveField("Message", rig.Pausing)))

		Expect(plugin("disable", "dev", "--yes", "--wait")).To(And(ContainSubstring("1 of 1 selected node would leave"), HaveSuffix("Disabled")))
		Expect(statusOf("third").Phase.Finished()).To(BeFalse())
		controller.setRig(func(r *rig.Rig) { r.PauseSimulations = false })
		eventuallyRun("third", v1alpha1.RetirementSucceeded)
	})

	It("says what holds a decommission, and sees the controller come and go", func() {
		withLeaderElection()
		controller.start()
		claims := fill(nodePool("old"), 2)
		create(nodePool("new"), nodePool("typo", annotated(v1alpha1.BatchSizeAnnotation, "lots\x1b[2J")))
		keeper := pin("keeper", claims[0], doNotDisrupt())
		eventuallySays("typo", "batch-size")
		Expect(pluginJSON[report.Victims]("victims", "old").Nodes).To(HaveExactElements(
			HaveField("NodeClaim", claims[1].Name), HaveField("Reason", ContainSubstring("protected, so last: pod default/keeper"))))

		Expect(pluginExits(5, "decommission", "old", "--yes", "--timeout", "2s")).To(containing("1 of 2 selected nodes would leave", "Blocked: "+nodeOf(claims[0])))
		eventuallySays("old", "default/keeper")
		Expect(plugin("status")).To(And(
			containing("Controller: Alive", "old Decommissioning", "old-decommission-", "typo: invalid setting: ebbtide.dev/batch-size"), Not(ContainSubstring("\x1b"))))
		Expect(plugin("explain", claims[0].Name)).To(containing("pod default/keeper has karpenter.sh/do-not-disrupt", "To release it: remove the annotation"))
		Expect(pluginExits(1, "cancel", stateOf("old").Retirement)).To(ContainSubstring("decommission old --cancel"))
		Expect(plugin("decommission", "old", "--cancel", "--wait")).To(HaveSuffix("Enabled"))
		Expect(exists(keeper)).To(BeTrue())
		Eventually(allRuns).Should(HaveEach(HaveField("Status.Phase", v1alpha1.RetirementCancelled)))

		plugin("retire", claims[0].Name, "--mode", "Remove", "--name", "left-behind", "--yes")
		eventuallyRun("left-behind", v1alpha1.RetirementBlocked)
		controller.kill()
		Eventually(func() report.Liveness {
			return pluginJSON[report.Status]("status").Controller.State
		}).WithPolling(3 * time.Second).Should(Equal(report.Down))
		Expect(pluginExits(1, "retire", "--pool", "old", "--yes")).To(ContainSubstring("the controller is not running"))
		Expect(pluginExits(1, "cleanup")).To(containing(claims[0].Name, "pass --yes"))
		Expect(reread(claims[0]).Labels).To(HaveKey(v1alpha1.RetirementLabel))
		plugin("cleanup", "--yes")
		Expect(reread(claims[0]).Labels).NotTo(HaveKey(v1alpha1.RetirementLabel))
	})

	It("plans, starts once, cancels and exits by the outcome", func() {
		controller.start()
		claims := fill(nodePool("dev"), 2)
		free, kept := nodeOf(claims[0]), nodeOf(claims[1])
		pin("keeper", claims[1], doNotDisrupt())
		Expect(plugin("retire", "--pool", "dev", "--dry-run")).To(containing("1 of 2 selected nodes would leave", "Likely to launch: 1 x "+defaultInstanceType, "Hourly price"))
		Expect(pluginExits(1, "retire", "no-such-node", "--yes")).To(containing("no Node or NodeClaim has this name", "nothing was changed"))
		Expect(pluginExits(1, "retire", "--pool", "dev", "-l", "", "--yes")).To(ContainSubstring("--selector is empty"))
		Expect(pluginExits(1, "retire", free)).To(ContainSubstring("pass --yes"))
		Expect(allRuns()).To(BeEmpty())

		plugin("retire", kept, "--yes")
		Expect(plugin("retire", "node/"+kept, "--yes")).To(ContainSubstring("already started"))
		Expect(allRuns()).To(HaveLen(1))
		Expect(plugin("cancel", allRuns()[0].Name, "--wait")).To(ContainSubstring("Cancelled"))
		Expect(plugin("cancel", allRuns()[0].Name)).To(ContainSubstring("already ended"))

		Expect(pluginExits(2, "retire", "--pool", "dev", "--drain-timeout", "1s", "--yes", "--wait")).To(containing("default/keeper", "ended Incomplete"))
		Expect(seen.taken("dev")).To(ConsistOf(claims[0].Name))
	})

	It("drains the nodes of a node group, and no others", func() {
		controller.start()
		member, other := unmanagedNode("member", "2"), unmanagedNode("other", "100m")
		member.Labels[pools.AKSGroupLabel], other.Labels[pools.AKSGroupLabel] = "legacy", "system"
		create(member, other, deployment("web", 1))
		eventuallyReady("web", 1)
		create(nodePool("dev"))
		eventuallyUsable("dev")
		Expect(plugin("explain", "member")).To(containing("node group legacy", "Karpenter does not own this node"))
		Expect(plugin("retire", "--node-group", "legacy", "--yes", "--wait")).To(containing("1 of 1 selected node", "left cordoned and empty", "Succeeded"))
		Expect(cordonedNodes()).To(ConsistOf("member"))
		eventuallyReady("web", 1)
		Expect(podsOf("web")).To(HaveEach(HaveField("Spec.NodeName", Not(Equal("member")))))
	})

	It("shrinks a static pool by exactly the named nodes, across an interruption", func() {
		controller.start()
		create(nodePool("fixed", withReplicas(4), overridden("enabled"), annotated(v1alpha1.VictimOrderAnnotation, "name_asc")))
		claims := eventuallyNodes("fixed", 4)
		Eventually(stateOf).WithArguments("fixed").Should(HaveField("Nodes", int32(4)))
		cordon(nodeOf(claims[0])) // Scale-in would take this one first.
		pin("keeper", claims[1], doNotDisrupt())
		Expect(pluginExits(1, "retire", "--shrink", "--yes", nodeOf(claims[1]))).To(ContainSubstring("is protected"))

		release := linger(claims[3])
		first := pluginCommand("retire", "--shrink", "--yes", nodeOf(claims[2]), claims[3].Name)
		Expect(first.Start()).To(Succeed())
		Eventually(func() []string { return names(claimsOf("fixed")) }).Should(HaveLen(3))
		Expect(first.Process.Kill()).To(Succeed())
		Expect(first.Wait()).NotTo(Succeed())
		controller.restart()
		Expect(plugin("status")).To(ContainSubstring("retire --shrink --pool fixed"))
		release()
		Expect(plugin("retire", "--shrink", "--yes", "--pool", "fixed")).To(ContainSubstring("now has replicas: 2"))

		eventuallyPhase("fixed", v1alpha1.PoolEnabled)
		Consistently(func() []string { return names(claimsOf("fixed")) }).Should(ConsistOf(claims[0].Name, claims[1].Name))
		Expect(seen.launched("fixed")).To(HaveLen(4))
		pool := reread(nodePool("fixed"))
		Expect(*pool.Spec.Replicas).To(BeEquivalentTo(2))
		Expect(pool.Annotations).To(And(HaveKeyWithValue(v1alpha1.OverrideAnnotation, "enabled"), Not(HaveKey(report.ShrinkAnnotation))))
	})

	It("warns of an edit that would drift a pool, and of no other", func() {
		controller.start()
		fill(nodePool("dev"), 2)
		lint := func(opts ...poolOption) string {
			pool, file := nodePool("dev", opts...), filepath.Join(GinkgoT().TempDir(), "pool.yaml")
			pool.APIVersion, pool.Kind = "karpenter.sh/v1", "NodePool"
			Expect(os.WriteFile(file, lo.Must(yaml.Marshal(pool)), 0o600)).To(Succeed())
			return plugin("lint", "-f", file)
		}
		Expect(lint(withBudget("1"), annotated(v1alpha1.BatchSizeAnnotation, "2"))).To(Equal("Checked 1 object: 0 errors, 0 warnings."))
		whole := ContainSubstring("drifts the whole of NodePool dev: 2 nodes")
		Expect(lint(func(pool *karpv1.NodePool) { pool.Spec.Template.Labels = map[string]string{"team": "a"} })).To(whole)
		Expect(lint(requiring(karpv1.CapacityTypeLabelKey, karpv1.CapacityTypeSpot))).To(whole)
	})

	It("names the finalizer that holds a drain, and the node goes once that is removed", func() {
		controller.start()
		claim := fill(nodePool("dev"), 1)[0]
		node := reread(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeOf(claim)}})
		update(node, func(node *corev1.Node) { node.Finalizers = append(node.Finalizers, "example.com/keep") })
		remove(claim)
		Eventually(func() []report.Obstacle { return pluginJSON[report.Explanation]("explain", node.Name).Obstacles }).Should(ContainElement(And(
			HaveField("Kind", BeEquivalentTo("Drain")), HaveField("Message", HaveSuffix("example.com/keep")), HaveField("Release", ContainSubstring("owns the finalizer")))))
		Expect(exists(node)).To(BeTrue())
		update(node, func(node *corev1.Node) { node.Finalizers = lo.Without(node.Finalizers, "example.com/keep") })
		Eventually(func() bool { return exists(node) || exists(claim) }).Should(BeFalse())
	})

	It("serves MCP under the caller's rights, and never shows what it could not read as empty", func() {
		controller.start()
		claims := fill(nodePool("dev"), 3)
		pin("keeper", claims[0], doNotDisrupt())
		plugin("retire", "--pool", "dev", "--dry-run", "--name", "kept-plan")
		role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "pool-reader"}, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{"karpenter.sh", v1alpha1.Group, corev1.GroupName}, Resources: []string{"nodepools", "poolstates", "nodeclaims", "nodes"}, Verbs: []string{"get", "list"}},
		}}
		binding := &rbacv1.ClusterRoleBinding{
			ObjectMeta: role.ObjectMeta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "visitor"}},
		}
		create(role, binding)
		DeferCleanup(func() { remove(role); remove(binding) })
		connect := func(args ...string) (*mcp.ClientSession, func(string, map[string]any) map[string]any) {
			transport := &mcp.CommandTransport{Command: pluginCommand(append(args, "mcp")...)}
			session, err := mcp.NewClient(&mcp.Implementation{Name: "spec"}, nil).Connect(ctx, transport, nil)
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(session.Close)
			return session, func(tool string, arguments map[string]any) map[string]any {
				GinkgoHelper()
				result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: lo.Assign(arguments)})
				Expect(err).NotTo(HaveOccurred())
				Expect(result.StructuredContent).To(And(HaveKey("observedAt"), HaveKey("warnings")), tool)
				reply := result.StructuredContent.(map[string]any)
				Expect(result.IsError).To(Equal(reply["error"] != nil))
				return reply
			}
		}

		eventuallyCatalog("dev")
		session, call := connect()
		required := map[string]map[string]any{"explain_node": {"node": claims[0].Name}, "list_victims": {"pool": "dev"}, "list_candidates": {"pool": "dev"}}
		for tool, err := range session.Tools(ctx, nil) {
			Expect(err).NotTo(HaveOccurred())
			Expect(tool.Annotations.ReadOnlyHint).To(BeTrue())
			Expect(call(tool.Name, required[tool.Name])).NotTo(HaveKey("error"), tool.Name)
		}
		Expect(call("overview", nil)).To(HaveKeyWithValue("nodes", BeEquivalentTo("3")))
		Expect(call("list_plans", nil)["items"]).To(ConsistOf(HaveKeyWithValue("name", "kept-plan")))
		Expect(call("list_node_classes", nil)["items"]).To(ConsistOf(And(HaveKeyWithValue("kind", "KWOKNodeClass"), HaveKey("conditions"))))
		Expect(call("list_events", map[string]any{"kind": "NodeClaim", "name": claims[0].Name})["items"]).NotTo(BeEmpty())
		first := call("list_nodes", map[string]any{"limit": 2})
		second := call("list_nodes", map[string]any{"limit": 2, "cursor": first["nextCursor"]})
		Expect(second).NotTo(HaveKey("nextCursor"))
		Expect(append(first["items"].([]any), second["items"].([]any)...)).To(And(HaveLen(3), ContainElement(And(
			HaveKeyWithValue("nodeClaim", claims[0].Name), HaveKeyWithValue("obstacles", ContainElement(HaveKeyWithValue("kind", "DoNotDisrupt")))))))

		_, call = connect("--as", "visitor")
		Eventually(call).WithArguments("overview", map[string]any{}).Should(And(
			HaveKeyWithValue("activeRuns", BeNil()), HaveKeyWithValue("warnings", ContainElement(ContainSubstring("you may not list noderetirements")))))
		Expect(call("list_runs", nil)).To(And(HaveKey("error"), Not(HaveKey("items"))))
		Expect(plugin("explain", claims[0].Name, "--as", "visitor")).To(containing("something else may block it", "you may not list pods"))
		Expect(pluginExits(1, "hold", "dev", "--as", "visitor")).To(HaveSuffix("error: you may not patch nodepools; ask an administrator to grant that"))
	})
})
