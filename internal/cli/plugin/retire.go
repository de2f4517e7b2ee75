package plugin

import (
	"context"
	"fmt"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *app) retireCommand() *cobra.Command {
	var (
		fields specFlags
		flags  runFlags
		shrink bool
	)
	cmd := &cobra.Command{
		Use:   "retire [NODE...] [--pool POOL | --node-group NAME | -l SELECTOR]",
		Short: "Replace or remove chosen nodes", ValidArgsFunction: a.names(nodeKind),
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVar(&shrink, "shrink", false, "Remove exactly the named nodes of a static pool, and lower its replicas. Always waits.")
	specSet := fields.flagSet()
	cmd.Flags().AddFlagSet(specSet)
	cmd.MarkFlagsMutuallyExclusive("terminate", "unmanaged-nodes")
	cmd.MarkFlagsMutuallyExclusive("pool", "node-group")
	lo.Must0(cmd.RegisterFlagCompletionFunc("pool", a.names(poolKind)))
	cmd.RunE = a.connected(func(ctx context.Context, args []string) (err error) {
		err = refuseEmpty(cmd.Flags(), specSet)
		cmd.Flags().Visit(func(flag *pflag.Flag) {
			shapesRun := specSet.Lookup(flag.Name) != nil || flag.Name == "name" || flag.Name == "output"
			if err == nil && shrink && shapesRun && flag.Name != "pool" && flag.Name != "ignore-pause" {
				err = fmt.Errorf("--shrink removes exactly the named nodes, so it takes no --%s", flag.Name)
			}
		})
		if err != nil {
			return err
		}
		if shrink {
			return a.shrink(ctx, bareName(fields.pool), nameSet(args), fields.ignorePause, flags.changeFlags)
		}
		spec, err := fields.spec(args)
		if err != nil {
			return err
		}
		return a.requestRun(ctx, spec, flags)
	})
	return cmd
}
