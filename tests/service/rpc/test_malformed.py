"""Whatever is sent to any call, in whatever order, the status is a clear one."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message_factory import GetMessageClass
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from peakline_client import NotFound
from peakline_client.v1.clustering_pb2 import ClusterRequest
from peakline_client.v1.options_pb2 import Method, Options
from tests.service.guards import bearer
from tests.service.raw import METHODS, array_of, send, sound_requests
from tests.service.rows import blobs

EXAMPLES = int(os.environ.get("MALFORMED_EXAMPLES", 50))  # for each call
NAME = "known"  # of a dataset and of a job
ERRORS = (Path(__file__).parents[3] / "docs/errors.md").read_text()
CLEAR = {"OK", "INVALID_ARGUMENT", "NOT_FOUND", "ALREADY_EXISTS", "FAILED_PRECONDITION", "RESOURCE_EXHAUSTED"}


def whole_numbers(least, most):
    return st.integers(0, 5) | st.sampled_from([least, most, most // 2 + 1]) | st.integers(least, most)


SCALARS = {
    Field.CPPTYPE_BOOL: st.booleans(),
    Field.CPPTYPE_DOUBLE: st.floats(0, 3) | st.floats(),
    Field.CPPTYPE_ENUM: st.integers(-1, 7),
    Field.CPPTYPE_INT32: whole_numbers(-(2**31), 2**31 - 1),
    Field.CPPTYPE_INT64: whole_numbers(-(2**63), 2**63 - 1),
    Field.CPPTYPE_UINT32: whole_numbers(0, 2**32 - 1),
    Field.CPPTYPE_UINT64: whole_numbers(0, 2**64 - 1),
    Field.CPPTYPE_STRING: st.sampled_from([NAME, "", "..", "a/b", "\0", "00-0", "é" * 5000]) | st.text(max_size=8),
}
TABLES = arrays(st.sampled_from([np.float32, np.float64]), st.tuples(st.integers(0, 8), st.integers(0, 3)))


def values(field):
    if field.message_type:
        one = messages(field.message_type)
    else:
        one = st.binary(max_size=24) if field.type == Field.TYPE_BYTES else SCALARS[field.cpp_type]
    return st.lists(one, max_size=3) if field.is_repeated else one


@cache
def messages(kind):
    """Messages with a few fields set, so that one fault does not hide all the others."""

    def with_fields(fields):
        return st.builds(GetMessageClass(kind), **{field.name: values(field) for field in fields})

    drawn = st.lists(st.sampled_from(list(kind.fields)), max_size=3).flatmap(with_fields)
    return TABLES.map(array_of) | drawn if kind.name == "Array" else drawn


@st.composite
def spoiled(draw, name, sound):
    """A sound message's bytes: with fields overwritten, cut short, with a byte changed, or those of another call."""
    data = sound.SerializeToString()
    place = draw(st.integers(0, len(data)))
    overwritten = messages(sound.DESCRIPTOR).map(lambda more: data + more.SerializeToString())
    return draw(
        st.one_of(
            overwritten,
            overwritten.map(bytes),  # twice as likely, since it gets furthest
            messages(sound.DESCRIPTOR).map(lambda message: message.SerializeToString()),
            st.binary(max_size=3).map(lambda junk: data[:place] + junk + data[place + 1 :]),
            st.just(data[:place]),
            st.sampled_from(sorted(METHODS.keys() - {name})).map(lambda other: sound_requests(other, NAME, NAME)[0]),
        )
    )


@st.composite
def conversations(draw, name):
    """The sound messages with one spoiled, or any number of them, sound or not, in any order."""
    sound = sound_requests(name, NAME, NAME)
    if draw(st.integers(0, 3)):
        place = draw(st.integers(0, len(sound) - 1))
        return [*sound[:place], draw(spoiled(name, sound[place])), *sound[place + 1 :]]
    one = st.sampled_from(sound)
    return draw(st.lists(one | one.flatmap(lambda message: spoiled(name, message)), max_size=5))


def assert_clear(answer):
    assert answer.code in CLEAR, answer
    assert answer.code == "OK" or (answer.message and f"`{answer.reason}`" in ERRORS), answer


@pytest.fixture
def junk(guards, guarded):
    """The client of a tenant whose dataset and job let requests get past being looked up."""
    with guards.client(guarded, "junk") as client:
        client.append(client.create_dataset(NAME), blobs(30), offset=0)
        client.result(client.start_job(NAME, request_id=NAME))
        yield client


@pytest.mark.parametrize("name", METHODS)
def test_the_status_is_always_clear_and_documented(guarded, channel, junk, name):
    @settings(max_examples=3 * EXAMPLES if "Cluster" in name else EXAMPLES)
    @given(conversations(name))
    def check(requests):
        assert_clear(send(channel, name, requests, bearer("junk")))

    check()
    for job in junk.list_jobs():
        try:
            failure = junk.watch(job.id).failure
        except NotFound:
            assert job.expires  # a spoiled request may give it a short life
        else:
            assert failure is None or failure.code.name in CLEAR, failure
        junk.delete_job(job.id)
    for dataset in junk.list_datasets():
        junk.delete_dataset(dataset.id)
    assert "Traceback" not in guarded.log.read_text()


@st.composite
def odd_jobs(draw):
    """Well-formed requests, which reach the engine: any method, with one more option, on rows of any finite values."""
    field = draw(st.sampled_from(list(Options.DESCRIPTOR.fields)))
    options = Options(**{"method": draw(st.sampled_from(Method.values())), field.name: draw(values(field))})
    finite = st.floats(allow_nan=False, allow_infinity=False)
    rows = draw(st.just(blobs(30)) | arrays(float, st.tuples(st.integers(1, 40), st.integers(1, 3)), elements=finite))
    weights = draw(st.none() | arrays(float, len(rows), elements=st.sampled_from([0, 1e-30, 1, 1e30])))
    return ClusterRequest(options=options, array=array_of(rows), weights=weights)


def test_odd_rows_and_options_have_a_clear_status_too(channel):
    @settings(max_examples=4 * EXAMPLES)
    @given(odd_jobs())
    def check(request):
        assert_clear(send(channel, "Cluster", [request], bearer("junk")))

    check()
