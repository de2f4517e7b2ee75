apiVersion: v1
kind: ConfigMap
{{ include "ebbtide.metadata" (dict "root" . "name" "ebbtide-settings") }}
data: {{- dict "settings.yaml" (print (include "ebbtide.settings" .) "\n") | toYaml | nindent 2 }}
