package plan

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/rules/pause"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/workload"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// Snapshot is all that one decision rests on. Plan changes nothing in it, so its objects may be the cache's own.
type Snapshot struct {
	// Now is the time on Ebbtide's clock, and APINow on the clock that Karpenter and the API server share. Only tests
	// set the two apart.
	Now, APINow time.Time
	// Name is the run's name. Run is nil if it has been deleted: its marks may still be there.
	Name string
	Run  *v1alpha1.NodeRetirement

	Cluster
	Memory Memory
	// Answers are what the Oracle has said so far.
	Answers Answers
}

// Cluster is what the API server and the controller's process know, whichever run is asked about.
type Cluster struct {
	Runs []*v1alpha1.NodeRetirement
	// Policies names the RebalancePolicies.
	Policies sets.Set[string]
	// Pools holds the NodePools by name, and under the empty name what applies to a node that has none.
	Pools map[string]Pool
	// Pauses are all the DisruptionPauses, whether or not they are in force.
	Pauses pause.List
	// Claims are the NodeClaims that this Karpenter manages.
	Claims       []*karpv1.NodeClaim
	Nodes        []*corev1.Node
	Pods         []*corev1.Pod
	Owners       workload.Index
	Budgets      []*policyv1.PodDisruptionBudget
	Volumes      []*corev1.PersistentVolume
	VolumeClaims []*corev1.PersistentVolumeClaim
	Attachments  []*storagev1.VolumeAttachment

	// Disrupting holds the provider IDs of the nodes that Karpenter has begun to remove.
	Disrupting sets.Set[string]
	// Awaited names the NodeClaims that Karpenter means for a pending pod.
	Awaited sets.Set[string]
	// Self is the controller's own pod.
	Self types.NamespacedName
	// SurgeDenied is true if the controller may not patch pods.
	SurgeDenied bool
	// Steering is true if the placement webhook is turned on.
	Steering bool
	// TerminateOff is true unless unmanagedNodes: Terminate is turned on.
	TerminateOff bool
	// HookProblem says why the hooks of a run that has yet to select its nodes, or that of a rollout, could not start.
	HookProblem string
}

// Pool is a NodePool with its settings. For nodes that have no pool, it is an empty one with no UID.
type Pool struct {
	*karpv1.NodePool
	Policy  *settings.Policy
	Verdict settings.Verdict
	// Pacing is nil until the pool has a PoolState.
	Pacing *v1alpha1.Pacing
}

// Refills reports whether the pool is static and open, so that it would replace a node that is removed.
func (p Pool) Refills() bool { return p.Spec.Replicas != nil && p.Verdict.Open() }
