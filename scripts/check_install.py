"""Installs Peakline outside the checkout as a user would, and clusters with it: python -m scripts.check_install

The wheel is built from the files as they are, and the git URL gives the last commit. No version is pinned, so this
tests the declared dependencies. Each server compiles its kernels, which makes it too slow for CI. Nothing is kept.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

from scripts.claims import report
from tests.servers import running_server
from tests.service.rows import blobs

PROJECT = Path(__file__).parents[1]
CALL = """
import sys, numpy, peakline_client
with peakline_client.Client(sys.argv[1]) as client:
    print(client.cluster(numpy.load("blobs.npy")).sizes.tolist())
"""


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


def install(name: str, source: str | Path) -> Path:
    """The folder of programs of a new environment that holds `source`."""
    programs = Path(name, "bin").absolute()
    output(sys.executable, "-m", "venv", name)
    output(programs / "pip", "install", "--quiet", source)
    return programs


def install_client() -> Path:
    programs = install("client", PROJECT / "client")
    names = {line.partition("==")[0].lower() for line in output(programs / "pip", "list", "--format=freeze").split()}
    report(names.isdisjoint({"scipy", "numba", "peakline"}), f"the client installs with {', '.join(sorted(names))}")
    return programs


def check_server(name: str, source: str | Path, client: Path) -> None:
    programs = install(name, source)
    engine = Path(output(programs / "python", "-c", "import peakline_engine; print(peakline_engine.__file__)"))
    report(engine.is_relative_to(programs.parent), f"{name}: it installs outside the checkout")
    with running_server(command=[programs / "peakline"]) as server:
        sizes = output(client / "python", "-c", CALL, server.address)
        report(sizes == "[300, 300, 300]", f"{name}: it serves the lone client, which gets clusters of {sizes} rows")

    output(programs / "peakline", "cluster", "blobs.npy", f"--output={name}.csv", f"--plot={name}.png")
    sizes = np.bincount(np.genfromtxt(f"{name}.csv", delimiter=",", names=True)["label"].astype(int)).tolist()
    report(sizes == [300] * 3 and Path(f"{name}.png").exists(), f"{name}: `peakline cluster` labels and plots {sizes}")


def main() -> None:
    os.environ.pop("PYTHONPATH", None)  # which could lead back to the checkout
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        np.save("blobs.npy", blobs())
        client = install_client()
        output(client / "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir=dist", PROJECT)
        (wheel,) = Path("dist").glob("*.whl")
        check_server("wheel", wheel, client)
        check_server("git", f"git+{PROJECT.as_uri()}", client)


if __name__ == "__main__":
    main()
