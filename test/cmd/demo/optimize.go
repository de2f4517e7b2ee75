package main

import (
	"fmt"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/test/fixture"
)

// optimizeAct goes on with the pool of rolloutAct.
func optimizeAct(s *stage) []step {
	const pool, run = "prod", "cheaper"
	return []step{
		s.title("Act 5: the same pods move to a cheaper fleet"),
		s.narrate("Each pod has a node to itself. Three fit on a larger one, so the pool gets that type and a budget of three."),
		s.kubectl("patch", "nodepool", pool, "--type=json", "--patch",
			fmt.Sprintf(`[{"op":"add","path":"/spec/template/spec/requirements/0/values/-","value":%q},`+
				`{"op":"replace","path":"/spec/disruption/budgets/0/nodes","value":"3"}]`, fixture.Large)),
		s.narrate("The placement webhook steers each pod to the node that the plan has for it."),
		s.ebbtide("optimize", "--name", run, "--yes", "--wait"),
		s.await("the pods to be Ready", summaryOf(pool), func(v view) (bool, error) {
			found := v.runs[run].Optimization
			if found == nil || !found.Steering || found.Result != found.Proposed || v.nodes[pool] >= replicas {
				return false, fmt.Errorf("the pool has %d nodes, and the run reports %+v", v.nodes[pool], found)
			}
			return v.phases[pool] == v1alpha1.PoolEnabled && v.ready == replicas, nil
		}),
	}
}
