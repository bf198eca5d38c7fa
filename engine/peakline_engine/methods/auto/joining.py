"""Step 5: link the islands that no tie connects, nearest first, so that the tree spans every basin."""

import numpy as np

from peakline_engine.jit import kernel
from peakline_engine.methods.auto.hierarchy import LIMIT, parts
from peakline_engine.parts.grouping import find_owner
from peakline_engine.rows.space import Space
from peakline_engine.runner import Runner
from peakline_engine.search import build_index

_FEWEST_CANDIDATES, _ALL_CANDIDATES = 4, 8192


def join_islands(peaks: Space, density: np.ndarray, links: np.ndarray, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    """More links between the basins that have these peaks, and their evidence. An island's top peak stands for it."""
    island = parts(links, np.ones(len(links), bool), len(peaks))
    owner = np.arange(len(peaks) - len(links))
    joins, lengths = np.empty((0, 2), np.int32), np.empty(0, np.float32)
    while len(tops := _tops(island, owner, density)) > 1:
        k = min(len(tops) - 1, max(_FEWEST_CANDIDATES, _ALL_CANDIDATES // len(tops)))
        index = build_index(peaks.subset(tops), k, runner)
        found, distances = index.search(k, runner)
        tops, order = tops[index.order], np.argsort(distances, axis=None, kind="stable")
        pairs = np.column_stack([tops[order // k], tops[found.ravel()[order]]])
        used = _unite(island[pairs], owner)
        joins, lengths = np.vstack([joins, pairs[used]]), np.append(lengths, distances.ravel()[order[used]])
    order = np.argsort(lengths, kind="stable")
    return joins[order], LIMIT + 1 + np.log(lengths[order] / lengths.min(initial=np.inf))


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
