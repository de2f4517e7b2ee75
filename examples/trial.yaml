# Replaces two named nodes, one at a time, with no downtime. Put in your own names, from `kubectl get nodes`.
# Add `dryRun: true` to see the plan first.
apiVersion: ebbtide.dev/v1alpha1
kind: NodeRetirement
metadata:
  name: trial
spec:
  scope:
    nodeNames: [first-node, second-node]
  batchSize: 1
  surge: true
  drainTimeout: 15m
