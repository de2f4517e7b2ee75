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
	DisruptionCooldownAnnotation = Group + "/disruption-cooldown"
	CooldownExemptAnnotation     = Group + "/cooldown-exempt"
	VictimOrderAnnotation        = Group + "/victim-order"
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
	// OriginLabel holds the Origin of a NodeRetirement that carries out a pool's own disable or decommission.
	OriginLabel = Group + "/origin"
	// NodePoolUIDLabel holds the UID of the pool that such a NodeRetirement belongs to.
	NodePoolUIDLabel = Group + "/nodepool-uid"
	// DecommissionFinalizer holds a drain-first NodePool until it owns no NodeClaim.
	DecommissionFinalizer = Group + "/decommission"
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
