{{- /* What Karpenter and its provider use, under the stock charts' role names. */}}
{{- $name := include "ebbtide.fullname" . }}
{{- $cloud := include "ebbtide.cloud" . }}
{{- $class := include "ebbtide.nodeClass" . | fromYaml }}
{{ include "ebbtide.boundRole" (dict "root" . "name" (print $name "-core") "clusterScoped" true) }}
rules:
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims, nodeclaims/status]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [karpenter.sh]
    resources: [nodepools, nodepools/status, nodeoverlays/status]
    verbs: [get, list, watch, update, patch]
  - apiGroups: [karpenter.sh]
    resources: [nodeoverlays]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, update, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, delete]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [namespaces, persistentvolumeclaims, persistentvolumes, replicationcontrollers]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csinodes, storageclasses, volumeattachments]
    verbs: [get, list, watch]
  {{- if eq $cloud "azure" }}
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
  - apiGroups: [cilium.io]
    resources: [ciliumclusterwidenetworkpolicies, ciliumnetworkpolicies]
    verbs: [list]
  - apiGroups: [crd.projectcalico.org]
    resources: [globalnetworkpolicies, networkpolicies]
    verbs: [list]
  {{- else }}
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [capacitybuffers]
    verbs: [get, list, watch]
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [capacitybuffers/status]
    verbs: [get, list, watch, update, patch]
  - apiGroups: [""]
    resources: [podtemplates]
    verbs: [get, list, watch]
  {{- end }}
  {{- with .Values.additionalClusterRoleRules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
{{ include "ebbtide.boundRole" (dict "root" . "name" $name "clusterScoped" true) }}
rules:
  - apiGroups: [{{ $class.group }}]
    resources: [{{ $class.resource }}]
    verbs: [get, list, watch]
  {{- if eq $cloud "kwok" }}
  - apiGroups: [""]
    resources: [nodes]
    verbs: [create]
  {{- else }}
  - apiGroups: [{{ $class.group }}]
    resources: [{{ $class.resource }}, {{ $class.resource }}/status]
    verbs: [update, patch]
  {{- end }}
---
{{ include "ebbtide.boundRole" (dict "root" . "name" $name) }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, watch, create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [karpenter-leader-election]
    verbs: [update, patch]
  {{- if eq $cloud "azure" }}
  {{- /* With SYSTEM_NAMESPACE set, the provider reads this before it updates a NodeClass's images. */}}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [upcoming-maintenance-window]
    verbs: [get]
  {{- end }}
{{- if ne $cloud "kwok" }}
---
{{ include "ebbtide.boundRole" (dict "root" . "name" (print $name "-dns") "namespace" "kube-system") }}
rules:
  - apiGroups: [""]
    resources: [services]
    resourceNames: [kube-dns]
    verbs: [get]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "ebbtide.metadata" (dict "root" . "name" (print $name "-admin") "clusterScoped" true "labels" (dict "rbac.authorization.k8s.io/aggregate-to-admin" "true")) }}
rules:
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims, nodeclaims/status, nodepools, nodepools/status]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [{{ $class.group }}]
    resources: [{{ $class.resource }}]
    verbs: [get, list, watch, create, patch, delete]
