"""Step 3: merge the two touching groups that look least separate, again and again."""

import heapq

import numpy as np

from peakline_engine.jit import inlined, kernel
from peakline_engine.methods.auto.borders import FLOOR, MOMENT, ROWS, SQUARE, TIE, VOLUME, Borders
from peakline_engine.parts.grouping import find_owner

_CORE, _WIDTH, _LOG_WIDTH, _LOG_VOLUME, _LOG_ROWS, _CHANCE = range(SQUARE + 1, SQUARE + 7)


@inlined
def core_density(volume: np.ndarray, moment: np.ndarray, square: np.ndarray) -> np.ndarray:
    """The log of the density at a group's core, from moments that no single row sways."""
    return 1.41 * np.log(square / moment) - 0.41 * np.log(moment / volume)


@inlined
def basin_width(volume: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """About the ties that would cross a line through a round basin."""
    return 1.08 * volume / np.sqrt(rows)


@inlined
def _refresh(groups: np.ndarray, group: int) -> None:
    groups[group, _CORE] = core_density(groups[group, VOLUME], groups[group, MOMENT], groups[group, SQUARE])
    groups[group, _LOG_WIDTH] = np.log(groups[group, _WIDTH])
    groups[group, _LOG_VOLUME] = np.log(2 * groups[group, VOLUME])
    groups[group, _LOG_ROWS] = np.log(groups[group, ROWS] / 50)
    groups[group, _CHANCE] = 1 / np.sqrt(groups[group, ROWS])


@inlined
def _separateness(groups: np.ndarray, a: int, b: int, tie: float, floor: float, degree: float, w: np.ndarray) -> float:
    log_tie = np.log(tie)
    valley = min(groups[a, _CORE], groups[b, _CORE]) - np.log(floor) + log_tie
    neck = min(groups[a, _LOG_WIDTH], groups[b, _LOG_WIDTH]) - log_tie
    isolation = min(groups[a, _LOG_VOLUME], groups[b, _LOG_VOLUME]) - log_tie
    return (
        w[0] * valley
        + w[1] * neck
        + w[2] * isolation
        + w[3] * abs(groups[a, _CORE] - groups[b, _CORE])
        + w[4] / np.sqrt(1 + tie / degree)
        + w[5] * max(groups[a, _CHANCE], groups[b, _CHANCE])
        + w[6] * min(groups[a, _LOG_ROWS], groups[b, _LOG_ROWS])
        + w[7] * max(groups[a, _LOG_ROWS], groups[b, _LOG_ROWS])
    )


@kernel
def merge(borders: Borders, weights: np.ndarray) -> np.ndarray:
    """The two groups of each merge, the one with fewer rows first. Merge `i` makes group `basins + i`."""
    inside, ends, across = borders
    count, degree = len(inside), 2 * inside[:, VOLUME].sum() / inside[:, ROWS].sum()
    groups = np.empty((count, _CHANCE + 1))
    for group in range(count):
        groups[group, : SQUARE + 1] = inside[group, : SQUARE + 1]
        groups[group, _WIDTH] = basin_width(inside[group, VOLUME], inside[group, ROWS])
        _refresh(groups, group)

    # Each group has a linked list of its borders. Every border stands in the lists of both its ends.
    head, tail, following = np.full(count, -1), np.full(count, -1), np.empty(2 * len(ends), np.int32)
    others, sums = np.empty(2 * len(ends), np.int32), np.empty((2 * len(ends), 2), np.float32)
    for entry in range(2 * len(ends)):
        border, group = entry // 2, ends[entry // 2, entry % 2]
        others[entry], following[entry], head[group] = ends[border, 1 - entry % 2], head[group], entry
        sums[entry, 0], sums[entry, 1] = across[border, TIE], across[border, FLOOR]

    owner, node, slot = np.arange(count), np.arange(count), np.full(count, -1)
    children, made = np.empty((count - 1, 2), np.int64), 0
    heap, fresh = [(0.0, 0)][:0], 0
    while fresh < count or heap:
        a = fresh if fresh < count else heapq.heappop(heap)[1]
        fresh += 1
        while owner[a] == a:
            entry, last = head[a], -1
            while entry >= 0:  # keep one entry for each touching group
                b = find_owner(owner, np.int64(others[entry]))
                if b != a and slot[b] < 0:
                    others[entry], slot[b], last = b, entry, entry
                else:
                    if b != a:
                        sums[slot[b], 0] += sums[entry, 0]
                        sums[slot[b], 1] += sums[entry, 1]
                    if last < 0:
                        head[a] = following[entry]
                    else:
                        following[last] = following[entry]
                entry = following[entry]
            tail[a], entry, least, b, tie = last, head[a], np.inf, -1, 0.0
            while entry >= 0:
                value = _separateness(groups, a, others[entry], sums[entry, 0], sums[entry, 1] + 1e-45, degree, weights)
                if value < least:
                    least, b, tie = value, others[entry], sums[entry, 0]
                slot[others[entry]], entry = -1, following[entry]
            if b < 0:
                break
            if fresh <= count or (heap and least > heap[0][0]):
                heapq.heappush(heap, (least, a))
                break
            rows_a, rows_b = groups[a, ROWS], groups[b, ROWS]
            children[made, int(rows_a > rows_b)], children[made, int(rows_a <= rows_b)] = node[a], node[b]
            groups[a, _WIDTH] = max(tie, (groups[a, _WIDTH] * rows_a + groups[b, _WIDTH] * rows_b) / (rows_a + rows_b))
            for column in range(SQUARE + 1):
                groups[a, column] += groups[b, column]
            _refresh(groups, a)
            owner[b], node[a], following[tail[a]], made = a, count + made, head[b], made + 1
    return children[:made]
