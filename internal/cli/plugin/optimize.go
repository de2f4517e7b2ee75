package plugin

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func (a *app) optimizeCommand() *cobra.Command {
	var (
		fields specFlags
		flags  runFlags
	)
	cmd := &cobra.Command{
		Use: "optimize [POOL...]", Short: "Find a cheaper set of nodes for the same pods, and move to it", ValidArgsFunction: a.names(poolKind),
	}
	flags.addTo(cmd)
	specSet := fields.flagSet()
	for _, name := range []string{"min-savings-percent", "max-nodes", "batch-size", "surge", "canary", "canary-approval", "soak", "check-hook", "ignore-pause"} {
		cmd.Flags().AddFlag(specSet.Lookup(name))
	}
	cmd.Flag("max-nodes").Usage = "Remove at most this many nodes."
	cmd.RunE = a.connected(func(ctx context.Context, args []string) error {
		if err := refuseEmpty(cmd.Flags(), specSet); err != nil {
			return err
		}
		if cmd.Flags().Changed("max-nodes") && fields.constraints.MaxNodes == 0 {
			return errors.New("--max-nodes is 0: give 1 or more, or leave it out for no limit")
		}
		names := nameSet(args)
		spec, err := fields.specFor(scopeOfPools(names))
		if err != nil {
			return err
		}
		for _, name := range names {
			if _, err := a.reader.Pool(ctx, new(a.reader.Begin()), name); err != nil {
				return err
			}
		}
		spec.Optimize = true
		return a.requestRun(ctx, spec, flags)
	})
	return cmd
}

// scopeOfPools covers every pool if none is named.
func scopeOfPools(names []string) v1alpha1.Scope {
	member := corev1.NodeSelectorRequirement{Key: karpv1.NodePoolLabelKey, Operator: corev1.NodeSelectorOpIn, Values: names}
	switch len(names) {
	case 0:
		member.Operator = corev1.NodeSelectorOpExists
	case 1:
		return v1alpha1.Scope{NodePoolName: names[0]}
	}
	return v1alpha1.Scope{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{member}}}}
}
