"""Runs a job's tasks on a Dask cluster. Each task goes straight to a worker, with just the rows that it needs."""

import asyncio
import logging
import operator
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from concurrent import futures
from functools import partial
from typing import Any, cast

import distributed

from peakline_engine.runtime.cores import one_blas_thread
from peakline_engine.runtime.errors import Cancelled
from peakline_engine.runtime.runner import Task

log = logging.getLogger(__name__)

_ANSWER_SECONDS = 5
_POLL_SECONDS = 0.2
_ATTEMPTS = 3
_SENT_AT_ONCE = 2  # a task's rows are copied while it is sent, so this bounds memory however large the cluster


class DaskRemote:
    """For one job. Dask cannot make scattered rows again, so the tasks of a lost worker are sent anew from here."""

    def __init__(self, client: distributed.Client) -> None:
        self._client = client
        self._sending = asyncio.Semaphore(_SENT_AT_ONCE)
        self._given_up = False
        self._did_work = False

    @property
    def place(self) -> str:
        return "local" if not self._did_work else "mixed" if self._given_up else "dask"

    def run(self, tasks: Sequence[Task], check: Callable[[], None]) -> Generator[Any, None, list[Task]]:
        waiting, failures = deque(range(len(tasks))), Counter[int]()
        running: dict[futures.Future[list[Any]], tuple[int, str]] = {}
        loop = cast(Any, self._client.loop).asyncio_loop
        try:
            while (waiting or running) and not self._given_up:
                check()
                threads = worker_threads(self._client)
                ended = {
                    sent: running.pop(sent) for sent in list(running) if sent.done() or running[sent][1] not in threads
                }
                # One task more than it has threads keeps a worker busy, and bounds what it holds.
                busy = Counter(worker for _, worker in running.values())
                places = sorted(
                    (turn, worker) for worker in threads for turn in range(busy[worker], threads[worker] + 1)
                )
                for _, worker in places[: len(waiting)]:
                    number = waiting.popleft()
                    sending = self._run_on(worker, tasks[number])
                    running[asyncio.run_coroutine_threadsafe(sending, loop)] = number, worker
                for sent, (number, worker) in ended.items():
                    if sent.cancel() or sent.exception():
                        log.warning("A task failed on %s: %r", worker, "lost" if sent.cancelled() else sent.exception())
                        waiting.append(number)
                        failures[number] += 1
                    else:
                        self._did_work = True
                        yield from sent.result()
                self._given_up = bool(waiting) and (not threads or max(failures.values(), default=0) >= _ATTEMPTS)
                futures.wait(running, _POLL_SECONDS, futures.FIRST_COMPLETED)
        finally:
            for sent in running:
                sent.cancel()
        if left := [*waiting, *(number for number, _ in running.values())]:
            log.warning("Dask is not available for %d tasks, which run locally instead", len(left))
        return [tasks[number] for number in left]

    async def _run_on(self, worker: str, task: Task) -> list[Any]:
        # The function goes with the rows. If the scheduler saw it, importing the engine would silence it for seconds.
        work = partial(search_shard, task)
        async with self._sending:
            scatter = self._client.scatter([work], workers=[worker], direct=True, hash=False, asynchronous=True)
            (placed,) = await asyncio.shield(scatter)  # stopped halfway, it would leave rows that nobody releases
        outcome = self._client.submit(operator.call, placed, workers=[worker], pure=False)
        try:
            return await self._client.gather(outcome, direct=True, asynchronous=True)
        finally:
            outcome.release()
            placed.release()


def worker_threads(client: distributed.Client) -> dict[str, int]:
    """By each worker's address; empty if the scheduler is lost."""
    if client.status != "running":
        return {}
    try:
        return client.nthreads(callback_timeout=_ANSWER_SECONDS)
    except (OSError, RuntimeError):
        return {}


def search_shard(task: Task) -> list[Any]:
    """Runs on a worker. Dask does not interrupt a task that nobody wants any more, so it looks between blocks."""
    worker, outcomes = distributed.get_worker(), []
    state = worker.state.tasks[worker.get_current_task()]
    with one_blas_thread:
        for block in task.blocks():
            if state.state == "cancelled":
                raise Cancelled
            outcomes.append(block())
    return outcomes
