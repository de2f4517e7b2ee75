package chart

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

// differences are all the ways in which our chart may differ from stock's, as patterns over the lines of facts. A
// leading "+" is what only ours has, and "-" what only stock has.
var differences = map[string][]string{
	"both": {
		`^[+-]\S+ \.metadata\.labels\.(helm\.sh/chart|app\.kubernetes\.io/version)=`,
		`^[+-]Deployment/\S+ \S+\.containers\[(controller|main)\]\.image=`,
		`^\+Deployment/\S+ \.spec\.template\.metadata\.labels\.ebbtide\.dev/controller=`,
		`^\+Deployment/\S+ \S+\.env\[POD_NAME\]`,
		// Only with a memory limit.
		`^\+Deployment/\S+ \S+\.env\[PACE_GARBAGE_COLLECTION\]`,
		`^\+ConfigMap/scaling/ebbtide-settings `,
		`^\+CustomResourceDefinition/`,
		`^\+ValidatingAdmissionPolicy(Binding)?/ebbtide-drain-first `,
		`^\+(Cluster)?Role(Binding)?/\S+-ebbtide `,
		`^\+((Cluster)?Role(Binding)?|ServiceAccount|Job)/\S+-cleanup `,
		// A default, written out since it is part of a field that is applied as a whole.
		`^\+Deployment/\S+ \S+\.env\[SYSTEM_NAMESPACE\]\.valueFrom\.fieldRef\.apiVersion="v1"`,
		// Nothing reads this variable.
		`^-Deployment/\S+ \S+\.env\[KUBERNETES_MIN_VERSION\]`,
	},
	"aws": {
		// Nothing reads events.
		`^-ClusterRole/\S+-core may (get|list|watch) /events `,
	},
	"azure": {
		// The provider has no webhook any more, and touches no node's lease.
		`^-Deployment/\S+ \S+\.env\[(DISABLE_WEBHOOK|WEBHOOK_PORT|WEBHOOK_METRICS_PORT)\]`,
		`^-(Deployment|Service)/\S+ \S+\.ports\[(webhook-metrics|https-webhook)\]`,
		`^-Secret/\S+-cert `,
		`^-ClusterRole/\S+-core may \w+ apiextensions\.k8s\.io/`,
		`^-Role/\S+ may \w+ /(secrets|configmaps) `,
		`^-Role(Binding)?/kube-node-lease/`,
		// It reads one ConfigMap.
		`^\+Role/\S+ may get /configmaps \[upcoming-maintenance-window\]`,
	},
}

func TestOnlyListedDifferencesFromStock(t *testing.T) {
	t.Parallel()
	for cloud := range providers {
		t.Run(cloud, func(t *testing.T) {
			t.Parallel()
			g, stock := newGomega(t), stockChart(t, cloud)
			allowed, used := slices.Concat(differences["both"], differences[cloud]), sets.New[string]()
			patterns := map[string]*regexp.Regexp{}
			for _, pattern := range allowed {
				patterns[pattern] = regexp.MustCompile(pattern)
			}
			for _, flags := range [][]string{
				{"--set=settings.clusterName=production"},
				{"--values=testdata/emptied.yaml"},
				{"--values=testdata/common.yaml", "--values=testdata/" + cloud + ".yaml", "--api-versions=monitoring.coreos.com/v1"},
			} {
				before, err := render(t, stock, flags...)
				g.Expect(err).NotTo(HaveOccurred())
				after, err := render(t, ourChart, append(flags, ours(cloud))...)
				g.Expect(err).NotTo(HaveOccurred())

				unlisted := slices.DeleteFunc(diff(facts(before), facts(after)), func(line string) bool {
					i := slices.IndexFunc(allowed, func(pattern string) bool { return patterns[pattern].MatchString(line) })
					if i >= 0 {
						used.Insert(allowed[i])
					}
					return i >= 0
				})
				g.Expect(unlisted).To(BeEmpty(), "with %s", flags)
			}
			g.Expect(sets.New(allowed...).Difference(used)).To(BeEmpty(), "listed, but no longer different")
		})
	}
}

