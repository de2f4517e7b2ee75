# Defaults that people switch off.
fullnameOverride: scaler
serviceAccount: {create: false}
affinity: null
topologySpreadConstraints: []
tolerations: null
nodeSelector: null
podSecurityContext: null
strategy: null
priorityClassName: ""
logLevel: ""
controller: {securityContext: null, env: null}
settings: {clusterName: production, preferencePolicy: "", minValuesPolicy: ""}
