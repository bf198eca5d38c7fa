"""Stores that earlier versions wrote, by scripts/make_fixture_store.py, still open."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.service.rows import assert_same
from tests.service.stores import refused

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def opened(serve, tmp_path):
    """Gives a client of a server on a copy of a fixture's store."""
    return lambda version: serve(store=shutil.copytree(FIXTURES / version / "store", tmp_path / "copy"))[1]


@pytest.mark.parametrize("version", ["0.1", "format-2"])
def test_a_committed_store_opens(opened, version):
    client = opened(version)
    expected = dict(np.load(FIXTURES / version / "expected.npz"))
    rows = expected.pop("rows")

    assert [dataset.id for dataset in client.list_datasets()] == ["more", "rows"]
    assert client.describe_dataset("rows").producers == {"a": 160, "b": 80}
    results = {job: client.result(job) for job in {key.split(".")[0] for key in expected}}
    for key, values in expected.items():
        job, name = key.split(".")
        np.testing.assert_array_equal(getattr(results[job], name), values, err_msg=key)
    for result in results.values():
        assert result.members.tolist() == np.bincount(result.labels[~result.noise]).tolist()
    with refused("TOO_FEW_ROWS"):
        client.result("failed")

    # The engine may change how it answers, but not what is plainly true of three blobs.
    first, second = results["first"], results["second"]
    assigned = client.assign("first", [*(first.centres + 0.01), [500, 500]])
    assert assigned.labels[:-1].tolist() == list(range(len(first.centres)))
    assert assigned.noise.tolist() == [False] * len(first.centres) + [True]
    assert assigned.cluster_ids[:-1].tolist() == first.cluster_ids.tolist()
    assert len(client.recut("first", n_clusters=2).sizes) == 2

    assert client.append("rows", rows[:160], producer="a", offset=0, ids=first.ids[:160]) == 160
    again = client.result(client.start_job("rows", previous="second"))
    today = client.cluster(rows, sample_weight=np.repeat([1, 2], [160, 80]))
    assert len(again.stability) == len(again.sizes)
    assert again.ids.tolist() == first.ids.tolist() and again.weights.tolist() == today.weights.tolist()
    np.testing.assert_array_equal(again.labels, today.labels)
    # The two datasets overlap in part, so some ids go on, and the others were never given out.
    new_ids = set(again.cluster_ids) - set(second.cluster_ids)
    assert 0 < len(new_ids) < len(again.cluster_ids) and new_ids.isdisjoint(first.cluster_ids)
    assert {change.cluster_id for change in again.changes if change.kind == "born"} == new_ids


def test_results_of_format_1_have_no_stability_and_no_changes(opened):
    second = opened("0.1").result("second")
    assert (second.stability, second.changes, second.has_structure) == (None, None, True)


def test_format_2_keeps_changes(opened):
    changes = opened("format-2").result("second").changes
    assert json.dumps(changes) == (FIXTURES / "format-2" / "changes.json").read_text().strip()


def test_a_job_from_before_levels_gets_them_by_a_recut(opened):
    client = opened("0.1")
    rows, stored = np.load(FIXTURES / "0.1" / "expected.npz")["rows"], client.result("first")
    assert (stored.levels, stored.level) == ([], None)
    for level in (0, -1):
        recut, assigned = client.recut("first", level=level), client.assign("first", rows, level=level)
        assert recut.levels[level] == len(recut.sizes) and assigned.cluster_ids is None
        np.testing.assert_array_equal(assigned.labels, recut.labels)
    assert_same(client.result("first"), stored)
    np.testing.assert_array_equal(client.assign("first", rows).cluster_ids, stored.cluster_ids[stored.labels])


def test_what_format_2_added_still_assigns(opened):
    client, inputs = opened("format-2"), np.load(FIXTURES / "format-2" / "inputs.npz")
    for job, rows in inputs.items():
        stored, assigned = client.result(job), client.assign(job, rows)
        np.testing.assert_array_equal(assigned.labels, stored.labels, err_msg=job)
        np.testing.assert_array_equal(assigned.cluster_ids, np.append(stored.cluster_ids, -1)[stored.labels], job)
    assert set(client.result("noise").labels) == {-1}
    assert client.assign("fine", inputs["fine"], level=-1).cluster_ids is not None
    coarse = client.assign("fine", inputs["fine"], level=0)
    np.testing.assert_array_equal(coarse.labels, client.recut("fine", level=0).labels)


def test_new_objects_have_format_2_beside_those_of_format_1(opened, tmp_path):
    def objects():
        return {path: path.read_bytes() for path in (tmp_path / "copy").rglob("*") if path.is_file()}

    client = opened("0.1")
    before = objects()
    client.append("more", [[0, 0]], ids=[240])
    after = objects()
    assert before.items() < after.items()
    assert {data[8:12] for data in before.values()} == {b"\1\0\0\0"}
    assert {after[path][8:12] for path in after.keys() - before.keys()} == {b"\2\0\0\0"}
