"""Keeps the models of recently used jobs in memory that the workers share."""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from peakline_client.errors import ResourceExhausted
from peakline_service.scheduling.loaded_model import LoadedModel
from peakline_service.storage.errors import Missing
from peakline_service.storage.tenants import Store, Tenant
from peakline_service.workers.admission import Admission

MOST_MODELS = 256  # each holds two file descriptors

Key = tuple[Tenant, str]


class Models:
    """The least recently used go when `--model-cache` is passed, but the last one stays whatever its size."""

    def __init__(self, store: Store, admission: Admission) -> None:
        self._store = store
        self._admission = admission
        self._limit = admission.settings.model_cache
        self._cached: OrderedDict[Key, LoadedModel] = OrderedDict()
        self._users: Counter[LoadedModel] = Counter()
        self._released = asyncio.Event()
        self._reading = asyncio.Lock()  # a model's size is known only once it is read, so they are read in turn
        self._assign_threads = ThreadPoolExecutor(admission.pool.threads, "assign")
        admission.metrics.model_cache.set_function(self._cached_bytes)

    @asynccontextmanager
    async def use(self, tenant: Tenant, id: str, generation: int | None = None) -> AsyncIterator[LoadedModel]:
        """The model of a job that has succeeded."""
        key = tenant, id
        if not (model := await self._find(key, generation)):
            async with self._reading:
                model = await self._find(key, generation) or await self._read(key, generation)
        self._users[model] += 1
        try:
            yield model
        finally:
            self._users -= Counter([model])
            self._released.set()
            self._evict()  # it may have gained an index

    async def forget_deleted(self) -> None:
        for key in list(self._cached):
            await self._check_live(key)

    def forget(self, tenant: Tenant, id: str) -> None:
        self._cached.pop((tenant, id), None)

    async def _find(self, key: Key, generation: int | None) -> LoadedModel | None:
        await self._check_live(key)
        model = self._cached.get(key)
        if not model or generation not in (None, model.results.job.generation):
            return None
        self._cached.move_to_end(key)
        return model

    async def _check_live(self, key: Key) -> None:
        """Any replica may have deleted the job, so the store is asked at every use."""
        if model := self._cached.get(key):
            try:
                await self._store.do(model.require_live)
            except Missing:
                self.forget(*key)

    async def _read(self, key: Key, generation: int | None) -> LoadedModel:
        tenant, id = key
        job, record = await self._store.do(tenant.jobs.catalogue.find, id, generation)
        outcome = await self._store.do(tenant.jobs.success, job)
        # A model that has left the cache keeps its memory while tasks wait with it.
        while sum(model.nbytes for model in self._users.keys() - self._cached.values()) > self._limit:
            self._released.clear()
            await self._released.wait()
        try:
            model = await self._store.do(LoadedModel, job, record, outcome, self._admission, self._assign_threads)
        except (MemoryError, OSError):
            raise ResourceExhausted("OUT_OF_MEMORY", "The server has too little memory for this job's model.") from None
        self._cached[key] = model
        self._evict()
        return model

    def _evict(self) -> None:
        while len(self._cached) > MOST_MODELS or (len(self._cached) > 1 and self._cached_bytes() > self._limit):
            self._cached.popitem(last=False)

    def _cached_bytes(self) -> int:
        return sum(model.nbytes for model in list(self._cached.values()))
