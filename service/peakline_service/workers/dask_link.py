"""Which jobs search on Dask, and a worker process's connection to the scheduler."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from peakline_engine import Remote
from peakline_service.workers.spool import RowShape

if TYPE_CHECKING:  # a worker starts sooner without these
    import distributed

    from peakline_service.settings import Settings

log = logging.getLogger(__name__)

CONNECT_SECONDS = 3


class DaskEndpoint(NamedTuple):
    address: str
    ca: Path | None
    cert: Path | None
    key: Path | None


def endpoint_for(settings: "Settings", shape: RowShape) -> DaskEndpoint | None:
    """None for a job that stays local."""
    if settings.dask is None or shape.rows * shape.columns < settings.dask_threshold:
        return None
    return DaskEndpoint(settings.dask, settings.dask_ca, settings.dask_cert, settings.dask_key)


class DaskLink:
    """Connects for the first job that needs it, and again for the next one whenever the scheduler was lost."""

    def __init__(self) -> None:
        self._client: distributed.Client | None = None

    def remote(self, endpoint: DaskEndpoint | None) -> Remote | None:
        """None if there is no scheduler or it does not answer, so that the job runs locally."""
        if endpoint is None:
            return None
        from peakline_engine import DaskRemote, worker_threads

        if self._client and not worker_threads(self._client):
            with suppress(OSError):
                self._client.close(timeout=CONNECT_SECONDS)
            self._client = None
        try:
            self._client = self._client or _connect(endpoint)
        except OSError as error:
            log.warning("The Dask scheduler does not answer, so this job runs locally: %s", error)
            return None
        return DaskRemote(self._client)


def _connect(endpoint: DaskEndpoint) -> "distributed.Client":
    import distributed

    address, *files = endpoint
    ca, cert, key = (str(path) if path else None for path in files)
    security = distributed.Security(
        tls_ca_file=ca, tls_client_cert=cert, tls_client_key=key, require_encryption=bool(ca)
    )
    return distributed.Client(address, timeout=CONNECT_SECONDS, security=security, set_as_default=False)
