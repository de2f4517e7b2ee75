// Package bench owns the comparison of stock Karpenter and Ebbtide: the same scenarios, on fresh local clusters, one at
// a time. It sees a cluster only through watches, and a controller only through its CPU, memory and profile.
package bench

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/test/conformance"
	"github.com/ebbtide-k8s/ebbtide/test/environment"
)

type scenario struct {
	name string
	run  func(ctx context.Context, stock, ebbtide side) ([]figure, error)
	// short is true if it takes ten minutes at most, and is therefore repeated.
	short bool
}

// scenarios go from small clusters to large ones.
var scenarios = []scenario{
	{"switch", switching, true}, {"delete", deletion, true}, {"replace", replacement, true}, {"bad-image", badImage, false},
	{"optimize", optimization(fleetSeeds...), false}, {"idle", idleness, true}, {"scale", scale, false}, {"large", large, false},
}

// parts run only if they are named.
var parts = append(lo.Map(fleetSeeds, func(seed uint64, _ int) scenario {
	return scenario{fmt.Sprint("optimize-", seed), optimization(seed), false}
}), scenario{"slow-boot", slowBoot, false})

// Names lists the scenarios and their parts.
func Names() []string {
	return lo.Map(slices.Concat(scenarios, parts), func(s scenario, _ int) string { return s.name })
}

// Run measures the named scenario, or all if the name is empty. A short one is run this many times, and judged by its
// median. It fails if a target is missed.
func Run(ctx context.Context, only string, repeats int, out io.Writer) error {
	if repeats < 1 {
		return fmt.Errorf("a scenario cannot be run %d times: choose 1 or more", repeats)
	}
	chosen := scenarios
	if only != "" {
		chosen = lo.Filter(slices.Concat(scenarios, parts), func(s scenario, _ int) bool { return s.name == only })
	}
	if len(chosen) == 0 {
		return fmt.Errorf("there is no scenario %q: choose from %s", only, strings.Join(Names(), ", "))
	}
	dir, err := os.MkdirTemp("", "ebbtide-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	stock, ebbtide := side{name: "stock", stock: true}, side{name: "Ebbtide"}
	if ebbtide.binary, err = environment.Binary("ebbtide-kwok"); err != nil {
		return err
	}
	stock.profiles = filepath.Join(filepath.Dir(ebbtide.binary), "profiles")
	ebbtide.profiles = stock.profiles
	if stock.binary, err = conformance.BuildStock(ctx, dir); err != nil {
		return err
	}
	fmt.Fprintf(out, rowFormat, fmt.Sprintf("On %d cores", runtime.NumCPU()), "Stock", "Ebbtide", "Ratio", "Target")
	missed := 0
	for _, s := range chosen {
		runs := make([][]figure, lo.Ternary(s.short, repeats, 1))
		for i := range runs {
			if runs[i], err = s.run(ctx, stock, ebbtide); err != nil {
				// A long scenario's earlier parts are worth seeing.
				for _, f := range runs[i] {
					f.target = target{}
					fmt.Fprint(out, "(incomplete) ", f)
				}
				return fmt.Errorf("running scenario %s, %w", s.name, err)
			}
		}
		for _, f := range medians(runs) {
			fmt.Fprint(out, f)
			missed += one(!f.met())
		}
	}
	if missed > 0 {
		return fmt.Errorf("%s missed", text.Count(missed, "target"))
	}
	return nil
}
