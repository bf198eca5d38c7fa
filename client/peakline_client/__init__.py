"""The client of Peakline, a gRPC clustering service."""

from peakline_client.clients import AsyncClient, Client
from peakline_client.columns import Column
from peakline_client.errors import (
    AlreadyExists,
    Cancelled,
    DataLoss,
    DeadlineExceeded,
    FailedPrecondition,
    InvalidArgument,
    NotFound,
    PeaklineError,
    ResourceExhausted,
    Unauthenticated,
    Unavailable,
)
from peakline_client.result import Change, Result
from peakline_client.stored import Assignment, Dataset, DatasetContents, Job

__all__ = [
    "AlreadyExists",
    "Assignment",
    "AsyncClient",
    "Cancelled",
    "Change",
    "Client",
    "Column",
    "DataLoss",
    "Dataset",
    "DatasetContents",
    "DeadlineExceeded",
    "FailedPrecondition",
    "InvalidArgument",
    "Job",
    "NotFound",
    "PeaklineError",
    "ResourceExhausted",
    "Result",
    "Unauthenticated",
    "Unavailable",
]
