package plugin

import (
	"context"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// said runs a command, and returns its exit code and its output as one line of words.
func said(t *testing.T, kube client.Client, command string) (int, string) {
	var out strings.Builder
	code := runOn(t, kube, &out, command)
	return code, strings.Join(strings.Fields(out.String()), " ")
}

func TestWhatUnblocksAPoolWarnsOfItsDrift(t *testing.T) {
	isolate(t)
	for _, c := range []struct {
		annotations map[string]string
		command     string
		warns       bool
	}{
		{map[string]string{"override": "held"}, "resume web --dry-run", true},
		{map[string]string{"override": "held", "rollout": "true"}, "resume web", false},
		{map[string]string{"override": "disabled"}, "enable web", true},
		{map[string]string{"override": "disabled"}, "hold web", false},
		{map[string]string{"override": "disabled"}, "cancel web-disable", true},
		{map[string]string{"decommission": "true"}, "decommission web --cancel", true},
		{nil, "enable web", false},
		{nil, "unpause --dry-run", true},
		{nil, "unpause incident", false},
		{map[string]string{"override": "held"}, "unpause", false},
	} {
		f := newFixture()
		f.pool("web", v1alpha1.PoolStateStatus{Phase: v1alpha1.PoolEnabled}, c.annotations)
		f.node("web", "web-a", "a", "", karpv1.ConditionTypeDrifted)
		f.node("web", "web-b", "b", "")
		for _, name := range []string{"incident", "freeze"} {
			add(f, &v1alpha1.DisruptionPause{ObjectMeta: named("", name), Spec: v1alpha1.DisruptionPauseSpec{NodePools: []string{"web"}}})
		}
		run := add(f, &v1alpha1.NodeRetirement{ObjectMeta: named("", "web-disable")})
		run.Spec.Scope.NodePoolName, run.Labels = "web", map[string]string{v1alpha1.OriginLabel: string(v1alpha1.OriginDisable)}
		_, out := said(t, f.client(interceptor.Funcs{}), c.command)
		NewWithT(t).Expect(strings.Contains(out, "replace 1 drifted node of NodePool web with no health check")).To(Equal(c.warns), "%s: %s", c.command, out)
	}
}

func TestContinueDoesNotRepeatTheWaitThatItEnded(t *testing.T) {
	isolate(t)
	for name, wait := range map[string]func(*v1alpha1.NodeRetirementStatus){
		"halt": func(s *v1alpha1.NodeRetirementStatus) { s.Health = &v1alpha1.RunHealth{HaltedAt: new(ago(0))} },
		"approval": func(s *v1alpha1.NodeRetirementStatus) {
			s.Canary = &v1alpha1.RunCanary{Phase: v1alpha1.CanaryAwaitingApproval, AwaitingApprovalSince: new(ago(0))}
		},
	} {
		f, reads := &fixture{}, 0
		wait(&add(f, &v1alpha1.NodeRetirement{ObjectMeta: named("", "run"), Status: v1alpha1.NodeRetirementStatus{Phase: v1alpha1.RetirementBlocked, Message: "STALE"}}).Status)
		// The controller takes until the third read to see the answer.
		kube := f.client(interceptor.Funcs{Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
			err := c.Get(ctx, key, obj)
			if reads++; reads > 2 {
				obj.(*v1alpha1.NodeRetirement).Status = v1alpha1.NodeRetirementStatus{Phase: v1alpha1.RetirementSucceeded}
			}
			return err
		}})
		_, out := said(t, kube, "continue run --wait")
		NewWithT(t).Expect(out).To(And(HaveSuffix("Succeeded"), Not(MatchRegexp("STALE|ebbtide continue"))), name)
	}
}

func TestStatusNamesANodeClassThatIsNotReady(t *testing.T) {
	isolate(t)
	f := newFixture()
	f.pool("web", v1alpha1.PoolStateStatus{Phase: v1alpha1.PoolEnabled}, nil).StatusConditions().SetFalse(karpv1.ConditionTypeNodeClassReady, "SubnetsNotFound", "no subnet matches")
	kube := f.client(interceptor.Funcs{})
	for _, command := range []string{"status", "explain pool/web"} {
		_, out := said(t, kube, command)
		NewWithT(t).Expect(out).To(MatchRegexp(`web:? launches no node, since its Class default is not Ready \(no subnet matches\)`))
	}
}
