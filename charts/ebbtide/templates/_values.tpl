{{/* Ebbtide's own values. Any of them may be missing, as under --reuse-values. */}}

{{- define "ebbtide.cloud" -}}
{{- $cloud := .Values.cloud | default "" | trim | lower }}
{{- if not (has $cloud (list "aws" "azure" "kwok")) }}
{{- fail (printf "cloud is %q: set it to aws, azure or kwok" $cloud) }}
{{- end }}
{{- $cloud }}
{{- end }}

{{/* A released chart has files/images.yaml, with each cloud's image as repository:tag@digest. That digest applies only
to that repository and tag: an image built elsewhere has another. */}}
{{- define "ebbtide.image" -}}
{{- $image := (.Values.ebbtide).image | default dict }}
{{- $released := get (.Files.Get "files/images.yaml" | fromYaml) (include "ebbtide.cloud" .) | split "@" }}
{{- $repository := $image.repository | default "" | trim | default (regexReplaceAll ":[^:]*$" $released._0 "") }}
{{- if or (not $repository) (regexMatch "[:@][^/]*$" $repository) }}
{{- fail (printf "ebbtide.image.repository is %q: set it, with no tag or digest, to where \"make image\" pushed, such as registry.example.com/team/ebbtide-%s" $repository (include "ebbtide.cloud" .)) }}
{{- end }}
{{- $tagged := print $repository ":" ($image.tag | default "" | trim | default .Chart.AppVersion) }}
{{- $tagged }}
{{- with $image.digest | default "" | trim | default (eq $tagged $released._0 | ternary $released._1 "") }}@{{ . }}{{ end }}
{{- end }}

{{/* These give "true" if a switch is on, and else nothing. A quoted "false" would pass a plain "if". */}}
{{- define "ebbtide.on" -}}
{{ if has (toString . | trim | lower) (list "true" "yes" "on" "1") }}true{{ end }}
{{- end }}

{{/* Without the right to patch pods, surgeByDefault would hold every rollout and decommission, and
surgeConsolidation every consolidation of busy nodes. */}}
{{- define "ebbtide.surge" -}}
{{- $settings := include "ebbtide.settings" . | fromYaml -}}
{{ or (include "ebbtide.on" ((.Values.ebbtide).surge).enabled) (include "ebbtide.on" $settings.surgeByDefault) (include "ebbtide.on" $settings.surgeConsolidation) }}
{{- end }}

{{- define "ebbtide.terminate" -}}
{{ include "ebbtide.on" ((.Values.ebbtide).takeover).terminate }}
{{- end }}

{{- define "ebbtide.placement" -}}
{{ include "ebbtide.on" ((.Values.ebbtide).placement).enabled }}
{{- end }}

{{- define "ebbtide.userRoles" -}}
{{ include "ebbtide.on" ((.Values.ebbtide).rbac).userRoles }}
{{- end }}

{{/* Either feature lets the controller surge. */}}
{{- define "ebbtide.patchesPods" -}}
{{ or (include "ebbtide.surge" .) (include "ebbtide.placement" .) }}
{{- end }}

{{- define "ebbtide.upstreamCRDs" -}}
{{ if not (has (((.Values.ebbtide).upstreamCRDs).enabled | toString | trim | lower) (list "false" "no" "off" "0")) }}on{{ end }}
{{- end }}

{{- define "ebbtide.placementPort" -}}
{{ if include "ebbtide.placement" . }}{{ .Values.ebbtide.placement.port | default 9443 }}{{ end }}
{{- end }}

{{- define "ebbtide.hooksNamespace" -}}
{{ ((.Values.ebbtide).hooks).namespace | default "" | trim }}
{{- end }}

{{/* The cluster settings. As in the controller, a key may be spelled in any case, and with "-" or "_". */}}
{{- define "ebbtide.settings" -}}
{{- $chartKeys := list "image" "surge" "hooks" "takeover" "placement" "rbac" "upstreamCRDs" "alerts" "dashboard" }}
{{- $settingKeys := list "timezone" "victimOrder" "disruptionCooldown" "enableNodePoolDecommission" "maintenanceEnabled"
  "enableDiskMonitor" "enableDiversityInstanceType" "awsSpotAllocationStrategy" "schedules" "surgeByDefault" "rollout"
  "replaceBeforeExpiry" "replaceCordonedAfter" "canary" "canaryApproval" "soak" "checkHook" "driftWindow" "consolidationWindow"
  "surgeConsolidation" "warmUp" }}
{{- $spellings := dict }}
{{- range $settingKeys }}
  {{- $_ := set $spellings (lower .) . }}
  {{- if hasKey $.Values . }}
    {{- fail (printf "%s is at the top level of the values, where it does nothing: move it under ebbtide" .) }}
  {{- end }}
{{- end }}
{{- $settings := dict }}
{{- range $typed, $value := .Values.ebbtide }}
  {{- $key := get $spellings (regexReplaceAll "[-_\\s]" $typed "" | lower) }}
  {{- if or (has $typed $chartKeys) (kindIs "invalid" $value) }}
  {{- else if not $key }}
    {{- fail (printf "ebbtide.%s is unknown: the keys are %s" $typed (concat $chartKeys $settingKeys | join ", ")) }}
  {{- else if hasKey $settings $key }}
    {{- fail (printf "ebbtide.%s is given twice, in two spellings: keep one" $key) }}
  {{- else }}
    {{- $_ := set $settings $key $value }}
  {{- end }}
{{- end }}
{{- $hook := $settings.checkHook | default "" | toString | trim | lower }}
{{- if not (or (include "ebbtide.hooksNamespace" .) (has $hook (list "" "off" "none" "never" "false" "no" "0"))) }}
  {{- fail (printf "ebbtide.checkHook is %q, but hooks are off, which would hold every rollout: set ebbtide.hooks.namespace to the namespace of that CronJob" $hook) }}
{{- end }}
{{- toYaml $settings }}
{{- end }}

{{/* The API group and resource of the provider's NodeClass. */}}
{{- define "ebbtide.nodeClass" -}}
{{- get (dict
  "aws" (dict "group" "karpenter.k8s.aws" "resource" "ec2nodeclasses")
  "azure" (dict "group" "karpenter.azure.com" "resource" "aksnodeclasses")
  "kwok" (dict "group" "karpenter.kwok.sh" "resource" "kwoknodeclasses")
) (include "ebbtide.cloud" .) | toYaml }}
{{- end }}
