"""Every command copes with a result in which all rows are noise."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.service.table_files import lines, save

NO_LINKS = "--scale none --max-link-distance 0.001 --min-cluster-size 5"


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_the_table_the_pictures_and_the_files(peakline, columns):
    np.save("rows.npy", np.random.default_rng(0).normal(0, 1000, (120, columns)))
    said = peakline(f"cluster rows.npy {NO_LINKS} -o out.csv --plot p.svg --decision-graph g.svg --linkage l.csv")
    assert "0 clusters; 120 rows of noise (100.0%)" in said and "Label" not in said
    written = pd.read_csv("out.csv")
    assert written["label"].eq(-1).all() and written["noise"].all() and written["confidence"].lt(0.5).all()
    assert "0 clusters in 120 rows, noise in grey" in Path("p.svg").read_text()
    assert "decision graph of 0 clusters" in Path("g.svg").read_text()
    assert Path("l.csv").read_text() == ""


def test_a_stored_job(peakline):
    dataset = peakline("dataset create")
    peakline(f"dataset append {dataset} {save(lines())}")
    job = peakline(f"job start {dataset} {NO_LINKS}")
    assert "0 clusters" in peakline(f"job result {job} -o result.csv")
    assert pd.read_csv("result.csv")[["label", "cluster_id"]].to_numpy().tolist() == [[-1, -1]] * 120
    said = peakline(f"job assign {job} table.csv -o assigned.csv")
    assert said.splitlines()[-2].split() == ["-1", "-1", "120", "120"]
    assert pd.read_csv("assigned.csv")[["label", "cluster_id"]].to_numpy().tolist() == [[-1, -1]] * 120
