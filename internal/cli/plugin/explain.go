package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ebbtide-k8s/ebbtide/internal/cli/plugin/screen"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

// maxShownBlockers keeps the explanation of a large pool on a few screens. Its data has them all.
const maxShownBlockers = 15

func (a *app) explainCommand() *cobra.Command {
	var f format
	cmd := &cobra.Command{
		Use: "explain NODE | pod/NAME | run/NAME | pool/NAME", Short: "Show what blocks a node, a pod, a run or a pool, and what to do",
		Args: argCount(1, 2), ValidArgsFunction: a.completeSubject,
	}
	f.addTo(cmd)
	cmd.RunE = a.connected(func(ctx context.Context, args []string) error {
		kind, name, typed := strings.Cut(strings.Join(args, "/"), "/")
		if !typed {
			kind, name = "node", kind
		}
		if name == "" || strings.HasSuffix(name, "/") {
			return errors.New("the name is empty; write NODE, pod/NAME, run/NAME or pool/NAME")
		}
		// kubectl writes a kind in the singular or the plural, and may add its group.
		switch singular, _, _ := strings.Cut(strings.ToLower(kind), "."); strings.TrimSuffix(singular, "s") {
		case "node", "no", "nodeclaim":
			return readAndShow(ctx, a, f, name, a.reader.Explain, printExplanation)
		case "pod", "po":
			return readAndShow(ctx, a, f, name, a.explainPod, printPodExplanation)
		case "run", "noderetirement":
			return readAndShow(ctx, a, f, name, a.reader.ExplainRun, printRunExplanation)
		case "pool", "nodepool", "poolstate":
			return readAndShow(ctx, a, f, name, a.reader.ExplainPool, printPoolExplanation)
		default:
			return fmt.Errorf("explain knows no kind %q; write NODE, pod/NAME, run/NAME or pool/NAME", kind)
		}
	})
	return cmd
}

// explainPod reads --namespace as kubectl's users expect: as the pod's, and not the controller's.
func (a *app) explainPod(ctx context.Context, name string) (report.PodExplanation, error) {
	anywhere, namespace := *a.reader, a.reader.Namespace
	anywhere.Namespace = ""
	if given, rest, qualified := strings.Cut(name, "/"); qualified {
		namespace, name = given, rest
	}
	return anywhere.ExplainPod(ctx, namespace, name)
}

func (a *app) completeSubject(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	kind, name, _ := strings.Cut(prefix, "/")
	list, known := map[string]schema.GroupVersionKind{"run": runKind, "pool": poolKind, "node": nodeKind}[kind]
	if !known || kind == prefix {
		return a.names(nodeKind)(cmd, args, prefix)
	}
	names, directive := a.names(list)(cmd, args, name)
	return lo.Map(names, func(name string, _ int) string { return kind + "/" + name }), directive
}

func printExplanation(s *screen.Screen, e report.Explanation) {
	printHeading(s, "Node "+e.Name, phrase("NodeClaim ", e.NodeClaim), phrase("NodePool ", e.Pool), phrase("node group ", e.NodeGroup),
		lo.Ternary(e.Cordoned, "cordoned", ""), lo.Ternary(e.Drifted && e.Due == "", "drifted", ""), lo.Ternary(e.Leaving, "leaving", ""),
		lo.Ternary(e.Due != "", "due for a rollout ("+e.Due+")", ""), phrase("selected by run ", e.Retirement))
	free := lo.If(e.Leaving, "").ElseIf(e.Due != "", " Its pool's rollout is about to select it.").
		Else(" It stays until Karpenter disrupts it, or until `kubectl ebbtide retire " + e.Name + "`.")
	printBlockers(s, unshared(e.Obstacles), "To release it", e.Incomplete, "Nothing blocks it."+free)
	printEvents(s, e.Events, e.ObservedAt)
}

