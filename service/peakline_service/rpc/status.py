"""How an error becomes a call's status."""

import grpc
from google.rpc import error_details_pb2, status_pb2

from peakline_client.errors import REASON_TRAILER, RETRY_TRAILER, PeaklineError

MESSAGE_BYTES = 1000  # it travels twice in the trailers, once percent-encoded, and gRPC limits them to 8 KiB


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
    context.set_code(error.code)
    context.set_details(message)
    context.set_trailing_metadata((("grpc-status-details-bin", status.SerializeToString()), *trailers))
