"""One call as its handler sees it: whose it is, and its messages, neither of which may keep the server waiting."""

import asyncio
from collections.abc import Awaitable
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from peakline_client.errors import DeadlineExceeded, InvalidArgument
from peakline_service.credentials import Credentials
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
        self._started = asyncio.get_running_loop().time()

    async def read(self) -> Any:
        """The next request, or None after the last."""
        if asyncio.get_running_loop().time() - self._started > (limit := self._settings.upload_seconds):
            raise DeadlineExceeded(
                "UPLOAD_TOO_SLOW",
                f"The upload took over {limit:g} seconds: send it faster, or raise the server's --upload-seconds.",
            )
        data = await self._unless_idle(self._context.read(), "sent")
        if not isinstance(data, bytes):
            # A caller who has left looks at first like one who has finished. gRPC cancels this task a moment later.
            await asyncio.sleep(0.005)
            return None
        try:
            return self._kind.FromString(data)
        except DecodeError:
            raise InvalidArgument("MALFORMED_MESSAGE", f"The message is not a {self._kind.__name__}.") from None

    async def write(self, reply: Message) -> None:
        await self._unless_idle(self._context.write(reply.SerializeToString()), "read")

    async def _unless_idle(self, step: Awaitable[Outcome], verb: str) -> Outcome:
        try:
            async with asyncio.timeout(limit := self._settings.idle_seconds):
                outcome = await step
        except TimeoutError:
            raise DeadlineExceeded(
                "STREAM_IDLE",
                f"The caller {verb} nothing for {limit:g} seconds: pause less, or raise the server's --idle-seconds.",
            ) from None
        self._credentials.tenant(self._authorization)  # a stream does not outlive its token
        return outcome
