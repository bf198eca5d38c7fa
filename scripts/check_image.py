"""Builds the image with buildah, and clusters through it on loopback. As root: python -m scripts.check_image

The image serves over TLS with a token, and is also its own Dask scheduler and worker. Nothing is kept.
"""

import argparse
import json
import os
import secrets
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import trustme

from peakline_client import Client
from scripts.claims import report
from tests.dask_cluster import free_port
from tests.servers import READY, Server, eventually
from tests.service.rows import blobs

PROJECT = Path(__file__).parents[1]
IMAGE = "localhost/peakline"


class Buildah:
    """With storage of its own, and with the isolation that works even inside another container."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.command = ["buildah", f"--root={folder}/root", f"--runroot={folder}/run", "--storage-driver=vfs"]

    def __call__(self, *arguments: str | Path) -> str:
        return subprocess.check_output([*self.command, *arguments], text=True).strip()

    def make_debian_base(self) -> str:
        archive, trusted = self.folder / "base.tar", "/etc/ssl/certs/ca-certificates.crt"
        packages = "--include=python3,python3-venv,ca-certificates"
        subprocess.run(["mmdebstrap", "--quiet", "--variant=apt", packages, "bookworm", archive], check=True)
        base = self("from", "scratch")
        self("add", "--quiet", base, archive, "/")
        self("copy", "--quiet", base, ssl.get_default_verify_paths().cafile, trusted)  # for a private package index
        self("config", f"--env=PIP_CERT={trusted}", "--env=PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", base)
        self("commit", "--quiet", "--rm", base, "localhost/base")
        return "localhost/base"


class Container:
    def __init__(self, buildah: Buildah, shared: Path) -> None:
        """`shared` is a folder of this machine, seen read-only as /secrets."""
        config = json.loads(buildah("inspect", "--type=image", IMAGE))["OCIv1"]["config"]
        name = buildah("from", "--pull-never", IMAGE)
        self.root = Path(buildah("mount", name))
        self._folder = buildah.folder
        run = ["run", "--isolation=chroot", f"--volume={shared}:/secrets:ro", name, "--"]
        self._run = [*buildah.command, *run, *config["Entrypoint"]]

    def output(self, *command: str) -> str:
        return subprocess.check_output([*self._run, *command], text=True)

    @contextmanager
    def running(self, *command: str) -> Iterator[tuple[subprocess.Popen, Path]]:
        """Yields buildah's process and the log. buildah passes on no signal, so SIGTERM goes to the program."""
        log = self._folder / f"{command[1]}.log"
        with (
            log.open("w") as file,
            subprocess.Popen([*self._run, *command], stdin=subprocess.DEVNULL, stdout=file, stderr=file) as process,
        ):
            try:
                yield process, log
            except BaseException:
                print(log.read_text(), file=sys.stderr)
                raise
            finally:
                with suppress(StopIteration, psutil.NoSuchProcess):
                    program_of(process).terminate()


def program_of(buildah: subprocess.Popen) -> psutil.Process:
    return next(child for child in psutil.Process(buildah.pid).children(True) if "python" in child.cmdline()[0])


def files_in(folder: Path) -> dict[Path, int]:
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*") if not path.is_dir()}


def check_packages(container: Container) -> None:
    pinned = set((PROJECT / "constraints.txt").read_text().split())
    installed = set(container.output("pip", "freeze", "--exclude=peakline").lower().replace("_", "-").split())
    report(installed <= pinned, f"{len(installed)} packages, of which {len(installed - pinned)} are not pinned")


def check_service(container: Container, shared: Path) -> None:
    authority, token, scheduler = trustme.CA(), secrets.token_hex(16), free_port()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(shared / "server.pem")
    (shared / "tokens").write_text(f"default {token}\n")
    dask = f"tcp://127.0.0.1:{scheduler}"
    serve = ["--host=127.0.0.1", "--port=0", "--metrics-port=0", f"--dask={dask}", "--dask-threshold=500000"]
    serve += ["--tls-cert=/secrets/server.pem", "--tls-key=/secrets/server.pem", "--tokens-file=/secrets/tokens"]
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]

    with ExitStack() as stack:
        started = time.monotonic()
        process, log = stack.enter_context(container.running("peakline", "serve", *serve))
        ready = eventually(lambda: READY.search(log.read_text()), 300)
        seconds, program = time.monotonic() - started, program_of(process)
        server, everyone = Server(*ready.groups(), process, log), [program, *program.children()]
        idle = sum(member.memory_full_info().pss for member in everyone) / 2**20
        report(server.get("/readyz")[0] == 200, f"ready in {seconds:.1f} s, with {idle:.0f} MiB")
        report({member.uids().effective for member in everyone} == {10001}, "the server and its workers are user 10001")

        family, cache = (program.environ()[name] for name in ("NUMBA_CPU_NAME", "NUMBA_CACHE_DIR"))
        shipped = len(list((container.root / "opt/kernels" / family).rglob("*.nbc")))

        def compiled() -> int:
            return len(list(Path(f"/proc/{program.pid}/root{cache}").rglob("*.nbc"))) - shipped

        report(shipped > 0 and compiled() == 0, f"{shipped} kernels for {family}, and {compiled()} compiled at start")

        client = stack.enter_context(Client(server.address, token=token, ca=authority.cert_pem.bytes()))
        result = client.cluster(blobs())
        report(len(result.sizes) == 3, "it finds 3 blobs, over TLS with a token")
        client.append(dataset := client.create_dataset(), blobs())
        stored = client.result(job := client.start_job(dataset))
        report(np.array_equal(stored.labels, result.labels), "a stored job gives the same labels")
        report(np.array_equal(client.assign(job, blobs()).labels, result.labels), "so does assigning the same rows")

        stack.enter_context(container.running("dask", "scheduler", f"--port={scheduler}", *local))
        _, worker_log = stack.enter_context(container.running("dask", "worker", dask, "--nthreads=1", *local))
        eventually(lambda: "Registered to" in worker_log.read_text())
        report(client.cluster(blobs(300_000)).chosen["searched_on"] == "dask", "the image is a Dask worker")
        print(f"       these calls compiled {compiled()} more kernels")
    report(process.returncode == 0, "SIGTERM ends the server with status 0")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--debian-base", action="store_true", help="make the base with mmdebstrap, and pull no image")
    arguments = parser.parse_args()
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as name:
        buildah, shared = Buildah(Path(name)), Path(name, "secrets")
        shared.mkdir()
        base = ["--pull-never", f"--build-arg=BASE={buildah.make_debian_base()}"] if arguments.debian_base else []
        subprocess.run([*buildah.command, "build", "--isolation=chroot", *base, "--tag", IMAGE, PROJECT], check=True)
        container = Container(buildah, shared)
        before = files_in(container.root)
        check_packages(container)
        check_service(container, shared)
        changed = sorted(str(path) for path, _ in files_in(container.root).items() ^ before.items())
        report(not changed, f"files written outside the volumes: {', '.join(changed) or 'none'}")


if __name__ == "__main__":
    main()
