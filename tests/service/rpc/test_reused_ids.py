"""A call belongs to the dataset or job that it began with, even if the id is deleted and used again."""

import queue

import grpc
import pytest

from peakline_client import Client
from peakline_client.v1.datasets_pb2 import AppendRequest
from peakline_client.v1.datasets_pb2_grpc import DatasetServiceStub
from tests.service.buckets import running_bucket
from tests.service.raw import array_of, plain_channel
from tests.service.rows import blobs
from tests.service.stores import finished, refused, stored

ROWS = blobs()


def make_anew(client, dataset):
    client.delete_dataset(dataset)
    client.create_dataset(dataset)


def lose_a_write(bucket, part_of_key, meanwhile):
    def fail_once(method, key, body):
        if method == "PUT" and part_of_key in key:
            bucket.fault = lambda method, key, body: None
            meanwhile()
            bucket.fault = fail_the_next_look
            return 400

    def fail_the_next_look(method, key, body):
        """Or the server would notice the deletion itself, and there would be no retry."""
        if method == "HEAD" and "/deleted/" in key:
            bucket.fault = lambda method, key, body: None
            return 400

    bucket.fault = fail_once


@pytest.mark.parametrize("offset", [None, 0])
@pytest.mark.parametrize("tables_before", [0, 1])
def test_an_append_does_not_go_on_in_a_new_dataset(one, other, offset, tables_before):
    dataset = one.create_dataset()

    def tables():
        yield from [ROWS] * tables_before
        make_anew(other, dataset)
        yield ROWS

    with refused("DATASET_NOT_FOUND", "began with"):
        one.append(dataset, tables(), offset=offset)
    assert other.describe_dataset(dataset).rows == 0


def test_a_stream_that_names_no_generation_keeps_to_its_first(pair, one):
    request = AppendRequest(dataset=one.create_dataset(), producer="default", chunk={"rows": array_of(ROWS)})
    requests = queue.SimpleQueue()
    with plain_channel(pair.servers[0]) as channel:
        replies = DatasetServiceStub(channel).Append(iter(requests.get, None))
        requests.put(request)
        assert next(replies).offset == 900
        make_anew(one, request.dataset)
        requests.put(request)
        requests.put(None)
        with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
            next(replies)
    assert one.offset(request.dataset) == 0


def test_the_retry_of_a_first_chunk_does_not_reach_a_new_dataset(serve):
    with running_bucket() as bucket:
        server, other = serve(**bucket.as_s3())
        dataset = other.create_dataset()

        lose_a_write(bucket, "/rows/", lambda: make_anew(other, dataset))
        with Client(server.address) as patient, refused("DATASET_NOT_FOUND", "began with"):
            patient.append(dataset, ROWS, offset=0)
        assert other.offset(dataset) == 0


@pytest.mark.parametrize("rows", [1, 900])
def test_an_assign_does_not_mix_two_jobs(one, other, rows):
    job = finished(one, ROWS)

    def tables():
        yield ROWS[:rows]
        other.delete_job(job)
        other.result(other.start_job(stored(other, ROWS), request_id=job, n_clusters=2))
        one.assign(job, ROWS[:1])
        yield ROWS[:rows]

    with refused("JOB_NOT_FOUND", "began with"):
        one.assign(job, tables())


def test_the_retry_of_a_cancel_spares_a_new_use_of_the_id(serve):
    with running_bucket() as bucket:
        server, other = serve(**bucket.as_s3())
        job = finished(other, ROWS)

        def start_anew():
            other.delete_job(job)
            other.result(other.start_job(stored(other, ROWS), request_id=job))

        lose_a_write(bucket, "/outcome", start_anew)
        with Client(server.address) as patient, refused("JOB_NOT_FOUND", "began with"):
            patient.cancel_job(job)
        assert other.describe_job(job).state == "succeeded"


@pytest.mark.parametrize(("kind", "damaged"), [("dataset", False), ("dataset", True), ("job", False)])
def test_the_retry_of_a_delete_spares_a_new_use_of_the_id(serve, kind, damaged):
    with running_bucket() as bucket:
        server, other = serve(**bucket.as_s3())
        source = stored(other, ROWS)
        make = other.create_dataset if kind == "dataset" else lambda id: other.start_job(source, request_id=id)
        make("reused")
        if damaged:
            bucket.objects.update(dict.fromkeys(bucket.keys("reused"), b"rubbish"))
            with refused("STORE_DAMAGED"):
                other.describe_dataset("reused")

        def fail_after_the_tombstone(method, key, body):
            if method == "PUT" and f"/deleted/{kind}s/" in key:
                bucket.fault = lambda method, key, body: None
                getattr(other, f"delete_{kind}")("reused")
                make("reused")
                return 400

        bucket.fault = fail_after_the_tombstone
        with Client(server.address) as patient:
            assert not getattr(patient, f"delete_{kind}")("reused")
            assert getattr(patient, f"describe_{kind}")("reused").id == "reused"
            assert getattr(patient, f"delete_{kind}")("reused")
