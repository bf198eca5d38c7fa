import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from sklearn.base import clone

from peakline_client import Cancelled, Client
from peakline_engine import Peakline, Runner
from peakline_engine.neighbours.choice import build_index
from peakline_engine.neighbours.shards import find_neighbours
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.cores import one_blas_thread
from peakline_engine.runtime.dask_remote import DaskRemote
from peakline_service.settings import Settings
from peakline_service.workers.dask_link import DaskEndpoint, DaskLink
from tests.dask_cluster import dask_cluster
from tests.servers import PEAKLINE, eventually, running_server
from tests.shapes import BLOBS

OPTIONS = {"tree": {}, "products": {"search": "exact"}, "cells": {"search": "approximate", "metric": "cosine"}}


@cache
def rows(kind):
    """Just enough for a few shards. Rounding makes ties across their borders."""
    count, columns = {"tree": (300_000, 2), "products": (8500, 1024), "cells": (30_000, 1024)}[kind]
    random = np.random.default_rng(0)
    latent = random.normal(size=(count, min(columns, 8)))
    latent += 5 * random.normal(size=(12, latent.shape[1]))[random.integers(12, size=count)]
    return np.round(50 * latent @ random.normal(size=(latent.shape[1], columns))).astype(np.float32)


@cache
def local_result(kind):
    return Peakline(**OPTIONS[kind]).fit(rows(kind)).result_


def assert_as_local(result, kind, *places):
    assert result.chosen["searched_on"] in places
    for name in ("labels", "noise", "confidence"):
        np.testing.assert_array_equal(getattr(result, name), getattr(local_result(kind), name))


@pytest.fixture(scope="module")
def cluster():
    with dask_cluster() as running:
        yield running


@pytest.fixture(scope="module")
def dask_server(cluster):
    with running_server(dask=cluster.address, dask_threshold=100_000) as server:
        yield server


@pytest.fixture
def address(dask_server):
    return dask_server.address


@pytest.mark.parametrize("kind", OPTIONS)
def test_labels_equal_the_local_ones_and_both_workers_work(cluster, address, kind):
    before, shares = cluster.tasks_done(), []
    with Client(address) as client:
        result = client.cluster(rows(kind), on_progress=lambda *report: shares.append(report), **OPTIONS[kind])
    assert_as_local(result, kind, "dask")
    assert all(now > then for now, then in zip(cluster.tasks_done(), before, strict=True))
    assert any(stage == "search" and 0 < share < 1 for stage, share in shares)
    assert not cluster.client.run_on_scheduler(eval, "'peakline_engine' in __import__('sys').modules")


@pytest.mark.parametrize("kind", ["tree", "cells"])
def test_every_neighbour_is_the_local_one(cluster, kind):
    runner = Runner()
    index = build_index(Space.of(rows(kind), "euclidean", runner), 20, runner)
    there = find_neighbours(index, 20, Runner(remote=DaskRemote(cluster.client)))
    with one_blas_thread:  # as in every job
        np.testing.assert_equal(there, find_neighbours(index, 20, runner))


def test_small_jobs_stay_local(address):
    with Client(address) as client:
        assert client.cluster(BLOBS).chosen["searched_on"] == "local"


def test_stored_jobs_use_the_cluster(dask_server, address):
    before = dask_server.metric("peakline_dask_jobs_total", place="dask")
    with Client(address) as client:
        dataset = client.create_dataset()
        client.append(dataset, rows("tree"), producer="a")
        assert_as_local(client.result(client.start_job(dataset)), "tree", "dask")
    assert dask_server.metric("peakline_dask_jobs_total", place="dask") == before + 1


def test_the_estimator_takes_a_client(cluster):
    assert_as_local(clone(Peakline(dask_client=cluster.client)).fit(rows("tree")).result_, "tree", "dask")


def test_cancelling_stops_the_running_tasks(cluster, address):
    slow = np.random.default_rng(0).normal(size=(400_000, 64)).astype(np.float32)  # minutes for each task
    with ThreadPoolExecutor(1) as thread:
        with Client(address) as client:
            call = thread.submit(client.cluster, slow, search="exact")
            eventually(lambda: all(cluster.tasks_running()))
        assert isinstance(call.exception(), Cancelled)
    eventually(lambda: not any(cluster.tasks_running()), seconds=15)
    eventually(lambda: not any(cluster.on_workers(lambda worker: len(worker.data))), seconds=15)


def test_a_killed_worker_changes_nothing(cluster, address):
    with Client(address) as client, ThreadPoolExecutor(1) as thread:
        call = thread.submit(client.cluster, rows("products"), **OPTIONS["products"])
        eventually(lambda: all(cluster.tasks_running()))
        cluster.workers.pop().kill()
        assert_as_local(call.result(), "products", "dask")


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_lost_scheduler_gives_a_local_run_and_the_next_job_reconnects(cluster, address, fate):
    with Client(address) as client, ThreadPoolExecutor(1) as thread:
        call = thread.submit(client.cluster, rows("products"), timeout=120, **OPTIONS["products"])
        eventually(lambda: any(cluster.tasks_running()))
        cluster.scheduler.send_signal(fate)
        assert_as_local(call.result(), "products", "local", "mixed")
        cluster.close()
        assert_as_local(client.cluster(rows("tree"), timeout=120), "tree", "local")
        cluster.start_scheduler()
        cluster.add_workers(1)
        assert_as_local(client.cluster(rows("tree"), timeout=120), "tree", "dask")


def certificate(folder, name):
    cert, key = folder / f"{name}.pem", folder / f"{name}.key"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=dask"]
    subprocess.run([*request, "-out", cert, "-keyout", key], check=True, capture_output=True)
    return cert, key


def test_mutual_tls(tmp_path):
    (cert, key), stranger = certificate(tmp_path, "ours"), certificate(tmp_path, "stranger")
    with (
        dask_cluster(1, tls=(cert, cert, key)) as cluster,
        running_server(dask=cluster.address, dask_threshold=1, dask_ca=cert, dask_cert=cert, dask_key=key) as server,
        Client(server.address) as client,
    ):
        assert_as_local(client.cluster(rows("tree")), "tree", "dask")
        assert DaskLink().remote(DaskEndpoint(cluster.address, cert, *stranger)) is None
        assert DaskLink().remote(DaskEndpoint(cluster.address, stranger[0], cert, key)) is None


def test_a_scheduler_beyond_loopback_needs_mutual_tls():
    """The settings are refused before anything connects."""
    command = [*PEAKLINE, "serve", "--port=0", "--metrics-port=0", "--dask", "tcp://dask.invalid:8786"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode != 0
    assert "--dask-cert" in done.stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"dask": "127.0.0.1"}, "must be like"),
        ({"dask": "ws://127.0.0.1:8786"}, "must be like"),
        ({"dask": "tls://127.0.0.1:8786"}, "Mutual TLS needs"),
        ({"dask": "tcp://127.0.0.1:8786", "dask_ca": __file__}, "Mutual TLS needs"),
        ({"dask": "tls://127.0.0.1:8786"} | dict.fromkeys(["dask_ca", "dask_cert", "dask_key"], __file__), "PEM"),
    ],
)
def test_unusable_settings_name_their_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Settings(**settings)
