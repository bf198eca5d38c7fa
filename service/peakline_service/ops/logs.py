"""The log: one line for each event, as text or JSON, with the id of the job that it is about."""

import json
import logging
import os
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

log = logging.getLogger(__name__)

_job: ContextVar[str | None] = ContextVar("job", default=None)


def start_logging(style: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=style == "json"))
    handler.addFilter(_quotes_no_header)
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("peakline_service").setLevel(logging.INFO)
    if style == "json":
        os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # gRPC's core writes lines in a format of its own


def _quotes_no_header(record: logging.LogRecord) -> bool:
    """gRPC logs any header that is not UTF-8, and so a token with one stray byte."""
    return not (record.name.startswith("grpc") and record.exc_info and record.exc_info[0] is UnicodeDecodeError)


@contextmanager
def about_job(id: str) -> Iterator[None]:
    """Lines from this task, and from those that it starts, name the job."""
    token = _job.set(id)
    try:
        yield
    finally:
        _job.reset(token)


def log_job_end(tenant: str, outcome: str, started: float) -> None:
    facts = {"tenant": tenant, "outcome": outcome, "seconds": round(time.perf_counter() - started, 3)}
    log.info("Job ended", extra={"facts": facts})


def trace(error: BaseException) -> str:
    """A traceback without the exception's own text, which may quote a row or a token."""
    detail = f": {error.strerror}" if isinstance(error, OSError) else ""
    return "".join(["Traceback:\n", *traceback.format_tb(error.__traceback__), type(error).__name__, detail])


class _Formatter(logging.Formatter):
    """`extra={"facts": {...}}` adds fields to a line."""

    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        facts = ({"job": job} if (job := _job.get()) else {}) | getattr(record, "facts", {})
        error = record.exc_info[1] if record.exc_info else None
        if self._as_json:
            line = {"time": moment, "level": record.levelname, "message": record.getMessage(), **facts}
            return json.dumps(line | ({"exception": trace(error)} if error else {}))
        words = [moment, record.levelname, record.getMessage(), *(f"{name}={fact!r}" for name, fact in facts.items())]
        return " ".join(words) + (f"\n{trace(error)}" if error else "")
