"""Step 5: link the islands that no tie connects, nearest first, so that the tree spans every basin."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.union_find import find_owner
from peakline_engine.methods.auto.basins import Basins
from peakline_engine.methods.auto.hierarchy import LIMIT, components
from peakline_engine.neighbours.choice import build_index
from peakline_engine.neighbours.graph import Graph
from peakline_engine.neighbours.index import take_roots
from peakline_engine.prepare.space import Arrays, Space, locate, squared_distance
from peakline_engine.runtime.runner import Runner

_CANDIDATES, _MOST_FOR_ALL_PAIRS = 4, 128


def join_islands(graph: Graph, basins: Basins, links: np.ndarray, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    """More links between the basins, and their evidence. An island's top peak stands for it."""
    peaks, density = graph.space.subset(basins.peaks), basins.density[basins.peaks]
    island = components(links, np.ones(len(links), bool), len(peaks))
    owner = np.arange(len(peaks) - len(links))
    joins, lengths = np.empty((0, 2), np.int32), np.empty(0, np.float32)
    while len(tops := _tops(island, owner, density)) > 1:
        ends, distances = _near_pairs(peaks.subset(tops), graph.search, runner)
        order = np.argsort(distances, kind="stable")
        pairs = tops[ends[order]]
        used = _unite(island[pairs], owner)
        joins, lengths = np.vstack([joins, pairs[used]]), np.append(lengths, distances[order[used]])
    order = np.argsort(lengths, kind="stable")
    return joins[order], LIMIT + 1 + np.log(lengths[order] / lengths.min(initial=np.inf))


def _near_pairs(tops: Space, search: str, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    if len(tops) <= _MOST_FOR_ALL_PAIRS:
        return _all_pairs(tops.arrays)
    index = build_index(tops, _CANDIDATES, runner, search)
    found, distances = index.search(_CANDIDATES, runner)
    return np.column_stack([index.order.repeat(_CANDIDATES), index.order[found.ravel()]]), distances.ravel()


@kernel
def _all_pairs(tops: Arrays) -> tuple[np.ndarray, np.ndarray]:
    count, pair, place = len(tops[1]), 0, np.empty(len(tops[3]))
    ends, squares = np.empty((count * (count - 1) // 2, 2), np.int32), np.empty((count * (count - 1) // 2, 1))
    for a in range(count):
        locate(tops, a, place)
        for b in range(a):
            ends[pair, 0], ends[pair, 1], squares[pair, 0], pair = a, b, squared_distance(tops, b, place), pair + 1
    distances = np.empty(squares.shape, np.float32)
    take_roots(0, pair, squares, distances)
    return ends, distances.ravel()


@kernel
def _tops(island: np.ndarray, owner: np.ndarray, density: np.ndarray) -> np.ndarray:
    tops = np.full(len(owner), -1, np.int32)
    for basin in range(len(island)):
        group = find_owner(owner, np.int64(island[basin]))
        if tops[group] < 0 or density[basin] > density[tops[group]]:
            tops[group] = basin
    return tops[tops >= 0]


@kernel
def _unite(pairs: np.ndarray, owner: np.ndarray) -> np.ndarray:
    """Which pairs were still apart when their turn came."""
    used = np.empty(len(pairs), np.bool_)
    for pair in range(len(pairs)):
        a, b = find_owner(owner, np.int64(pairs[pair, 0])), find_owner(owner, np.int64(pairs[pair, 1]))
        used[pair], owner[a] = a != b, b
    return used
