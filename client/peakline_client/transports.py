"""Two ways to wait for gRPC behind one asynchronous interface: by blocking, which never suspends, and on asyncio.

Both use gRPC's threaded channel. When a refusal or a deadline cuts a write short, grpc.aio replaces the call's status
with "Internal error from Core", so its callers would often not learn why an upload failed.
"""

import asyncio
import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import Message

from peakline_client.errors import Cancelled, from_rpc_error
from peakline_client.v1.clustering_pb2_grpc import ClusteringServiceStub
from peakline_client.v1.datasets_pb2_grpc import DatasetServiceStub
from peakline_client.v1.jobs_pb2_grpc import JobServiceStub


class Stream:
    """A streamed call. gRPC pulls requests on its own thread; handing them over keeps the producer off it."""

    def __init__(self, method: Any, seconds: float | None, only_request: Message | None) -> None:
        self._outbox: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._room = threading.Semaphore(2)
        self._call = method(self._requests() if only_request is None else only_request, timeout=seconds)
        self._call.add_done_callback(self._wake_both_sides)

    async def send(self, request: Message) -> bool:
        """False if the call has ended; `receive` then raises the cause."""
        if self._call.done():
            return False
        await self._wait(self._room.acquire)
        self._outbox.put(request)
        return True

    async def receive(self) -> Any:
        """The next reply, or None after the last."""
        with _typed_errors():
            return await self._wait(lambda: next(self._call, None))

    async def finish(self) -> None:
        """Say that no more requests come, and wait for the call to end."""
        self._outbox.put(None)
        await self.receive()

    def close(self) -> None:
        """Cancel the call unless it has ended."""
        self._call.cancel()

    async def _wait(self, step: Callable[[], Any]) -> Any:
        return step()

    def _requests(self) -> Iterator[Message]:
        while (request := self._outbox.get()) is not None:
            self._room.release()
            yield request

    def _wake_both_sides(self, _call: object) -> None:
        self._outbox.put(None)
        self._room.release()


class Transport:
    """A connection. Calls are named as in the contract, and fail with `PeaklineError`."""

    _stream = Stream

    def __init__(self, channel: grpc.Channel, headers: tuple[tuple[str, str], ...]) -> None:
        self.closed = False
        self._channel = channel
        self._headers = headers
        stubs = (stub(self._channel) for stub in (ClusteringServiceStub, DatasetServiceStub, JobServiceStub))
        self._methods = {name: method for stub in stubs for name, method in vars(stub).items()}

    async def call(self, name: str, request: Message, seconds: float | None) -> Any:
        with _typed_errors():
            return await self._unary(self._method(name), request, seconds)

    def open(self, name: str, seconds: float | None, only_request: Message | None = None) -> Stream:
        return self._stream(partial(self._method(name), metadata=self._headers), seconds, only_request)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251 (this transport blocks)

    def close(self) -> None:
        self.closed = True
        self._channel.close()

    def _method(self, name: str) -> Any:
        if self.closed:
            raise Cancelled("CANCELLED", "The client is closed.")
        return self._methods[name]

    async def _unary(self, method: Any, request: Message, seconds: float | None) -> Any:
        return method(request, timeout=seconds, metadata=self._headers)


class AsyncStream(Stream):
    def __init__(self, method: Any, seconds: float | None, only_request: Message | None) -> None:
        super().__init__(method, seconds, only_request)
        self._waiter = ThreadPoolExecutor(1)  # long jobs would use up the event loop's shared threads

    def close(self) -> None:
        super().close()
        self._waiter.shutdown(wait=False)

    async def _wait(self, step: Callable[[], Any]) -> Any:
        return await asyncio.get_running_loop().run_in_executor(self._waiter, step)


class AsyncTransport(Transport):
    _stream = AsyncStream

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def _unary(self, method: Any, request: Message, seconds: float | None) -> Any:
        ended: Future[object] = Future()
        ended.set_running_or_notify_cancel()  # only the call may end it
        call = method.future(request, timeout=seconds, metadata=self._headers)
        call.add_done_callback(ended.set_result)
        try:
            await asyncio.wrap_future(ended)
            return call.result()
        finally:
            call.cancel()


class Connected:
    """What the logic of calls needs from either client."""

    _transport: Transport
    retry_seconds: float


@contextmanager
def _typed_errors() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as failure:
        raise from_rpc_error(failure) from None
