package plan_test

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

// TestFollowingTheFirstRemedyLetsTheNodeGo blocks a node in each way, asks explain, and does what that says first.
func TestFollowingTheFirstRemedyLetsTheNodeGo(t *testing.T) {
	web := func(s *scene) { s.deploy("web", 1) }
	frozen := func(s *scene) { s.budget(s.deploy("web", 1), 0) }
	retire := func(changes ...func(*v1alpha1.NodeRetirementSpec)) func(*scene) {
		return func(s *scene) { s.retire("prod", changes...) }
	}
	pool := func(changes ...func(*karpv1.NodePool)) func(*scene) {
		return func(s *scene) { s.editPool("prod", changes...) }
	}
	drift := func(s *scene) { s.setImage("prod", "v2") }
	budgets := func(all ...karpv1.Budget) func(*scene) {
		return pool(func(p *karpv1.NodePool) { p.Spec.Disruption.Budgets = all })
	}
	noDrift := budgets(karpv1.Budget{Nodes: "1"}, karpv1.Budget{Nodes: "0", Reasons: []karpv1.DisruptionReason{karpv1.DisruptionReasonDrifted}})
	haltOnSecondNode := func(s *scene) {
		second := s.addNodes("prod", 1)[0]
		s.deploy("web", 6)
		s.useImage(badImage)
		s.halts(s.retire("prod"))
		s.nodes = []string{second}
	}
	// afterOneNode starts a run for two busy nodes, and leaves the second one to be explained.
	afterOneNode := func(changes ...func(*v1alpha1.NodeRetirementSpec)) func(*scene) {
		return func(s *scene) {
			s.nodes = append(s.nodes, s.addNodes("prod", 1)...)
			s.deploy("web", 6)
			s.retire("prod", changes...)
			s.until("one node goes", func() bool { return s.left() == 1 })
			s.nodes = lo.Filter(s.nodes, func(node string, _ int) bool { return s.hasNode(node) })
		}
	}
	driftElsewhere := func(s *scene) {
		s.addPool("other", "1")
		s.addNodes("other", 2)
		s.setImage("other", "v2")
	}
	const drain v1alpha1.BlockerKind = "Drain"
	type steps = []func(*scene)
	for name, c := range map[string]struct {
		given steps
		kind  v1alpha1.BlockerKind
		// says is part of the remedy. Its commands are run as they stand, after byHand has done what no command does.
		says   string
		byHand func(*scene)
	}{
		"do-not-disrupt on the node": {steps{func(s *scene) { s.protect(s.nodes[0], true) }, retire()}, v1alpha1.BlockerDoNotDisrupt, "annotate node", nil},
		"do-not-disrupt on a pod": {
			steps{func(s *scene) { s.deploy("web", 1, marked(karpv1.DoNotDisruptAnnotationKey, "true")) }, retire()}, v1alpha1.BlockerDoNotDisrupt, "annotate pod", nil,
		},
		"maxUnavailable: 0":                   {steps{frozen, retire()}, v1alpha1.BlockerPDB, "--surge", nil},
		"maxUnavailable: 0 in a rollout":      {steps{frozen, pool(annotated("rollout", "true")), drift}, v1alpha1.BlockerPDB, "surge=true", nil},
		"the budget of a disabled pool's pod": {steps{frozen, pool(annotated("override", "disabled"))}, v1alpha1.BlockerPDB, "force-drain-after=", nil},
		"the same, by its first advice": {steps{frozen, pool(annotated("override", "disabled"))}, v1alpha1.BlockerPDB, "scale its workload to zero", func(s *scene) {
			s.scale(s.apps[0], 0)
		}},
		"a force that is under way": {steps{frozen, pool(annotated("override", "disabled"), annotated("force-drain-after", "1h"))}, v1alpha1.BlockerPDB, "wait until Mon 2027-01-04 13:01", nil},
		"a replica that is not Ready": {steps{func(s *scene) {
			s.budget(s.deploy("web", 1, marked(neverStarts, "true")), 0)
			s.Pods.Edit(s.Pods.All()[0], func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodRunning })
		}, retire()}, v1alpha1.BlockerPDB, "AlwaysAllow", nil},
		"a local volume":     {steps{func(s *scene) { s.addVolume(s.nodes[0]) }, retire()}, v1alpha1.BlockerVolume, "--force-drain", nil},
		"a pod with no room": {steps{func(s *scene) { s.deploy("web", 1, pinned(s.nodes[0])) }, retire()}, v1alpha1.BlockerNoRoom, "--force-drain", nil},
		"a limit":            {steps{web, pool(static(1), limited(1)), retire()}, v1alpha1.BlockerLimit, "raise the limit", pool(limited(2))},
		"a budget of zero":   {steps{web, pool(budgeted("0")), retire()}, v1alpha1.BlockerLimit, "raise spec.disruption.budgets[0]", pool(budgeted("1"))},
		"a budget of zero that keeps drift back": {steps{web, budgets(karpv1.Budget{Nodes: "1"}, karpv1.Budget{Nodes: "0"}), drift}, v1alpha1.BlockerLimit,
			"budgets[1] `reasons: [Drifted, Empty, Underutilized]`", budgets(karpv1.Budget{Nodes: "1"}, karpv1.Budget{
				Nodes: "0", Reasons: []karpv1.DisruptionReason{karpv1.DisruptionReasonDrifted, karpv1.DisruptionReasonEmpty, karpv1.DisruptionReasonUnderutilized},
			})},
		"a Drifted budget of zero":     {steps{web, noDrift, drift}, v1alpha1.BlockerLimit, "`kubectl ebbtide retire", nil},
		"a halt, and a Drifted budget": {steps{noDrift, haltOnSecondNode, drift}, v1alpha1.BlockerRun, "continue", (*scene).fixImage},
		"a held pool":                  {steps{web, retire(), pool(annotated("override", "held"))}, v1alpha1.BlockerPool, "resume prod", nil},
		"a held pool that has drifted": {steps{web, pool(annotated("override", "held")), drift}, v1alpha1.BlockerPool, "first `kubectl annotate --overwrite nodepool prod ebbtide.dev/rollout=true`", nil},
		"a held pool on a day off": {
			steps{web, pool(annotated("override", "held"), annotated("disabled-dates", "2027-01-04")), retire()}, v1alpha1.BlockerPool, "enable prod", nil,
		},
		"maintenance":    {steps{web, func(s *scene) { s.setMaintenance(true) }, retire()}, v1alpha1.BlockerPool, "maintenanceEnabled", func(s *scene) { s.setMaintenance(false) }},
		"a pause":        {steps{web, func(s *scene) { s.pauseFor(24 * time.Hour) }, retire()}, v1alpha1.BlockerPool, "--ignore-pause", nil},
		"a bad setting":  {steps{web, pool(annotated("batch-size", "lots")), retire()}, v1alpha1.BlockerPool, "correct the setting", pool(annotated("batch-size", ""))},
		"a drift-window": {steps{web, pool(annotated("rollout", "true"), annotated("drift-window", "SUN")), drift}, v1alpha1.BlockerPool, "`kubectl ebbtide retire", nil},
		"maintenance, with drift in another pool": {steps{web, func(s *scene) { s.setMaintenance(true) }, driftElsewhere, retire()}, v1alpha1.BlockerPool,
			"first `kubectl annotate --overwrite nodepool other ebbtide.dev/rollout=true`", func(s *scene) { s.setMaintenance(false) }},
		"a pause, with drift in another pool": {steps{web, func(s *scene) { s.pauseFor(24 * time.Hour) }, driftElsewhere, retire()}, v1alpha1.BlockerPool,
			"To lift the pause: first `kubectl annotate --overwrite nodepool other ebbtide.dev/rollout=true`", nil},
		"a cooldown": {steps{pool(annotated("disruption-cooldown", "24h")), afterOneNode()}, v1alpha1.BlockerPool, "shorten", pool(annotated("disruption-cooldown", "1m"))},
		"a soak":     {steps{afterOneNode(func(spec *v1alpha1.NodeRetirementSpec) { spec.Soak = "30m" })}, v1alpha1.BlockerRun, "pass its soak", nil},
		"an approval": {steps{func(s *scene) {
			s.nodes = s.addNodes("prod", 1)
			s.deploy("web", 6)
		}, pool(annotated("rollout", "true"), annotated("canary-approval", "true")), drift}, v1alpha1.BlockerRun, "continue", nil},
		"the controller's own node": {steps{web, func(s *scene) { s.Facts.Self = client.ObjectKeyFromObject(s.Pods.All()[0]) }, retire(removing)},
			v1alpha1.BlockerController, "run the controller on nodes outside", func(s *scene) { s.Facts.Self = types.NamespacedName{} }},
		"no saving": {steps{web, func(s *scene) { s.tooDear = true }, retire(func(spec *v1alpha1.NodeRetirementSpec) { spec.MinSavingsPercent = 10 })},
			v1alpha1.BlockerSavings, "already the cheapest", nil},
		"an opt-out": {steps{func(s *scene) { s.deploy("web", 1, marked(v1alpha1.RebalanceableKey, "false")) }}, v1alpha1.BlockerOptOut, "remove that key", func(s *scene) {
			s.Pods.Edit(s.Pods.All()[0], func(pod *corev1.Pod) { pod.Annotations = nil })
			s.retire("prod")
		}},
		"a drain": {steps{web, retire(), func(s *scene) {
			s.until("the drain begins", func() bool { return s.Claims.Named(s.nodes[0]).DeletionTimestamp != nil })
		}}, drain, "wait for their eviction", nil},
		"a cooldown that keeps drift back": {steps{pool(annotated("disruption-cooldown", "24h")), afterOneNode(), drift}, v1alpha1.BlockerPool,
			"first `kubectl annotate --overwrite nodepool prod ebbtide.dev/rollout=true`", pool(annotated("disruption-cooldown", "1m"))},
		"a node of a node group": {steps{func(s *scene) {
			s.addUnmanagedNode("legacy")
			s.nodes = []string{"legacy"}
		}}, v1alpha1.BlockerNodeGroup, "--unmanaged-nodes Drain", nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 1, func(p *karpv1.NodePool) { p.Spec.Disruption.ConsolidateAfter = karpv1.MustParseNillableDuration("0s") })
			for _, step := range c.given {
				step(s)
			}
			node := s.nodes[0]
			gone := func() bool {
				return !s.hasNode(node) || s.Nodes.Named(node).Annotations[v1alpha1.DrainedByAnnotation] != ""
			}
			if c.kind != drain { // It ends by itself, and sooner.
				s.wait(5 * time.Minute)
			}
			s.Expect(gone()).To(BeFalse())

			reader := report.Reader{Client: worldReader{s.world}, Clock: clocktesting.NewFakeClock(s.Now)}
			obstacles := lo.Must(reader.Explain(t.Context(), node)).Obstacles
			s.Expect(lo.FirstOrEmpty(obstacles)).To(And(HaveField("Kind", c.kind), HaveField("Release", ContainSubstring(c.says))))
			if pools.Is(lo.CoalesceOrEmpty(s.Claims.Named(node), &karpv1.NodeClaim{}), karpv1.ConditionTypeDrifted) && s.rollout("prod") == "" {
				s.Expect(obstacles).NotTo(ContainElement(HaveField("Release", ContainSubstring("raise"))), "that would let Karpenter's drift loose")
			}

			if c.byHand != nil {
				c.byHand(s)
			}
			remedy, _, _ := strings.Cut(obstacles[0].Release, "To lift the pause")
			s.follow(remedy)
			s.until("the node goes", gone)
		})
	}
}

