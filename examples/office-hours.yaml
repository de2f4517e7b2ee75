# A pool that is off at night, over the weekend and on two holidays.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: office-hours
  annotations:
    ebbtide.dev/disable-cron: "0 20 * * MON-FRI"
    ebbtide.dev/enable-cron: "0 8 * * MON-FRI"
    ebbtide.dev/timezone: Europe/Berlin
    ebbtide.dev/disabled-dates: 2027-01-01, 2027-12-24..2027-12-26
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}
      requirements:
        - {key: node.kubernetes.io/instance-type, operator: In, values: [c-2x-amd64-linux]}
