"""A container's conditions: not root, nothing writable but a temporary folder, no home, and quotas."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

import peakline_client
import peakline_engine
import peakline_service
from tests.servers import running_server
from tests.service.rows import blobs

# Root becomes nobody, who may still read the interpreter wherever it is installed.
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
AS_NOBODY += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]

# Making a real control group takes privileges, so the server is shown the files and counts that one would give.
ON_A_LARGE_HOST_WITH_A_QUOTA = """
import builtins, io, os
QUOTAS = {"/sys/fs/cgroup/cpu.max": "150000 100000", "/sys/fs/cgroup/memory.max": "1000000000"}
real_open, real_exists = open, os.path.exists
def shown(path, *args, **kwargs):
    return io.StringIO(QUOTAS[str(path)]) if str(path) in QUOTAS else real_open(path, *args, **kwargs)
builtins.open = io.open = shown
os.path.exists = lambda path: path in QUOTAS or real_exists(path)
os.cpu_count = lambda: 64
os.sched_getaffinity = lambda pid: set(range(64))
from peakline_service.cli import app
app()
"""


@pytest.fixture
def read_only_install():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for package in (peakline_client, peakline_engine, peakline_service):
            shutil.copytree(
                package.__path__[0], folder / package.__name__, ignore=shutil.ignore_patterns("__pycache__")
            )
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o555)
        yield folder


def test_it_starts_and_keeps_to_its_quota(read_only_install):
    is_root = os.geteuid() == 0
    environment = {
        "PYTHONPATH": str(read_only_install),
        "HOME": None if is_root else str(read_only_install),  # with no HOME, one's own is still found
        "XDG_CACHE_HOME": None,
        "NUMBA_CACHE_DIR": None,
    }
    command = [*(AS_NOBODY if is_root else []), sys.executable, "-P", "-c", ON_A_LARGE_HOST_WITH_A_QUOTA]
    with (
        running_server(command=command, environment=environment) as server,
        peakline_client.Client(server.address) as client,
    ):
        assert server.metric("peakline_memory_limit_bytes") == 800_000_000
        workers, counts = server.workers(), []
        result = client.cluster(
            blobs(300_000), on_progress=lambda *_: counts.extend(worker.num_threads() for worker in workers)
        )
    assert len(result.labels) == 300_000
    assert max(counts) == 3  # two that compute, and one that watches the server
