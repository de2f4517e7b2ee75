package v1alpha1

// Annotations that users set on a NodePool. docs/settings.md describes each.
const (
	DisableCronAnnotation        = Group + "/disable-cron"
	EnableCronAnnotation         = Group + "/enable-cron"
	TimezoneAnnotation           = Group + "/timezone"
	DisabledDatesAnnotation      = Group + "/disabled-dates"
	OverrideAnnotation           = Group + "/override"
	OverrideUntilAnnotation      = Group + "/override-until"
	DecommissionAnnotation       = Group + "/decommission"
	DrainFirstAnnotation         = Group + "/drain-first"
	BatchSizeAnnotation          = Group + "/batch-size"
	ForceDrainAfterAnnotation    = Group + "/force-drain-after"
	SurgeAnnotation              = Group + "/surge"
	DisruptionCooldownAnnotation = Group + "/disruption-cooldown"
	CooldownExemptAnnotation     = Group + "/cooldown-exempt"
	VictimOrderAnnotation        = Group + "/victim-order"
	DedicatedToAnnotation        = Group + "/dedicated-to"
	WarmUpAnnotation             = Group + "/warm-up"
	SurgeConsolidationAnnotation = Group + "/surge-consolidation"
)

// Annotations that steer a NodePool's rollouts and windows. docs/rollouts.md describes each.
const (
	RolloutAnnotation              = Group + "/rollout"
	ReplaceBeforeExpiryAnnotation  = Group + "/replace-before-expiry"
	ReplaceCordonedAfterAnnotation = Group + "/replace-cordoned-after"
	CanaryAnnotation               = Group + "/canary"
	CanaryApprovalAnnotation       = Group + "/canary-approval"
	SoakAnnotation                 = Group + "/soak"
	CheckHookAnnotation            = Group + "/check-hook"
	RolloutAfterAnnotation         = Group + "/rollout-after"
	DriftWindowAnnotation          = Group + "/drift-window"
	ConsolidationWindowAnnotation  = Group + "/consolidation-window"
)

// RebalanceableKey is a label or an annotation of a Deployment, a StatefulSet or a pod. "false" keeps the pod's node out
// of a rebalance.
const RebalanceableKey = Group + "/rebalanceable"

// HealthCheckKey is a label or an annotation of a workload, a DaemonSet or a pod. "false" leaves it out of a run's
// health checks.
const HealthCheckKey = Group + "/health-check"

// ContinueAnnotation on a halted NodeRetirement accepts the damage. It holds the run's status.health.haltedAt, so that
// it cannot accept a later halt. It approves a canary in the same way, by its status.canary.awaitingApprovalSince.
const ContinueAnnotation = Group + "/continue"

// Labels or annotations of a Deployment, a StatefulSet or a pod. docs/placement.md describes each.
const (
	SpotFriendlyKey = Group + "/spot-friendly"
	MinNonSpotKey   = Group + "/min-nonspot"
	DiversityKey    = Group + "/diversity-instancetype"
)

// Marks that the placement webhook writes on a pod.
const (
	// OwnAffinityAnnotation holds, as JSON, the required node affinity that the pod had before it was narrowed.
	OwnAffinityAnnotation = Group + "/own-affinity"
	// AddedTolerationsAnnotation lists, with commas, the taints that the pod was made to tolerate.
	AddedTolerationsAnnotation = Group + "/added-tolerations"
	// AdmissionAnnotation holds the UID of the admission request in which the pod was given a place, in its floor or in
	// a batch's layout.
	AdmissionAnnotation = Group + "/admission"
	// SteeredToAnnotation holds the ID of a batch's layout and the node that it has for the pod, joined by a slash.
	SteeredToAnnotation = Group + "/steered-to"
)

