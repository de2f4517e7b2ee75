package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/controllers/poolrun"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// changeFlags is the flags of every command that edits a pool's annotations.
type changeFlags struct {
	yes    consent
	wait   waitFlags
	dryRun bool
}

func (s *changeFlags) addTo(cmd *cobra.Command) {
	s.yes.addTo(cmd)
	s.wait.addTo(cmd)
	cmd.Flags().BoolVar(&s.dryRun, "dry-run", false, "Show what would happen, and change nothing.")
}

// annotations is an edit. Nil removes a key.
type annotations map[string]*string

func (e annotations) applyTo(pool report.Pool) report.Pool {
	pool.NodePool = pool.DeepCopy()
	pool.Annotations = lo.Assign(pool.Annotations)
	for key, value := range e {
		if delete(pool.Annotations, key); value != nil {
			pool.Annotations[key] = *value
		}
	}
	return pool
}

// poolRequest is a command that edits the annotations of the named pool, or of those that a selector matches.
type poolRequest struct {
	changeFlags
	name, selector string
	// usesZone is true if the edit depends on the pool's zone.
	usesZone bool
	editFor  func(report.Pool) (annotations, error)
}

// addSelectorTo makes the command's POOL optional.
func (r *poolRequest) addSelectorTo(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&r.selector, "selector", "l", "", "Select NodePools by their own labels.")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch selected := cmd.Flags().Changed("selector"); {
		case !selected:
			return argCount(1, 1)(cmd, args)
		case len(args) > 0:
			return errors.New("give a name or --selector, not both")
		case strings.TrimSpace(r.selector) == "": // An unset shell variable must not select every pool.
			return errors.New("--selector is empty; give it a value, or name a pool")
		default:
			return nil
		}
	}
}

// notEditableError is a pool to which an edit does not apply. A selector skips it.
type notEditableError struct{ error }

// poolChange is one pool's edit, and the verdicts before and after it.
type poolChange struct {
	edit      annotations
	pool      report.Pool
	changed   bool
	was, will settings.Verdict
}

// annotatePools carries out a request. It asks first if the edit, whatever it is, starts to remove nodes: clearing an
// override at night does so as surely as a disable.
func (a *app) annotatePools(ctx context.Context, r poolRequest) error {
	m := a.reader.Begin()
	changes, err := a.changesFor(ctx, &m, r)
	if apierrors.IsForbidden(err) && r.name != "" && bool(r.yes) && !r.dryRun && !r.usesZone && !r.wait.wanted() {
		return a.annotateUnread(ctx, r, err)
	} else if err != nil {
		return err
	}
	a.warnOfBlockers(ctx, m, changes)
	if err := a.previewRemovals(ctx, changes, r.changeFlags); err != nil {
		return err
	}
	for _, c := range changes {
		if c.changed && !r.dryRun {
			if err := a.patchAnnotations(ctx, c.pool.NodePool, c.edit); err != nil {
				return err
			}
		}
		verb, policy := lo.If(!c.changed, "is already").ElseIf(r.dryRun, "would be").Else("is now"), c.pool.Policy()
		a.out.Line("NodePool %s %s %s.", c.pool.Name, verb, stateOf(c.will.State.String(), c.will.Cause))
		if next := policy.Outlook(c.pool.NodePool, m.ObservedAt).NextDisable; !next.IsZero() && c.will.State != settings.Disabled {
			a.out.Line("It next turns off, and loses its nodes, on %s.", text.Moment(next, policy.Location()))
		}
	}
	if r.dryRun || !r.wait.wanted() {
		return nil
	}
	return a.followPools(ctx, r.wait, changes)
}

func (a *app) changesFor(ctx context.Context, m *report.Meta, r poolRequest) ([]poolChange, error) {
	selector, err := labels.Parse(r.selector)
	if err != nil {
		return nil, fmt.Errorf("reading --selector, %w", err)
	} else if r.name == "" && selector.Empty() {
		return nil, report.NoSuchPoolError{}
	}
	found, err := a.reader.Pools(ctx, m, r.name)
	if err != nil {
		return nil, err
	}
	var changes []poolChange
	for _, before := range lo.Filter(found, func(pool report.Pool, _ int) bool { return selector.Matches(labels.Set(pool.Labels)) }) {
		edit, err := r.editFor(before)
		if r.name == "" && errors.As(err, &notEditableError{}) {
			a.warn("skipped: " + err.Error())
			continue
		} else if err != nil {
			return nil, err
		}
		after := edit.applyTo(before)
		changes = append(changes, poolChange{
			edit: edit, pool: after, changed: !maps.Equal(before.Annotations, after.Annotations),
			was: before.Policy().At(before.NodePool, m.ObservedAt), will: after.Policy().At(after.NodePool, m.ObservedAt),
		})
	}
	if len(changes) == 0 {
		return nil, fmt.Errorf("no NodePool that this applies to matches %q; `kubectl get nodepools --show-labels` lists their labels", r.selector)
	}
	return changes, nil
}

// annotateUnread is for someone who may patch a pool, but not read what the edit will do.
func (a *app) annotateUnread(ctx context.Context, r poolRequest, denied error) error {
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: r.name}}
	edit, err := r.editFor(report.Pool{NodePool: pool})
	if err != nil {
		return err
	}
	if err := a.patchAnnotations(ctx, pool, edit); err != nil {
		return err
	}
	a.warn("what follows from this is unknown: " + report.Advice(denied))
	a.out.Line("NodePool %s has been annotated.", r.name)
	return nil
}

