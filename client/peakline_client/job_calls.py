"""The calls on stored jobs, written once for both clients. `timeout` is in seconds and covers a whole call."""

# ruff: noqa: ASYNC109 (the server is told the deadline)

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from peakline_client.calls import OnProgress
from peakline_client.errors import InvalidArgument
from peakline_client.points import Points, Tables, chunks
from peakline_client.result import Change, Result
from peakline_client.retries import Retrying
from peakline_client.row_ids import read_ids
from peakline_client.stored import Assignment, Job
from peakline_client.transports import Connected
from peakline_client.v1 import jobs_pb2
from peakline_client.v1.options_pb2 import Options
from peakline_client.wire.arrays import joined, write_array
from peakline_client.wire.changes import read_changes
from peakline_client.wire.fields import to_dict, to_message
from peakline_client.wire.ids import new_id

_ASSIGNED = {"labels": np.int32, "noise": np.bool_, "confidence": np.float32, "cluster_ids": np.int64}
_ASSIGNED_BYTES = 17  # of each row in a reply


class JobCalls(Connected):
    async def start_job(
        self,
        datasets: str | Iterable[str],
        *,
        request_id: str | None = None,
        previous: str | None = None,
        ttl_seconds: float | None = None,
        timeout: float | None = None,
        **options: Any,
    ) -> str:
        """Start clustering the rows that the datasets hold now, and return the job's id.

        Args:
            datasets: One id or several. Rows are taken by dataset, then by producer's name, then as they were sent.
            request_id: Becomes the job's id. Starting again with the same one returns the first job.
            previous: An earlier job. What is borderline goes as it went there, clusters that persist keep their
                `cluster_ids`, and the result lists the `changes`.
            ttl_seconds: Delete the job this long after now. By default it is kept.
            **options: As for `cluster`.
        """
        request = jobs_pb2.StartJobRequest(
            datasets=[datasets] if isinstance(datasets, str) else datasets,
            options=to_message(Options, options),
            request_id=request_id or new_id(),
            previous_job=previous,
            ttl_seconds=ttl_seconds,
        )
        return (await Retrying(self, timeout).call("StartJob", request)).job

    async def describe_job(self, job: str, *, timeout: float | None = None) -> Job:
        """A job as it is now."""
        pages = Retrying(self, timeout).pages("DescribeJob", jobs_pb2.DescribeJobRequest(job=job))
        described, *rest = [page.job async for page in pages]
        for page in rest:
            described.inputs.extend(page.inputs)
            described.column_names.extend(page.column_names)
        return Job.from_message(described)

    async def watch(self, job: str, *, on_progress: OnProgress | None = None, timeout: float | None = None) -> Job:
        """Wait until a job has ended, in whatever state. Giving up does not stop the job."""
        return Job.from_message(await _watch(Retrying(self, timeout), job, on_progress))

    async def result(self, job: str, *, on_progress: OnProgress | None = None, timeout: float | None = None) -> Result:
        """Wait for a job's result, which has `cluster_ids` and any `ids` too. A job that failed raises its error."""
        requests = Retrying(self, timeout)
        ended = await _watch(requests, job, on_progress)
        request = jobs_pb2.GetResultRequest(job=job, generation=ended.generation)
        return _joined(await requests.replies("GetResult", request))

    async def assign(
        self,
        job: str,
        points: Points,
        *,
        level: int | None = None,
        column_names: Sequence[str] | None = None,
        timeout: float | None = None,
    ) -> Assignment:
        """Label new rows with the clusters of a job that has succeeded.

        Args:
            points: As for `append`, like `column_names`.
            level: Use the clusters that `recut` gives at this level. Only the job's own level has `cluster_ids`.
        """
        level = to_dict(to_message(Options, {"level": level})).get("level")  # checked as the option is
        requests, sent = Retrying(self, timeout), 0
        replies: list[jobs_pb2.AssignResponse] = []
        tables = Tables(points, column_names)
        async for rows, _ in chunks(tables, beside=_ASSIGNED_BYTES):
            generation = replies[0].generation if replies else None
            request = jobs_pb2.AssignRequest(
                job=job, generation=generation, level=level, first_row=sent, column_names=tables.names_beside(rows)
            )
            write_array(rows, request.array)
            replies.append(await requests.call("Assign", request))
            sent += len(rows)
        replies = replies or [await requests.call("Assign", jobs_pb2.AssignRequest(job=job, level=level))]
        if level is not None and not all(reply.HasField("own_level") for reply in replies):
            raise InvalidArgument(
                "INVALID_OPTION", "This server has no levels: leave level out, or upgrade the server."
            )
        assignment = Assignment(
            **{
                name: np.concatenate([np.asarray(getattr(reply, name), dtype) for reply in replies])
                for name, dtype in _ASSIGNED.items()
            }
        )
        return assignment if level is None or replies[0].own_level else replace(assignment, cluster_ids=None)

    async def recut(self, job: str, *, timeout: float | None = None, **options: Any) -> Result:
        """An `auto` job's result at another `level`, `n_clusters` or `resolution`. It is not stored."""
        request = jobs_pb2.RecutRequest(job=job, options=to_message(Options, options))
        return _joined(await Retrying(self, timeout).replies("Recut", request))

    async def cancel_job(self, job: str, *, timeout: float | None = None) -> Job:
        """End a job unless it has ended. Its state tells which."""
        requests = Retrying(self, timeout)
        found = (await requests.call("DescribeJob", jobs_pb2.DescribeJobRequest(job=job))).job
        request = jobs_pb2.CancelJobRequest(job=job, generation=found.generation)  # a retry spares a new use of the id
        return Job.from_message((await requests.call("CancelJob", request)).job)

    async def list_jobs(
        self, *, dataset: str | None = None, page_size: int = 0, timeout: float | None = None
    ) -> list[Job]:
        """Every job, or those that were given `dataset`, in order of id and fetched `page_size` at a time."""
        pages = Retrying(self, timeout).pages(
            "ListJobs", jobs_pb2.ListJobsRequest(dataset=dataset, page_size=page_size)
        )
        return [Job.from_message(job) async for page in pages for job in page.jobs]

    async def delete_job(self, job: str, *, timeout: float | None = None) -> bool:
        """Stop and delete a job, with its result and every row that it kept. False if there was none."""
        return await Retrying(self, timeout).delete("DeleteJob", jobs_pb2.DeleteJobRequest(job=job))


