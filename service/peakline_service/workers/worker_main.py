"""The program of a worker process. `Spawner` starts it, and `Worker` describes the descriptors that it inherits."""

import fcntl
import gc
import mmap
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

from numba.core import event

from peakline_engine import Cancelled, InvalidInput, Runner, one_blas_thread, warm_up
from peakline_service.ops import heap
from peakline_service.ops.logs import start_logging, trace
from peakline_service.workers.protocol import LENGTH, Crash, Order, OrderUnpickler, Ready, Report, frame, pieces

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

    inbox = messages.makefile("rb")
    while header := inbox.read(LENGTH.size):
        _send(messages, _answer(inbox.read(*LENGTH.unpack(header)), messages, files, threads, lambda: flags[slot] != 0))


def _send(messages: socket.socket, answer: list[bytes | memoryview]) -> None:
    for piece in answer:
        messages.sendall(piece)


def _answer(
    payload: bytes, messages: socket.socket, files: socket.socket, threads: int, cancelled: Callable[[], bool]
) -> list[bytes | memoryview]:
    """The task's last message. Only bytes leave here, so nothing keeps its files open or mapped."""
    with ExitStack() as opened:
        # Failing here ends the process, since a descriptor that is left unread would reach the next task.
        order: Order = OrderUnpickler(payload, files, opened).load()
        del payload
        try:
            return pieces(order.task.run(Runner(threads, _reporter(order, messages), cancelled)))
        except (InvalidInput, Cancelled, MemoryError) as error:
            return pieces(error)
        except Exception as error:
            return pieces(Crash(trace(error)))


def _reporter(order: Order, messages: socket.socket) -> Callable[[str, float], None]:
    """Sends the start and end of each stage, and only some of the reports between."""
    last, due = Report("", 0.0), 0.0

    def report(stage: str, share: float) -> None:
        nonlocal last, due
        if (stage, share) != last and (stage != last.stage or share == 1 or time.monotonic() >= due):
            if stage == "cluster" != last.stage and order.trims_heap:
                heap.trim()  # this index was many small pieces, which the method's large arrays cannot reuse
            last, due = Report(stage, share), time.monotonic() + REPORT_SECONDS
            if order.wants_progress:
                messages.sendall(frame(last))

    return report if order.wants_progress or order.trims_heap else lambda stage, share: None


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
