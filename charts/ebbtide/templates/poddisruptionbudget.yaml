apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "ebbtide.metadata" (dict "root" . "name" .Values.podDisruptionBudget.name) }}
spec:
  selector:
    matchLabels: {{- include "ebbtide.selector" . | nindent 6 }}
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
