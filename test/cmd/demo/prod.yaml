# The pool of the demo's last two acts. Its label stands for the machine image, which simulated nodes lack.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: prod
  annotations:
    ebbtide.dev/rollout: "true"
    ebbtide.dev/canary: "1"
spec:
  disruption:
    consolidateAfter: Never
    budgets:
      - nodes: "2"
  template:
    metadata:
      labels: {example.com/image: v1}
    spec:
      nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}
      requirements:
        - {key: node.kubernetes.io/instance-type, operator: In, values: [c-2x-amd64-linux]}
