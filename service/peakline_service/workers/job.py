"""A job from its first rows to its result, whichever call brought it."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from peakline_client.errors import ResourceExhausted
from peakline_engine import MOST_TREE_COLUMNS, Table, parse_options
from peakline_service.workers.admission import Admission, OnProgress
from peakline_service.workers.dask_link import endpoint_for
from peakline_service.workers.pool import Queue
from peakline_service.workers.spool import RowShape, Spool, SpooledRows
from peakline_service.workers.tasks import Fit, Fitted, Previous

log = logging.getLogger(__name__)


class Job:
    """It takes a place in a queue only once its rows are all there. Close it to free them."""

    def __init__(self, admission: Admission, options: Mapping[str, Any], expected_rows: int = 0) -> None:
        self._admission = admission
        self._method = parse_options(options)
        self._expected_rows = expected_rows
        self._spool = Spool(self._method, admission.settings.spool_dir)
        self._reserved = 0  # bytes of the spool
        self._queue = Queue.SMALL
        self._since = time.perf_counter()
        if expected_rows:
            self._require_room(RowShape())

    @property
    def rows(self) -> int:
        return self._spool.shape.rows

    async def add(self, table: Table, weights: np.ndarray | None = None) -> None:
        table = self._spool.conformed(table)
        if not len(chunk := table.rows):
            return
        shape = self._spool.shape_with(chunk)
        self._require_room(shape)
        self._admission.limits.reserve_spool(shape.bytes_on_disk - self._reserved)
        self._reserved = shape.bytes_on_disk
        try:
            if shape.bytes_on_disk:
                await asyncio.to_thread(self._spool.add, table, weights)  # a slow disk must not hold up other calls
            else:
                self._spool.add(table, weights)
        except OSError as error:
            log.error("An upload could not be spooled: %s", error)
            raise ResourceExhausted(
                "SPOOL_FAILED", f"The server could not keep the rows ({error.strerror}): its --spool-dir needs room."
            ) from None
        self._admission.metrics.received_rows.inc(len(chunk))
        self._admission.metrics.received_bytes.inc(chunk.nbytes)

    async def run(
        self, on_progress: OnProgress | None = None, *, keep_model: bool = False, previous: Previous | None = None
    ) -> Fitted:
        """Cluster the rows added so far. Cancelling this stops the job."""
        admission, metrics, shape = self._admission, self._admission.metrics, self._spool.shape
        metrics.stage_seconds.labels("upload").observe(time.perf_counter() - self._since)
        admission.require_room(self._method, shape)
        admission.require_place(queue := Queue.for_job(shape))
        dask = endpoint_for(admission.settings, shape)
        task = Fit(self.contents(), self._spool.weights(), self._method, keep_model, dask, previous)
        trims_heap = shape.bytes_on_disk > 0 and shape.columns > MOST_TREE_COLUMNS
        memory = admission.estimate(self._method, shape)
        if previous:
            # The estimate for the earlier rows includes them, as the task holds their model even if the cache drops it.
            memory += sum(admission.estimate_search(self._method.metric, rows) for rows in (previous.shape, shape))
            if queue is Queue.SMALL and Queue.for_job(previous.shape) is not Queue.SMALL:
                queue = Queue.MODELS  # indexing a large model would hold up the small jobs
        fitted = await admission.run(task, queue, memory, on_progress, trims_heap=trims_heap)

        clustering = fitted.clustering
        for stage, seconds in clustering.seconds.items():
            metrics.stage_seconds.labels(stage).observe(seconds)
        if dask:
            metrics.dask_jobs.labels(clustering.chosen["searched_on"]).inc()
        metrics.clusters.observe(len(clustering.sizes))
        metrics.noise.observe(np.count_nonzero(clustering.noise) / shape.rows)
        return fitted

    def contents(self) -> SpooledRows:
        return self._spool.contents()

    def close(self) -> None:
        with suppress(OSError):  # closing tries again to write what a full disk refused
            self._spool.close()
        self._admission.limits.release_spool(self._reserved)

    def _require_room(self, shape: RowShape) -> None:
        """With these rows, or with those still expected."""
        shape = shape._replace(rows=max(shape.rows, self._expected_rows))
        self._admission.require_room(self._method, shape)
        if (queue := Queue.for_job(shape)) is not self._queue:
            self._queue = queue
            self._admission.require_place(queue)  # takes no place, but saves an upload that would find none
