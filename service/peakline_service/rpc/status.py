"""The one place where a call's end becomes a status, and is counted."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any, TypeVar, cast

import grpc
from google.rpc import error_details_pb2, status_pb2

from peakline_client.errors import REASON_TRAILER, InvalidArgument, PeaklineError
from peakline_engine.errors import InvalidInput

log = logging.getLogger(__name__)

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])

MESSAGE_CHARACTERS = 1000  # the message travels twice in the trailers, which gRPC limits to 8 KiB
DEADLINE_SLACK_SECONDS = 0.05  # a caller's deadline passes a little before the server's copy of it


def answered(handler: Handler) -> Handler:
    """Surrounds every call of a servicer, which has `metrics`."""

    @wraps(handler)
    async def answer(servicer: Any, request: object, context: grpc.aio.ServicerContext) -> Any:
        started = time.perf_counter()
        code = grpc.StatusCode.OK
        try:
            return await handler(servicer, request, context)
        except (asyncio.CancelledError, grpc.aio.BaseError):  # the caller left, perhaps during a read or write
            remaining = context.time_remaining()
            expired = remaining is not None and remaining < DEADLINE_SLACK_SECONDS
            code = grpc.StatusCode.DEADLINE_EXCEEDED if expired else grpc.StatusCode.CANCELLED
            raise asyncio.CancelledError from None
        except Exception as cause:
            error = public_error(cause)
            code = error.code
            _set_status(context, error)
            return None
        finally:
            servicer.metrics.calls.labels(handler.__name__, code.name).inc()
            servicer.metrics.call_seconds.labels(handler.__name__).observe(time.perf_counter() - started)

    return cast(Handler, answer)


def public_error(cause: Exception) -> PeaklineError:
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
