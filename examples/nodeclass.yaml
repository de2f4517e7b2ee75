# Simulated nodes for the local cluster. On a cloud, use your EC2NodeClass or AKSNodeClass instead.
apiVersion: karpenter.kwok.sh/v1alpha1
kind: KWOKNodeClass
metadata:
  name: default
spec:
  nodeRegistrationDelay: 2s
