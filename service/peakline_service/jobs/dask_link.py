"""Which jobs search on Dask, and a worker process's connection to the scheduler."""

import logging
import ssl
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

if TYPE_CHECKING:  # every command imports this file, by way of the settings
    import distributed

    from peakline_engine.rows.spool import Layout
    from peakline_engine.runner import Remote
    from peakline_service.settings import Settings

log = logging.getLogger(__name__)

CONNECT_SECONDS = 3


class Scheduler(NamedTuple):
    address: str
    ca: Path | None
    cert: Path | None
    key: Path | None


def scheduler_for(settings: "Settings", layout: "Layout") -> Scheduler | None:
    """None for a job that stays local."""
    if settings.dask is None or layout.rows * layout.columns < settings.dask_threshold:
        return None
    return Scheduler(settings.dask, settings.dask_ca, settings.dask_cert, settings.dask_key)


def fault_in(settings: "Settings") -> str | None:
    """Why the Dask settings cannot be used, if so."""
    if settings.dask is None:
        return None
    files = (settings.dask_ca, settings.dask_cert, settings.dask_key)
    needed = "a tls:// address with --dask-ca, --dask-cert and --dask-key"
    try:
        url = urlsplit(settings.dask if "://" in settings.dask else f"tcp://{settings.dask}")
        host, port = url.hostname, url.port
    except ValueError:
        host = port = None
    if not host or not port or url.scheme not in ("tcp", "tls") or url.username is not None or url.path:
        return f"--dask must be like tcp://127.0.0.1:8786 or tls://scheduler:8786, but got {settings.dask!r}."
    if url.scheme == "tls" or any(files):
        if url.scheme != "tls" or not all(files):
            return f"Mutual TLS needs {needed}."
        try:
            context = ssl.create_default_context(cafile=settings.dask_ca)
            context.load_cert_chain(str(settings.dask_cert), settings.dask_key, password="")
        except OSError as error:
            return f"--dask-ca, --dask-cert and --dask-key must be PEM, and the key unencrypted and matching: {error}"
    elif not _is_loopback(host):
        return f"Dask runs any code that it is sent, so a scheduler beyond loopback needs mutual TLS: {needed}."
    return None if find_spec("distributed") else "--dask needs the dask extra: pip install 'peakline[dask]'."


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class DaskLink:
    """Connects for the first job that needs it, and again for the next one whenever the scheduler was lost."""

    def __init__(self) -> None:
        self._client: distributed.Client | None = None

    def remote(self, scheduler: Scheduler | None) -> "Remote | None":
        """None if there is no scheduler or it does not answer, so that the job runs locally."""
        if scheduler is None:
            return None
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
