"""One attempt at a stored job: load its rows, run it as any job is run, and store what came of it."""

import asyncio
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace

from peakline_client.errors import FailedPrecondition
from peakline_client.v1.jobs_pb2 import JOB_STATE_SUCCEEDED
from peakline_client.v1.stored_pb2 import StoredInput, StoredJob, StoredOutcome
from peakline_client.wire.fields import to_dict
from peakline_engine import InvalidInput
from peakline_service.scheduling.models import Models
from peakline_service.storage.chunks import joined_ids
from peakline_service.storage.column_order import for_caller, for_engine
from peakline_service.storage.datasets import rows_by_producer
from peakline_service.storage.errors import Missing
from peakline_service.storage.jobs import first_ids, lasting_ids, row_count
from peakline_service.storage.records import Arrays
from peakline_service.storage.results import Results
from peakline_service.storage.tenants import Store, Tenant
from peakline_service.workers.admission import Admission, OnProgress
from peakline_service.workers.job import Job
from peakline_service.workers.tasks import Previous


class Attempts:
    def __init__(self, store: Store, admission: Admission, models: Models) -> None:
        self._store = store
        self._admission = admission
        self._models = models

    async def run(self, tenant: Tenant, plan: StoredJob, results: Results, report: OnProgress) -> StoredOutcome:
        """The outcome to propose, once everything that it names is durable."""
        total = row_count(plan)
        with closing(Job(self._admission, to_dict(plan.options), total)) as job:
            ids: list[Arrays] = []
            for frozen in plan.inputs:
                await self._load(tenant, plan, frozen, job, ids, lambda: report("load", job.rows / total))
            rows = job.contents()
            previous, earlier = await self._previous(tenant, plan)
            # Copying the rows mostly waits for the store, so it goes on beside the clustering.
            copying = asyncio.ensure_future(self._store.do(lambda: results.save_input(rows.view(), joined_ids(ids))))
            try:
                clustering, model = await job.run(report, keep_model=True, previous=previous)
                assert model is not None
                report("save", 0.0)
                if earlier and model.succession:
                    outcome = await self._store.do(tenant.jobs.carry_ids, earlier, model.succession)
                    changes = model.succession.changes(lasting_ids(earlier), lasting_ids(outcome))
                    clustering = replace(clustering, changes=changes)
                else:
                    outcome = first_ids(len(clustering.sizes))
                await self._store.do(results.save, for_caller(plan, clustering), model)
            except BaseException:
                with suppress(Exception):  # so that nothing is written after the attempt is cleared away
                    await copying
                raise
            await copying
        outcome.state, outcome.attempt = JOB_STATE_SUCCEEDED, results.attempt
        return outcome

    async def _load(
        self,
        tenant: Tenant,
        plan: StoredJob,
        frozen: StoredInput,
        job: Job,
        ids: list[Arrays],
        on_chunk: Callable[[], None],
    ) -> None:
        first_row, names = job.rows, list(plan.shape.column_names)
        try:
            async for chunk in self._store.each(tenant.datasets.chunks(frozen)):
                await job.add(for_engine(plan, chunk.table(names)), chunk.weights)
                ids.append({name: array.copy() for name, array in chunk.ids.items()})  # a view would hold the rows
                on_chunk()
        except Missing:
            raise FailedPrecondition(
                "DATASET_DELETED", f"The dataset {frozen.dataset.id!r} was deleted before the job had read it."
            ) from None
        except InvalidInput as error:
            for span in rows_by_producer(frozen):
                if job.rows < first_row + span.row_count:
                    place = f"Producer {span.producer!r} of dataset {span.dataset!r} starts at row {first_row}"
                    raise InvalidInput(error.reason, f"{error}. {place}.") from None
                first_row += span.row_count
            raise

    async def _previous(self, tenant: Tenant, plan: StoredJob) -> tuple[Previous | None, StoredOutcome | None]:
        """The cache's model is not kept in use, or a long fit could hold up the reading of other models."""
        if not plan.HasField("previous"):
            return None, None
        job = plan.previous
        try:
            async with self._models.use(tenant, job.id, job.generation) as model:
                return model.as_previous, model.outcome
        except Missing:
            raise FailedPrecondition(
                "PREVIOUS_JOB_DELETED", f"The previous job {job.id!r} was deleted before this one had read it."
            ) from None
