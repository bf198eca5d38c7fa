"""SIGKILL for replicas, producers and workers."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from peakline_client import Client
from tests.servers import eventually
from tests.service.producer import ROWS, rows_of
from tests.service.rows import assert_same
from tests.service.stores import refused, slow_job, stored

ROUNDS = 4  # each kills a replica and four producers


def test_no_row_is_lost_or_doubled_while_replicas_and_producers_are_killed(pair):
    with Client(pair.address(0, 1)) as client, ExitStack() as stack:
        dataset, acknowledged = client.create_dataset(), [0] * 4

        def start(number, step):
            address = pair.address(number % 2, 1 - number % 2)
            command = [sys.executable, "-m", "tests.service.producer", address, dataset, str(number), str(step)]
            process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            stack.callback(process.kill)
            return process

        def run_together(producers):
            for number, process in enumerate(producers):
                assert int(process.stdout.readline()) >= acknowledged[number]
            for process in producers:
                process.stdin.close()

        def await_acknowledgements(producers):
            for process in producers:
                for _ in range(8):
                    int(process.stdout.readline())

        for turn in range(ROUNDS):
            producers = [start(number, 601 + 170 * turn + 13 * number) for number in range(4)]
            run_together(producers)
            await_acknowledgements(producers)
            pair.kill(turn % 2)
            await_acknowledgements(producers)
            for number, process in enumerate(producers):
                process.kill()
                assert process.wait() == -signal.SIGKILL  # so it was still at work
                acknowledged[number] = max([acknowledged[number], *map(int, process.stdout)])
            pair.start(turn % 2)
        producers = [start(number, 30_011) for number in range(4)]
        run_together(producers)
        assert [process.wait() for process in producers] == [0] * 4

        result = client.result(client.start_job(dataset))
        np.testing.assert_array_equal(result.ids, np.arange(4 * ROWS))
        assert_same(result, client.cluster(map(rows_of, range(4))))


def test_appends_without_an_offset_survive_a_killed_replica_exactly_once(pair):
    with Client(pair.address(0, 1)) as client, ThreadPoolExecutor(1) as threads:
        dataset, rows, ids = client.create_dataset(), np.zeros((30_000, 1000), np.float32), np.arange(30_000)
        appending = threads.submit(client.append, dataset, rows, ids=ids)
        eventually(lambda: client.offset(dataset))
        pair.kill(0)
        try:
            assert client.offset(dataset) < 30_000
            assert appending.result() == 30_000
            np.testing.assert_array_equal(client.result(client.start_job(dataset)).ids, ids)
        finally:
            pair.start(0)


def test_a_job_whose_replica_is_killed_finishes_on_the_other_and_lasts_through_restarts(pair):
    rows = rows_of(0)
    with Client(pair.address(0, 1)) as client:
        job = client.start_job(stored(client, rows))
        pair.kill(killed := pair.busy())
        try:
            result = client.result(job)
            assert client.describe_job(job).attempts == 2
            assert_same(result, client.cluster(rows))
            new_rows = rows_of(1)[:100]
            assigned, recut = client.assign(job, new_rows), client.recut(job, n_clusters=4)
        finally:
            pair.start(killed)

    with Client(pair.address(killed)) as restarted:  # and it did not finish the job
        assert_same(restarted.result(job), result)
        assert_same(restarted.recut(job, n_clusters=4), recut)
        np.testing.assert_array_equal(restarted.assign(job, new_rows).labels, assigned.labels)
        assert len(recut.sizes) == 4


def test_a_replica_that_was_only_paused_gives_way_to_the_first_result(store, pair):
    with Client(pair.address(0)) as client:
        job = client.start_job(stored(client, rows_of(0)))
    paused = pair.servers[busy := pair.busy()]
    with Client(pair.address(1 - busy)) as survivor, Client(pair.address(busy)) as sleeper:
        paused.process.send_signal(signal.SIGSTOP)
        try:
            result = survivor.result(job)
        finally:
            paused.process.send_signal(signal.SIGCONT)
        eventually(lambda: not paused.metric("peakline_stored_jobs_pending"))
        assert sleeper.result(job).seconds == result.seconds
    assert len({key.split("/")[-2] for key in store.paths(job) if "/attempts/" in key}) == 1


def test_a_stopped_server_hands_its_job_over_without_waiting_for_the_lease(serve):
    server, client = serve(lease_seconds=1000)
    job = slow_job(client)
    eventually(lambda: server.metric("peakline_running_jobs"))
    server.process.terminate()
    assert server.process.wait() == 0
    _, client = serve(lease_seconds=1000)
    eventually(lambda: client.describe_job(job).attempts == 2)


def test_a_job_that_keeps_killing_its_worker_fails_with_the_reason(serve):
    server, client = serve()
    job = slow_job(client)
    for attempt in (1, 2, 3):
        eventually(lambda: (now := client.describe_job(job)).attempts == attempt and now.stage == "search")  # noqa: B023
        max(server.workers(), key=lambda worker: worker.memory_info().rss).kill()
    with refused("WORKER_DIED", "3 worker processes died"):
        client.result(job)
    assert len(client.cluster([[0], [1]]).labels) == 2
