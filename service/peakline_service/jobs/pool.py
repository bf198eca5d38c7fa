"""Keeps the workers alive, and gives them waiting jobs in order as memory allows."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from typing import IO

from peakline_client.errors import PeaklineError, ResourceExhausted, Unavailable
from peakline_engine import granted_cores
from peakline_service.jobs.protocol import Crash, Fitted, Order, Report
from peakline_service.jobs.worker import Spawner, Worker
from peakline_service.metrics import Metrics
from peakline_service.settings import Settings

log = logging.getLogger(__name__)

SMALL_ROWS, SMALL_VALUES = 20_000, 500_000
"""A job within both takes a fraction of a second."""

SMALL_MEMORY = 128 * 2**20
"""By this much the worker of small jobs may pass the memory limit, which one long job could otherwise fill."""

RESPAWN_SECONDS = 1.0


def is_small(rows: int, columns: int) -> bool:
    return rows <= SMALL_ROWS and rows * columns <= SMALL_VALUES


@dataclass(eq=False)
class Ticket:
    """A job whose rows are all there."""

    order: Order
    file: IO[bytes] | None
    memory: int
    on_start: Callable[[], None]
    on_progress: Callable[[str, float], None]
    outcome: asyncio.Future[Fitted] = field(default_factory=asyncio.Future)
    since: float = field(default_factory=time.perf_counter)
    context: Context = field(default_factory=copy_context)  # names the job in the log

    @property
    def small(self) -> bool:
        return is_small(self.order.layout.rows, self.order.layout.columns)


class Pool:
    """With `warm`, kernels are compiled ahead and small jobs get one more worker, which takes no others."""

    def __init__(self, settings: Settings, metrics: Metrics, *, warm: bool) -> None:
        self.threads = settings.threads or max(1, granted_cores() // settings.workers)
        self._settings = settings
        self._metrics = metrics
        self._warm = warm
        self._waiting: list[Ticket] = []
        self._running: dict[Worker, Ticket] = {}
        self._idle: dict[Worker, bool] = {}  # True for the worker of small jobs
        self._started: list[asyncio.Future[bool]] = []

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Workers live inside this context. Jobs that come before they are ready wait."""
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

    async def run(self, ticket: Ticket) -> Fitted:
        """Wait for a worker, then for its answer. Cancelling this stops the job."""
        self._waiting.append(ticket)
        self._dispatch()
        try:
            return await ticket.outcome
        except asyncio.CancelledError:
            for worker, running in self._running.items():
                if running is ticket:
                    worker.stop_job()
            self._dispatch()
            raise

    def _dispatch(self) -> None:
        reserved = sum(ticket.memory for ticket in self._running.values())
        large_is_waiting = False  # only small jobs overtake, so that the largest are not starved of memory
        still_waiting = []
        for ticket in self._waiting:
            if ticket.outcome.cancelled():
                continue
            worker = self._idle_worker(ticket.small, general=not large_is_waiting)
            limit = self._settings.memory_limit + (SMALL_MEMORY if worker and self._idle[worker] else 0)
            if worker is None or reserved + ticket.memory > limit:
                still_waiting.append(ticket)
                large_is_waiting |= not ticket.small
                continue
            del self._idle[worker]
            self._running[worker] = ticket
            reserved += ticket.memory
            worker.begin(ticket.order, ticket.file)
            ticket.on_start()
            self._metrics.stage_seconds.labels("queue").observe(time.perf_counter() - ticket.since)
        self._waiting = still_waiting
        self._metrics.running_jobs.set(len(self._running))
        self._metrics.reserved_memory.set(reserved)

    def _idle_worker(self, small: bool, general: bool) -> Worker | None:
        suitable = [worker for worker, for_small in self._idle.items() if (small if for_small else general)]
        return max(suitable, key=self._idle.__getitem__, default=None)

    async def _keep(self, spawner: Spawner, slot: int) -> None:
        """Fill one slot with a worker, and again whenever it dies."""
        while True:
            ready = False
            try:
                async with spawner.spawn(slot) as worker:
                    if ready := await worker.receive() is not None:
                        self._note_start(slot, True)
                        await self._attend(worker, for_small=slot == self._settings.workers)
            except Exception:
                log.exception("A worker could not be started or understood")
            self._metrics.worker_restarts.inc()
            if not ready:
                self._note_start(slot, False)
                await asyncio.sleep(RESPAWN_SECONDS)

    def _note_start(self, slot: int, success: bool) -> None:
        if not self._started[slot].done():
            self._started[slot].set_result(success)

    async def _attend(self, worker: Worker, for_small: bool) -> None:
        """Pass on a worker's messages until it dies."""
        try:
            while worker.end_job():
                self._idle[worker] = for_small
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


def _settle(ticket: Ticket, answer: Fitted | Exception | Crash) -> None:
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
