# Prometheus rules for a scrape job named peakline. The chart puts in its release's own job and namespace.
groups:
  - name: peakline
    rules:
      - alert: PeaklineDown
        expr: absent(up{job="peakline"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of Peakline answers.
          description: Read the pods' events and logs. If they are ready, check that Prometheus may reach them.

      - alert: PeaklineCallsFail
        expr: |
          sum by (namespace, job) (rate(peakline_calls_total{job="peakline", code=~"INTERNAL|UNKNOWN|UNAVAILABLE|DATA_LOSS"}[10m]))
            / sum by (namespace, job) (rate(peakline_calls_total{job="peakline"}[10m])) > 0.05
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls fail through no fault of the caller."
          description: The log has the cause. Check the store first.

      - alert: PeaklineRefusesWork
        expr: |
          sum by (namespace, job) (rate(peakline_calls_total{job="peakline", code="RESOURCE_EXHAUSTED"}[10m]))
            / sum by (namespace, job) (rate(peakline_calls_total{job="peakline"}[10m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls are refused by a limit."
          description: peakline_errors_total names the limit. Raise it, or add replicas.

      - alert: PeaklineJobsWait
        expr: |
          sum by (namespace, job) (rate(peakline_stage_seconds_sum{job="peakline", stage="queue"}[15m]))
            / sum by (namespace, job) (rate(peakline_stage_seconds_count{job="peakline", stage="queue"}[15m])) > 60
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Jobs wait {{ $value | humanizeDuration }} for a worker, on average."
          description: Add replicas, or give each more workers and memory.

      - alert: PeaklineWorkersRestart
        expr: increase(peakline_worker_restarts_total{job="peakline"}[15m]) > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Workers of {{ $labels.instance }} keep being replaced."
          description: They may be killed for memory. Raise the pod's limit, or lower --memory-limit.

      - alert: PeaklineStoredJobsStall
        expr: |
          max by (namespace, job) (peakline_stored_jobs_pending{job="peakline"}) > 0
            and sum by (namespace, job) (peakline_running_jobs{job="peakline"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Stored jobs are pending, but no replica runs any.
          description: Check in the log that the replicas can read and write the store.

      - alert: PeaklineCredentialsStale
        expr: peakline_stale_credentials{job="peakline"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use its new certificate or tokens."
          description: The earlier ones stay in force, and a new pod would not start. The log names the fault.

      - alert: PeaklineDaskUnused
        expr: |
          sum by (namespace, job) (rate(peakline_dask_jobs_total{job="peakline", place!="dask"}[1h]))
            / sum by (namespace, job) (rate(peakline_dask_jobs_total{job="peakline"}[1h])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most jobs that were meant for Dask searched locally.
          description: Check that the scheduler answers, has workers, and accepts the server's certificate.
