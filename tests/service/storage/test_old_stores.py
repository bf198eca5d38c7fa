"""Stores that earlier versions wrote, by scripts/make_fixture_store.py, still open."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.service.stores import refused

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.mark.parametrize("version", ["0.1"])
def test_a_committed_store_opens(serve, tmp_path, version):
    _, client = serve(store=shutil.copytree(FIXTURES / version / "store", tmp_path / "copy"))
    expected = dict(np.load(FIXTURES / version / "expected.npz"))
    rows = expected.pop("rows")

    assert [dataset.id for dataset in client.list_datasets()] == ["more", "rows"]
    assert client.describe_dataset("rows").producers == {"a": 160, "b": 80}
    results = {job: client.result(job) for job in ("first", "second")}
    for key, values in expected.items():
        job, name = key.split(".")
        np.testing.assert_array_equal(getattr(results[job], name), values, err_msg=key)
    for result in results.values():
        assert result.members.tolist() == np.bincount(result.labels[~result.noise]).tolist()
    with refused("TOO_FEW_ROWS"):
        client.result("failed")

    # The engine may change how it answers, but not what is plainly true of three blobs.
    first = results["first"]
    assigned = client.assign("first", [*(first.centres + 0.01), [500, 500]])
    assert (assigned.labels[:3].tolist(), assigned.noise.tolist()) == ([0, 1, 2], [False, False, False, True])
    assert sorted(client.recut("first", n_clusters=2).sizes) == [80, 160]
    assert client.append("rows", rows[:160], producer="a", offset=0, ids=first.ids[:160]) == 160
    again = client.result(client.start_job("rows", previous="second"))
    assert again.weights.tolist() == [160, 80, 80] and again.ids.tolist() == first.ids.tolist()
    assert len(set(again.cluster_ids) & set(results["second"].cluster_ids)) == 1
    assert len({*first.cluster_ids, *results["second"].cluster_ids, *again.cluster_ids}) == 7
