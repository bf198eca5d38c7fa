"""What the server and its worker processes say to each other: pickles, each after its length."""

import pickle
import struct
from typing import NamedTuple

import numpy as np

from peakline_engine.methods.base import Method
from peakline_engine.rows.spool import Layout

LENGTH = struct.Struct("<Q")


class Order(NamedTuple):
    """A job for a worker, which answers with any `Report`s, then a `Clustering`, an engine error or a `Crash`."""

    method: Method
    layout: Layout
    rows: bytes | None  # None when the spool's file is passed instead
    weights: np.ndarray | None
    wants_progress: bool


class Ready(NamedTuple):
    """A worker's first message."""


class Report(NamedTuple):
    stage: str
    share: float


class Crash(NamedTuple):
    traceback: str


def frame(message: object) -> bytes:
    payload = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(payload)) + payload