// Marks that the controller writes.
const (
	// RetirementLabel names the NodeRetirement that selected this NodeClaim or Node.
	RetirementLabel = Group + "/retirement"
	// ReplacementLabel names the NodeRetirement that launched this NodeClaim or Node. It goes when the batch ends.
	ReplacementLabel = Group + "/replacement-for"
	// CordonedAnnotation is on a Node that Ebbtide cordoned. A cordon without it is someone else's and is never undone.
	CordonedAnnotation = Group + "/cordoned"
	// BlockedSinceAnnotation holds the RFC 3339 time since which a victim's NodeClaim has been blocked.
	BlockedSinceAnnotation = Group + "/blocked-since"
	// OriginLabel holds the Origin of a NodeRetirement that carries out a pool's own disable, decommission or rollout.
	OriginLabel = Group + "/origin"
	// NodePoolUIDLabel holds the UID of the pool that such a NodeRetirement belongs to.
	NodePoolUIDLabel = Group + "/nodepool-uid"
	// PolicyLabel names the RebalancePolicy that created this NodeRetirement.
	PolicyLabel = Group + "/policy"
	// ScheduledAtAnnotation holds the RFC 3339 time for which a policy scheduled this NodeRetirement.
	ScheduledAtAnnotation = Group + "/scheduled-at"
	// DiskMonitorLabel holds the UID of the pool for which the disk monitor created this NodeRetirement.
	DiskMonitorLabel = Group + "/disk-monitor"
	// ConsolidationLabel is on a NodeRetirement that carries out one of Karpenter's consolidations, and holds its type.
	ConsolidationLabel = Group + "/consolidation"
	// LaunchesAnnotation holds, as JSON, the list of each PlannedLaunch that Karpenter chose for such a run.
	LaunchesAnnotation = Group + "/launches"
	// NodePoolsAnnotation lists, with commas, the pools from and to which such a run moves pods. An empty name stands for
	// the nodes that have no pool.
	NodePoolsAnnotation = Group + "/nodepools"
	// DestinationAnnotation holds the ID of the Destination as which this NodeClaim was launched.
	DestinationAnnotation = Group + "/destination"
	// RequestLabel holds a digest of the command with which the kubectl plugin created this NodeRetirement.
	RequestLabel = "kubectl." + Group + "/request"
	// DetachedLabel names the NodeRetirement that took this pod out of its ReplicaSet, to start its replacement.
	DetachedLabel = Group + "/detached-by"
	// DetachedFromAnnotation holds the name, UID and template hash of that ReplicaSet, joined by slashes.
	DetachedFromAnnotation = Group + "/detached-from"
	// TakenAnnotation is on an unmanaged Node that a run has taken, and holds the run's unmanagedNodes. It is also
	// the key of that Node's taint.
	TakenAnnotation = Group + "/taken"
	// DrainedByAnnotation names the NodeRetirement that emptied this unmanaged Node.
	DrainedByAnnotation = Group + "/drained-by"
	// RemovalRequestedAnnotation holds the RFC 3339 time at which the cloud was last asked to remove this Node's machine.
	RemovalRequestedAnnotation = Group + "/removal-requested"
	// RemovalErrorAnnotation says why the machine of a drained Node has not been removed.
	RemovalErrorAnnotation = Group + "/removal-error"
	// AutoscalerHeldAnnotation is on a Node whose AutoscalerHoldAnnotation Ebbtide set, and so may remove.
	AutoscalerHeldAnnotation = Group + "/autoscaler-held"
	// AutoscalerHoldAnnotation keeps Cluster Autoscaler from removing a Node.
	AutoscalerHoldAnnotation = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	// WarmUntilAnnotation holds the RFC 3339 time until which a warm-up keeps this NodeClaim from consolidation.
	WarmUntilAnnotation = Group + "/warm-until"
	// WarmForAnnotation holds the labels of the node in whose place a warm-up launched this NodeClaim.
	WarmForAnnotation = Group + "/warm-for"
	// ControllerLabel is on the chart's controller pods, which otherwise look like stock Karpenter's.
	ControllerLabel = Group + "/controller"
	// DecommissionFinalizer holds a drain-first NodePool until it owns no NodeClaim.
	DecommissionFinalizer = Group + "/decommission"
	// RolloutFinalizer holds a rollout that is halted or on trial until the pool's next one has taken that on.
	RolloutFinalizer = Group + "/rollout"
)

// OrderKey is one criterion of a victim order.
// +kubebuilder:validation:Enum=oldest_first;newest_first;name_asc;lowest_utilization_first;outdated_first;zone_balance
type OrderKey string

// The order keys. docs/victim-order.md describes each.
const (
	OldestFirst            OrderKey = "oldest_first"
	NewestFirst            OrderKey = "newest_first"
	NameAsc                OrderKey = "name_asc"
	LowestUtilizationFirst OrderKey = "lowest_utilization_first"
	OutdatedFirst          OrderKey = "outdated_first"
	ZoneBalance            OrderKey = "zone_balance"
)

// BatchReason says why the nodes of a batch leave. The first three are Karpenter's disruption reasons.
// +kubebuilder:validation:Enum=Empty;Underutilized;Drifted;Retirement
type BatchReason string

// The batch reasons.
const (
	ReasonEmpty         BatchReason = "Empty"
	ReasonUnderutilized BatchReason = "Underutilized"
	ReasonDrifted       BatchReason = "Drifted"
	ReasonRetirement    BatchReason = "Retirement"
)
