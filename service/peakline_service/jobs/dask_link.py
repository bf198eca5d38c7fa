"""Which jobs search on Dask, and a worker process's connection to the scheduler."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from peakline_engine import Remote
from peakline_service.jobs.spool import Layout

if TYPE_CHECKING:  # a worker starts sooner without these
    import distributed

    from peakline_service.settings import Settings

log = logging.getLogger(__name__)

CONNECT_SECONDS = 3


class Scheduler(NamedTuple):
    address: str
    ca: Path | None
    cert: Path | None
    key: Path | None


def scheduler_for(settings: "Settings", layout: Layout) -> Scheduler | None:
    """None for a job that stays local."""
    if settings.dask is None or layout.rows * layout.columns < settings.dask_threshold:
        return None
    return Scheduler(settings.dask, settings.dask_ca, settings.dask_cert, settings.dask_key)


class DaskLink:
    """Connects for the first job that needs it, and again for the next one whenever the scheduler was lost."""

    def __init__(self) -> None:
        self._client: distributed.Client | None = None

    def remote(self, scheduler: Scheduler | None) -> Remote | None:
        """None if there is no scheduler or it does not answer, so that the job runs locally."""
        if scheduler is None:
            return None
        from peakline_engine import DaskRemote, worker_threads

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