func printPodExplanation(s *screen.Screen, e report.PodExplanation) {
	name := e.Namespace + "/" + e.Name
	printHeading(s, "Pod "+name, string(e.Phase), phrase("on node ", e.Node), lo.Ternary(e.Workload == "Pod/"+name, "with no controller", "of "+e.Workload))
	free := "Nothing blocks it. It moves when its node leaves, as after `kubectl ebbtide retire " + e.Node + "`."
	if e.Phase == corev1.PodSucceeded || e.Phase == corev1.PodFailed {
		free = "It has ended."
	}
	printBlockers(s, unshared(e.Obstacles), "What to do", e.Incomplete, free)
	printEvents(s, e.Events, e.ObservedAt)
}

func printRunExplanation(s *screen.Screen, e report.RunExplanation) {
	printHeading(s, "Run "+e.Name, phrase("NodePool ", text.Some(e.Pools, 3, ", ")), startedBy(e.Run), string(e.Phase)+phrase(": ", e.Message))
	printBlockers(s, e.Obstacles, "What to do", e.Incomplete, lo.Ternary(e.Phase.Finished(), "It has ended.", "Nothing blocks it, beyond what its message says."))
	if !e.DryRun {
		printOptimizationResult(s, e.Optimization)
	}
	printEvents(s, e.Events, e.ObservedAt)
}

func printPoolExplanation(s *screen.Screen, e report.PoolExplanation) {
	printHeading(s, "NodePool "+e.Name, text.Count(e.Nodes, "node"), phrase("next off ", upcoming(e.NextOff, e.ObservedAt)),
		phrase("next on ", upcoming(e.NextOn, e.ObservedAt)), string(e.Phase)+phrase(": ", e.Message))
	s.Line("What keeps it from launching nodes:")
	printBlockers(s, unshared(e.LaunchObstacles), "What to do", false, "Nothing.")
	if len(e.Obstacles) > 0 || e.Nodes > 0 {
		s.Line("")
		s.Line("What keeps its nodes from leaving:")
		printBlockers(s, e.Obstacles, "What to do", e.Incomplete, "Nothing.")
	}
	printEvents(s, e.Events, e.ObservedAt)
}

func printHeading(s *screen.Screen, parts ...string) {
	s.Line("%s", strings.Join(lo.Compact(parts), ", "))
	s.Line("")
}

func unshared(obstacles []report.Obstacle) []report.SharedObstacle {
	return lo.Map(obstacles, func(o report.Obstacle, _ int) report.SharedObstacle { return report.SharedObstacle{Obstacle: o} })
}

// printBlockers prints none if there is no blocker and everything could be read.
func printBlockers(s *screen.Screen, blockers []report.SharedObstacle, lead string, incomplete bool, none string) {
	for i, blocker := range lo.Slice(blockers, 0, maxShownBlockers) {
		s.Line("%d. %s", i+1, blocker.Message)
		if len(blocker.Nodes) > 0 {
			s.Line("   %s: %s", lo.Ternary(len(blocker.Nodes) == 1, "Node", "Nodes"), text.Some(blocker.Nodes, 3, ", "))
		}
		s.Line("   %s: %s", lead, blocker.Release)
	}
	if more := len(blockers) - maxShownBlockers; more > 0 {
		s.Line("and %d more, which -o yaml shows", more)
	}
	if incomplete {
		s.Line("Not everything could be read, so something else may block it.")
	} else if len(blockers) == 0 {
		s.Line("%s", none)
	}
}

func printEvents(s *screen.Screen, events []report.Event, now time.Time) {
	if len(events) == 0 {
		return
	}
	s.Line("")
	table := screen.NewTable("AGE", "EVENT", "MESSAGE")
	for _, event := range events {
		table.Row(age(event.Time, now), event.Reason, event.Message)
	}
	s.Table(table)
}

// phrase is empty if the value is.
func phrase(lead, value string) string { return lo.Ternary(value == "", "", lead+value) }
