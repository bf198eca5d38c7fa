"""Tables in stored datasets and jobs, and Arrow as other languages send it."""

import grpc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peakline_client import AlreadyExists, InvalidArgument
from peakline_client.v1.array_pb2 import Array
from peakline_client.v1.clustering_pb2 import ClusterRequest
from peakline_client.v1.clustering_pb2_grpc import ClusteringServiceStub
from tests.customers import customers
from tests.service.refusals import refusal

TABLE, _ = customers()


def test_producers_may_meet_the_categories_in_any_order(one, other):
    table, dataset = TABLE.sort_values("plan"), one.create_dataset()
    one.append(dataset, table[:400].astype({"plan": "category"}), producer="a")
    other.append(dataset, pl.from_pandas(table[400:][::-1]), producer="b")
    stored, direct = other.result(one.start_job(dataset)), one.cluster(pd.concat([table[:400], table[400:][::-1]]))
    assert np.array_equal(stored.labels, direct.labels) and repr(stored.centres) == repr(direct.centres)
    assert stored.columns == direct.columns and stored.incomplete_rows == direct.incomplete_rows > 0
    assert one.describe_dataset(dataset).column_names == list(table)


def test_assign_and_recut_treat_the_columns_as_the_job_did(one, other):
    one.append(dataset := one.create_dataset(), TABLE)
    result = one.result(job := one.start_job(dataset))
    assert np.array_equal(other.assign(job, TABLE).labels, result.labels)
    for new in TABLE.assign(plan="unheard of", spend=np.nan), TABLE[:5].assign(plan=None, joined=None):
        assert np.mean(other.assign(job, new).labels == result.labels[: len(new)]) > 0.97
    blank = TABLE[:1].assign(age=np.nan, spend=np.nan, rating=np.nan, plan=None, joined=None)
    assert other.assign(job, blank).noise[0]
    recut = other.recut(job, n_clusters=2)
    assert recut.columns == result.columns and set(recut.centres[:, 4]) <= set(TABLE["region"])


def test_a_replay_is_compared_by_its_cells(one):
    dataset = one.create_dataset()
    one.append(dataset, TABLE[:500], offset=0)
    assert one.append(dataset, pl.from_pandas(TABLE[200:]), offset=200) == len(TABLE)
    refusal(AlreadyExists, one.append, dataset, TABLE.assign(region="north"), offset=0)
    assert np.array_equal(one.result(one.start_job(dataset)).labels, one.cluster(TABLE).labels)


def test_a_dataset_refuses_another_type_and_infinity_before_storing_a_row(one):
    one.append(dataset := one.create_dataset(), TABLE)
    assert "'plan' holds numbers" in refusal(InvalidArgument, one.append, dataset, TABLE.assign(plan=1)).message
    large = pd.concat([TABLE] * 100).assign(rating=np.r_[np.ones(89_999), np.inf])
    assert "row 89999, column 'rating'" in refusal(InvalidArgument, one.append, dataset, large).message
    assert one.offset(dataset) == len(TABLE)


def test_a_job_that_refuses_gaps_does_so_in_assign_too(one):
    one.append(dataset := one.create_dataset(), TABLE.dropna())
    one.result(job := one.start_job(dataset, missing="refuse"))
    assert refusal(InvalidArgument, one.assign, job, TABLE).reason == "NOT_FINITE"


def test_one_row_without_its_vector_can_be_appended_and_assigned(one):
    table = TABLE[["age", "rating"]].assign(v=list(np.random.default_rng(0).normal(size=(len(TABLE), 20))))
    one.append(dataset := one.create_dataset(), table)
    assert one.append(dataset, table[:1].assign(v=None)) == len(table) + 1
    result = one.result(job := one.start_job(dataset))
    assert one.assign(job, table[:1].assign(v=None)).labels[0] == result.labels[-1]


def as_stream(table, **options):
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as stream:
        stream.write_table(table)
    return sink.getvalue().to_pybytes()


@pytest.fixture(scope="module")
def send(server):
    with grpc.insecure_channel(server.address) as channel:
        yield lambda data: ClusteringServiceStub(channel).Cluster(ClusterRequest(array=Array(arrow=data)))


def test_any_writers_stream_is_taken(client, send):
    reply = send(pl.from_pandas(TABLE).cast({"plan": pl.Categorical}).write_ipc_stream(None).getvalue())
    expected = client.cluster(TABLE)
    assert list(reply.per_row.labels) == expected.labels.tolist()
    assert reply.per_cluster.per_column.categories[int(reply.per_cluster.centres[4])] == expected.centres[0, 4]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"no Arrow", "cannot be read"),
        (as_stream(pa.table({"x": np.zeros(1000)}), compression="zstd"), "compressed"),
        (as_stream(pa.table({"x": pa.NullArray.from_buffers(pa.null(), 2**30, [None])})), "values"),
        (as_stream(pa.table({"v": pa.array([[0.0] * 10_000] + [None] * 10_000)})), "values"),
        (as_stream(pa.table({"t": pa.array(["x" * 5000], pa.string_view())})), "free text"),
        (as_stream(pa.table({"x": pa.chunked_array([[1.0]] * 101)})), "batches"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_stream_that_stands_for_too_much_is_refused(send, data, cause):
    error = refusal(grpc.RpcError, send, data)
    assert error.code() == grpc.StatusCode.INVALID_ARGUMENT and cause in error.details()


@settings(max_examples=150)
@given(st.data())
def test_a_damaged_stream_is_refused_or_read(send, data):
    stream = bytearray(
        as_stream(pa.Table.from_pandas(TABLE[:6].astype({"plan": "category"})).replace_schema_metadata())
    )
    for _ in range(2):
        stream[data.draw(st.integers(0, len(stream) - 1))] = data.draw(st.integers(0, 255))
    try:
        assert send(bytes(stream)).summary.row_count <= 6
    except grpc.RpcError as error:
        assert error.code() == grpc.StatusCode.INVALID_ARGUMENT, error.details()
