cloud: kwok
ebbtide:
  image:
    repository: registry.example.com/ebbtide-kwok
  timezone: Europe/Berlin
  victimOrder: [zone_balance, oldest_first]
  disruptionCooldown: 10m
  enableNodePoolDecommission: true
  maintenanceEnabled: false
  schedules:
    - name: nights
      nodePools: [dev, ci]
      disableCron: "0 20 * * MON-FRI"
      enableCron: "0 8 * * MON-FRI"
      disabledDates: [2027-01-01, 2027-12-24..2027-12-26]
