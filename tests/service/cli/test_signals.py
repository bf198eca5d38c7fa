"""A command that is told to stop leaves nothing behind, and prints no traceback."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from glob import glob

import numpy as np
import pytest

from tests.servers import PEAKLINE, eventually
from tests.service.table_files import lines

STOPS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@contextmanager
def started(folder, *arguments, ignored=None):
    """A command that works in `folder` and keeps its temporary files there."""
    # A test run in the background inherits ignored signals. Resetting them in a fork would wake gRPC there.
    settings = "; ".join(f"signal({number:d}, {'SIG_IGN' if number == ignored else 'SIG_DFL'})" for number in STOPS)
    launcher = f"import os, sys; from signal import *; {settings}; os.execv(sys.argv[1], sys.argv[1:])"
    with subprocess.Popen(
        [sys.executable, "-c", launcher, *PEAKLINE, *arguments],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("stop", STOPS)
def test_a_signal_while_writing_keeps_the_earlier_output(server, tmp_path, stop):
    np.save(tmp_path / "rows.npy", np.tile(np.random.default_rng(0).normal(size=(50, 20)), (10_000, 1)))
    (tmp_path / "out.jsonl").write_text("earlier")
    with started(tmp_path, "cluster", "rows.npy", "-o", "out.jsonl", "--address", server.address) as process:
        # Path.glob fails if a folder goes meanwhile, as the one that checks the destination does.
        eventually(lambda: process.poll() is not None or glob(".peakline-*/*", root_dir=tmp_path), 300)  # noqa: PTH207
        process.send_signal(stop)
        assert (process.communicate()[1], process.returncode) == (b"", 128 + stop)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.jsonl", "rows.npy"]
    assert (tmp_path / "out.jsonl").read_text() == "earlier"


@pytest.mark.parametrize("stop", STOPS)
def test_a_signal_while_reading_removes_the_copy_of_the_file(server, client, tmp_path, stop):
    os.mkfifo(tmp_path / "rows.csv")
    arguments = "dataset", "append", client.create_dataset(), "rows.csv", "--address", server.address
    with started(tmp_path, *arguments) as process, (tmp_path / "rows.csv").open("w"):
        eventually(lambda: list(tmp_path.glob("peakline-*/*")))
        process.send_signal(stop)
        assert (process.communicate()[1], process.returncode) == (b"", 128 + stop)
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]


def test_under_nohup_a_hangup_changes_nothing(server, tmp_path):
    os.mkfifo(tmp_path / "rows.csv")
    with started(tmp_path, "cluster", "rows.csv", "--address", server.address, ignored=signal.SIGHUP) as process:
        with (tmp_path / "rows.csv").open("w", encoding="utf-8") as pipe:
            process.send_signal(signal.SIGHUP)
            pipe.write("\n".join(lines()))
        assert (process.communicate()[1], process.returncode) == (b"", 0)
