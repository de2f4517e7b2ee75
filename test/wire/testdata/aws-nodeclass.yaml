apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: default
spec:
  instanceProfile: nodes
  placementGroupSelector: {name: nodes}
  amiSelectorTerms:
    - alias: al2023@latest
  subnetSelectorTerms:
    - tags: {karpenter.sh/discovery: wire}
  securityGroupSelectorTerms:
    - tags: {karpenter.sh/discovery: wire}
