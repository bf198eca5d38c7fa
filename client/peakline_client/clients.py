"""The two clients: the same calls over two transports."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from peakline_client.calls import Calls
from peakline_client.dataset_calls import DatasetCalls
from peakline_client.job_calls import JobCalls
from peakline_client.transports import AsyncTransport, Transport

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

DEFAULT_ADDRESS = "127.0.0.1:50051"
RETRY_SECONDS = 60.0
"""How long calls on stored datasets and jobs try again, without any success, before they fail."""


class AsyncClient(Calls, DatasetCalls, JobCalls):
    """A connection to the server at `host:port`, for asyncio. `points` may also be an async iterable."""

    def __init__(self, address: str = DEFAULT_ADDRESS, *, retry_seconds: float = RETRY_SECONDS) -> None:
        self.retry_seconds = retry_seconds
        self._transport = AsyncTransport(address)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


def _blocking(
    call: Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Outcome]],
) -> Callable[Concatenate["Client", Arguments], Outcome]:
    """Over the blocking transport a call never suspends, so it runs to its end in one step, with no event loop."""

    @wraps(call)
    def run(self: "Client", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
        coroutine = call(self, *args, **kwargs)
        try:
            coroutine.send(None)
        except StopIteration as finished:
            return finished.value
        coroutine.close()
        raise TypeError("Client cannot wait for an async iterable: use AsyncClient.")

    return run


class Client:
    """A connection to the server at `host:port`. Threads may share it, and it works inside a running event loop."""

    def __init__(self, address: str = DEFAULT_ADDRESS, *, retry_seconds: float = RETRY_SECONDS) -> None:
        self.retry_seconds = retry_seconds
        self._transport = Transport(address)

    cluster = _blocking(Calls.cluster)
    create_dataset = _blocking(DatasetCalls.create_dataset)
    append = _blocking(DatasetCalls.append)
    offset = _blocking(DatasetCalls.offset)
    describe_dataset = _blocking(DatasetCalls.describe_dataset)
    list_datasets = _blocking(DatasetCalls.list_datasets)
    delete_dataset = _blocking(DatasetCalls.delete_dataset)
    start_job = _blocking(JobCalls.start_job)
    describe_job = _blocking(JobCalls.describe_job)
    watch = _blocking(JobCalls.watch)
    result = _blocking(JobCalls.result)
    assign = _blocking(JobCalls.assign)
    recut = _blocking(JobCalls.recut)
    cancel_job = _blocking(JobCalls.cancel_job)
    list_jobs = _blocking(JobCalls.list_jobs)
    delete_job = _blocking(JobCalls.delete_job)
    close = _blocking(Calls.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
