# A pool of larger nodes that gives up its oldest first, and rests for ten minutes between batches.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: green
  annotations:
    ebbtide.dev/victim-order: zone_balance, oldest_first
    ebbtide.dev/disruption-cooldown: 10m
    ebbtide.dev/cooldown-exempt: Empty
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}
      requirements:
        - {key: node.kubernetes.io/instance-type, operator: In, values: [c-4x-amd64-linux]}
