webhook: {enabled: false}
settings:
  tags: {team: platform, cost-centre: 42}
  featureGates: {reservedCapacity: true}