func (a *app) patchAnnotations(ctx context.Context, pool *karpv1.NodePool, edit annotations) error {
	metadata := map[string]any{"annotations": edit}
	if pool.UID != "" { // A later pool of the same name is not the one that was shown.
		metadata["uid"] = pool.UID
	}
	patch := lo.Must(json.Marshal(map[string]any{"metadata": metadata}))
	if err := a.kube.Patch(ctx, pool.DeepCopy(), client.RawPatch(types.MergePatchType, patch), a.author(ctx)); err != nil {
		return fmt.Errorf("annotating nodepool, %w", err)
	}
	return nil
}

func (a *app) warnOfBlockers(ctx context.Context, m report.Meta, changes []poolChange) {
	if a.reader.Controller(ctx, &m).State == report.Down {
		m.Warn("the controller is not running, so nothing happens until it is")
	}
	for _, c := range changes {
		policy := c.pool.Policy()
		if policy.Maintenance {
			m.Warn("maintenance is on, so no node leaves until it is off")
		}
		if paused := a.reader.Paused(ctx, &m, c.pool); paused != "" {
			m.Warn("no node leaves while NodePool %s is %s", c.pool.Name, paused)
		}
		for _, problem := range policy.Problems {
			m.Warn("NodePool %s has an invalid setting: %s", c.pool.Name, problem)
		}
		if !c.was.Open() && c.will.Open() {
			m.Warnings = append(m.Warnings, a.driftWarning(ctx, c.pool))
		}
	}
	a.warn(lo.Compact(m.Warnings)...)
}

// previewRemovals shows what each disable or decommission will do, and asks once.
func (a *app) previewRemovals(ctx context.Context, changes []poolChange, flags changeFlags) error {
	plans := 0
	for _, c := range changes {
		if pools.OriginFor(c.will) == "" || (c.will.State == c.was.State && !flags.dryRun) {
			continue
		}
		switch shown, err := a.previewRemoval(ctx, c); {
		case !apierrors.IsForbidden(err) && err != nil, flags.dryRun && err != nil:
			return err
		case err != nil && !bool(flags.yes):
			return fmt.Errorf("nothing was changed: this removes the nodes of NodePool %s. To go ahead with no plan, pass --yes. For a plan: %s", c.pool.Name, report.Advice(err))
		case err != nil:
			a.warn(fmt.Sprintf("the nodes of NodePool %s are removed with no plan shown: %s", c.pool.Name, report.Advice(err)))
		case shown:
			plans++
		}
	}
	if plans > 1 {
		a.out.Line("Each plan assumes that the other pools stay open, so more pods may have nowhere to go.")
	}
	if plans == 0 || flags.dryRun {
		return nil
	}
	return a.confirm(ctx, flags.yes)
}

// previewRemoval shows nothing for a pool with no nodes.
func (a *app) previewRemoval(ctx context.Context, c poolChange) (shown bool, err error) {
	if claims, err := fetch.Claims(ctx, a.kube, c.pool.Name); err != nil || len(claims) == 0 {
		return false, err
	}
	plan, err := a.plan(ctx, poolrun.New(c.pool.NodePool, c.pool.Policy(), pools.OriginFor(c.will)))
	if err != nil {
		return false, err
	}
	a.out.Line("This closes NodePool %s and removes its nodes.", c.pool.Name)
	printPlan(a.out, plan)
	return true, nil
}

// followPools follows one pool after another, within one timeout.
func (a *app) followPools(ctx context.Context, w waitFlags, changes []poolChange) error {
	if w.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(w.timeout))
		defer cancel()
	}
	for _, c := range changes {
		if len(changes) > 1 {
			a.out.Line("NodePool %s:", c.pool.Name)
		}
		if err := a.followPool(ctx, w, c.pool, c.will.State); err != nil {
			return err
		}
	}
	return nil
}

var settledPhases = map[settings.State]v1alpha1.PoolPhase{
	settings.Open: v1alpha1.PoolEnabled, settings.Held: v1alpha1.PoolHeld,
	settings.Disabled: v1alpha1.PoolDisabled, settings.Decommissioning: v1alpha1.PoolDecommissioned,
}

// followPool shows a pool until it has settled in the state, or something else has changed it.
func (a *app) followPool(ctx context.Context, w waitFlags, edited report.Pool, want settings.State) error {
	shown := sets.New[string]()
	return a.poll(ctx, w, func(ctx context.Context) (bool, error) {
		m := a.reader.Begin()
		pool, err := a.reader.Pool(ctx, &m, edited.Name)
		if errors.As(err, &report.NoSuchPoolError{}) && want == settings.Decommissioning {
			return true, nil
		} else if err != nil {
			return false, err
		}
		if now := pool.Policy().At(pool.NodePool, m.ObservedAt); now.State != want {
			return false, exitError{fmt.Errorf("NodePool %s is now %s", pool.Name, stateOf(now.State.String(), now.Cause)), exitCancelled}
		}
		if pool.State.Phase == settledPhases[want] {
			a.out.Progress(1, 1, string(pool.State.Phase))
			return true, nil
		}
		run := &v1alpha1.NodeRetirement{}
		if pool.State.Retirement != "" {
			err = client.IgnoreNotFound(a.kube.Get(ctx, client.ObjectKey{Name: pool.State.Retirement}, run))
		}
		if apierrors.IsForbidden(err) { // The PoolState has the run's message too.
			run.Status.Message, err = pool.State.Message, nil
		}
		a.showRun(run, shown)
		return false, err
	})
}
