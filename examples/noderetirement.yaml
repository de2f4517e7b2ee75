# Replaces the oldest node of one pool, with capacity first. It gives up on a node that is blocked for half an hour.
apiVersion: ebbtide.dev/v1alpha1
kind: NodeRetirement
metadata:
  name: replace-oldest
spec:
  scope:
    nodePoolName: green
  nodeConstraints:
    maxNodes: 1
  selectionOrder: [oldest_first]
  drainTimeout: 30m
