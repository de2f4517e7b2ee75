{{- /* Without a cluster to ask, Helm knows no kinds, so the version in which the API became stable stands in. */ -}}
{{- if or (.Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy") (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
{{ .Files.Get "files/drain-first-policy.yaml" }}
{{- end }}
