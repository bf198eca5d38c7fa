import pytest
from hypothesis import HealthCheck, settings

from peakline_client import Client
from tests.servers import running_server

settings.register_profile(
    "peakline", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("peakline")


@pytest.fixture(scope="session")
def server():
    """A server with default settings, shared by all tests. For other settings, use `running_server`."""
    with running_server() as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    with Client(server.address) as connected:
        yield connected
