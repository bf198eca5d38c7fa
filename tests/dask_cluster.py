"""A real Dask scheduler and workers, each in its own process on loopback."""

import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import distributed

from tests.servers import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class DaskCluster(ExitStack):
    """With `tls`, which is the files of an authority, a certificate and its key, every side demands mutual TLS."""

    def __init__(self, tls=None):
        super().__init__()
        self._port, self._tls, self.workers = free_port(), tls and list(map(str, tls)), []
        self._protocol = "tls" if tls else "tcp"
        self.address = f"{self._protocol}://127.0.0.1:{self._port}"

    def start_scheduler(self):
        self.scheduler = self._start("scheduler", "--port", str(self._port))
        ca, cert, key = self._tls or [None] * 3
        security = distributed.Security(
            tls_ca_file=ca, tls_client_cert=cert, tls_client_key=key, require_encryption=bool(ca)
        )
        self.client = distributed.Client(self.address, timeout=60, security=security, set_as_default=False)
        self.callback(self.client.close, timeout=5)

    def add_workers(self, count, memory_limit="0"):
        before = len(self.client.nthreads())
        options = ["--nthreads", "1", "--no-nanny", "--memory-limit", memory_limit]
        self.workers += [self._start("worker", self.address, *options) for _ in range(count)]
        eventually(lambda: len(self.client.nthreads()) == before + count)

    def on_workers(self, measure):
        """`measure(worker)` on each of them."""
        return list(self.client.run(lambda dask_worker: measure(dask_worker)).values())

    def tasks_done(self):
        return self.on_workers(lambda worker: worker.state.executed_count)

    def tasks_running(self):
        return self.on_workers(lambda worker: len(worker.active_threads))

    def _start(self, role, *arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        names = ("--tls-ca-file", "--tls-cert", "--tls-key")
        tls = [word for pair in zip(names, self._tls or (), strict=False) for word in pair]
        command = [sys.executable, "-m", "dask", role, *arguments, "--protocol", self._protocol, *local, *tls]
        process = self.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        self.callback(process.kill)
        return process


@contextmanager
def dask_cluster(workers=2, tls=None, **options):
    with DaskCluster(tls) as cluster:
        cluster.start_scheduler()
        cluster.add_workers(workers, **options)
        yield cluster
