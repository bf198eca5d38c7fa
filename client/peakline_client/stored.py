"""What the calls on stored datasets and jobs return."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from peakline_client.errors import PeaklineError, error_of
from peakline_client.v1 import datasets_pb2, jobs_pb2
from peakline_client.wire.fields import to_dict


@dataclass(frozen=True)
class Dataset:
    id: str
    created: datetime
    expires: datetime | None

    @classmethod
    def from_message(cls, dataset: datasets_pb2.Dataset) -> Self:
        return cls(**_lifetime(dataset))


@dataclass(frozen=True)
class DatasetContents(Dataset):
    rows: int
    columns: int
    """0 before the first append."""
    column_names: list[str]
    producers: dict[str, int]
    """Each producer's rows, in order of name."""

    @classmethod
    def from_pages(cls, pages: Sequence[datasets_pb2.DescribeDatasetResponse]) -> Self:
        producers = {span.producer: span.row_count for page in pages for span in page.producers}
        return cls(
            **_lifetime(pages[0].dataset),
            rows=sum(producers.values()),
            columns=pages[0].column_count,
            column_names=[name for page in pages for name in page.column_names],
            producers=producers,
        )


class Span(NamedTuple):
    """The first rows of one producer."""

    dataset: str
    producer: str
    rows: int


@dataclass(frozen=True)
class Job:
    id: str
    created: datetime
    expires: datetime | None
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    stage: str
    share: float
    """While it runs: how much of `stage` is done."""
    attempts: int
    failure: PeaklineError | None
    options: dict[str, Any]
    datasets: list[str]
    previous: str | None
    rows: int
    inputs: list[Span]
    """Its rows in the order of its result. Only `describe_job` fills in this and `column_names`."""
    column_names: list[str]

    @classmethod
    def from_message(cls, job: jobs_pb2.Job) -> Self:
        failure = job.failure
        return cls(
            **_lifetime(job),
            state=to_dict(jobs_pb2.Job(state=job.state))["state"],
            stage=job.progress.stage,
            share=job.progress.share,
            attempts=job.attempts,
            failure=error_of(failure.code, failure.reason, failure.message) if job.HasField("failure") else None,
            options=to_dict(job.options),
            datasets=list(job.datasets),
            previous=job.previous_job or None,
            rows=job.row_count,
            inputs=[Span(span.dataset, span.producer, span.row_count) for span in job.inputs],
            column_names=list(job.column_names),
        )


@dataclass(frozen=True, eq=False)
class Assignment:
    """Values for each new row."""

    labels: np.ndarray
    """int32: the row's cluster at the level asked for, noise included; -1 if there is no cluster."""
    noise: np.ndarray
    """bool: whether the row is noise."""
    confidence: np.ndarray
    """float32 from 0 to 1: how sure the label is."""
    cluster_ids: np.ndarray | None
    """int64: the lasting id of the row's cluster, or -1 likewise. None at another level than the job's own."""


def _lifetime(message: Any) -> dict[str, Any]:
    expires = message.expires.ToDatetime(UTC) if message.HasField("expires") else None
    return {"id": message.id, "created": message.created.ToDatetime(UTC), "expires": expires}
