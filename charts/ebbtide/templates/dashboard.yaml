{{- $dashboard := (.Values.ebbtide).dashboard | default dict }}
{{- if has ($dashboard.enabled | toString | trim | lower) (list "true" "yes" "on" "1") }}
apiVersion: v1
kind: ConfigMap
{{ include "ebbtide.metadata" (dict "root" . "name" "ebbtide-dashboard" "namespace" $dashboard.namespace "labels" $dashboard.labels) }}
data: {{- dict "ebbtide.json" (.Files.Get "files/dashboard.json") | toYaml | nindent 2 }}
{{- end }}
