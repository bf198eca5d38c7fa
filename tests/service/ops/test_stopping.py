"""SIGTERM under load."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from peakline_client import Client, Unavailable
from tests.servers import eventually, running_server
from tests.service import raw
from tests.service.rows import assert_same, blobs


def test_readiness_goes_off_and_a_running_call_finishes_before_the_exit():
    *upload, commit = raw.upload_of(blobs(30_000))
    with (
        running_server(drain_seconds=600) as server,
        raw.plain_channel(server) as channel,
        raw.held_open(channel, "ClusterStream", upload) as (call, send_next),
    ):
        workers = server.workers()
        eventually(lambda: server.metric("peakline_uploads") == 1)
        assert (server.get("/readyz")[0], server.get("/livez")[0], server.get("/other")[0]) == (200, 200, 404)

        server.process.terminate()
        eventually(lambda: server.get("/readyz")[0] == 503)
        server.process.terminate()  # a second one changes nothing
        assert server.get("/livez")[0] == 200
        with Client(server.address, retry_seconds=0) as newcomer, pytest.raises(Unavailable):
            eventually(lambda: not newcomer.cluster(blobs()))

        send_next(commit)
        assert raw.answer_of(call).code == "OK"
        assert server.process.wait(30) == 0
        assert not any(worker.is_running() for worker in workers)
        assert "Traceback" not in server.log.read_text()


def test_calls_that_outlast_the_drain_go_to_another_replica(server, client):
    inputs, done = [blobs(), blobs(30_000)] * 2, threading.Event()
    expected = [client.cluster(points) for points in inputs]

    def keep_calling(points, result):
        while not done.is_set():
            assert_same(both.cluster(points), result)

    with (
        running_server(drain_seconds=0.2) as leaving,
        Client(f"ipv4:{leaving.address},{server.address}") as both,
        ThreadPoolExecutor(len(inputs)) as threads,
    ):
        for worker in leaving.workers():
            worker.suspend()  # so that no job there can finish in time
        callers = [threads.submit(keep_calling, *pair) for pair in zip(inputs, expected, strict=True)]
        try:
            eventually(lambda: leaving.metric("peakline_running_jobs") + leaving.metric("peakline_queue_depth") == 4)
            leaving.process.terminate()
            assert leaving.process.wait(30) == 0
        finally:
            done.set()
        assert [caller.exception() for caller in callers] == [None] * len(inputs)
