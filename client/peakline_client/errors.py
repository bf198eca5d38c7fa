"""Typed errors, one class for each status code. The service raises the same ones."""

from typing import Any

import grpc

REASON_TRAILER = "peakline-reason"
"""Repeats the reason in `ErrorInfo`, which cannot be read without Google's own protos."""

RETRY_TRAILER = "grpc-retry-pushback-ms"
"""Repeats the delay in `RetryInfo`, under the name that gRPC's own retry policies honour."""


class PeaklineError(Exception):
    """A failed call. The message says what to change; `reason` is stable, and `code` is the gRPC status code."""

    code = grpc.StatusCode.INTERNAL

    def __init__(self, reason: str, message: str, retry_after: float | None = None) -> None:
        """With `retry_after`, the server is busy, and the same call may succeed after that many seconds."""
        super().__init__(reason, message)
        self.reason = reason
        self.message = message
        self.retry_after = retry_after

    def __str__(self) -> str:
        return self.message


class InvalidArgument(PeaklineError, ValueError):
    """The rows or options cannot be clustered as they are."""

    code = grpc.StatusCode.INVALID_ARGUMENT


class Unauthenticated(PeaklineError):
    """The server needs a token, or does not know this one."""

    code = grpc.StatusCode.UNAUTHENTICATED


class ResourceExhausted(PeaklineError):
    """The job is too large for the server, or the server is full."""

    code = grpc.StatusCode.RESOURCE_EXHAUSTED


class NotFound(PeaklineError, LookupError):
    """There is no such dataset or job."""

    code = grpc.StatusCode.NOT_FOUND


class AlreadyExists(PeaklineError):
    """An offset or an id is taken by something else."""

    code = grpc.StatusCode.ALREADY_EXISTS


class FailedPrecondition(PeaklineError):
    """The dataset or job is not in the state that the call needs."""

    code = grpc.StatusCode.FAILED_PRECONDITION


class DataLoss(PeaklineError):
    """Something stored was cut, altered or removed."""

    code = grpc.StatusCode.DATA_LOSS


class Unavailable(PeaklineError):
    """The server cannot be reached, or lost the job. The same call may succeed later."""

    code = grpc.StatusCode.UNAVAILABLE


class DeadlineExceeded(PeaklineError, TimeoutError):
    """The call's timeout, or a time limit of the server's, passed. A one-shot job was stopped; a stored one goes on."""

    code = grpc.StatusCode.DEADLINE_EXCEEDED


class Cancelled(PeaklineError):
    """The call was ended early, as when its client is closed."""

    code = grpc.StatusCode.CANCELLED


_CLASSES = {kind.code: kind for kind in PeaklineError.__subclasses__()}


def from_rpc_error(failure: grpc.RpcError) -> PeaklineError:
    """The typed error of a failed call. When gRPC itself failed it, the reason is the code's name."""
    code = failure.code()
    pairs: Any = failure.trailing_metadata() or ()
    trailers = dict(pairs)
    error = error_of(code.value[0], trailers.get(REASON_TRAILER, code.name), failure.details() or code.name)
    if (delay := trailers.get(RETRY_TRAILER, "")).isdecimal():
        error.retry_after = int(delay) / 1000
    return error


def error_of(code_number: int, reason: str, message: str) -> PeaklineError:
    code = next(code for code in grpc.StatusCode if code.value[0] == code_number)
    error = _CLASSES.get(code, PeaklineError)(reason, message)
    error.code = code
    return error
