package operator

import (
	"testing"

	. "github.com/onsi/gomega"
	coreoptions "sigs.k8s.io/karpenter/pkg/operator/options"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func TestTheHeapGrowsOnlyWhileNodesMoveAndWithinALimit(t *testing.T) {
	g := NewWithT(t)
	for phase, moves := range map[v1alpha1.RetirementPhase]bool{
		v1alpha1.RetirementDraining: true, v1alpha1.RetirementBlocked: false, v1alpha1.RetirementSucceeded: false,
	} {
		g.Expect(movesNodes([]*v1alpha1.NodeRetirement{{Status: v1alpha1.NodeRetirementStatus{Phase: phase}}})).To(Equal(moves), string(phase))
	}

	paces := func(on bool, limit int64, gogc string) bool {
		t.Setenv("GOGC", gogc)
		return pacesGC(coreoptions.ToContext((&options{paceGC: on}).ToContext(t.Context()), &coreoptions.Options{MemoryLimit: limit}))
	}
	g.Expect([]bool{paces(true, 1<<30, ""), paces(true, -1, ""), paces(true, 1<<30, "100"), paces(false, 1<<30, "")}).To(Equal([]bool{true, false, false, false}))
}
