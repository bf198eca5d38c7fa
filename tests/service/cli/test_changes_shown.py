"""The commands show stability, a lack of structure, and changes."""

import numpy as np

from tests.service.rows import around, blobs
from tests.service.stores import finished, stored


def column(said, heading):
    headings, _, *lines = said[said.index("Label") :].splitlines()
    return [line.split()[headings.split().index(heading)] for line in lines[:3]]


def test_the_table_has_stability(peakline, client):
    np.save("rows.npy", blobs())
    said = peakline("cluster rows.npy")
    assert column(said, "Stability") == [f"{share:.2f}" for share in client.cluster(blobs()).stability]
    assert "No structure" not in said and "since" not in said


def test_a_narrow_terminal_gets_fewer_typical_rows_and_whole_numbers(peakline, client, monkeypatch):
    np.save("rows.npy", rows := blobs(9000))
    monkeypatch.setenv("COLUMNS", "80")
    piped = peakline("cluster rows.npy")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    narrow = peakline("cluster rows.npy")
    assert narrow.count("/") < piped.count("/") == 6
    assert all(f"{value:.7g}" in said for value in client.cluster(rows).centres.flat for said in (piped, narrow))


def test_one_cloud_has_no_structure(peakline, client):
    np.save("rows.npy", rows := around((0, 0)))
    assert "No structure" in peakline("cluster rows.npy")
    assert "No structure" in peakline(f"job result {finished(client, rows)}")


def test_a_result_lists_its_changes(peakline, client):
    first = finished(client, np.r_[around((0, 0), rows=400), around((30, 0)), around((0, 30), rows=200)])
    rows = np.r_[around((0, 0), rows=400), around((30, 0)), around((90, 90), rows=900)]
    second = peakline(f"job start {stored(client, rows)} --previous {first}")
    said = peakline(f"job result {second}")
    assert column(said, "Id") == ["3", "0", "1"]
    assert said.endswith(f"since the job {first}: 2 changes.\n  Born: 3\n  Died: 2")
    third = finished(client, rows, previous=second, n_clusters=2)
    assert peakline(f"job result {third}").endswith("1 change.\n  Merged: 0 (took in 1)")


def test_many_changes_are_cut_short(peakline, client):
    first = finished(client, np.arange(25.0)[:, None], n_clusters=25)
    said = peakline(f"job result {finished(client, [[1e9]], previous=first)}")
    assert said.endswith("Died: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 and 15 more")
