"""What the server refuses: input that is too large at any time, and more work while it is busy."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from peakline_client.errors import ResourceExhausted
from peakline_service.ops.metrics import Metrics
from peakline_service.settings import Settings
from peakline_service.workers.pool import Queue

RETRY_SECONDS = 1.0
SPOOL_SHARE = 0.8


class Limits:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._settings = settings
        self._uploads = self._spooled = 0
        self._spool_limit = settings.spool_limit or int(
            SPOOL_SHARE * shutil.disk_usage(settings.spool_dir or tempfile.gettempdir()).free
        )
        metrics.uploads.set_function(lambda: self._uploads)
        metrics.spool.set_function(lambda: self._spooled)
        metrics.spool_limit.set(self._spool_limit)
        metrics.memory_limit.set(settings.memory_limit)

    def require_shape(self, rows: int, columns: int) -> None:
        sides = {"rows": (rows, self._settings.max_rows), "columns": (columns, self._settings.max_columns)}
        for noun, (count, limit) in sides.items():
            if count > limit:
                raise ResourceExhausted(
                    f"TOO_MANY_{noun.upper()}",
                    f"There are {count:,} {noun}, but the limit is {limit:,}. "
                    f"Send fewer, or raise the server's --max-{noun}.",
                )

    def require_memory(self, rows: int, estimate: int) -> None:
        if estimate > (limit := self._settings.memory_limit):
            raise _too_large(f"{rows:,} rows need an estimated", estimate, limit, "memory-limit")

    def require_spool(self, rows: int, nbytes: int) -> None:
        if nbytes > self._spool_limit:
            raise _too_large(f"{rows:,} rows take", nbytes, self._spool_limit, "spool-limit")

    def require_place(self, waiting: int, queue: Queue) -> None:
        if waiting >= self._settings.queue_length:
            raise _busy("QUEUE_FULL", f"{waiting} {queue.value} are already waiting")

    def reserve_spool(self, nbytes: int) -> None:
        if nbytes and self._spooled + nbytes > self._spool_limit:
            raise _busy("SPOOL_FULL", "Other jobs' rows fill the server's --spool-limit")
        self._spooled += nbytes

    def release_spool(self, nbytes: int) -> None:
        self._spooled -= nbytes

    @contextmanager
    def upload(self) -> Iterator[None]:
        if self._uploads >= self._settings.max_uploads:
            raise _busy("TOO_MANY_UPLOADS", f"{self._uploads} streams are already sending rows")
        self._uploads += 1
        try:
            yield
        finally:
            self._uploads -= 1


def _too_large(subject: str, nbytes: int, limit: int, option: str) -> ResourceExhausted:
    return ResourceExhausted(
        "JOB_TOO_LARGE",
        f"{subject} {nbytes / 2**20:,.0f} MiB or more, but the limit is {limit / 2**20:,.0f} MiB. "
        f"Send fewer rows or columns, or raise the server's --{option}.",
    )


def _busy(reason: str, cause: str) -> ResourceExhausted:
    return ResourceExhausted(reason, f"{cause}: try again shortly.", RETRY_SECONDS)
