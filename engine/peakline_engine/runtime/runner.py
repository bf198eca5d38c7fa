"""Runs a job's blocks on threads, times its stages, reports progress and stops when told to."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache, partial
from typing import Any, Protocol, TypeVar

import numpy as np

from peakline_engine.runtime.cores import granted_cores
from peakline_engine.runtime.errors import Cancelled

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

BLOCK_ROWS = 4096
_TAKEN_AT_ONCE = 65536


@cache
def _helpers(count: int) -> ThreadPoolExecutor:
    """Jobs share these threads, since starting one would slow a small job."""
    return ThreadPoolExecutor(count)


os.register_at_fork(after_in_child=_helpers.cache_clear)


def _wait_for(helpers: list[Future[None]]) -> None:
    for helper in helpers:
        if not helper.cancel():
            helper.result()


def block_size(count: int, least: int, most: int = BLOCK_ROWS) -> int:
    """A size of at most `most` that gives even blocks: up to 8 for a small job, if each still gets `least`."""
    return max(1, -(-count // max(2 * min(count // (2 * least), 4), -(-count // most), 1)))


def block_ranges(count: int, size: int) -> list[tuple[int, int]]:
    """The start and stop of each block of `size` among `count` items."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]


class Task(Protocol):
    """Blocks that need the same data, which the task carries when it is pickled."""

    @property
    def worth_sending(self) -> bool:
        """Whether sending its data costs this machine less than doing it."""

    def blocks(self) -> Sequence[Callable[[], Any]]: ...


class Remote(Protocol):
    @property
    def place(self) -> str:
        """Where the tasks so far ran."""

    def run(self, tasks: Sequence[Task], check: Callable[[], None]) -> Generator[Any, None, list[Task]]:
        """Yield each block's outcome, calling `check` often. Return the tasks that could not be run there."""


class Runner:
    """One job's threads. `on_progress(stage, share)` and `cancelled()` are called on the job's own thread."""

    def __init__(
        self,
        threads: int | None = None,
        on_progress: Callable[[str, float], None] = lambda stage, share: None,
        cancelled: Callable[[], bool] = lambda: False,
        remote: Remote | None = None,
    ) -> None:
        self.remote = remote
        self.threads = threads or granted_cores()
        self.seconds: dict[str, float] = {}
        self._on_progress = on_progress
        self._cancelled = cancelled
        self._stage = ""
        self._done = 0.0
        self._progress_range = (0.0, 0.0)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        self._stage, self._done = name, 0.0
        self.report(0.0)
        try:
            yield
        except SystemError as error:  # numba wraps a Ctrl-C that comes while a kernel returns its arrays
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            raise (cause if isinstance(cause, KeyboardInterrupt) else error) from None
        self.report(1.0)
        self.seconds[name] = time.perf_counter() - started

    @contextmanager
    def until(self, share: float) -> Iterator[None]:
        """Blocks mapped inside move the stage's progress from where it is up to `share`."""
        self._progress_range = (self._done, share)
        yield
        self._progress_range = (0.0, 0.0)
        self.report(share)

    def report(self, share: float = 0.0) -> None:
        """Raise `Cancelled` if the job was told to stop; otherwise tell its progress, which never falls."""
        if self._cancelled():
            raise Cancelled
        self._done = max(self._done, share)
        self._on_progress(self._stage, self._done)

    def map(self, work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """`work` of each item, in order. It must not call the runner."""
        return list(self.each(work, items))

    def each(self, work: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
        """As `map`, but gives each outcome in its turn, so that a quick reader need not hold them all."""
        return self._counted(self._on_threads(work, items), len(items))

    def spread(self, tasks: Sequence[Task]) -> Iterator[Any]:
        """The outcome of each block of each task, in any order, from other machines if the runner has some."""
        return self._counted(self._anywhere(tasks), sum(len(task.blocks()) for task in tasks))

    def blocks(self, kernel: Callable[..., Outcome], count: int, *args: Any, size: int = BLOCK_ROWS) -> list[Outcome]:
        """`kernel(start, stop, *args)` over `count` rows. Blocks do not depend on the thread count."""
        if not 0 < count <= size:
            return self.map(lambda bounds: kernel(*bounds, *args), block_ranges(count, size))
        outcome = kernel(0, count, *args)  # directly, since a small job makes dozens of such calls
        self.report(self._progress_range[1])
        return [outcome]

    def meanwhile(self, rows: int, step: Callable[..., Outcome], *args: Any) -> Callable[[], Outcome]:
        """Start `step` on another thread, if the job has enough rows. Call what this returns to get its outcome."""
        if self.threads == 1 or rows <= BLOCK_ROWS:
            return partial(step, *args)
        future = _helpers(self.threads - 1).submit(step, *args)
        return lambda: step(*args) if future.cancel() else future.result()

    def take(self, values: np.ndarray, places: np.ndarray) -> np.ndarray:
        """`values[places]`, on threads where the places are many."""
        if len(places) <= _TAKEN_AT_ONCE:
            return values.take(places)
        taken = np.empty(len(places), values.dtype)
        self.blocks(
            lambda a, b: values.take(places[a:b], out=taken[a:b], mode="wrap"), len(places), size=_TAKEN_AT_ONCE
        )
        return taken

    def _anywhere(self, tasks: Sequence[Task]) -> Iterator[Any]:
        if self.remote:
            left = yield from self.remote.run([task for task in tasks if task.worth_sending], self.report)
            tasks = left + [task for task in tasks if not task.worth_sending]
        yield from self._on_threads(lambda block: block(), [block for task in tasks for block in task.blocks()])

    def _on_threads(self, work: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
        if len(items) <= 1 or self.threads == 1:
            yield from map(work, items)
            return
        waiting, ready = deque(enumerate(items)), dict[int, Outcome | BaseException]()

        def work_on_next() -> bool:
            try:
                place, item = waiting.popleft()
            except IndexError:
                return False
            try:
                ready[place] = work(item)
            except Exception as error:  # kept for its turn, so that the first bad block is the one named
                ready[place] = error
            return True

        def help_out() -> None:
            while work_on_next():
                pass

        helpers = [_helpers(self.threads - 1).submit(help_out) for _ in range(min(self.threads, len(items)) - 1)]
        try:
            for place in range(len(items)):
                while place not in ready and work_on_next():
                    pass
                if place not in ready:
                    _wait_for(helpers)
                if isinstance(outcome := ready.pop(place), BaseException):
                    raise outcome
                yield outcome
        finally:
            waiting.clear()
            _wait_for(helpers)

    def _counted(self, outcomes: Iterator[Outcome], count: int) -> Iterator[Outcome]:
        first, last = self._progress_range
        with closing(outcomes):  # type: ignore[type-var]
            for done, outcome in enumerate(outcomes, 1):
                yield outcome
                self.report(first + (last - first) * done / count)
