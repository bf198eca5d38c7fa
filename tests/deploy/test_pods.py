import os
import re
import shlex
import sys
from pathlib import Path

import pytest
import trustme

from peakline_client import Client, Unauthenticated, Unavailable
from tests.dask_cluster import dask_cluster
from tests.deploy.control_plane import CHART, PRODUCTION, run, with_values
from tests.deploy.pods import run_chart_test, running_release
from tests.service.rows import blobs

pytestmark = pytest.mark.deploy


def tls_secret(authority):
    issued = authority.issue_cert("127.0.0.1")
    files = {"ca.crt": authority.cert_pem, "tls.crt": issued.cert_chain_pems[0], "tls.key": issued.private_key_pem}
    return {name: pem.bytes() for name, pem in files.items()}


def test_a_default_install_clusters_over_tls_as_its_notes_say(namespace, tmp_path):
    notes = namespace.helm("install")
    with running_release(namespace, tmp_path) as server:
        assert "found 3 clusters" in run_chart_test(namespace, tmp_path, server)

        # With no node there is no rollout to wait for, and the server's own port stands for the forwarded one.
        commands = "\n".join(re.findall(r"^  (kubectl .* get .*|export .*|peakline .*)$", notes, re.MULTILINE))
        commands = commands.replace("localhost:50051", server.address.replace("127.0.0.1", "localhost"))
        commands = commands.replace("examples/", shlex.quote(f"{CHART.parents[1]}/examples/"))
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        run("bash", "-e", "-c", commands, cwd=tmp_path, env=namespace.variables | {"PATH": path})
        assert server.metric("peakline_calls_total", code="OK") == 2

        with Client(server.address, ca=tmp_path / "ca.crt") as stranger, pytest.raises(Unauthenticated):
            stranger.cluster(blobs())
        token = namespace.secret("peakline-tokens")["tokens"].split()[1].decode()
        with Client(server.address, ca=tmp_path / "ca.crt", token=token) as client:
            client.create_dataset()
        assert any((tmp_path / "server/data/store").iterdir())
        assert not (tmp_path / "server/secrets/tls/ca.key").exists()
    assert server.process.returncode == 0


def test_production_values_with_mutual_tls_and_dask(namespace, tmp_path):
    """The store is a folder, since the production bucket's name is only an example."""
    issued, clients, dask = (tls_secret(trustme.CA()) for _ in range(3))
    for name, files in {"peakline-issued": issued, "clients": clients, "dask": dask}.items():
        namespace.add_secret(name, files)
    namespace.add_secret("peakline-tenants", {"tokens": b"# Tenants\n\nresearch first-token\nsales second-token\n"})
    namespace.add_secret("peakline-bucket", {"PEAKLINE_QUEUE_LENGTH": b"8"})
    for name, contents in dask.items():
        (tmp_path / name).write_bytes(contents)

    with dask_cluster(1, tls=[tmp_path / name for name in dask]) as cluster:
        values = with_values(
            autoscaling={"enabled": False},
            store={"url": ""},
            tls={"clientCASecret": "clients", "issuerRef": {"name": "internal-ca"}},
            test={"clientSecret": "clients"},
            dask={"address": cluster.address, "existingSecret": "dask"},
            settings={"dask-threshold": 500_000, "max-rows": 1_000_000, "threads": 1},
        )
        namespace.helm("install", *PRODUCTION, *values)
        with running_release(namespace, tmp_path) as server:
            assert "found 3 clusters" in run_chart_test(namespace, tmp_path, server)
            known = {"token": "second-token", "ca": issued["ca.crt"], "retry_seconds": 0}
            with Client(server.address, **known, cert=clients["tls.crt"], key=clients["tls.key"]) as client:
                assert client.cluster(blobs(300_000)).chosen["searched_on"] == "dask"
            with Client(server.address, **known) as without_certificate, pytest.raises(Unavailable):
                without_certificate.cluster(blobs())


def test_behind_a_mesh_it_serves_plainly(namespace, tmp_path):
    namespace.helm("install", *with_values(behindMesh=True, tls={"enabled": False}, auth={"enabled": False}))
    with running_release(namespace, tmp_path) as server:
        assert "found 3 clusters" in run_chart_test(namespace, tmp_path, server)
