"""Keeps the models of recently used jobs in memory, with their search indexes, and runs the work on them."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from peakline_client.errors import NotFound, ResourceExhausted
from peakline_client.v1.stored_pb2 import StoredEntry, StoredOutcome
from peakline_engine import Assigner, Model, Runner
from peakline_service.store.catalogue import Entry, expiry
from peakline_service.store.jobs import lasting_ids
from peakline_service.store.results import Results
from peakline_service.store.tenants import Store, Tenant

Outcome = TypeVar("Outcome")


@dataclass
class Loaded:
    """A job that has succeeded."""

    results: Results
    outcome: StoredOutcome
    model: Model
    record: StoredEntry
    threads: int

    @cached_property
    def assigner(self) -> Assigner:
        return Assigner(self.model, Runner(self.threads))

    @cached_property
    def cluster_ids(self) -> np.ndarray:
        return lasting_ids(self.outcome)

    @cached_property
    def nbytes(self) -> int:
        """With its index, built or not."""
        rows, columns = self.model.points.input.shape
        index = rows * (64 + min(18 * columns, 800))  # a tree holds the points, and other indexes a short sketch
        return index + sum(array.nbytes for array in self.model.to_arrays().values())

    @property
    def has_index(self) -> bool:
        return "assigner" in vars(self)

    def require_live(self) -> None:
        """Any replica may have deleted the job, so the store is asked at every use."""
        if time.time() >= expiry(self.record) or self.results.job.is_dead():
            raise self.results.job.missing()


class Models:
    """The least recently used go when `limit` bytes are passed, but the last one stays whatever its size."""

    def __init__(self, store: Store, limit: int, threads: int) -> None:
        self._store = store
        self._limit = limit
        self._threads = threads
        self._loaded: OrderedDict[tuple[Tenant, str], Loaded] = OrderedDict()
        self._heavy_lane = asyncio.Lock()  # heavy work takes turns, which bounds its memory
        self._heavy_thread = ThreadPoolExecutor(1, "models")

    @property
    def nbytes(self) -> int:
        return sum(loaded.nbytes for loaded in list(self._loaded.values()))

    async def use(
        self,
        tenant: Tenant,
        id: str,
        work: Callable[[Loaded, Runner], Outcome],
        *,
        light: bool = False,
        generation: int | None = None,
    ) -> Outcome:
        """Run `work` on a thread. Work that is `light` once the index is built does not wait behind the rest."""
        key = tenant, id
        if (
            light
            and (loaded := self._loaded.get(key))
            and loaded.has_index
            and generation in (None, loaded.results.job.generation)
        ):
            self._loaded.move_to_end(key)
            with suppress(NotFound):  # the id may have a newer job
                return await self._store.do(_if_live, loaded, work)

        async with self._heavy_lane:
            loaded = await self._load(tenant, id, generation)
            stopped = False
            runner = Runner(self._threads, cancelled=lambda: stopped)
            try:
                return await self._heavy(lambda: work(loaded, runner))
            finally:
                stopped = True

    async def forget_deleted(self) -> None:
        for key in list(self._loaded):
            await self._cached(key)

    def forget(self, tenant: Tenant, id: str) -> None:
        self._loaded.pop((tenant, id), None)

    async def _cached(self, key: tuple[Tenant, str]) -> Loaded | None:
        if loaded := self._loaded.get(key):
            try:
                await self._store.do(loaded.require_live)
            except NotFound:
                self.forget(*key)
        return self._loaded.get(key)

    async def _load(self, tenant: Tenant, id: str, generation: int | None) -> Loaded:
        key = tenant, id
        if (loaded := await self._cached(key)) is None or generation not in (None, loaded.results.job.generation):
            job, record = await self._store.do(tenant.jobs.catalogue.find, id, generation)
            loaded = self._loaded[key] = await self._heavy(lambda: self._read(tenant, job, record))
        self._loaded.move_to_end(key)
        while len(self._loaded) > 1 and self.nbytes > self._limit:
            self._loaded.popitem(last=False)
        return loaded

    def _read(self, tenant: Tenant, job: Entry, record: StoredEntry) -> Loaded:
        outcome = tenant.jobs.success(job)
        results = Results(job, outcome.attempt)
        return Loaded(results, outcome, results.model(), record, self._threads)

    async def _heavy(self, work: Callable[[], Outcome]) -> Outcome:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._heavy_thread, work)
        except MemoryError:
            raise ResourceExhausted("OUT_OF_MEMORY", "The server has too little memory for this job's model.") from None


def _if_live(loaded: Loaded, work: Callable[[Loaded, Runner], Outcome]) -> Outcome:
    loaded.require_live()
    return work(loaded, Runner(1))
