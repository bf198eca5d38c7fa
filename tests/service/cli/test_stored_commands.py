"""`peakline dataset` and `peakline job`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from peakline_service.cli import app
from tests.service.rows import assert_same, blobs

TABLE = pd.DataFrame(blobs(), columns=["x", "y"]).assign(code=[f"{row:04}" for row in range(900)])


@pytest.fixture
def peakline(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        outcome = CliRunner().invoke(
            app, line.split(), env={"PEAKLINE_ADDRESS": server.address}, catch_exceptions=False
        )
        assert outcome.exit_code == status, outcome.output
        return (outcome.stderr if status else outcome.stdout).strip()

    return run


def test_files_go_in_and_labels_come_out(peakline, client):
    TABLE[:500].to_csv("first.csv", index=False)
    TABLE[500:][["y", "code", "x"]].to_csv("second.csv", index=False)  # columns are found by name
    dataset = peakline("dataset create")
    for _ in range(2):
        assert "is 500" in peakline(f"dataset append {dataset} first.csv --ids code --producer a --offset 0")
    peakline(f"dataset append {dataset} second.csv --ids code --producer b")
    assert peakline(f"dataset offset {dataset} --producer b") == "400"
    assert "900 rows of 2 columns" in peakline(f"dataset describe {dataset}")
    assert dataset in peakline("dataset list")

    job = peakline(f"job start {dataset} --scale none")
    assert peakline(f"job watch {job}") == peakline(f"job cancel {job}") == f"{job}: succeeded"
    assert "scale none" in peakline(f"job describe {job}")
    assert "3 clusters" in peakline(f"job result {job} -o labels.csv")
    written = pd.read_csv("labels.csv", dtype={"id": str})
    assert written["id"].tolist() == TABLE["code"].tolist()
    assert written.loc[500, ["producer", "offset"]].tolist() == ["b", 0]
    np.testing.assert_array_equal(written["label"], client.cluster(TABLE[["x", "y"]], scale="none").labels)
    assert "2 clusters" in peakline(f"job recut {job} --n-clusters 2 -o two.parquet")

    TABLE[899:][["y", "x"]].to_csv("new.csv", index=False)
    peakline(f"job assign {job} new.csv -o assigned.csv")
    assert pd.read_csv("assigned.csv")["cluster_id"].tolist() == written["cluster_id"][899:].tolist()

    assert "may remain in 1 job" in peakline(f"dataset delete {dataset}")
    assert job in peakline(f"job list --dataset {dataset}")
    assert job in peakline(f"dataset delete {dataset} --with-jobs")
    assert "There is no job" in peakline(f"job delete {job}")


def test_mistakes_end_with_a_message(peakline):
    TABLE.rename(columns={"x": "lon", "y": "lat"}).to_csv("places.csv", index=False)
    TABLE.to_csv("other.csv", index=False)
    assert "There is no dataset 'nowhere'" in peakline("dataset append nowhere places.csv", 1)
    dataset = peakline("dataset create")
    peakline(f"dataset append {dataset} places.csv --exclude code")
    assert "no column is named 'lon'" in peakline(f"dataset append {dataset} other.csv", 1)
    job = peakline(f"job start {dataset} --n-clusters 1000")
    peakline(f"job watch {job}", 1)
    assert "only 900 distinct rows" in peakline(f"job result {job}", 1)


def test_later_files_keep_the_columns_of_the_first(peakline, client):
    TABLE[["x", "y"]].set_axis(["lon", "lat"], axis=1).to_csv("places.csv", index=False)
    dataset = peakline("dataset create")
    peakline(f"dataset append {dataset} places.csv")
    peakline(f"dataset append {dataset} places.csv --offset 0 --geographic")  # swapped values would conflict
    assert client.offset(dataset) == 900
    job = peakline(f"job start {dataset} --metric haversine")
    assert_same(client.result(job), client.cluster(pd.read_csv("places.csv"), metric="haversine"))
    assert "lon as latitude" not in peakline(f"job assign {job} places.csv -o assigned.csv")
    np.testing.assert_array_equal(pd.read_csv("assigned.csv")["label"], client.result(job).labels)


def test_a_list_and_its_numbered_columns_stand_for_each_other(peakline, client):
    points = TABLE[["x", "y"]].round(3)
    points.set_axis(["v[0]", "v[1]"], axis=1).to_csv("spread.csv", index=False)
    points.set_axis(["v[0]", "v[1]"], axis=1)[["v[1]", "v[0]"]].to_csv("swapped.csv", index=False)
    pd.DataFrame({"v": points.to_numpy().tolist()}).to_csv("lists.csv", index=False)
    dataset = peakline("dataset create")
    for file in "spread.csv", "swapped.csv", "lists.csv":
        peakline(f"dataset append {dataset} {file} --offset 0")  # other values would conflict
    assert client.offset(dataset) == 900


def test_the_example_pipeline_runs(server):
    example = Path(__file__).parents[3] / "examples" / "producers.py"
    output = subprocess.check_output([sys.executable, example, server.address], text=True)
    assert "sensor-0 starts at row 20,000" in output and "200,000 rows in 5 clusters" in output
