"""The calls of `ClusteringService`."""

import asyncio

import grpc

from peakline_client.errors import InvalidArgument
from peakline_client.v1.clustering_pb2 import (
    ClusterRequest,
    ClusterResponse,
    ClusterStreamRequest,
    ClusterStreamResponse,
)
from peakline_client.v1.clustering_pb2_grpc import ClusteringServiceServicer
from peakline_client.v1.result_pb2 import PerCluster, PerRow, Progress
from peakline_client.wire.arrays import read_array, read_weights
from peakline_engine.result import Clustering
from peakline_service.jobs.job import Job, Jobs
from peakline_service.rpc import messages
from peakline_service.rpc.status import answered

Context = grpc.aio.ServicerContext


class ClusteringService(ClusteringServiceServicer):
    def __init__(self, jobs: Jobs) -> None:
        self.metrics = jobs.metrics
        self._jobs = jobs

    @answered
    async def Cluster(self, request: ClusterRequest, context: Context) -> ClusterResponse:
        with self._jobs.admit(messages.read_options(request.options)) as job:
            # Plain numbers are slow to read.
            rows = (
                await asyncio.to_thread(messages.read_table, request) if request.rows else messages.read_table(request)
            )
            if rows is not None:
                await job.add(rows, read_weights(request))
            clustering = (await job.run()).clustering
        return ClusterResponse(
            summary=messages.summary(clustering),
            per_cluster=messages.whole(PerCluster, clustering),
            per_row=messages.whole(PerRow, clustering),
        )

    @answered
    async def ClusterStream(self, _requests: object, context: Context) -> None:
        first = await _read(context)
        if not first or not first.HasField("start"):
            raise _out_of_order()
        with self._jobs.admit(messages.read_options(first.start.options), first.start.expected_rows) as job:
            await _receive_rows(job, context)
            clustering = await _run_with_progress(job, context)
        await context.write(ClusterStreamResponse(summary=messages.summary(clustering)))
        for clusters in messages.parts(PerCluster, clustering):
            await context.write(ClusterStreamResponse(per_cluster=clusters))
        for rows in messages.parts(PerRow, clustering):
            await context.write(ClusterStreamResponse(per_row=rows))


async def _read(context: Context) -> ClusterStreamRequest | None:
    if request := await context.read():
        return request
    # A caller who has left looks at first like one who has finished. gRPC cancels this task a moment later.
    await asyncio.sleep(0.05)
    return None


async def _receive_rows(job: Job, context: Context) -> None:
    """Add chunks to the job up to a commit that matches them."""
    while (request := await _read(context)) and request.HasField("chunk"):
        await job.add(read_array(request.chunk.rows), read_weights(request.chunk))
    if not request:
        raise InvalidArgument("NO_COMMIT", f"The upload ended after {job.rows:,} rows: end it with a commit.")
    if not request.HasField("commit"):
        raise _out_of_order()
    if request.commit.row_count != job.rows:
        raise InvalidArgument(
            "ROW_COUNT_MISMATCH",
            f"The commit states {request.commit.row_count:,} rows, but {job.rows:,} arrived: send them all again.",
        )


async def _run_with_progress(job: Job, context: Context) -> Clustering:
    """Progress goes through a queue, so that a caller who reads slowly holds up no worker."""
    updates: asyncio.Queue[Progress | None] = asyncio.Queue()
    running = asyncio.create_task(job.run(lambda stage, share: updates.put_nowait(Progress(stage=stage, share=share))))
    running.add_done_callback(lambda _: updates.put_nowait(None))
    try:
        while (progress := await updates.get()) is not None:
            await context.write(ClusterStreamResponse(progress=progress))
        return running.result().clustering
    finally:
        running.cancel()


def _out_of_order() -> InvalidArgument:
    return InvalidArgument("OUT_OF_ORDER", "Send one start, then the chunks, then one commit.")