async def _watch(requests: Retrying, job: str, on_progress: OnProgress | None) -> jobs_pb2.Job:
    latest, request = jobs_pb2.Job(), jobs_pb2.WatchJobRequest(job=job)

    def note(reply: jobs_pb2.WatchJobResponse) -> None:
        requests.note_success()  # a long job may outlast many replicas
        latest.CopyFrom(reply.job)
        request.generation = latest.generation  # a retry watches the same job
        if on_progress and latest.state in (jobs_pb2.JOB_STATE_QUEUED, jobs_pb2.JOB_STATE_RUNNING):
            on_progress(latest.progress.stage or "queue", latest.progress.share)

    await requests.replies("WatchJob", request, on_reply=note)
    return latest


def _joined(replies: Sequence[Any]) -> Result:
    parts: dict[str, list] = {field.name: [] for field in jobs_pb2.ResultPart.DESCRIPTOR.fields}
    for reply in replies:
        for field, part in reply.part.ListFields():
            parts[field.name].append(part)
    result = Result.from_parts(parts["summary"][0], parts["per_cluster"] + parts["per_row"])
    changes = [Change(*change) for change in read_changes(joined(parts["changes"]))] if parts["changes"] else None
    return replace(result, ids=read_ids(parts["ids"]), cluster_ids=read_ids(parts["cluster_ids"]), changes=changes)
