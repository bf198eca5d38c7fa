"""Two ways to move messages behind one asynchronous interface: asyncio's, and one that blocks and never suspends."""

import asyncio
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Protocol

import grpc
from google.protobuf.message import Message

from peakline_client.errors import from_rpc_error
from peakline_client.v1.clustering_pb2_grpc import ClusteringServiceStub


class Stream(Protocol):
    """A two-way call."""

    async def send(self, request: Message) -> bool:
        """False if the call has ended; `receive` then raises the cause."""

    async def receive(self) -> Any:
        """The next reply, or None after the last."""

    def close(self) -> None:
        """Cancel the call unless it has ended."""


class Transport(Protocol):
    """A connection. Calls are named as in the contract, and fail with `PeaklineError`."""

    async def call(self, name: str, request: Message, seconds: float | None) -> Any: ...

    def open(self, name: str, seconds: float | None) -> Stream: ...

    async def close(self) -> None: ...


def _channel_options(address: str) -> list[tuple[str, int]]:
    # gRPC would send even loopback calls to the proxy named in http_proxy.
    return [("grpc.enable_http_proxy", int(not address.startswith(("127.", "localhost:", "[::1]"))))]


@contextmanager
def _typed_errors() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as failure:
        raise from_rpc_error(failure) from None


class AsyncTransport:
    def __init__(self, address: str) -> None:
        self._address = address

    @cached_property
    def _channel(self) -> grpc.aio.Channel:
        """Made on first use, since it binds to the running event loop."""
        return grpc.aio.insecure_channel(self._address, _channel_options(self._address))

    @cached_property
    def _stub(self) -> ClusteringServiceStub:
        return ClusteringServiceStub(self._channel)

    async def call(self, name: str, request: Message, seconds: float | None) -> Any:
        with _typed_errors():
            return await getattr(self._stub, name)(request, timeout=seconds)

    def open(self, name: str, seconds: float | None) -> Stream:
        return _AsyncStream(getattr(self._stub, name)(timeout=seconds))

    async def close(self) -> None:
        await self._channel.close()


class _AsyncStream:
    def __init__(self, call: grpc.aio.StreamStreamCall) -> None:
        self._call = call

    async def send(self, request: Message) -> bool:
        if self._call.done():
            return False
        try:
            await self._call.write(request)
        except grpc.RpcError:
            await self._real_status()
            return False
        return True

    async def _real_status(self) -> None:
        """When a refusal cuts a write short, grpc.aio first reports an error of its own, then the server's."""
        for _ in range(500):
            if await self._call.details() != "Internal error from Core":
                return
            await asyncio.sleep(0.002)

    async def receive(self) -> Any:
        with _typed_errors():
            return await self._call.read() or None

    def close(self) -> None:
        self._call.cancel()


class BlockingTransport:
    def __init__(self, address: str) -> None:
        self._channel = grpc.insecure_channel(address, _channel_options(address))
        self._stub = ClusteringServiceStub(self._channel)

    async def call(self, name: str, request: Message, seconds: float | None) -> Any:
        with _typed_errors():
            return getattr(self._stub, name)(request, timeout=seconds)

    def open(self, name: str, seconds: float | None) -> Stream:
        return _BlockingStream(getattr(self._stub, name), seconds)

    async def close(self) -> None:
        self._channel.close()


class _BlockingStream:
    """gRPC pulls requests on a thread of its own. Handing them over keeps the caller's producer on its own thread."""

    def __init__(self, method: Any, seconds: float | None) -> None:
        self._outbox: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._room = threading.Semaphore(2)
        self._call = method(self._requests(), timeout=seconds)
        self._call.add_done_callback(self._wake_both_sides)

    async def send(self, request: Message) -> bool:
        if self._call.done():
            return False
        self._room.acquire()
        self._outbox.put(request)
        return True

    async def receive(self) -> Any:
        with _typed_errors():
            return next(self._call, None)

    def close(self) -> None:
        self._call.cancel()

    def _requests(self) -> Iterator[Message]:
        while (request := self._outbox.get()) is not None:
            self._room.release()
            yield request

    def _wake_both_sides(self, _call: object) -> None:
        self._outbox.put(None)
        self._room.release()
