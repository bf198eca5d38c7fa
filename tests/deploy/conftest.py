import pytest

from tests.deploy.control_plane import control_plane


@pytest.fixture(scope="package")
def kubernetes(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("kubernetes")) as default:
        yield default


@pytest.fixture
def namespace(kubernetes):
    return kubernetes.new_restricted()
