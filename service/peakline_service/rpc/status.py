"""The one place where a call's end becomes a status, and is counted."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import grpc
from google.rpc import error_details_pb2, status_pb2

from peakline_client.errors import REASON_TRAILER, InvalidArgument, PeaklineError
from peakline_engine.errors import InvalidInput
from peakline_service.metrics import Metrics

log = logging.getLogger(__name__)

MESSAGE_CHARACTERS = 1000  # the message travels twice in the trailers, which gRPC limits to 8 KiB
DEADLINE_SLACK_SECONDS = 0.05  # a caller's deadline passes a little before the server's copy of it


@asynccontextmanager
async def answering(method: str, context: grpc.aio.ServicerContext, metrics: Metrics) -> AsyncIterator[None]:
    """Surrounds the body of every call."""
    started = time.perf_counter()
    code = grpc.StatusCode.OK
    try:
        yield
    except (asyncio.CancelledError, grpc.aio.BaseError):  # the caller left, perhaps during a read or write
        remaining = context.time_remaining()
        expired = remaining is not None and remaining < DEADLINE_SLACK_SECONDS
        code = grpc.StatusCode.DEADLINE_EXCEEDED if expired else grpc.StatusCode.CANCELLED
        raise asyncio.CancelledError from None
    except Exception as cause:
        error = _public(cause)
        code = error.code
        _set_status(context, error)
    finally:
        metrics.calls.labels(method, code.name).inc()
        metrics.call_seconds.labels(method).observe(time.perf_counter() - started)


def _public(cause: Exception) -> PeaklineError:
    if isinstance(cause, PeaklineError):
        return cause
    if isinstance(cause, InvalidInput):
        return InvalidArgument(cause.reason, cause.message)
    log.error("A call failed unexpectedly", exc_info=cause)
    return PeaklineError("INTERNAL", "The call failed unexpectedly; the server's log has the cause.")


def _set_status(context: grpc.aio.ServicerContext, error: PeaklineError) -> None:
    message = error.message[:MESSAGE_CHARACTERS]
    status = status_pb2.Status(code=error.code.value[0], message=message)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain="peakline"))
    context.set_code(error.code)
    context.set_details(message)
    context.set_trailing_metadata(
        (("grpc-status-details-bin", status.SerializeToString()), (REASON_TRAILER, error.reason))
    )
