# Early each Sunday, replaces up to ten nodes that are over two weeks old. No batch starts after 05:00.
apiVersion: ebbtide.dev/v1alpha1
kind: RebalancePolicy
metadata:
  name: weekly-rotation
spec:
  cron: "0 2 * * SUN"
  timezone: Europe/Berlin
  startBatchesWithin: 3h
  scope:
    nodePoolName: green
  nodeConstraints:
    minAgeSeconds: 1209600
    maxNodes: 10
  selectionOrder: [zone_balance, oldest_first]
