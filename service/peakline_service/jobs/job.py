"""A job from its admission to its result, whichever call brought it."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

import numpy as np

from peakline_client.errors import ResourceExhausted
from peakline_engine import estimate_memory, parse_options
from peakline_engine.methods.base import Method
from peakline_engine.rows.spool import MEMORY_BYTES, Layout, Spool
from peakline_service.jobs.dask_link import scheduler_for
from peakline_service.jobs.pool import Pool, Ticket
from peakline_service.jobs.protocol import Fitted, Order
from peakline_service.metrics import Metrics
from peakline_service.settings import Settings

log = logging.getLogger(__name__)


class Jobs:
    """Admits jobs. Each holds a place in the queue from its first message until a worker takes it."""

    def __init__(self, settings: Settings, metrics: Metrics, pool: Pool) -> None:
        self.settings = settings
        self.metrics = metrics
        self.pool = pool
        self.queued: set[Job] = set()
        metrics.queue_depth.set_function(lambda: len(self.queued))
        metrics.memory_limit.set(settings.memory_limit)

    @contextmanager
    def admit(self, options: Mapping[str, Any], expected_rows: int = 0) -> Iterator["Job"]:
        with closing(Job(self, parse_options(options), expected_rows)) as job:
            if expected_rows:
                job.require_memory(Layout())
            self.require_place(len(self.queued))
            self.queued.add(job)
            yield job

    def require_place(self, waiting: int) -> None:
        if waiting >= self.settings.queue_length:
            raise ResourceExhausted(
                "QUEUE_FULL", f"{waiting} jobs are already uploading or waiting: try again shortly."
            )

    def require_memory(self, method: Method, layout: Layout) -> int:
        """A job's peak memory. Refuses a job that could never run."""
        estimate = estimate_memory(*layout, method, self.pool.threads)
        if estimate > (limit := self.settings.memory_limit):
            raise ResourceExhausted(
                "JOB_TOO_LARGE",
                f"{layout.rows:,} rows need an estimated {estimate / 2**20:,.0f} MiB or more, but the limit is "
                f"{limit / 2**20:,.0f} MiB. Send fewer rows or columns, or raise the server's --memory-limit.",
            )
        return estimate


class Job:
    def __init__(self, jobs: Jobs, method: Method, expected_rows: int) -> None:
        self._jobs = jobs
        self._method = method
        self._expected_rows = expected_rows
        self._spool = Spool(method.metric, jobs.settings.spool_dir)
        self._since = time.perf_counter()

    @property
    def rows(self) -> int:
        return self._spool.layout.rows

    def require_memory(self, layout: Layout) -> int:
        """With these rows, or with those still expected."""
        return self._jobs.require_memory(self._method, layout._replace(rows=max(layout.rows, self._expected_rows)))

    async def add(self, chunk: np.ndarray, weights: np.ndarray | None = None) -> None:
        layout = self._spool.layout_with(chunk)
        self.require_memory(layout)
        try:
            if layout.nbytes <= MEMORY_BYTES:
                self._spool.add(chunk, weights)
            else:
                await asyncio.to_thread(self._spool.add, chunk, weights)  # a slow disk must not hold up other calls
        except OSError as error:
            log.error("An upload could not be spooled: %s", error)
            raise ResourceExhausted(
                "SPOOL_FAILED", f"The server could not keep the rows ({error.strerror}): its --spool-dir needs room."
            ) from None
        self._jobs.metrics.received_rows.inc(len(chunk))
        self._jobs.metrics.received_bytes.inc(chunk.nbytes)

    async def run(self, on_progress: Callable[[str, float], None] | None = None, *, keep_model: bool = False) -> Fitted:
        """Cluster the rows added so far. Cancelling this stops the job."""
        metrics = self._jobs.metrics
        metrics.stage_seconds.labels("upload").observe(time.perf_counter() - self._since)
        report = on_progress or (lambda stage, share: None)

        def leave_queue() -> None:
            self._jobs.queued.discard(self)
            report("queue", 1.0)

        self._expected_rows = 0
        layout, contents = self._spool.layout, self._spool.contents()
        rows, file = (contents, None) if isinstance(contents, bytes) else (None, contents)
        dask = scheduler_for(self._jobs.settings, layout)
        order = Order(self._method, layout, rows, self._spool.weights(), on_progress is not None, keep_model, dask)
        report("queue", 0.0)
        fitted = await self._jobs.pool.run(Ticket(order, file, self.require_memory(layout), leave_queue, report))

        clustering = fitted.clustering
        for stage, seconds in clustering.seconds.items():
            metrics.stage_seconds.labels(stage).observe(seconds)
        if dask:
            metrics.dask_jobs.labels(clustering.chosen["searched_on"]).inc()
        metrics.clusters.observe(len(clustering.sizes))
        metrics.noise.observe(np.count_nonzero(clustering.noise) / layout.rows)
        return fitted

    def view(self) -> np.ndarray:
        """The rows added so far, read-only and not copied."""
        return self._spool.layout.view(self._spool.contents())

    def close(self) -> None:
        self._jobs.queued.discard(self)
        with suppress(OSError):  # closing tries again to write what a full disk refused
            self._spool.close()
