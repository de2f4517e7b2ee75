---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.1
  name: noderetirements.ebbtide.dev
spec:
  group: ebbtide.dev
  names:
    categories:
    - ebbtide
    kind: NodeRetirement
    listKind: NodeRetirementList
    plural: noderetirements
    singular: noderetirement
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.scope.nodePoolName
      name: Pool
      type: string
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.counts.selected
      name: Selected
      type: integer
    - jsonPath: .status.counts.gone
      name: Gone
      type: integer
    - jsonPath: .status.counts.blocked
      name: Blocked
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NodeRetirement makes a set of nodes leave, in a given order and
          at a given pace. It runs once.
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
            description: Spec says which nodes leave and how. Only cancel may change
              after creation.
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
              forceDrain:
                default: false
                description: |-
                  ForceDrain removes a node that has been blocked for drainTimeout, in spite of PodDisruptionBudgets and
                  karpenter.sh/do-not-disrupt. Its pods still get their grace period.
                type: boolean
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
            - scope
            type: object
            x-kubernetes-validations:
            - message: 'only spec.cancel may change: cancel this run and create another'
              rule: self.scope == oldSelf.scope && self.mode == oldSelf.mode && self.forceDrain
                == oldSelf.forceDrain && has(self.nodeConstraints) == has(oldSelf.nodeConstraints)
                && (!has(self.nodeConstraints) || self.nodeConstraints == oldSelf.nodeConstraints)
                && has(self.selectionOrder) == has(oldSelf.selectionOrder) && (!has(self.selectionOrder)
                || self.selectionOrder == oldSelf.selectionOrder) && has(self.batchSize)
                == has(oldSelf.batchSize) && (!has(self.batchSize) || self.batchSize
                == oldSelf.batchSize) && has(self.startBatchesWithin) == has(oldSelf.startBatchesWithin)
                && (!has(self.startBatchesWithin) || self.startBatchesWithin == oldSelf.startBatchesWithin)
            - message: 'only spec.cancel may change: cancel this run and create another'
              rule: '(has(self.drainTimeout) == has(oldSelf.drainTimeout) || self.forceDrain)
                && (has(self.drainTimeout) ? self.drainTimeout : ''10m'') == (has(oldSelf.drainTimeout)
                ? oldSelf.drainTimeout : ''10m'')'
            - message: 'only spec.cancel may change: cancel this run and create another'
              rule: self.unmanagedNodes == oldSelf.unmanagedNodes && (has(self.surge)
                && self.surge) == (has(oldSelf.surge) && oldSelf.surge) && (has(self.dryRun)
                && self.dryRun) == (has(oldSelf.dryRun) && oldSelf.dryRun) && has(self.minSavingsPercent)
                == has(oldSelf.minSavingsPercent) && (!has(self.minSavingsPercent)
                || self.minSavingsPercent == oldSelf.minSavingsPercent) && has(self.hooks)
                == has(oldSelf.hooks) && (!has(self.hooks) || self.hooks == oldSelf.hooks)
            - message: 'only spec.cancel may change: cancel this run and create another'
              rule: has(self.canary) == has(oldSelf.canary) && (!has(self.canary)
                || self.canary == oldSelf.canary) && (has(self.canaryApproval) &&
                self.canaryApproval) == (has(oldSelf.canaryApproval) && oldSelf.canaryApproval)
                && has(self.soak) == has(oldSelf.soak) && (!has(self.soak) || self.soak
                == oldSelf.soak) && (has(self.ignorePause) && self.ignorePause) ==
                (has(oldSelf.ignorePause) && oldSelf.ignorePause)
            - message: 'only spec.cancel may change: cancel this run and create another'
              rule: (has(self.optimize) && self.optimize) == (has(oldSelf.optimize)
                && oldSelf.optimize)
            - message: 'a cancelled run cannot be resumed: create another'
              rule: (has(self.cancel) && self.cancel) || !has(oldSelf.cancel) || !oldSelf.cancel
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
            default:
              counts:
                blocked: 0
                gone: 0
                leaving: 0
                selected: 0
                skipped: 0
                waiting: 0
              observedGeneration: -1
            description: Status is the run's progress.
            properties:
              batch:
                description: Batch is the batch in progress.
                properties:
                  launches:
                    description: Launches counts the times that it has launched replacements.
                      It launches again if their room is taken.
                    format: int32
                    type: integer
                  layout:
                    description: Layout says what it launches and where its pods go,
                      if that was planned beforehand.
                    properties:
                      destinations:
                        description: Destinations are the nodes that are launched,
                          and those that receive pods.
                        items:
                          description: Destination is a node in a batch's layout.
                          properties:
                            id:
                              description: ID is set if the run launches it, in this
                                batch or an earlier one.
                              type: string
                            launch:
                              description: Launch is set if this batch does.
                              properties:
                                nodePool:
                                  description: NodePool names the pool.
                                  type: string
                                requests:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                    x-kubernetes-int-or-string: true
                                  description: Requests are what its pods ask for.
                                  type: object
                                requirements:
                                  description: Requirements narrow the template's,
                                    to the instance types, zones and capacity types
                                    that are cheap enough.
                                  items:
                                    description: |-
                                      A node selector requirement is a selector that contains values, a key, and an operator
                                      that relates the key and values.
                                    properties:
                                      key:
                                        description: The label key that the selector
                                          applies to.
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
                              required:
                              - nodePool
                              - requirements
                              type: object
                            node:
                              description: Node names it, once it exists.
                              type: string
                            pods:
                              additionalProperties:
                                format: int32
                                type: integer
                              description: |-
                                Pods counts the pods that it receives, by the UID of their controller. A pod with an identity, such as a
                                StatefulSet's, adds a slash and its name.
                              type: object
                          type: object
                        type: array
                      id:
                        description: ID tells it from every other.
                        type: string
                      nodes:
                        description: Nodes names the Nodes that leave.
                        items:
                          type: string
                        type: array
                    required:
                    - id
                    - nodes
                    type: object
                  nodeClaims:
                    description: NodeClaims names its members, sorted. Remove mode
                      lists only those whose pods the run has to evict itself.
                    items:
                      type: string
                    type: array
                  podsLeft:
                    description: PodsLeft counts the pods that have yet to leave its
                      nodes, while it drains.
                    format: int32
                    type: integer
                  progressedAt:
                    description: ProgressedAt is when that count last fell.
                    format: date-time
                    type: string
                  replacements:
                    description: Replacements names the NodeClaims that it waits for.
                    items:
                      type: string
                    type: array
                  stage:
                    description: Stage is how far it has got.
                    enum:
                    - Launching
                    - Ready
                    - Draining
                    - Verifying
                    type: string
                  stageStartedAt:
                    description: StageStartedAt is when that stage began.
                    format: date-time
                    type: string
                  startedAt:
                    description: StartedAt is when the batch was chosen.
                    format: date-time
                    type: string
                  surgedAt:
                    description: SurgedAt is when it last detached or evicted a pod,
                      in a surge.
                    format: date-time
                    type: string
                  takenAt:
                    description: TakenAt is when its nodes began to drain.
                    format: date-time
                    type: string
                  workloads:
                    description: Workloads own the pods that it moves. It ends once
                      each has as many available pods as before.
                    items:
                      description: Workload is the top owner of pods that a batch
                        moves.
                      properties:
                        kind:
                          description: Kind is the owner's kind, such as Deployment.
                          type: string
                        name:
                          description: Name is the owner's name.
                          type: string
                        namespace:
                          description: Namespace is the owner's namespace.
                          type: string
                        ready:
                          description: Ready counts its pods that were available before
                            the batch began to drain.
                          format: int32
                          type: integer
                        uid:
                          description: UID is the owner's UID.
                          type: string
                        waived:
                          description: |-
                            Waived counts those of them that no batch waits for: they were forced off a node with nowhere to go, or a person
                            accepted their loss.
                          format: int32
                          type: integer
                      required:
                      - kind
                      - name
                      - namespace
                      - ready
                      - uid
                      type: object
                    type: array
                required:
                - startedAt
                type: object
              batchSize:
                description: BatchSize is how many nodes leave together, as worked
                  out when the run started.
                format: int32
                type: integer
              blockedSince:
                description: BlockedSince is since when the run has been unable to
                  go on.
                format: date-time
                type: string
              canary:
                description: Canary is where the canary stands, if the run has one.
                properties:
                  awaitingApprovalSince:
                    description: AwaitingApprovalSince is set while it waits for a
                      person. Copy it to the annotation ebbtide.dev/continue to approve.
                    format: date-time
                    type: string
                  nodeClaims:
                    description: |-
                      NodeClaims names up to 100 nodes on which its moved pods were seen available. With none it has shown nothing, and
                      the next batch is a canary too.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                  phase:
                    description: Phase is where it stands.
                    enum:
                    - Running
                    - AwaitingApproval
                    - Passed
                    type: string
                  replaced:
                    description: Replaced counts those that it has.
                    format: int32
                    type: integer
                  size:
                    description: Size is how many nodes it is to replace.
                    format: int32
                    type: integer
                required:
                - phase
                - size
                type: object
              conditions:
                description: Conditions are Ready, Reconciling, Stalled and, in Replace
                  mode, Healthy and CanaryPassed.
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
              cost:
                description: Cost is the hourly price of the selected nodes, and of
                  what stands in their place when the run has ended.
                properties:
                  after:
                    description: After is the price of the replacements and of the
                      selected nodes that stay. It is set when the run ends.
                    type: string
                  before:
                    description: Before is the price of the selected nodes.
                    type: string
                  estimate:
                    description: Estimate is true in a dry run, which assumes that
                      each launch gets its cheapest offering.
                    type: boolean
                  unpriced:
                    description: Unpriced counts the nodes whose price is unknown,
                      before or after, whichever has more. They count as free.
                    format: int32
                    type: integer
                required:
                - before
                type: object
              counts:
                description: Counts are exact, however many nodes the run has.
                properties:
                  blocked:
                    description: Blocked counts those that cannot be taken now.
                    format: int32
                    type: integer
                  gone:
                    description: Gone counts those that no longer exist, whoever removed
                      them.
                    format: int32
                    type: integer
                  leaving:
                    description: Leaving counts those that are draining or terminating.
                    format: int32
                    type: integer
                  leftOut:
                    description: LeftOut counts the nodes that were named or in scope
                      but not selected.
                    format: int32
                    type: integer
                  selected:
                    description: Selected counts the nodes that the run set out to
                      retire.
                    format: int32
                    type: integer
                  skipped:
                    description: Skipped counts those that the run has let go of.
                    format: int32
                    type: integer
                  waiting:
                    description: Waiting counts those whose turn has not come.
                    format: int32
                    type: integer
                required:
                - blocked
                - gone
                - leaving
                - selected
                - skipped
                - waiting
                type: object
              failedBatches:
                description: FailedBatches counts the batches in a row whose replacements
                  did not come up.
                format: int32
                type: integer
              finishedAt:
                description: FinishedAt is when the run reached a final phase.
                format: date-time
                type: string
              health:
                description: Health is what a run in Replace mode judges its batches
                  by.
                properties:
                  degradedSince:
                    description: DegradedSince is when something that had passed its
                      check was first seen to be down.
                    format: date-time
                    type: string
                  excused:
                    description: |-
                      Excused holds the UIDs of workloads that were failing before the run began, and of the workloads and new nodes
                      whose failure a person has accepted.
                    items:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                    type: array
                  follows:
                    description: Follows names the runs that ended without being healthy,
                      and whose workloads this one has taken on.
                    items:
                      type: string
                    type: array
                  haltedAt:
                    description: HaltedAt is set while the run is halted. Copy it
                      to the annotation ebbtide.dev/continue to accept the damage.
                    format: date-time
                    type: string
                  nodeClaims:
                    description: NodeClaims names the new nodes of those of them that
                      were halted. This run checks them like its own.
                    items:
                      type: string
                    type: array
                  nodePools:
                    description: NodePools names the pools of the selected nodes.
                      A halt also holds other runs in them.
                    items:
                      type: string
                    type: array
                  replacing:
                    description: |-
                      Replacing names up to 100 new NodeClaims that caused the harm and have since become due. A rollout replaces them
                      first, and its halt does not hold them.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                  replacingSince:
                    description: ReplacingSince is when the latest batch of them began.
                      What has failed since then holds the others.
                    format: date-time
                    type: string
                  soak:
                    description: Soak is set from the end of a batch until it has
                      passed its soak and its check hook.
                    properties:
                      attempts:
                        description: Attempts counts the Jobs that the check hook
                          has had for this batch.
                        format: int32
                        type: integer
                      batchStartedAt:
                        description: BatchStartedAt is when the batch was chosen.
                          The pods created since then are the ones that it moved.
                        format: date-time
                        type: string
                      check:
                        description: Check is where the latest attempt of the check
                          hook stands.
                        properties:
                          job:
                            description: Job names the Job, in the hooks namespace.
                            type: string
                          message:
                            description: Message says why it failed.
                            type: string
                          phase:
                            description: Phase is Pending until its Job exists.
                            enum:
                            - Pending
                            - Running
                            - Succeeded
                            - Failed
                            type: string
                          startedAt:
                            description: StartedAt is when the Job was created.
                            format: date-time
                            type: string
                        required:
                        - phase
                        type: object
                      failure:
                        description: Failure is the check hook's latest, until it
                          succeeds or a person accepts that.
                        properties:
                          hook:
                            description: Hook is its name. It is tried again even
                              if the run's settings no longer name a hook.
                            type: string
                          message:
                            description: Message says what went wrong.
                            type: string
                          retryAt:
                            description: RetryAt is when it is tried again.
                            format: date-time
                            type: string
                        required:
                        - hook
                        - message
                        - retryAt
                        type: object
                      healthySince:
                        description: HealthySince is when the soak began. It starts
                          again after anything has been down.
                        format: date-time
                        type: string
                      nodeClaims:
                        description: NodeClaims names the nodes that were launched
                          for the batch or took its pods.
                        items:
                          type: string
                        type: array
                      restarts:
                        additionalProperties:
                          format: int32
                          type: integer
                        description: Restarts holds, by pod UID and container, the
                          restarts that moved pods had before the soak.
                        type: object
                    required:
                    - batchStartedAt
                    type: object
                  workloads:
                    description: Workloads are those that earlier batches moved, the
                      latest first. The run looks at them again before each batch.
                    items:
                      description: Workload is the top owner of pods that a batch
                        moves.
                      properties:
                        kind:
                          description: Kind is the owner's kind, such as Deployment.
                          type: string
                        name:
                          description: Name is the owner's name.
                          type: string
                        namespace:
                          description: Namespace is the owner's namespace.
                          type: string
                        ready:
                          description: Ready counts its pods that were available before
                            the batch began to drain.
                          format: int32
                          type: integer
                        uid:
                          description: UID is the owner's UID.
                          type: string
                        waived:
                          description: |-
                            Waived counts those of them that no batch waits for: they were forced off a node with nowhere to go, or a person
                            accepted their loss.
                          format: int32
                          type: integer
                      required:
                      - kind
                      - name
                      - namespace
                      - ready
                      - uid
                      type: object
                    type: array
                type: object
              lastBatchEndedAt:
                description: LastBatchEndedAt is when the latest batch ended. The
                  cooldown of nodes that have no pool counts from here.
                format: date-time
                type: string
              lastFailure:
                description: LastFailure is the latest such batch, until one succeeds.
                properties:
                  message:
                    description: Message says what went wrong.
                    type: string
                  retryAt:
                    description: RetryAt is when the run tries again.
                    format: date-time
                    type: string
                required:
                - message
                - retryAt
                type: object
              launched:
                description: Launched names the NodeClaims that the run has launched
                  and kept.
                items:
                  type: string
                type: array
              leftOut:
                description: LeftOut says, for up to 100 nodes that were named or
                  in scope, why they were not selected.
                items:
                  description: LeftOutNode is a node that was named or in scope but
                    not selected.
                  properties:
                    name:
                      description: Name is the name of the Node, or of its NodeClaim
                        if it has not registered.
                      type: string
                    reason:
                      description: Reason says why it was left out.
                      type: string
                  required:
                  - name
                  - reason
                  type: object
                maxItems: 100
                type: array
              message:
                description: Message says what the run is doing or waiting for.
                type: string
              nextBatch:
                description: NextBatch is the batch of a rollout whose replacements
                  boot while the one before drains.
                properties:
                  nodeClaims:
                    description: NodeClaims names the nodes that it is meant to have.
                    items:
                      type: string
                    type: array
                required:
                - nodeClaims
                type: object
              nodes:
                description: Nodes gives detail on up to 100 nodes that are not gone,
                  the blocked ones first.
                items:
                  description: NodeDetail is where one selected node stands, and why.
                  properties:
                    blockers:
                      description: Blockers are up to five things that hold the node
                        or, if it was skipped, held it.
                      items:
                        description: Blocker is one thing that holds a node.
                        properties:
                          kind:
                            description: Kind classifies it.
                            enum:
                            - DoNotDisrupt
                            - PodDisruptionBudget
                            - Volume
                            - Limit
                            - NoRoom
                            - Controller
                            - Pool
                            - Run
                            - Savings
                            - OptOut
                            - NodeGroup
                            type: string
                          message:
                            description: Message names it.
                            type: string
                        required:
                        - kind
                        - message
                        type: object
                      maxItems: 5
                      type: array
                    node:
                      description: Node is the name of the Node, once it has registered.
                      type: string
                    nodeClaim:
                      description: NodeClaim is the name of the node's NodeClaim.
                      type: string
                    state:
                      description: State is where the node stands.
                      enum:
                      - Waiting
                      - Blocked
                      - Draining
                      - Terminating
                      - Skipped
                      type: string
                  required:
                  - nodeClaim
                  - state
                  type: object
                maxItems: 100
                type: array
              notSurged:
                description: NotSurged says, for up to 100 workloads, why their pods
                  are evicted before their replacements start.
                items:
                  description: NotSurged is a workload that a surge cannot cover.
                  properties:
                    reason:
                      description: Reason says why.
                      type: string
                    workload:
                      description: Workload is its kind/namespace/name.
                      type: string
                  required:
                  - reason
                  - workload
                  type: object
                maxItems: 100
                type: array
              observedGeneration:
                description: |-
                  ObservedGeneration is the generation of the spec that the status answers. It is -1 until the controller has seen
                  the run.
                format: int64
                type: integer
              optimization:
                description: Optimization is what a run with optimize found, and what
                  came of it.
                properties:
                  exhausted:
                    description: Exhausted is true once a search has found nothing
                      more to save.
                    type: boolean
                  instanceTypes:
                    description: InstanceTypes breaks Now and Proposed down, the 100
                      dearest rows first.
                    items:
                      description: FleetRow is the nodes of one instance type and
                        capacity type.
                      properties:
                        capacityType:
                          description: CapacityType is theirs.
                          type: string
                        instanceType:
                          description: InstanceType is theirs.
                          type: string
                        now:
                          description: Now is what there is.
                          properties:
                            nodes:
                              description: Nodes counts them.
                              format: int32
                              type: integer
                            price:
                              description: Price is that of all of them, by the hour.
                              type: string
                          required:
                          - nodes
                          - price
                          type: object
                        proposed:
                          description: Proposed is what there would be.
                          properties:
                            nodes:
                              description: Nodes counts them.
                              format: int32
                              type: integer
                            price:
                              description: Price is that of all of them, by the hour.
                              type: string
                          required:
                          - nodes
                          - price
                          type: object
                      required:
                      - capacityType
                      - instanceType
                      - now
                      - proposed
                      type: object
                    maxItems: 100
                    type: array
                  lowerBound:
                    description: LowerBound is a price below which no set of nodes
                      holds the pods, while those that are left out stay.
                    type: string
                  now:
                    description: Now is the price before the run.
                    type: string
                  proposed:
                    description: Proposed is the price after the plan, if each launch
                      gets its cheapest offering.
                    type: string
                  receivers:
                    description: Receivers names the NodeClaims to which the run has
                      moved pods, other than those that it launched.
                    items:
                      type: string
                    type: array
                  result:
                    description: Result is Now, less what the run has really saved.
                      It is set when the run ends.
                    type: string
                  searches:
                    description: Searches counts the times that the run has planned.
                    format: int32
                    type: integer
                  steering:
                    description: Steering is true if the placement webhook sends each
                      moved pod to the node that was planned for it.
                    type: boolean
                required:
                - lowerBound
                - now
                - proposed
                - searches
                - steering
                type: object
              phase:
                description: |-
                  Phase is where the run stands. Succeeded means that every selected node is gone; Incomplete, that some were
                  skipped.
                enum:
                - Pending
                - LaunchingReplacements
                - Draining
                - Terminating
                - CoolingDown
                - Blocked
                - Succeeded
                - Incomplete
                - Failed
                - Cancelled
                type: string
              plan:
                description: Plan is what a dry run found that the run would do.
                properties:
                  batchCount:
                    description: BatchCount counts all the batches.
                    format: int32
                    type: integer
                  batches:
                    description: Batches are the first 100 batches, in order.
                    items:
                      description: PlannedBatch is nodes that would leave together.
                      properties:
                        launches:
                          description: Launches counts the nodes that would be launched
                            for them.
                          format: int32
                          type: integer
                        nodes:
                          description: Nodes names them.
                          items:
                            type: string
                          type: array
                        pods:
                          description: Pods counts the pods that would move.
                          format: int32
                          type: integer
                        saving:
                          description: Saving is by how much the batch would lower
                            the hourly price, in a run with optimize.
                          type: string
                      required:
                      - launches
                      - nodes
                      - pods
                      type: object
                    maxItems: 100
                    type: array
                  homeless:
                    description: Homeless counts those of them that would have nowhere
                      to go.
                    format: int32
                    type: integer
                  interrupted:
                    description: Interrupted names up to 100 workloads whose only
                      replica would be down while it moves, as kind/namespace/name.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                  lostVolumes:
                    description: LostVolumes names up to 100 PersistentVolumes whose
                      data would go with a forced node.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                  moves:
                    description: Moves are the first 1,000 pods that would move, in
                      a run with optimize.
                    items:
                      description: PlannedMove is one pod that would move.
                      properties:
                        from:
                          description: From names its node.
                          type: string
                        pod:
                          description: Pod is its namespace/name.
                          type: string
                        to:
                          description: 'To names a node, or describes a new one, as
                            in "new m7i.large #2".'
                          type: string
                      required:
                      - from
                      - pod
                      - to
                      type: object
                    maxItems: 1000
                    type: array
                  nodes:
                    description: Nodes counts the nodes that would leave.
                    format: int32
                    type: integer
                  notRecreated:
                    description: NotRecreated names up to 100 pods that have no controller,
                      and so would not come back, as namespace/name.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                  notes:
                    description: Notes are up to 100 other things to know beforehand,
                      such as a pool that would be over its limits for a while.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                  pods:
                    description: Pods counts the pods that would move.
                    format: int32
                    type: integer
                  replacements:
                    description: Replacements are the nodes that would likely be launched,
                      in all.
                    items:
                      description: PlannedNodes is new nodes of one kind.
                      properties:
                        capacityType:
                          description: CapacityType is that of the cheapest offering.
                          type: string
                        count:
                          description: Count is how many.
                          format: int32
                          type: integer
                        instanceType:
                          description: InstanceType is the cheapest that fits.
                          type: string
                        nodePool:
                          description: NodePool is the pool that would launch them.
                          type: string
                      required:
                      - capacityType
                      - count
                      - instanceType
                      - nodePool
                      type: object
                    type: array
                required:
                - batchCount
                - nodes
                - pods
                type: object
              postRunHook:
                description: PostRunHook is where the post-run hook stands.
                properties:
                  job:
                    description: Job names the Job, in the hooks namespace.
                    type: string
                  message:
                    description: Message says why it failed.
                    type: string
                  phase:
                    description: Phase is Pending until its Job exists.
                    enum:
                    - Pending
                    - Running
                    - Succeeded
                    - Failed
                    type: string
                  startedAt:
                    description: StartedAt is when the Job was created.
                    format: date-time
                    type: string
                required:
                - phase
                type: object
              preRunHook:
                description: PreRunHook is where the pre-run hook stands.
                properties:
                  job:
                    description: Job names the Job, in the hooks namespace.
                    type: string
                  message:
                    description: Message says why it failed.
                    type: string
                  phase:
                    description: Phase is Pending until its Job exists.
                    enum:
                    - Pending
                    - Running
                    - Succeeded
                    - Failed
                    type: string
                  startedAt:
                    description: StartedAt is when the Job was created.
                    format: date-time
                    type: string
                required:
                - phase
                type: object
              startedAt:
                description: StartedAt is when the nodes were selected.
                format: date-time
                type: string
              victims:
                description: |-
                  Victims names the selected NodeClaims in the order in which they are tried. An unmanaged node is "node/" and its
                  name, here and wherever the status names a NodeClaim.
                items:
                  type: string
                type: array
              waitingUntil:
                description: WaitingUntil is when the wait that the message names
                  will end, if that is known.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'the name becomes a label on nodes: use at most 63 characters'
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
