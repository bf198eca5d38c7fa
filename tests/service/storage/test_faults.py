"""A store that is full, out of reach or damaged gives a clear error, and the server goes on."""

import re
import resource
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import psutil
import pytest

from peakline_client import Client, DataLoss, Unavailable
from peakline_service.server import private_server
from tests.servers import PEAKLINE, eventually, running_server
from tests.service.rows import assert_same, blobs
from tests.service.stores import (
    finished,
    free_ports,
    refused,
    s3_environment,
    slow_job,
    stored,
)

ROWS = blobs()

DAMAGE = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[:-1],
    "halved": lambda data: data[: len(data) // 2],
    "lengthened": lambda data: data + b"\0",
    "early bit": lambda data: data[:9] + bytes([data[9] ^ 1]) + data[10:],
    "middle bit": lambda data: data[: len(data) // 2] + bytes([data[len(data) // 2] ^ 1]) + data[len(data) // 2 + 1 :],
}


@pytest.fixture(scope="module")
def lone(tmp_path_factory):
    """A server that caches only one model and looks at its store only when called, its client, and its folder."""
    folder = tmp_path_factory.mktemp("lone") / "store"
    with (
        running_server(store=folder, model_cache=0, lease_seconds=3600, queue_length=3, memory_limit="1GiB") as server,
        Client(server.address, retry_seconds=0) as client,
    ):
        yield server, client, folder


def files_of(folder, *ids):
    found = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in found if any(id.encode().hex() in str(path) for id in ids))


