package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fresh"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pause"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

func (a *app) unpauseCommand() *cobra.Command {
	var flags poolChoice
	cmd := &cobra.Command{
		Use: "unpause [POOL... | PAUSE... | -l SELECTOR]", Short: "Lift the pauses of some pools or of all, or a pause by its name",
		ValidArgsFunction: a.names(poolKind, pauseKind),
	}
	flags.addTo(cmd)
	cmd.RunE = a.connected(func(ctx context.Context, args []string) error { return a.unpause(ctx, args, flags) })
	return cmd
}

// lifting is what unpause was asked for.
type lifting struct {
	everything    bool
	pools, pauses []string
	selector      *metav1.LabelSelector
}

// liftingOf reads the arguments. A name that a pool and a pause share is the pool's, unless its kind says otherwise.
func liftingOf(args []string, selector string, pools []report.Pool, all pause.List) (l lifting, err error) {
	if l.selector, err = labelSelector(selector); err != nil {
		return l, err
	}
	l.everything = len(args) == 0 && l.selector == nil
	if l.selector != nil {
		chosen := pause.Read(&v1alpha1.DisruptionPause{Spec: v1alpha1.DisruptionPauseSpec{NodePoolSelector: l.selector}})
		l.pools = lo.FilterMap(pools, func(pool report.Pool, _ int) (string, bool) { return pool.Name, chosen.Covers(pool.NodePool) })
		if len(l.pools) == 0 && !lo.SomeBy(all, l.sameSelector) {
			return l, fmt.Errorf("no NodePool matches %q, and no pause has that selector; `kubectl ebbtide status` lists both", selector)
		}
	}
	for _, arg := range args {
		name := bareName(strings.TrimSpace(arg))
		// A pause can outlive a pool that it names.
		isPool := lo.SomeBy(pools, func(pool report.Pool) bool { return pool.Name == name }) ||
			lo.SomeBy(all, func(p pause.Pause) bool { return slices.Contains(p.Spec.NodePools, name) })
		switch kind := strings.ToLower(strings.TrimSuffix(strings.TrimSpace(arg), name)); {
		case isPool && !strings.HasPrefix(kind, "disruptionpause"):
			l.pools = append(l.pools, name)
		case !strings.HasPrefix(kind, "nodepool") && lo.SomeBy(all, func(p pause.Pause) bool { return p.Name == name }):
			l.pauses = append(l.pauses, name)
		default:
			return l, fmt.Errorf("no NodePool or DisruptionPause is named %q; `kubectl ebbtide status` lists both", arg)
		}
	}
	return l, nil
}

func (l lifting) sameSelector(p pause.Pause) bool {
	if l.selector == nil || p.Spec.NodePoolSelector == nil {
		return false
	}
	// Parsing it again writes matchLabels as expressions.
	its, err := labelSelector(metav1.FormatLabelSelector(p.Spec.NodePoolSelector))
	return err == nil && equality.Semantic.DeepEqual(its, l.selector)
}

// effectOn says whether a pause goes altogether, or else which pools leave its list. A pause that covers more than was
// asked for and has no list stays, and so does one that has yet to begin, unless it is named.
func (l lifting) effectOn(p pause.Pause, now time.Time) (whole bool, leaving []string) {
	switch {
	case slices.Contains(l.pauses, p.Name):
		return true, nil
	case !p.InForce(now):
		return false, nil
	case l.everything || l.sameSelector(p):
		return true, nil
	}
	leaving = lo.Intersect(p.Spec.NodePools, l.pools)
	// An empty list would mean every pool.
	return len(leaving) > 0 && lo.Every(leaving, p.Spec.NodePools), leaving
}

func (a *app) unpause(ctx context.Context, args []string, flags poolChoice) error {
	before, err := a.reader.Pauses(ctx, "")
	if err != nil {
		return err
	}
	pools, err := a.reader.Pools(ctx, &before.Meta, "")
	if err != nil {
		return err
	}
	all, err := fetch.Pauses(ctx, a.kube)
	if err != nil {
		return err
	}
	asked, err := liftingOf(args, flags.selector, pools, all)
	if err != nil {
		return err
	}
	described, lifted := lo.KeyBy(before.Items, func(p report.Pause) string { return p.Name }), false
	concerned, left := slices.Clone(asked.pools), []report.Pause{}
	for _, p := range all {
		whole, leaving := asked.effectOn(p, before.ObservedAt)
		rest, live := described[p.Name]
		if whole || len(leaving) > 0 {
			if err := a.lift(ctx, p, whole, leaving, flags.dryRun); err != nil {
				return err
			}
			lifted = true
			concerned, rest.Pools = append(concerned, rest.Pools...), lo.Without(rest.Pools, leaving...)
		}
		if live && !whole {
			left = append(left, rest)
		}
	}
	a.warnOfFreedDrift(ctx, pools, before, left)
	return a.showPausesLeft(lo.Filter(left, func(p report.Pause, _ int) bool { return asked.everything || lo.Some(p.Pools, concerned) }), lifted)
}

func (a *app) lift(ctx context.Context, p pause.Pause, whole bool, leaving []string, dryRun bool) (err error) {
	switch {
	case dryRun:
	case whole:
		err = a.deletePause(ctx, p)
	default:
		narrowed := p.DeepCopy()
		narrowed.Spec.NodePools = lo.Without(p.Spec.NodePools, leaving...)
		err = a.kube.Patch(ctx, narrowed, fresh.Locked(p.DisruptionPause))
	}
	if err != nil {
		return fmt.Errorf("lifting DisruptionPause %s, %w", p.Name, err)
	}
	reason := lo.Ternary(p.Spec.Reason == "", "", fmt.Sprintf(" (%q)", p.Spec.Reason))
	a.out.Line("DisruptionPause %s%s %s lifted%s.", p.Name, reason, lo.Ternary(dryRun, "would be", "is"), phrase(" for ", text.Some(leaving, shownPools, ", ")))
	return nil
}

// warnOfFreedDrift looks at the open pools that were paused before, and that no pause which is left blocks.
func (a *app) warnOfFreedDrift(ctx context.Context, pools []report.Pool, before report.List[report.Pause], left []report.Pause) {
	for _, pool := range pools {
		blocks := func(p report.Pause) bool { return p.InForce && slices.Contains(p.Pools, pool.Name) }
		if lo.SomeBy(before.Items, blocks) && !lo.SomeBy(left, blocks) && pool.Policy().At(pool.NodePool, before.ObservedAt).Open() {
			a.warn(lo.Compact([]string{a.driftWarning(ctx, pool)})...)
		}
	}
}

// showPausesLeft fails if the pools are paused and nothing was done about it.
func (a *app) showPausesLeft(left []report.Pause, lifted bool) error {
	holding := lo.SomeBy(left, func(p report.Pause) bool { return p.InForce })
	if !lifted && !holding {
		a.out.Line("No pause is in force there.")
	}
	for _, p := range left {
		a.out.Line("Still there: %s", describePause(p))
		a.out.Line("  To lift it for all of its pools: kubectl ebbtide unpause disruptionpause/%s", p.Name)
	}
	if !lifted && holding {
		return errors.New("nothing was changed: the pause on these pools may cover others too, so lift it by its name")
	}
	return nil
}
