package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// specFlags has a flag for each field of a NodeRetirement's spec.
type specFlags struct {
	pool, group, selector, excludeSelector  string
	capacityTypes, exclude, order           []string
	mode, batchSize, canary, unmanaged      string
	minAge, drainTimeout, startWithin, soak durationFlag
	constraints                             v1alpha1.NodeConstraints
	hooks                                   v1alpha1.Hooks
	minSavings                              int32
	force, surge, terminate                 bool
	drifted, canaryApproval, ignorePause    bool
}

func (f *specFlags) flagSet() *pflag.FlagSet {
	s := pflag.NewFlagSet("spec", pflag.ContinueOnError)
	s.StringVar(&f.pool, "pool", "", "Select the nodes of this NodePool.")
	s.StringVar(&f.group, "node-group", "", "Select the nodes of this EKS node group or AKS node pool, and drain them.")
	s.StringVarP(&f.selector, "selector", "l", "", "Select nodes by label.")
	s.StringSliceVar(&f.capacityTypes, "capacity-type", nil, "Select on-demand, spot or reserved nodes.")
	s.BoolVar(&f.drifted, "drifted", false, "Select the nodes that Karpenter has marked as drifted.")
	s.StringSliceVar(&f.exclude, "exclude", nil, "Leave out these nodes.")
	s.StringVar(&f.excludeSelector, "exclude-selector", "", "Leave out nodes by label.")
	s.Var(&f.minAge, "min-age", "Leave out younger nodes.")
	s.Int32Var(&f.constraints.MaxNodes, "max-nodes", 0, "Select at most this many nodes.")
	s.Int32Var(&f.constraints.MinClusterSize, "min-cluster-size", 0, "Leave at least this many Ready nodes unselected.")
	s.StringSliceVar(&f.order, "order", nil, "Order keys, such as zone_balance,oldest_first. The default is the pool's.")
	s.StringVar(&f.mode, "mode", string(v1alpha1.ModeReplace), "Replace has capacity ready first; Remove does not wait for any.")
	s.StringVar(&f.batchSize, "batch-size", "", "How many nodes leave together: 3, or 20%. The default is the pool's budget.")
	s.StringVar(&f.canary, "canary", "", "How many nodes go first, and must pass before any other is touched: 1, or 5%.")
	s.BoolVar(&f.canaryApproval, "canary-approval", false, "After the canary (1 node by default), wait for kubectl ebbtide continue.")
	s.Var(&f.soak, "soak", "How long each batch must stay healthy.")
	s.BoolVar(&f.ignorePause, "ignore-pause", false, "Go on while a DisruptionPause is in force. Maintenance still holds the run.")
	s.Var(&f.drainTimeout, "drain-timeout", "Skip, or with --force-drain force, a node that is blocked this long.")
	s.BoolVar(&f.force, "force-drain", false, "After --drain-timeout (10m by default), override PodDisruptionBudgets and do-not-disrupt.")
	s.Var(&f.startWithin, "start-batches-within", "Start no batch later than this after the run's start.")
	s.Int32Var(&f.minSavings, "min-savings-percent", 0, "Replace a batch only if its replacements cost this much less.")
	s.BoolVar(&f.surge, "surge", false, "Start each pod's replacement before evicting it.")
	s.StringVar(&f.hooks.PreRun, "pre-run-hook", "", "The suspended CronJob to run first.")
	s.StringVar(&f.hooks.Check, "check-hook", "", "The suspended CronJob that must succeed after each batch's soak.")
	s.StringVar(&f.hooks.PostRun, "post-run-hook", "", "The suspended CronJob to run last.")
	s.StringVar(&f.unmanaged, "unmanaged-nodes", "", "Ignore, Drain or Terminate nodes that Karpenter does not own. The default is Drain with --node-group, else Ignore.")
	s.BoolVar(&f.terminate, "terminate", false, "Short for --unmanaged-nodes Terminate: remove each machine, and shrink its group.")
	return s
}

