package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/instant"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pause"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/surge"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// What ends each of a node's blockers. No remedy hands drifted nodes to Karpenter's own drift, which checks no health.

const detachRemedy = "let the volume detach; if it does not, look at its CSI driver"

// gateRemedy is the remedy for what a gate has found.
func (n nodeState) gateRemedy(f plan.Finding) string {
	switch f.Gate {
	case plan.GateHealth, plan.GateOtherHalt:
		return n.healthRemedy()
	case plan.GatePause:
		return n.pauseRemedy()
	case plan.GateMaintenance:
		return n.guardingDriftIn(lo.Values(n.Pools), "set the Helm value ebbtide.maintenanceEnabled to false")
	case plan.GateHeld:
		return n.reopenRemedy(n.pool)
	case plan.GateSettings:
		return n.guardingDrift(n.pool, "correct the setting; `kubectl ebbtide status "+n.pool.Name+"` has the fix")
	case plan.GateWindow:
		return n.windowRemedy(lo.Ternary(n.lowersCost(), "consolidation-window", "drift-window"))
	case plan.GateRolloutAfter:
		return "let that pool finish its rollout, or remove it from " + v1alpha1.RolloutAfterAnnotation
	case plan.GateCanary:
		if n.run != nil && n.run.AwaitsApproval() {
			return "look at the canary's pods, then `kubectl ebbtide continue " + n.run.Name + "`"
		}
		return "wait for the canary to pass"
	case plan.GateSoak:
		return "wait for the last batch to pass its soak and its check hook"
	case plan.GateCooldown:
		return "wait, or " + n.guardingDrift(n.pool, "shorten "+v1alpha1.DisruptionCooldownAnnotation)
	case plan.GateBudget:
		return n.budgetRemedy()
	case plan.GateVolume:
		return "move the data and delete the claim. To accept its loss: " + n.force()
	case plan.GateStatic:
		return "lower the pool's replicas, or " + n.retire()
	default:
		return n.kindRemedy(f.Blocker)
	}
}

// kindRemedy is the remedy for a blocker of which only the kind and the message are known, as in a run's status.
func (n nodeState) kindRemedy(b v1alpha1.Blocker) string {
	switch b.Kind {
	case v1alpha1.BlockerDoNotDisrupt:
		return n.doNotDisruptRemedy(b)
	case v1alpha1.BlockerPDB:
		return n.pdbRemedy(b)
	case v1alpha1.BlockerVolume:
		return detachRemedy
	case v1alpha1.BlockerLimit:
		return n.guardingDrift(n.pool, "raise the limit that the message names")
	case v1alpha1.BlockerNoRoom:
		return n.guardingReopening(lo.Values(n.Pools), "open a pool that fits the pod") + ", or loosen the pod's constraints. To evict it all the same: " + n.force()
	case v1alpha1.BlockerController:
		return "run the controller on nodes outside this pool"
	case v1alpha1.BlockerSavings:
		return "nothing, since it is already the cheapest. To replace it all the same: " + n.retire()
	case v1alpha1.BlockerOptOut:
		return "remove that key; a disable or a decommission ignores it"
	case v1alpha1.BlockerNodeGroup:
		return "change the node group as the message says"
	default:
		return "correct what the message names, and the run goes on by itself"
	}
}

// origin is that of the run that has selected the node, or that its pool is about to start for it.
func (n nodeState) origin() v1alpha1.Origin {
	switch origin := pools.OriginFor(n.pool.Verdict); {
	case n.run != nil:
		return n.run.Origin()
	case origin == "" && n.Claim != nil && !n.Leaving() && n.due(n.Machine) != "":
		return v1alpha1.OriginRollout
	default:
		return origin
	}
}

// lowersCost reports whether the node's run counts as Karpenter's consolidation of busy nodes does.
func (n nodeState) lowersCost() bool {
	return n.run != nil && (n.run.Spec.Optimize || n.run.Consolidates())
}

