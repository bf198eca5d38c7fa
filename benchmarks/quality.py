"""How auto does with fewer rows, noise, small clusters and rounding: python -m benchmarks.quality BATTERY"""

import sys
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.metrics import f1_score

from benchmarks.timing import print_header, print_row
from peakline_engine import Peakline
from training import sets

RANDOM, DRAWS = np.random.default_rng(7), 3


def mixture_counts():
    centres = np.array([[0, 0], [5, 0], [2.5, 4.5], [14, 0], [14, 7], [24, 3], [0, 14], [10, 16]])
    spreads, shares = np.array([1, 1, 1, 1.5, 0.7, 2, 0.5, 1.2]), np.array([3, 3, 2, 4, 1, 5, 1, 2]) / 21
    for rows in (2000, 20_000, 2_000_000):
        labels = RANDOM.choice(len(centres), rows, p=shares)
        yield Peakline().fit(centres[labels] + spreads[labels, None] * RANDOM.normal(size=(rows, 2))).n_clusters_


def small_clusters_found(rows=500_000, columns=64, small=100):
    """The share of 50-row clusters that come back as clusters of their own, among some with heavy-tailed sizes."""
    sizes = 1 / np.arange(1, 101)
    sizes = np.r_[np.full(small, 50), (rows - 50 * small) * sizes / sizes.sum()].astype(int)
    draw = RANDOM.standard_normal
    parts = [draw(columns) + draw((n, 12)) @ draw((12, columns)) / 4 + 0.3 * draw((n, columns)) for n in sizes]
    labels = Peakline().fit(np.vstack(parts).astype("f4")).labels_
    groups = labels[: 50 * small].reshape(small, 50)
    return np.mean([(own >= 0) & ((group == own).sum() >= 45) & ((labels == own).sum() <= 60)
                    for group, own in zip(groups, np.median(groups, axis=1), strict=True)])  # fmt: skip


def rounded_tables(rows=50_000, tables=30):
    """The ARI of blobs in 2 to 6 columns, of which some or all are rounded to steps of 0.1 to 2 deviations."""
    for _ in range(tables):
        columns, count = RANDOM.integers(2, 7, 2)
        while pdist(centres := RANDOM.uniform(0, 30, (count, columns))).min() < 7:
            pass
        labels, rounded = RANDOM.integers(count, size=rows), RANDOM.integers(1, columns + 1)
        points, steps = centres[labels] + RANDOM.normal(size=(rows, columns)), 0.1 * 20 ** RANDOM.random(rounded)
        points[:, :rounded] = np.round(points[:, :rounded] / steps) * steps
        yield [sets.agreement(labels, Peakline(keep_steps=keep).fit_predict(points)) for keep in (False, True)]


def main(battery):
    public = list(sets.public(battery))
    fits = [(data, Peakline().fit(data.points)) for data in public]
    shapes = [(data, fitted) for data, fitted in fits if data.group == "shapes"]
    halves = [data.subset(RANDOM.permutation(len(data.points))[::2]) for data, _ in shapes * DRAWS]
    chameleons = [(data.references[0] < 0, fitted.result_.noise) for data, fitted in fits if "chameleon" in data.name]
    print_header("Check", "Result")
    for name, values in {
        "Shapes, all rows": (sets.score(data, fitted.labels_) for data, fitted in shapes),
        "Shapes, a random half": (sets.score(half, Peakline().fit_predict(half.points)) for half in halves),
        "F1 of noise, chameleon sets": (f1_score(*pair) for pair in chameleons),
    }.items():
        print_row(name, f"{np.mean(list(values)):.3f}")
    print_row("Clusters in a mixture of 8, at 2,000, 20,000 and 2M rows", ", ".join(map(str, mixture_counts())))
    print_row("Clusters of 50 rows found among 500,000 x 64", f"{small_clusters_found():.0%}")
    undone, kept = np.mean(list(rounded_tables()), axis=0)
    print_row("ARI on tables with rounded columns, and with `keep_steps`", f"{undone:.3f}, {kept:.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
