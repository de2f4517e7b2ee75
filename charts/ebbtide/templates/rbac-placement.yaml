{{- if include "ebbtide.placement" . }}
{{- $name := print (include "ebbtide.fullname" .) "-ebbtide-placement" }}
{{ include "ebbtide.boundRole" (dict "root" . "name" $name "clusterScoped" true) }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [ebbtide-placement]
    verbs: [get, update]
  {{- /* For the deletion cost. */}}
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
---
{{ include "ebbtide.boundRole" (dict "root" . "name" $name) }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [ebbtide-placement]
    verbs: [get, update]
{{- end }}
