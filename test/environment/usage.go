package environment

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Usage is what a controller has used so far, by its own metrics.
type Usage struct {
	CPUSeconds, ResidentBytes, HeapBytes, Goroutines float64
}

// Usage reads a running controller's metrics.
func (p *Process) Usage(ctx context.Context) (Usage, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.MetricsURL, http.NoBody)
	if err != nil {
		return Usage{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return Usage{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	var u Usage
	for name, field := range map[string]*float64{
		"process_cpu_seconds_total": &u.CPUSeconds, "process_resident_memory_bytes": &u.ResidentBytes,
		"go_gc_heap_live_bytes": &u.HeapBytes, "go_goroutines": &u.Goroutines,
	} {
		_, rest, _ := strings.Cut(string(body), "\n"+name+" ")
		if _, scanErr := fmt.Sscan(rest, field); scanErr != nil {
			err = errors.Join(err, fmt.Errorf("reading %s, %w", name, scanErr))
		}
	}
	return u, err
}
