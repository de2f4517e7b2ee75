# One fake node and three pods to run on it.
---
apiVersion: v1
kind: Node
metadata:
  name: worker
  annotations: {kwok.x-k8s.io/node: fake}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: app, image: app}]
