package suites

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/pools"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/protection"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// These read the API server. Poll one with Eventually(claimsOf).WithArguments("pool").

// claimsOf lists a pool's NodeClaims, terminating ones included, the oldest first.
func claimsOf(pool string) []*karpv1.NodeClaim {
	GinkgoHelper()
	claims, err := fetch.Claims(ctx, kube, pool)
	Expect(err).NotTo(HaveOccurred())
	slices.SortStableFunc(claims, func(a, b *karpv1.NodeClaim) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return claims
}

func nodesOf(pool string) []*corev1.Node {
	GinkgoHelper()
	nodes, err := fetch.ListNodes(ctx, kube, client.MatchingLabels{karpv1.NodePoolLabelKey: pool})
	Expect(err).NotTo(HaveOccurred())
	return nodes
}

// cordonedNodes names the cordoned nodes of all pools.
func cordonedNodes() []string {
	GinkgoHelper()
	nodes, err := fetch.ListNodes(ctx, kube)
	Expect(err).NotTo(HaveOccurred())
	return lo.FilterMap(nodes, func(node *corev1.Node, _ int) (string, bool) { return node.Name, node.Spec.Unschedulable })
}

func podsOf(app string) []*corev1.Pod {
	GinkgoHelper()
	pods, err := fetch.ListPods(ctx, kube, client.MatchingLabels{"app": app})
	Expect(err).NotTo(HaveOccurred())
	return pods
}

func serving(pod *corev1.Pod) bool { return pod.DeletionTimestamp.IsZero() && protection.Ready(pod) }

func readyPods(app string) int {
	GinkgoHelper()
	return lo.CountBy(podsOf(app), serving)
}

// stateOf is a pool's status, or the zero value while it has no PoolState.
func stateOf(pool string) v1alpha1.PoolStateStatus {
	GinkgoHelper()
	state := &v1alpha1.PoolState{}
	Expect(client.IgnoreNotFound(kube.Get(ctx, client.ObjectKey{Name: pool}, state))).To(Succeed())
	return state.Status
}

// statusOf is a run's status, or the zero value if there is no such run.
func statusOf(run string) v1alpha1.NodeRetirementStatus {
	GinkgoHelper()
	found := &v1alpha1.NodeRetirement{}
	if run != "" {
		Expect(client.IgnoreNotFound(kube.Get(ctx, client.ObjectKey{Name: run}, found))).To(Succeed())
	}
	return found.Status
}

// runsOf lists the runs whose scope names the pool, the oldest first.
func runsOf(pool string) []v1alpha1.NodeRetirement {
	GinkgoHelper()
	var list v1alpha1.NodeRetirementList
	Expect(kube.List(ctx, &list)).To(Succeed())
	slices.SortStableFunc(list.Items, func(a, b v1alpha1.NodeRetirement) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return lo.Filter(list.Items, func(run v1alpha1.NodeRetirement, _ int) bool { return run.Spec.Scope.NodePoolName == pool })
}

// eventsOn returns "Reason: message" for each event on this very object.
func eventsOn(obj client.Object) []string {
	GinkgoHelper()
	var list corev1.EventList
	Expect(kube.List(ctx, &list, client.MatchingFields{"involvedObject.uid": string(obj.GetUID())})).To(Succeed())
	return lo.Map(list.Items, func(event corev1.Event, _ int) string { return event.Reason + ": " + event.Message })
}

func names[T client.Object](objects []T) []string {
	return lo.Map(objects, func(obj T, _ int) string { return obj.GetName() })
}

func eventuallyPhase(pool string, phase v1alpha1.PoolPhase) {
	GinkgoHelper()
	Eventually(stateOf).WithArguments(pool).Should(HaveField("Phase", phase))
}

func eventuallyReady(app string, pods int) {
	GinkgoHelper()
	Eventually(readyPods).WithArguments(app).Should(Equal(pods))
}

// eventuallyNodes waits until the pool has exactly this many NodeClaims, all initialized and none terminating.
func eventuallyNodes(pool string, count int) []*karpv1.NodeClaim {
	GinkgoHelper()
	var claims []*karpv1.NodeClaim
	Eventually(func(g Gomega) {
		claims = claimsOf(pool)
		g.Expect(names(claims)).To(HaveLen(count))
		for _, claim := range claims {
			g.Expect(pools.Is(claim, karpv1.ConditionTypeInitialized) && claim.DeletionTimestamp.IsZero()).To(BeTrue(), "%s is not in service", claim.Name)
		}
	}).Should(Succeed())
	return claims
}

// expectNoMarks waits until no Node or NodeClaim carries a mark of a run, and no node is cordoned by one.
func expectNoMarks() {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		claims, err := fetch.ListClaims(ctx, kube)
		g.Expect(err).NotTo(HaveOccurred())
		nodes, err := fetch.ListNodes(ctx, kube)
		g.Expect(err).NotTo(HaveOccurred())
		var objects []client.Object
		for _, claim := range claims {
			objects = append(objects, claim)
		}
		for _, node := range nodes {
			objects = append(objects, node)
		}
		for _, obj := range objects {
			keys := lo.Without(lo.Keys(obj.GetLabels(), obj.GetAnnotations()), v1alpha1.DestinationAnnotation)
			g.Expect(keys).NotTo(ContainElement(HavePrefix(v1alpha1.Group)), "on %s", obj.GetName())
		}
	}).Should(Succeed())
}

