"""Starting, stopping, settings and metrics."""

import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from pydantic import TypeAdapter

from peakline_client import Client, InvalidArgument
from peakline_service.server import private_server
from peakline_service.settings import Settings
from tests.servers import failed_start, running_server
from tests.service.rows import blobs

DOCS = Path(__file__).parents[2] / "docs"


def test_it_listens_on_loopback_only(server):
    listening = [each for each in psutil.Process(server.process.pid).net_connections() if each.status == "LISTEN"]
    assert [each.laddr.ip.removeprefix("::ffff:") for each in listening] == ["127.0.0.1"] * 2


def test_a_port_in_use_is_an_error(server):
    assert "another --port" in failed_start(f"--port={server.address.rpartition(':')[2]}")
    assert "another --metrics-port" in failed_start(f"--metrics-port={urlsplit(server.metrics_url).port}")


def test_a_bad_setting_is_named():
    assert "--memory-limit" in failed_start("--memory-limit=plenty")
    assert "PEAKLINE_WORKERS" in failed_start(PEAKLINE_WORKERS="0")


def test_options_beat_variables_and_an_interrupt_stops_everything():
    variables = {"PEAKLINE_MEMORY_LIMIT": "1GB", "PEAKLINE_WORKERS": "5"}
    with running_server(environment=variables, workers=1) as server:
        workers = server.workers()
        assert (len(workers), server.metric("peakline_memory_limit_bytes")) == (2, 10**9)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 0
        assert not any(worker.is_running() for worker in workers)
        assert "Traceback" not in server.log.read_text()


def test_metrics_count_what_happened(server, client):
    def counts():
        return [
            server.metric("peakline_calls_total", method="Cluster", code="OK"),
            server.metric("peakline_calls_total", method="Cluster", code="INVALID_ARGUMENT"),
            server.metric("peakline_received_rows_total"),
            server.metric("peakline_received_bytes_total"),
            server.metric("peakline_stage_seconds_count", stage="search"),
            server.metric("peakline_job_clusters_sum"),
            server.metric("peakline_job_noise_ratio_count"),
        ]

    before = counts()
    client.cluster(blobs())
    with pytest.raises(InvalidArgument):
        client.cluster([[float("inf")]])
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [1, 1, 900, 900 * 16, 1, 3, 1]


def test_the_docs_list_every_metric(server):
    served = set(re.findall(r"# TYPE (peakline_\w+)", server.metrics_text()))
    assert set(re.findall(r"\| `(peakline_\w+)`", (DOCS / "metrics.md").read_text())) == served


def test_the_docs_list_every_setting_with_its_default():
    rows = re.findall(r"^\| `--([\w-]+)` \| (.*?) \|", (DOCS / "configuration.md").read_text(), re.MULTILINE)
    documented = {name.replace("-", "_"): default.strip("`") for name, default in rows}
    assert list(documented) == list(Settings.model_fields)
    for name, field in Settings.model_fields.items():
        if not field.default_factory and field.default is not None:  # the others are described in words
            assert TypeAdapter(field.annotation).validate_python(documented[name]) == field.default, name


def test_a_private_server_is_silent_and_leaves_nothing_even_after_an_error(capfd):
    children = set(psutil.Process().children())
    with pytest.raises(ZeroDivisionError), private_server() as address, Client(address) as client:
        assert address.startswith("127.0.0.1:")
        assert len(client.cluster(blobs()).sizes) == 3
        raise ZeroDivisionError
    assert set(psutil.Process().children()) == children
    assert capfd.readouterr() == ("", "")


def test_a_private_server_does_not_cut_a_connection_that_is_slow_to_close():
    """gRPC's client prints a line when it is cut off. This caller hangs up only once it is asked to leave."""

    def hear_until_asked_to_leave(connection):
        heard = b""
        with connection, suppress(TimeoutError):
            while piece := connection.recv(4096):
                heard += piece
                if b"\x7f\xff\xff\xff\0\0\0\0" in heard:  # HTTP/2's graceful GOAWAY
                    connection.settimeout(0.5)
        return heard

    with ThreadPoolExecutor(1) as thread, private_server() as address:
        connection = socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2])))
        settings, acknowledgement, ping = b"\0\0\0\4\0\0\0\0\0", b"\0\0\0\4\1\0\0\0\0", b"\0\0\x08\6\0\0\0\0\0"
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + settings + acknowledgement + ping + b"are you?")
        while b"are you?" not in connection.recv(4096, socket.MSG_PEEK):
            pass
        heard = thread.submit(hear_until_asked_to_leave, connection)
    assert b"Cancelling all calls" not in heard.result()
