"""Stored jobs. A job's record says what to do, and its outcome, which the first writer wins, how it ended."""

import secrets
from collections.abc import Callable

import numpy as np

from peakline_client.v1 import jobs_pb2
from peakline_client.v1.jobs_pb2 import Job, StartJobRequest
from peakline_client.v1.stored_pb2 import StoredEntry, StoredJob, StoredOutcome, StoredReservation
from peakline_client.wire.fields import to_dict
from peakline_engine import Succession, parse_options
from peakline_service.storage.catalogue import Catalogue, Entry, encoded, lifetime
from peakline_service.storage.chunks import require_same_columns, require_same_shape
from peakline_service.storage.column_order import is_reversed
from peakline_service.storage.datasets import Datasets
from peakline_service.storage.errors import BadRequest, Conflict, JobFailed, Missing, WrongState
from peakline_service.storage.leases import Lease
from peakline_service.storage.records import Records, numbered

MOST_DATASETS = 10_000


def row_count(job: StoredJob) -> int:
    return sum(sum(frozen.row_counts.values()) for frozen in job.inputs)


def lasting_ids(outcome: StoredOutcome) -> np.ndarray:
    """By label. The last is for the label -1, which stands for no cluster."""
    return np.array([*outcome.cluster_ids, -1], np.int64)


def first_ids(count: int) -> StoredOutcome:
    """A job with no previous one begins a lineage, and its labels are its ids."""
    return StoredOutcome(cluster_ids=range(count), lineage=secrets.token_hex(16), next_cluster_id=count)


def attempt_folder(job: Entry, attempt: str) -> str:
    return f"{job.folder}/attempts/{attempt}"