// reread brings the object up to date, and returns it.
func reread[T client.Object](obj T) T {
	GinkgoHelper()
	Expect(kube.Get(ctx, client.ObjectKeyFromObject(obj), obj)).To(Succeed())
	return obj
}

func exists(obj client.Object) bool {
	GinkgoHelper()
	err := kube.Get(ctx, client.ObjectKeyFromObject(obj), obj.DeepCopyObject().(client.Object))
	Expect(client.IgnoreNotFound(err)).To(Succeed())
	return err == nil
}

// nodeOf waits until a NodeClaim is initialized, and names its Node.
func nodeOf(claim *karpv1.NodeClaim) string {
	GinkgoHelper()
	Eventually(func() bool { return pools.Is(reread(claim), karpv1.ConditionTypeInitialized) }).Should(BeTrue())
	return claim.Status.NodeName
}

// ownRun is the status of the run that is disabling or decommissioning the pool.
func ownRun(pool string) v1alpha1.NodeRetirementStatus { return statusOf(stateOf(pool).Retirement) }

// conditionOf returns "Status: message" for one of a PoolState's conditions, or "" if it is absent.
func conditionOf(pool, conditionType string) string {
	if c := meta.FindStatusCondition(stateOf(pool).Conditions, conditionType); c != nil {
		return string(c.Status) + ": " + c.Message
	}
	return ""
}

func eventuallyRun(run string, phase v1alpha1.RetirementPhase) v1alpha1.NodeRetirementStatus {
	GinkgoHelper()
	var found v1alpha1.NodeRetirementStatus
	Eventually(func() v1alpha1.RetirementPhase {
		if found = statusOf(run); found.Phase != phase && found.Phase.Finished() {
			StopTrying(fmt.Sprintf("the run ended %s: %s", found.Phase, found.Message)).Now()
		}
		return found.Phase
	}).Should(Equal(phase))
	return found
}

// eventuallySays waits until the pool's one-line message holds every part.
func eventuallySays(pool string, parts ...string) {
	GinkgoHelper()
	Eventually(func() string { return stateOf(pool).Message }).Should(containing(parts...))
}

func containing(parts ...string) OmegaMatcher {
	return And(lo.Map(parts, func(part string, _ int) OmegaMatcher { return ContainSubstring(part) })...)
}

// eventuallyUsable waits until Karpenter would launch from a pool.
func eventuallyUsable(pool string) {
	GinkgoHelper()
	Eventually(func() bool { return reread(nodePool(pool)).StatusConditions().Root().IsTrue() }).Should(BeTrue())
}
