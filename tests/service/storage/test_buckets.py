"""The ways in which a bucket fails."""

import time

import numpy as np
import pytest

from peakline_client import Client
from peakline_client.v1.datasets_pb2 import AppendRequest
from peakline_client.v1.datasets_pb2_grpc import DatasetServiceStub
from tests.servers import running_server
from tests.service.buckets import running_bucket
from tests.service.raw import array_of, plain_channel
from tests.service.rows import assert_same, blobs
from tests.service.stores import LEASE_SECONDS, finished, refused, stored

ROWS = blobs()


@pytest.fixture(scope="module")
def on_s3():
    with (
        running_bucket() as bucket,
        running_server(**bucket.as_s3(), lease_seconds=LEASE_SECONDS) as server,
        Client(server.address, retry_seconds=0) as client,
    ):
        yield bucket, server, client


@pytest.fixture
def s3(on_s3):
    """A bucket with no fault yet, its server, and a client that does not retry."""
    on_s3[0].fault = lambda method, key, body: None
    return on_s3


def test_a_write_that_meets_a_conflict_is_tried_again(s3):
    bucket, _, client = s3
    expected, met = client.cluster(ROWS), set()

    def first_write_of_each_key(method, key, body):
        if method == "PUT" and key not in met:
            met.add(key)
            return 409

    dataset = client.create_dataset()
    bucket.fault = first_write_of_each_key
    assert client.append(dataset, ROWS, offset=0) == 900
    assert_same(client.result(client.start_job(dataset), timeout=120), expected)
    assert client.delete_dataset(dataset)
    client.create_dataset(dataset)
    assert client.append(dataset, ROWS[:5]) == client.describe_dataset(dataset).rows == 5
    assert all(any(part in key for key in met) for part in ("/rows/", "/result", "/outcome", "/deleted/"))


def test_a_deletion_that_never_gets_its_tombstone_fails_and_loses_nothing(s3):
    bucket, _, client = s3
    dataset = stored(client, ROWS)
    bucket.fault = lambda method, key, body: method == "PUT" and 409
    with refused("STORE_UNAVAILABLE"):
        client.delete_dataset(dataset)
    assert client.describe_dataset(dataset).rows == 900


def test_a_chunk_is_stored_once_when_the_bucket_loses_its_answer(s3):
    """The store's own client writes again, and is told that the key is taken."""
    bucket, server, client = s3
    lost = []

    def lose_one_answer(method, key, body):
        if method == "PUT" and "/rows/" in key and not lost:
            lost.append(bucket.objects.setdefault(key, body))
            return 503

    bucket.fault = lose_one_answer
    request = AppendRequest(dataset=client.create_dataset(), producer="default", chunk={"rows": array_of(ROWS)})
    with plain_channel(server) as channel:
        (reply,) = DatasetServiceStub(channel).Append(iter([request]))
    assert (len(lost), reply.offset, client.offset(request.dataset)) == (1, 900, 900)


def test_a_full_bucket_can_be_emptied(s3):
    bucket, _, client = s3
    dataset, job = stored(client, ROWS), finished(client, ROWS)
    for id, delete in ((dataset, client.delete_dataset), (job, client.delete_job)):
        bucket.fault = lambda method, key, body, id=id: method == "PUT" and len(bucket.keys(id)) > 1 and 507
        with refused("STORE_FULL"):
            client.create_dataset()
        assert delete(id) and not bucket.keys(id)
    client.create_dataset()


@pytest.mark.parametrize(
    ("status", "key_part", "reason"),
    [(507, "/attempts/", "STORE_FULL"), (403, "/attempts/", "STORE_REFUSED"), (403, "/outcome", "STORE_REFUSED")],
)
def test_a_job_whose_files_are_refused_fails(s3, status, key_part, reason):
    bucket, _, client = s3
    bucket.fault = lambda method, key, body: (
        method == "PUT" and key_part in key and reason.encode() not in body and status
    )
    ended = client.watch(client.start_job(stored(client, ROWS)), timeout=60)
    assert (ended.state, ended.failure.reason) == ("failed", reason)


def test_a_job_ends_on_a_link_slower_than_obstore_waits_for_by_default(s3):
    bucket, _, client = s3
    dataset = stored(client, blobs(30_000))
    bucket.fault = lambda method, key, body: time.sleep(31 * (method == "PUT" and key.endswith("/rows")))
    ended = client.watch(client.start_job(dataset), timeout=100)
    assert (ended.state, ended.attempts) == ("succeeded", 1)


def test_the_log_has_the_buckets_own_words_but_not_the_request(s3):
    bucket, server, client = s3
    bucket.fault = lambda method, key, body: method == "PUT" and 400
    with refused("STORE_UNAVAILABLE"):
        client.create_dataset()
    assert "<Code>Fault400</Code><Message>As told." in server.log.read_text()
    assert "session-secret" not in server.log.read_text()


def test_a_deletion_on_google_goes_on_past_a_chunk_that_another_replica_deleted(serve):
    with running_bucket() as bucket:
        _, client = serve(**bucket.as_google(), lease_seconds=3600)  # so that no sweep finishes the deletion
        dataset = stored(client, np.split(ROWS, 60))

        def delete_first(method, key, body):
            if method == "DELETE" and key.endswith("0" * 20):
                bucket.objects.pop(key, None)

        bucket.fault = delete_first
        assert client.delete_dataset(dataset)
        assert not bucket.keys(dataset)
