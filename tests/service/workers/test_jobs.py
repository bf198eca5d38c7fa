"""Admission, cancellation and failing workers."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import numpy as np
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from peakline_client import Cancelled, Client, DeadlineExceeded, ResourceExhausted, Unavailable
from tests.servers import eventually, running_server, spool_files
from tests.service.rows import blobs, long_job

SMALL, LARGE = blobs(), blobs(30_000)


@pytest.fixture(scope="module")
def spool_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("spool")


@pytest.fixture(scope="module")
def server(spool_dir):
    with running_server(queue_length=2, memory_limit="1GiB", spool_dir=spool_dir) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture
def client(server):
    with Client(server.address, retry_seconds=0) as connected:
        yield connected
    eventually(lambda: server.metric("peakline_running_jobs") + server.metric("peakline_queue_depth") == 0)


@contextmanager
def call_under_way(server, **arguments):
    """The future of a call, which is cancelled on exit."""
    with ThreadPoolExecutor(1) as thread, Client(server.address, retry_seconds=0) as client:
        yield thread.submit(client.cluster, **arguments)


@contextmanager
def long_job_running(server, folder):
    """The future of a call whose search has begun, and its worker."""
    searching = threading.Event()
    with call_under_way(
        server, **long_job(), on_progress=lambda stage, _: stage == "search" and searching.set()
    ) as call:
        assert searching.wait(120)
        (worker,) = (worker for worker in server.workers() if spool_files(worker, folder))
        yield call, worker


def test_a_caller_that_leaves_frees_the_worker_and_the_spool(server, client, spool_dir):
    with long_job_running(server, spool_dir) as (call, _):
        assert server.metric("peakline_reserved_memory_bytes") > long_job()["points"].nbytes
    assert isinstance(call.exception(), Cancelled)
    eventually(lambda: server.metric("peakline_running_jobs") == 0, seconds=5)
    assert server.metric("peakline_reserved_memory_bytes") == 0
    assert len(client.cluster(LARGE).labels) == len(LARGE)
    assert not any(spool_files(process, spool_dir) for process in (server.process, *server.workers()))


def test_a_deadline_stops_the_job_and_the_next_call_is_served(server, client):
    with pytest.raises(DeadlineExceeded):
        client.cluster(**long_job(), timeout=1)
    eventually(lambda: server.metric("peakline_running_jobs") == 0, seconds=5)
    assert len(client.cluster(LARGE).labels) == len(LARGE)
    assert server.metric("peakline_calls_total", code="DEADLINE_EXCEEDED") == 1


def test_a_worker_that_ignores_a_cancellation_is_killed_and_replaced(server, client, spool_dir):
    with long_job_running(server, spool_dir) as (_, worker):
        worker.suspend()
    eventually(lambda: not worker.is_running(), seconds=5)
    assert len(client.cluster(LARGE).labels) == len(LARGE)


def test_a_worker_that_dies_costs_one_job(server, client, spool_dir):
    restarts = server.metric("peakline_worker_restarts_total")
    with long_job_running(server, spool_dir) as (call, worker), call_under_way(server, points=LARGE) as next_call:
        eventually(lambda: server.metric("peakline_queue_depth") == 1)
        worker.kill()
        assert isinstance(call.exception(), Unavailable)
        assert call.exception().reason == "WORKER_DIED"
        assert len(next_call.result().labels) == len(LARGE)
    assert server.metric("peakline_worker_restarts_total") == restarts + 1


def test_a_server_with_a_full_queue_refuses_large_jobs_but_runs_small_ones(server, client, spool_dir):
    with long_job_running(server, spool_dir) as (call, _), call_under_way(server, points=LARGE):
        eventually(lambda: server.metric("peakline_queue_depth") == 1)
        with call_under_way(server, points=LARGE):
            eventually(lambda: server.metric("peakline_queue_depth") == 2)
            with pytest.raises(ResourceExhausted) as caught:
                client.cluster(LARGE)
            assert (caught.value.reason, caught.value.retry_after) == ("QUEUE_FULL", 1)
            assert len(client.cluster(SMALL).sizes) == len(client.cluster(iter([SMALL])).sizes) == 3
            client.append(dataset := client.create_dataset(), SMALL)
            assert len(client.result(client.start_job(dataset), timeout=60).sizes) == 3
            with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
                health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=5)
            assert health.status == health.SERVING
            assert server.metric("peakline_running_jobs") == 1
            assert not call.done()


@pytest.mark.parametrize("shape", [(5_000_000, 768), (500_000, 768), (10**9, 2)])
def test_a_job_known_to_be_too_large_is_refused_before_any_row_is_kept(server, client, shape):
    received = server.metric("peakline_received_rows_total")
    with pytest.raises(ResourceExhausted, match=r"estimated [\d,]+ MiB.*limit is 1,024 MiB") as caught:
        client.cluster(np.broadcast_to(np.float32(1), shape))
    assert caught.value.reason == "JOB_TOO_LARGE"
    assert server.metric("peakline_received_rows_total") == received


def test_an_endless_upload_is_refused_once_it_is_too_large(client):
    with pytest.raises(ResourceExhausted, match="limit is 1,024 MiB"):
        client.cluster(itertools.repeat(np.ones((100_000, 1))))


def test_a_spool_that_cannot_be_written_fails_only_its_job(server, client):
    process = psutil.Process(server.process.pid)
    limits = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (2**21, limits[1]))
    try:
        with pytest.raises(ResourceExhausted, match="spool-dir") as caught:
            client.cluster(**long_job())
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, limits)
    assert caught.value.reason == "SPOOL_FAILED"
    assert len(client.cluster(LARGE).labels) == len(LARGE)


def test_a_killed_server_leaves_no_worker_and_no_file(tmp_path):
    with running_server(spool_dir=tmp_path) as server, long_job_running(server, tmp_path) as (call, _):
        workers = server.workers()
        server.process.kill()
        assert isinstance(call.exception(), Unavailable)
        eventually(lambda: all(map(has_ended, workers)), seconds=5)
    assert not list(tmp_path.iterdir())


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
