"""The server's hold on one worker process."""

import asyncio
import mmap
import os
import pickle
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from peakline_engine import block_ranges
from peakline_service.settings import Settings
from peakline_service.workers.protocol import LENGTH, Attached, Order, OrderPickler

STOP_SECONDS = 0.5
"""How long a cancelled task may take to reach the end of a block before its worker is killed."""

# The engine brings its own threads; these libraries would start one for each of the host's cores.
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(eq=False)
class Worker:
    """A process that runs one task at a time."""

    _process: subprocess.Popen[bytes]
    _reader: asyncio.StreamReader  # messages, both ways
    _writer: asyncio.StreamWriter
    _files: socket.socket  # passes the descriptors of a task's files
    _flags: mmap.mmap  # shared by all workers: the byte at `_slot` tells this one to stop
    _slot: int
    _kill_timer: asyncio.TimerHandle | None = None
    _killed: bool = False

    def begin(self, order: Order) -> None:
        self._flags[self._slot] = 0
        self._writer.write(OrderPickler(self._files).frame(order))

    async def receive(self) -> Any:
        """The next message, or None once the process is dead."""
        try:
            if isinstance(message := await self._message(), Attached):
                return await self._message([await self._array(size) for size in message.sizes])
            return message
        except (asyncio.IncompleteReadError, ConnectionError):
            return None

    async def _message(self, arrays: Sequence[np.ndarray] = ()) -> Any:
        (length,) = LENGTH.unpack(await self._reader.readexactly(LENGTH.size))
        return pickle.loads(await self._reader.readexactly(length), buffers=arrays)

    async def _array(self, size: int) -> np.ndarray:
        array = np.empty(size, np.uint8)
        for start, stop in block_ranges(size, 2**17):  # pieces that stay in the processor's cache
            array.data[start:stop] = await self._reader.readexactly(stop - start)
        return array

    def stop_task(self) -> None:
        self._flags[self._slot] = 1
        self._kill_timer = asyncio.get_running_loop().call_later(STOP_SECONDS, self._kill)

    def end_task(self) -> bool:
        """Note that the task has answered. False if the answer came too late to save the process."""
        if self._kill_timer:
            self._kill_timer.cancel()
        return not self._killed

    def _kill(self) -> None:
        self._killed = True
        self._process.kill()


class Spawner:
    """Starts workers, and holds what they share."""

    def __init__(self, slots: int, threads: int, warm: bool, settings: Settings) -> None:
        folder = settings.spool_dir
        self._arguments = (threads, int(warm))
        self._held = ExitStack()
        self._flags_file = self._held.enter_context(tempfile.TemporaryFile(dir=folder))  # noqa: SIM115
        self._flags_file.truncate(slots)
        self._flags = self._held.enter_context(mmap.mmap(self._flags_file.fileno(), 0))
        self._environment = os.environ | _ONE_THREAD | {"PEAKLINE_LOG_FORMAT": settings.log_format}
        if not os.access(os.path.expanduser("~"), os.W_OK):  # noqa: PTH111 (Path's raises for a nameless user)
            # numba's last choice of cache. With none, every worker and every replacement would compile anew.
            cache = self._held.enter_context(tempfile.TemporaryDirectory(prefix="peakline-", dir=folder))
            self._environment.setdefault("XDG_CACHE_HOME", cache)

    @asynccontextmanager
    async def spawn(self, slot: int) -> AsyncIterator[Worker]:
        """A new process, killed on exit. It is a fresh interpreter, since gRPC does not survive a fork."""
        with ExitStack() as stack:
            messages, their_messages = map(stack.enter_context, socket.socketpair())
            files, their_files = map(stack.enter_context, socket.socketpair())
            inherited = (their_messages.fileno(), their_files.fileno(), self._flags_file.fileno())
            arguments = map(str, (*inherited, slot, *self._arguments))
            process = subprocess.Popen(  # noqa: ASYNC220 (it returns at once)
                [sys.executable, "-P", "-m", "peakline_service.workers.worker_main", *arguments],
                stdin=subprocess.PIPE,
                pass_fds=inherited,
                env=self._environment,
                start_new_session=True,  # Ctrl-C is for the server alone
            )
            stack.enter_context(process)
            try:
                their_messages.close()
                their_files.close()
                reader, writer = await asyncio.open_unix_connection(sock=messages, limit=2**24)
                stack.callback(writer.transport.abort)
                yield Worker(process, reader, writer, files, self._flags, slot)
            finally:
                process.kill()
                await asyncio.to_thread(process.wait)

    def close(self) -> None:
        self._held.close()