// retire gives the commands that start a run for the node. A run leaves out a node that a person's run has selected.
func (n nodeState) retire(flags ...string) string {
	if n.Claim == nil {
		flags = append(flags, "--unmanaged-nodes", string(cmp.Or(lo.FromPtr(n.run).Spec.UnmanagedNodes, v1alpha1.UnmanagedDrain)))
	}
	command := "`" + strings.Join(slices.Concat([]string{"kubectl ebbtide retire", n.Name()}, flags), " ") + "`"
	if n.run != nil && n.run.Origin() == "" {
		return "`kubectl ebbtide cancel " + n.run.Name + " --wait`, then " + command
	}
	return command
}

func annotate(key, value string, poolNames ...string) string {
	return fmt.Sprintf("`kubectl annotate --overwrite nodepool %s %s=%s`", strings.Join(poolNames, " "), key, value)
}

func (n nodeState) force() string {
	switch after := n.pool.Policy.ForceDrainAfter; {
	case n.origin() != "" && after != nil:
		when := fmt.Sprintf("it has been blocked for %s", after)
		if since, err := time.Parse(time.RFC3339, lo.FromPtr(n.Claim).Annotations[v1alpha1.BlockedSinceAnnotation]); err == nil {
			when = text.Second(since.Add(*after), n.pool.Policy.Location())
		}
		return fmt.Sprintf("wait until %s, when %s forces it", when, v1alpha1.ForceDrainAfterAnnotation)
	case n.origin() != "":
		return annotate(v1alpha1.ForceDrainAfterAnnotation, "5m", n.pool.Name) + ", which applies to all the pool's nodes"
	case n.run != nil && n.run.Spec.ForceDrain:
		return "wait for the run to force it, after its drainTimeout"
	default:
		return n.retire("--force-drain", "--drain-timeout", "1m")
	}
}

// unguardedDrift counts the pool's nodes that Karpenter's own drift would replace if nothing blocked it. While a pool is
// disabled or decommissioning, its own run has them.
func (s clusterState) unguardedDrift(pool plan.Pool) int {
	if pools.OriginFor(pool.Verdict) != "" {
		return 0
	}
	return pools.UnguardedDrift(pool.Name, pool.Policy, lo.CoalesceSliceOrEmpty(s.allClaims, s.Claims))
}

// guardingReopening is for a remedy that opens any of these pools that is closed.
func (s clusterState) guardingReopening(all []plan.Pool, remedy string) string {
	return s.guardingDriftIn(lo.FilterMap(all, func(pool plan.Pool, _ int) (plan.Pool, bool) {
		reopens := !pool.Verdict.Open() && pool.DeletionTimestamp == nil
		pool.Verdict = settings.Verdict{State: settings.Open}
		return pool, reopens
	}), remedy)
}

// guardingDrift is for a remedy that unblocks the whole pool.
func (s clusterState) guardingDrift(pool plan.Pool, remedy string) string {
	return s.guardingDriftIn([]plan.Pool{pool}, remedy)
}

// guardingDriftIn is for a remedy that unblocks all these pools.
func (s clusterState) guardingDriftIn(freed []plan.Pool, remedy string) string {
	exposed := lo.FilterMap(freed, func(pool plan.Pool, _ int) (string, bool) { return pool.Name, s.unguardedDrift(pool) > 0 })
	if len(exposed) == 0 {
		return remedy
	}
	slices.Sort(exposed)
	return fmt.Sprintf("first %s, or Karpenter replaces %s with no health check. Then %s",
		annotate(v1alpha1.RolloutAnnotation, "true", exposed...), text.Count(lo.SumBy(freed, s.unguardedDrift), "drifted node"), remedy)
}

func (n nodeState) healthRemedy() string {
	if n.run != nil && n.run.Halted() {
		return haltRemedy(n.run)
	}
	halted, found := lo.Find(n.Runs, func(run *v1alpha1.NodeRetirement) bool {
		return run.Halted() && slices.Contains(run.Status.Health.NodePools, n.pool.Name)
	})
	if !found {
		return "wait for those pods to become Ready"
	}
	return haltRemedy(halted)
}

