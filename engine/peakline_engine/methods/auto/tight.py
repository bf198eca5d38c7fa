"""The tight view: groups of any size with a gap around them that is much wider than their longest inner link."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.jit import inlined, kernel
from peakline_engine.kernels.union_find import find_owner
from peakline_engine.methods.auto.hierarchy import FEWEST_ROWS
from peakline_engine.neighbours.choice import MOST_TREE_COLUMNS, build_index
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_WIDEST_RATIO = 0.85  # of a tight group's longest inner link to its gap
_SURPRISE, _PAIR_SURPRISE = 1.2, 2.0  # in few dimensions, chance makes wide gaps, above all around two or three rows
_CHANCE_SHARE = 0.02  # of single rows. Where small groups are as rare as that, they need twice the surprise.
_COVERED, _CLEAR = 0.95, 0.2  # a share of a node's rows, and their tightness
_LARGEST_SHARE = 0.8  # or all rows but an outlier would be a group
_RANK_BITS = 5  # auto has at most 30 neighbours
_LEAST_JUMPING, _SAMPLE_ROWS = 0.15, 512
_MOST_PATTERNS, _FEWEST_COPIES = 128, 4


class Tight(NamedTuple):
    group: np.ndarray  # of each row; one that is in no tight group is alone in its own
    member: np.ndarray  # whether each row is in a tight group, if only with its own copies
    tightness: float  # the mean over all rows, from 0 to 1

    @property
    def groups(self) -> int:
        return len(np.unique(self.group[self.member]))

    @property
    def in_groups(self) -> np.ndarray:
        """Whether each row is in a tight group with other rows than its copies."""
        return np.bincount(self.group)[self.group] > 1


def tight_groups(graph: Graph, runner: Runner) -> Tight | None:
    """The tightest groups that single linkage makes on the graph, or None where there is no sign of any."""
    rows = len(graph)
    # Near-copies lower the graph's own estimate of the dimension.
    dimension = max(graph.dimension, min(graph.space.columns, 8))
    sample = graph.distances[:: 1 + rows // _SAMPLE_ROWS]
    narrow = graph.space.columns <= MOST_TREE_COLUMNS  # then the search is so quick that linkage would show
    if narrow and rows > _SAMPLE_ROWS and _jumping(np.ascontiguousarray(sample), dimension) < _LEAST_JUMPING:
        return None
    edges, bits = _edge_keys(graph.neighbours, graph.distances, narrow)
    edges.sort()
    parent, inner, gap, size, row_of = _single_linkage(edges, np.uint64(bits), graph.neighbours, graph.distances)
    if len(islands := np.flatnonzero(parent < 0)) > 1:
        index = build_index(graph.space.subset(row_of[islands]), 1, runner, graph.search)
        gap[islands[index.order]] = index.search(1, runner)[1][:, 0]
    group, tightness = _tightest(parent, inner, gap, size, rows, dimension)
    sizes = np.bincount(group)[group]
    if 0 < np.count_nonzero((sizes > 1) & (sizes < FEWEST_ROWS)) < _CHANCE_SHARE * np.count_nonzero(sizes == 1):
        group, tightness = _tightest(parent, inner, gap, size, rows, dimension / 2)
        sizes = np.bincount(group)[group]
    return Tight(group, (sizes > 1) | (graph.weights >= 2 * graph.weights.min()), tightness)


def patterns(graph: Graph, tight: Tight | None) -> Tight | None:
    """A few rows that each come very often are groups by themselves, unless nearly all lie in tight groups."""
    rows, nearest, farthest = len(graph), graph.distances[:, 0], graph.distances[:, -1]
    # Where all rows lie equally far apart, as categories do, nothing but their copies tells of groups.
    alike = rows > _FEWEST_COPIES and farthest[0] < 1.001 * nearest[0] and farthest.max() < 1.001 * nearest.min()
    least = _FEWEST_COPIES if alike else max(rows, _FEWEST_COPIES)
    if (rows > _MOST_PATTERNS and not alike) or np.count_nonzero(graph.weights >= least) <= rows / 2:
        return None
    if np.mean((nearest < 1.001 * nearest.min()) & (farthest > 1.3 * nearest)) > 0.75:
        return None  # rounding made the copies: most rows are one step from their nearest, and more from others
    if tight and tight.in_groups.mean() > 0.75:
        return Tight(tight.group, tight.member | (graph.weights >= _FEWEST_COPIES), 1.0)
    return Tight(np.arange(rows, dtype=np.int32), graph.weights >= _FEWEST_COPIES, 1.0)


@inlined
def _ratio_by_chance(size: float, dimension: float) -> float:
    return min(_WIDEST_RATIO, np.exp(-(_SURPRISE + _PAIR_SURPRISE / (size - 1)) / dimension))


@kernel
def _jumping(distances: np.ndarray, dimension: float) -> float:
    """The share of the rows whose distances jump as those in a tight group do."""
    ratios, count = [_ratio_by_chance(rank + 2, dimension) for rank in range(distances.shape[1] - 1)], 0
    for row in distances:
        for rank, ratio in enumerate(ratios):
            if row[rank] < ratio * row[rank + 1]:
                count += 1
                break
    return count / len(distances)


@kernel
def _edge_keys(neighbours: np.ndarray, distances: np.ndarray, exact: bool) -> tuple[np.ndarray, int]:
    """Positive floats sort as their bits do. So many last bits make room for the edge's row and rank.

    After an `exact` search, an edge that is surely in both rows' lists comes only once.
    """
    rows, k = neighbours.shape
    lengths, reaches = distances.view(np.uint32), distances[:, -1].copy()
    bits, keys, count = np.uint64(int(np.log2(rows)) + 1 + _RANK_BITS), np.empty(rows * k + 1, np.uint64), 0
    for row in range(rows):
        for rank in range(k):
            other, place = np.uint32(neighbours[row, rank]), np.uint64(row << _RANK_BITS | rank)
            keys[np.uint64(count)] = (np.uint64(lengths[row, rank]) << np.uint64(33) >> bits << bits) | place
            count += not (exact & (other < row) & (distances[row, rank] < reaches[other]))
    return keys[:count], int(bits)


@kernel
def _single_linkage(
    keys: np.ndarray, bits: np.uint64, neighbours: np.ndarray, distances: np.ndarray
) -> tuple[np.ndarray, ...]:
    """For the rows and then their unions: the parent or -1, the longest inner link, the gap, the size, and a row."""
    rows = len(neighbours)
    owner, node, count = np.arange(rows).astype(np.int32), np.arange(rows), rows
    parent, row_of = np.full(2 * rows, -1), np.arange(2 * rows)
    inner, gap, size = np.zeros(2 * rows), np.zeros(2 * rows), np.ones(2 * rows)
    for key in keys:
        place = np.int64(key ^ (key >> bits << bits))
        row, rank = place >> _RANK_BITS, place & (1 << _RANK_BITS) - 1
        a, b = find_owner(owner, row), find_owner(owner, np.int64(neighbours[row, rank]))
        if a != b:
            a, b = (a, b) if size[node[a]] < size[node[b]] else (b, a)
            parent[node[a]] = parent[node[b]] = count
            gap[node[a]] = gap[node[b]] = inner[count] = distances[row, rank]
            size[count], row_of[count] = size[node[a]] + size[node[b]], b
            owner[a], node[b], count = b, count, count + 1
    return parent[:count], inner, gap, size, row_of


@kernel
def _tightest(
    parent: np.ndarray, inner: np.ndarray, gap: np.ndarray, size: np.ndarray, rows: int, dimension: float
) -> tuple[np.ndarray, float]:
    """The disjoint nodes with the most tightness, summed over their rows.

    A node that consists of clearly tight groups yields to them, since it can still be a coarser level.
    """
    worth, covered, taken = np.zeros(len(parent)), np.zeros(len(parent)), np.arange(len(parent)) < rows
    for node in range(rows, len(parent)):
        yields = covered[node] > _COVERED * size[node] and worth[node] > _CLEAR * size[node]
        if not yields and inner[node] < _WIDEST_RATIO * gap[node] and size[node] <= _LARGEST_SHARE * rows:
            own = size[node] * (1 - inner[node] / gap[node] / _ratio_by_chance(size[node], dimension))
            if own > worth[node]:
                taken[node], worth[node], covered[node] = True, own, size[node]
        if parent[node] >= 0:
            worth[parent[node]] += worth[node]
            covered[parent[node]] += covered[node]
    group, count = np.full(len(parent), -1, np.int32), 0
    for node in range(len(parent) - 1, -1, -1):
        if parent[node] >= 0 and group[parent[node]] >= 0:
            group[node] = group[parent[node]]
        elif taken[node]:
            group[node], count = count, count + 1
    return group[:rows], worth[parent < 0].sum() / rows
