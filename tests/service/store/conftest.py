from contextlib import ExitStack

import pytest

from peakline_client import Client
from tests.servers import running_server
from tests.service.store.stores import LEASE_SECONDS, Replicas, folder_store, running_s3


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