class StoredJobs:
    def __init__(self, records: Records, datasets: Datasets) -> None:
        self.catalogue = Catalogue(records, "job")
        self.datasets = datasets
        self._records = records

    def start(self, request: StartJobRequest, admit: Callable[[StoredJob, int], None]) -> None:
        """`admit` sees a new job, and how many have not ended, and may refuse it."""
        encoded(request.request_id, "A request id")
        try:
            entry, record = self.catalogue.find(request.request_id)
        except Missing:
            job = self._planned(request)
            admit(job, len(self.pending()))
            ttl_seconds = request.ttl_seconds if request.HasField("ttl_seconds") else None
            entry, record = self.catalogue.create(StoredEntry(id=request.request_id, ttl_seconds=ttl_seconds, job=job))
        first = ([frozen.dataset.id for frozen in record.job.inputs], record.job.options, record.job.previous.id)
        if (
            first != (request.datasets, request.options, request.previous_job)
            or record.ttl_seconds != request.ttl_seconds
        ):
            raise Conflict("ID_IN_USE", f"The job {record.id!r} was started with other arguments: use another id.")
        self._records.make_durable("jobs")
        self.enqueue(entry)

    def enqueue(self, job: Entry) -> None:
        """Replicas look for work in `pending`, so that they need not read every job."""
        if not self.has_ended(job):
            self._records.create(f"pending/{job.name}")

    def pending(self) -> list[Entry]:
        return [self.catalogue.named(name) for name in self._records.names("pending")]

    def has_ended(self, job: Entry) -> bool:
        return self._records.exists(f"{job.folder}/outcome") or job.is_dead()

    def outcome(self, job: Entry) -> StoredOutcome | None:
        return self._records.read(f"{job.folder}/outcome", StoredOutcome)

    def success(self, job: Entry) -> StoredOutcome:
        """The outcome of a job that has a result. Otherwise the reason is raised."""
        with job.in_use():
            outcome = self.outcome(job)
        if outcome is None:
            raise WrongState("JOB_NOT_FINISHED", f"The job {job.id!r} has not finished: wait for it.")
        if outcome.state == jobs_pb2.JOB_STATE_CANCELLED:
            raise WrongState("JOB_CANCELLED", f"The job {job.id!r} was cancelled: start another.")
        if outcome.state == jobs_pb2.JOB_STATE_FAILED:
            raise JobFailed(job.id, outcome.failure)
        return outcome

    def end(self, job: Entry, outcome: StoredOutcome) -> None:
        """Unless it has ended."""
        with job.in_use():
            self._records.create(f"{job.folder}/outcome", outcome)

    def cancel(self, job: Entry) -> None:
        self.end(job, StoredOutcome(state=jobs_pb2.JOB_STATE_CANCELLED, attempts=Lease(job).refresh().attempts))
        self.tidy(job)

    def tidy(self, job: Entry) -> None:
        """If a job has ended, remove all but its outcome and the winning attempt, and last its place in the queue."""
        if job.is_dead():
            job.purge()
        elif outcome := self.outcome(job):
            self._records.make_durable(job.folder)
            self._records.erase(Lease(job).folder)
            for attempt in set(self._records.folders(f"{job.folder}/attempts")) - {outcome.attempt}:
                self._records.erase(attempt_folder(job, attempt))
        else:
            return
        self._records.delete(f"pending/{job.name}")

    def describe(self, job: Entry, record: StoredEntry, lease: Lease | None = None) -> Job:
        """Without its inputs. A caller that asks again saves work by passing the same `lease`."""
        described = Job(
            **lifetime(record),
            generation=job.generation,
            options=record.job.options,
            datasets=[frozen.dataset.id for frozen in record.job.inputs],
            row_count=row_count(record.job),
            previous_job=record.job.previous.id,
        )
        with job.in_use():
            step = (lease or Lease(job)).refresh()  # first, since the log is erased once there is an outcome
            outcome = self.outcome(job)
        if outcome:
            failure = outcome.failure if outcome.HasField("failure") else None
            described.MergeFrom(Job(state=outcome.state, attempts=outcome.attempts, failure=failure))
        elif step.released:
            described.MergeFrom(Job(state=jobs_pb2.JOB_STATE_QUEUED, attempts=step.attempts))
        else:
            described.MergeFrom(Job(state=jobs_pb2.JOB_STATE_RUNNING, attempts=step.attempts, progress=step.progress))
        return described

    def page(self, size: int, token: str, dataset: str) -> tuple[list[Job], str]:
        def describe(job: Entry, record: StoredEntry) -> Job | None:
            is_wanted = not dataset or any(frozen.dataset.id == dataset for frozen in record.job.inputs)
            return self.describe(job, record) if is_wanted else None

        return self.catalogue.page(size, token, describe)

    def carry_ids(self, earlier: StoredOutcome, succession: Succession) -> StoredOutcome:
        """New ids are reserved in a chain, like chunks, so two jobs that name one earlier job cannot share one."""
        start = earlier.next_cluster_id
        if count := int(np.count_nonzero(succession.matches < 0)):
            folder, reservation = f"lineages/{earlier.lineage}", StoredReservation(count=count)
            while not self._records.create(key := f"{folder}/{numbered(start)}", reservation):
                start += self._records.peek(key, StoredReservation).count
        ids, first_free = succession.ids(np.array(earlier.cluster_ids, np.int64), start)
        return StoredOutcome(cluster_ids=ids.tolist(), lineage=earlier.lineage, next_cluster_id=first_free)

    def _planned(self, request: StartJobRequest) -> StoredJob:
        if not 0 < len(set(request.datasets)) == len(request.datasets) <= MOST_DATASETS:
            raise BadRequest("INVALID_DATASETS", f"Name from 1 to {MOST_DATASETS:,} datasets, each once.")
        metric = parse_options(to_dict(request.options)).metric
        job = StoredJob(options=request.options)
        for id in request.datasets:
            frozen, shape = self.datasets.freeze(self.datasets.catalogue.find(id)[0])
            job.inputs.append(frozen)
            if frozen.row_counts:
                if job.HasField("shape"):
                    require_same_shape(shape, f"The dataset {id!r}", job.shape, "an earlier one")
                if not job.shape.column_names:
                    job.shape.CopyFrom(shape)
        if not row_count(job):
            raise BadRequest("NO_ROWS", "There are no rows to cluster: append some first.")
        job.longitude_first = is_reversed(job, job.shape.column_names)
        if request.previous_job:
            previous, record = self.catalogue.find(request.previous_job)
            self.success(previous)
            require_same_columns(job.shape, "This job", record.job.shape, "the previous one")
            if metric != (theirs := parse_options(to_dict(record.job.options)).metric):
                raise BadRequest("INVALID_OPTION", f"metric must be {theirs}, as it was for the previous job.")
            job.previous.CopyFrom(previous.reference)
        return job
