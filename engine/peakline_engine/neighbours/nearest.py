"""The nearest of some rows, for the rows whose neighbour lists hold none of them."""

import numpy as np

from peakline_engine.neighbours.choice import build_index
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import Runner

_MOST_EXACT_QUERIES = 4096  # for so few, planning an approximate search costs more than it saves


def nearest_among(
    space: Space, among: np.ndarray, queries: np.ndarray, search: str, runner: Runner
) -> tuple[np.ndarray, np.ndarray]:
    """For each of the rows `queries`, the nearest of the rows `among` and the distance to it."""
    search = "exact" if len(queries) <= _MOST_EXACT_QUERIES else search
    index = build_index(space.subset(among), 1, runner, search)
    found, distances = index.search(1, runner, queries=space.subset(queries))
    return among[index.order[found[:, 0]]], distances[:, 0]
