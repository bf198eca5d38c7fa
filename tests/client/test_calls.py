"""Both clients against a real server."""

import asyncio
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import grpc
import numpy as np
import pytest

import peakline_engine
from peakline_client import AsyncClient, Client, DeadlineExceeded, InvalidArgument, Unavailable
from tests.servers import eventually
from tests.service.rows import assert_same, blobs, long_job

B = blobs()


def with_client(address, *args, **kwargs):
    with Client(address) as client:
        return client.cluster(*args, **kwargs)


def with_async_client(address, *args, **kwargs):
    async def call():
        async with AsyncClient(address) as client:
            return await client.cluster(*args, **kwargs)

    return asyncio.run(call())


@pytest.fixture(params=[with_client, with_async_client])
def connect(request):
    return request.param


@pytest.fixture
def cluster(connect, server):
    return lambda *args, **kwargs: connect(server.address, *args, **kwargs)


@pytest.mark.parametrize("rows", [900, 90_000], ids=["unary", "spooled"])
def test_the_result_is_the_engines(cluster, rows):
    points = blobs(rows)
    expected = peakline_engine.cluster(points, peakline_engine.parse_options({}))
    result = cluster(points)
    assert_same(result, expected)
    assert list(result.seconds) == list(expected.seconds)


@pytest.mark.parametrize("size", [1, 7, 900])
def test_chunk_size_changes_nothing(cluster, size):
    assert_same(cluster(B[start : start + size] for start in range(0, len(B), size)), cluster(B))


def test_a_producer_may_reuse_its_buffer_and_stays_on_the_callers_thread(cluster):
    threads = set()

    def produce():
        buffer = np.empty((100, 2))
        for chunk in np.split(B, 9):
            threads.add(threading.current_thread())
            buffer[:] = chunk
            yield buffer

    assert_same(cluster(produce()), cluster(B))
    assert threads == {threading.current_thread()}


def test_options_reach_the_engine(cluster):
    result = cluster(B, method="auto", n_clusters=np.int64(5), scale="minmax", metric=None)
    assert len(result.sizes) == 5
    assert result.chosen["scale"] == "minmax"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"clusters": 3}, "no option 'clusters'.*n_clusters"),
        ({"metric": "manhattan"}, "one of euclidean, cosine, haversine"),
        ({"metric": 1}, "one of euclidean"),
        ({"n_clusters": "3"}, "whole number"),
        ({"n_clusters": 2.5}, "whole number"),
        ({"n_clusters": True}, "whole number"),
        ({"n_clusters": 2**40}, "whole number"),
        ({"n_clusters": 0}, "n_clusters .* 1"),
    ],
)
def test_a_bad_option_is_named(client, options, words):
    with pytest.raises(InvalidArgument, match=words) as caught:
        client.cluster(B, **options)
    assert (caught.value.reason, caught.value.code) == ("INVALID_OPTION", grpc.StatusCode.INVALID_ARGUMENT)


def test_progress_runs_through_each_stage_once(cluster):
    reports = []
    result = cluster(blobs(150_000), on_progress=lambda *report: reports.append(report))
    stages = [(stage, [share for _, share in group]) for stage, group in groupby(reports, lambda report: report[0])]
    assert [stage for stage, _ in stages] == ["upload", "queue", *result.seconds]
    assert all(shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1) for _, shares in stages)


@pytest.mark.parametrize("error", [KeyError("mine"), grpc.RpcError("another service's")])
def test_a_broken_upload_clusters_nothing_and_raises_the_callers_exception(cluster, server, error):
    def produce():
        yield from np.split(B, 5)[:2]
        eventually(lambda: server.metric("peakline_uploads") == 1)
        raise error

    cancelled = server.metric("peakline_calls_total", code="CANCELLED")
    jobs = server.metric("peakline_stage_seconds_count", stage="queue")
    with pytest.raises(type(error)) as caught:
        cluster(produce())
    assert caught.value is error
    eventually(lambda: server.metric("peakline_calls_total", code="CANCELLED") > cancelled)
    assert server.metric("peakline_uploads") == 0
    assert server.metric("peakline_stage_seconds_count", stage="queue") == jobs


def test_a_refusal_ends_an_endless_upload_with_the_servers_reason(cluster):
    def produce():
        yield np.ones((10, 64))
        while True:
            yield np.full((2000, 64), np.inf)

    for _ in range(10):  # the refusal races with a write
        with pytest.raises(InvalidArgument, match="row 10, column 0") as caught:
            cluster(produce())
        assert caught.value.reason == "NOT_FINITE"


def test_an_exception_in_the_callback_stops_the_job(cluster, server):
    def interrupt(stage, share):
        if stage == "search":
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        cluster(**long_job(), on_progress=interrupt)
    eventually(lambda: server.metric("peakline_running_jobs") == 0, seconds=5)


def test_a_deadline_is_a_typed_error(cluster):
    with pytest.raises(DeadlineExceeded) as caught:
        cluster(**long_job(), timeout=0.2)
    assert caught.value.reason == "DEADLINE_EXCEEDED"


@pytest.mark.parametrize("points", [B, [B, B]], ids=["unary", "stream"])
def test_no_server_is_a_typed_error(connect, points):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable):
            connect(f"127.0.0.1:{unheard.getsockname()[1]}", points)


def test_only_the_async_client_takes_an_async_iterable(client, server):
    async def produce():
        for chunk in np.split(B, 3):
            await asyncio.sleep(0)
            yield chunk

    assert_same(with_async_client(server.address, produce()), client.cluster(B))
    with pytest.raises(TypeError, match="use AsyncClient"):
        client.cluster(produce())


def test_cancelling_a_task_stops_its_job_while_the_loop_serves_others(server):
    async def scenario():
        async with AsyncClient(server.address) as client:
            searching = asyncio.Event()
            call = client.cluster(**long_job(), on_progress=lambda stage, _: stage == "search" and searching.set())
            task = asyncio.create_task(call)
            await searching.wait()
            assert_same(*await asyncio.gather(client.cluster(B), client.cluster([B])))
            assert task.cancel()
            await asyncio.to_thread(eventually, lambda: server.metric("peakline_running_jobs") == 0, 5)

    asyncio.run(scenario())


def test_the_blocking_client_works_inside_an_event_loop(client):
    async def notebook_cell():
        return client.cluster(B), client.cluster(iter([B]))

    assert_same(*asyncio.run(notebook_cell()))


def test_threads_share_a_client(client):
    inputs = [blobs(300 + 3 * seed, seed) for seed in range(24)]
    with ThreadPoolExecutor(12) as threads:
        results = list(threads.map(lambda points: client.cluster([points] if len(points) % 2 else points), inputs))
    for points, result in zip(inputs, results, strict=True):
        assert_same(result, client.cluster(points))


def test_the_client_imports_only_its_three_dependencies():
    script = "import sys, peakline_client; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not modules & {"scipy", "numba", "pandas", "pydantic", "google.rpc", "peakline_engine", "peakline_service"}
