"""The engine takes latitude first. A stored job's callers keep the order that their columns' names give."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from peakline_client.coordinates import has_longitude_first
from peakline_client.v1.options_pb2 import METRIC_HAVERSINE
from peakline_client.v1.stored_pb2 import StoredJob
from peakline_engine import Clustering


def is_reversed(job: StoredJob, names: Sequence[str]) -> bool:
    return job.options.metric == METRIC_HAVERSINE and has_longitude_first(names)


def for_engine(job: StoredJob, rows: np.ndarray, names: Sequence[str] = ()) -> np.ndarray:
    """The rows' own `names` count where the job has none."""
    reverse = job.longitude_first if job.shape.column_names else is_reversed(job, names)
    return np.ascontiguousarray(rows[:, ::-1]) if reverse else rows


def for_caller(job: StoredJob, clustering: Clustering) -> Clustering:
    return replace(clustering, centres=clustering.centres[:, ::-1]) if job.longitude_first else clustering
