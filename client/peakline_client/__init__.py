"""The client of Peakline, a gRPC clustering service."""

from peakline_client.clients import AsyncClient, Client
from peakline_client.errors import (
    Cancelled,
    DeadlineExceeded,
    InvalidArgument,
    PeaklineError,
    ResourceExhausted,
    Unavailable,
)
from peakline_client.result import Result

__all__ = [
    "AsyncClient",
    "Cancelled",
    "Client",
    "DeadlineExceeded",
    "InvalidArgument",
    "PeaklineError",
    "ResourceExhausted",
    "Result",
    "Unavailable",
]
