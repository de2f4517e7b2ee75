package environment

import (
	"context"
	"regexp"
)

var webhookService = regexp.MustCompile(`service: \{.*path: (.*)\}`)

// InstallPlacement applies the chart's placement webhook, aimed at a free loopback port in place of its Service, and
// returns that port.
func (c *Cluster) InstallPlacement(ctx context.Context) (string, error) {
	ports, err := c.reservePorts(1)
	if err != nil {
		return "", err
	}
	manifests, err := renderChart(ctx, map[string]any{"ebbtide": map[string]any{"placement": map[string]any{"enabled": true}}}, "placement.yaml")
	if err != nil {
		return "", err
	}
	return ports[0], c.Apply(ctx, webhookService.ReplaceAll(manifests, []byte("url: https://localhost:"+ports[0]+"$1")))
}
