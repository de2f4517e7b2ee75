package settings

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

func TestSurgeConsolidation(t *testing.T) {
	const byDefault = "surgeConsolidation: true"
	on := own{"surge-consolidation": "Yes"}
	onlyEmpty := karpv1.NodePoolSpec{Disruption: karpv1.Disruption{ConsolidationPolicy: karpv1.ConsolidationPolicyWhenEmpty}}
	for name, c := range map[string]struct {
		cluster string
		own     own
		spec    karpv1.NodePoolSpec
		on, bad bool
		says    string
	}{
		"unset":                        {own: own{"surge": "true"}},
		"the pool's":                   {own: on, on: true},
		"the cluster's":                {cluster: byDefault, on: true},
		"opted out":                    {cluster: byDefault, own: own{"surge-consolidation": "off"}},
		"invalid":                      {cluster: byDefault, own: own{"surge-consolidation": "enabled"}, bad: true, says: "enabled"},
		"misspelled":                   {own: own{"surgeConsolidation": "true"}, bad: true, says: "ebbtide.dev/surge-consolidation"},
		"the cluster's misspelled":     {cluster: "surgeConsolidaton: true", bad: true, says: "surgeConsolidation"},
		"on a static pool":             {own: on, spec: karpv1.NodePoolSpec{Replicas: new(int64(1))}, on: true, says: "static"},
		"with only empty nodes to go":  {own: on, spec: onlyEmpty, on: true, says: "WhenEmptyOrUnderutilized"},
		"inherited where it is no use": {cluster: byDefault, spec: onlyEmpty, on: true},
	} {
		t.Run(name, func(t *testing.T) {
			g, pool := NewWithT(t), poolWith(c.own)
			pool.Spec = c.spec
			p := Resolve(pool, clusterOf(c.cluster))
			g.Expect([]bool{p.SurgeConsolidation, p.BadSurgeConsolidation}).To(Equal([]bool{c.on, c.bad}))
			if said := slices.Concat(p.Problems, p.WarningsFor(pool)); c.says == "" {
				g.Expect(said).To(BeEmpty())
			} else {
				g.Expect(said).To(ConsistOf(WithTransform(Problem.String, ContainSubstring(c.says))))
			}
		})
	}
}
