"""What storage raises."""

from peakline_client.v1.jobs_pb2 import Failure


class StorageError(Exception):
    """The message says what to change, and `reason` is stable."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message


class BadRequest(StorageError):
    """What was asked is wrong, whatever is stored."""


class Missing(StorageError):
    """There is no such dataset or job."""


class Conflict(StorageError):
    """An id or an offset is taken by something else."""


class WrongState(StorageError):
    """The dataset, the job or the store itself is not as the request needs it."""


class Damaged(StorageError):
    """An object was cut, altered or removed."""


class StoreFull(StorageError):
    """The disk or the bucket has no room."""


class StoreUnavailable(StorageError):
    """The store cannot be reached, or refused. The same request may succeed later."""


class JobFailed(StorageError):
    """The job that was asked for has this failure in place of a result."""

    def __init__(self, job: str, failure: Failure) -> None:
        super().__init__(failure.reason, f"The job {job!r} failed: {failure.message}")
        self.failure = failure