func TestAdviceToReopenAPoolLeavesItsDriftToARollout(t *testing.T) {
	const guard = "first `kubectl annotate --overwrite nodepool prod ebbtide.dev/rollout=true`, or Karpenter replaces 1 drifted node"
	for name, closed := range map[string]func(*karpv1.NodePool){
		"by override": annotated("override", "disabled"), "by date": annotated("disabled-dates", "2027-01-04"), "for good": annotated("decommission", "true"),
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 1)
			s.budget(s.deploy("web", 1), 0)
			s.editPool("prod", closed)
			reader := func() *report.Reader {
				s.wait(5 * time.Minute)
				return &report.Reader{Client: worldReader{s.world}, Clock: clocktesting.NewFakeClock(s.Now)}
			}
			remedy := func() string { return lo.Must(reader().ExplainPool(t.Context(), "prod")).LaunchObstacles[0].Release }
			s.Expect(remedy()).NotTo(ContainSubstring("rollout"))

			s.setImage("prod", "v2")
			s.Expect(remedy()).To(ContainSubstring(guard))
			s.Expect(lo.Must(reader().Explain(t.Context(), s.nodes[0])).Obstacles).NotTo(ContainElement(HaveField("Release", HavePrefix("open a pool"))))
			s.follow(remedy())
			s.until("a rollout has the node", func() bool { return s.rollout("prod") != "" })
		})
	}
}

