"""The store as a whole: a prefix for each tenant, and the threads that wait for it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from peakline_service.storage.catalogue import decoded, encoded
from peakline_service.storage.datasets import Datasets
from peakline_service.storage.jobs import StoredJobs
from peakline_service.storage.objects import open_objects
from peakline_service.storage.records import LISTED_NAME, Records

Outcome = TypeVar("Outcome")

THREADS = 32


class Tenant:
    def __init__(self, name: str, records: Records) -> None:
        self.name = name
        self.datasets = Datasets(records)
        self.jobs = StoredJobs(records, self.datasets)


class Store:
    def __init__(self, location: str) -> None:
        self._objects = open_objects(location)
        self._tenants: dict[str, Tenant] = {}
        self._threads = ThreadPoolExecutor(THREADS, "store")  # its own, so that a hung store stalls no one-shot call

    def tenant(self, name: str) -> Tenant:
        if name not in self._tenants:
            prefix = "tenants/" + encoded(name, "A tenant's name") + "/"
            self._tenants.setdefault(name, Tenant(name, Records(self._objects, prefix)))
        return self._tenants[name]

    def tenants(self) -> list[Tenant]:
        """All that have stored anything."""
        return [self.tenant(decoded(name)) for name in self._objects.folders("tenants") if LISTED_NAME.fullmatch(name)]

    async def do(self, work: Callable[..., Outcome], *arguments: Any) -> Outcome:
        """Run blocking work. If this is cancelled, work that has begun still runs to its end."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    async def each(self, items: Iterator[Outcome]) -> AsyncIterator[Outcome]:
        """The items of a blocking iterator, which makes each while the last is being used."""
        coming = asyncio.ensure_future(self.do(next, items, None))
        try:
            while (item := await coming) is not None:
                coming = asyncio.ensure_future(self.do(next, items, None))
                yield item
        finally:
            coming.cancel()
