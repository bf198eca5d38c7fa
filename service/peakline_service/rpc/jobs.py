"""The calls of `JobService`."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress

import grpc
import numpy as np

from peakline_client.v1 import jobs_pb2 as contract
from peakline_client.v1.jobs_pb2 import ResultPart
from peakline_client.v1.jobs_pb2_grpc import JobServiceServicer
from peakline_client.v1.result_pb2 import PerCluster, PerRow
from peakline_client.v1.stored_pb2 import StoredJob, StoredShape
from peakline_client.wire.arrays import packed
from peakline_client.wire.ids import new_id
from peakline_engine import Clustering, Runner, check_rows, describe, parse_options, recut
from peakline_engine.rows.spool import Layout
from peakline_service.jobs.job import Jobs
from peakline_service.rpc import messages
from peakline_service.rpc.status import answered
from peakline_service.rpc.tenancy import tenant_of
from peakline_service.store.chunks import id_messages, require_same_columns
from peakline_service.store.datasets import spans
from peakline_service.store.jobs import StoredJobs, row_count
from peakline_service.store.leases import Lease
from peakline_service.store.models import Loaded, Models
from peakline_service.store.records import Arrays
from peakline_service.store.results import Results
from peakline_service.store.scheduler import Scheduler
from peakline_service.store.tenants import Store

Context = grpc.aio.ServicerContext

WATCH_SECONDS = 0.25
LIGHT_ROWS = 256
"""An assignment of no more rows does not wait behind index builds and recuts."""


class JobService(JobServiceServicer):
    def __init__(self, store: Store, jobs: Jobs, scheduler: Scheduler, models: Models) -> None:
        self.metrics = jobs.metrics
        self._store = store
        self._jobs = jobs
        self._scheduler = scheduler
        self._models = models

    @answered
    async def StartJob(self, request: contract.StartJobRequest, context: Context) -> contract.StartJobResponse:
        options = messages.read_options(request.options)
        request.request_id = request.request_id or new_id()

        def admit(plan: StoredJob, waiting: int) -> None:
            self._jobs.require_memory(parse_options(options), Layout(row_count(plan), plan.shape.column_count))
            self._jobs.require_place(waiting)

        await self._store.do(self._stored(context).start, request, admit)
        self._scheduler.look_again()
        return contract.StartJobResponse(job=request.request_id)

    @answered
    async def DescribeJob(self, request: contract.DescribeJobRequest, context: Context) -> contract.DescribeJobResponse:
        return contract.DescribeJobResponse(job=await self._store.do(_in_full, self._stored(context), request.job))

    @answered
    async def WatchJob(self, request: contract.WatchJobRequest, context: Context) -> None:
        stored = self._stored(context)
        job, record = await self._store.do(stored.catalogue.find, request.job)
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
                await context.write(contract.WatchJobResponse(job=(told := described)))
            if is_final:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), WATCH_SECONDS)

    @answered
    async def GetResult(self, request: contract.GetResultRequest, context: Context) -> None:
        stored = self._stored(context)

        def parts() -> Iterator[ResultPart]:
            job, _ = stored.catalogue.find(request.job)
            outcome = stored.success(job)
            results = Results(job, outcome.attempt)
            yield from _parts(results.clustering(), results.ids())
            for ids in id_messages({"id_numbers": np.array(outcome.cluster_ids)}):
                yield ResultPart(cluster_ids=ids)

        async for part in self._store.each(parts()):
            await context.write(contract.GetResultResponse(part=part))

    @answered
    async def Assign(self, request: contract.AssignRequest, context: Context) -> contract.AssignResponse:
        def assign(loaded: Loaded, runner: Runner) -> contract.AssignResponse:
            assigner = loaded.assigner
            if (rows := messages.read_table(request)) is None:
                return contract.AssignResponse()
            shape = StoredShape(column_count=rows.shape[1], column_names=request.column_names)
            require_same_columns(shape, "The input", loaded.record.job.shape, "the job")
            if request.first_row:
                check_rows(rows, loaded.model.method.metric, request.first_row)
            found = assigner.assign(rows, runner)
            return packed(contract.AssignResponse, found._asdict() | {"cluster_ids": loaded.cluster_ids[found.labels]})

        light = len(request.rows) + sum(request.array.shape[:1]) <= LIGHT_ROWS
        return await self._models.use(tenant_of(context, self._store), request.job, assign, light=light)

    @answered
    async def Recut(self, request: contract.RecutRequest, context: Context) -> None:
        options = messages.read_options(request.options)

        def cut(loaded: Loaded, runner: Runner) -> Iterator[ResultPart]:
            return _parts(describe(recut(loaded.model, options, runner), runner), loaded.results.ids())

        parts = await self._models.use(tenant_of(context, self._store), request.job, cut)
        async for part in self._store.each(parts):
            await context.write(contract.RecutResponse(part=part))

    @answered
    async def CancelJob(self, request: contract.CancelJobRequest, context: Context) -> contract.CancelJobResponse:
        stored = self._stored(context)
        job, record = await self._store.do(stored.catalogue.find, request.job)
        await self._store.do(stored.cancel, job)
        self._scheduler.look_again(job.id)
        return contract.CancelJobResponse(job=await self._store.do(stored.describe, job, record))

    @answered
    async def ListJobs(self, request: contract.ListJobsRequest, context: Context) -> contract.ListJobsResponse:
        page = self._stored(context).page
        jobs, token = await self._store.do(page, request.page_size, request.page_token, request.dataset)
        return contract.ListJobsResponse(jobs=jobs, next_page_token=token)

    @answered
    async def DeleteJob(self, request: contract.DeleteJobRequest, context: Context) -> contract.DeleteJobResponse:
        tenant = tenant_of(context, self._store)
        existed = await self._store.do(tenant.jobs.catalogue.delete, request.job)
        self._models.forget(tenant, request.job)
        self._scheduler.look_again(request.job)
        return contract.DeleteJobResponse(existed=existed)

    def _stored(self, context: Context) -> StoredJobs:
        return tenant_of(context, self._store).jobs


def _in_full(stored: StoredJobs, id: str) -> contract.Job:
    job, record = stored.catalogue.find(id)
    described = stored.describe(job, record)
    described.inputs.extend(span for frozen in record.job.inputs for span in spans(frozen))
    described.column_names.extend(record.job.shape.column_names)
    return described


def _parts(clustering: Clustering, ids: Arrays) -> Iterator[ResultPart]:
    yield ResultPart(summary=messages.summary(clustering))
    yield from (ResultPart(per_cluster=part) for part in messages.parts(PerCluster, clustering))
    yield from (ResultPart(per_row=part) for part in messages.parts(PerRow, clustering))
    yield from (ResultPart(ids=part) for part in id_messages(ids))
