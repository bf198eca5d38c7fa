# For `promtool test rules`. Each alert fires on its fault, and none on a healthy day.
rule_files: [../../helm/peakline/files/alerts.yaml]
tests:
  - name: a busy replica with careless callers, beside one that is down and another service
    interval: 1m
    input_series:
      - {series: 'up{job="peakline", instance="a"}', values: 1x60}
      - {series: 'up{job="peakline", instance="b"}', values: 0x60}
      - {series: 'peakline_calls_total{job="peakline", code="OK"}', values: 0+100x60}
      - {series: 'peakline_calls_total{job="peakline", code="INVALID_ARGUMENT"}', values: 0+100x60}
      - {series: 'peakline_calls_total{job="peakline", code="INTERNAL"}', values: 0+1x60}
      - {series: 'peakline_calls_total{job="peakline", code="RESOURCE_EXHAUSTED"}', values: 0+5x60}
      - {series: 'peakline_calls_total{job="other", code="INTERNAL"}', values: 0+900x60}
      - {series: 'peakline_stage_seconds_sum{job="peakline", stage="queue"}', values: 0+20x60}
      - {series: 'peakline_stage_seconds_count{job="peakline", stage="queue"}', values: 0+1x60}
      - {series: 'peakline_stage_seconds_sum{job="peakline", stage="search"}', values: 0+900x60}
      - {series: 'peakline_stage_seconds_count{job="peakline", stage="search"}', values: 0+1x60}
      - {series: 'peakline_worker_restarts_total{job="peakline"}', values: 0x50 2x10}
      - {series: 'peakline_stored_jobs_pending{job="peakline", instance="a"}', values: 3x60}
      - {series: 'peakline_running_jobs{job="peakline", instance="a"}', values: 1x60}
      - {series: 'peakline_running_jobs{job="peakline", instance="c"}', values: 0x60}
      - {series: 'peakline_dask_jobs_total{job="peakline", place="dask"}', values: 0+9x60}
      - {series: 'peakline_dask_jobs_total{job="peakline", place="mixed"}', values: 0+1x60}
      - {series: 'peakline_stale_credentials{job="peakline"}', values: 0x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 1h, exp_samples: []}

  - name: every replica is down
    interval: 1m
    input_series:
      - {series: 'up{job="peakline"}', values: 1x10 0x10}
    alert_rule_test:
      - {alertname: PeaklineDown, eval_time: 14m, exp_alerts: []}
      - alertname: PeaklineDown
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica of Peakline answers.
              description: Read the pods' events and logs. If they are ready, check that Prometheus may reach them.

  - name: calls fail and are refused
    interval: 1m
    input_series:
      - {series: 'peakline_calls_total{job="peakline", code="OK"}', values: 0+70x20}
      - {series: 'peakline_calls_total{job="peakline", code="UNAVAILABLE"}', values: 0+10x20}
      - {series: 'peakline_calls_total{job="peakline", code="RESOURCE_EXHAUSTED"}', values: 0+20x20}
    alert_rule_test:
      - alertname: PeaklineCallsFail
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: peakline}
            exp_annotations:
              summary: 10% of calls fail through no fault of the caller.
              description: The log has the cause. Check the store first.
      - alertname: PeaklineRefusesWork
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: peakline}
            exp_annotations:
              summary: 20% of calls are refused by a limit.
              description: peakline_errors_total names the limit. Raise it, or add replicas.

  - name: jobs wait long
    interval: 1m
    input_series:
      - {series: 'peakline_stage_seconds_sum{job="peakline", stage="queue"}', values: 0+128x40}
      - {series: 'peakline_stage_seconds_count{job="peakline", stage="queue"}', values: 0+1x40}
    alert_rule_test:
      - alertname: PeaklineJobsWait
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, job: peakline}
            exp_annotations:
              summary: Jobs wait 2m 8s for a worker, on average.
              description: Add replicas, or give each more workers and memory.

  - name: one replica's workers keep dying
    interval: 1m
    input_series:
      - {series: 'peakline_worker_restarts_total{job="peakline", instance="a"}', values: 0+1x20}
      - {series: 'peakline_worker_restarts_total{job="peakline", instance="b"}', values: 40x20}
    alert_rule_test:
      - alertname: PeaklineWorkersRestart
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: peakline, instance: a}
            exp_annotations:
              summary: Workers of a keep being replaced.
              description: They may be killed for memory. Raise the pod's limit, or lower --memory-limit.

  - name: nobody takes the stored jobs
    interval: 1m
    input_series:
      - {series: 'peakline_stored_jobs_pending{job="peakline"}', values: 2x20}
      - {series: 'peakline_running_jobs{job="peakline"}', values: 0x20}
    alert_rule_test:
      - alertname: PeaklineStoredJobsStall
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: peakline}
            exp_annotations:
              summary: Stored jobs are pending, but no replica runs any.
              description: Check in the log that the replicas can read and write the store.

  - name: a broken file of tokens
    interval: 1m
    input_series:
      - {series: 'peakline_stale_credentials{job="peakline", instance="a"}', values: 1x10}
    alert_rule_test:
      - alertname: PeaklineCredentialsStale
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: peakline, instance: a}
            exp_annotations:
              summary: a cannot use its new certificate or tokens.
              description: The earlier ones stay in force, and a new pod would not start. The log names the fault.

  - name: the Dask scheduler is gone
    interval: 1m
    input_series:
      - {series: 'peakline_dask_jobs_total{job="peakline", place="dask"}', values: 50x20}
      - {series: 'peakline_dask_jobs_total{job="peakline", place="local"}', values: 0+1x20}
    alert_rule_test:
      - alertname: PeaklineDaskUnused
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: peakline}
            exp_annotations:
              summary: Most jobs that were meant for Dask searched locally.
              description: Check that the scheduler answers, has workers, and accepts the server's certificate.
