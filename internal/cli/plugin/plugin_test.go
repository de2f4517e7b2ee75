package plugin

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

// isolate keeps a test from any cluster but the one that it names.
func isolate(t testing.TB) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("COLUMNS", "")
}

func run(t testing.TB, args ...string) (code int, stdout, stderr string) {
	streams, _, out, errOut := genericiooptions.NewTestIOStreams()
	return Run(t.Context(), args, streams), out.String(), errOut.String()
}

// largeCluster serves 200 pools of 25 nodes, and 20 runs that have selected all 5,000. It has no pods to list.
func largeCluster(t testing.TB) string {
	var (
		nodePools karpv1.NodePoolList
		states    v1alpha1.PoolStateList
		runs      = v1alpha1.NodeRetirementList{Items: make([]v1alpha1.NodeRetirement, 20)}
	)
	for i := range 200 {
		pool := karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("pool-%03d", i), Annotations: map[string]string{
			v1alpha1.DisableCronAnnotation: "0 20 * * MON-FRI", v1alpha1.EnableCronAnnotation: "0 8 * * MON-FRI", v1alpha1.TimezoneAnnotation: "Asia/Tokyo",
		}}}
		nodePools.Items = append(nodePools.Items, pool)
		states.Items = append(states.Items, v1alpha1.PoolState{ObjectMeta: pool.ObjectMeta, Status: v1alpha1.PoolStateStatus{
			Phase: v1alpha1.PoolEnabled, Nodes: 25, NextDisableAt: new(metav1.NewTime(time.Date(2020, 3, 2, 11, 0, 0, 0, time.UTC))),
			Executions: lo.Times(v1alpha1.MaxExecutions, func(int) v1alpha1.Execution { return v1alpha1.Execution{Time: metav1.Now(), Message: "by schedule"} }),
		}})
		run := &runs.Items[i/10]
		run.Name = fmt.Sprint("run-", i/10)
		run.Status.Victims = append(run.Status.Victims, lo.Times(25, func(n int) string { return fmt.Sprintf("%s-%05d", pool.Name, n) })...)
	}
	replies := map[string]any{"/api": metav1.APIVersions{}, "nodepools": nodePools, "poolstates": states, "noderetirements": runs}
	var groups metav1.APIGroupList
	for version, kinds := range map[string][]string{"karpenter.sh/v1": {"NodePool"}, "ebbtide.dev/v1alpha1": {"PoolState", "NodeRetirement", "DisruptionPause", "RebalancePolicy"}, "coordination.k8s.io/v1": {"Lease"}} {
		groups.Groups = append(groups.Groups, metav1.APIGroup{
			Name: path.Dir(version), Versions: []metav1.GroupVersionForDiscovery{{GroupVersion: version, Version: path.Base(version)}},
		})
		replies["/apis/"+version] = metav1.APIResourceList{GroupVersion: version, APIResources: lo.Map(kinds, func(kind string, _ int) metav1.APIResource {
			return metav1.APIResource{Name: strings.Replace(strings.ToLower(kind)+"s", "ys", "ies", 1), Kind: kind}
		})}
	}
	replies["/apis"], replies["leases"], replies["disruptionpauses"], replies["rebalancepolicies"] = groups, struct{}{}, struct{}{}, struct{}{}
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		reply, ok := replies[r.URL.Path]
		if !ok {
			reply, ok = replies[path.Base(r.URL.Path)]
		}
		if !ok {
			t.Errorf("unexpected request for %s", r.URL)
		}
		w.Header().Set("Content-Type", "application/json")
		lo.Must0(json.NewEncoder(w).Encode(reply))
	})
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestStatusOfALargeClusterReadsNoPodsOrNodes(t *testing.T) {
	isolate(t)
	g, server := NewWithT(t), largeCluster(t)
	code, out, errOut := run(t, "kubectl-ebbtide", "status", "--server", server)
	g.Expect(code).To(BeZero(), errOut)
	g.Expect(strings.Count(out, "Enabled  25     2020-03-02 20:00 JST")).To(Equal(200))
	_, out, _ = run(t, "kubectl-ebbtide", "status", "pool-015", "--server", server)
	g.Expect(out).To(And(ContainSubstring("run-1 "), Not(ContainSubstring("run-2 "))))
	_, out, _ = run(t, "/bin/kubectl_complete-ebbtide", "sta")
	g.Expect(out).To(HavePrefix("status\t"))
}

