package plugin

import (
	"context"
	"fmt"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

// driftWarning is for a change that unblocks a pool. It is empty unless that may let Karpenter's own drift loose.
func (a *app) driftWarning(ctx context.Context, pool report.Pool) string {
	policy := pool.Policy()
	if policy.Rollout.Drift {
		return ""
	}
	claims, err := fetch.Claims(ctx, a.kube, pool.Name)
	if err != nil {
		return fmt.Sprintf("whether this releases drifted nodes of NodePool %s is unknown: %s", pool.Name, report.Advice(err))
	}
	drifted := pools.UnguardedDrift(pool.Name, policy, claims)
	if drifted == 0 {
		return ""
	}
	return fmt.Sprintf("this lets Karpenter replace %s of NodePool %s with no health check. To have a rollout do it: `kubectl annotate --overwrite nodepool %[2]s %s=true`",
		text.Count(drifted, "drifted node"), pool.Name, v1alpha1.RolloutAnnotation)
}

// reopenRefusal is the answer to a cancel of a closed pool's own run. The remedy reopens the pool.
func (a *app) reopenRefusal(ctx context.Context, name, remedy string) error {
	warning := ""
	if pool, err := a.reader.Pool(ctx, new(a.reader.Begin()), name); err == nil {
		warning = a.driftWarning(ctx, pool)
	}
	return fmt.Errorf("the pool would start this run again; %s%s", remedy, phrase(", but ", warning))
}
