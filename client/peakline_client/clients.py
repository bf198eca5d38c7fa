"""The two clients: the same calls over two transports."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from peakline_client.calls import Calls
from peakline_client.channels import Pem, headers_for, open_channel
from peakline_client.dataset_calls import DatasetCalls
from peakline_client.job_calls import JobCalls
from peakline_client.transports import AsyncTransport, Connected, Transport

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

DEFAULT_ADDRESS = "127.0.0.1:50051"
RETRY_SECONDS = 60.0
"""How long calls try again, without any success, before they fail."""


class _Connection(Connected):
    _transport_kind = Transport

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        token: str | None = None,
        ca: Pem | None = None,
        cert: Pem | None = None,
        key: Pem | None = None,
        tls: bool | None = None,
        server_name: str | None = None,
        retry_seconds: float = RETRY_SECONDS,
    ) -> None:
        """Calls take turns among all the addresses of a name.

        Args:
            token: The bearer token that names your tenant.
            ca: The authority that signed the server's certificate. By default, the public ones.
            cert: Your own certificate, for mutual TLS.
            key: Its private key. All three are paths of PEM files, or their contents as bytes.
            tls: By default TLS is on with any of those three, or with a token for an address other than loopback.
            server_name: The name that the server's certificate must have, if not the host in `address`.
            retry_seconds: How long calls try again, without any success, before they fail.
        """
        headers = headers_for(token)
        channel = open_channel(
            address, has_token=bool(headers), ca=ca, cert=cert, key=key, tls=tls, server_name=server_name
        )
        self.retry_seconds = retry_seconds
        self._transport = self._transport_kind(channel, headers)


class AsyncClient(_Connection, Calls, DatasetCalls, JobCalls):
    """A connection to the server at `host:port`, for asyncio. `points` may also be an async iterable."""

    _transport_kind = AsyncTransport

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


class Client(_Connection):
    """A connection to the server at `host:port`. Threads may share it, and it works inside a running event loop."""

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
