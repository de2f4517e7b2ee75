package retirement

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/awslabs/operatorpkg/object"
	"github.com/awslabs/operatorpkg/status"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/fake"
	"sigs.k8s.io/karpenter/pkg/controllers/state"

	"github.com/ebbtide-k8s/ebbtide/internal/controllers/livesettings"
	"github.com/ebbtide-k8s/ebbtide/internal/karpenter/simulation"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/kube/fresh"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// nothingServed is an API server with no objects. Tests put their own straight into the informers.
type nothingServed struct{ *toolscache.ListWatch }

func (nothingServed) IsWatchListSemanticsUnSupported() bool { return true }

// cachedOnly reads from a real cache, and panics at a write.
type cachedOnly struct {
	client.Client
	cache cache.Cache
}

func (c cachedOnly) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	return c.cache.Get(ctx, key, obj, opts...)
}

func (c cachedOnly) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	return c.cache.List(ctx, list, opts...)
}

func (c cachedOnly) put(tb testing.TB, obj client.Object) {
	lo.Must0(lo.Must(fetch.Store(tb.Context(), c.cache, obj)).Update(obj))
}

func cacheOf(c *Controller) cachedOnly { return c.deps.Client.Client.(cachedOnly) }

func requestFor(run *v1alpha1.NodeRetirement) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKeyFromObject(run)}
}

func reconciliationOf(ctx context.Context, c *Controller, run *v1alpha1.NodeRetirement) *reconciliation {
	return &reconciliation{Controller: c, ctx: ctx, ordered: ctx, name: run.Name, tracked: c.track(run.Name, run), oracle: c.newOracle(ctx)}
}

// duringObservation holds the executor's next look at the cluster up until happen has returned.
func duringObservation(c *Controller, happen func()) {
	var once sync.Once
	c.deps.Disrupting = func(...string) bool {
		once.Do(happen)
		return false
	}
}

func newCachedOnly(tb testing.TB) cachedOnly {
	served := nothingServed{&toolscache.ListWatch{
		ListWithContextFunc:  func(context.Context, metav1.ListOptions) (runtime.Object, error) { return &metav1.List{}, nil },
		WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return watch.NewFake(), nil },
	}}
	informers := lo.Must(cache.New(&rest.Config{Host: "127.0.0.1:0"}, cache.Options{
		Mapper: testrestmapper.TestOnlyStaticRESTMapper(scheme.Scheme),
		NewInformer: func(_ toolscache.ListerWatcher, kind runtime.Object, _ time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
			return toolscache.NewSharedIndexInformer(served, kind, 0, indexers)
		},
	}))
	go func() { _ = informers.Start(tb.Context()) }()
	informers.WaitForCacheSync(tb.Context())
	return cachedOnly{cache: informers}
}

// drainingRun returns an executor, and a run whose reconciles have nothing to write.
func drainingRun(tb testing.TB, size int) (*Controller, *v1alpha1.NodeRetirement) {
	g, ctx, kube, provider := NewWithT(tb), tb.Context(), newCachedOnly(tb), fake.NewCloudProvider()
	put := func(obj client.Object) {
		obj.SetUID(types.UID(fmt.Sprintf("%T %s", obj, obj.GetName())))
		kube.put(tb, obj)
	}
	class := object.GVK(provider.GetSupportedNodeClasses()[0])
	run := fillForRun(put, size, &karpv1.NodeClassReference{Group: class.Group, Kind: class.Kind})
	c := NewController(Dependencies{
		Client: fresh.NewClient(kube), Clock: clock.RealClock{}, StockClock: clock.RealClock{}, Provider: provider,
		Cluster: state.NewCluster(clock.RealClock{}, kube, provider), Disrupting: func(...string) bool { return false },
		Recorder: simulation.Silent{}, Settings: livesettings.NewStore(kube, clock.RealClock{}, "kwok"),
	})
	lo.Must0(c.openStores(ctx, kube.cache))
	first, err := reconciliationOf(ctx, c, run).decide()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(first.snapshot.Pods).To(HaveLen(30 * size))
	g.Expect(first.Status.Counts.Leaving).To(BeEquivalentTo(size / 10))
	run.Status = *first.Status
	return c, run
}

func fillForRun(put func(client.Object), size int, class *karpv1.NodeClassReference) *v1alpha1.NodeRetirement {
	now := metav1.Now()
	run := &v1alpha1.NodeRetirement{ObjectMeta: metav1.ObjectMeta{Name: "roll"}, Spec: v1alpha1.NodeRetirementSpec{Scope: v1alpha1.Scope{NodePoolName: "prod"}}}
	batch := &v1alpha1.RetirementBatch{StartedAt: now, Stage: v1alpha1.BatchDraining, StageStartedAt: &now, ProgressedAt: &now}
	run.Status = v1alpha1.NodeRetirementStatus{Phase: v1alpha1.RetirementDraining, StartedAt: &now, BatchSize: int32(size / 10), Batch: batch, Health: &v1alpha1.RunHealth{}}
	put(run)
	put(&karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "prod"}})
	for i := range size {
		marked := metav1.ObjectMeta{
			Name:   fmt.Sprint("node-", i),
			Labels: map[string]string{karpv1.NodePoolLabelKey: "prod", v1alpha1.RetirementLabel: run.Name}, Annotations: map[string]string{v1alpha1.CordonedAnnotation: "true"},
		}
		put(&corev1.Node{
			ObjectMeta: marked, Spec: corev1.NodeSpec{ProviderID: marked.Name, Unschedulable: true},
			Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		})
		if run.Status.Victims = append(run.Status.Victims, marked.Name); i < size/10 {
			marked.DeletionTimestamp, batch.NodeClaims = &now, append(batch.NodeClaims, marked.Name)
		}
		put(&karpv1.NodeClaim{ObjectMeta: marked, Spec: karpv1.NodeClaimSpec{NodeClassRef: class}, Status: karpv1.NodeClaimStatus{
			ProviderID: marked.Name, Conditions: []status.Condition{{Type: karpv1.ConditionTypeInitialized, Status: metav1.ConditionTrue}},
		}})
	}
	for app := range size / 5 {
		named := metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("app-", app)}
		selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": named.Name}}
		put(&policyv1.PodDisruptionBudget{
			ObjectMeta: named, Spec: policyv1.PodDisruptionBudgetSpec{Selector: selector}, Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: int32(app % 50)},
		})
		deployment, set := &appsv1.Deployment{ObjectMeta: named, Spec: appsv1.DeploymentSpec{Replicas: new(int32(150))}}, &appsv1.ReplicaSet{ObjectMeta: named}
		put(deployment)
		set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(deployment, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
		put(set)
		batch.Workloads = append(batch.Workloads, v1alpha1.Workload{Kind: "Deployment", Namespace: "shop", Name: named.Name, UID: deployment.UID, Ready: 150})
		for i := range 150 {
			put(&corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{
					Namespace: "shop", Name: fmt.Sprint(named.Name, "-", i), Labels: map[string]string{"app": named.Name, "pod-template-hash": "1"},
					OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))},
				},
				Spec:   corev1.PodSpec{NodeName: fmt.Sprint("node-", (app*151+i*37)%size)},
				Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
			})
		}
	}
	return run
}
