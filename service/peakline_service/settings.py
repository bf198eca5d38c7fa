"""Every setting, once. `peakline serve` takes its options from here."""

import ssl
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

import platformdirs
import psutil
from pydantic import ByteSize, DirectoryPath, Field, FilePath, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from peakline_client.addresses import is_loopback

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def _share_of_the_memory(share: float) -> ByteSize:
    granted = psutil.virtual_memory().total
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no such file, or "max"
            granted = min(granted, int(Path(path).read_text()))
    return ByteSize(granted * share)


def _seconds(default: float, description: str, least: float = 0.1) -> Any:
    return Field(default, ge=least, le=2_000_000, description=description)  # gRPC's milliseconds have 31 bits


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PEAKLINE_", env_ignore_empty=True, frozen=True)

    host: str = Field("127.0.0.1", description="The address on which gRPC and metrics listen.")
    port: int = Field(50051, ge=0, le=65535, description="The gRPC port; 0 picks a free one.")
    metrics_port: int = Field(
        9464, ge=0, le=65535, description="The HTTP port of metrics and probes; 0 picks a free one."
    )
    tls_cert: FilePath | None = Field(None, description="The server's certificate chain, which turns TLS on.")
    tls_key: FilePath | None = Field(None, description="The private key of that certificate.")
    tls_client_ca: FilePath | None = Field(None, description="Admit only callers with a certificate signed by this.")
    tokens_file: FilePath | None = Field(None, description="Admit only these bearer tokens: lines of TENANT TOKEN.")
    behind_mesh: bool = Field(False, description="A service mesh encrypts and authenticates, so the server need not.")
    log_format: Literal["text", "json"] = Field("text", description="The log's format: text or json.")
    drain_seconds: float = _seconds(25, "How long running calls may go on after SIGTERM.", least=0)
    connection_seconds: float = _seconds(300, "The age at which a connection is asked to move. Its calls go on.")
    workers: int = Field(1, ge=1, description="Large jobs that run at once. Lighter work has one more worker.")
    threads: int | None = Field(
        None, ge=1, description="Threads for each job. By default the granted cores are shared among the workers."
    )
    queue_length: int = Field(
        64, ge=1, description="Large jobs that may wait for a worker, and as many of each lighter kind."
    )
    max_uploads: int = Field(256, ge=1, description="Streams that may be sending rows at once.")
    max_message: ByteSize = Field(
        ByteSize(16 * 2**20), ge=5 * 2**20, lt=2**31, description="The largest request message, such as 16MiB."
    )
    max_rows: int = Field(1_000_000_000, ge=1, lt=2**31, description="The most rows in a job.")
    max_columns: int = Field(1_000_000, ge=1, description="The most columns in a row.")
    max_dataset_values: int = Field(10**11, ge=1, description="The most values (rows x columns) in a stored dataset.")
    idle_seconds: float = _seconds(600, "How long a caller may take to send, or to read, one message.")
    upload_seconds: float = _seconds(6 * 3600, "How long one stream may go on sending rows.")
    job_seconds: float = _seconds(24 * 3600, "How long a job may run on its worker.")
    memory_limit: ByteSize = Field(
        default_factory=lambda: _share_of_the_memory(0.8),
        gt=0,
        description="Memory for all running jobs, such as 8GiB. By default 80% of the machine's or container's.",
    )
    spool_dir: DirectoryPath | None = Field(
        None, description="Where large uploads wait for their job. By default the system's temporary folder."
    )
    spool_limit: ByteSize | None = Field(
        None, gt=0, description="Room for all spooled uploads. By default 80% of what is free there at the start."
    )
    store: str = Field(
        default_factory=lambda: str(platformdirs.user_data_path("peakline") / "store"),
        min_length=1,
        description="Where datasets and jobs are kept: a folder, or an s3://, gs:// or az:// URL. "
        "By default in the user's data folder.",
    )
    lease_seconds: float = Field(
        10, ge=0.5, le=3600, description="How long a replica may be silent before another takes over its stored job."
    )
    model_cache: ByteSize = Field(
        default_factory=lambda: _share_of_the_memory(0.1),
        ge=0,
        description="Memory for the models that assign and recut use. By default 10% of the machine's or container's.",
    )
    dask: str | None = Field(
        None, description="The Dask scheduler on which large jobs search, such as tls://scheduler:8786."
    )
    dask_threshold: int = Field(
        50_000_000, ge=0, description="Jobs with fewer values than this (rows x columns) search locally."
    )
    dask_ca: FilePath | None = Field(None, description="The authority that signed the Dask cluster's certificates.")
    dask_cert: FilePath | None = Field(None, description="This server's certificate for the Dask cluster.")
    dask_key: FilePath | None = Field(None, description="The private key of that certificate.")

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        if bool(self.tls_cert) != bool(self.tls_key) or (self.tls_client_ca and not self.tls_cert):
            raise ValueError("TLS needs both --tls-cert and --tls-key.")
        is_guarded = self.tls_cert and (self.tokens_file or self.tls_client_ca)
        if not (is_guarded or self.behind_mesh or is_loopback(self.host)):
            raise ValueError(
                f"--host {self.host} is not loopback, so it needs TLS (--tls-cert and --tls-key) and authentication "
                "(--tokens-file or --tls-client-ca). If a service mesh provides both, say so with --behind-mesh."
            )
        return self

    @model_validator(mode="after")
    def _dask_is_usable(self) -> Self:
        if self.dask is None:
            return self
        files = (self.dask_ca, self.dask_cert, self.dask_key)
        needed = "a tls:// address with --dask-ca, --dask-cert and --dask-key"
        scheme, host = _scheme_and_host(self.dask)
        if scheme == "tls" or any(files):
            if scheme != "tls" or not all(files):
                raise ValueError(f"Mutual TLS needs {needed}.")
            try:
                context = ssl.create_default_context(cafile=self.dask_ca)
                context.load_cert_chain(str(self.dask_cert), self.dask_key, password="")
            except OSError as error:
                raise ValueError(
                    f"--dask-ca, --dask-cert and --dask-key must be PEM, and the key unencrypted and matching: {error}"
                ) from None
        elif not is_loopback(host):
            raise ValueError(
                f"Dask runs any code that it is sent, so a scheduler beyond loopback needs mutual TLS: {needed}."
            )
        if not find_spec("distributed"):
            raise ValueError("--dask needs the dask extra: in a checkout, run scripts/setup dask.")
        return self


def _scheme_and_host(address: str) -> tuple[str, str]:
    with suppress(ValueError):
        url = urlsplit(address if "://" in address else f"tcp://{address}")
        if url.hostname and url.port and url.scheme in ("tcp", "tls") and url.username is None and not url.path:
            return url.scheme, url.hostname
    raise ValueError(f"--dask must be like tcp://127.0.0.1:8786 or tls://scheduler:8786, but got {address!r}.")
