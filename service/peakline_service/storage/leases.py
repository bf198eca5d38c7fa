"""Which replica runs a job. Each job has a log of numbered steps, and whoever creates the next step holds the job.

A holder adds steps as it works. Another replica steps in once the log has stood still for a while by its own clock,
so clocks need not agree. A lease only saves work: if two replicas do run a job, the first outcome wins.
"""

import secrets
import threading
import time
from contextlib import suppress

from peakline_client.v1.result_pb2 import Progress
from peakline_client.v1.stored_pb2 import StoredLease
from peakline_service.storage.catalogue import Entry
from peakline_service.storage.errors import Damaged
from peakline_service.storage.records import numbered


class Lease:
    """One replica's view of a job's log."""

    def __init__(self, job: Entry) -> None:
        self.folder = f"{job.folder}/log"
        self.step = StoredLease(released=True)  # the latest that was seen
        self._records = job.records
        self._length = 0
        self._changed = time.monotonic()
        self._writing = threading.Lock()  # a release may overtake a renewal whose caller was cancelled

    def refresh(self) -> StoredLease:
        if names := self._records.names(self.folder, numbered(self._length - 1) if self._length else ""):
            self._length, self._changed = int(names[-1]) + 1, time.monotonic()
            with suppress(Damaged):  # a damaged step still shows that the log has moved
                self.step = self._records.read(f"{self.folder}/{names[-1]}", StoredLease) or self.step
        return self.step

    def take(self, patience: float) -> bool:
        """Start an attempt if nobody has the job, or its holder has been silent for `patience` seconds."""
        last = self.refresh()
        if not last.released and time.monotonic() - self._changed < patience:
            return False
        return self._add(
            attempt=secrets.token_hex(8),
            released=False,
            attempts=last.attempts + 1,
            replica_deaths=last.replica_deaths + (not last.released),
            progress=Progress(stage="load"),
        )

    def renew(self, progress: Progress) -> bool:
        """False if another replica has taken the job."""
        return self._add(progress=progress)

    def release(self, *, worker_died: bool = False, store_failed: bool = False) -> None:
        self._add(
            released=True,
            worker_deaths=self.step.worker_deaths + worker_died,
            store_failures=self.step.store_failures + store_failed,
        )

    def _add(self, **changes: object) -> bool:
        with self._writing:
            values: dict = {field.name: value for field, value in self.step.ListFields()} | changes
            step = StoredLease(**values)
            while (first := self._records.agree(f"{self.folder}/{numbered(self._length)}", step)) != step:
                if first.attempt != step.attempt:
                    return False
                self._length += 1  # an earlier step of ours, whose acknowledgement was lost
            self.step, self._changed = step, time.monotonic()
            self._length += 1
            return True