// refuseEmpty keeps an unset shell variable from widening the selection.
func refuseEmpty(given, fields *pflag.FlagSet) (err error) {
	given.Visit(func(flag *pflag.Flag) {
		if fields.Lookup(flag.Name) != nil && strings.Trim(flag.Value.String(), " []") == "" {
			err = fmt.Errorf("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	return err
}

// spec builds the spec for these nodes. The API server checks the ranges.
func (f *specFlags) spec(nodes []string) (v1alpha1.NodeRetirementSpec, error) {
	scope, err := f.scope(nodes)
	if err != nil {
		return v1alpha1.NodeRetirementSpec{}, err
	}
	return f.specFor(scope)
}

func (f *specFlags) specFor(scope v1alpha1.Scope) (spec v1alpha1.NodeRetirementSpec, err error) {
	spec.Scope = scope
	if spec.Mode, err = choose("--mode", f.mode, v1alpha1.ModeReplace, v1alpha1.ModeRemove); err != nil {
		return spec, err
	}
	unmanaged := cmp.Or(f.unmanaged, lo.If(f.terminate, "Terminate").ElseIf(f.group != "", "Drain").Else("Ignore"))
	if spec.UnmanagedNodes, err = choose("--unmanaged-nodes", unmanaged, v1alpha1.UnmanagedIgnore, v1alpha1.UnmanagedDrain, v1alpha1.UnmanagedTerminate); err != nil {
		return spec, err
	}
	// The annotations of the same meaning give these the controller's own parser.
	policy := settings.Resolve(&karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{
		v1alpha1.VictimOrderAnnotation: strings.Join(f.order, ","), v1alpha1.BatchSizeAnnotation: f.batchSize,
		v1alpha1.CanaryAnnotation: f.canary, v1alpha1.CanaryApprovalAnnotation: fmt.Sprint(f.canaryApproval),
	}}}, nil)
	if problem, bad := lo.First(policy.Problems); bad {
		flag := strings.TrimPrefix(strings.TrimPrefix(problem.Key, v1alpha1.Group+"/"), "victim-")
		return spec, fmt.Errorf("--%s %q: %s", flag, problem.Value, problem.Message)
	}
	spec.Canary, spec.CanaryApproval, spec.Soak, spec.IgnorePause = policy.Rollout.Canary, f.canaryApproval, v1alpha1.Duration(f.soak.String()), f.ignorePause
	spec.SelectionOrder, spec.BatchSize = policy.VictimOrder, policy.BatchSize
	f.constraints.MinAgeSeconds = int32(min(math.Ceil(time.Duration(f.minAge).Seconds()), math.MaxInt32))
	spec.NodeConstraints, spec.Hooks = lo.EmptyableToPtr(f.constraints), lo.EmptyableToPtr(f.hooks)
	spec.DrainTimeout, spec.StartBatchesWithin = v1alpha1.Duration(f.drainTimeout.String()), v1alpha1.Duration(f.startWithin.String())
	spec.ForceDrain, spec.Surge, spec.MinSavingsPercent = f.force, f.surge, f.minSavings
	return spec, nil
}

func (f *specFlags) scope(nodes []string) (v1alpha1.Scope, error) {
	scope := v1alpha1.Scope{
		NodePoolName: bareName(f.pool), NodeNames: nameSet(nodes), ExcludeNodeNames: nameSet(f.exclude), CapacityTypes: f.capacityTypes, Drifted: f.drifted,
	}
	selected, err := requirements(f.selector)
	if err != nil {
		return scope, fmt.Errorf("reading --selector, %w", err)
	}
	excluded, err := requirements(f.excludeSelector)
	if err != nil {
		return scope, fmt.Errorf("reading --exclude-selector, %w", err)
	}
	if len(excluded) > 0 {
		scope.ExcludeNodeSelectorTerms = []corev1.NodeSelectorTerm{{MatchExpressions: excluded}}
	}
	if f.group != "" {
		for _, label := range pools.GroupLabels {
			member := corev1.NodeSelectorRequirement{Key: label, Operator: corev1.NodeSelectorOpIn, Values: []string{f.group}}
			scope.NodeSelectorTerms = append(scope.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchExpressions: append(slices.Clone(selected), member)})
		}
	} else if len(selected) > 0 {
		scope.NodeSelectorTerms = []corev1.NodeSelectorTerm{{MatchExpressions: selected}}
	}
	if scope.NodePoolName == "" && !scope.Drifted && len(scope.NodeNames)+len(scope.NodeSelectorTerms)+len(scope.CapacityTypes) == 0 {
		return scope, errors.New("name some nodes, or pass --pool, --node-group, --selector, --capacity-type or --drifted")
	}
	return scope, nil
}

func nameSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(lo.Map(names, func(name string, _ int) string { return bareName(strings.TrimSpace(name)) }))))
}

var nodeOperators = map[selection.Operator]corev1.NodeSelectorOperator{
	selection.Equals: corev1.NodeSelectorOpIn, selection.DoubleEquals: corev1.NodeSelectorOpIn, selection.In: corev1.NodeSelectorOpIn,
	selection.NotEquals: corev1.NodeSelectorOpNotIn, selection.NotIn: corev1.NodeSelectorOpNotIn,
	selection.Exists: corev1.NodeSelectorOpExists, selection.DoesNotExist: corev1.NodeSelectorOpDoesNotExist,
	selection.GreaterThan: corev1.NodeSelectorOpGt, selection.LessThan: corev1.NodeSelectorOpLt,
}

func requirements(selector string) ([]corev1.NodeSelectorRequirement, error) {
	parsed, err := labels.ParseToRequirements(selector)
	return lo.Map(parsed, func(r labels.Requirement, _ int) corev1.NodeSelectorRequirement {
		return corev1.NodeSelectorRequirement{Key: r.Key(), Operator: nodeOperators[r.Operator()], Values: r.ValuesUnsorted()}
	}), err
}

// choose reads one of some words, in any letter case.
func choose[T ~string](flag, value string, words ...T) (T, error) {
	word, ok := lo.Find(words, func(word T) bool { return strings.EqualFold(string(word), value) })
	if !ok {
		return "", fmt.Errorf("%s %q is not one of %v", flag, value, words)
	}
	return word, nil
}
