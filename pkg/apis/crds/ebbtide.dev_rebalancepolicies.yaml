---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.1
  name: rebalancepolicies.ebbtide.dev
spec:
  group: ebbtide.dev
  names:
    categories:
    - ebbtide
    kind: RebalancePolicy
    listKind: RebalancePolicyList
    plural: rebalancepolicies
    singular: rebalancepolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cron
      name: Cron
      type: string
    - jsonPath: .spec.enabled
      name: Enabled
      type: boolean
    - jsonPath: .status.nextRunAt
      name: Next Run
      type: string
    - jsonPath: .status.lastRunAt
      name: Last Run
      type: string
    - jsonPath: .status.lastStatus
      name: Last Status
      type: string
    - jsonPath: .status.conditions[?(@.type=="SettingsValid")].status
      name: Valid
      type: string
    - jsonPath: .status.lastMessage
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: RebalancePolicy creates a NodeRetirement each time that its cron
          fires.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says when to run, and what each run does. An edit applies
              from the next run.
            properties:
              batchSize:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  BatchSize is how many nodes leave together: a count, or a percentage of the selected nodes, rounded up. The
                  default is the pool's disruption budget that names no reason, else 10%.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: use a count from 1, such as 3, or a percentage from 1%
                    to 100%
                  rule: 'type(self) == int ? self >= 1 && self <= 1000000 : self.matches(''^([1-9][0-9]{0,5}|([1-9][0-9]?|100)%)$'')'
              canary:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  Canary is how many nodes go first, and must pass before any other is touched: a count, or a percentage of the
                  selected nodes, rounded up.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: use a count from 1, such as 1, or a percentage from 1%
                    to 100%
                  rule: 'type(self) == int ? self >= 1 && self <= 1000000 : self.matches(''^([1-9][0-9]{0,5}|([1-9][0-9]?|100)%)$'')'
              canaryApproval:
                description: CanaryApproval has the run wait after its canary, until
                  `kubectl ebbtide continue`.
                type: boolean
              cancel:
                description: Cancel stops the run. Nodes that are already draining
                  still go; the others are released.
                type: boolean
              cron:
                description: Cron has five fields. Join several with semicolons.
                maxLength: 4096
                minLength: 1
                type: string
              drainTimeout:
                description: |-
                  DrainTimeout is how long a node may stay blocked before it is skipped or, with forceDrain, forced. Unset, the
                  run waits; with forceDrain the controller fills in 10m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: use a number with a unit (s, m, h or d), such as 10m, 1h
                    30m or 2d
                  rule: self.matches('^(?i) *([0-9]{1,5}([.][0-9]{1,3})? *[smhd] *)+$')
              dryRun:
                description: DryRun changes nothing, and reports in the status what
                  the run would do.
                type: boolean
              enabled:
                default: true
                description: Enabled set to false starts no more runs. One that has
                  started goes on.
                type: boolean
              forceDrain:
                default: false
                description: |-
                  ForceDrain removes a node that has been blocked for drainTimeout, in spite of PodDisruptionBudgets and
                  karpenter.sh/do-not-disrupt. Its pods still get their grace period.
                type: boolean
              historyLimit:
                default: 10
                description: HistoryLimit is how many finished runs are kept.
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              hooks:
                description: Hooks are Jobs to run before the run, after each batch
                  and after the run.
                properties:
                  check:
                    description: Check starts after each batch's soak. Until it succeeds
                      no other batch starts, and if it fails the run halts.
                    maxLength: 52
                    type: string
                  postRun:
                    description: PostRun starts when a run that selected nodes has
                      ended, whatever its outcome.
                    maxLength: 52
                    type: string
                  preRun:
                    description: PreRun starts once the nodes are selected. Unless
                      it succeeds, the run fails with no node cordoned.
                    maxLength: 52
                    type: string
                type: object
              ignorePause:
                description: IgnorePause lets the run go on while a DisruptionPause
                  is in force. Maintenance still holds it.
                type: boolean
              minSavingsPercent:
                description: MinSavingsPercent lets a batch go only if its replacements
                  cost at least this much less. Zero is off.
                format: int32
                maximum: 100
                minimum: 0
                type: integer
              mode:
                default: Replace
                description: Mode is Replace, which has capacity ready before it drains
                  a node, or Remove, which does not wait for any.
                enum:
                - Replace
                - Remove
                type: string
              nodeConstraints:
                description: NodeConstraints narrows the nodes in scope.
                properties:
                  maxNodes:
                    description: MaxNodes selects at most this many nodes, the first
                      in order.
                    format: int32
                    minimum: 0
                    type: integer
                  minAgeSeconds:
                    description: MinAgeSeconds leaves out younger nodes.
                    format: int32
                    minimum: 0
                    type: integer
                  minClusterSize:
                    description: MinClusterSize leaves at least this many Ready nodes
                      of the cluster unselected.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              optimize:
                description: |-
                  Optimize searches the nodes in scope for a cheaper set that holds the same pods, and replaces only those that
                  stand in its way. The search chooses the nodes and their order, so selectionOrder has no effect.
                type: boolean
              scope:
                description: Scope picks the nodes. They are selected once, when the
                  run starts.
                properties:
                  capacityTypes:
                    description: CapacityTypes selects nodes of any of these capacity
                      types.
                    items:
                      enum:
                      - on-demand
                      - spot
                      - reserved
                      type: string
                    maxItems: 3
                    minItems: 1
                    type: array
                  drifted:
                    description: Drifted selects only the nodes that Karpenter has
                      marked as drifted.
                    type: boolean
                  excludeNodeNames:
                    description: ExcludeNodeNames leaves out nodes by the name of
                      the Node or of its NodeClaim.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 5000
                    type: array
                  excludeNodeSelectorTerms:
                    description: ExcludeNodeSelectorTerms leaves out nodes that match
                      any of the terms.
                    items:
                      description: |-
                        A null or empty node selector term matches no objects. The requirements of
                        them are ANDed.
                        The TopologySelectorTerm type implements a subset of the NodeSelectorTerm.
                      properties:
                        matchExpressions:
                          description: A list of node selector requirements by node's
                            labels.
                          items:
                            description: |-
                              A node selector requirement is a selector that contains values, a key, and an operator
                              that relates the key and values.
                            properties:
                              key:
                                description: The label key that the selector applies
                                  to.
                                type: string
                              operator:
                                description: |-
                                  Represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                type: string
                              values:
                                description: |-
                                  An array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. If the operator is Gt or Lt, the values
                                  array must have a single element, which will be interpreted as an integer.
                                  This array is replaced during a strategic merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchFields:
                          description: A list of node selector requirements by node's
                            fields.
                          items:
                            description: |-
                              A node selector requirement is a selector that contains values, a key, and an operator
                              that relates the key and values.
                            properties:
                              key:
                                description: The label key that the selector applies
                                  to.
                                type: string
                              operator:
                                description: |-
                                  Represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                type: string
                              values:
                                description: |-
                                  An array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. If the operator is Gt or Lt, the values
                                  array must have a single element, which will be interpreted as an integer.
                                  This array is replaced during a strategic merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                      x-kubernetes-map-type: atomic
                    maxItems: 32
                    type: array
                  nodeNames:
                    description: NodeNames selects nodes by the name of the Node or
                      of its NodeClaim.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 5000
                    minItems: 1
                    type: array
                  nodePoolName:
                    description: NodePoolName selects the nodes of one NodePool.
                    maxLength: 253
                    minLength: 1
                    type: string
                  nodeSelectorTerms:
                    description: NodeSelectorTerms selects nodes that match any of
                      the terms.
                    items:
                      description: |-
                        A null or empty node selector term matches no objects. The requirements of
                        them are ANDed.
                        The TopologySelectorTerm type implements a subset of the NodeSelectorTerm.
                      properties:
                        matchExpressions:
                          description: A list of node selector requirements by node's
                            labels.
                          items:
                            description: |-
                              A node selector requirement is a selector that contains values, a key, and an operator
                              that relates the key and values.
                            properties:
                              key:
                                description: The label key that the selector applies
                                  to.
                                type: string
                              operator:
                                description: |-
                                  Represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                type: string
                              values:
                                description: |-
                                  An array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. If the operator is Gt or Lt, the values
                                  array must have a single element, which will be interpreted as an integer.
                                  This array is replaced during a strategic merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchFields:
                          description: A list of node selector requirements by node's
                            fields.
                          items:
                            description: |-
                              A node selector requirement is a selector that contains values, a key, and an operator
                              that relates the key and values.
                            properties:
                              key:
                                description: The label key that the selector applies
                                  to.
                                type: string
                              operator:
                                description: |-
                                  Represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                type: string
                              values:
                                description: |-
                                  An array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. If the operator is Gt or Lt, the values
                                  array must have a single element, which will be interpreted as an integer.
                                  This array is replaced during a strategic merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                      x-kubernetes-map-type: atomic
                    maxItems: 32
                    minItems: 1
                    type: array
                type: object
                x-kubernetes-validations:
                - message: 'selecting by nothing is refused: set nodePoolName, nodeNames,
                    nodeSelectorTerms, capacityTypes or drifted'
                  rule: has(self.nodePoolName) || has(self.nodeNames) || has(self.nodeSelectorTerms)
                    || has(self.capacityTypes) || (has(self.drifted) && self.drifted)
              selectionOrder:
                description: |-
                  SelectionOrder ranks the nodes, after the rules that put protected nodes last and cordoned and unhealthy ones
                  first. The default is the pool's victim order, else oldest_first.
                items:
                  description: OrderKey is one criterion of a victim order.
                  enum:
                  - oldest_first
                  - newest_first
                  - name_asc
                  - lowest_utilization_first
                  - outdated_first
                  - zone_balance
                  type: string
                maxItems: 6
                type: array
              soak:
                description: Soak is how long each batch must stay healthy. It runs
                  alongside the cooldown.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: use a number with a unit (s, m, h or d), such as 10m, 1h
                    30m or 2d
                  rule: self.matches('^(?i) *([0-9]{1,5}([.][0-9]{1,3})? *[smhd] *)+$')
              startBatchesWithin:
                description: StartBatchesWithin is how long after the run's start
                  a batch may still begin. Later nodes are skipped.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: use a number with a unit (s, m, h or d), such as 10m, 1h
                    30m or 2d
                  rule: self.matches('^(?i) *([0-9]{1,5}([.][0-9]{1,3})? *[smhd] *)+$')
              surge:
                description: Surge starts the replacement of each Deployment's pod,
                  and waits until it is Ready, before evicting the pod.
                type: boolean
              timezone:
                description: Timezone is an IANA name. The default is the cluster's,
                  else UTC.
                maxLength: 64
                type: string
              unmanagedNodes:
                default: Ignore
                description: |-
                  UnmanagedNodes says what becomes of nodes in scope that Karpenter does not own. Ignore leaves them out. Drain
                  leaves them cordoned and empty. Terminate then removes each machine and shrinks its node group by one.
                enum:
                - Ignore
                - Drain
                - Terminate
                type: string
            required:
            - cron
            - scope
            type: object
            x-kubernetes-validations:
            - message: 'cancel belongs to a run: to stop this policy, set enabled
                to false'
              rule: '!has(self.cancel) || !self.cancel'
            - message: 'surge needs capacity first: use mode Replace'
              rule: self.mode == 'Replace' || !has(self.surge) || !self.surge
            - message: 'minSavingsPercent compares nodes with their replacements:
                use mode Replace'
              rule: self.mode == 'Replace' || !has(self.minSavingsPercent) || self.minSavingsPercent
                == 0
            - message: 'canary, soak and hooks.check judge a batch by its health:
                use mode Replace'
              rule: self.mode == 'Replace' || !(has(self.canary) || has(self.soak)
                || (has(self.hooks) && has(self.hooks.check)))
            - message: 'canaryApproval needs a canary to approve: set canary, such
                as 1'
              rule: has(self.canary) || !has(self.canaryApproval) || !self.canaryApproval
            - message: 'optimize replaces only Karpenter''s nodes, and forces none:
                remove mode, forceDrain and unmanagedNodes'
              rule: '!has(self.optimize) || !self.optimize || (self.mode == ''Replace''
                && !self.forceDrain && self.unmanagedNodes == ''Ignore'')'
          status:
            description: Status is the next run and the last.
            properties:
              conditions:
                description: Conditions holds SettingsValid, which is false while
                  the cron or the zone cannot be read.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              consecutiveSkips:
                description: ConsecutiveSkips counts the scheduled runs that have
                  been skipped since one last started.
                format: int32
                type: integer
              lastMessage:
                description: LastMessage is that run's message, or why it was skipped.
                type: string
              lastRunAt:
                description: LastRunAt is the scheduled time of the latest run, even
                  if that was skipped.
                format: date-time
                type: string
              lastStatus:
                description: LastStatus is Running, Skipped or that run's final phase.
                enum:
                - Running
                - Skipped
                - Succeeded
                - Incomplete
                - Failed
                - Cancelled
                type: string
              nextRunAt:
                description: NextRunAt is when the cron next fires. It is unset while
                  the policy is disabled or invalid.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'each run adds its time to this name: use at most 49 characters'
          rule: size(self.metadata.name) <= 49
    served: true
    storage: true
    subresources:
      status: {}
