"""Real stores, and replicas on them that can be killed."""

import json
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from uuid import uuid4

import numpy as np
import obstore
import pytest
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from peakline_client import PeaklineError
from tests.servers import eventually, running_server

LEASE_SECONDS = 1.5
KEY, SECRET = "peakline", "for-tests-only"


@dataclass
class Store:
    location: str
    environment: dict
    objects: object  # for looking at what is stored

    def paths(self, containing=""):
        """Callers' names are in hexadecimal there."""
        return [
            item["path"] for item in obstore.list(self.objects).collect() if containing.encode().hex() in item["path"]
        ]


def folder_store(path):
    return Store(str(path), {}, LocalStore(path))


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def s3_environment(port):
    """With an endpoint and keys, obstore looks nowhere else for either."""
    return {
        "AWS_ENDPOINT": f"http://127.0.0.1:{port}",
        "AWS_ENDPOINT_URL": None,
        "AWS_ENDPOINT_URL_S3": None,
        "AWS_ALLOW_HTTP": "true",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_SESSION_TOKEN": None,
        "AWS_REGION": "us-east-1",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }


@contextmanager
def running_s3():
    """SeaweedFS, wholly on loopback."""
    weed = shutil.which("weed")
    assert weed, "The S3 tests need SeaweedFS's `weed` on the PATH, as .ci/run arranges."
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    identity = {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))
        command = [weed, "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
        command += [f"-{name}={port}" for name, port in ports.items()]
        command += ["-master.telemetry=false", "-s3.port.iceberg=0", "-s3.config=s3.json", "-volume.max=100"]
        command += [f"-{part}.localSocket={folder}/{part}.sock" for part in ("s3", "filer")]
        command += ["-master.volumeSizeLimitMB=256", "-volume.minFreeSpace=0"]
        log = stack.enter_context(Path(folder, "log").open("w"))
        process = stack.enter_context(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, env={}))
        stack.callback(process.kill)

        environment = s3_environment(ports["s3.port"])
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("no_proxy", "127.0.0.1")
        bucket = partial(
            S3Store,
            "peakline",
            endpoint=environment["AWS_ENDPOINT"],
            access_key_id=KEY,
            secret_access_key=SECRET,
            region="us-east-1",
            retry_config={"max_retries": 0},
        )
        # A conditional write that comes before SeaweedFS's locks are up hangs for 20 seconds.
        impatient = bucket(client_options={"allow_http": True, "timeout": "1s"})

        def takes_writes():
            assert process.poll() is None, Path(folder, "log").read_text()
            with suppress(BaseError, OSError):  # an administrator's write makes the bucket
                return obstore.put(impatient, f"ready/{uuid4()}", bytes(100_000), mode="create")

        eventually(takes_writes)
        yield Store("s3://peakline/store", environment, bucket(client_options={"allow_http": True}))


class Replicas(ExitStack):
    """Two servers, which keep their ports when they are restarted."""

    def __init__(self, store):
        super().__init__()
        self.store = store
        self.ports = free_ports(2)
        self.servers = [None, None]

    def __enter__(self):
        for number in range(2):
            self.start(number)
        return self

    def address(self, *numbers):
        """Of the first of these replicas that answers."""
        return "ipv4:" + ",".join(f"127.0.0.1:{self.ports[number]}" for number in numbers)

    def start(self, number):
        settings = {"store": self.store.location, "port": self.ports[number], "lease_seconds": LEASE_SECONDS}
        self.servers[number] = self.enter_context(running_server(environment=self.store.environment, **settings))

    def kill(self, number):
        self.servers[number].process.kill()
        self.servers[number].process.wait()

    def busy(self):
        """The number of the replica that has a job on a worker, once one has."""
        return eventually(lambda: [n for n in range(2) if self.servers[n].metric("peakline_running_jobs")])[0]


def stored(client, points, **arguments):
    """A new dataset that holds these rows."""
    dataset = client.create_dataset()
    client.append(dataset, points, **arguments)
    return dataset


def finished(client, points, **options):
    job = client.start_job(stored(client, points), **options)
    client.result(job)
    return job


def slow_job(client, rows=400_000):
    """By default it takes far longer than any test waits."""
    return client.start_job(stored(client, np.random.default_rng(0).random((rows, 24), np.float32)), search="exact")


@contextmanager
def refused(reason, match=None):
    with pytest.raises(PeaklineError, match=match) as caught:
        yield caught
    assert caught.value.reason == reason
