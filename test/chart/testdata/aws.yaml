settings:
  clusterName: "{{ .Release.Name }}-cluster"
  isolatedVPC: true
  eksControlPlane: true
  interruptionQueue: "{{ .Release.Namespace }}-queue"
  enableZonalShift: true
  reservedENIs: 1
  disableDryRun: true
  amiRefreshInterval: 5m
  subnetRefreshInterval: 6m
  featureGates: {reservedCapacity: false, capacityBuffer: true}
