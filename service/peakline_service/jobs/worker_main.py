"""The program of a worker process. `Spawner` starts it, and `Worker` describes the descriptors that it inherits."""

import fcntl
import gc
import mmap
import os
import pickle
import socket
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numba.core import event

from peakline_engine import MOST_TREE_COLUMNS, Cancelled, InvalidInput, Runner, describe, fit, one_blas_thread, warm_up
from peakline_service import heap
from peakline_service.jobs.dask_link import DaskLink
from peakline_service.jobs.protocol import LENGTH, Crash, Fitted, Order, Ready, Report, frame, pieces
from peakline_service.logs import start_logging, trace

REPORT_SECONDS = 0.1


def main(messages_fd: int, files_fd: int, flags_fd: int, slot: int, threads: int, warm: int) -> None:
    threading.Thread(target=_exit_with_server, daemon=True).start()
    start_logging(os.environ["PEAKLINE_LOG_FORMAT"])
    messages, files = socket.socket(fileno=messages_fd), socket.socket(fileno=files_fd)
    flags = mmap.mmap(flags_fd, 0)
    gc.set_threshold(100_000)  # loading kernels makes many objects that last
    if warm:
        with event.install_listener("numba:compile", _OneCompilerAtATime(flags_fd)):
            warm_up()
        fcntl.lockf(flags_fd, fcntl.LOCK_UN)
    gc.freeze()
    gc.set_threshold(700)
    messages.sendall(frame(Ready()))

    inbox, link = messages.makefile("rb"), DaskLink()
    while header := inbox.read(LENGTH.size):
        order: Order = pickle.loads(inbox.read(*LENGTH.unpack(header)))
        report = _reporter(order, messages)
        _send(messages, _answer(order, files, link, Runner(threads, report, lambda: flags[slot] != 0)))


def _send(messages: socket.socket, answer: list[bytes | memoryview]) -> None:
    for piece in answer:
        messages.sendall(piece)


def _answer(order: Order, files: socket.socket, link: DaskLink, runner: Runner) -> list[bytes | memoryview]:
    """The job's last message. Only bytes leave here, so nothing keeps the spool mapped."""
    try:
        rows = _rows(order, files)  # first, or a failure would leave this job's file for the next
        runner.remote = link.remote(order.dask)
        model = fit(rows, order.method, runner, order.weights)
        bare = replace(model, points=model.points._replace(input=np.empty(0))) if order.wants_model else None
        return pieces(Fitted(describe(model, runner), bare))
    except (InvalidInput, Cancelled, MemoryError) as error:
        return pieces(error)
    except Exception as error:
        return pieces(Crash(trace(error)))


def _rows(order: Order, files: socket.socket) -> np.ndarray:
    if order.rows is not None:
        return order.layout.view(order.rows)
    _, (descriptor,), _, _ = socket.recv_fds(files, 1, 1)
    with os.fdopen(descriptor, "rb") as file:
        return order.layout.view(file)


def _reporter(order: Order, messages: socket.socket) -> Callable[[str, float], None]:
    """Sends the start and end of each stage, and only some of the reports between."""
    last, due, trims = Report("", 0.0), 0.0, order.rows is None and order.layout.columns > MOST_TREE_COLUMNS

    def report(stage: str, share: float) -> None:
        nonlocal last, due
        if (stage, share) != last and (stage != last.stage or share == 1 or time.monotonic() >= due):
            if stage == "cluster" != last.stage and trims:
                heap.trim()  # this index was many small pieces, which the method's large arrays cannot reuse
            last, due = Report(stage, share), time.monotonic() + REPORT_SECONDS
            if order.wants_progress:
                messages.sendall(frame(last))

    return report if order.wants_progress or trims else lambda stage, share: None


def _exit_with_server() -> None:
    """The server never writes to standard input, which ends only when the server does."""
    os.read(0, 1)
    os._exit(0)


class _OneCompilerAtATime(event.Listener):
    """Workers load cached kernels side by side. When the cache is cold, one fills it while the others wait."""

    def __init__(self, lock_fd: int) -> None:
        self._lock_fd = lock_fd

    def on_start(self, _event: object) -> None:
        fcntl.lockf(self._lock_fd, fcntl.LOCK_EX)

    def on_end(self, _event: object) -> None:
        """The lock is kept until the whole warm-up is done."""


if __name__ == "__main__":
    with one_blas_thread:  # once, since setting it would slow each small job
        main(*map(int, sys.argv[1:]))
