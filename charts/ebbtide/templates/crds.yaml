{{- /*
CRDs are templates because Helm skips crds/ on an upgrade, and because Karpenter's differ by cloud. They outlive the
release: deleting one would delete its objects, and with them the nodes.
*/}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- $folders := list "ebbtide" }}
{{- if include "ebbtide.upstreamCRDs" . }}{{ $folders = append $folders (include "ebbtide.cloud" .) }}{{ end }}
{{- range $folder := $folders }}
{{- range $path, $_ := $.Files.Glob (printf "files/crds/%s/*.yaml" $folder) }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $wanted := true }}
{{- if ne $folder "ebbtide" }}
  {{- /* One that stock or the karpenter-crd chart installed stays theirs. */}}
  {{- with lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
    {{- $owner := .metadata.annotations | default dict }}
    {{- $wanted = and (eq (get $owner "meta.helm.sh/release-name") $.Release.Name) (eq (get $owner "meta.helm.sh/release-namespace") $.Release.Namespace) }}
  {{- end }}
{{- end }}
{{- if $wanted }}
---
{{ merge $crd (dict "metadata" (dict "annotations" $keep)) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
