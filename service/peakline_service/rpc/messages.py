"""The engine's values to and from the contract's messages. Fields are matched by name."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import Any, TypeVar

import numpy as np
from google.protobuf.unknown_fields import UnknownFieldSet

import peakline_engine
from peakline_client.errors import InvalidArgument
from peakline_client.v1.array_pb2 import Array, Row
from peakline_client.v1.clustering_pb2 import ClusterResponse
from peakline_client.v1.jobs_pb2 import Changes
from peakline_client.v1.options_pb2 import Options
from peakline_client.v1.result_pb2 import PerCluster, PerColumn, PerRow
from peakline_client.wire.arrays import packed, read_array
from peakline_client.wire.changes import change_arrays
from peakline_client.wire.fields import to_dict
from peakline_engine import Change, Clustering, Table, block_ranges
from peakline_service.storage.summary import summary

Reply = TypeVar("Reply")

_INLINE_BYTES = 2**14  # plain numbers are slow to read, and more would hold up other calls

PART_VALUES = 400_000
"""A value takes at most 8 bytes, so a part is under gRPC's default limit of 4 MiB."""

PART_COLUMNS = 190
"""So many fit beside those values, since a name takes at most 4,000 bytes, and a category 1,000."""


def given(request: Any, field: str, default: Any = None) -> Any:
    """An optional field's value."""
    return getattr(request, field) if request.HasField(field) else default


def read_options(options: Options) -> dict[str, Any]:
    if unknown := UnknownFieldSet(options):
        raise InvalidArgument(
            "INVALID_OPTION",
            f"This server does not know option number {unknown[0].field_number}: leave it out, or upgrade the server.",
        )
    return to_dict(options)


async def read_table(request: Any) -> Table | None:
    """The `rows` or the `array` of a request, if it has either."""
    if request.rows and request.HasField("array"):
        raise InvalidArgument("MALFORMED_ARRAY", "Give either rows or array, not both.")
    if request.rows:
        is_slow = request.ByteSize() > _INLINE_BYTES
        rows = await asyncio.to_thread(_plain_rows, request.rows) if is_slow else _plain_rows(request.rows)
        return Table.of_numbers(rows)
    return await read_rows(request.array) if request.HasField("array") else None


async def read_rows(message: Array) -> Table:
    return read_chunk(message) if message.element_type else await asyncio.to_thread(read_chunk, message)


def read_chunk(message: Array) -> Table:
    """It blocks on Arrow."""
    if not (arrow := message.arrow):
        return Table.of_numbers(read_array(message))
    if message.element_type or message.shape or message.data:
        raise InvalidArgument("MALFORMED_ARRAY", "Give either arrow, or element_type, shape and data.")
    return peakline_engine.from_ipc(arrow)


def _plain_rows(rows: Sequence[Row]) -> np.ndarray:
    columns = len(rows[0].values)
    if not columns:
        raise InvalidArgument("MALFORMED_ARRAY", "Row 0 has no values: give every row at least one.")
    for index, row in enumerate(rows):
        if len(row.values) != columns:
            raise InvalidArgument(
                "COLUMN_MISMATCH",
                f"Row {index} has {len(row.values)} values, but row 0 has {columns}: make them equal.",
            )
    return np.array([row.values[:] for row in rows], np.float64)


def single_reply(clustering: Clustering) -> ClusterResponse:
    reply = ClusterResponse(summary=summary(clustering))
    for part in (reply.per_cluster, reply.per_row):
        packed(part, _arrays(type(part), clustering))
    for columns in _column_parts(clustering):
        reply.per_cluster.per_column.MergeFrom(columns)
    return reply


def streamed_replies(clustering: Clustering, kind: type[Reply], part_of: Callable[[Reply], Any]) -> Iterator[Reply]:
    """Each is filled in place, since nesting a message copies it."""
    part_of(first := kind()).summary.CopyFrom(summary(clustering))
    yield first
    for clusters, columns in zip_longest(_in_parts(_arrays(PerCluster, clustering)), _column_parts(clustering)):
        part = packed(part_of(reply := kind()).per_cluster, clusters or {})
        if columns:
            part.per_column.CopyFrom(columns)
        yield reply
    for rows in _in_parts(_arrays(PerRow, clustering)):
        packed(part_of(reply := kind()).per_row, rows)
        yield reply


def _column_parts(clustering: Clustering) -> Iterator[PerColumn]:
    if not (columns := clustering.per_column):
        return
    for part in range(-(-max(len(columns.kinds), len(columns.categories)) // PART_COLUMNS)):
        own = slice(part * PART_COLUMNS, (part + 1) * PART_COLUMNS)
        texts = PerColumn(names=columns.names[own], categories=columns.categories[own])
        yield packed(texts, {name: values[own] for name, values in columns.numbers().items()})


def _in_parts(arrays: dict[str, np.ndarray]) -> Iterator[dict[str, np.ndarray]]:
    """Slices that each fit a reply."""
    for start, stop in block_ranges(max(map(len, arrays.values())), PART_VALUES // len(arrays)):
        yield {name: values[start:stop] for name, values in arrays.items()}


def change_messages(changes: Sequence[Change]) -> list[Changes]:
    """No changes are one empty part, which tells them from no previous job."""
    return [packed(Changes(), part) for part in _in_parts(change_arrays(changes))] or [Changes()]


def _arrays(kind: type[PerCluster | PerRow], clustering: Clustering) -> dict[str, np.ndarray]:
    arrays = {name: getattr(clustering, name) for name in kind.DESCRIPTOR.fields_by_name}
    return {name: values.ravel() for name, values in arrays.items() if isinstance(values, np.ndarray)}
