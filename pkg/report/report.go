// Package report owns the read model that the kubectl plugin and its MCP server show. It reads straight from the API
// server, under the caller's credentials, and can write nothing.
//
// A report fails if its main source cannot be read. A lesser source that cannot be read becomes a warning.
package report

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// Reader makes reports.
type Reader struct {
	Client client.Reader
	Mapper meta.RESTMapper
	Clock  clock.Clock
	// Namespace is the controller's. If it is empty, the Reader looks for it.
	Namespace string
	// Lease names the controller's leader election Lease.
	Lease string
}

// Meta is part of every report.
type Meta struct {
	ObservedAt time.Time `json:"observedAt"`
	// Warnings say what the report lacks, and why.
	Warnings []string `json:"warnings"`
}

// List is a report of like items.
type List[T any] struct {
	Meta
	Items []T `json:"items"`
}

// Begin returns the Meta of a report that starts now.
func (r *Reader) Begin() Meta {
	return Meta{ObservedAt: r.Clock.Now().UTC().Truncate(time.Second), Warnings: []string{}}
}

// Lacks returns the warnings of any report.
func (m Meta) Lacks() []string { return m.Warnings }

// Warn adds a warning, once.
func (m *Meta) Warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(m.Warnings, warning) {
		m.Warnings = append(m.Warnings, warning)
	}
}

// Read reports whether a source was read, and warns if it was not.
func (m *Meta) Read(source string, err error) bool {
	if err != nil {
		m.Warn("%s could not be read: %s", source, Advice(err))
	}
	return err == nil
}

// Pool is a NodePool with what the controller last said of it.
type Pool struct {
	*karpv1.NodePool
	// State has no phase until the controller has seen this very pool.
	State v1alpha1.PoolStateStatus
}

// Policy is the pool's annotations as they are now, over the cluster settings that the controller has stored for it.
// That needs no access to the controller's namespace, and is right even while the ConfigMap is unreadable.
func (p Pool) Policy() *settings.Policy {
	policy := settings.ResolveStored(p.NodePool, p.State.Settings, nil)
	policy.Problems = slices.DeleteFunc(policy.Problems, func(p settings.Problem) bool { return p.Key == settings.ConfigMapName })
	return policy
}

// Pools reads the named pool, or all of them if the name is empty, sorted by name.
func (r *Reader) Pools(ctx context.Context, m *Meta, name string) ([]Pool, error) {
	var nodePools karpv1.NodePoolList
	if err := r.Client.List(ctx, &nodePools); err != nil {
		return nil, fmt.Errorf("listing nodepools, %w", err)
	}
	var states v1alpha1.PoolStateList
	if err := r.Client.List(ctx, &states); err != nil {
		return nil, fmt.Errorf("listing poolstates, %w", err)
	}
	byName := map[string]*v1alpha1.PoolState{}
	for i := range states.Items {
		byName[states.Items[i].Name] = &states.Items[i]
	}
	var found []Pool
	var others, unseen []string
	for i := range nodePools.Items {
		pool := Pool{NodePool: &nodePools.Items[i]}
		if name != "" && name != pool.Name {
			others = append(others, pool.Name)
			continue
		}
		if state := byName[pool.Name]; state != nil && state.Spec.NodePoolUID == pool.UID {
			pool.State = state.Status
		}
		if pool.State.Phase == "" {
			unseen = append(unseen, pool.Name)
		}
		found = append(found, pool)
	}
	if name != "" && len(found) == 0 {
		return nil, noSuchPool(name, others)
	}
	if len(unseen) > 0 {
		m.Warn("the controller has not reported on %s, so the phase and the cluster settings are unknown there", text.Some(unseen, 3, ", "))
	}
	slices.SortFunc(found, func(a, b Pool) int { return strings.Compare(a.Name, b.Name) })
	return found, nil
}

// Pool reads one pool.
func (r *Reader) Pool(ctx context.Context, m *Meta, name string) (Pool, error) {
	if name == "" {
		return Pool{}, noSuchPool(name, nil)
	}
	found, err := r.Pools(ctx, m, name)
	if err != nil {
		return Pool{}, err
	}
	return found[0], nil
}

// NoSuchPoolError is a name that no NodePool has.
type NoSuchPoolError struct{ Name, Nearest string }

func (e NoSuchPoolError) Error() string {
	if e.Nearest != "" {
		return fmt.Sprintf("no NodePool is named %q; did you mean %s?", e.Name, e.Nearest)
	}
	return fmt.Sprintf("no NodePool is named %q; `kubectl ebbtide status` lists them", e.Name)
}

func noSuchPool(name string, others []string) error {
	err, best := NoSuchPoolError{Name: name}, 0.5
	for _, other := range others {
		if ratio := difflib.NewMatcher(strings.Split(strings.ToLower(name), ""), strings.Split(other, "")).Ratio(); ratio > best {
			err.Nearest, best = other, ratio
		}
	}
	return err
}
