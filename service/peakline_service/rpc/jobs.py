"""The calls of `JobService`."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

import numpy as np

from peakline_client.errors import Unavailable
from peakline_client.v1 import jobs_pb2 as contract
from peakline_client.v1.jobs_pb2 import ResultPart
from peakline_client.v1.stored_pb2 import StoredJob, StoredShape
from peakline_client.wire.arrays import packed
from peakline_client.wire.ids import new_id
from peakline_engine import Clustering, Runner, check_rows, describe, parse_options, recut
from peakline_service import messages
from peakline_service.jobs.job import Jobs
from peakline_service.jobs.pool import is_small
from peakline_service.jobs.spool import Layout
from peakline_service.rpc.call import Call
from peakline_service.rpc.pages import fill_page, read_token
from peakline_service.store.chunks import id_messages, require_same_columns
from peakline_service.store.column_order import for_caller, for_engine
from peakline_service.store.datasets import spans
from peakline_service.store.jobs import StoredJobs, row_count
from peakline_service.store.leases import Lease
from peakline_service.store.models import Loaded, Models
from peakline_service.store.records import Arrays
from peakline_service.store.results import Results
from peakline_service.store.scheduler import Scheduler
from peakline_service.store.tenants import Store

WATCH_SECONDS = 0.25
Reply = TypeVar("Reply", contract.GetResultResponse, contract.RecutResponse)

LIGHT_ROWS = 256
"""An assignment of no more rows does not wait behind index builds and recuts."""


class JobService:
    def __init__(self, store: Store, jobs: Jobs, scheduler: Scheduler, models: Models) -> None:
        self._store = store
        self._jobs = jobs
        self._scheduler = scheduler
        self._models = models

    async def StartJob(self, request: contract.StartJobRequest, call: Call) -> contract.StartJobResponse:
        options = messages.read_options(request.options)
        request.request_id = request.request_id or new_id()

        def admit(plan: StoredJob, waiting: int) -> None:
            layout = Layout(row_count(plan), plan.shape.column_count)
            self._jobs.require_room(parse_options(options), layout)
            small = is_small(layout.rows, layout.columns)
            self._jobs.limits.require_place(waiting - sum(job.small != small for job in known), small)

        tenant = self._store.tenant(call.tenant)
        known = [pending for pending in self._scheduler.pending.values() if pending.tenant is tenant]
        await self._store.do(tenant.jobs.start, request, admit)
        self._scheduler.look_again()
        return contract.StartJobResponse(job=request.request_id)

    async def DescribeJob(self, request: contract.DescribeJobRequest, call: Call) -> contract.DescribeJobResponse:
        return await self._store.do(_describe, self._stored(call), request)

    async def WatchJob(self, request: contract.WatchJobRequest, call: Call) -> None:
        stored = self._stored(call)
        job, record = await self._store.do(stored.catalogue.find, request.job, messages.given(request, "generation"))
        lease, told = Lease(job), None
        while True:
            ended = self._scheduler.job_ended
            described = await self._store.do(stored.describe, job, record, lease)
            is_final = described.state not in (contract.JOB_STATE_QUEUED, contract.JOB_STATE_RUNNING)
            if not is_final and (pending := self._scheduler.pending.get(job)):
                if pending.store_full:
                    raise pending.store_full.with_traceback(None)
                if pending.task and described.state == contract.JOB_STATE_RUNNING:
                    described.progress.CopyFrom(pending.progress)  # fresher than the log
            if described != told:
                await call.write(contract.WatchJobResponse(job=(told := described)))
            if is_final:
                return
            if self._jobs.draining:
                raise Unavailable("SERVER_STOPPING", "This replica is stopping, but the job goes on: watch it again.")
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), WATCH_SECONDS)

    async def GetResult(self, request: contract.GetResultRequest, call: Call) -> None:
        stored = self._stored(call)

        def replies() -> Iterator[contract.GetResultResponse]:
            job, _ = stored.catalogue.find(request.job, messages.given(request, "generation"))
            outcome = stored.success(job)
            results = Results(job, outcome.attempt)
            yield from _replies(contract.GetResultResponse, results.clustering(), results.ids())
            for ids in id_messages({"id_numbers": np.array(outcome.cluster_ids, np.int64)}):
                yield contract.GetResultResponse(part=ResultPart(cluster_ids=ids))

        async for reply in self._store.each(replies()):
            await call.write(reply)

    async def Assign(self, request: contract.AssignRequest, call: Call) -> contract.AssignResponse:
        def assign(loaded: Loaded, runner: Runner) -> contract.AssignResponse:
            assigner, reply = loaded.assigner, contract.AssignResponse(generation=loaded.results.job.generation)
            if (rows := messages.read_table(request)) is None:
                return reply
            shape = StoredShape(column_count=rows.shape[1], column_names=request.column_names)
            require_same_columns(shape, "The input", loaded.record.job.shape, "the job")
            rows = for_engine(loaded.record.job, rows, request.column_names)
            if request.first_row:
                check_rows(rows, loaded.model.method.metric, request.first_row)
            found = assigner.assign(rows, runner)
            return packed(reply, found._asdict() | {"cluster_ids": loaded.cluster_ids[found.labels]})

        light = len(request.rows) + sum(request.array.shape[:1]) <= LIGHT_ROWS
        return await self._models.use(
            self._store.tenant(call.tenant),
            request.job,
            assign,
            light=light,
            generation=messages.given(request, "generation"),
        )

    async def Recut(self, request: contract.RecutRequest, call: Call) -> None:
        options = messages.read_options(request.options)

        def cut(loaded: Loaded, runner: Runner) -> Iterator[contract.RecutResponse]:
            clustering = describe(recut(loaded.model, options, runner), runner)
            return _replies(contract.RecutResponse, for_caller(loaded.record.job, clustering), loaded.results.ids())

        replies = await self._models.use(self._store.tenant(call.tenant), request.job, cut)
        async for reply in self._store.each(replies):
            await call.write(reply)

    async def CancelJob(self, request: contract.CancelJobRequest, call: Call) -> contract.CancelJobResponse:
        stored = self._stored(call)
        job, record = await self._store.do(stored.catalogue.find, request.job)
        await self._store.do(stored.cancel, job)
        self._scheduler.look_again(job.id)
        return contract.CancelJobResponse(job=await self._store.do(stored.describe, job, record))

    async def ListJobs(self, request: contract.ListJobsRequest, call: Call) -> contract.ListJobsResponse:
        page = self._stored(call).page
        jobs, token = await self._store.do(page, request.page_size, request.page_token, request.dataset)
        return contract.ListJobsResponse(jobs=jobs, next_page_token=token)

    async def DeleteJob(self, request: contract.DeleteJobRequest, call: Call) -> contract.DeleteJobResponse:
        tenant = self._store.tenant(call.tenant)
        existed = await self._store.do(tenant.jobs.catalogue.delete, request.job)
        self._models.forget(tenant, request.job)
        self._scheduler.look_again(request.job)
        return contract.DeleteJobResponse(existed=existed)

    def _stored(self, call: Call) -> StoredJobs:
        return self._store.tenant(call.tenant).jobs


def _describe(stored: StoredJobs, request: contract.DescribeJobRequest) -> contract.DescribeJobResponse:
    generation, skipped = read_token(request.page_token)
    job, record = stored.catalogue.find(request.job, generation)
    reply = contract.DescribeJobResponse(job=stored.describe(job, record))
    inputs = [span for frozen in record.job.inputs for span in spans(frozen)]
    lists = [(reply.job.column_names, record.job.shape.column_names), (reply.job.inputs, inputs)]
    fill_page(reply, lists, job.generation, skipped)
    return reply


def _replies(kind: type[Reply], clustering: Clustering, ids: Arrays) -> Iterator[Reply]:
    yield from messages.parts(clustering, kind, lambda reply: reply.part)
    yield from (kind(part=ResultPart(ids=part)) for part in id_messages(ids))
