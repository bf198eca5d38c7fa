"""The contract as a caller in another language meets it: raw messages, no client."""

import grpc
import numpy as np
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, json_format
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from grpc_status import rpc_status
from hypothesis import given
from hypothesis import strategies as st

from peakline_client.v1.array_pb2 import ELEMENT_TYPE_FLOAT32, Array, Row
from peakline_client.v1.clustering_pb2 import ClusterRequest, ClusterStreamRequest, Commit, Start
from peakline_client.v1.clustering_pb2_grpc import ClusteringServiceStub
from peakline_client.v1.options_pb2 import Options
from peakline_engine import option_fields

SERVICE = "peakline.v1.ClusteringService"
ARRAY = Array(element_type=ELEMENT_TYPE_FLOAT32, shape=[3, 2], data=np.arange(6, dtype="<f4").tobytes())
START, CHUNK = ClusterStreamRequest(start=Start()), ClusterStreamRequest(chunk={"rows": ARRAY})


def commit(rows):
    return ClusterStreamRequest(commit=Commit(row_count=rows))


@pytest.fixture(scope="module")
def channel(server):
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as opened:
        yield opened


@pytest.fixture(scope="module")
def stub(channel):
    return ClusteringServiceStub(channel)


def refusal(call):
    """The code and the `ErrorInfo` reason with which `call` fails."""
    with pytest.raises(grpc.RpcError) as caught:
        call()
    info = ErrorInfo()
    assert rpc_status.from_call(caught.value).details[0].Unpack(info)
    assert info.domain == "peakline"
    return caught.value.code().name, info.reason


def test_plain_json_numbers_go_in_and_come_out(stub):
    rows = [{"values": row} for row in ([0, 0], [0, 0], [0, 0], [50, 50.5], [50, 50.5])]
    request = json_format.ParseDict({"options": {"n_clusters": 2}, "rows": rows}, ClusterRequest())
    reply = json_format.MessageToDict(stub.Cluster(request))
    assert reply["perRow"]["labels"] == [0, 0, 0, 1, 1]
    assert reply["perCluster"]["centres"] == [0, 0, 50, 50.5]
    assert reply["summary"]["chosen"]["search"] == "SEARCH_EXACT"


def test_the_contract_has_every_option_of_the_engine():
    assert set(Options.DESCRIPTOR.fields_by_name) == set(option_fields())


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, "NO_ROWS"),
        ({"rows": [Row(values=[1])], "array": ARRAY}, "MALFORMED_ARRAY"),
        ({"rows": [Row()]}, "MALFORMED_ARRAY"),
        ({"rows": [Row(values=[1]), Row(values=[1, 2])]}, "COLUMN_MISMATCH"),
        ({"array": Array(shape=[1, 1], data=bytes(4))}, "MALFORMED_ARRAY"),
        ({"array": ARRAY, "options": Options(metric=99)}, "INVALID_OPTION"),
        ({"array": ARRAY, "options": Options.FromString(b"\xf8\x7f\x01")}, "INVALID_OPTION"),
        ({"array": ARRAY, "options": Options(n_clusters=4)}, "TOO_FEW_ROWS"),
    ],
)
def test_a_bad_request_has_a_code_and_a_reason(stub, fields, reason):
    assert refusal(lambda: stub.Cluster(ClusterRequest(**fields))) == ("INVALID_ARGUMENT", reason)


@given(st.lists(st.sampled_from([0, 1, 2, 6, 2**32, 2**62, 2**64 - 1]), max_size=3), st.sampled_from([0, 3, 20]))
def test_bytes_that_disagree_with_the_shape_are_refused(stub, shape, length):
    request = ClusterRequest(array=Array(element_type=ELEMENT_TYPE_FLOAT32, shape=shape, data=bytes(length)))
    assert refusal(lambda: stub.Cluster(request))[0] in ("INVALID_ARGUMENT", "RESOURCE_EXHAUSTED")


@pytest.mark.parametrize(
    ("requests", "reason"),
    [
        ([], "OUT_OF_ORDER"),
        ([CHUNK, commit(3)], "OUT_OF_ORDER"),
        ([START, CHUNK, START], "OUT_OF_ORDER"),
        ([START, ClusterStreamRequest()], "OUT_OF_ORDER"),
        ([START, CHUNK], "NO_COMMIT"),
        ([START, CHUNK, commit(6)], "ROW_COUNT_MISMATCH"),
        ([START, commit(0)], "NO_ROWS"),
    ],
)
def test_without_a_matching_commit_nothing_is_clustered(stub, server, requests, reason):
    jobs = server.metric("peakline_job_clusters_count")
    assert refusal(lambda: list(stub.ClusterStream(iter(requests)))) == ("INVALID_ARGUMENT", reason)
    assert server.metric("peakline_job_clusters_count") == jobs


def test_replies_come_in_the_stated_order(stub):
    kinds = [reply.WhichOneof("reply") for reply in stub.ClusterStream(iter([START, CHUNK, commit(3)]))]
    assert kinds[-3:] == ["summary", "per_cluster", "per_row"]
    assert set(kinds[:-3]) == {"progress"}


@pytest.mark.parametrize("shape", [(2, 600_000), (1500, 400)], ids=["wide centres", "many centres"])
def test_centres_over_the_message_limit_arrive_whole(client, shape):
    points = np.random.default_rng(0).random(shape, np.float32)
    result = client.cluster(points, n_clusters=len(points))
    np.testing.assert_array_equal(result.centres, points[result.centre_rows])
    assert result.centres.shape == shape


def test_labels_over_the_message_limit_arrive_whole(client):
    values = np.arange(2_500_000, dtype=np.float32) % 3
    result = client.cluster(values[:, None], n_clusters=3)
    np.testing.assert_array_equal(result.centres[result.labels, 0], values)


@pytest.mark.parametrize("service", ["", SERVICE])
def test_health(channel, service):
    reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service))
    assert reply.status == reply.SERVING


def test_reflection_serves_the_protos_under_their_own_names(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    assert SERVICE in database.get_services()
    file = descriptor_pool.DescriptorPool(database).FindServiceByName(SERVICE).file
    assert file.name == "peakline/v1/clustering.proto"
    assert "peakline/v1/options.proto" in descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb).dependency
