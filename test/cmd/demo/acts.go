package main

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// These follow from the files in examples/.
const (
	replicas  = 6
	blueBatch = 2
)

func serving(pool string) func(view) (bool, error) {
	return func(v view) (bool, error) {
		return v.phases[pool] == v1alpha1.PoolEnabled && v.nodes[pool] > 0 && v.ready == replicas, nil
	}
}

func scheduleAct(s *stage) []step {
	const pool = "office-hours"
	var morning time.Time
	return []step{
		s.title("Act 1: a pool turns off at night and comes back in the morning"),
		s.apply("examples/nodeclass.yaml", "examples/office-hours.yaml"),
		s.await("the controller to see the pool", summaryOf(pool), func(v view) (bool, error) { return v.phases[pool] != "", nil }),
		s.ebbtide("schedule", pool),
		s.narrate("Whatever the time is in Berlin, an override turns the pool on for a start."),
		s.ebbtide("enable", pool),
		s.apply("examples/workload.yaml"),
		s.await("the pool to fill", summaryOf(pool), serving(pool)),
		func(ctx context.Context) error {
			// The night has already begun, which saves a wait, and lasts long enough for the drain.
			night := time.Now().UTC().Truncate(time.Minute)
			morning = time.Now().UTC().Add(30 * time.Second).Truncate(time.Minute).Add(time.Minute)
			s.say("Now the schedule takes over, with a night that lasts from %s to %s UTC.", night.Format("15:04"), morning.Format("15:04"))
			return s.kubectl("annotate", "nodepool", pool, "--overwrite",
				v1alpha1.DisableCronAnnotation+"="+night.Format("4 15 * * *"), v1alpha1.EnableCronAnnotation+"="+morning.Format("4 15 * * *"),
				v1alpha1.TimezoneAnnotation+"=UTC", v1alpha1.DisabledDatesAnnotation+"-", v1alpha1.OverrideAnnotation+"-")(ctx)
		},
		s.await("the pool to drain", summaryOf(pool), func(v view) (bool, error) {
			return v.phases[pool] == v1alpha1.PoolDisabled && v.nodes[pool] == 0, nil
		}),
		s.ebbtide("status"),
		s.narrate("The pods are waiting, and the closed pool launches nothing for them until the morning."),
		s.await("the pool to fill again", summaryOf(pool), func(v view) (bool, error) {
			if time.Now().Before(morning) && v.nodes[pool] > 0 {
				return false, fmt.Errorf("the pool launched a node before %s", morning.Format(time.TimeOnly))
			}
			return serving(pool)(v)
		}),
	}
}

func decommissionAct(s *stage) []step {
	fewestReady, everSeen := replicas, sets.New[string]()
	return []step{
		s.title("Act 2: a deleted pool hands its pods over before its nodes go"),
		s.narrate("Without drain-first, deleting a pool evicts every pod at once, as on stock Karpenter."),
		s.apply("charts/ebbtide/files/drain-first-policy.yaml", "examples/drain-first.yaml"),
		s.kubectl("delete", "nodepool", "office-hours"),
		s.await("the pods to reach the new pool", summaryOf("blue"), func(v view) (bool, error) {
			ok, err := serving("blue")(v)
			return ok && v.nodes["office-hours"] == 0, err
		}),
		s.narrate("Pool blue is drain-first, so deleting it moves two nodes at a time, each after its replacement is ready."),
		s.apply("examples/paced.yaml"),
		s.await("pool green", summaryOf("blue", "green"), func(v view) (bool, error) { return v.phases["green"] != "", nil }),
		s.kubectl("delete", "nodepool", "blue", "--wait=false"),
		s.await("the drain to begin", summaryOf("blue", "green"), func(v view) (bool, error) { return v.nodes["green"] > 0, nil }),
		s.ebbtide("status"),
		s.await("the pool to be gone", summaryOf("blue", "green"), func(v view) (bool, error) {
			fewestReady = min(fewestReady, v.ready)
			everSeen.Insert(v.pods...)
			return v.phases["blue"] == "" && v.nodes["blue"] == 0 && v.ready == replicas, nil
		}),
		func(context.Context) error {
			moves := everSeen.Len() - replicas
			if fewestReady < replicas-blueBatch || moves != replicas {
				return fmt.Errorf("only %d pods stayed Ready, and %d pods made %d moves", fewestReady, replicas, moves)
			}
			s.say("No fewer than %d pods were seen Ready, and the %d pods made %d moves.", fewestReady, replicas, moves)
			return nil
		},
	}
}

func rebalanceAct(s *stage) []step {
	const pool, run = "green", "replace-oldest"
	return []step{
		s.title("Act 3: a rebalance, with a preview and no downtime"),
		s.ebbtide("victims", pool),
		s.narrate("With --surge, each pod's replacement is Ready before the pod is evicted."),
		s.ebbtide("retire", "--pool", pool, "--max-nodes", "1", "--surge", "--name", run, "--yes"),
		s.await("the run to finish", func(v view) string { return fmt.Sprintf("%d pods are Ready; %s", v.ready, v.runs[run].Message) }, func(v view) (bool, error) {
			status := v.runs[run]
			if v.ready < replicas || (status.Phase.Finished() && status.Counts.Gone != 1) {
				return false, fmt.Errorf("%d pods are Ready, and the run is %s: %s", v.ready, status.Phase, status.Message)
			}
			return status.Phase.Finished(), nil
		}),
		s.ebbtide("history"),
	}
}
