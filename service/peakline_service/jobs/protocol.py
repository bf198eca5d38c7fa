"""What the server and its worker processes say to each other: pickles, each after its length."""

import pickle
import struct
from typing import NamedTuple

import numpy as np

from peakline_engine import Clustering, Method, Model
from peakline_engine.rows.spool import Layout
from peakline_service.jobs.dask_link import Scheduler

LENGTH = struct.Struct("<Q")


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


def frame(message: object) -> bytes:
    payload = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(payload)) + payload
