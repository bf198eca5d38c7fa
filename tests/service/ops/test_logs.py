"""What logs, metrics and errors say, and what they never do."""

import json
import re
import socket
import ssl

import numpy as np
import pytest

from peakline_client import PeaklineError
from tests.servers import eventually
from tests.service.guards import TOKENS, bearer
from tests.service.refusals import refusal
from tests.service.rows import blobs

PATH = b"/peakline.v1.JobService/ListJobs"
VALUE = 73519.0  # short enough to survive any rounding


def lines_of(server):
    return [json.loads(line) for line in server.log.read_text().splitlines()]


def call_with_raw_header(server, ca, authorization):
    """gRPC's clients send no header that is not ASCII, so this speaks just enough HTTP/2 itself."""
    headers = {b":method": b"POST", b":scheme": b"https", b":authority": b"x", b":path": PATH, b"te": b"trailers"}
    headers |= {b"content-type": b"application/grpc", b"authorization": authorization}
    block = b"".join(bytes([0, len(name), *name, len(value), *value]) for name, value in headers.items())
    opening = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])  # with empty settings
    tls = ssl.create_default_context(cafile=ca)
    tls.set_alpn_protocols(["h2"])
    host, port = server.address.split(":")
    refused = server.metric("peakline_errors_total", reason="UNKNOWN_TOKEN")
    with tls.wrap_socket(socket.create_connection((host, port)), server_hostname=host) as connection:
        connection.sendall(opening + len(block).to_bytes(3) + bytes([1, 5, 0, 0, 0, 1]) + block)
        eventually(lambda: server.metric("peakline_errors_total", reason="UNKNOWN_TOKEN") > refused)


def test_every_line_is_json_and_names_its_job(guards, guarded, shop):
    known = len(lines_of(guarded))
    shop.cluster(blobs())
    with pytest.raises(PeaklineError):
        shop.cluster([[np.inf]])
    with guards.client(guarded, tls=False, ca=None) as unencrypted, pytest.raises(PeaklineError):
        unencrypted.list_jobs()
    shop.append(dataset := shop.create_dataset(), blobs())
    shop.result(job := shop.start_job(dataset, request_id='say "hi" %s'))

    def endings():
        return [line for line in lines_of(guarded)[known:] if line.get("tenant") == "shop" and "outcome" in line]

    eventually(lambda: len(endings()) == 3)
    assert [line["outcome"] for line in endings()] == ["OK", "NOT_FINITE", "OK"]
    assert len({line["job"] for line in endings()}) == 3
    assert [line["message"] for line in lines_of(guarded) if line.get("job") == job] == [
        "Starting attempt 1",
        "Job ended",
    ]


def test_no_token_or_row_value_reaches_the_log_the_metrics_or_an_error(guards, guarded, shop):
    rows = np.full((3, 2), VALUE)
    shop.append(dataset := shop.create_dataset(), rows)
    shop.result(job := shop.start_job(dataset))
    with guards.client(guarded, token="a-wrong-token") as stranger:
        failing = [
            lambda: stranger.cluster(rows),
            lambda: shop.cluster(rows, metric="haversine"),
            lambda: shop.cluster(rows, n_clusters=2),
            lambda: shop.cluster(rows, sample_weight=[1, -VALUE, 1]),
            lambda: shop.cluster([[VALUE, np.inf]]),
            lambda: shop.cluster([[f"{VALUE}", "x"]]),
            lambda: shop.cluster([rows, rows[:, :1]]),
            lambda: shop.append(dataset, rows + 0.5, offset=0),
            lambda: shop.assign(job, [[VALUE, np.inf]]),
            lambda: shop.result(shop.start_job(dataset, metric="haversine")),
        ]
        errors = [refusal(PeaklineError, call).message for call in failing]
    call_with_raw_header(guarded, guards.ca, bearer("shop").encode() + b"\xff")
    said = "\n".join([*errors, guarded.log.read_text(), guarded.metrics_text()])
    for secret in (*TOKENS.values(), "a-wrong-token"):
        assert secret not in said
    assert not re.search(rf"(?<![\w.]){VALUE:.0f}(?!\w)", said)
