package chaos

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	stdlog "log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/ebbtide-k8s/ebbtide/test/environment"
)

// mishap is what the proxy does to a third of the controllers' requests.
type mishap int32

const (
	none mishap = iota
	conflict
	throttle
	// lostAnswer lets a write through and then reports a timeout, so its sender cannot know that it took effect.
	lostAnswer
)

// proxy stands between the controllers and the API server.
type proxy struct {
	kubeconfig string
	mishap     atomic.Int32
	requests   atomic.Int64
}

func startProxy(t *testing.T, cluster *environment.Cluster, strikes *atomic.Int64) *proxy {
	g, p := NewWithT(t), &proxy{kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	forward := httputil.NewSingleHostReverseProxy(lo.Must(url.Parse(cluster.Config.Host)))
	forward.Transport, forward.FlushInterval = lo.Must(rest.TransportFor(cluster.Config)), -1
	forward.ErrorLog = stdlog.New(io.Discard, "", 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The lease is spared: kills and freezes are what move the leader.
		m := mishap(p.mishap.Load())
		spared := r.URL.Query().Has("watch") || strings.Contains(r.URL.Path, "/leases") || (m == conflict && r.Method == http.MethodGet)
		if spared || p.requests.Add(1)%3 != 0 {
			m = none
		}
		if m != none {
			strikes.Add(1)
		}
		switch m {
		case none:
			forward.ServeHTTP(w, r)
		case conflict:
			refuse(w, apierrors.NewConflict(schema.GroupResource{}, r.URL.Path, errors.New("injected")))
		case throttle:
			refuse(w, apierrors.NewTooManyRequests("injected", 1))
		case lostAnswer:
			forward.ServeHTTP(httptest.NewRecorder(), r)
			refuse(w, apierrors.NewTimeoutError("injected", 0))
		}
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	g.Expect(os.WriteFile(p.kubeconfig, fmt.Appendf(nil,
		"{clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}", server.URL), 0o600)).To(Succeed())
	return p
}

func refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	answer := err.Status()
	answer.Kind, answer.APIVersion = "Status", "v1"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(answer.Code))
	_ = json.NewEncoder(w).Encode(answer)
}
