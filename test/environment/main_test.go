package environment

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onsi/gomega"
)

// roleVariable makes the test binary play another program.
const roleVariable = "ENVIRONMENT_TEST_ROLE"

var shared struct {
	once    sync.Once
	cluster *Cluster
	err     error
}

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "controller":
		playController()
	case "crash":
		fmt.Println("cannot go on")
		os.Exit(3)
	case "parent":
		playParent()
	default:
		m.Run()
		if shared.cluster != nil {
			shared.cluster.Stop()
		}
	}
}

func playController() {
	fmt.Println(strings.Join(os.Environ(), "\n"))
	address := net.JoinHostPort(loopback, os.Getenv("HEALTH_PROBE_PORT"))
	fmt.Println(http.ListenAndServe(address, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
}

// playParent starts a cluster, prints its process ids and never stops it.
func playParent() {
	cluster, err := Start(context.Background(), Options{Dir: os.Args[1], SkipDefaultCRDs: true})
	if err != nil {
		panic(err)
	}
	for _, process := range cluster.processes {
		fmt.Print(process.Pid, " ")
	}
	fmt.Println()
	time.Sleep(startTimeout)
}

func newGomega(t *testing.T) *gomega.WithT {
	g := gomega.NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	g.SetDefaultEventuallyPollingInterval(pollInterval)
	g.SetDefaultConsistentlyPollingInterval(pollInterval)
	return g
}

// sharedCluster lends one cluster to each test in turn, and resets it afterwards.
func sharedCluster(t *testing.T) (*Cluster, *gomega.WithT) {
	t.Helper()
	g := newGomega(t)
	shared.once.Do(func() { shared.cluster, shared.err = Start(t.Context(), Options{}) })
	g.Expect(shared.err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { g.Expect(shared.cluster.Reset(context.Background())).To(gomega.Succeed()) })
	return shared.cluster, g
}