func BenchmarkStatus(b *testing.B) {
	isolate(b)
	server := largeCluster(b)
	for b.Loop() {
		if code, _, errOut := run(b, "kubectl-ebbtide", "status", "--server", server); code != 0 {
			b.Fatal(errOut)
		}
	}
}

func TestEachFailureGetsOneLine(t *testing.T) {
	isolate(t)
	closed := httptest.NewServer(nil)
	closed.Close()
	untrusted := httptest.NewTLSServer(nil)
	defer untrusted.Close()
	loggedOut := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	bare := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "application/json"); r.URL.Path != "/api" && r.URL.Path != "/apis" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, "{}")
	})
	for server, want := range map[string]string{
		"":            "no cluster is configured",
		closed.URL:    "cannot reach " + closed.Listener.Addr().String() + " (connection refused)",
		untrusted.URL: "certificate is not trusted",
		bare:          "lacks Ebbtide's or Karpenter's CRDs",
		loggedOut:     "log in again",
	} {
		g := NewWithT(t)
		code, out, errOut := run(t, "kubectl-ebbtide", "status", "--server", server, "--token", "none")
		g.Expect(code).To(Equal(exitFailure))
		g.Expect(out).To(BeEmpty())
		g.Expect(strings.Split(errOut, "\n")).To(HaveExactElements(ContainSubstring(want), ""))
	}
}

func TestHelpFits(t *testing.T) {
	isolate(t)
	for _, command := range []string{"help", "retire", "optimize", "hold", "lint", "cleanup", "pause", "unpause", "rollout"} {
		_, out, _ := run(t, "kubectl-ebbtide", command, "--help")
		NewWithT(t).Expect(out).To(And(ContainSubstring("Usage:"), Not(MatchRegexp(`.{101}`))))
	}
}

func TestTheExamplesAndTheChartsValuesPassLint(t *testing.T) {
	isolate(t)
	g := NewWithT(t)
	code, out, errOut := run(t, "kubectl-ebbtide", "lint", "--strict", "-f", "../../../examples", "-f", "../../../charts/ebbtide/values.yaml")
	g.Expect(code).To(BeZero(), out+errOut)
	bad := filepath.Join(t.TempDir(), "values.yaml")
	g.Expect(os.WriteFile(bad, []byte("ebbtide: {disruptionCooldown: soon}"), 0o600)).To(Succeed())
	code, _, _ = run(t, "kubectl-ebbtide", "lint", "-f", bad)
	g.Expect(code).To(Equal(exitFailure))
}

func TestVersionShowsBothAndWarnsIfTheyDiffer(t *testing.T) {
	isolate(t)
	g, out := NewWithT(t), &strings.Builder{}
	g.Expect(runOn(t, newFixture().client(interceptor.Funcs{}), out, "version")).To(BeZero())
	g.Expect(out.String()).To(MatchRegexp(`^Plugin: +\S+\nController: 0.3.0\nwarning: the versions differ`))
	same := versionReport{Plugin: "0.3.0"}
	same.compare(report.Controller{State: report.Alive, Version: "0.3.0"})
	g.Expect(same.Warnings).To(BeEmpty())
	code, stdout, stderr := run(t, "kubectl-ebbtide", "version")
	g.Expect(fmt.Sprint(code, stdout, stderr)).To(MatchRegexp(`^0Plugin: .*\nController: unknown\nwarning: .*no cluster is configured`))
}

func TestItSignsInAsKubectlDoes(t *testing.T) {
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp":99999999999}`)) + ".sig"
	credential := fmt.Sprintf(`{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":%q}}`, token)
	for name, user := range map[string]string{
		"oidc": "{auth-provider: {name: oidc, config: {idp-issuer-url: 'https://127.0.0.1:1', client-id: test, id-token: " + token + "}}}",
		"exec": "{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: echo, args: ['" + credential + "']}}",
	} {
		isolate(t)
		var seen atomic.Value
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			seen.Store(r.Header.Get("Authorization"))
			w.WriteHeader(http.StatusForbidden)
		}))
		t.Cleanup(server.Close)
		lo.Must0(os.WriteFile(os.Getenv("KUBECONFIG"), fmt.Appendf(nil, `# A comment keeps this from being read as JSON.
{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
 clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}], users: [{name: u, user: %s}], kind: Config, apiVersion: v1}`, server.URL, user), 0o600))
		_, _, stderr := run(t, "kubectl-ebbtide", "status")
		NewWithT(t).Expect(seen.Load()).To(Equal("Bearer "+token), "%s: %s", name, stderr)
	}
}