def test_one_shot_calls_write_nothing_and_the_default_store_is_in_the_data_folder(tmp_path, monkeypatch):
    for name in ("PEAKLINE_STORE", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    with private_server() as address, Client(address) as client:
        client.cluster(ROWS)
    environment = {"PEAKLINE_STORE": None, "XDG_DATA_HOME": str(tmp_path)}
    with running_server(environment=environment) as server, Client(server.address) as client:
        client.cluster(blobs(90_000))
        assert client.list_datasets() == client.list_jobs() == list(tmp_path.iterdir()) == []
        client.create_dataset()
    assert (tmp_path / "peakline" / "store").stat().st_mode & 0o777 == 0o700


def test_any_damaged_file_gives_an_error_and_never_a_wrong_result(lone):
    _, client, folder = lone
    dataset, decoy = stored(client, np.split(ROWS, 3), ids=np.arange(900)), finished(client, ROWS[:9])
    job = client.start_job(dataset)
    expected = client.result(job)
    eventually(lambda: not files_of(folder / "tenants" / b"default".hex() / "pending", job))

    def use_everything():
        client.assign(decoy, ROWS[:1])  # pushes the job's model out of the cache
        assert_same(client.result(job), expected)
        client.assign(job, ROWS[:1])
        again = client.start_job(dataset)
        try:
            assert_same(client.result(again), expected)
        finally:
            client.delete_job(again)

    files = files_of(folder, dataset, job)
    assert len(files) == 11
    for path, neighbour in zip(files, files[1:] + files[:1], strict=True):
        sound = path.read_bytes()
        for data in [*(damage(sound) for damage in DAMAGE.values()), neighbour.read_bytes()]:
            path.write_bytes(data)
            with refused("STORE_DAMAGED", "stored object .* was"):
                use_everything()
        path.write_bytes(sound)
    (files[0].parent / ".DS_Store").touch()
    use_everything()

    files[1].unlink()
    with pytest.raises(DataLoss, match="is missing"):
        use_everything()
    for path in files:
        path.write_bytes(b"")
    assert client.delete_dataset(dataset) and client.delete_job(job)
    assert not files_of(folder, dataset, job)


def test_a_newer_format_is_refused_by_name_and_keeps_nothing_else_from_expiring(lone, serve):
    _, client, folder = lone
    brief = finished(client, ROWS, ttl_seconds=3)
    (path,) = files_of(folder, dataset := client.create_dataset())
    data = b"PEAKLINE" + struct.pack("<I", 3) + path.read_bytes()[12:-4]
    path.write_bytes(data + struct.pack("<I", zlib.crc32(data)))
    with refused("STORE_TOO_NEW", "format 3, but this server reads up to 2"):
        client.describe_dataset(dataset)
    serve(store=folder, lease_seconds=0.5)
    eventually(lambda: not files_of(folder, brief), 20)
    client.delete_dataset(dataset)


def test_a_full_disk_refuses_writes_until_there_is_room(lone):
    """Without privileges, the nearest thing to a full disk is a limit on the size of the server's files."""
    server, client, folder = lone
    process, rows = psutil.Process(server.process.pid), blobs(30_000)
    dataset, limits = stored(client, rows), process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with refused("STORE_FULL"):
            client.append(dataset, rows)
        with refused("STORE_FULL"):
            client.result(client.start_job(dataset))
        assert len(client.cluster(ROWS).sizes) == 3
    finally:
        process.rlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(folder.rglob("*#*"))
    assert client.append(dataset, rows) == len(client.result(client.start_job(dataset)).labels) == 60_000


def test_a_folder_that_has_gone_is_not_taken_for_an_empty_store(lone):
    _, client, folder = lone
    dataset = stored(client, ROWS)
    away = folder.rename(folder.with_name("away"))
    for call in (client.create_dataset, client.list_datasets, lambda: client.append(dataset, ROWS)):
        with refused("STORE_UNAVAILABLE", "folder has gone"):
            call()
    away.rename(folder)
    assert client.offset(dataset) == 900


def test_limits_refuse_a_job_at_its_start(lone):
    _, client, _ = lone
    with refused("JOB_TOO_LARGE"):
        client.start_job(stored(client, np.zeros((10_000_000, 1), np.float32)))
    jobs = [slow_job(client, 200_000) for _ in range(3)]
    with refused("QUEUE_FULL"):
        slow_job(client, 200_000)
    jobs.append(finished(client, ROWS))  # small jobs have a queue of their own
    for job in jobs:
        client.delete_job(job)


def test_the_cache_keeps_to_its_limit(lone):
    server, client, _ = lone
    sizes = []
    for job in (finished(client, blobs(9000)), finished(client, ROWS)):
        client.assign(job, ROWS[:1])
        sizes.append(server.metric("peakline_model_cache_bytes"))
    assert 0 < sizes[1] < sizes[0] / 5


def test_an_unreachable_bucket_gives_a_clear_error_after_bounded_retries(serve):
    server, client = serve(store="s3://peakline", environment=s3_environment(*free_ports(1)))
    with refused("STORE_UNAVAILABLE"):
        client.list_datasets()
    with Client(server.address, retry_seconds=1) as patient, pytest.raises(Unavailable):
        patient.create_dataset()
    assert 2 <= server.metric("peakline_calls_total", method="CreateDataset") <= 10
    assert len(client.cluster(ROWS).sizes) == 3


@pytest.mark.parametrize("location", ["ftp://127.0.0.1/store", "memory:///"])
def test_a_store_of_an_unknown_kind_stops_the_start(location):
    command = [*PEAKLINE, "serve", "--port=0", "--metrics-port=0", f"--store={location}"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, "Cannot use this --store" in ended.stderr) == (1, True)


@pytest.mark.strace
def test_a_chunk_and_its_folders_are_synced_before_the_acknowledgement(lone, tmp_path):
    server, client, _ = lone
    dataset, trace = client.create_dataset(), tmp_path / "trace"
    calls = "trace=fsync,link,linkat,sendmsg"
    command = ["strace", "-f", "-y", "-s", "999", "-e", calls, "-o", trace, "-p", str(server.process.pid)]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as tracer:
        try:
            assert b"attached" in tracer.stderr.readline()
            end = client.append(dataset, ROWS[:0x5A], offset=0)
        finally:
            tracer.terminate()
    text = trace.read_text()
    chunk = Path(re.search(r'link.*"([^"]*/0{20})"', text)[1])
    reply = text.rindex("\\10" + chr(end))  # the reply's two bytes: field 1, then the offset
    assert text.index(f"<{chunk}#") < text.index(f'"{chunk}"') < text.rindex(f"<{chunk.parent}>") < reply
    assert all(text.index(f"<{folder}>") < reply for folder in chunk.parents[:4])
