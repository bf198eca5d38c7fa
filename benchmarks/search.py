"""The approximate search's recall and the tree's worst cases: python -m benchmarks.search [LABELLED.npz ...]"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.neighbors import NearestNeighbors

from benchmarks import data
from benchmarks.timing import duration, print_header, print_row, race, served
from peakline_engine import Runner, parse_options
from peakline_engine.neighbours.choice import build_index
from peakline_engine.neighbours.shards import find_neighbours
from peakline_engine.prepare.space import Space


def recall(name, points):
    """Against scikit-learn's brute force, on 2,000 rows."""
    runner, k = Runner(), parse_options({}).neighbour_count(*points.shape)
    index = build_index(Space.of(points, "euclidean", runner), k, runner, "approximate")
    rows, ordered = np.random.default_rng(1).choice(len(points), 2000, replace=False), points[index.order]
    found = find_neighbours(index, k, runner)[0][rows]
    true = NearestNeighbors(n_neighbors=k + 1, algorithm="brute").fit(ordered).kneighbors(ordered[rows])[1]
    print_row(name, f"{np.mean((found[:, :, None] == true[:, None, :]).any(axis=2)):.3f}", f"{index.recall:.3f}")


def against_random_rows(client, name, points):
    random = np.random.default_rng(0).random(points.shape)
    (hard, easy), _ = race(partial(client.cluster, points), partial(client.cluster, random))
    print_row(name, duration(hard), duration(easy), f"{hard / easy:.2f}")


if __name__ == "__main__":
    print_header("Rows", "Recall", "Estimate")
    for make in (data.blobs, data.uneven, data.cloud):
        recall(f"{make.__name__} 100,000 x 384", make(100_000, 384)[0])
    recall("round blobs 100,000 x 384", make_blobs(100_000, 384, centers=50, random_state=0)[0].astype("f4"))
    for path in map(Path, sys.argv[1:]):
        recall(path.stem, np.load(path)["points"].astype("f4"))

    print_header("Worst case for a tree", "Time", "Random rows", "Ratio")
    grid = np.indices((300, 300)).reshape(2, -1).T.astype(float)
    grid[: len(grid) // 2] = 0
    with served() as (_, client):
        against_random_rows(client, "sorted grid, half zeroed", grid)
        against_random_rows(client, "200,000 squares", (np.arange(2e5) ** 2)[:, None])
