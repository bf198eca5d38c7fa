"""How an exception becomes what a caller is told, and that a call's status."""

import logging

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from peakline_client import errors
from peakline_client.errors import REASON_TRAILER, RETRY_TRAILER, PeaklineError
from peakline_engine import InvalidInput
from peakline_service.storage import errors as storage

log = logging.getLogger(__name__)

MESSAGE_BYTES = 1000  # it travels twice in the trailers, once percent-encoded, and gRPC limits them to 8 KiB

_PUBLIC_CLASSES: dict[type[storage.StorageError], type[PeaklineError]] = {
    storage.BadRequest: errors.InvalidArgument,
    storage.Missing: errors.NotFound,
    storage.Conflict: errors.AlreadyExists,
    storage.WrongState: errors.FailedPrecondition,
    storage.Damaged: errors.DataLoss,
    storage.StoreFull: errors.ResourceExhausted,
    storage.StoreUnavailable: errors.Unavailable,
}


def public_error(cause: Exception) -> PeaklineError:
    match cause:
        case PeaklineError():
            return cause
        case InvalidInput():
            return errors.InvalidArgument(cause.reason, cause.message)
        case storage.JobFailed():
            return errors.error_of(cause.failure.code, cause.reason, cause.message)
        case storage.StorageError():
            return _PUBLIC_CLASSES[type(cause)](cause.reason, cause.message)
    log.error("A call failed unexpectedly", exc_info=cause)
    return PeaklineError("INTERNAL", "The call failed unexpectedly; the server's log has the cause.")


def set_status(context: grpc.aio.ServicerContext, error: PeaklineError) -> None:
    message = error.message.encode()[:MESSAGE_BYTES].decode(errors="ignore")
    status = status_pb2.Status(code=error.code.value[0], message=message)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain="peakline"))
    trailers = [(REASON_TRAILER, error.reason)]
    if error.retry_after is not None:
        retry, milliseconds = error_details_pb2.RetryInfo(), round(error.retry_after * 1000)
        retry.retry_delay.FromMilliseconds(milliseconds)
        status.details.add().Pack(retry)
        trailers.append((RETRY_TRAILER, str(milliseconds)))
    for_grpc = rpc_status.to_status(status)
    context.set_code(for_grpc.code)
    context.set_details(for_grpc.details)
    context.set_trailing_metadata((*for_grpc.trailing_metadata, *trailers))
