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
from peakline_engine import Clustering, parse_options
from peakline_service.rpc import messages
from peakline_service.rpc.call import Call
from peakline_service.rpc.pages import fill_page, read_token
from peakline_service.scheduling.models import Models
from peakline_service.scheduling.scheduler import JobScheduler
from peakline_service.storage.chunks import conformed, id_messages, require_same_columns
from peakline_service.storage.column_order import for_caller, for_engine
from peakline_service.storage.datasets import rows_by_producer
from peakline_service.storage.jobs import StoredJobs, row_count
from peakline_service.storage.leases import Lease
from peakline_service.storage.records import Arrays
from peakline_service.storage.results import Results
from peakline_service.storage.tenants import Store
from peakline_service.workers.admission import Admission
from peakline_service.workers.pool import Queue
from peakline_service.workers.spool import RowShape

WATCH_SECONDS = 0.25
Reply = TypeVar("Reply", contract.GetResultResponse, contract.RecutResponse)


class JobService:
    def __init__(self, store: Store, admission: Admission, scheduler: JobScheduler, models: Models) -> None:
        self._store = store
        self._admission = admission
        self._scheduler = scheduler
        self._models = models

    async def StartJob(self, request: contract.StartJobRequest, call: Call) -> contract.StartJobResponse:
        options = messages.read_options(request.options)
        request.request_id = request.request_id or new_id()

        def admit(plan: StoredJob, waiting: int) -> None:
            shape = RowShape(row_count(plan), plan.shape.column_count)
            self._admission.require_room(parse_options(options), shape)
            queue = Queue.for_job(shape)
            self._admission.limits.require_place(waiting - sum(job.queue is not queue for job in known), queue)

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
            if self._admission.draining:
                raise Unavailable("SERVER_STOPPING", "This replica is stopping, but the job goes on: watch it again.")
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), WATCH_SECONDS)

    async def GetResult(self, request: contract.GetResultRequest, call: Call) -> None:
        stored = self._stored(call)

        def replies() -> Iterator[contract.GetResultResponse]:
            job, _ = stored.catalogue.find(request.job, messages.given(request, "generation"))
            outcome = stored.success(job)
            results = Results(job, outcome.attempt)
            clustering = results.clustering()
            yield from _replies(contract.GetResultResponse, clustering, results.ids())
            for ids in id_messages({"id_numbers": np.array(outcome.cluster_ids, np.int64)}):
                yield contract.GetResultResponse(part=ResultPart(cluster_ids=ids))
            if clustering.changes is not None:
                for changes in messages.change_messages(clustering.changes):
                    yield contract.GetResultResponse(part=ResultPart(changes=changes))

        async for reply in self._store.each(replies()):
            await call.write(reply)

    async def Assign(self, request: contract.AssignRequest, call: Call) -> contract.AssignResponse:
        tenant = self._store.tenant(call.tenant)
        async with self._models.use(tenant, request.job, messages.given(request, "generation")) as model:
            plan, level = model.record.job, model.other_level(messages.given(request, "level"))
            reply = contract.AssignResponse(generation=model.results.job.generation, own_level=level is None)
            if not (table := await messages.read_table(request)):
                return reply
            rows, schema = table = conformed(table, request.column_names, plan.shape)
            shape = StoredShape(
                column_count=rows.shape[1], column_names=schema.names, column_kinds=schema.kinds.tobytes()
            )
            require_same_columns(shape, "The input", plan.shape, "the job")
            found = await model.assign(for_engine(plan, table), level, request.first_row)
        ids = {"cluster_ids": model.cluster_ids[found.labels]} if reply.own_level else {}
        return packed(reply, found._asdict() | ids)

    async def Recut(self, request: contract.RecutRequest, call: Call) -> None:
        options = messages.read_options(request.options)
        async with self._models.use(self._store.tenant(call.tenant), request.job) as model:
            clustering = for_caller(model.record.job, await model.recut(options))
            ids = await self._store.do(model.results.ids)
        del model  # a caller who reads slowly must not keep it in memory
        async for reply in self._store.each(_replies(contract.RecutResponse, clustering, ids)):
            await call.write(reply)

    async def CancelJob(self, request: contract.CancelJobRequest, call: Call) -> contract.CancelJobResponse:
        stored = self._stored(call)
        job, record = await self._store.do(stored.catalogue.find, request.job, messages.given(request, "generation"))
        await self._store.do(stored.cancel, job)
        self._scheduler.look_again(job.id)
        return contract.CancelJobResponse(job=await self._store.do(stored.describe, job, record))

    async def ListJobs(self, request: contract.ListJobsRequest, call: Call) -> contract.ListJobsResponse:
        page = self._stored(call).page
        jobs, token = await self._store.do(page, request.page_size, request.page_token, request.dataset)
        return contract.ListJobsResponse(jobs=jobs, next_page_token=token)

    async def DeleteJob(self, request: contract.DeleteJobRequest, call: Call) -> contract.DeleteJobResponse:
        tenant, generation = self._store.tenant(call.tenant), messages.given(request, "generation")
        deletion = await self._store.do(tenant.jobs.catalogue.delete, request.job, generation)
        if deletion.spared_generation is None:
            self._models.forget(tenant, request.job)
            self._scheduler.look_again(request.job)
        return contract.DeleteJobResponse(**deletion._asdict())

    def _stored(self, call: Call) -> StoredJobs:
        return self._store.tenant(call.tenant).jobs


def _describe(stored: StoredJobs, request: contract.DescribeJobRequest) -> contract.DescribeJobResponse:
    generation, skipped = read_token(request.page_token)
    job, record = stored.catalogue.find(request.job, generation)
    reply = contract.DescribeJobResponse(job=stored.describe(job, record))
    inputs = [span for frozen in record.job.inputs for span in rows_by_producer(frozen)]
    lists = [(reply.job.column_names, record.job.shape.column_names), (reply.job.inputs, inputs)]
    fill_page(reply, lists, job.generation, skipped)
    return reply


def _replies(kind: type[Reply], clustering: Clustering, ids: Arrays) -> Iterator[Reply]:
    yield from messages.streamed_replies(clustering, kind, lambda reply: reply.part)
    yield from (kind(part=ResultPart(ids=part)) for part in id_messages(ids))
