# Every key that the two stock charts share, away from its default.
nameOverride: scaler
additionalLabels: {team: platform}
additionalAnnotations: {owner: platform}
imagePullPolicy: Always
imagePullSecrets: [{name: registry}]
service:
  annotations: {scrape: "true"}
serviceAccount:
  name: nodes
  annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/nodes"}
additionalClusterRoleRules:
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [list]}
serviceMonitor:
  enabled: true
  additionalLabels: {release: prometheus}
  relabelings: [{action: labeldrop, regex: pod}]
  metricRelabelings: [{action: drop, regex: go_.*}]
  endpointConfig: {interval: 10s}
  sampleLimit: 0
replicas: 3
revisionHistoryLimit: 0
strategy:
  rollingUpdate: {maxUnavailable: 0, maxSurge: 50%}
podLabels: {azure.workload.identity/use: "true"}
podAnnotations:
  checks: |
    {"path": "/metrics",
     "port": 9090}
podDisruptionBudget: {name: scaler, maxUnavailable: 50%}
podSecurityContext: {fsGroup: 1000680000}
priorityClassName: high
terminationGracePeriodSeconds: 45
hostNetwork: true
schedulerName: other
dnsPolicy: Default
dnsConfig:
  options: [{name: ndots, value: "1"}]
initContainers:
  - {name: wait, image: wait}
nodeSelector: {role: system}
affinity:
  podAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, podAffinityTerm: {topologyKey: zone}}
      - {weight: 2, podAffinityTerm: {topologyKey: rack, labelSelector: {matchLabels: {app: dns}}}}
topologySpreadConstraints:
  - {maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}
  - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}
tolerations: [{operator: Exists}]
extraVolumes: [{name: shared, emptyDir: {}}, {name: side, emptyDir: {}}]
controller:
  containerName: main
  image: {repository: mirror.example.com/karpenter, tag: 1.14.0, digest: ""}
  env:
    - {name: LOG_LEVEL, value: error}
    - {name: GREETING, value: "{{ not a template }}"}
  envFrom: [{configMapRef: {name: proxy}}]
  securityContext:
    appArmorProfile: {type: RuntimeDefault}
    seLinuxOptions: {level: s0}
    seccompProfile: {type: RuntimeDefault}
  resources:
    requests: {cpu: 1, memory: 1Gi}
    limits: {memory: 1Gi}
  extraVolumeMounts: [{name: shared, mountPath: /shared}]
  sidecarContainer: [{name: first, image: first}, {name: second, image: second}]
  sidecarVolumeMounts: [{name: side, mountPath: /side}]
  metrics: {port: 9090}
  healthProbe: {port: 9091}
logLevel: debug
logOutputPaths: [stdout, /shared/log]
logErrorOutputPaths: []
settings:
  batchMaxDuration: 20s
  batchIdleDuration: 2s
  preferencePolicy: Ignore
  minValuesPolicy: BestEffort
  clusterCABundle: Y2E=
  clusterName: production
  clusterEndpoint: https://production.example.com
  vmMemoryOverheadPercent: 0.05
  ignoreDRARequests: false
  disableClusterStateObservability: true
  featureGates: {nodeRepair: true, nodeOverlay: true, spotToSpotConsolidation: true, staticCapacity: true}
