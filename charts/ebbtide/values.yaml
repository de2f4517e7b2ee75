# Required: aws, azure or kwok.
cloud: ""

# "helm upgrade --reuse-values" skips this file, so the templates must work with every key under ebbtide missing.
ebbtide:
  image:
    # Such as registry.example.com/team/ebbtide-aws. Required in a checkout; a released chart defaults to its own image,
    # by digest. The stock key, controller.image, is ignored.
    repository: ""
    # Empty means the chart's appVersion.
    tag: ""
    digest: ""
  surge:
    # Lets the controller patch pods, which it needs to start a pod's replacement before evicting it.
    # surgeByDefault and surgeConsolidation turn this on too.
    enabled: false
  hooks:
    # An existing namespace, in which the controller may start Jobs from CronJobs. Empty means no hooks.
    namespace: ""
  takeover:
    # Lets a NodeRetirement remove machines of EKS node groups and AKS node pools. See docs/takeover.md.
    terminate: false
  alerts:
    # Installs a PrometheusRule. See docs/observability.md.
    enabled: false
    labels: {}
    stillOnFor: 1h
    blockedFor: 30m
    overdueAfter: 8d
    drainStuckAfter: 1h
    leftOnAfter: 3d
  dashboard:
    # Installs the Grafana dashboard as a ConfigMap, by default in the release's namespace.
    enabled: false
    labels: {grafana_dashboard: "1"}
    namespace: ""
  placement:
    # Installs a pod webhook that keeps replicas off spot and sends pods to dedicated pools. See docs/placement.md.
    enabled: false
    # The API server must be able to reach the controller's pods on this port.
    port: 9443
  rbac:
    # Adds the ClusterRoles ebbtide-viewer, ebbtide-operator and ebbtide-force. From then on, everyone needs the last
    # one's right to force a drain or terminate a machine. See docs/access.md.
    userRoles: false
  upstreamCRDs:
    # Installs those of Karpenter's and the provider's CRDs that the cluster lacks. "helm template" cannot see the
    # cluster and renders them all, so turn this off there if something else manages them.
    enabled: true

  # The cluster settings, which apply with no restart. See docs/settings.md.
  # timezone: Europe/Berlin
  # victimOrder: [zone_balance, oldest_first]
  # disruptionCooldown: 10m
  # enableNodePoolDecommission: true
  # surgeByDefault: true
  # rollout: true
  # replaceBeforeExpiry: 2d
  # replaceCordonedAfter: 1h
  # canary: 1
  # canaryApproval: true
  # soak: 10m
  # checkHook: error-rate
  # driftWindow: MON-THU 09:00-16:00
  # consolidationWindow: [SAT-SUN, "22:00-06:00"]
  # surgeConsolidation: true
  # warmUp: 15m
  # maintenanceEnabled: true
  # enableDiskMonitor: true
  # enableDiversityInstanceType: true
  # awsSpotAllocationStrategy: capacity-optimized
  # schedules:
  #   - name: nights
  #     nodePools: [dev]
  #     disableCron: "0 20 * * MON-FRI"
  #     enableCron: "0 8 * * MON-FRI"

# The rest are the keys of the providers' charts, with the same meanings and defaults.

# Names start from "karpenter", not from this chart's name: a Deployment's selector cannot change.
nameOverride: ""
fullnameOverride: ""
additionalLabels: {}
additionalAnnotations: {}

serviceAccount:
  create: true
  name: ""
  annotations: {}
additionalClusterRoleRules: []

service:
  annotations: {}
serviceMonitor:
  enabled: false
  additionalLabels: {}
  endpointConfig: {}
  relabelings: []
  metricRelabelings: []
  sampleLimit: null

replicas: 2
revisionHistoryLimit: 10
strategy:
  rollingUpdate: {maxUnavailable: 1}
podDisruptionBudget:
  name: karpenter
  maxUnavailable: 1

imagePullPolicy: IfNotPresent
imagePullSecrets: []
podLabels: {}
podAnnotations: {}
podSecurityContext:
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
terminationGracePeriodSeconds: null
hostNetwork: false
dnsPolicy: ClusterFirst
dnsConfig: {}
# A list. The default is a map in AWS's chart and a list in Azure's, and only null merges with both in silence.
initContainers: null
extraVolumes: []

schedulerName: default-scheduler
priorityClassName: system-cluster-critical
nodeSelector: {kubernetes.io/os: linux}
tolerations:
  - {key: CriticalAddonsOnly, operator: Exists}
# A pod affinity term or a spread constraint with no labelSelector selects the controller's pods.
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: karpenter.sh/nodepool, operator: DoesNotExist}
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: kubernetes.io/hostname}
topologySpreadConstraints:
  - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}

controller:
  containerName: controller
  env: []
  envFrom: []
  resources: {}
  # Takes appArmorProfile, seLinuxOptions and seccompProfile.
  securityContext: {}
  extraVolumeMounts: []
  sidecarContainer: []
  sidecarVolumeMounts: []
  metrics: {port: 8080}
  healthProbe: {port: 8081}

logLevel: info
logOutputPaths: [stdout]
logErrorOutputPaths: [stderr]

settings:
  batchMaxDuration: 10s
  batchIdleDuration: 1s
  # Unset means Respect and Strict.
  preferencePolicy: null
  minValuesPolicy: null
  ignoreDRARequests: true
  disableClusterStateObservability: false
  featureGates:
    # Unset means true, except on Azure.
    reservedCapacity: null
    spotToSpotConsolidation: false
    nodeRepair: false
    nodeOverlay: false
    staticCapacity: false
    # Not on Azure.
    capacityBuffer: false

  # AWS and Azure. AWS requires clusterName.
  clusterName: ""
  clusterEndpoint: ""
  clusterCABundle: ""
  vmMemoryOverheadPercent: 0.075

  # AWS.
  isolatedVPC: false
  eksControlPlane: false
  interruptionQueue: ""
  enableZonalShift: false
  reservedENIs: "0"
  disableDryRun: false
  amiRefreshInterval: 1m
  subnetRefreshInterval: 1m

  # Azure.
  tags: {}
