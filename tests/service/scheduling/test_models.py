"""Work on stored models: where it runs, what it waits for, and the memory that it holds."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from peakline_client import Client
from tests.servers import eventually, open_files, running_server
from tests.service.rows import blobs
from tests.service.stores import finished, refused, slow_job, stored

ROWS = blobs()


@pytest.fixture(scope="module")
def server():
    with running_server(queue_length=2) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture
def client(server):
    with Client(server.address, retry_seconds=0) as connected:
        yield connected


@contextmanager
def workers_suspended(server):
    workers = server.workers()
    for worker in workers:
        worker.suspend()
    try:
        yield
    finally:
        for worker in workers:
            worker.resume()


def test_bulk_assigns_and_recuts_are_admitted_to_workers_and_hold_up_nothing_else(server, client):
    job = finished(client, ROWS)
    labels = client.assign(job, ROWS + 0.01).labels
    with ThreadPoolExecutor(5) as threads, workers_suspended(server):
        assigns = [threads.submit(client.assign, job, ROWS + 0.01) for _ in range(3)]
        eventually(lambda: server.metric("peakline_queue_depth") == 1, 20)
        recut = threads.submit(client.recut, job, n_clusters=2)
        eventually(lambda: server.metric("peakline_queue_depth") == 2)
        assert server.metric("peakline_running_jobs") == 2 and server.metric("peakline_reserved_memory_bytes")
        for call in (lambda: client.assign(job, ROWS), lambda: client.recut(job, n_clusters=2)):
            with refused("QUEUE_FULL", "assigns and recuts") as caught:
                call()
            assert caught.value.retry_after == 1
        assert client.assign(job, ROWS[:1] + 0.01).labels == labels[0]
        assert client.offset(stored(client, ROWS[:1])) == 1
        small_job = threads.submit(client.cluster, ROWS)  # its queue is not the full one
        eventually(lambda: server.metric("peakline_queue_depth") == 3)
    assert all(assign.result().labels.tolist() == labels.tolist() for assign in assigns)
    assert (len(recut.result().sizes), len(small_job.result().sizes)) == (2, 3)


def test_a_job_follows_the_previous_one_in_its_one_task(server, client):
    earlier = finished(client, ROWS)
    tasks = server.metric("peakline_stage_seconds_count", stage="queue")
    later = finished(client, blobs(seed=1), previous=earlier)
    assert server.metric("peakline_stage_seconds_count", stage="queue") == tasks + 1
    assert sorted(client.result(later).cluster_ids) == [0, 1, 2]


def test_a_long_job_holds_up_no_work_on_a_large_model(server, client):
    rows = blobs(90_000)
    job = finished(client, rows)
    long = slow_job(client)
    eventually(lambda: client.describe_job(long).stage == "search")
    np.testing.assert_array_equal(client.assign(job, rows).labels, client.result(job).labels)
    assert len(client.recut(job, n_clusters=2).sizes) == 2
    finished(client, ROWS, previous=job)
    assert client.cancel_job(long).state == "cancelled"
    eventually(lambda: not server.metric("peakline_running_jobs"))


def test_few_rows_and_many_get_the_same_answers(client):
    rows = np.random.default_rng(0).normal(size=(3100, 64)) + np.arange(3100)[:, None] % 3 * 9
    job = finished(client, rows[:3000])
    together = client.assign(job, rows[3000:])
    singly = client.assign(job, iter(rows[3000:, None]))
    for name in ("labels", "noise", "confidence"):
        np.testing.assert_array_equal(getattr(singly, name), getattr(together, name))


def test_a_model_is_in_memory_once_and_leaves_every_process_with_its_job(server, client):
    def sizes():
        processes = (server.process, *server.workers())
        return [file.st_size for process in processes for path, file in open_files(process) if "memfd:" in str(path)]

    for job in client.list_jobs():
        client.delete_job(job.id)
    eventually(lambda: not sizes(), 10)
    rows = np.random.default_rng(0).random((2000, 1000), np.float32)
    job = finished(client, rows)
    client.assign(job, rows[:100] + 1)
    assert set(sizes()) == {server.metric("peakline_model_cache_bytes")}
    assert rows.nbytes < sizes()[0] < 1.9 * rows.nbytes
    client.delete_job(job)
    eventually(lambda: not sizes(), 10)


def test_a_model_outlasts_the_workers_that_built_its_index(server, client):
    job = finished(client, ROWS)
    labels, restarts = client.assign(job, ROWS + 0.01).labels, server.metric("peakline_worker_restarts_total")
    for worker in server.workers():
        worker.kill()
    eventually(lambda: server.metric("peakline_worker_restarts_total") == restarts + 2)
    np.testing.assert_array_equal(client.assign(job, ROWS + 0.01).labels, labels)