func haltRemedy(run *v1alpha1.NodeRetirement) string {
	fix := "get the pods that run " + run.Name + " names Ready"
	if run.Origin() == v1alpha1.OriginRollout {
		fix = "revert the change that is rolling out, or " + fix
	}
	return fix + ". To accept the loss: `kubectl ebbtide continue " + run.Name + "`"
}

// pauseRemedy names every pause that blocks the node, since the gate names only the one that ends last.
func (n nodeState) pauseRemedy() string {
	pauses := n.Pauses.For(n.pool.NodePool).InForce(n.Now)
	names := lo.Map(pauses, func(p pause.Pause, _ int) string { return p.Name })
	covered := lo.Filter(lo.Values(n.Pools), func(pool plan.Pool, _ int) bool { return len(pauses.For(pool.NodePool)) > 0 })
	lift := n.guardingDriftIn(covered, "`kubectl ebbtide unpause "+strings.Join(names, " ")+"`")
	if pools.OriginFor(n.pool.Verdict) != "" { // The pool's own run has the node.
		return "wait, or " + lift
	}
	return fmt.Sprintf("wait, or %s for this node alone. To lift the pause: %s", n.retire("--ignore-pause"), lift)
}

func (n nodeState) windowRemedy(name string) string {
	return fmt.Sprintf("wait, or %s, which the %s does not block", n.retire(), name)
}

// reopenRemedy is what lets a closed pool launch nodes again.
func (s clusterState) reopenRemedy(pool plan.Pool) string {
	return s.guardingReopening([]plan.Pool{pool}, s.reopenCommand(pool))
}

func (s clusterState) reopenCommand(pool plan.Pool) string {
	plain := pool.DeepCopy()
	delete(plain.Annotations, v1alpha1.OverrideAnnotation)
	switch {
	case pool.DeletionTimestamp != nil:
		return "use another pool, since a deletion cannot be undone"
	case pool.Verdict.State == settings.Decommissioning:
		return "`kubectl ebbtide decommission " + pool.Name + " --cancel`"
	case settings.ResolveStored(plain, pool.Policy.Effective, nil).At(plain, s.Now).Open():
		return "`kubectl ebbtide resume " + pool.Name + "`"
	default: // A resume would hand it to a schedule that says off.
		return "`kubectl ebbtide enable " + pool.Name + " --for 2h`"
	}
}

// zeroBudget returns the index of a disruption budget that lets the node's run start nothing, or -1.
func (n nodeState) zeroBudget() int {
	return slices.IndexFunc(n.pool.Spec.Disruption.Budgets, func(b karpv1.Budget) bool {
		allowed, err := b.GetAllowedDisruptions(instant.Clock(n.Now), 1)
		applies := len(b.Reasons) == 0 || (n.origin() == v1alpha1.OriginRollout && slices.Contains(b.Reasons, karpv1.DisruptionReasonDrifted)) ||
			(n.lowersCost() && slices.Contains(b.Reasons, karpv1.DisruptionReasonUnderutilized))
		return err != nil || (applies && allowed == 0)
	})
}

func (n nodeState) budgetRemedy() string {
	i := n.zeroBudget()
	if i < 0 {
		return "wait for the pool's nodes that are leaving or not Ready"
	}
	budget, path := n.pool.Spec.Disruption.Budgets[i], fmt.Sprintf("spec.disruption.budgets[%d]", i)
	if _, err := budget.IsActive(instant.Clock(n.Now)); err != nil {
		return n.guardingDrift(n.pool, "correct the schedule of "+path+", which Karpenter cannot read")
	}
	remedy := "raise " + path
	if n.lowersCost() { // A budget for Karpenter's reasons would block this run too.
		remedy = n.guardingDrift(n.pool, remedy)
	} else if n.unguardedDrift(n.pool) > 0 {
		remedy = "give " + path + " `reasons: [Drifted, Empty, Underutilized]`, so that it blocks only Karpenter's own disruption"
		remedy += lo.Ternary(n.run == nil, ", then "+n.retire(), "")
	}
	return lo.Ternary(budget.Schedule != nil, "wait for the budget's schedule to end, or ", "") + remedy
}

