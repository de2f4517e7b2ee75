package sandbox

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// Trap is a proxy that forwards nothing. Go sends every request to its proxy except those for loopback, so all that
// arrives here was bound for somewhere that a test must not reach.
type Trap struct {
	server *httptest.Server

	mu     sync.Mutex
	caught []string
}

// NewTrap listens on a free loopback port until Close.
func NewTrap() *Trap {
	t := &Trap{}
	t.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.caught = append(t.caught, r.Method+" "+r.RequestURI)
		http.Error(w, "this proxy forwards nothing", http.StatusForbidden)
	}))
	return t
}

// Caught returns the method and target of each request so far.
func (t *Trap) Caught() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.caught)
}

// Close stops the proxy.
func (t *Trap) Close() {
	t.server.Close()
}