// People copy stock's values.yaml whole, and --reuse-values carries it along.
func TestStocksDefaultsCauseNoWarning(t *testing.T) {
	t.Parallel()
	for cloud := range providers {
		for _, tool := range []helmTool{helm3, helm4} {
			cmd := tool.template(t, ourChart, ours(cloud), withoutUpstreamCRDs, "--values="+stockChart(t, cloud)+"/values.yaml", "--set=settings.clusterName=production")
			var warnings strings.Builder
			cmd.Stderr = &warnings
			g := newGomega(t)
			g.Expect(cmd.Run()).To(Succeed(), warnings.String)
			g.Expect(warnings.String()).To(BeEmpty(), "%s on %s", tool, cloud)
		}
	}
}

func diff(before, after sets.Set[string]) (lines []string) {
	for _, line := range sets.List(before.Difference(after)) {
		lines = append(lines, "-"+line)
	}
	for _, line := range sets.List(after.Difference(before)) {
		lines = append(lines, "+"+line)
	}
	return lines
}

// facts returns a line for each value and each right, so that neither order nor layout counts as a difference.
func facts(all manifests) sets.Set[string] {
	lines := sets.New[string]()
	for id, object := range all {
		for key, value := range object.Object {
			switch {
			case key == "rules":
				lines.Insert(rights(id, value)...)
			case key != "spec" || object.GetKind() != "CustomResourceDefinition":
				lines.Insert(leaves(id+" ."+key, value)...)
			}
		}
	}
	return lines
}

func rights(id string, rules any) (lines []string) {
	for _, item := range rules.([]any) {
		rule := item.(map[string]any)
		for _, group := range rule["apiGroups"].([]any) {
			for _, resource := range rule["resources"].([]any) {
				for _, verb := range rule["verbs"].([]any) {
					names, _ := rule["resourceNames"].([]any)
					lines = append(lines, fmt.Sprintf("%s may %s %s/%s %s", id, verb, group, resource, names))
				}
			}
		}
	}
	return lines
}

func leaves(path string, value any) (lines []string) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		if len(value) == 0 {
			return []string{path + "={}"}
		}
		for key, child := range value {
			lines = append(lines, leaves(path+"."+key, child)...)
		}
	case []any:
		// Of two variables with one name, the last counts.
		items := map[any]any{}
		for i, item := range value {
			if fields, ok := item.(map[string]any); ok && fields["name"] != nil {
				items[fields["name"]] = item
			} else {
				items[i] = item
			}
		}
		for key, item := range items {
			lines = append(lines, leaves(fmt.Sprintf("%s[%v]", path, key), item)...)
		}
	default:
		return []string{fmt.Sprintf("%s=%#v", path, value)}
	}
	return lines
}

func TestEveryStockKeyIsCompared(t *testing.T) {
	t.Parallel()
	for cloud := range providers {
		g, compared := newGomega(t), sets.New[string]()
		for _, file := range []string{"common", "emptied", cloud} {
			compared.Insert(keysOf(t, "testdata/"+file+".yaml")...)
		}
		g.Expect(sets.List(compared)).To(ContainElements(keysOf(t, stockChart(t, cloud)+"/values.yaml")), cloud)
	}
}

// keysOf returns the keys of a values file, and those under controller and settings.
func keysOf(t *testing.T, path string) (keys []string) {
	t.Helper()
	g := NewWithT(t)
	text, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	var top map[string]any
	g.Expect(yaml.Unmarshal(text, &top)).To(Succeed())
	for key, value := range top {
		keys = append(keys, key)
		if key == "controller" || key == "settings" {
			for child := range value.(map[string]any) {
				keys = append(keys, key+"."+child)
			}
		}
	}
	return keys
}
