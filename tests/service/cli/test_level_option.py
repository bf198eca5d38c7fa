"""`--level`, and the summary line that tells of it."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.service.rows import assert_same_groups, photos

ROWS, PERSON, PHOTO = photos()
OFFER = r"; --level takes 0 for 4 clusters, .*\d for 60 clusters\."


@pytest.fixture(autouse=True)
def rows_file(command):
    np.save("rows.npy", ROWS)


def test_a_file(peakline):
    said = peakline("cluster rows.npy --level 0 -o out.csv")
    assert re.search(r"^4 clusters; 0 rows of noise \(0.0%\)\. This is level 0" + OFFER, said, re.MULTILINE)
    assert_same_groups(pd.read_csv("out.csv")["label"], PERSON)
    peakline("cluster rows.npy --level -1 -o out.csv")
    assert_same_groups(pd.read_csv("out.csv")["label"], PHOTO)
    assert re.search("This is no level" + OFFER, peakline("cluster rows.npy --n-clusters 7"))
    assert "level" not in peakline("cluster rows.npy --method density_peaks")
    assert "conflicts" in peakline("cluster rows.npy --level 0 --n-clusters 7", 2)


def test_a_stored_job(peakline):
    dataset = peakline("dataset create")
    peakline(f"dataset append {dataset} rows.npy")
    job = peakline(f"job start {dataset} --level 0")
    assert re.search("This is level 0" + OFFER, peakline(f"job result {job}"))
    peakline(f"job recut {job} --level -1 -o recut.csv")
    assert_same_groups((labels := pd.read_csv("recut.csv")["label"]), PHOTO)

    assert "Cluster id" not in peakline(f"job assign {job} rows.npy --level -1 -o fine.csv")
    fine = pd.read_csv("fine.csv")
    assert fine["label"].equals(labels) and "cluster_id" not in fine
    assert "Cluster id" in peakline(f"job assign {job} rows.npy --level 0 -o own.csv")
    assert_same_groups(pd.read_csv("own.csv")["cluster_id"], PERSON)
    assert "the levels here" in peakline(f"job assign {job} rows.npy --level 4", 1)
