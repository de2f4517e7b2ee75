# Every half hour, moves on-demand fallback nodes back to spot, if that saves a quarter of their price.
apiVersion: ebbtide.dev/v1alpha1
kind: RebalancePolicy
metadata:
  name: back-to-spot
spec:
  cron: "*/30 * * * *"
  startBatchesWithin: 20m
  scope:
    nodePoolName: green
    capacityTypes: [on-demand]
  minSavingsPercent: 25
