"""The two clients: the same calls over two transports."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from peakline_client.calls import Calls
from peakline_client.transports import AsyncTransport, Transport

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

DEFAULT_ADDRESS = "127.0.0.1:50051"


class AsyncClient(Calls):
    """A connection to the server at `host:port`, for asyncio. `points` may also be an async iterable."""

    def __init__(self, address: str = DEFAULT_ADDRESS) -> None:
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

    def __init__(self, address: str = DEFAULT_ADDRESS) -> None:
        self._transport = Transport(address)

    cluster = _blocking(Calls.cluster)
    close = _blocking(Calls.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
