package settings

import (
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// surgeWarnings spares a pool that only inherits the cluster's default.
func (p *Policy) surgeWarnings(pool *karpv1.NodePool) []Problem {
	var why string
	switch spec := pool.Spec; {
	case !p.SurgeConsolidation || tidy(pool.Annotations[v1alpha1.SurgeConsolidationAnnotation]) == "":
		return nil
	case spec.Replicas != nil:
		why = "a static pool is never consolidated; remove this"
	case spec.Disruption.ConsolidationPolicy == karpv1.ConsolidationPolicyWhenEmpty:
		why = "the pool consolidates only empty nodes; set its consolidationPolicy to WhenEmptyOrUnderutilized, or remove this"
	default:
		return nil
	}
	return []Problem{p.problemWith(surgeConsolidation, why)}
}
