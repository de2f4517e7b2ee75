# Objects that resist deletion, or that live among the cluster's own.
apiVersion: v1
kind: Pod
metadata:
  name: slow
  namespace: kube-public
  annotations: {pod-delete.stage.kwok.x-k8s.io/delay: 1h}
  finalizers: [example.com/hold]
spec:
  nodeName: worker
  containers: [{name: app, image: app}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
spec:
  maxUnavailable: 0
  selector:
    matchLabels: {app: web}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: karpenter.kwok.sh/v1alpha1
kind: KWOKNodeClass
metadata:
  name: default
  finalizers: [example.com/hold]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ebbtide-settings
  namespace: kube-system
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: karpenter-leader-election
  namespace: kube-system
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keep-nodes
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [nodes]}]
  validations: [{expression: "false", message: nodes stay}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keep-nodes
spec:
  policyName: keep-nodes
  validationActions: [Deny]
