package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/ebbtide-k8s/ebbtide/test/environment"
)

const (
	awsModule   = "github.com/aws/karpenter-provider-aws"
	azureModule = "github.com/Azure/karpenter-provider-azure"
)

// providers tell each provider by the start of its packages' paths. kwok's API types are no provider: the local
// cluster installs its CRDs.
var providers = map[string]string{
	"aws":   awsModule + "/",
	"azure": azureModule + "/",
	"kwok":  "sigs.k8s.io/karpenter/kwok/cloudprovider",
}

// testOnly matches the fakes and the test code of Karpenter, its providers and Ebbtide.
var testOnly = regexp.MustCompile(`(karpenter|ebbtide).*/(fake|test)(/|$)`)

func goCommand(ctx context.Context, args ...string) (string, error) {
	root, err := environment.RepositoryRoot()
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = root, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s, %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(out), nil
}

func linkedBy(t *testing.T, args ...string) []string {
	out, err := goCommand(t.Context(), append([]string{"list", "-buildvcs=false", "-deps"}, args...)...)
	NewWithT(t).Expect(out, err).NotTo(BeEmpty())
	return strings.Fields(out)
}

func providersAmong(packages []string) []string {
	return lo.Keys(lo.PickBy(providers, func(_, prefix string) bool {
		return lo.SomeBy(packages, func(path string) bool { return strings.HasPrefix(path, prefix) })
	}))
}

// Two providers in one binary panic on a flag that they share, and a fake changes Karpenter's labels as it loads.
func TestEachProgramLinksItsOwnProviderAndNoFake(t *testing.T) {
	g := NewWithT(t)
	root, err := environment.RepositoryRoot()
	g.Expect(err).NotTo(HaveOccurred())
	programs := map[string][]string{}
	for name := range providers {
		programs["controller/ebbtide-"+name] = []string{name}
	}
	// Every other program, such as the kubectl plugin, links none.
	others, err := os.ReadDir(filepath.Join(root, "cmd"))
	g.Expect(err).NotTo(HaveOccurred())
	for _, other := range others {
		if other.IsDir() && other.Name() != "controller" {
			programs[other.Name()] = nil
		}
	}
	g.Expect(os.ReadDir(filepath.Join(root, "cmd", "controller"))).To(HaveLen(len(providers)))

	for program, wanted := range programs {
		t.Run(program, func(t *testing.T) {
			g := NewWithT(t)
			packages := linkedBy(t, "./cmd/"+program)
			g.Expect(providersAmong(packages)).To(ConsistOf(wanted))
			g.Expect(lo.Filter(packages, func(path string, _ int) bool { return testOnly.MatchString(path) })).To(BeEmpty())
		})
	}
}

// A mock that shared code with a provider would share its mistakes too.
func TestTheMocksLinkNoProvider(t *testing.T) {
	NewWithT(t).Expect(providersAmong(linkedBy(t, "-test", "./test/wire/..."))).To(BeEmpty())
}

// go install refuses a module with either directive.
func TestGoModHasNoReplaceOrExclude(t *testing.T) {
	g := NewWithT(t)
	out, err := goCommand(t.Context(), "mod", "edit", "-json")
	g.Expect(err).NotTo(HaveOccurred())
	var module struct{ Require, Replace, Exclude []any }
	g.Expect(json.Unmarshal([]byte(out), &module)).To(Succeed())
	g.Expect(module.Require).NotTo(BeEmpty())
	g.Expect(module.Replace).To(BeEmpty())
	g.Expect(module.Exclude).To(BeEmpty())
}
