package settings

import (
	"slices"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// Check returns what is wrong with the cluster settings themselves, whether or not any pool would use it.
func (c *Cluster) Check() (problems, warnings []Problem) {
	layers := []layer{nil}
	for _, e := range c.entries {
		layers = append(layers, e.texts)
	}
	for _, entry := range layers {
		p := resolve(&karpv1.NodePool{}, entry, c.defaults)
		problems, warnings = append(problems, p.Problems...), append(warnings, p.Warnings...)
	}
	problems = lo.Uniq(problems)
	return problems, lo.Without(lo.Uniq(slices.Concat(warnings, c.warnings, c.spotWarnings)), problems...)
}
