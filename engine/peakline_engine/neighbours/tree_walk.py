"""Finds a query's nearest points in the tree."""

import numpy as np

from peakline_engine.kernels.jit import inlined, kernel
from peakline_engine.kernels.selection import sort_into, sorting_room, uint
from peakline_engine.kernels.simd import SET_BITS, SIMD_WIDTH, append_set_bits, lowest_bit, squares_within

_LEVELS = 8  # enough for as many points as int32 can number
_ANY_DISTANCE = 1e300  # finite, so that the infinite padding of leaves and nodes never matches
_FARTHEST = 1e140  # so that a query's squares stay under that


@kernel
def walk(
    leaves: np.ndarray,
    boxes: np.ndarray,
    first_child: np.ndarray,
    queries: np.ndarray,
    own: np.ndarray,
    neighbours: np.ndarray,
    nearest_squares: np.ndarray,
) -> None:
    """Collect the points within a radius guessed from the queries before, then sort them.

    That is much cheaper than keeping a heap. A short guess is tried again, and a long one shrinks on the way.
    """
    k, columns = neighbours.shape[1], queries.shape[1]
    crowded = 2 * k + 4
    most = crowded + SIMD_WIDTH**2
    squares, found, room = np.empty(most), np.empty(most, np.int32), sorting_room(most)
    best_squares, best = np.empty(most), np.empty(most, np.int32)
    # For each level on the way down: the first child, those still to visit, and the squares to their boxes.
    firsts, waiting, gaps = np.empty(_LEVELS, np.int64), np.empty(_LEVELS, np.int64), np.empty(_LEVELS * SIMD_WIDTH)
    query, seen, matches = np.empty(columns), np.empty(SIMD_WIDTH**2), np.empty(SIMD_WIDTH, np.int64)
    margin, usual = 1.15 + 1.5 / np.sqrt(k), _ANY_DISTANCE
    for row in range(len(queries)):
        for column in range(columns):
            query[column] = min(max(queries[row, column], -_FARTHEST), _FARTHEST)
        count, attempt, guess = 0, 0, usual * margin
        while count < k and attempt < 4:
            bound = min(guess, _ANY_DISTANCE) if attempt < 3 else _ANY_DISTANCE
            count, level, node, attempt, guess = 0, 0, 0, attempt + 1, guess * margin * margin
            while node >= 0:
                near, first = (
                    squares_within(boxes, node, query, bound, gaps, level * SIMD_WIDTH),
                    first_child[uint(node)],
                )
                if first < len(boxes):
                    firsts[uint(level)], waiting[uint(level)], level = first, near, level + 1
                else:
                    _measure(leaves, first - len(boxes), near, query, own[row], bound, seen, matches)
                    count = _collect(first - len(boxes), near, seen, matches, squares, found, count)
                if count >= crowded:
                    sort_into(squares, found, count, room, best_squares, best)
                    for i in range(uint(k)):
                        squares[i], found[i] = best_squares[i], best[i]
                    count, bound = k, best_squares[k - 1]
                node, level = _next_node(firsts, waiting, gaps, level, bound)
        sort_into(squares, found, count, room, best_squares, best)
        for i in range(uint(k)):
            neighbours[row, i], nearest_squares[row, i] = best[i], best_squares[i]
        for i in range(count, k):
            nearest_squares[row, i] = np.inf
        reach = nearest_squares[row, k - 1]
        usual = (usual + reach) / 2 if usual < 2 * reach else reach


@inlined
def _measure(
    leaves: np.ndarray,
    first: int,
    near: int,
    query: np.ndarray,
    itself: int,
    bound: float,
    seen: np.ndarray,
    matches: np.ndarray,
) -> None:
    """The squares to the points of a node's near leaves, and each leaf's mask of those within the bound."""
    while near:
        lane, near = np.int64(lowest_bit(near)), near & (near - 1)
        own_bit = np.int64(first + lane == itself >> 4) << (itself & 15)
        matches[uint(lane)] = squares_within(leaves, first + lane, query, bound, seen, lane * SIMD_WIDTH) & ~own_bit


@inlined
def _collect(
    first: int, near: int, seen: np.ndarray, matches: np.ndarray, squares: np.ndarray, found: np.ndarray, before: int
) -> int:
    """Append what `_measure` matched. Inside its loop, these stores would stall its loads."""
    count = before
    while near:
        lane, near = lowest_bit(near), near & (near - 1)
        count = append_set_bits(matches[lane], (first + np.int64(lane)) * SIMD_WIDTH, SET_BITS, found, count)
    for i in range(uint(before), uint(count)):
        squares[i] = seen[np.uint8(found[i])]  # a node has 256 points
    return count


@inlined
def _next_node(firsts: np.ndarray, waiting: np.ndarray, gaps: np.ndarray, level: int, bound: float) -> tuple[int, int]:
    """The nearest waiting box within the bound, from the deepest level that has one, or -1."""
    node = -1
    while level and node < 0:
        above = uint(level - 1)
        mask, least, nearest = waiting[above], np.inf, uint(0)
        while mask:
            lane, mask = lowest_bit(mask), mask & (mask - 1)
            gap = gaps[above * uint(SIMD_WIDTH) + lane]
            nearest, least = (lane, gap) if gap < least else (nearest, least)
        if least <= bound:
            node = firsts[above] + np.int64(nearest)
            waiting[above] ^= 1 << np.int64(nearest)
        else:
            level -= 1
    return node, level
