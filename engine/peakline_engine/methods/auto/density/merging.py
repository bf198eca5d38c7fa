"""Merge the two touching groups that look least separate, again and again."""

import heapq
from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.grouping import group_rows
from peakline_engine.kernels.jit import inlined, kernel
from peakline_engine.methods.auto.density.borders import MOMENT, ROWS, SQUARE, VOLUME, Borders
from peakline_engine.methods.auto.density.touching import Lists, join_lists, list_borders, touching
from peakline_engine.methods.auto.hierarchy import components
from peakline_engine.runtime.runner import Runner

_CORE, _WIDTH, _LOG_WIDTH, _LOG_VOLUME, _LOG_ROWS, _CHANCE = range(SQUARE + 1, SQUARE + 7)
_TINY = np.float32(1e-45)


class MergeWeights(NamedTuple):
    """What each measure adds to how separate two touching groups look."""

    valley: float
    neck: float
    isolation: float
    step: float
    few_ties: float
    few_rows: float
    smaller_rows: float
    larger_rows: float


def merge_weights(order: dict[str, np.ndarray], dimension: float) -> MergeWeights:
    """`order` has two constants for each measure. The second is divided by the dimension."""
    return MergeWeights(**{name: always + fading / dimension for name, (always, fading) in order.items()})


@inlined
def core_density(volume: np.ndarray, moment: np.ndarray, square: np.ndarray) -> np.ndarray:
    """The log of the density at a group's core, from moments that no single row sways."""
    return 1.41 * np.log(square / moment) - 0.41 * np.log(moment / volume)


@inlined
def basin_width(volume: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """About the ties that would cross a line through a round basin."""
    return 1.08 * volume / np.sqrt(rows)


@inlined
def merged_width(crossing: float, width: float, rows: float, other_width: float, other_rows: float) -> float:
    """Of two groups together: their mean width, or what crosses the border between them if that is more."""
    return max(crossing, (width * rows + other_width * other_rows) / (rows + other_rows))


@inlined
def _refresh(groups: np.ndarray, group: int) -> None:
    groups[group, _CORE] = core_density(groups[group, VOLUME], groups[group, MOMENT], groups[group, SQUARE])
    groups[group, _LOG_WIDTH] = np.log(groups[group, _WIDTH])
    groups[group, _LOG_VOLUME] = np.log(2 * groups[group, VOLUME])
    groups[group, _LOG_ROWS] = np.log(groups[group, ROWS] / 50)
    groups[group, _CHANCE] = 1 / np.sqrt(groups[group, ROWS])


@inlined
def _separateness(
    groups: np.ndarray, a: int, b: int, tie: float, floor: float, degree: float, w: MergeWeights
) -> float:
    log_tie = np.log(tie)
    valley = min(groups[a, _CORE], groups[b, _CORE]) - np.log(floor) + log_tie
    neck = min(groups[a, _LOG_WIDTH], groups[b, _LOG_WIDTH]) - log_tie
    isolation = min(groups[a, _LOG_VOLUME], groups[b, _LOG_VOLUME]) - log_tie
    return (
        w.valley * valley
        + w.neck * neck
        + w.isolation * isolation
        + w.step * abs(groups[a, _CORE] - groups[b, _CORE])
        + w.few_ties / np.sqrt(1 + tie / degree)
        + w.few_rows * max(groups[a, _CHANCE], groups[b, _CHANCE])
        + w.smaller_rows * min(groups[a, _LOG_ROWS], groups[b, _LOG_ROWS])
        + w.larger_rows * max(groups[a, _LOG_ROWS], groups[b, _LOG_ROWS])
    )


def merge(borders: Borders, weights: MergeWeights, runner: Runner) -> np.ndarray:
    """The two groups of each merge, the one with fewer rows first. Merge `i` makes group `basins + i`.

    An island is a set of basins that touch no others, so each merges by itself, in parallel.
    """
    inside, ends, _ = borders
    island = components(ends, np.ones(len(ends), bool), len(inside))
    islands = int(island.max()) + 1
    children = np.empty((len(inside) - islands, 2), np.int64)
    degree = 2 * inside[:, VOLUME].sum() / inside[:, ROWS].sum()
    tables = (*group_rows(island, islands), borders, _border_starts(ends, len(inside)), np.empty_like(island))
    runner.blocks(_merge_islands, islands, *tables, degree, weights, children, size=1 + islands * 256 // len(inside))
    return children


@kernel
def _border_starts(ends: np.ndarray, count: int) -> np.ndarray:
    return np.searchsorted(ends[:, 0], np.arange(count + 1))


@kernel
def _merge_islands(
    start: int,
    stop: int,
    starts: np.ndarray,
    members: np.ndarray,
    borders: Borders,
    border_starts: np.ndarray,
    place: np.ndarray,
    degree: float,
    weights: MergeWeights,
    children: np.ndarray,
) -> None:
    for island in range(start, stop):
        basins, first_merge = members[starts[island] : starts[island + 1]], starts[island] - island
        if len(basins) == 1:
            continue
        groups = np.empty((len(basins), _CHANCE + 1))
        for group, basin in enumerate(basins):
            place[basin] = group
            for column in range(SQUARE + 1):
                groups[group, column] = borders.inside[basin, column]
            groups[group, _WIDTH] = basin_width(groups[group, VOLUME], groups[group, ROWS])
            _refresh(groups, group)
        lists = list_borders(borders, border_starts, basins, place)
        first_group = len(place) + first_merge
        _merge_all(groups, lists, basins.astype(np.int64), first_group, degree, weights, children[first_merge:])


@kernel
def _merge_all(
    groups: np.ndarray,
    lists: Lists,
    node: np.ndarray,
    first_group: int,
    degree: float,
    weights: MergeWeights,
    children: np.ndarray,
) -> None:
    count, made = len(groups), 0
    owner, slot = np.arange(count), np.full(count, -1, np.int32)
    others, sums = np.empty(count, np.int32), np.empty((count, 2), np.float32)
    heap, fresh = [(0.0, 0)][:0], 0
    while made < count - 1:
        a = fresh if fresh < count else heapq.heappop(heap)[1]
        fresh += 1
        while owner[a] == a and made < count - 1:
            least, best = np.inf, 0
            for i in range(touching(lists, a, owner, slot, others, sums)):
                value = _separateness(groups, a, np.uint32(others[i]), sums[i, 0], sums[i, 1] + _TINY, degree, weights)
                least, best = (value, i) if value < least else (least, best)
            if fresh <= count or (heap and least > heap[0][0]):
                heapq.heappush(heap, (least, a))
                break
            b, tie = others[best], sums[best, 0]
            rows_a, rows_b = groups[a, ROWS], groups[b, ROWS]
            children[made, int(rows_a > rows_b)], children[made, int(rows_a <= rows_b)] = node[a], node[b]
            groups[a, _WIDTH] = merged_width(tie, groups[a, _WIDTH], rows_a, groups[b, _WIDTH], rows_b)
            for column in range(SQUARE + 1):
                groups[a, column] += groups[b, column]
            _refresh(groups, a)
            join_lists(lists, a, b)
            owner[b], node[a], made = a, first_group + made, made + 1
