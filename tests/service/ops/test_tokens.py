"""Tokens and tenants, on every call that the protos have."""

import re

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from peakline_client import NotFound, Unauthenticated
from tests.servers import eventually
from tests.service.guards import TOKENS, bearer
from tests.service.raw import METHODS, PROTOS, answer_of, held_open, send, sound_requests, upload_of
from tests.service.rows import assert_same, blobs

LOOK_NOTHING_UP = {"Cluster", "ClusterStream", "CreateDataset"}


def test_the_list_of_calls_is_that_of_the_protos():
    text = "".join(proto.read_text() for proto in PROTOS.glob("*.proto"))
    assert sorted(METHODS) == sorted(re.findall(r"^\s*rpc (\w+)", text, re.MULTILINE))


@pytest.mark.parametrize("name", METHODS)
def test_without_a_known_token_every_call_is_refused(channel, name):
    token = TOKENS["shop"]
    refusals = dict.fromkeys([None, "", "Bearer", token, f"Basic {token}"], "NO_TOKEN")
    refusals |= dict.fromkeys([f"Bearer {wrong}" for wrong in (token[:-1], token + "0", "shop")], "UNKNOWN_TOKEN")
    for authorization, reason in refusals.items():
        answer = send(channel, name, sound_requests(name, "a", "b"), authorization)
        assert (answer.code, answer.reason) == ("UNAUTHENTICATED", reason)
    with held_open(channel, name, []) as (call, _):
        assert answer_of(call).code == "UNAUTHENTICATED"  # no message is waited for


def test_another_tenant_finds_nothing_by_any_call(channel, shop):
    shop.append(dataset := shop.create_dataset(), blobs())
    result = shop.result(job := shop.start_job(dataset))
    names = sorted(METHODS.keys() - LOOK_NOTHING_UP, key=lambda name: name.startswith("Delete"))

    for name in names:
        answer = send(channel, name, sound_requests(name, dataset, job), bearer("bank"))
        assert answer.code == "NOT_FOUND" or (answer.code, answer.replies) == ("OK", [b""]), name
    assert shop.describe_dataset(dataset).rows == 900
    assert_same(shop.result(job), result)

    for name in names:  # the same requests do find something for their owner
        answer = send(channel, name, sound_requests(name, dataset, job), bearer("shop"))
        assert answer.code == "OK" and all(answer.replies), name


def test_tenants_may_use_the_same_ids(guards, guarded, shop):
    with guards.client(guarded, "bank") as bank:
        for client, rows in ((shop, 900), (bank, 300)):
            client.append(client.create_dataset("same"), blobs(rows))
        shop.result(shop.start_job("same", request_id="first"))
        with pytest.raises(NotFound):
            bank.start_job("same", previous="first")
        assert len(bank.result(bank.start_job("same", request_id="first")).labels) == 300
        assert bank.delete_job("first") and bank.delete_dataset("same")
    assert len(shop.result("first").labels) == shop.describe_dataset("same").rows == 900


def test_health_needs_no_token(channel):
    reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert reply.status == reply.SERVING


def test_tokens_follow_their_file_and_a_stream_ends_with_its_token(guards, guarded, channel):
    def is_known():
        return send(channel, "ListJobs", [b""], "Bearer for-a-while").code == "OK"

    assert not is_known()
    guards.write_tokens(TOKENS | {"guest": "for-a-while"})
    eventually(is_known)
    start, chunk, _ = upload_of(blobs())
    with held_open(channel, "ClusterStream", [start], "Bearer for-a-while") as (call, send_next):
        eventually(lambda: guarded.metric("peakline_uploads") == 1)
        guards.write_tokens(TOKENS)
        eventually(lambda: not is_known())
        send_next(chunk)
        assert answer_of(call).reason == "UNKNOWN_TOKEN"


def test_a_broken_file_leaves_the_earlier_tokens_in_force(guards, guarded, shop):
    guards.tokens.write_text("a-token-with-no-tenant\n")
    try:
        eventually(lambda: guarded.metric("peakline_stale_credentials") == 1)
        assert len(shop.cluster(blobs()).sizes) == 3
        with guards.client(guarded, token="a-token-with-no-tenant") as client, pytest.raises(Unauthenticated):
            client.list_jobs()
    finally:
        guards.write_tokens(TOKENS)
    eventually(lambda: guarded.metric("peakline_stale_credentials") == 0)
    assert "line 1 is not TENANT TOKEN" in guarded.log.read_text()
    assert "a-token-with-no-tenant" not in guarded.log.read_text()
