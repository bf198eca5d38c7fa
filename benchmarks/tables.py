"""Real tables as they are and with gaps, and what encoding costs: python -m benchmarks.tables BATTERY"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import duration, print_header, print_row, race, served
from peakline_engine import Peakline
from training import sets

RANDOM, DRAWS = np.random.default_rng(7), 6


def blanked(points):
    return np.where(RANDOM.random(points.shape) < 0.1, np.nan, points)


def mixed_table(rows, gaps):
    """Six numbers in different units, a time, two categories and a flag, in 20 groups."""
    group = RANDOM.integers(20, size=rows)
    numbers = (RANDOM.uniform(0, 30, (20, 7))[group] + RANDOM.normal(size=(rows, 7))) * np.geomspace(0.01, 1e4, 7)
    table = pd.DataFrame(numbers[:, :6]).add_prefix("x")
    table["time"] = pd.to_datetime((1.7e9 + numbers[:, 6]).astype(int), unit="s")
    for name, count in ("plan", 3), ("region", 8):
        usual = np.where(RANDOM.random(rows) < 0.8, group % count, RANDOM.integers(count, size=rows))
        table[name] = np.array([f"{name} {number}" for number in range(count)])[usual]
    table = table.mask(RANDOM.random(table.shape) < gaps)
    return table.assign(flag=RANDOM.random(rows) < group / 20)


def encoded(table):
    """The rows as the engine compares them."""
    points = Peakline().fit(table)._model.points
    return points.encoded_rows * points.stretch


def main(battery):
    records = list(sets.in_folder(battery, "records"))
    files = {data.name: battery / "records" / f"{Path(data.name).name}.csv" for data in records}
    as_saved = [(data, pd.read_csv(files[data.name])) for data in records if files[data.name].exists()]
    numeric = [data for data in records if len(np.unique(data.points)) > 2]
    losses = [
        sets.score(data, Peakline().fit_predict(data.points))
        - np.mean([sets.score(data, Peakline().fit_predict(blanked(data.points))) for _ in range(DRAWS)])
        for data in numeric
    ]
    print_header("Check", "Result")
    score = np.mean([sets.score(data, Peakline().fit_predict(table)) for data, table in as_saved])
    print_row(f"ARI on the {len(as_saved)} records sets that have a CSV file, as pandas reads them", f"{score:.3f}")
    print_row(
        f"ARI lost on the {len(numeric)} numeric ones when a tenth of the cells are gaps", f"{np.mean(losses):.3f}"
    )
    with served() as (_, client):
        for gaps in 0, 0.05:
            table = mixed_table(1_000_000, gaps)
            calls = partial(client.cluster, table), partial(client.cluster, encoded(table), scale="none")
            (raw, ready), _ = race(*calls, rounds=2)
            work = f"1,000,000 rows of 10 mixed columns with {gaps:.0%} gaps, against the same rows encoded beforehand"
            print_row(work, f"{duration(raw)}, {raw / ready:.2f} times as long")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
