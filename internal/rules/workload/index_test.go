package workload

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func ownedBy(kind string, uid types.UID) metav1.ObjectMeta {
	return metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: kind, Name: string(uid), UID: uid, Controller: new(true)}}}
}

func TestIndexCountsAcrossRevisions(t *testing.T) {
	set := func(kind string, owner types.UID, replicas int32) *appsv1.ReplicaSet {
		return &appsv1.ReplicaSet{ObjectMeta: ownedBy(kind, owner), Spec: appsv1.ReplicaSetSpec{Replicas: &replicas}}
	}
	index := Index{
		"web": &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: new(int32(4))}}, "web-1": set("Deployment", "web", 1),
		"canary-1": set("Rollout", "canary", 2), "canary-2": set("Rollout", "canary", 1),
		"db": &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: new(metav1.Now())}, Spec: appsv1.StatefulSetSpec{Replicas: new(int32(3))}},
	}
	detached := metav1.ObjectMeta{
		Labels: map[string]string{v1alpha1.DetachedLabel: "run"}, OwnerReferences: []metav1.OwnerReference{{Kind: "Deployment", UID: "web"}},
	}
	for name, c := range map[string]struct {
		pod      metav1.ObjectMeta
		top      types.UID
		replicas int32
		known    bool
	}{
		"a Deployment's pod":          {ownedBy("ReplicaSet", "web-1"), "web", 4, true},
		"a detached pod":              {detached, "web", 4, true},
		"an Argo Rollout's pod":       {ownedBy("ReplicaSet", "canary-2"), "canary", 3, true},
		"its owner is being deleted":  {ownedBy("StatefulSet", "db"), "db", 0, true},
		"its owner is another's kind": {ownedBy("Cluster", "postgres"), "postgres", 0, false},
		"a bare pod":                  {metav1.ObjectMeta{UID: "pod"}, "pod", 0, false},
	} {
		g, top := NewWithT(t), index.Top(&corev1.Pod{ObjectMeta: c.pod})
		g.Expect(top.UID).To(Equal(c.top), name)
		replicas, known := index.Replicas(top.UID)
		g.Expect(replicas).To(Equal(c.replicas), name)
		g.Expect(known).To(Equal(c.known), name)
	}
}

func TestUnchecked(t *testing.T) {
	for value, want := range map[string]bool{"false": true, "No": true, "true": false, "": false, "flase": false} {
		NewWithT(t).Expect(Unchecked(&metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.HealthCheckKey: value}})).To(Equal(want), value)
	}
}

func TestOptOuts(t *testing.T) {
	const migrated = "workload.cloudpilot.ai/rebalanceable"
	keyed := func(key, value string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Labels: map[string]string{key: value}}
	}
	optOut := Index{
		"web": &appsv1.Deployment{ObjectMeta: keyed(migrated, "false")}, "web-1": &appsv1.ReplicaSet{ObjectMeta: ownedBy("Deployment", "web")},
		"db":    &appsv1.StatefulSet{ObjectMeta: keyed(v1alpha1.RebalanceableKey, "no")},
		"cache": &appsv1.StatefulSet{ObjectMeta: keyed(v1alpha1.RebalanceableKey, "true")},
		"agent": &appsv1.DaemonSet{ObjectMeta: keyed(v1alpha1.RebalanceableKey, "false")},
	}.OptOuts()
	for name, c := range map[string]struct {
		pod metav1.ObjectMeta
		out bool
	}{
		"a Deployment's key":       {ownedBy("ReplicaSet", "web-1"), true},
		"a StatefulSet's":          {ownedBy("StatefulSet", "db"), true},
		"a pod's own":              {keyed(migrated, "false"), true},
		"a key that is true":       {ownedBy("StatefulSet", "cache"), false},
		"a DaemonSet's":            {ownedBy("DaemonSet", "agent"), false},
		"a bare pod that has none": {metav1.ObjectMeta{}, false},
	} {
		NewWithT(t).Expect(optOut(&corev1.Pod{ObjectMeta: c.pod})).To(lo.Ternary(c.out, ContainSubstring(v1alpha1.RebalanceableKey), BeEmpty()), name)
	}
}
