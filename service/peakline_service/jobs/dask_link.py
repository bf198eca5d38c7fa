"""A worker process's connection to the Dask scheduler."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from peakline_engine.runner import Remote

if TYPE_CHECKING:
    import distributed

log = logging.getLogger(__name__)

CONNECT_SECONDS = 3


class Scheduler(NamedTuple):
    address: str
    ca: Path | None
    cert: Path | None
    key: Path | None


class DaskLink:
    """Connects for the first job that needs it, and again for the next one whenever the scheduler was lost."""

    def __init__(self) -> None:
        self._client: distributed.Client | None = None

    def remote(self, scheduler: Scheduler) -> Remote | None:
        """None if the scheduler does not answer, so that the job runs locally."""
        from peakline_engine.dask_remote import DaskRemote, worker_threads

        if self._client and not worker_threads(self._client):
            with suppress(OSError):
                self._client.close(timeout=CONNECT_SECONDS)
            self._client = None
        try:
            self._client = self._client or _connect(scheduler)
        except OSError as error:
            log.warning("The Dask scheduler does not answer, so this job runs locally: %s", error)
            return None
        return DaskRemote(self._client)


def _connect(scheduler: Scheduler) -> "distributed.Client":
    import distributed

    address, *files = scheduler
    ca, cert, key = (str(path) if path else None for path in files)
    security = distributed.Security(
        tls_ca_file=ca, tls_client_cert=cert, tls_client_key=key, require_encryption=bool(ca)
    )
    return distributed.Client(address, timeout=CONNECT_SECONDS, security=security, set_as_default=False)
