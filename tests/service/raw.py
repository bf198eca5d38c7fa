"""Every call of the contract, made with bytes, as a caller in any language could."""

import importlib
import queue
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import grpc
from google.protobuf.message_factory import GetMessageClass

from peakline_client.errors import REASON_TRAILER
from peakline_client.v1.array_pb2 import Array
from peakline_client.v1.clustering_pb2 import ClusterStreamRequest
from peakline_client.wire.arrays import write_array
from tests.service.rows import blobs

PROTOS = Path(__file__).parents[2] / "protos/peakline/v1"
METHODS = {
    method.name: method
    for proto in sorted(PROTOS.glob("*.proto"))
    for service in importlib.import_module(f"peakline_client.v1.{proto.stem}_pb2").DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


class Answer(NamedTuple):
    code: str
    reason: str | None
    message: str
    replies: list[bytes]


def plain_channel(server):
    return grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)])


def start(channel, name, requests, authorization=None):
    """On the wire every call is a stream both ways, so this can send any number of messages to any of them."""
    path = f"/{METHODS[name].containing_service.full_name}/{name}"
    payloads = (request if isinstance(request, bytes) else request.SerializeToString() for request in requests)
    headers = [] if authorization is None else [("authorization", authorization)]
    return channel.stream_stream(path)(payloads, metadata=headers, timeout=120)


def answer_of(call):
    try:
        replies = list(call)
    except grpc.RpcError:
        replies = []
    return Answer(call.code().name, dict(call.trailing_metadata()).get(REASON_TRAILER), call.details(), replies)


def send(channel, name, requests, authorization=None):
    return answer_of(start(channel, name, requests, authorization))


@contextmanager
def held_open(channel, name, requests, authorization=None):
    """A call that has sent these requests and not finished, and a function that sends one more."""
    outbox = queue.SimpleQueue()
    for request in requests:
        outbox.put(request)
    call = start(channel, name, iter(outbox.get, None), authorization)
    try:
        yield call, outbox.put
    finally:
        call.cancel()
        outbox.put(None)


def array_of(rows):
    write_array(rows, array := Array())
    return array


def upload_of(rows):
    """The start, chunk and commit of a `ClusterStream`."""
    steps = {"start": {}, "chunk": {"rows": array_of(rows)}, "commit": {"row_count": len(rows)}}
    return [ClusterStreamRequest(**{step: fields}) for step, fields in steps.items()]


def sound_requests(name, dataset="", job=""):
    """What makes this call succeed for the owner of the dataset and the job. Fields are filled by their names."""
    rows = blobs(30)
    if name == "ClusterStream":
        return upload_of(rows)
    known = {"dataset": dataset, "datasets": [dataset], "job": job, "producer": "default"}
    known |= {"array": array_of(rows), "chunk": {"rows": array_of(rows)}}
    kind = METHODS[name].input_type
    return [GetMessageClass(kind)(**{field: known[field] for field in known.keys() & set(kind.fields_by_name)})]
