# A Prometheus rule file. The chart wraps it in a PrometheusRule, and it also loads as it is.
# Each rule aggregates away the pod's labels, so that a change of leader does not restart its timer.
groups:
  - name: ebbtide
    rules:
      # The first line names one of several clusters that has lost its leader. The second covers a Prometheus that has seen none.
      - alert: EbbtideNoLeader
        expr: >-
          max by (cluster) (max_over_time(ebbtide_leader[1d])) unless max by (cluster) (ebbtide_leader)
          or absent_over_time(ebbtide_leader[1d])
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of Ebbtide is leading, or Prometheus cannot scrape it. Without a leader, no node launches or drains.
          description: Run `kubectl ebbtide status`, and look at the controller's pods.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#no-replica-is-leading
      - alert: EbbtidePoolStillOn
        expr: max by (cluster, nodepool) (ebbtide_nodepool_phase{phase="Disabling"}) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: NodePool {{ $labels.nodepool }} still has nodes well after it was disabled.
          description: Run `kubectl ebbtide status {{ $labels.nodepool }}` to see what holds them.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-disabled-pool-still-has-nodes
      # Either the pool has opened and its launches fail, or its time to open has passed unnoticed.
      - alert: EbbtidePoolDidNotWake
        expr: >-
          max by (cluster, nodepool) (ebbtide_nodepool_waking) == 1
          or max by (cluster, nodepool) (ebbtide_nodepool_next_transition_timestamp_seconds{transition="enable"}) < time()
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: NodePool {{ $labels.nodepool }} should be on, but no node has come up.
          description: Run `kubectl ebbtide status {{ $labels.nodepool }}` and `kubectl get nodeclaims -l karpenter.sh/nodepool={{ $labels.nodepool }}`.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-pool-did-not-wake
      # A rollout is meant to wait: for a pause, a budget's schedule, an approval or a protected pod. It has its own alerts.
      - alert: EbbtideRunBlocked
        expr: max by (cluster, nodepool, reason) (ebbtide_runs{phase="Blocked", reason!="rollout"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A {{ $labels.reason }} run cannot drain any of its nodes.
          description: Run `kubectl ebbtide status` to find the run, and `kubectl ebbtide explain NODE` for the remedy.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-run-is-blocked
      - alert: EbbtideRunFailed
        expr: min by (cluster, nodepool, reason, outcome) (ebbtide_run_last_failure_age_seconds) < 86400
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A {{ $labels.reason }} run ended {{ $labels.outcome }} {{ $value | humanizeDuration }} ago.
          description: Run `kubectl ebbtide history` for its message. The alert ends after a day, or when you delete the run.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-run-failed-or-ended-incomplete
      - alert: EbbtideRolloutHalted
        expr: max by (cluster, nodepool) (ebbtide_runs_halted{reason="rollout"}) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The rollout of NodePool {{ $labels.nodepool }} has halted, because what it moved or launched is unhealthy.
          description: Run `kubectl ebbtide status {{ $labels.nodepool }}` for the cause. To roll back, revert the change to the pool or its NodeClass.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-run-has-halted
      - alert: EbbtideRolloutStuck
        expr: >-
          max by (cluster, nodepool) (ebbtide_runs_stuck{reason="rollout"}) > 0
          unless max by (cluster, nodepool) (ebbtide_nodepool_paused) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The rollout of NodePool {{ $labels.nodepool }} cannot finish its batch. With surge, that may be a bad image.
          description: Run `kubectl ebbtide status {{ $labels.nodepool }}` for the pod that it waits for.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-rollout-does-not-move
      # Eight days, so that a weekly window has had its turn.
      - alert: EbbtideNodesOverdue
        expr: >-
          max by (cluster, nodepool) (ebbtide_nodepool_oldest_due_age_seconds) > 691200
          unless max by (cluster, nodepool) (ebbtide_nodepool_paused) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: A node of NodePool {{ $labels.nodepool }} has been due for replacement for {{ $value | humanizeDuration }}.
          description: Run `kubectl ebbtide status {{ $labels.nodepool }}` to see what its rollout waits for.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-rollout-does-not-move
      - alert: EbbtideDrainStuck
        expr: max by (cluster, nodepool) (ebbtide_nodepool_oldest_deletion_age_seconds{stage="draining"}) > 3600
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A node of NodePool {{ $labels.nodepool }} has been draining for {{ $value | humanizeDuration }}.
          description: Run `kubectl ebbtide victims {{ $labels.nodepool }}` to find the node, and `kubectl ebbtide explain NODE` for the pod that has not left.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-drain-is-stuck
      - alert: EbbtideTerminationStuck
        expr: max by (cluster, nodepool) (ebbtide_nodepool_oldest_deletion_age_seconds{stage="terminating"}) > 1800
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A node of NodePool {{ $labels.nodepool }} was drained {{ $value | humanizeDuration }} ago, and still exists.
          description: Run `kubectl ebbtide victims {{ $labels.nodepool }}` to find the node. Look for a volume that is still attached, or an error from the cloud.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-termination-is-stuck
      - alert: EbbtideSettingInvalid
        expr: max by (cluster, nodepool) (ebbtide_nodepool_settings_invalid) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A setting of NodePool {{ $labels.nodepool }} is invalid.
          description: Run `kubectl ebbtide status {{ $labels.nodepool }}` for the key, the value and the fix.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-setting-has-no-effect
      - alert: EbbtidePolicyInvalid
        expr: max by (cluster, policy) (ebbtide_rebalancepolicy_settings_invalid) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: RebalancePolicy {{ $labels.policy }} starts no runs.
          description: Run `kubectl describe rebalancepolicy {{ $labels.policy }}` for the fix.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-policy-starts-no-runs
      - alert: EbbtidePolicySkipped
        expr: max by (cluster, policy) (ebbtide_rebalancepolicy_consecutive_skips) >= 3
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: RebalancePolicy {{ $labels.policy }} has skipped its last {{ $value }} runs.
          description: Run `kubectl get rebalancepolicy {{ $labels.policy }}` for the reason.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-policy-starts-no-runs
      - alert: EbbtidePauseLeftOn
        expr: max by (cluster, nodepool) (ebbtide_nodepool_condition_age_seconds{condition="Paused"}) > 259200
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: NodePool {{ $labels.nodepool }} has been paused for {{ $value | humanizeDuration }}.
          description: Ending it releases whatever has drifted meanwhile, with no health check unless the pool has a rollout. Run `kubectl get disruptionpauses` for the reason, and `kubectl ebbtide unpause {{ $labels.nodepool }} --dry-run` for what would be released.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-pause-an-override-or-maintenance-was-left-on
      - alert: EbbtideOverrideLeftOn
        expr: max by (cluster, nodepool) (ebbtide_nodepool_condition_age_seconds{condition="Overridden"}) > 259200
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: NodePool {{ $labels.nodepool }} has had an override for {{ $value | humanizeDuration }}.
          description: Ending a hold or a disable releases whatever has drifted meanwhile, with no health check unless the pool has a rollout. Run `kubectl ebbtide resume {{ $labels.nodepool }} --dry-run` for what would follow.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-pause-an-override-or-maintenance-was-left-on
      - alert: EbbtideMaintenanceLeftOn
        expr: max by (cluster) (ebbtide_nodepool_condition_age_seconds{condition="Maintenance"}) > 259200
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Maintenance has been on for {{ $value | humanizeDuration }}, and stops all voluntary disruption.
          description: Ending it releases whatever has drifted meanwhile, with no health check in the pools that have no rollout. Look at the DRIFTED column of `kubectl get nodeclaims -o wide` before you set the Helm value `ebbtide.maintenanceEnabled` to `false`.
          runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-pause-an-override-or-maintenance-was-left-on
