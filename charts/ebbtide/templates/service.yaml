apiVersion: v1
kind: Service
{{ include "ebbtide.metadata" (dict "root" . "annotations" (.Values.service).annotations) }}
spec:
  type: ClusterIP
  selector: {{- include "ebbtide.selector" . | nindent 4 }}
  ports:
    - {name: http-metrics, port: {{ .Values.controller.metrics.port }}, targetPort: http-metrics, protocol: TCP}
