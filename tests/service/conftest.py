from contextlib import ExitStack

import pytest
from typer.testing import CliRunner

from peakline_client import Client
from peakline_service.cli import app
from tests.servers import running_server
from tests.service.command import Command
from tests.service.guards import Guards, tls_channel
from tests.service.stores import LEASE_SECONDS, Replicas, folder_store, running_s3


@pytest.fixture(scope="session", params=["folder", pytest.param("s3", marks=pytest.mark.s3)])
def store(request, tmp_path_factory):
    if request.param == "folder":
        yield folder_store(tmp_path_factory.mktemp("store"))
    else:
        with running_s3() as bucket:
            yield bucket


@pytest.fixture(scope="session")
def pair(store):
    """Two replicas that share a store, of each kind in turn."""
    with Replicas(store) as replicas:
        yield replicas


@pytest.fixture
def one(pair):
    with Client(pair.address(0)) as client:
        yield client


@pytest.fixture
def other(pair):
    with Client(pair.address(1)) as client:
        yield client


@pytest.fixture
def serve(tmp_path):
    """Starts a server of the test's own, and gives it with a client that does not retry."""
    with ExitStack() as stack:

        def start(**settings):
            defaults = {"store": tmp_path / "store", "lease_seconds": LEASE_SECONDS}
            server = stack.enter_context(running_server(**defaults | settings))
            return server, stack.enter_context(Client(server.address, retry_seconds=0))

        yield start


@pytest.fixture(scope="session")
def guards(tmp_path_factory):
    return Guards(tmp_path_factory.mktemp("guards"))


@pytest.fixture(scope="session")
def guarded(guards):
    """A server as in production: TLS, tokens and JSON logs."""
    with running_server(
        tls_cert=guards.cert, tls_key=guards.key, tokens_file=guards.tokens, log_format="json"
    ) as server:
        yield server


@pytest.fixture
def channel(guards, guarded):
    with tls_channel(guarded, guards.ca) as opened:
        yield opened


@pytest.fixture
def shop(guards, guarded):
    with guards.client(guarded) as client:
        yield client


@pytest.fixture
def command(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(server.address)


@pytest.fixture
def peakline(command):
    """Runs any command, given as one line, and returns all that it printed."""

    def run(line, status=0):
        outcome = CliRunner().invoke(app, [*line.split(), "--address", command.address], catch_exceptions=False)
        assert outcome.exit_code == status, outcome.output
        return outcome.output.strip()

    return run
