# `make verify` runs these with promtool. Samples are a minute apart. Each check lists every alert that is firing, so the
# other series of a test are the cases in which its alert stays quiet.
rule_files: [../../../charts/ebbtide/files/alerts.yaml]
tests:
  - name: a leader is lost, in one of two clusters, and the other changes its leader
    interval: 1m
    input_series:
      - {series: 'ebbtide_leader{cluster="lost", pod="a"}', values: 1x9 stale}
      - {series: 'ebbtide_leader{cluster="well", pod="a"}', values: 1x9 stale}
      - {series: 'ebbtide_leader{cluster="well", pod="b"}', values: _x13 1x10}
    promql_expr_test:
      - {eval_time: 14m, expr: &firing 'count without (alertstate, severity) (ALERTS{alertstate="firing"})'}
      - eval_time: 15m
        expr: *firing
        exp_samples: [{labels: '{alertname="EbbtideNoLeader", cluster="lost"}', value: 1}]

  - name: there has never been a leader
    interval: 1m
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples: [{labels: '{alertname="EbbtideNoLeader"}', value: 1}]

  - name: a pool does not turn off
    interval: 1m
    input_series:
      - &leader {series: ebbtide_leader, values: 1x90}
      - {series: 'ebbtide_nodepool_phase{nodepool="stuck", phase="Disabling", pod="a"}', values: 1x29 stale}
      - {series: 'ebbtide_nodepool_phase{nodepool="stuck", phase="Disabling", pod="b"}', values: _x30 1x60}
      - {series: 'ebbtide_nodepool_phase{nodepool="off", phase="Disabling"}', values: 1x50 0x40}
      - {series: 'ebbtide_nodepool_phase{nodepool="on", phase="Enabled"}', values: 1x90}
    promql_expr_test:
      - {eval_time: 59m, expr: *firing}
      - eval_time: 60m
        expr: *firing
        exp_samples: [{labels: '{alertname="EbbtidePoolStillOn", nodepool="stuck"}', value: 1}]

  - name: a pool does not wake
    interval: 1m
    input_series:
      - *leader
      - {series: 'ebbtide_nodepool_waking{nodepool="empty"}', values: 0 1x30}
      - {series: 'ebbtide_nodepool_waking{nodepool="slow"}', values: 0 1x10 0x20}
      - {series: 'ebbtide_nodepool_waking{nodepool="asleep"}', values: 0x30}
      - {series: 'ebbtide_nodepool_next_transition_timestamp_seconds{nodepool="asleep", transition="enable"}', values: 30x30}
      - {series: 'ebbtide_nodepool_next_transition_timestamp_seconds{nodepool="later", transition="enable"}', values: 9000x30}
      - {series: 'ebbtide_nodepool_next_transition_timestamp_seconds{nodepool="later", transition="disable"}', values: 30x30}
    promql_expr_test:
      - {eval_time: 15m, expr: *firing}
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EbbtidePoolDidNotWake", nodepool="empty"}', value: 1}
          - {labels: '{alertname="EbbtidePoolDidNotWake", nodepool="asleep"}', value: 1}

  - name: a run is blocked
    interval: 1m
    input_series:
      - *leader
      - {series: 'ebbtide_runs{nodepool="prod", reason="manual", phase="Blocked"}', values: 1x40}
      - {series: 'ebbtide_runs{nodepool="prod", reason="rollout", phase="Blocked"}', values: 1x40}
      - {series: 'ebbtide_runs{nodepool="prod", reason="policy", phase="CoolingDown"}', values: 1x40}
    promql_expr_test:
      - {eval_time: 29m, expr: *firing}
      - eval_time: 30m
        expr: *firing
        exp_samples: [{labels: '{alertname="EbbtideRunBlocked", nodepool="prod", reason="manual"}', value: 1}]

  - name: a run failed, or ended incomplete nearly a day ago
    interval: 1m
    input_series:
      - *leader
      - {series: 'ebbtide_run_last_failure_age_seconds{nodepool="prod", reason="policy", outcome="Failed"}', values: 0+60x20}
      - {series: 'ebbtide_run_last_failure_age_seconds{nodepool="prod", reason="manual", outcome="Incomplete"}', values: 85800+60x20}
    promql_expr_test:
      - eval_time: 9m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EbbtideRunFailed", nodepool="prod", reason="policy", outcome="Failed"}', value: 1}
          - {labels: '{alertname="EbbtideRunFailed", nodepool="prod", reason="manual", outcome="Incomplete"}', value: 1}
    alert_rule_test:
      - eval_time: 10m
        alertname: EbbtideRunFailed
        exp_alerts:
          - exp_labels: {nodepool: prod, reason: policy, outcome: Failed, severity: warning}
            exp_annotations:
              summary: A policy run ended Failed 10m 0s ago.
              description: Run `kubectl ebbtide history` for its message. The alert ends after a day, or when you delete the run.
              runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-run-failed-or-ended-incomplete

  - name: a rollout halts, and goes on
    interval: 1m
    input_series:
      - *leader
      - {series: 'ebbtide_runs_halted{nodepool="prod", reason="rollout"}', values: 1x4 0x5}
      - {series: 'ebbtide_runs_halted{nodepool="dev", reason="manual"}', values: 1x10}
    promql_expr_test:
      - eval_time: 1m
        expr: *firing
        exp_samples: [{labels: '{alertname="EbbtideRolloutHalted", nodepool="prod"}', value: 1}]
      - {eval_time: 5m, expr: *firing}

  - name: a rollout is stuck
    interval: 1m
    input_series:
      - *leader
      - {series: 'ebbtide_runs_stuck{nodepool="prod", reason="rollout"}', values: 1x20}
      - {series: 'ebbtide_nodepool_paused{nodepool="prod"}', values: 0x20}
      - {series: 'ebbtide_runs_stuck{nodepool="paused", reason="rollout"}', values: 1x20}
      - {series: 'ebbtide_nodepool_paused{nodepool="paused"}', values: 1x20}
      - {series: 'ebbtide_runs_stuck{nodepool="dev", reason="rollout"}', values: 0x20}
      - {series: 'ebbtide_runs_stuck{nodepool="dev", reason="manual"}', values: 1x20}
    promql_expr_test:
      - {eval_time: 9m, expr: *firing}
      - eval_time: 10m
        expr: *firing
        exp_samples: [{labels: '{alertname="EbbtideRolloutStuck", nodepool="prod"}', value: 1}]

  - name: nodes have been due for eight days
    interval: 1m
    input_series:
      - *leader
      - {series: 'ebbtide_nodepool_oldest_due_age_seconds{nodepool="prod"}', values: 691200+60x70}
      - {series: 'ebbtide_nodepool_oldest_due_age_seconds{nodepool="weekly"}', values: 604800+60x70}
      - {series: 'ebbtide_nodepool_oldest_due_age_seconds{nodepool="paused"}', values: 691200+60x70}
      - {series: 'ebbtide_nodepool_paused{nodepool="paused"}', values: 1x70}
    promql_expr_test:
      - {eval_time: 60m, expr: *firing}
      - eval_time: 61m
        expr: *firing
        exp_samples: [{labels: '{alertname="EbbtideNodesOverdue", nodepool="prod"}', value: 1}]

  - name: a drain and a termination are stuck, and a busy pool always has one under way
    interval: 1m
    input_series:
      - *leader
      - {series: 'ebbtide_nodepool_oldest_deletion_age_seconds{nodepool="pods", stage="draining"}', values: 0+60x70}
      - {series: 'ebbtide_nodepool_oldest_deletion_age_seconds{nodepool="cloud", stage="terminating"}', values: 0+60x70}
      - {series: 'ebbtide_nodepool_oldest_deletion_age_seconds{nodepool="busy", stage="draining"}', values: 600x70}
      - {series: 'ebbtide_nodepool_oldest_deletion_age_seconds{nodepool="busy", stage="terminating"}', values: 300x70}
    promql_expr_test:
      - {eval_time: 31m, expr: *firing}
      - eval_time: 61m
        expr: *firing
        exp_samples: [{labels: '{alertname="EbbtideTerminationStuck", nodepool="cloud"}', value: 1}]
      - eval_time: 62m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EbbtideTerminationStuck", nodepool="cloud"}', value: 1}
          - {labels: '{alertname="EbbtideDrainStuck", nodepool="pods"}', value: 1}

  - name: settings are invalid
    interval: 1m
    input_series:
      - *leader
      - {series: 'ebbtide_nodepool_settings_invalid{nodepool="typo"}', values: 1x20}
      - {series: 'ebbtide_nodepool_settings_invalid{nodepool="corrected"}', values: 1x5 0x15}
      - {series: 'ebbtide_rebalancepolicy_settings_invalid{policy="typo"}', values: 1x20}
      - {series: 'ebbtide_rebalancepolicy_settings_invalid{policy="corrected"}', values: 1x5 0x15}
    promql_expr_test:
      - {eval_time: 9m, expr: *firing}
      - eval_time: 10m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EbbtideSettingInvalid", nodepool="typo"}', value: 1}
          - {labels: '{alertname="EbbtidePolicyInvalid", policy="typo"}', value: 1}

  - name: a policy is skipped three times, and then runs
    interval: 1m
    input_series:
      - *leader
      - {series: 'ebbtide_rebalancepolicy_consecutive_skips{policy="rotate"}', values: 1x9 2x9 3x9 0x9}
    promql_expr_test:
      - {eval_time: 19m, expr: *firing}
      - eval_time: 21m
        expr: *firing
        exp_samples: [{labels: '{alertname="EbbtidePolicySkipped", policy="rotate"}', value: 1}]
      - {eval_time: 30m, expr: *firing}

  - name: a pause, an override and maintenance pass three days
    interval: 1m
    input_series:
      - *leader
      - {series: 'ebbtide_nodepool_condition_age_seconds{nodepool="a", condition="Paused"}', values: 258600+60x20}
      - {series: 'ebbtide_nodepool_condition_age_seconds{nodepool="b", condition="Overridden"}', values: 258600+60x20}
      - {series: 'ebbtide_nodepool_condition_age_seconds{nodepool="c", condition="Maintenance"}', values: 258600+60x20}
      - {series: 'ebbtide_nodepool_condition_age_seconds{nodepool="d", condition="Maintenance"}', values: 258600+60x20}
      - {series: 'ebbtide_nodepool_condition_age_seconds{nodepool="weekend", condition="Paused"}', values: 172800+60x20}
    promql_expr_test:
      - {eval_time: 11m, expr: *firing}
      - eval_time: 12m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EbbtidePauseLeftOn", nodepool="a"}', value: 1}
          - {labels: '{alertname="EbbtideOverrideLeftOn", nodepool="b"}', value: 1}
          - {labels: '{alertname="EbbtideMaintenanceLeftOn"}', value: 1}
    alert_rule_test:
      - eval_time: 12m
        alertname: EbbtidePauseLeftOn
        exp_alerts:
          - exp_labels: {nodepool: a, severity: warning}
            exp_annotations:
              summary: NodePool a has been paused for 3d 0h 2m 0s.
              description: Ending it releases whatever has drifted meanwhile, with no health check unless the pool has a rollout. Run `kubectl get disruptionpauses` for the reason, and `kubectl ebbtide unpause a --dry-run` for what would be released.
              runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-pause-an-override-or-maintenance-was-left-on
      - eval_time: 12m
        alertname: EbbtideOverrideLeftOn
        exp_alerts:
          - exp_labels: {nodepool: b, severity: warning}
            exp_annotations:
              summary: NodePool b has had an override for 3d 0h 2m 0s.
              description: Ending a hold or a disable releases whatever has drifted meanwhile, with no health check unless the pool has a rollout. Run `kubectl ebbtide resume b --dry-run` for what would follow.
              runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-pause-an-override-or-maintenance-was-left-on
      - eval_time: 12m
        alertname: EbbtideMaintenanceLeftOn
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Maintenance has been on for 3d 0h 2m 0s, and stops all voluntary disruption.
              description: Ending it releases whatever has drifted meanwhile, with no health check in the pools that have no rollout. Look at the DRIFTED column of `kubectl get nodeclaims -o wide` before you set the Helm value `ebbtide.maintenanceEnabled` to `false`.
              runbook_url: https://github.com/ebbtide-k8s/ebbtide/blob/main/docs/troubleshooting.md#a-pause-an-override-or-maintenance-was-left-on
