{{- $c := .Values.controller -}}
apiVersion: apps/v1
kind: Deployment
{{ include "ebbtide.metadata" (dict "root" .) }}
spec:
  replicas: {{ .Values.replicas }}
  revisionHistoryLimit: {{ .Values.revisionHistoryLimit }}
  {{- include "ebbtide.fields" (pick .Values "strategy") | trim | nindent 2 }}
  selector:
    matchLabels: {{- include "ebbtide.selector" . | nindent 6 }}
  template:
    metadata:
      {{- /* By this label, "cleanup" tells Ebbtide's pods from stock's. */}}
      labels: {{- mergeOverwrite (include "ebbtide.selector" . | fromYaml) (.Values.podLabels | default dict) (dict "ebbtide.dev/controller" "true") | toYaml | nindent 8 }}
      {{- include "ebbtide.fields" (dict "annotations" .Values.podAnnotations) | trim | nindent 6 }}
    spec:
      serviceAccountName: {{ include "ebbtide.account" . | quote }}
      {{- include "ebbtide.pod" . | nindent 6 }}
      {{- include "ebbtide.spread" . | trim | nindent 6 }}
      {{- with .Values.terminationGracePeriodSeconds }}
      terminationGracePeriodSeconds: {{ . }}
      {{- end }}
      {{- include "ebbtide.fields" (dict "initContainers" .Values.initContainers "volumes" .Values.extraVolumes) | trim | nindent 6 }}
      containers:
        - name: {{ include "ebbtide.containerName" . | quote }}
          {{- include "ebbtide.container" . | nindent 10 }}
          env: {{- include "ebbtide.env" . | trim | nindent 12 }}
          {{- include "ebbtide.fields" (dict "envFrom" $c.envFrom "volumeMounts" $c.extraVolumeMounts) | trim | nindent 10 }}
          ports:
            - {name: http-metrics, containerPort: {{ $c.metrics.port }}, protocol: TCP}
            - {name: http, containerPort: {{ $c.healthProbe.port }}, protocol: TCP}
            {{- with include "ebbtide.placementPort" . }}
            - {name: placement, containerPort: {{ . }}, protocol: TCP}
            {{- end }}
          readinessProbe:
            httpGet: {port: http, path: /readyz}
            initialDelaySeconds: 5
            timeoutSeconds: 30
          livenessProbe:
            httpGet: {port: http, path: /healthz}
            initialDelaySeconds: 30
            timeoutSeconds: 30
        {{- include "ebbtide.sidecars" . | trim | nindent 8 }}
