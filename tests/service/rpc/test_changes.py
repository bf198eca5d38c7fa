"""Stability, structure and changes reach the clients."""

import asyncio

import numpy as np
import pytest

from peakline_client import AsyncClient
from peakline_engine import Peakline
from tests.service.rows import around, blobs
from tests.service.stores import finished

ROWS = blobs()


@pytest.mark.parametrize(("rows", "has_structure"), [(ROWS, True), (around((0, 0)), False)])
def test_every_call_has_the_engines_stability(client, rows, has_structure):
    expected, job = Peakline().fit(rows).stability_, finished(client, rows)
    stored, recut = client.result(job), client.recut(job, noise_sensitivity=1)
    for result in (client.cluster(rows), client.cluster(iter([rows])), stored, recut):
        np.testing.assert_array_equal(result.stability, expected, strict=True)
        assert (result.has_structure, result.changes) == (has_structure, None)


def test_births_and_deaths_name_lasting_ids(one, other):
    a, b, c, d = (0, 0), (30, 0), (0, 30), (30, 30)
    monday = finished(one, around(a, b, c))
    id_b, id_c = one.assign(monday, [b, c]).cluster_ids
    tuesday = finished(other, around(a, c, d), previous=monday)
    assert sorted(one.result(tuesday).changes) == [("born", 3, ()), ("died", id_b, ())]
    rival = finished(one, around(a, b, d), previous=monday)
    assert sorted(other.result(rival).changes) == [("born", 4, ()), ("died", id_c, ())]
    assert one.result(finished(one, around(a, c), previous=tuesday)).changes == [("died", 3, ())]
    assert one.recut(tuesday, n_clusters=2).changes is None


def test_the_same_rows_change_nothing(client):
    assert client.result(finished(client, ROWS, previous=finished(client, ROWS))).changes == []


def test_merges_and_splits_name_their_relatives(server, client):
    async def changes(job):
        async with AsyncClient(server.address) as waiting:
            return (await waiting.result(job)).changes

    rows = np.r_[around((0, 0), rows=400), around((20, 0))]
    merged = finished(client, rows, previous=finished(client, rows), n_clusters=1)
    [change] = asyncio.run(changes(merged))
    assert (change.kind, change.cluster_id, change.related) == ("merged", 0, (1,))
    assert asyncio.run(changes(finished(client, rows, previous=merged, n_clusters=2))) == [("split", 2, (0,))]


def test_a_job_follows_as_the_estimator_does(client):
    rows = np.random.default_rng(0).random((1500, 2)) ** 2
    expected = Peakline().fit(rows[100:], previous=Peakline().fit(rows[:-100])).result_
    result = client.result(finished(client, rows[100:], previous=finished(client, rows[:-100])))
    for name in ("labels", "noise", "stability", "cluster_ids"):
        np.testing.assert_array_equal(getattr(result, name), getattr(expected, name), err_msg=name)
    assert result.changes == expected.changes
