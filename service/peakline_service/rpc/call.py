"""One call as its handler sees it: whose it is, and its messages, neither of which may keep the server waiting."""

import asyncio
import time
from collections.abc import Awaitable
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from peakline_client.errors import DeadlineExceeded, InvalidArgument
from peakline_service.ops.credentials import Credentials
from peakline_service.settings import Settings

Outcome = TypeVar("Outcome")


class Call:
    def __init__(
        self, context: grpc.aio.ServicerContext, kind: type[Message], settings: Settings, credentials: Credentials
    ) -> None:
        """Refuses a caller without a known token, before any message is read."""
        headers: Any = context.invocation_metadata()
        self._authorization = next((value for key, value in headers if key == "authorization"), "")
        self.tenant = credentials.tenant(self._authorization)
        self._context = context
        self._kind = kind
        self._settings = settings
        self._credentials = credentials
        self._upload_ends = time.monotonic() + settings.upload_seconds

    async def read(self) -> Any:
        """The next request, or None after the last."""
        left = self._upload_ends - time.monotonic()
        try:
            data = await self._within(min(left, self._settings.idle_seconds), self._context.read())
        except TimeoutError:
            raise (self._too_slow() if left < self._settings.idle_seconds else self._idle("sent")) from None
        if not isinstance(data, bytes):
            # A caller who has left looks at first like one who has finished. gRPC cancels this task a moment later.
            await asyncio.sleep(0.005)
            return None
        try:
            return self._kind.FromString(data)
        except DecodeError:
            raise InvalidArgument("MALFORMED_MESSAGE", f"The message is not a {self._kind.__name__}.") from None

    async def write(self, reply: Message) -> None:
        try:
            await self._within(self._settings.idle_seconds, self._context.write(reply.SerializeToString()))
        except TimeoutError:
            raise self._idle("read") from None

    async def _within(self, seconds: float, step: Awaitable[Outcome]) -> Outcome:
        async with asyncio.timeout(seconds):
            outcome = await step
        self._credentials.tenant(self._authorization)  # a stream does not outlive its token
        return outcome

    def _idle(self, verb: str) -> DeadlineExceeded:
        limit = self._settings.idle_seconds
        return DeadlineExceeded(
            "STREAM_IDLE",
            f"The caller {verb} nothing for {limit:g} seconds: pause less, or raise the server's --idle-seconds.",
        )

    def _too_slow(self) -> DeadlineExceeded:
        limit = self._settings.upload_seconds
        return DeadlineExceeded(
            "UPLOAD_TOO_SLOW",
            f"The upload took over {limit:g} seconds: send it faster, or raise the server's --upload-seconds.",
        )
