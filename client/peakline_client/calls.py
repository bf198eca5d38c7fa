"""The logic of the one-shot call, written once for both clients. It awaits nothing but its transport."""

from collections.abc import AsyncIterable, AsyncIterator, Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from peakline_client.coordinates import has_longitude_first
from peakline_client.errors import InvalidArgument
from peakline_client.frames import ArrowRows
from peakline_client.points import Points, Rows, Tables, as_table, as_weights, chunks, is_one_table, widened
from peakline_client.result import Result
from peakline_client.retries import Retrying
from peakline_client.transports import Connected, Stream
from peakline_client.v1.clustering_pb2 import ClusterRequest, ClusterStreamRequest, Commit, Start
from peakline_client.v1.options_pb2 import Options
from peakline_client.v1.result_pb2 import Summary
from peakline_client.wire.arrays import write_array, write_chunk
from peakline_client.wire.fields import to_message

OnProgress = Callable[[str, float], object]

UNARY_VALUES = 25_000  # even with a cluster for every row, the result of so few values fits one message

MOST_TRIES = {"UNAVAILABLE": 6, "CANCELLED": 6, "WORKER_DIED": 3}
"""Enough to reach another replica, while a wrong address, or a job that kills its workers, still fails soon."""


class Calls(Connected):
    async def cluster(
        self,
        points: Points,
        *,
        sample_weight: ArrayLike | None = None,
        timeout: float | None = None,  # noqa: ASYNC109 (the server is told the deadline)
        on_progress: OnProgress | None = None,
        **options: Any,
    ) -> Result:
        """Cluster rows.

        Args:
            points: Rows x columns, as an array, a pandas, Polars or Arrow table, or a list of rows; or any iterable of
                those, which is sent as it is produced. A table may have gaps, categories, times and vectors.
                If the iterable raises, nothing is clustered and its exception passes on.
                A table, or a list of tables, is sent again if the server is busy or goes away. Data frames must
                agree in their column names. Under haversine latitude comes first, unless those names say otherwise.
            sample_weight: A number for every row. 3 equals three copies; a row of weight 0 is labelled, not fitted.
            timeout: Seconds for the whole call, upload included. When they pass, the job is stopped.
            on_progress: Called with a stage's name and the share of it that is done, from 0 to 1.
            **options: The fields of the contract's `Options`, with enums as lower-case words: `method`,
                `level`, `n_clusters`, `metric="cosine"` and so on. None means the default.

        Raises:
            PeaklineError: A subclass for each status code, with a stable `reason`.
        """
        start = Start(options=to_message(Options, options))
        tables = Tables(points)
        geographic = options.get("metric") == "haversine"
        weights = as_weights(sample_weight)
        requests = Retrying(self, timeout, MOST_TRIES)

        def is_reversed() -> bool:
            return geographic and has_longitude_first(tables.column_names)

        def in_callers_order(result: Result) -> Result:
            if is_reversed():
                columns = {name: values[::-1] for name, values in result.per_column.items()}
                result = replace(result, centres=result.centres[:, ::-1].copy(), per_column=columns)
            if len(tables.column_names) == result.centres.shape[1]:
                result.per_column.setdefault("names", np.array(tables.column_names, object))
            return result

        if is_one_table(points):
            table = as_table(points)
            if isinstance(table, np.ndarray) and table.size <= UNARY_VALUES and on_progress is None:
                request = ClusterRequest(options=start.options, weights=None if weights is None else weights.tolist())
                write_array(widened(table[:, ::-1] if is_reversed() else table), request.array)
                reply = await requests.call("Cluster", request)
                return in_callers_order(Result.from_parts(reply.summary, [reply.per_cluster, reply.per_row]))
            start.expected_rows, tables = len(table), tables.converted(table)

        report = on_progress or (lambda stage, share: None)

        def report_reply(stage: str, share: float) -> None:
            requests.note_success()  # a long job must not use up the patience
            report(stage, share)

        async def stream_once() -> Result:
            with closing(self._transport.open("ClusterStream", requests.remaining())) as stream:
                await _upload(stream, start, _latitude_first(tables) if geographic else tables, weights, report)
                return await _download(stream, report_reply)

        return in_callers_order(await (requests.run(stream_once) if tables.is_repeatable else stream_once()))

    async def close(self) -> None:
        """Close the connection, which cancels any call under way."""
        self._transport.close()


async def _latitude_first(tables: Tables) -> AsyncIterator[Rows]:
    sent_unreversed = False
    async for table in tables:
        if isinstance(table, ArrowRows) or not has_longitude_first(tables.column_names):
            sent_unreversed |= bool(len(table))
            yield table
        elif sent_unreversed:
            raise InvalidArgument(
                "COLUMN_MISMATCH",
                f"A table has {tables.column_names[0]!r} first, but an earlier one without names was read as latitude "
                "first: name the columns of every table.",
            )
        else:
            yield table[:, ::-1]


async def _upload(
    stream: Stream, start: Start, tables: AsyncIterable[Rows], weights: np.ndarray | None, report: OnProgress
) -> None:
    report("upload", 0.0)
    await stream.send(ClusterStreamRequest(start=start))
    rows = 0
    async for chunk, chunk_weights in chunks(tables, weights):
        request = ClusterStreamRequest()
        write_chunk(chunk, chunk_weights, request.chunk)
        if not await stream.send(request):
            return
        rows += len(chunk)
        if rows < start.expected_rows:
            report("upload", rows / start.expected_rows)
    if await stream.send(ClusterStreamRequest(commit=Commit(row_count=rows))):
        report("upload", 1.0)


async def _download(stream: Stream, report: OnProgress) -> Result:
    summary, parts = Summary(), []
    while (reply := await stream.receive()) is not None:
        match reply.WhichOneof("reply"):
            case "progress":
                report(reply.progress.stage, reply.progress.share)
            case "summary":
                summary = reply.summary
            case "per_cluster" | "per_row" as name:
                parts.append(getattr(reply, name))
    return Result.from_parts(summary, parts)
