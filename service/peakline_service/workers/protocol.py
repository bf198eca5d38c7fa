"""What the server and its worker processes say to each other: pickles, each after its length."""

import io
import os
import pickle
import socket
import struct
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import NamedTuple

from peakline_service.workers.tasks import Task

LENGTH = struct.Struct("<Q")
_LEAST_ATTACHED_BYTES = 2**18


class Order(NamedTuple):
    """The worker answers with any `Report`s, then the task's answer, an engine error or a `Crash`."""

    task: Task[object]
    wants_progress: bool = False
    trims_heap: bool = False  # between the search and the method


class Ready(NamedTuple):
    """A worker's first message."""


class Report(NamedTuple):
    stage: str
    share: float


class Crash(NamedTuple):
    traceback: str


class Attached(NamedTuple):
    """Raw arrays of these sizes come next, and then the message that they belong to."""

    sizes: list[int]


def frame(message: object, stays_inside: Callable[[pickle.PickleBuffer], bool] | None = None) -> bytes:
    payload = pickle.dumps(message, pickle.HIGHEST_PROTOCOL, buffer_callback=stays_inside)
    return LENGTH.pack(len(payload)) + payload


class OrderPickler(pickle.Pickler):
    """An order's open files have no name to open them by, so their descriptors go ahead through `files`."""

    def __init__(self, files: socket.socket) -> None:
        self._payload, self._files = io.BytesIO(), files
        super().__init__(self._payload, pickle.HIGHEST_PROTOCOL)

    def frame(self, order: Order) -> bytes:
        self.dump(order)
        return LENGTH.pack(self._payload.tell()) + self._payload.getbuffer()

    def persistent_id(self, value: object) -> str | None:
        if not isinstance(value, io.IOBase):
            return None
        with suppress(ConnectionError):  # the worker's death is about to be noticed
            socket.send_fds(self._files, [b"f"], [value.fileno()])
        return "file"


class OrderUnpickler(pickle.Unpickler):
    """`opened` closes the order's files."""

    def __init__(self, payload: bytes, files: socket.socket, opened: ExitStack) -> None:
        super().__init__(io.BytesIO(payload))
        self._files, self._opened = files, opened

    def persistent_load(self, _id: str) -> object:
        _, (descriptor,), _, _ = socket.recv_fds(self._files, 1, 1)
        return self._opened.enter_context(os.fdopen(descriptor, "r+b"))


def pieces(message: object) -> list[bytes | memoryview]:
    """As `frame`, without copying the large arrays."""
    arrays: list[memoryview] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if is_large := buffer.raw().nbytes >= _LEAST_ATTACHED_BYTES:
            arrays.append(buffer.raw())
        return not is_large

    last = frame(message, stays_inside)
    return [frame(Attached([len(array) for array in arrays])), *arrays, last] if arrays else [last]
