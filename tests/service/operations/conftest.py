import pytest

from tests.servers import running_server
from tests.service.operations.guards import Guards, tls_channel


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
