package environment

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ChartKubeconfig applies only the ServiceAccount and the RBAC that the chart renders in kube-system, and returns the
// path of a kubeconfig for that account. values may be nil, and their cloud defaults to kwok. A namespace that they
// name must exist.
//
// Calling it again replaces the rules of each role that it renders.
func (c *Cluster) ChartKubeconfig(ctx context.Context, values map[string]any) (string, error) {
	manifests, err := renderChart(ctx, values, "serviceaccount.yaml", "rbac-*.yaml")
	if err != nil {
		return "", err
	}
	if err := c.Apply(ctx, manifests); err != nil {
		return "", err
	}
	return c.ServiceAccountKubeconfig(ctx, metav1.NamespaceSystem, release)
}

const release = "karpenter"

// renderChart returns some of the chart's templates, rendered as for ChartKubeconfig.
func renderChart(ctx context.Context, values map[string]any, templates ...string) ([]byte, error) {
	helm, toolErr := Tool("helm")
	root, rootErr := RepositoryRoot()
	input, valuesErr := json.Marshal(lo.Assign(map[string]any{"cloud": "kwok"}, values))
	if err := errors.Join(toolErr, rootErr, valuesErr); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, helm, "template", release, filepath.Join(root, "charts", "ebbtide"),
		"--namespace="+metav1.NamespaceSystem, "--values=-",
		"--set=ebbtide.image.repository=ebbtide,serviceAccount.name="+release)
	for _, template := range templates {
		cmd.Args = append(cmd.Args, "--show-only=templates/"+template)
	}
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	manifests, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("rendering the chart, %w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return manifests, nil
}
