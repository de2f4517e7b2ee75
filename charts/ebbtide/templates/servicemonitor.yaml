{{- $monitor := .Values.serviceMonitor | default dict }}
{{- if and $monitor.enabled (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1") }}
{{- $endpoint := dict "port" "http-metrics" "path" "/metrics" }}
{{- range $key, $value := pick $monitor "relabelings" "metricRelabelings" }}
  {{- if $value }}{{ $_ := set $endpoint $key $value }}{{ end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "ebbtide.metadata" (dict "root" . "labels" $monitor.additionalLabels) }}
spec:
  selector:
    matchLabels: {{- include "ebbtide.selector" . | nindent 6 }}
  namespaceSelector:
    matchNames: [{{ quote .Release.Namespace }}]
  endpoints: {{- mergeOverwrite $endpoint ($monitor.endpointConfig | default dict) | list | toYaml | nindent 4 }}
  {{- if not (kindIs "invalid" $monitor.sampleLimit) }}
  sampleLimit: {{ int64 $monitor.sampleLimit }}
  {{- end }}
{{- end }}
