"""Each limit, and the retry delay. The queue and the memory limit are in `test_jobs.py`."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from google.rpc.error_details_pb2 import RetryInfo
from grpc_status import rpc_status

from peakline_client import Client, DeadlineExceeded, ResourceExhausted
from peakline_client.v1.clustering_pb2 import ClusterRequest
from tests.servers import eventually, running_server
from tests.service import raw
from tests.service.refusals import refusal
from tests.service.rows import blobs, long_job

SIZES = {"max_rows": 200_000, "max_columns": 8, "max_dataset_values": 4000, "max_message": "5MiB"}


@pytest.fixture(scope="module")
def cramped():
    with running_server(**SIZES, max_uploads=2, queue_length=1, spool_limit="3MiB") as server:
        yield server


@pytest.fixture(scope="module")
def hasty():
    with running_server(idle_seconds=1, upload_seconds=3, job_seconds=2, connection_seconds=0.2) as server:
        yield server


@pytest.fixture
def client(cramped):
    with Client(cramped.address, retry_seconds=0) as connected:
        yield connected
    eventually(lambda: cramped.metric("peakline_uploads") + cramped.metric("peakline_spool_bytes") == 0)


@pytest.fixture
def hold(cramped):
    """Begins uploads that stay open until `hold.close()`."""
    with raw.plain_channel(cramped) as channel, ExitStack() as stack:

        def begin(rows):
            received = cramped.metric("peakline_received_rows_total")
            stack.enter_context(raw.held_open(channel, "ClusterStream", raw.upload_of(rows)[:2]))
            eventually(lambda: cramped.metric("peakline_received_rows_total") == received + len(rows))

        begin.close = stack.close
        yield begin


@pytest.mark.parametrize(
    ("points", "reason", "setting"),
    [
        (np.ones((200_001, 1), np.float32), "TOO_MANY_ROWS", "--max-rows"),
        (itertools.repeat(np.ones((50_000, 1), np.float32)), "TOO_MANY_ROWS", "--max-rows"),
        (np.ones((5, 9)), "TOO_MANY_COLUMNS", "--max-columns"),
        (np.ones((60_000, 8)), "JOB_TOO_LARGE", "--spool-limit"),
    ],
    ids=["rows", "endless rows", "columns", "spool"],
)
def test_too_large_an_input_names_the_setting_and_invites_no_retry(client, points, reason, setting):
    error = refusal(ResourceExhausted, client.cluster, points)
    assert (error.reason, error.retry_after) == (reason, None)
    assert setting in error.message


def test_an_input_at_the_limits_is_taken(client):
    assert len(client.cluster(np.arange(200_000, dtype=np.float32)[:, None] % 3).labels) == 200_000
    assert client.cluster(np.eye(8)).centres.shape[1] == 8


def test_too_large_a_message_is_refused(cramped):
    with raw.plain_channel(cramped) as channel:
        answer = raw.send(channel, "Cluster", [ClusterRequest(array=raw.array_of(np.ones((700_000, 1))))])
    assert answer.code == "RESOURCE_EXHAUSTED"
    assert str(5 * 2**20) in answer.message


def test_a_dataset_is_bounded_across_producers_but_a_replay_takes_no_room(client):
    dataset, rows = client.create_dataset(), blobs(1500)
    assert refusal(ResourceExhausted, client.append, dataset, np.ones((1, 9))).reason == "TOO_MANY_COLUMNS"
    client.append(dataset, rows, producer="a")
    assert refusal(ResourceExhausted, client.append, dataset, rows[:501], producer="b").reason == "DATASET_FULL"
    client.append(dataset, rows[:500], producer="b")
    assert client.append(dataset, rows, producer="a", offset=0) == 1500
    assert refusal(ResourceExhausted, client.append, dataset, rows[:1], producer="c").reason == "DATASET_FULL"
    assert client.describe_dataset(dataset).rows == 2000


def test_chunks_too_small_to_be_counted_each_time_still_fill_a_dataset(client):
    client.append(dataset := client.create_dataset(), blobs(1950))
    error = refusal(ResourceExhausted, client.append, dataset, itertools.repeat(np.ones((5, 2)), 30))
    assert (error.reason, client.describe_dataset(dataset).rows) == ("DATASET_FULL", 2000)


def test_idle_uploads_are_bounded_but_hold_no_place_in_the_queue(cramped, client, hold):
    hold(blobs(30_000))
    assert len(client.cluster(blobs(30_000)).labels) == 30_000
    hold(blobs())
    assert len(client.cluster(blobs()).sizes) == 3
    assert refusal(ResourceExhausted, client.append, client.create_dataset(), blobs()).reason == "TOO_MANY_UPLOADS"
    with raw.plain_channel(cramped) as channel:
        call = raw.start(channel, "ClusterStream", raw.upload_of(blobs()))
        assert raw.answer_of(call).reason == "TOO_MANY_UPLOADS"
    assert rpc_status.from_call(call).details[1].Unpack(retry := RetryInfo())
    assert retry.retry_delay.seconds == 1


def test_the_client_waits_out_the_retry_delay_until_the_spool_has_room(cramped, client, hold):
    def refusals():
        return cramped.metric("peakline_errors_total", reason="SPOOL_FULL")

    hold(rows := blobs(120_000))
    assert cramped.metric("peakline_spool_bytes") == rows.nbytes
    error = refusal(ResourceExhausted, client.cluster, rows)
    assert (error.reason, error.retry_after) == ("SPOOL_FULL", 1)

    before, tries = refusals(), []

    def note_try(stage, share):
        if (stage, share) == ("upload", 0):
            tries.append(time.monotonic())

    with Client(cramped.address) as patient, ThreadPoolExecutor(1) as thread:
        call = thread.submit(patient.cluster, rows, on_progress=note_try)
        eventually(lambda: refusals() > before)
        hold.close()
        assert len(call.result().labels) == len(rows)
    assert min(np.diff(tries)) >= error.retry_after


def test_a_silent_caller_is_dropped_from_every_call(hasty):
    with raw.plain_channel(hasty) as channel, ExitStack() as stack:
        silent = [(name, []) for name in raw.METHODS] + [("ClusterStream", raw.upload_of(blobs())[:2])]
        calls = [stack.enter_context(raw.held_open(channel, *sent))[0] for sent in silent]
        assert {raw.answer_of(call)[:2] for call in calls} == {("DEADLINE_EXCEEDED", "STREAM_IDLE")}
    assert hasty.metric("peakline_uploads") == 0


def test_a_caller_that_does_not_read_its_result_is_dropped(hasty):
    def dropped():
        return hasty.metric("peakline_calls_total", method="ClusterStream", code="DEADLINE_EXCEEDED")

    before, requests = dropped(), raw.upload_of(np.zeros((1_000_000, 1), np.float32))
    requests[0].start.options.decision_graph = True  # a result of 26 MB, which no buffer holds
    with raw.plain_channel(hasty) as channel, raw.held_open(channel, "ClusterStream", requests) as (call, _):
        eventually(lambda: dropped() > before)
        answer = raw.answer_of(call)
    assert answer.reason == "STREAM_IDLE"
    assert "read nothing" in answer.message


def test_an_upload_that_trickles_is_cut_off_by_its_own_limit_and_not_by_the_connections_age(hasty):
    def trickle():
        while True:
            time.sleep(0.05)
            yield np.ones((1, 2))

    with Client(hasty.address) as client:
        assert refusal(DeadlineExceeded, client.cluster, trickle()).reason == "UPLOAD_TOO_SLOW"


def test_a_job_that_runs_too_long_is_stopped(hasty):
    with Client(hasty.address) as client:
        error = refusal(DeadlineExceeded, client.cluster, **long_job(200_000))
    assert error.reason == "JOB_TOO_SLOW"
    eventually(lambda: hasty.metric("peakline_running_jobs") == 0, seconds=5)
