"""This replica's share of the stored jobs: it takes those that nobody runs, and sees each to an outcome."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field

from peakline_client.errors import FailedPrecondition, PeaklineError, Unavailable
from peakline_client.v1.jobs_pb2 import JOB_STATE_FAILED, Failure
from peakline_client.v1.result_pb2 import Progress
from peakline_client.v1.stored_pb2 import StoredEntry, StoredLease, StoredOutcome
from peakline_service.ops.logs import about_job, log_job_end
from peakline_service.scheduling.attempt import Attempts
from peakline_service.scheduling.models import Models
from peakline_service.storage.catalogue import Entry
from peakline_service.storage.errors import Damaged, Missing, StorageError, StoreFull, StoreUnavailable, WrongState
from peakline_service.storage.jobs import attempt_folder, row_count
from peakline_service.storage.leases import Lease
from peakline_service.storage.results import Results
from peakline_service.storage.tenants import Store, Tenant
from peakline_service.workers.admission import Admission
from peakline_service.workers.pool import Queue
from peakline_service.workers.spool import RowShape

log = logging.getLogger(__name__)

WORKER_DEATHS = 3
REPLICA_DEATHS = 10  # higher, since replicas also die of things that are no fault of the job
STORE_FAILURES = 5
TICKS_PER_LEASE = 5
LEASES_PER_SWEEP = 6
HAND_OVER_SECONDS = 5.0


@dataclass(eq=False)
class Pending:
    """A job that has not ended, as this replica knows it."""

    tenant: Tenant
    job: Entry
    record: StoredEntry
    lease: Lease
    task: asyncio.Task[None] | None = None  # while this replica has it
    progress: Progress = field(default_factory=Progress)
    interrupt: asyncio.Event = field(default_factory=asyncio.Event)
    store_full: StoreFull | None = None  # with no room even for an outcome, watchers are told directly
    not_before: float = 0.0

    @property
    def queue(self) -> Queue:
        return Queue.for_job(RowShape(row_count(self.record.job), self.record.job.shape.column_count))

    def report(self, stage: str, share: float) -> None:
        self.progress = Progress(stage=stage, share=share)


class JobScheduler:
    def __init__(
        self, store: Store, admission: Admission, models: Models, public_error: Callable[[Exception], PeaklineError]
    ) -> None:
        """`public_error` tells what callers may learn of a job's failure."""
        self._public_error = public_error
        self.pending: dict[Entry, Pending] = {}
        self.job_ended = asyncio.Event()  # set, and replaced, when this replica next finishes with a job
        self._store = store
        self._admission = admission
        self._models = models
        self._attempts = Attempts(store, admission, models)
        self._patience = admission.settings.lease_seconds
        self._tick = self._patience / TICKS_PER_LEASE
        self._work_to_do = asyncio.Event()
        admission.metrics.pending_jobs.set_function(lambda: len(self.pending))

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Jobs are taken inside this context, and handed over at its end."""
        loops = [
            asyncio.create_task(_repeat(self._take_jobs, self._tick, self._work_to_do)),
            asyncio.create_task(_repeat(self._sweep, self._patience * LEASES_PER_SWEEP, asyncio.Event())),
        ]
        try:
            yield
        finally:
            tasks = loops + [pending.task for pending in self.pending.values() if pending.task]
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=HAND_OVER_SECONDS)

    def look_again(self, id: str = "") -> None:
        """A job was started, cancelled or deleted through this replica, which need not wait for its next tick."""
        self._work_to_do.set()
        for pending in self.pending.values():
            if pending.job.id == id:
                pending.interrupt.set()

    async def _take_jobs(self) -> None:
        """Only as many as there are workers for, so that the rest go to whichever replica is free first."""
        listed = await self._store.do(self._list_pending, dict(self.pending))
        self.pending = listed | {job: pending for job, pending in self.pending.items() if pending.task}
        for pending in sorted(self.pending.values(), key=lambda pending: pending.record.created.ToNanoseconds()):
            if not pending.task and time.monotonic() >= pending.not_before and self._has_room(pending.queue):
                with _surviving_store_errors(pending):
                    if await self._store.do(self._take, pending):
                        pending.report("load", 0.0)
                        with about_job(pending.job.id):
                            pending.task = asyncio.create_task(self._hold(pending))

    def _has_room(self, queue: Queue) -> bool:
        running = sum(pending.queue is queue for pending in self.pending.values() if pending.task)
        settings = self._admission.settings
        workers = 1 if queue is Queue.SMALL else settings.workers
        return running < workers and self._admission.pool.waiting(queue) < settings.queue_length

    def _list_pending(self, known: dict[Entry, Pending]) -> dict[Entry, Pending]:
        listed = {}
        for tenant in self._store.tenants():
            for job in tenant.jobs.pending():
                with suppress(Missing, Damaged, WrongState):  # calls that name the job are told the cause
                    if job not in known:
                        tenant.jobs.tidy(job)
                    listed[job] = known.get(job) or Pending(tenant, job, job.record(), Lease(job))
        return listed

    def _take(self, pending: Pending) -> bool:
        jobs = pending.tenant.jobs
        # The log of a job that has just ended is erased, and would look like that of a new one: so look twice.
        taken = not jobs.has_ended(pending.job) and pending.lease.take(self._patience)
        if jobs.has_ended(pending.job):
            jobs.tidy(pending.job)
            return False
        return taken

    async def _hold(self, pending: Pending) -> None:
        """Keep the lease while an attempt runs, and stop the attempt if the job ends or is taken."""
        jobs, job = pending.tenant.jobs, pending.job
        attempt = asyncio.create_task(self._attempt(pending))
        attempt.add_done_callback(lambda _: pending.interrupt.set())
        try:
            while not attempt.done() and await self._still_ours(pending):
                await _pause(pending.interrupt, self._tick)
        finally:
            attempt.cancel()
            await asyncio.wait([attempt])
            with _surviving_store_errors(pending, clears=False):
                if await self._store.do(jobs.has_ended, job):
                    await self._store.do(jobs.tidy, job)
                    self._work_to_do.set()
                elif not pending.lease.step.released:
                    await self._store.do(pending.lease.release)
            pending.task, pending.not_before = None, time.monotonic() + self._tick
            self._announce_end()

    async def _still_ours(self, pending: Pending) -> bool:
        try:
            if await self._store.do(pending.tenant.jobs.has_ended, pending.job):
                return False
            return await self._store.do(pending.lease.renew, pending.progress)
        except StorageError:
            return True  # the store may be back by the time that there is a result

    async def _attempt(self, pending: Pending) -> None:
        """Give the job an outcome, or else give it up for another attempt."""
        step, started = pending.lease.step, time.perf_counter()
        log.info("Starting attempt %d", step.attempts, extra={"facts": {"tenant": pending.tenant.name}})
        with _surviving_store_errors(pending):
            try:
                outcome = await self._outcome(pending, step)
                outcome.attempts = step.attempts
                await self._store.do(pending.tenant.jobs.end, pending.job, outcome)
            except (PeaklineError, StoreUnavailable) as error:
                # A store that takes this step is within reach, so what it refused counts against the job.
                worker_died, store_failed = error.reason == "WORKER_DIED", error.reason == "STORE_UNAVAILABLE"
                await self._store.do(lambda: pending.lease.release(worker_died=worker_died, store_failed=store_failed))
                return
            log_job_end(pending.tenant.name, outcome.failure.reason or "OK", started)
            self._admission.metrics.stored_jobs.labels("failed" if outcome.HasField("failure") else "succeeded").inc()
            self._announce_end()

    async def _outcome(self, pending: Pending, step: StoredLease) -> StoredOutcome:
        """Raises an error that another attempt may not meet."""
        try:
            _require_attempts_left(step)
            results = Results(pending.job, step.attempt)
            return await self._attempts.run(pending.tenant, pending.record.job, results, pending.report)
        except Exception as cause:
            error = self._public_error(cause)
        with suppress(StoreUnavailable):  # the job's end clears the attempt away too
            await self._store.do(pending.job.records.erase, attempt_folder(pending.job, step.attempt))
        if error.reason == "WORKER_DIED" and step.worker_deaths + 1 >= WORKER_DEATHS:
            error = _too_many_deaths(error.reason, f"{WORKER_DEATHS} worker processes")
        if isinstance(error, Unavailable) or error.retry_after is not None:
            raise error
        failure = Failure(code=error.code.value[0], reason=error.reason, message=error.message)
        return StoredOutcome(state=JOB_STATE_FAILED, failure=failure)

    def _announce_end(self) -> None:
        self.job_ended.set()
        self.job_ended = asyncio.Event()

    async def _sweep(self) -> None:
        for tenant in await self._store.do(self._store.tenants):
            await self._store.do(tenant.datasets.catalogue.sweep)
            for job in await self._store.do(tenant.jobs.catalogue.sweep):
                await self._store.do(tenant.jobs.enqueue, job)  # its starter may have died before doing so
        await self._models.forget_deleted()


def _require_attempts_left(step: StoredLease) -> None:
    if step.replica_deaths >= REPLICA_DEATHS:
        raise _too_many_deaths("REPLICA_DIED", f"{step.replica_deaths} replicas")
    if step.store_failures >= STORE_FAILURES:
        raise FailedPrecondition(
            "STORE_REFUSED",
            f"The store failed to give or take its files in {step.store_failures} attempts. "
            "The server's log has the cause: mend that, and start another job.",
        )


def _too_many_deaths(reason: str, victims: str) -> PeaklineError:
    return FailedPrecondition(reason, f"{victims} died while running it, most likely for lack of memory.")


@contextmanager
def _surviving_store_errors(pending: Pending, *, clears: bool = True) -> Iterator[None]:
    """A store that fails has been logged, and the job is tried again at a later tick."""
    try:
        yield
    except StoreFull as error:
        pending.store_full = error
    except StorageError:
        pass
    else:
        if clears:
            pending.store_full = None


async def _repeat(work: Callable[[], Awaitable[None]], seconds: float, sooner: asyncio.Event) -> None:
    while True:
        try:
            with suppress(StorageError):
                await work()
        except Exception:
            log.exception("Looking after stored jobs failed")
        await _pause(sooner, seconds)


async def _pause(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    event.clear()
