"""Typed errors, one class for each status code. The service raises the same ones."""

from typing import Any

import grpc

REASON_TRAILER = "peakline-reason"
"""Repeats the reason in `ErrorInfo`, which cannot be read without Google's own protos."""


class PeaklineError(Exception):
    """A failed call. The message says what to change; `reason` is stable, and `code` is the gRPC status code."""

    code = grpc.StatusCode.INTERNAL

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message


class InvalidArgument(PeaklineError, ValueError):
    """The rows or options cannot be clustered as they are."""

    code = grpc.StatusCode.INVALID_ARGUMENT


class ResourceExhausted(PeaklineError):
    """The job is too large for the server, or the server is full."""

    code = grpc.StatusCode.RESOURCE_EXHAUSTED


class Unavailable(PeaklineError):
    """The server cannot be reached, or lost the job. The same call may succeed later."""

    code = grpc.StatusCode.UNAVAILABLE


class DeadlineExceeded(PeaklineError, TimeoutError):
    """The call's timeout passed, and its job was stopped."""

    code = grpc.StatusCode.DEADLINE_EXCEEDED


class Cancelled(PeaklineError):
    """The call was ended early, as when its client is closed."""

    code = grpc.StatusCode.CANCELLED


_CLASSES = {kind.code: kind for kind in PeaklineError.__subclasses__()}


def from_rpc_error(failure: grpc.RpcError) -> PeaklineError:
    """The typed error of a failed call. When gRPC itself failed it, the reason is the code's name."""
    code = failure.code()
    trailers: Any = failure.trailing_metadata() or ()
    reason = next((value for key, value in trailers if key == REASON_TRAILER), code.name)
    error = _CLASSES.get(code, PeaklineError)(reason, failure.details() or code.name)
    error.code = code
    return error
