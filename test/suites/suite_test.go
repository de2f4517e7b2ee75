// Package suites runs the controller, as a process, against a real control plane. Each Ginkgo process has a cluster
// of its own, which is emptied between specs.
package suites

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-k8s/ebbtide/test/environment"
)

var (
	ctx     = context.Background()
	cluster *environment.Cluster
	kube    client.WithWatch
)

func TestSuites(t *testing.T) {
	RegisterFailHandler(Fail)
	// Waits are long because several clusters share a small machine. They cost nothing unless a spec fails.
	SetDefaultEventuallyTimeout(90 * time.Second)
	SetDefaultEventuallyPollingInterval(300 * time.Millisecond)
	SetDefaultConsistentlyDuration(4 * time.Second)
	SetDefaultConsistentlyPollingInterval(300 * time.Millisecond)
	RunSpecs(t, "Ebbtide")
}

var _ = BeforeSuite(func() {
	var err error
	cluster, err = environment.Start(ctx, environment.Options{})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
	kube = cluster.Client
})

var _ = BeforeEach(func() {
	controller = newController()
	seen = watchCluster()
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			describeCluster()
		}
		controller.kill()
		seen.stop()
		Expect(cluster.Reset(ctx)).To(Succeed())
	})
	create(nodeClass("default"))
})

func describeCluster() {
	for _, args := range [][]string{
		{"get", "poolstates,noderetirements,nodeclaims,nodes,pdb", "-o", "wide"},
		{"get", "pods", "-A", "-o", "wide"},
	} {
		out, _ := cluster.Kubectl(ctx, args...)
		GinkgoWriter.Println(out)
	}
	GinkgoWriter.Println(controller.recentLog())
}
