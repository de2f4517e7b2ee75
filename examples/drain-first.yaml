# A pool that, when it is deleted, first moves its pods to other pools, two nodes at a time.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: blue
  annotations:
    ebbtide.dev/drain-first: "true"
    ebbtide.dev/batch-size: "2"
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}
      requirements:
        - {key: node.kubernetes.io/instance-type, operator: In, values: [c-2x-amd64-linux]}
