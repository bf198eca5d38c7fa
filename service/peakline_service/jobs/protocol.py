"""What the server and its worker processes say to each other: pickles, each after its length."""

import pickle
import struct
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from peakline_engine import Clustering, Method, Model
from peakline_service.jobs.dask_link import Scheduler
from peakline_service.jobs.spool import Layout

LENGTH = struct.Struct("<Q")
_LEAST_ATTACHED_BYTES = 2**18


class Order(NamedTuple):
    """A job for a worker, which answers with any `Report`s, then a `Fitted`, an engine error or a `Crash`."""

    method: Method
    layout: Layout
    rows: bytes | None  # None when the spool's file is passed instead
    weights: np.ndarray | None
    wants_progress: bool
    wants_model: bool
    dask: Scheduler | None


class Fitted(NamedTuple):
    clustering: Clustering
    model: Model | None  # without its input rows, which the server has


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


def pieces(message: object) -> list[bytes | memoryview]:
    """As `frame`, without copying the large arrays."""
    arrays: list[memoryview] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if is_large := buffer.raw().nbytes >= _LEAST_ATTACHED_BYTES:
            arrays.append(buffer.raw())
        return not is_large

    last = frame(message, stays_inside)
    return [frame(Attached([len(array) for array in arrays])), *arrays, last] if arrays else [last]
