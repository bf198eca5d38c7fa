"""A job from its admission to its result, whichever call brought it."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

import numpy as np

from peakline_client.errors import DeadlineExceeded, ResourceExhausted
from peakline_engine import Method, estimate_memory, parse_options
from peakline_service.jobs.dask_link import scheduler_for
from peakline_service.jobs.limits import Limits
from peakline_service.jobs.pool import Pool, Ticket, is_small
from peakline_service.jobs.protocol import Fitted, Order
from peakline_service.jobs.spool import MEMORY_BYTES, Layout, Spool
from peakline_service.metrics import Metrics
from peakline_service.settings import Settings

log = logging.getLogger(__name__)


class Jobs:
    """Admits jobs. Each holds a place in the queue from when its rows are all there until a worker takes it."""

    def __init__(self, settings: Settings, metrics: Metrics, pool: Pool) -> None:
        self.settings = settings
        self.metrics = metrics
        self.pool = pool
        self.limits = Limits(settings, metrics)
        self.queued: dict[Job, bool] = {}  # True for a small one
        self.draining = False
        metrics.queue_depth.set_function(lambda: len(self.queued))

    @contextmanager
    def admit(self, options: Mapping[str, Any], expected_rows: int = 0) -> Iterator["Job"]:
        with closing(Job(self, parse_options(options), expected_rows)) as job:
            if expected_rows:
                job.require_room(Layout())
            yield job

    def waiting(self, small: bool) -> int:
        return sum(other == small for other in self.queued.values())

    def require_place(self, small: bool) -> None:
        self.limits.require_place(self.waiting(small), small)

    def require_room(self, method: Method, layout: Layout) -> int:
        """A job's peak memory. Refuses a job that could never run."""
        self.limits.require_shape(layout.rows, layout.columns)
        estimate = estimate_memory(*layout, method, self.pool.threads)
        self.limits.require_memory(layout.rows, estimate)
        self.limits.require_spool(layout.rows, _on_disk(layout))
        return estimate


class Job:
    def __init__(self, jobs: Jobs, method: Method, expected_rows: int) -> None:
        self._jobs = jobs
        self._method = method
        self._expected_rows = expected_rows
        self._spool = Spool(method.metric, jobs.settings.spool_dir)
        self._reserved = 0  # bytes of the spool
        self._small = True
        self._since = time.perf_counter()

    @property
    def rows(self) -> int:
        return self._spool.layout.rows

    def require_room(self, layout: Layout) -> int:
        """With these rows, or with those still expected."""
        layout = layout._replace(rows=max(layout.rows, self._expected_rows))
        estimate = self._jobs.require_room(self._method, layout)
        if self._small and not is_small(layout.rows, layout.columns):
            self._small = False
            self._jobs.require_place(small=False)  # takes no place, but saves an upload that would find none
        return estimate

    async def add(self, chunk: np.ndarray, weights: np.ndarray | None = None) -> None:
        if not len(chunk):
            return
        layout = self._spool.layout_with(chunk)
        self.require_room(layout)
        self._jobs.limits.reserve_spool(_on_disk(layout) - self._reserved)
        self._reserved = _on_disk(layout)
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
        time_limit, allowed = asyncio.timeout(None), self._jobs.settings.job_seconds

        def leave_queue() -> None:
            time_limit.reschedule(asyncio.get_running_loop().time() + allowed)
            self._jobs.queued.pop(self, None)
            report("queue", 1.0)

        self._expected_rows = 0
        layout, contents = self._spool.layout, self._spool.contents()
        rows, file = (contents, None) if isinstance(contents, bytes) else (None, contents)
        dask = scheduler_for(self._jobs.settings, layout)
        order = Order(self._method, layout, rows, self._spool.weights(), on_progress is not None, keep_model, dask)
        ticket = Ticket(order, file, self.require_room(layout), leave_queue, report)
        self._jobs.require_place(ticket.small)
        self._jobs.queued[self] = ticket.small
        report("queue", 0.0)
        try:
            async with time_limit:
                fitted = await self._jobs.pool.run(ticket)
        except TimeoutError:
            raise DeadlineExceeded(
                "JOB_TOO_SLOW",
                f"The job ran for over {allowed:g} seconds. Send fewer rows, or raise the server's --job-seconds.",
            ) from None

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
        self._jobs.queued.pop(self, None)
        with suppress(OSError):  # closing tries again to write what a full disk refused
            self._spool.close()
        self._jobs.limits.release_spool(self._reserved)


def _on_disk(layout: Layout) -> int:
    return layout.nbytes if layout.nbytes > MEMORY_BYTES else 0