// follow runs a remedy's commands.
func (s *scene) follow(remedy string) {
	for _, command := range regexp.MustCompile("`kubectl ([^`]+)`").FindAllStringSubmatch(remedy, -1) {
		s.kubectl(command[1])
	}
}

// kubectl does what one of the remedies' commands does.
func (s *scene) kubectl(command string) {
	s.say("kubectl %s", command)
	words := strings.Fields(command)
	is := func(prefix string) bool { return strings.HasPrefix(command, prefix+" ") }
	unannotate := func(obj metav1.Object) { delete(obj.GetAnnotations(), strings.TrimSuffix(words[len(words)-1], "-")) }
	switch {
	case is("annotate node"):
		s.Nodes.Edit(s.Nodes.Named(words[2]), func(node *corev1.Node) { unannotate(node) })
	case is("annotate pod -n"):
		s.Pods.Edit(s.Pods[types.NamespacedName{Namespace: words[3], Name: words[4]}], func(pod *corev1.Pod) { unannotate(pod) })
	case is("annotate --overwrite nodepool"):
		key, value, _ := strings.Cut(strings.TrimPrefix(words[4], v1alpha1.Group+"/"), "=")
		s.editPool(words[3], annotated(key, value))
	case is("patch pdb -n"):
		s.Budgets.Edit(s.Budgets[types.NamespacedName{Namespace: words[3], Name: words[4]}], func(pdb *policyv1.PodDisruptionBudget) {
			lo.Must0(json.Unmarshal([]byte(strings.Trim(words[6], "'")), pdb))
		})
	case is("ebbtide resume"), is("ebbtide enable"):
		s.editPool(words[2], annotated("override", lo.Ternary(words[1] == "enable", "enabled", "")))
	case is("ebbtide decommission"):
		s.editPool(words[2], annotated("decommission", ""))
	case is("ebbtide cancel"):
		s.cancel(words[2])
		s.reaches(words[2], v1alpha1.RetirementCancelled)
	case is("ebbtide continue"):
		lo.Ternary(s.Runs.Named(words[2]).Halted(), s.accept, s.approve)(words[2])
	case is("ebbtide retire"):
		flag := func(name string) string {
			return lo.Ternary(slices.Contains(words, name), lo.NthOrEmpty(words, slices.Index(words, name)+1), "")
		}
		s.retire("", func(spec *v1alpha1.NodeRetirementSpec) {
			spec.Scope.NodeNames, spec.DrainTimeout = words[2:3], v1alpha1.Duration(flag("--drain-timeout"))
			spec.UnmanagedNodes = cmp.Or(v1alpha1.UnmanagedNodes(flag("--unmanaged-nodes")), spec.UnmanagedNodes)
			spec.Surge, spec.ForceDrain, spec.IgnorePause = slices.Contains(words, "--surge"), slices.Contains(words, "--force-drain"), slices.Contains(words, "--ignore-pause")
		})
	case is("ebbtide status"):
	default:
		s.t.Fatalf("the remedy has an unknown command: kubectl %s", command)
	}
}

