package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/test/environment"
	"github.com/ebbtide-k8s/ebbtide/test/wire/datacenter"
	"github.com/ebbtide-k8s/ebbtide/test/wire/sandbox"
)

// strayPool does not exist. It is on the tags of a machine that has lost its NodeClaim.
const strayPool = "lost"

// world is one cloud's cluster, mock and controller, and what the scenario remembers between steps.
type world struct {
	// WithT belongs to the step that is running.
	*WithT
	cloud
	ctx        context.Context
	cluster    *environment.Cluster
	kube       client.Client
	dc         *datacenter.Datacenter
	mock       mock
	trap       *sandbox.Trap
	launch     sandbox.Options
	controller *environment.Process
	nodeClass  *unstructured.Unstructured

	// stranger is the provider ID of a machine that is not Karpenter's.
	stranger string
	// The pool "blue" is closed between these times.
	closedAt, opensAt time.Time
	settingsVersion   int
}

func newGomega(t *testing.T) *WithT {
	g := NewWithT(t)
	// The wait is long because clusters share a small machine. It costs nothing unless a step fails.
	g.SetDefaultEventuallyTimeout(3 * time.Minute)
	g.SetDefaultEventuallyPollingInterval(300 * time.Millisecond)
	return g
}

func newWorld(t *testing.T, c cloud) *world {
	w := &world{WithT: newGomega(t), cloud: c, ctx: t.Context(), nodeClass: &unstructured.Unstructured{}}
	w.readYAML(filepath.Join("testdata", c.name+"-nodeclass.yaml"), w.nodeClass)
	binary, err := environment.Binary("ebbtide-" + c.name)
	w.Expect(err).NotTo(HaveOccurred())

	w.cluster, err = environment.Start(w.ctx, environment.Options{CRDs: w.providerCRDs()})
	w.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(w.cluster.Stop)
	w.kube = w.cluster.Client
	version, err := discovery.NewDiscoveryClientForConfigOrDie(w.cluster.Config).ServerVersion()
	w.Expect(err).NotTo(HaveOccurred())

	w.dc = datacenter.New(w.kube, version.GitVersion)
	w.mock, w.trap = c.startMock(w.dc), sandbox.NewTrap()
	t.Cleanup(w.mock.Close)
	t.Cleanup(w.trap.Close)
	w.mock.Plant(strayPool)
	w.stranger = w.mock.Plant("")

	env, err := w.mock.Environment(w.cluster.Dir)
	w.Expect(err).NotTo(HaveOccurred())
	env["FEATURE_GATES"] = "StaticCapacity=true,NodeOverlay=true"
	env["TERMINATE_UNMANAGED_NODES"] = "true"
	// With only the chart's rights, one that it lacks fails the test.
	kubeconfig, err := w.cluster.ChartKubeconfig(w.ctx, map[string]any{
		"cloud": c.name, "settings": map[string]any{"clusterName": env["CLUSTER_NAME"]},
		"ebbtide": map[string]any{"takeover": map[string]any{"terminate": true}},
	})
	w.Expect(err).NotTo(HaveOccurred())
	w.launch = sandbox.Options{Binary: binary, Env: env, Trap: w.trap, Kubeconfig: kubeconfig}
	w.startController()
	t.Cleanup(func() {
		// The controller must not outlive its mock, whose port another process could then take.
		w.controller.Kill()
		if t.Failed() {
			w.describe(t)
		}
	})
	return w
}

func (w *world) startController() {
	controller, err := sandbox.Start(w.ctx, w.cluster, w.launch)
	w.Expect(err).NotTo(HaveOccurred(), "the mock's faults: %q, the proxy's catch: %q", w.dc.Faults(), w.trap.Caught())
	w.controller = controller
}

// providerCRDs include the provider's own edition of Karpenter's, which has further rules on labels.
func (w *world) providerCRDs() []*apiextensionsv1.CustomResourceDefinition {
	dir, err := goCommand(w.ctx, "list", "-m", "-f", "{{.Dir}}", w.module)
	w.Expect(err).NotTo(HaveOccurred())
	files, err := filepath.Glob(filepath.Join(strings.TrimSpace(dir), "pkg", "apis", "crds", "*.yaml"))
	w.Expect(files, err).NotTo(BeEmpty())
	var definitions []*apiextensionsv1.CustomResourceDefinition
	for _, file := range files {
		definition := &apiextensionsv1.CustomResourceDefinition{}
		w.readYAML(file, definition)
		definitions = append(definitions, definition)
	}
	return definitions
}

func (w *world) readYAML(file string, into any) {
	content, err := os.ReadFile(file)
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(yaml.Unmarshal(content, into)).To(Succeed())
}

// trouble lists what no step may cause, and no wait can mend.
func (w *world) trouble() []string {
	trouble := w.dc.Faults()
	for _, request := range w.trap.Caught() {
		trouble = append(trouble, "tried to leave loopback: "+request)
	}
	if w.controller.Exited() {
		trouble = append(trouble, "the controller has exited")
	}
	for line := range strings.Lines(w.controller.Logs()) {
		ownError := strings.Contains(line, `"level":"ERROR"`) && strings.Contains(line, `"controller":"ebbtide.`)
		if ownError || strings.Contains(line, "is forbidden") || strings.Contains(line, "Observed a panic") {
			trouble = append(trouble, text.Clip(line, 600))
		}
	}
	return trouble
}

// eventually gives up at the first trouble.
func eventually[T any](w *world, read func() T) AsyncAssertion {
	return w.Eventually(func() T {
		if trouble := w.trouble(); len(trouble) > 0 {
			StopTrying(strings.Join(trouble, "\n")).Now()
		}
		return read()
	})
}

func (w *world) describe(t *testing.T) {
	state, _ := w.cluster.Kubectl(context.Background(), "get", "poolstates,noderetirements,nodeclaims,nodes,pods", "-o", "wide")
	report := []string{state}
	for _, r := range w.dc.Requests() {
		report = append(report, fmt.Sprint(r.At.UTC().Format(time.TimeOnly), " ", r.Operation, " ", r.NodeName, " of ", r.Pool, ": ", r.Outcome))
	}
	lines := slices.DeleteFunc(strings.Split(w.controller.Logs(), "\n"), func(line string) bool {
		return strings.Contains(line, `"message":"Starting `)
	})
	for _, line := range lines[max(0, len(lines)-40):] {
		var entry struct{ Time, Level, Controller, Message, Error string }
		if json.Unmarshal([]byte(line), &entry) == nil {
			line = fmt.Sprint(entry)
		}
		report = append(report, text.Clip(line, 400))
	}
	t.Log(strings.Join(report, "\n"))
}
