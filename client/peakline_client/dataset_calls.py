"""The calls on stored datasets, written once for both clients. `timeout` is in seconds and covers a whole call."""

# ruff: noqa: ASYNC109 (the server is told the deadline)

from collections.abc import AsyncIterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from peakline_client.errors import InvalidArgument, PeaklineError
from peakline_client.points import Points, Rows, Tables, as_table, as_weights, chunks, first_infinity, is_one_table
from peakline_client.retries import Retrying
from peakline_client.row_ids import as_ids, write_ids
from peakline_client.stored import Dataset, DatasetContents
from peakline_client.transports import Connected
from peakline_client.v1.datasets_pb2 import (
    AppendRequest,
    AppendResponse,
    AtEnd,
    CreateDatasetRequest,
    DeleteDatasetRequest,
    DescribeDatasetRequest,
    GetOffsetRequest,
    GetOffsetResponse,
    ListDatasetsRequest,
)
from peakline_client.wire.arrays import write_chunk
from peakline_client.wire.ids import new_id

DEFAULT_PRODUCER = "default"
APPEND_BYTES = 4 * 2**20  # each chunk waits for a disk, so these are larger than a stream's


class DatasetCalls(Connected):
    async def create_dataset(
        self, id: str | None = None, *, ttl_seconds: float | None = None, timeout: float | None = None
    ) -> str:
        """Make a dataset, unless there is one with this id, and return its id. By default it never expires."""
        request = CreateDatasetRequest(dataset=new_id() if id is None else id, ttl_seconds=ttl_seconds)
        return (await Retrying(self, timeout).call("CreateDataset", request)).dataset.id

    async def append(
        self,
        dataset: str,
        points: Points,
        *,
        producer: str = DEFAULT_PRODUCER,
        offset: int | None = None,
        ids: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        column_names: Sequence[str] | None = None,
        timeout: float | None = None,
    ) -> int:
        """Store rows durably, and return the offset after the last of them.

        Args:
            points: As for `cluster`. An iterable is asked for its next table only when the last is durable.
            producer: Whose rows these are. Each producer's rows are counted from 0.
            offset: The number of the first row. Rows that are there already must be equal and are skipped, so a replay
                is harmless. Without it, the rows go at the end.
            ids: A whole number or a text for every row, which comes back with its label.
            sample_weight: As for `cluster`.
            column_names: By default the first data frame's. Later frames, and the dataset, must agree with them.
        """
        if offset is not None and offset < 0:
            raise InvalidArgument("INVALID_OFFSET", f"offset must be 0 or more, not {offset}.")
        tables = Tables(points, column_names)
        upload = _Upload(AppendRequest(dataset=dataset, producer=producer), sample_weight, ids)
        if is_one_table(points):
            table = as_table(points)
            upload.require_one_each(len(table))
            tables = tables.converted(table)

        requests = Retrying(self, timeout)
        start = await _offset(requests, dataset, producer)
        upload.generation, upload.end = start.generation, start.offset if offset is None else offset
        try:
            async for table in tables:
                await requests.pipe(
                    "Append", upload.requests(table, tables.names_beside(table), offset), upload.acknowledge
                )
            upload.require_one_each(upload.rows)
        except PeaklineError as error:
            if upload.chunks > 1 or upload.acknowledged:
                error.message = (
                    f"{error.message.rstrip('.')}. Earlier rows may be stored: ask for the producer's offset."
                )
            raise
        return upload.end

    async def offset(self, dataset: str, producer: str = DEFAULT_PRODUCER, *, timeout: float | None = None) -> int:
        """Where a producer stopped: how many of its rows are durable."""
        return (await _offset(Retrying(self, timeout), dataset, producer)).offset

    async def describe_dataset(self, dataset: str, *, timeout: float | None = None) -> DatasetContents:
        """A dataset's columns, and the rows of each producer."""
        pages = Retrying(self, timeout).pages("DescribeDataset", DescribeDatasetRequest(dataset=dataset))
        return DatasetContents.from_pages([page async for page in pages])

    async def list_datasets(self, *, page_size: int = 0, timeout: float | None = None) -> list[Dataset]:
        """Every dataset in order of id, fetched `page_size` at a time."""
        pages = Retrying(self, timeout).pages("ListDatasets", ListDatasetsRequest(page_size=page_size))
        return [Dataset.from_message(dataset) async for page in pages for dataset in page.datasets]

    async def delete_dataset(self, dataset: str, *, timeout: float | None = None) -> bool:
        """False if there was none. Finished jobs keep their copy of its rows: `list_jobs(dataset=...)` finds them."""
        return await Retrying(self, timeout).delete("DeleteDataset", DeleteDatasetRequest(dataset=dataset))


async def _offset(requests: Retrying, dataset: str, producer: str) -> GetOffsetResponse:
    return await requests.call("GetOffset", GetOffsetRequest(dataset=dataset, producer=producer))


class _Upload:
    """Turns the tables of one `append` into requests."""

    def __init__(self, common: AppendRequest, weights: ArrayLike | None, ids: ArrayLike | None) -> None:
        self.rows = self.chunks = 0  # made into requests so far
        self.end = 0  # the latest offset that the producer is known to have reached
        self.generation = 0  # of the dataset that the call began with
        self.acknowledged = False
        self._common = common
        self._weights = as_weights(weights)
        self._ids: np.ndarray | None
        self._ids, id_bytes = (None, 0) if ids is None else as_ids(ids)
        self._beside = id_bytes + 8 * (weights is not None)

    async def requests(self, table: Rows, names: Sequence[str], offset: int | None) -> AsyncIterator[AppendRequest]:
        self.require_one_each(self.rows + len(table), or_more=True)
        # The server would refuse such a value only after storing the chunks before it.
        if place := first_infinity(table):
            raise InvalidArgument(
                "NOT_FINITE", f"row {self.rows + place[0]}, column {place[1]} is infinity: correct it or drop the row"
            )
        async for rows, _ in chunks([table], None, APPEND_BYTES, self._beside):
            request, part = AppendRequest(), slice(self.rows, self.rows + len(rows))
            request.CopyFrom(self._common)
            request.generation = self.generation
            request.column_names.extend(names)
            if offset is None:
                request.at_end.CopyFrom(AtEnd(request_id=new_id(), not_before=self.end))
            else:
                request.offset = offset + self.rows
            if self._ids is not None:
                request.ids.CopyFrom(write_ids(self._ids[part]))
            write_chunk(rows, None if self._weights is None else self._weights[part], request.chunk)
            self.rows, self.chunks = part.stop, self.chunks + 1
            yield request

    def acknowledge(self, reply: AppendResponse) -> None:
        self.end, self.acknowledged = reply.offset, True

    def require_one_each(self, rows: int, *, or_more: bool = False) -> None:
        for values, reason, noun in ((self._ids, "INVALID_IDS", "ids"), (self._weights, "INVALID_WEIGHT", "weights")):
            if values is not None and (len(values) < rows if or_more else len(values) != rows):
                raise InvalidArgument(reason, f"{rows:,} rows came with {len(values):,} {noun}: give one a row.")
