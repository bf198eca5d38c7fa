"""What the server tells Prometheus. Everything is counted in the server's own process, never in workers."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 30, 120, 600, 3600)
_CLUSTERS = (1, 2, 5, 10, 20, 50, 100, 1000, 10_000)
_SHARES = (0, 0.01, 0.05, 0.1, 0.25, 0.5, 1)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        self.calls = Counter("peakline_calls_total", "Finished calls.", ["method", "code"], registry=registry)
        self.errors = Counter("peakline_errors_total", "Calls that the server failed.", ["reason"], registry=registry)
        self.stale_credentials = Gauge(
            "peakline_stale_credentials", "Sets of certificate or token files that failed to reload.", registry=registry
        )
        self.call_seconds = Histogram(
            "peakline_call_seconds", "Duration of calls.", ["method"], buckets=_SECONDS, registry=registry
        )
        self.received_rows = Counter("peakline_received_rows_total", "Rows accepted.", registry=registry)
        self.received_bytes = Counter("peakline_received_bytes_total", "Bytes of rows accepted.", registry=registry)
        self.stage_seconds = Histogram(
            "peakline_stage_seconds", "Duration of each stage of jobs.", ["stage"], buckets=_SECONDS, registry=registry
        )
        self.queue_depth = Gauge("peakline_queue_depth", "Tasks waiting for a worker.", registry=registry)
        self.uploads = Gauge("peakline_uploads", "Streams that are sending rows.", registry=registry)
        self.spool = Gauge("peakline_spool_bytes", "Rows in spool files.", registry=registry)
        self.spool_limit = Gauge("peakline_spool_limit_bytes", "Room for spool files.", registry=registry)
        self.running_jobs = Gauge("peakline_running_jobs", "Tasks on a worker.", registry=registry)
        self.reserved_memory = Gauge(
            "peakline_reserved_memory_bytes", "Estimated peak memory of the running tasks.", registry=registry
        )
        self.memory_limit = Gauge("peakline_memory_limit_bytes", "Memory that jobs may reserve.", registry=registry)
        self.worker_restarts = Counter("peakline_worker_restarts_total", "Workers replaced.", registry=registry)
        self.clusters = Histogram("peakline_job_clusters", "Clusters per job.", buckets=_CLUSTERS, registry=registry)
        self.noise = Histogram(
            "peakline_job_noise_ratio", "Share of a job's rows that are noise.", buckets=_SHARES, registry=registry
        )
        self.dask_jobs = Counter(
            "peakline_dask_jobs_total", "Jobs meant for Dask, by where they searched.", ["place"], registry=registry
        )
        self.appended_rows = Counter("peakline_appended_rows_total", "Rows acknowledged.", registry=registry)
        self.appended_bytes = Counter("peakline_appended_bytes_total", "Bytes of rows acknowledged.", registry=registry)
        self.pending_jobs = Gauge("peakline_stored_jobs_pending", "Stored jobs that have not ended.", registry=registry)
        self.stored_jobs = Counter(
            "peakline_stored_jobs_total", "Stored jobs run to an end.", ["state"], registry=registry
        )
        self.model_cache = Gauge("peakline_model_cache_bytes", "Memory of cached models.", registry=registry)