// worldReader is a world as the plugin would read it.
type worldReader struct{ *world }

func asObjects[T any](items []T) []client.Object {
	return lo.Map(items, func(item T, _ int) client.Object { return any(item).(client.Object) })
}

func (w worldReader) objects() []client.Object {
	all := slices.Concat(asObjects(w.Runs.All()), asObjects(w.Claims.All()), asObjects(w.Nodes.All()), asObjects(w.Pods.All()),
		asObjects(w.Budgets.All()), asObjects(w.Facts.Volumes), asObjects(lo.Values(w.Facts.Owners)))
	for _, p := range w.Facts.Pauses {
		all = append(all, p.DisruptionPause)
	}
	for name, pool := range lo.OmitByKeys(w.Facts.Pools, []string{""}) {
		all = append(all, pool.NodePool, &v1alpha1.PoolState{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.PoolStateSpec{NodePoolUID: pool.UID},
			Status: v1alpha1.PoolStateStatus{Phase: v1alpha1.PoolEnabled, Pacing: *pool.Pacing, Settings: []v1alpha1.EffectiveSetting{
				{Name: "timezone", Value: "UTC", Source: v1alpha1.SourceDefault},
				{Name: "maintenance", Value: strconv.FormatBool(w.maintenance), Source: v1alpha1.SourceCluster},
			}},
		})
	}
	return all
}

func (w worldReader) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	for _, obj := range w.objects() {
		if reflect.TypeOf(obj) == reflect.TypeOf(into) && client.ObjectKeyFromObject(obj) == key {
			reflect.ValueOf(into).Elem().Set(reflect.ValueOf(obj.DeepCopyObject()).Elem())
			return nil
		}
	}
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

func (w worldReader) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	options := (&client.ListOptions{LabelSelector: labels.Everything()}).ApplyOptions(opts)
	return meta.SetList(list, lo.FilterMap(w.objects(), func(obj client.Object, _ int) (runtime.Object, bool) {
		pod, isPod := obj.(*corev1.Pod)
		return obj.DeepCopyObject(), reflect.TypeOf(obj).String()+"List" == reflect.TypeOf(list).String() && options.LabelSelector.Matches(labels.Set(obj.GetLabels())) &&
			(!isPod || options.FieldSelector.String() == "spec.nodeName="+pod.Spec.NodeName)
	}))
}
