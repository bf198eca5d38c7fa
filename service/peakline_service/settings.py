"""Every setting, once. `peakline serve` takes its options from here."""

from contextlib import suppress
from pathlib import Path
from typing import Self

import platformdirs
import psutil
from pydantic import ByteSize, DirectoryPath, Field, FilePath, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from peakline_service.jobs import dask_link

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def _share_of_the_memory(share: float) -> ByteSize:
    granted = psutil.virtual_memory().total
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no such file, or "max"
            granted = min(granted, int(Path(path).read_text()))
    return ByteSize(granted * share)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PEAKLINE_", env_ignore_empty=True, frozen=True)

    host: str = Field("127.0.0.1", description="The address on which gRPC and metrics listen.")
    port: int = Field(50051, ge=0, le=65535, description="The gRPC port; 0 picks a free one.")
    metrics_port: int = Field(9464, ge=0, le=65535, description="The Prometheus port; 0 picks a free one.")
    workers: int = Field(1, ge=1, description="Large jobs that run at once. Small jobs have one more worker.")
    threads: int | None = Field(
        None, ge=1, description="Threads for each job. By default the granted cores are shared among the workers."
    )
    queue_length: int = Field(64, ge=1, description="Jobs that may be uploading or waiting; more are refused.")
    memory_limit: ByteSize = Field(
        default_factory=lambda: _share_of_the_memory(0.8),
        gt=0,
        description="Memory for all running jobs, such as 8GiB. By default 80% of the machine's or container's.",
    )
    spool_dir: DirectoryPath | None = Field(
        None, description="Where large uploads wait for their job. By default the system's temporary folder."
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
    def _dask_is_usable(self) -> Self:
        if fault := dask_link.fault_in(self):
            raise ValueError(fault)
        return self
