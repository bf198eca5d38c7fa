"""The one rule for trying again."""

import random
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import closing
from typing import Any, TypeVar

from google.protobuf.message import Message

from peakline_client.errors import Cancelled, PeaklineError, Unavailable
from peakline_client.transports import Connected

Outcome = TypeVar("Outcome")

FIRST_PAUSE, LONGEST_PAUSE = 0.05, 2.0
UNANSWERED_REQUESTS = 4
NO_GENERATION = 2**64 - 1


class Retrying:
    """The requests of one of the caller's calls, all of which must be harmless to repeat.

    A request is sent again, after a growing pause and any delay that the server asks for, while the server is
    unavailable or busy. The last error is raised after the client's `retry_seconds` without success, when `timeout`
    leaves no time for more, or when its reason has come as often as `most_tries` allows.
    """

    def __init__(self, client: Connected, timeout: float | None, most_tries: Mapping[str, int] | None = None) -> None:
        self._tries_left = Counter(most_tries)
        self._transport = client._transport
        self._patience = client.retry_seconds
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self.note_success()

    async def call(self, name: str, request: Message) -> Any:
        return await self.run(lambda: self._transport.call(name, request, self.remaining()))

    async def replies(self, name: str, request: Message, *, on_reply: Callable[[Any], object] | None = None) -> list:
        """All replies of the first stream that reaches its end. `on_reply` takes each at once instead."""

        async def gather() -> list:
            replies: list = []
            with closing(self._transport.open(name, self.remaining(), request)) as stream:
                while (reply := await stream.receive()) is not None:
                    (on_reply or replies.append)(reply)
            return replies

        return await self.run(gather)

    async def pipe(self, name: str, requests: AsyncIterator[Message], on_reply: Callable[[Any], object]) -> None:
        """Send requests that each get one reply, a few ahead. After a failure, the unanswered ones go again."""
        unanswered: deque[Message] = deque()

        async def send() -> None:
            with closing(self._transport.open(name, self.remaining())) as stream:
                for repeated in unanswered:
                    await stream.send(repeated)
                while True:
                    if len(unanswered) < UNANSWERED_REQUESTS and (request := await anext(requests, None)) is not None:
                        unanswered.append(request)
                        await stream.send(request)
                    elif unanswered:
                        on_reply(await stream.receive())
                        unanswered.popleft()
                        self.note_success()
                    else:
                        return await stream.finish()

        await self.run(send)

    async def pages(self, name: str, request: Any) -> AsyncIterator[Any]:
        while True:
            yield (page := await self.call(name, request))
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    async def delete(self, name: str, request: Any) -> bool:
        """Delete only the generation that the id names now, so that a repeat spares a later use of the id."""
        request.generation = NO_GENERATION  # unlike a description, this finds that of a damaged entry too
        reply = await self.call(name, request)
        if reply.HasField("spared_generation"):  # a 0.1 server has deleted it already
            request.generation = reply.spared_generation
            reply = await self.call(name, request)
        return reply.existed

    async def run(self, attempt: Callable[[], Awaitable[Outcome]]) -> Outcome:
        while True:
            try:
                outcome = await attempt()
            except PeaklineError as error:
                if (pause := self._pause_after(error)) is None:
                    raise
                await self._transport.sleep(pause)
            else:
                self.note_success()
                return outcome

    def note_success(self) -> None:
        self._failing_since: float | None = None
        self._pause = FIRST_PAUSE

    def _pause_after(self, error: PeaklineError) -> float | None:
        # A server that is stopping cancels the calls that it has received but not begun.
        is_passing = isinstance(error, Unavailable | Cancelled) or error.retry_after is not None
        if not is_passing or self._transport.closed:
            return None
        if error.reason in self._tries_left:
            self._tries_left[error.reason] -= 1
            if not self._tries_left[error.reason]:
                return None
        now = time.monotonic()
        self._failing_since = self._failing_since or now
        pause = (error.retry_after or 0) + self._pause * random.uniform(0.5, 1)
        self._pause = min(2 * self._pause, LONGEST_PAUSE)
        limit = min(self._failing_since + self._patience, self._deadline or float("inf"))
        return pause if now + pause < limit else None

    def remaining(self) -> float | None:
        return None if self._deadline is None else self._deadline - time.monotonic()