func (n nodeState) doNotDisruptRemedy(b v1alpha1.Blocker) string {
	const key = karpv1.DoNotDisruptAnnotationKey
	for _, pod := range n.Pods {
		if slices.Contains(protection.DoNotDisrupt(nil, []*corev1.Pod{pod}, n.APINow), b) {
			return fmt.Sprintf("remove the annotation with `kubectl annotate pod -n %s %s %s-`, or let the pod finish", pod.Namespace, pod.Name, key)
		}
	}
	if slices.Contains(protection.DoNotDisrupt(n.Node, nil, n.APINow), b) {
		return fmt.Sprintf("remove the annotation with `kubectl annotate node %s %s-`", n.Name(), key)
	}
	return "wait for the run to notice that it has gone"
}

func (n nodeState) pdbRemedy(b v1alpha1.Blocker) string {
	budget, pods := n.pdbOf(b)
	if budget == nil {
		return "change the PodDisruptionBudgets' selectors, so that only one covers the pod"
	}
	status, name := budget.Status, budget.Namespace+"/"+budget.Name
	switch unready := max(status.ExpectedPods, status.DesiredHealthy) - status.CurrentHealthy; {
	case len(pods) > 0 && !lo.SomeBy(pods, protection.Ready):
		return fmt.Sprintf("let it evict pods that are not Ready: `kubectl patch pdb -n %s %s -p '{\"spec\":{\"unhealthyPodEvictionPolicy\":\"AlwaysAllow\"}}'`",
			budget.Namespace, budget.Name)
	case n.origin() == v1alpha1.OriginDisable && status.DisruptionsAllowed == 0 && unready <= 0: // A disable does not surge.
		return fmt.Sprintf("loosen %s, which allows no disruption even with every pod Ready, or scale its workload to zero. To stop its pods all the same: %s", name, n.force())
	case n.origin() == v1alpha1.OriginDisable || status.DisruptionsAllowed > 0:
		return n.guardingReopening(lo.Values(n.Pools), "open a pool that fits its pods") + ". To stop them all the same: " + n.force()
	case unready > 0:
		return fmt.Sprintf("get its pods Ready, or wait for them: %s lacks %s", name, text.Count(unready, "healthy pod"))
	}
	volumes := protection.NewVolumes(n.Volumes, n.VolumeClaims)
	for _, pod := range pods {
		if why := surge.WhyNot(n.Owners.Of(pod), pod, volumes, n.APINow); why != "" {
			return fmt.Sprintf("loosen %s, which allows no disruption even with every pod Ready. Surge cannot help, since %s", name, why)
		}
	}
	command := lo.Ternary(n.origin() == "", n.retire("--surge"), annotate(v1alpha1.SurgeAnnotation, "true", n.pool.Name))
	return "have a surge start each pod's replacement first: " + command + ". That needs the Helm value ebbtide.surge.enabled"
}

// pdbOf returns the one budget that a blocker names, if any, and the node's pods under it. A run's status has only the message.
func (n nodeState) pdbOf(b v1alpha1.Blocker) (*policyv1.PodDisruptionBudget, []*corev1.Pod) {
	budget, found := lo.Find(n.Budgets, func(pdb *policyv1.PodDisruptionBudget) bool {
		return strings.HasPrefix(b.Message, "PodDisruptionBudget "+pdb.Namespace+"/"+pdb.Name+" ")
	})
	if !found {
		return nil, nil
	}
	limits := protection.NewPDBLimits(n.APINow, []*policyv1.PodDisruptionBudget{budget})
	return budget, lo.Filter(n.Movers(), func(pod *corev1.Pod, _ int) bool { return len(limits.Covering(pod)) > 0 })
}
