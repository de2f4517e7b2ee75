package plan

import (
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The timeouts. docs/noderetirement.md lists those that users meet.
const (
	// cordonSettle is the pause between a cordon and a drain, in which pods that were being bound to the node arrive.
	cordonSettle = 500 * time.Millisecond
	// starvationTimeout is how long a pod that fits a waiting node stays Pending before that node is uncordoned. With a
	// poll and the scheduler's longest backoff, that keeps it under 30 seconds.
	starvationTimeout = 15 * time.Second
	// stallTimeout is how long a run may be blocked before it gives its nodes back to the scheduler.
	stallTimeout = 10 * time.Minute
	// bootTimeout is how long a batch waits for its capacity. Karpenter itself waits 15 minutes for a node to register.
	bootTimeout = 20 * time.Minute
	// restartGrace lets a new process catch up before it judges a boot: no node is initialized while the controller is down.
	restartGrace = 2 * time.Minute
	// startupTimeout is how long a new pod may take to become available.
	startupTimeout = 5 * time.Minute
	// daemonTimeout is how long a new node waits for a DaemonSet to create its pod.
	daemonTimeout = 30 * time.Second
	// relapseTimeout is how long something that had passed its check may be down before the run halts.
	relapseTimeout = 30 * time.Second
	// refusalTimeout is how long a ReplicaSet may fail to create a surge's extra pod before the node makes way.
	refusalTimeout = 15 * time.Second
	// checkRetryInterval is how long after a failure a check hook is tried again.
	checkRetryInterval = 5 * time.Minute
	// driftSettle is how long after a node drifts its rollout waits to see the pools in rollout-after edited too.
	driftSettle = 15 * time.Second
	// markSettle is the quiet after which Karpenter is taken to have marked all the nodes of one change, and markTimeout
	// how long a new rollout waits for that. A large pool gets markTime for each node.
	markSettle, markTimeout, markTime = 3 * time.Second, 30 * time.Second, 50 * time.Millisecond
	// turnTimeout is how long after a cooldown a rollout leaves the pool to consolidation.
	turnTimeout = time.Minute
	// nextBatchTimeout is how long replacements that booted ahead are kept for a batch that does not start.
	nextBatchTimeout = time.Minute
	// layoutTimeout is how long a batch that was laid out beforehand waits for the cluster to match it again.
	layoutTimeout = 30 * time.Second
	// retention is how long a finished run is kept, and consolidationRetention one of the many that Karpenter causes.
	retention, consolidationRetention = 7 * 24 * time.Hour, time.Hour

	firstBackoff = 10 * time.Second
	maxBackoff   = 5 * time.Minute

	// searchInterval is the least time between two searches for a cheaper fleet.
	searchInterval = 5 * time.Second
	// cordonCheckInterval is how often nodes that were left uncordoned are looked at again.
	cordonCheckInterval = 30 * time.Second
	// driftCheckInterval is how long it stands that a pool in rollout-after has drifted and is not yet marked.
	driftCheckInterval = 15 * time.Second
	// groupCheckInterval is how often the cloud is asked whether the groups of waiting nodes can shrink.
	groupCheckInterval = 30 * time.Second

	urgentPoll = 100 * time.Millisecond
	activePoll = time.Second
	// IdlePoll is the longest that an active run goes without a Plan.
	IdlePoll = 4 * time.Second
)

// timeIn is nil unless the annotation holds a time.
func timeIn(annotations map[string]string, key string) *metav1.Time {
	value, ok := annotations[key]
	if !ok {
		return nil
	}
	t, err := time.Parse(time.RFC3339, value)
	return lo.Ternary(err == nil, &metav1.Time{Time: t}, nil)
}

// timestamp is now, rounded up to the API's whole seconds so that nothing timed from it comes early.
func (s *Snapshot) timestamp() *metav1.Time {
	return new(metav1.NewTime(s.Now.Add(time.Second - 1).Truncate(time.Second)))
}

// elapsed reports whether d has passed since t, which may be nil.
func (s *Snapshot) elapsed(t *metav1.Time, d time.Duration) bool {
	return t != nil && !s.Now.Before(t.Add(d))
}

// createdSince compares an object's creation, which the API server has rounded down, with a timestamp, which is rounded up.
func (s *Snapshot) createdSince(obj metav1.Object, t metav1.Time) bool {
	return !obj.GetCreationTimestamp().Add(time.Second).Before(t.Add(s.APINow.Sub(s.Now)).Truncate(time.Second))
}
