// Package plugin owns the commands of kubectl-ebbtide. They show what pkg/report reads, and act by writing the same
// annotations and objects that a person would: the controller does the work.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The auth providers that kubectl has, such as oidc.
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ebbtide-k8s/ebbtide/internal/cli/plugin/screen"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

const defaultRequestTimeout = 30 * time.Second

// The exit codes other than zero.
const (
	exitFailure = 1 + iota
	exitIncomplete
	exitRunFailed
	exitCancelled
	exitTimedOut
)

// exitError is an error with an exit code of its own.
type exitError struct {
	error
	code int
}

// app is what the commands share.
type app struct {
	streams     genericiooptions.IOStreams
	out, errOut *screen.Screen
	config      *genericclioptions.ConfigFlags
	lease       string
	// connect sets these.
	kube   client.Client
	reader *report.Reader
}

// Run carries out a command line, whose first word is the program, and returns the exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	// The libraries would log what each command reports in a line of its own.
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())

	a := &app{streams: streams, out: screen.New(streams.Out), errOut: screen.New(streams.ErrOut), config: genericclioptions.NewConfigFlags(false)}
	return a.execute(ctx, args)
}

func (a *app) execute(ctx context.Context, args []string) int {
	root := a.root()
	// kubectl asks a plugin for completions by running kubectl_complete-NAME, which may be a link to this program.
	if args[0] = filepath.Base(args[0]); strings.HasPrefix(args[0], "kubectl_complete-") {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, args[1:]...))
	} else {
		root.SetArgs(args[1:])
	}
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	a.errOut.Unbroken("error: " + report.Advice(err))
	exit := exitError{code: exitFailure}
	errors.As(err, &exit)
	return exit.code
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-ebbtide",
		Short:         "See and control when, how fast and in what order Karpenter's nodes leave",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl ebbtide"},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	root.SetIn(a.streams.In)
	root.SetOut(a.streams.Out)
	root.SetErr(a.streams.ErrOut)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), "FlagUsages", fmt.Sprint("FlagUsagesWrapped ", a.out.Width())))
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	flags := root.PersistentFlags()
	a.config.AddFlags(flags)
	flags.Lookup("namespace").Usage = "The controller's namespace. The default is wherever its Lease is. For explain pod/NAME, the pod's."
	flags.StringVar(&a.lease, "lease", report.DefaultLease, "The name of the controller's leader election Lease.")
	root.AddCommand(
		a.statusCommand(), a.scheduleCommand(), a.victimsCommand(), a.explainCommand(), a.historyCommand(), a.workloadsCommand(),
		a.rolloutCommand(), a.pauseCommand(), a.unpauseCommand(),
		a.savingsCommand(), a.candidatesCommand(),
		a.overrideCommand("enable", "enabled", "Turn a pool on, whatever its schedule says"),
		a.overrideCommand("disable", "disabled", "Turn a pool off and remove its nodes"),
		a.overrideCommand("hold", "held", "Keep a pool's nodes, and launch no more"),
		a.resumeCommand(), a.decommissionCommand(), a.retireCommand(), a.optimizeCommand(),
		a.cancelCommand(), a.continueCommand(), a.cleanupCommand(),
		a.lintCommand(), a.mcpCommand(), a.versionCommand(),
	)
	return root
}

// connect builds the clients, once. It sends no request.
func (a *app) connect() error {
	if a.reader != nil {
		return nil
	}
	// cli-runtime falls back to localhost:8080 when nothing is configured, which would hide the cause.
	loader := a.config.ToRawKubeConfigLoader()
	config, err := loader.ClientConfig()
	if err != nil {
		return err
	}
	if raw, _ := loader.RawConfig(); len(raw.Clusters) == 0 && *a.config.APIServer == "" && config.Host == clientcmd.ClusterDefaults.Server {
		return clientcmd.ErrEmptyConfig
	}
	if config.QPS = -1; config.Timeout == 0 {
		config.Timeout = defaultRequestTimeout
	}
	if a.kube, err = client.New(config, client.Options{}); err != nil {
		return fmt.Errorf("connecting to the cluster, %w", err)
	}
	a.reader = &report.Reader{Client: a.kube, Mapper: a.kube.RESTMapper(), Clock: clock.RealClock{}, Namespace: *a.config.Namespace, Lease: a.lease}
	return nil
}

// connected is the RunE of a command that needs a cluster.
func (a *app) connected(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := a.connect(); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
}

// argCount accepts a number of arguments within these bounds, and otherwise shows how the command is used.
func argCount(minArgs, maxArgs int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < minArgs || len(args) > maxArgs {
			return fmt.Errorf("usage: %s %s", cmd.Parent().CommandPath(), cmd.Use)
		}
		return nil
	}
}
