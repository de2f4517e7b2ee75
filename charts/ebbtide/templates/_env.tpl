{{/* The controller's environment, which is how Karpenter takes its settings. */}}

{{/*
Where controller.env repeats one of the chart's variables, stock renders both entries. A server-side apply refuses that.
But a client-side patch tells variables apart only by name: one that left a single entry would lose both, and two that
differ can fail it. So both stay, and both say what the user's does, unless the apply is known to be server-side.
*/}}
{{- define "ebbtide.env" -}}
{{- $theirs := dict }}
{{- range .Values.controller.env }}
  {{- /* One that builds on the chart's value needs that value. */}}
  {{- if not (contains (printf "$(%s)" .name) (toString .value)) }}{{ $_ := set $theirs .name . }}{{ end }}
{{- end }}
{{- $env := list }}
{{- range include "ebbtide.defaultEnv" . | fromYamlArray }}
  {{- if not (hasKey $theirs .name) }}
    {{- $env = append $env . }}
  {{- else if not (include "ebbtide.appliesServerSide" $) }}
    {{- $env = append $env (get $theirs .name) }}
  {{- end }}
{{- end }}
{{- /* Stock's chart has no POD_NAME, so a rollback would remove the user's along with ours. */}}
{{- if not (hasKey $theirs "POD_NAME") }}
  {{- $env = append $env (dict "name" "POD_NAME" "valueFrom" (dict "fieldRef" (dict "apiVersion" "v1" "fieldPath" "metadata.name"))) }}
{{- end }}
{{- concat $env (.Values.controller.env | default list) | toYaml }}
{{- end }}

{{/* Text if Helm is known to apply the Deployment server-side: Helm 4 does in an install, and keeps to a release's way. */}}
{{- define "ebbtide.appliesServerSide" -}}
{{- if semverCompare ">=4.0.0-0" .Capabilities.HelmVersion.Version }}
  {{- with lookup "apps/v1" "Deployment" .Release.Namespace (include "ebbtide.fullname" .) }}
    {{- range .metadata.managedFields }}{{ if and (eq .operation "Apply") (hasPrefix "helm" .manager) }}true{{ end }}{{ end }}
  {{- else }}
    {{- /* Every cluster has this role, so only "helm template" does not find it. */}}
    {{- if lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" "cluster-admin" }}true{{ end }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "ebbtide.defaultEnv" -}}
{{- $container := include "ebbtide.containerName" . }}
{{- include "ebbtide.variables" . }}
- name: SYSTEM_NAMESPACE
  valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}
- name: CPU_REQUESTS
  valueFrom: {resourceFieldRef: {containerName: {{ quote $container }}, resource: requests.cpu, divisor: 1m}}
- name: MEMORY_LIMIT
  valueFrom: {resourceFieldRef: {containerName: {{ quote $container }}, resource: limits.memory, divisor: "0"}}
{{- end }}

{{/* The variables that are plain text. As in the stock charts, an empty or false one is left out. */}}
{{- define "ebbtide.variables" -}}
{{- $cloud := include "ebbtide.cloud" . }}
{{- $s := .Values.settings }}
{{- $all := dict
  "BATCH_MAX_DURATION" $s.batchMaxDuration
  "BATCH_IDLE_DURATION" $s.batchIdleDuration
  "PREFERENCE_POLICY" $s.preferencePolicy
  "MIN_VALUES_POLICY" $s.minValuesPolicy
  "IGNORE_DRA_REQUESTS" $s.ignoreDRARequests
  "DISABLE_CLUSTER_STATE_OBSERVABILITY" $s.disableClusterStateObservability
  "KARPENTER_SERVICE" (include "ebbtide.fullname" .)
  "FEATURE_GATES" (include "ebbtide.featureGates" .)
  "LOG_LEVEL" .Values.logLevel
  "LOG_OUTPUT_PATHS" (join "," .Values.logOutputPaths)
  "LOG_ERROR_OUTPUT_PATHS" (join "," .Values.logErrorOutputPaths)
  "METRICS_PORT" .Values.controller.metrics.port
  "HEALTH_PROBE_PORT" .Values.controller.healthProbe.port
  "TERMINATE_UNMANAGED_NODES" (include "ebbtide.terminate" .)
  "PACE_GARBAGE_COLLECTION" (not (empty (dig "limits" "memory" "" (.Values.controller.resources | default dict))))
  "ENABLE_PLACEMENT" (include "ebbtide.placement" .)
  "PLACEMENT_PORT" (include "ebbtide.placementPort" .)
  "HOOKS_NAMESPACE" (include "ebbtide.hooksNamespace" .) }}
{{- if ne $cloud "kwok" }}
  {{- $all = merge $all (dict
    "CLUSTER_NAME" $s.clusterName
    "CLUSTER_ENDPOINT" $s.clusterEndpoint
    "CLUSTER_CA_BUNDLE" $s.clusterCABundle
    "VM_MEMORY_OVERHEAD_PERCENT" $s.vmMemoryOverheadPercent) }}
{{- end }}
{{- if eq $cloud "aws" }}
  {{- $_ := required "settings.clusterName is empty: on AWS, set it to the name of the cluster" $s.clusterName }}
  {{- $all = merge $all (dict
    "PREFERENCE_POLICY" (kindIs "invalid" $s.preferencePolicy | ternary "Respect" "")
    "MIN_VALUES_POLICY" (kindIs "invalid" $s.minValuesPolicy | ternary "Strict" "")
    "ISOLATED_VPC" $s.isolatedVPC
    "EKS_CONTROL_PLANE" $s.eksControlPlane
    "INTERRUPTION_QUEUE" $s.interruptionQueue
    "ENABLE_ZONAL_SHIFT" $s.enableZonalShift
    "RESERVED_ENIS" $s.reservedENIs
    "DISABLE_DRY_RUN" $s.disableDryRun
    "AMI_REFRESH_INTERVAL" $s.amiRefreshInterval
    "SUBNET_REFRESH_INTERVAL" $s.subnetRefreshInterval) }}
{{- else if eq $cloud "azure" }}
  {{- $tags := list }}
  {{- range $key, $value := $s.tags }}{{ $tags = append $tags (printf "%s=%v" $key $value) }}{{ end }}
  {{- $_ := set $all "ADDITIONAL_TAGS" (join "," $tags) }}
{{- end }}
{{- range $name, $value := $all }}
{{- if $value }}
{{- $text := toString $value }}
{{- /* Only AWS's chart treats a setting as a template. */}}
{{- if and (eq $cloud "aws") (contains "{{" $text) }}{{ $text = tpl $text $ }}{{ end }}
- {name: {{ $name }}, value: {{ quote $text }}}
{{- end }}
{{- end }}
{{- end }}

{{- define "ebbtide.featureGates" -}}
{{- $azure := eq (include "ebbtide.cloud" .) "azure" }}
{{- $gates := list }}
{{- range list "reservedCapacity" "spotToSpotConsolidation" "nodeRepair" "nodeOverlay" "staticCapacity" "capacityBuffer" }}
  {{- $on := index ($.Values.settings.featureGates | default dict) . }}
  {{- if kindIs "invalid" $on }}{{ $on = and (eq . "reservedCapacity") (not $azure) }}{{ end }}
  {{- if not (and $azure (eq . "capacityBuffer")) }}{{ $gates = append $gates (printf "%s=%v" (title .) $on) }}{{ end }}
{{- end }}
{{- join "," $gates }}
{{- end }}
