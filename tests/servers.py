"""Runs the real `peakline serve` in another process."""

import http.client
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from prometheus_client.parser import text_string_to_metric_families

PEAKLINE = [sys.executable, "-c", "from peakline_service.cli import app; app(prog_name='peakline')"]
READY = re.compile(r"Ready on (\S+), with metrics at (\S+/metrics)")
COLD_START_SECONDS = 500


@dataclass
class Server:
    address: str
    metrics_url: str
    process: subprocess.Popen
    log: Path

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def get(self, path):
        """The status and text of a page on the metrics port."""
        with closing(http.client.HTTPConnection(urlsplit(self.metrics_url).netloc, timeout=10)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def metrics_text(self):
        return self.get("/metrics")[1]

    def metric(self, name, **labels):
        """The sum of the samples with this name and these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.metrics_text())
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )


def open_files(process):
    """The path and status of each. psutil does not list those that have no name."""
    found = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            found.append((link.readlink(), link.stat()))
    return found


def spool_files(process, folder):
    """The uploads that a process holds open."""
    return [path for path, file in open_files(process) if path.parent == folder and file.st_size > 2**20]


def eventually(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


@contextmanager
def running_server(*, environment=None, command=PEAKLINE, **settings):
    """A ready server on free loopback ports: `running_server(queue_length=1)`. A variable set to None is removed."""
    options = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in ({"port": 0, "metrics_port": 0} | settings).items()
    ]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PEAKLINE_")}
    with tempfile.NamedTemporaryFile(suffix=".log") as output, tempfile.TemporaryDirectory() as data_folder:
        inherited["PEAKLINE_STORE"] = str(Path(data_folder, "store"))  # never the user's own
        variables = {name: value for name, value in (inherited | (environment or {})).items() if value is not None}
        log = Path(output.name)
        process = subprocess.Popen([*command, "serve", *options], stdout=output, stderr=output, env=variables)

        def ready():
            assert process.poll() is None, log.read_text()
            return READY.search(log.read_text())

        try:
            yield Server(*eventually(ready, COLD_START_SECONDS).groups(), process, log)
        finally:
            process.terminate()
            try:
                process.wait(40)
            finally:
                process.kill()


def failed_start(*options, **variables):
    """What a server says when it refuses to start."""
    command = [*PEAKLINE, "serve", "--port=0", "--metrics-port=0", *options]
    ended = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=60)
    assert ended.returncode != 0
    assert "Traceback" not in ended.stderr
    return ended.stderr
