"""One stored job's model in memory, and the tasks that it gives to workers."""

import asyncio
import time
from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any, NamedTuple

from peakline_client.v1.stored_pb2 import StoredEntry, StoredOutcome
from peakline_engine import Assigner, Assignment, Clustering, Runner, Table
from peakline_service.storage.catalogue import Entry, expiry
from peakline_service.storage.jobs import lasting_ids
from peakline_service.storage.results import Results
from peakline_service.workers.admission import Admission
from peakline_service.workers.pool import Queue
from peakline_service.workers.shared_memory import Shared, SharedMemory
from peakline_service.workers.spool import RowShape
from peakline_service.workers.tasks import Assign, BuildAssigner, Previous, Recut

FEW_ROWS = 16
"""So few are assigned in the server's own process, since the trip to a worker would take longer than the search."""


class _BuiltAssigner(NamedTuple):
    for_workers: Shared[Assigner]
    for_server: Assigner


class LoadedModel:
    def __init__(
        self, job: Entry, record: StoredEntry, outcome: StoredOutcome, admission: Admission, threads: Executor
    ) -> None:
        """Reads the store, and so blocks. `threads` assign few rows."""
        self.record = record
        self.outcome = outcome
        self.results = Results(job, outcome.attempt)
        self.cluster_ids = lasting_ids(outcome)
        self._admission = admission
        self._threads = threads
        self._memory = SharedMemory()
        self._assigners: dict[int | None, _BuiltAssigner] = {}  # by level, None being the job's own
        self._builds: dict[int | None, asyncio.Task[None]] = {}

        model = self.results.model(self._memory.allocate)
        rows, encoded = model.points.input, model.points.encoded
        shape = RowShape(len(rows), rows.shape[1], rows.itemsize, 0 if encoded is None else encoded.shape[1])
        self._encoded = shape.encoded
        self._model = self._memory.put(model)
        self.as_previous = Previous(self._memory, self._model, shape)
        self.nbytes = self._memory.nbytes
        self.metric = model.method.metric
        self._is_current = model.is_current
        self._own_level = model.chosen.get("level") if model.hierarchy else 0
        self._level_count = len(model.chosen.get("levels", ())) if model.hierarchy else 1
        self._task_memory = admission.estimate_search(self.metric, shape) - shape.nbytes
        # A recut fits the model again if other rules made it.
        self._recut_queue = Queue.MODELS if model.is_current else Queue.for_job(shape)

    def require_live(self) -> None:
        """Asks the store, and so blocks."""
        if time.time() >= expiry(self.record) or self.results.job.is_dead():
            raise self.results.job.missing()

    def other_level(self, level: int | None) -> int | None:
        """None if `level` is the job's own. Else it counts from 0 if it can, so that a level has one index."""
        position = level + self._level_count if level is not None and -self._level_count <= level < 0 else level
        if position == self._own_level:
            return None
        return position if self._is_current else level  # fitted again, it may have more levels or fewer

    async def recut(self, options: Mapping[str, Any]) -> Clustering:
        self._admission.require_place(self._recut_queue)
        task = Recut(self._memory, self._model, options)
        return await self._admission.run(task, self._recut_queue, self._task_memory)

    async def assign(self, table: Table, level: int | None, first_row: int) -> Assignment:
        assigner, rows = await self._assigner(level), table.rows
        if len(rows) <= FEW_ROWS:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._threads, assigner.for_server.assign, table, Runner(1), first_row)
        self._admission.require_place(Queue.MODELS)
        memory = self._admission.estimate_search(
            self.metric, RowShape(len(rows), rows.shape[1], rows.itemsize, self._encoded)
        )
        task = Assign(self._memory, assigner.for_workers, table, first_row)
        return await self._admission.run(task, Queue.MODELS, memory)

    async def _assigner(self, level: int | None) -> _BuiltAssigner:
        """Callers share one build, which goes on if they leave: their next try may find it done."""
        if level not in self._assigners:
            if level not in self._builds:
                queue = Queue.MODELS if level is None else self._recut_queue
                self._admission.require_place(queue)
                self._builds[level] = asyncio.create_task(self._build(level, queue))
                self._builds[level].add_done_callback(lambda build: build.cancelled() or build.exception())
            await asyncio.shield(self._builds[level])
        return self._assigners[level]

    async def _build(self, level: int | None, queue: Queue) -> None:
        try:
            task = BuildAssigner(self._memory, self._model, level)
            shared = await self._admission.run(task, queue, self._task_memory)
            self._assigners[level] = _BuiltAssigner(shared, self._memory.get(shared))
        finally:
            del self._builds[level]
            self.nbytes = self._memory.nbytes
