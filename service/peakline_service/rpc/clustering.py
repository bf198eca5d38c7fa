"""The calls of `ClusteringService`."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import grpc

from peakline_client.errors import InvalidArgument
from peakline_client.v1.clustering_pb2 import (
    ClusterRequest,
    ClusterResponse,
    ClusterStreamResponse,
)
from peakline_client.v1.result_pb2 import Progress
from peakline_client.wire.arrays import read_weights
from peakline_client.wire.ids import new_id
from peakline_engine import Clustering
from peakline_service.ops.logs import about_job, log_job_end
from peakline_service.rpc import messages
from peakline_service.rpc.call import Call
from peakline_service.rpc.status import public_error
from peakline_service.workers.admission import Admission
from peakline_service.workers.job import Job


class ClusteringService:
    def __init__(self, admission: Admission) -> None:
        self._admission = admission

    async def Cluster(self, request: ClusterRequest, call: Call) -> ClusterResponse:
        with _logged(call), closing(Job(self._admission, messages.read_options(request.options))) as job:
            if table := await messages.read_table(request):
                await job.add(table, read_weights(request))
            clustering = (await job.run()).clustering
        return messages.single_reply(clustering)

    async def ClusterStream(self, call: Call) -> None:
        first = await call.read()
        if not first or not first.HasField("start"):
            raise _out_of_order()
        start = first.start
        with (
            _logged(call),
            closing(Job(self._admission, messages.read_options(start.options), start.expected_rows)) as job,
        ):
            with self._admission.limits.upload():
                await _receive_rows(job, call)
            clustering = await _run_with_progress(job, call)
        for reply in messages.streamed_replies(clustering, ClusterStreamResponse, lambda reply: reply):
            await call.write(reply)


@contextmanager
def _logged(call: Call) -> Iterator[None]:
    """Gives a one-shot job an id, and its end a line in the log."""
    started, ending = time.perf_counter(), "OK"
    with about_job(new_id()):
        try:
            yield
        except (asyncio.CancelledError, grpc.aio.BaseError):
            ending = "CANCELLED"
            raise
        except Exception as cause:
            error = public_error(cause)
            ending = error.reason
            raise error from None
        finally:
            asyncio.get_running_loop().call_soon(log_job_end, call.tenant, ending, started)  # after the reply


async def _receive_rows(job: Job, call: Call) -> None:
    """Add chunks to the job up to a commit that matches them."""
    while (request := await call.read()) and request.HasField("chunk"):
        await job.add(await messages.read_rows(request.chunk.rows), read_weights(request.chunk))
    if not request:
        raise InvalidArgument("NO_COMMIT", f"The upload ended after {job.rows:,} rows: end it with a commit.")
    if not request.HasField("commit"):
        raise _out_of_order()
    if request.commit.row_count != job.rows:
        raise InvalidArgument(
            "ROW_COUNT_MISMATCH",
            f"The commit states {request.commit.row_count:,} rows, but {job.rows:,} arrived: send them all again.",
        )


async def _run_with_progress(job: Job, call: Call) -> Clustering:
    """Progress goes through a queue, so that a caller who reads slowly holds up no worker."""
    updates: asyncio.Queue[Progress | None] = asyncio.Queue()
    running = asyncio.create_task(job.run(lambda stage, share: updates.put_nowait(Progress(stage=stage, share=share))))
    running.add_done_callback(lambda _: updates.put_nowait(None))
    try:
        while (progress := await updates.get()) is not None:
            await call.write(ClusterStreamResponse(progress=progress))
        return running.result().clustering
    finally:
        running.cancel()
        running.add_done_callback(lambda task: task.cancelled() or task.exception())  # or asyncio would log it


def _out_of_order() -> InvalidArgument:
    return InvalidArgument("OUT_OF_ORDER", "Send one start, then the chunks, then one commit.")
