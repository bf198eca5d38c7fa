"""Keeps the workers alive, and gives them waiting tasks in order as memory allows."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from peakline_client.errors import PeaklineError, ResourceExhausted, Unavailable
from peakline_engine import granted_cores
from peakline_service.ops.metrics import Metrics
from peakline_service.settings import Settings
from peakline_service.workers.protocol import Crash, Order, Report
from peakline_service.workers.spool import RowShape
from peakline_service.workers.worker import Spawner, Worker

log = logging.getLogger(__name__)

SMALL_ROWS, SMALL_VALUES = 20_000, 500_000
"""A job within both takes a fraction of a second."""

SPARE_MEMORY = 128 * 2**20
"""By this much the spare worker may pass the memory limit, which one long job could otherwise fill."""

RESPAWN_SECONDS = 1.0


class Queue(Enum):
    """Each has its own places, so that no kind of task can crowd out another. The values are for messages."""

    SMALL = "small jobs"
    LARGE = "large jobs"
    MODELS = "assigns and recuts"

    @classmethod
    def for_job(cls, shape: RowShape) -> "Queue":
        return cls.SMALL if shape.rows <= SMALL_ROWS and shape.rows * shape.columns <= SMALL_VALUES else cls.LARGE


@dataclass(eq=False)
class Ticket:
    """A task that waits for a worker, or runs on one."""

    order: Order
    queue: Queue
    memory: int
    on_start: Callable[[], None]
    on_progress: Callable[[str, float], None]
    outcome: asyncio.Future[Any] = field(default_factory=asyncio.Future)
    since: float = field(default_factory=time.perf_counter)
    context: Context = field(default_factory=copy_context)  # names the job in the log


class Pool:
    """With `warm`, kernels are compiled ahead and there is a spare worker, which takes no large job."""

    def __init__(self, settings: Settings, metrics: Metrics, *, warm: bool) -> None:
        self.threads = settings.threads or max(1, granted_cores() // settings.workers)
        self._settings = settings
        self._metrics = metrics
        self._warm = warm
        self._waiting: list[Ticket] = []
        self._running: dict[Worker, Ticket] = {}
        self._idle: dict[Worker, bool] = {}  # True for the spare worker
        self._started: list[asyncio.Future[bool]] = []
        metrics.queue_depth.set_function(lambda: len(self._waiting))

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Workers live inside this context. Tasks that come before they are ready wait."""
        slots = range(self._settings.workers + self._warm)
        self._started = [asyncio.Future() for _ in slots]
        with closing(Spawner(len(slots), self.threads, self._warm, self._settings)) as spawner:
            keepers = [asyncio.create_task(self._keep(spawner, slot)) for slot in slots]
            try:
                yield
            finally:
                for keeper in keepers:
                    keeper.cancel()
                await asyncio.wait(keepers)

    async def started(self) -> bool:
        """Wait until every worker is ready; False if one died first."""
        return all(await asyncio.gather(*self._started))

    async def run(self, ticket: Ticket) -> Any:
        """Wait for a worker, then for its answer. Cancelling this stops the task."""
        self._waiting.append(ticket)
        self._dispatch()
        try:
            return await ticket.outcome
        except asyncio.CancelledError:
            for worker, running in self._running.items():
                if running is ticket:
                    worker.stop_task()
            self._dispatch()
            raise

    def waiting(self, queue: Queue) -> int:
        return sum(ticket.queue is queue and not ticket.outcome.cancelled() for ticket in self._waiting)

    def _dispatch(self) -> None:
        reserved = sum(ticket.memory for ticket in self._running.values())
        may_overtake = True  # else only the spare worker is open, so that large tasks are not starved of memory
        still_waiting = []
        for ticket in self._waiting:
            if ticket.outcome.cancelled():
                continue
            worker = self._idle_worker(ticket.queue, reserved + ticket.memory, spare_only=not may_overtake)
            if worker is None:
                still_waiting.append(ticket)
                may_overtake &= ticket.queue is Queue.SMALL
                continue
            del self._idle[worker]
            self._running[worker] = ticket
            reserved += ticket.memory
            worker.begin(ticket.order)
            ticket.on_start()
            self._metrics.stage_seconds.labels("queue").observe(time.perf_counter() - ticket.since)
        self._waiting = still_waiting
        self._metrics.running_jobs.set(len(self._running))
        self._metrics.reserved_memory.set(reserved)

    def _idle_worker(self, queue: Queue, memory: int, *, spare_only: bool) -> Worker | None:
        """Small jobs try the spare worker first, and work on models tries it last."""
        limit = self._settings.memory_limit
        spare_suits = queue is not Queue.LARGE and memory <= limit + SPARE_MEMORY
        others_suit = not spare_only and memory <= limit
        suitable = [worker for worker, is_spare in self._idle.items() if (spare_suits if is_spare else others_suit)]
        return max(suitable, key=lambda worker: self._idle[worker] == (queue is Queue.SMALL), default=None)

    async def _keep(self, spawner: Spawner, slot: int) -> None:
        """Fill one slot with a worker, and again whenever it dies."""
        while True:
            ready = False
            try:
                async with spawner.spawn(slot) as worker:
                    if ready := await worker.receive() is not None:
                        self._note_start(slot, True)
                        await self._attend(worker, is_spare=slot == self._settings.workers)
            except Exception:
                log.exception("A worker could not be started or understood")
            self._metrics.worker_restarts.inc()
            if not ready:
                self._note_start(slot, False)
                await asyncio.sleep(RESPAWN_SECONDS)

    def _note_start(self, slot: int, success: bool) -> None:
        if not self._started[slot].done():
            self._started[slot].set_result(success)

    async def _attend(self, worker: Worker, is_spare: bool) -> None:
        """Pass on a worker's messages until it dies."""
        try:
            while worker.end_task():
                self._idle[worker] = is_spare
                self._dispatch()
                while isinstance(message := await worker.receive(), Report):
                    self._running[worker].on_progress(*message)
                if message is None:
                    break
                _settle(self._running.pop(worker), message)
            log.info("A worker died or did not stop in time; starting another")
        finally:
            self._idle.pop(worker, None)
            if ticket := self._running.pop(worker, None):
                advice = "Try again; if it recurs, the server may be short of memory."
                _settle(ticket, Unavailable("WORKER_DIED", f"The job's worker process died. {advice}"))
            self._dispatch()


def _settle(ticket: Ticket, answer: object) -> None:
    if isinstance(answer, Crash):
        ticket.context.run(log.error, "A job failed in its worker:\n%s", answer.traceback)
        answer = PeaklineError("INTERNAL", "The job failed unexpectedly; the server's log has the cause.")
    elif isinstance(answer, MemoryError):
        answer = ResourceExhausted("OUT_OF_MEMORY", "The job ran out of memory: send fewer rows, or add memory.")
    if ticket.outcome.cancelled():
        return
    if isinstance(answer, Exception):
        ticket.outcome.set_exception(answer)
    else:
        ticket.outcome.set_result(answer)
