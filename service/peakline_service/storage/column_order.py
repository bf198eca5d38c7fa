"""The engine takes latitude first. A stored job's callers keep the order that their columns' names give."""

from collections.abc import Sequence
from dataclasses import replace

from peakline_client.coordinates import has_longitude_first
from peakline_client.v1.options_pb2 import METRIC_HAVERSINE
from peakline_client.v1.stored_pb2 import StoredJob
from peakline_engine import Clustering, Table


def is_reversed(job: StoredJob, names: Sequence[str]) -> bool:
    return job.options.metric == METRIC_HAVERSINE and has_longitude_first(names)


def for_engine(job: StoredJob, table: Table) -> Table:
    """The table's own names count where the job has none."""
    reverse = job.longitude_first if job.shape.column_names else is_reversed(job, table.schema.names)
    return table.reversed() if reverse else table


def for_caller(job: StoredJob, clustering: Clustering) -> Clustering:
    if not job.longitude_first:
        return clustering
    per_column = clustering.per_column and clustering.per_column.reversed()
    return replace(clustering, centres=clustering.centres[:, ::-1], per_column=per_column)
