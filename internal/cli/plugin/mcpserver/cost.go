package mcpserver

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ebbtide-k8s/ebbtide/internal/cli/plugin/cost"
	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/pkg/report"
)

type byMonth struct {
	cost.Query
	Paging
}

func addCost(s *mcp.Server, r *report.Reader) {
	add(s, r, "list_candidates", "The instance types that a pool may launch, the cheapest first, with hourly prices by capacity type. "+cost.Basis,
		paged(func(c cost.Candidate) string { return fmt.Sprintf("%020.6f%s", c.LowestPrice, c.Name) },
			func(ctx context.Context, in ofPool) (report.List[cost.Candidate], error) {
				candidates, err := cost.ReadCandidates(ctx, r, in.Pool)
				return report.List[cost.Candidate]{Meta: candidates.Meta, Items: candidates.Items}, err
			}))
	add(s, r, "list_optimizations", "Plans for a cheaper fleet, and the runs that carried one out, the oldest first: now, proposed and the lower bound "+
		"by the hour and the month, instance types, batches, pods that would move, and what was really saved. This server starts no search: "+
		"for a new plan, have the user run `kubectl ebbtide optimize [POOL...] --dry-run --name NAME`. "+cost.Basis,
		paged(func(o cost.Optimization) string { return text.Instant(o.CreatedAt) + o.Name },
			func(ctx context.Context, _ Paging) (report.List[cost.Optimization], error) {
				return cost.ReadOptimizations(ctx, r)
			}))
	add(s, r, "list_savings", "What each pool's time off and runs have saved, by month. saved is avoided, less elsewhere and warmUp. "+cost.Basis,
		paged(func(row cost.Row) string { return row.Month + row.Name },
			func(ctx context.Context, in byMonth) (report.List[cost.Row], error) {
				saved, err := cost.ReadSavings(ctx, r, in.Query)
				return report.List[cost.Row]{Meta: saved.Meta, Items: saved.Items}, err
			}))
}
