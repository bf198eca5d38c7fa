"""Exact search for few columns: a k-d tree whose nodes have 16 children, tested in one vector step."""

from functools import cached_property
from typing import Self

import numpy as np

from peakline_engine.jit import kernel
from peakline_engine.rows.space import Space
from peakline_engine.runner import Runner
from peakline_engine.search.index import Found, Index
from peakline_engine.search.lanes import LANES, first_lane, within
from peakline_engine.search.tree_order import tree_order
from peakline_engine.selection import sort_into, uint

_REGION_POINTS = LANES**4
_ANY_DISTANCE = 1e300  # finite, so that the infinite padding of leaves and nodes never matches


class Tree(Index):
    """Leaves are runs of 16 points in tree order. Node 0 is the root, and each level follows the one above."""

    block_rows = 2048

    def __init__(self, space: Space, k: int, runner: Runner) -> None:
        points, self.order = tree_order(space, runner)
        self.space = space.holding(points)
        self.starts = np.append(np.arange(0, len(points), _REGION_POINTS), len(points))
        self._region_boxes: tuple[np.ndarray, np.ndarray] | None = None  # only parts look beyond themselves
        self._nodes  # noqa: B018 (built before threads share it)

    def search_block(self, queries: Space, own: np.ndarray, k: int, hints: np.ndarray | None = None) -> Found:
        points, found = np.clip(queries.take(slice(None)), -1e140, 1e140), Found.empty(len(queries), k)
        _search(*self._nodes, points, own, found.points, found.squares)
        if self._region_boxes and hints is None:
            return found._replace(wanted=_reaching(points, found.squares[:, -1], *self._region_boxes))
        return found

    def part(self, regions: np.ndarray, points: np.ndarray) -> Self:
        part = object.__new__(type(self))
        part.space, part._region_boxes = self.space.subset(points), self._boxes_of_regions
        return part

    @cached_property
    def _boxes_of_regions(self) -> tuple[np.ndarray, np.ndarray]:
        low = high = self.space.take(slice(None))
        while len(low) >= len(self.starts):
            low, high = _bounds(low, high)
        return low, high

    @cached_property
    def _nodes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The leaves' points, the boxes of each node's children, and each node's first child."""
        low = high = points = self.space.take(slice(None))
        levels: list[np.ndarray] = []
        while not levels or len(levels[0]) > 1:
            low, high = _bounds(low, high)
            levels.insert(0, np.stack([_grouped(low, np.inf), _grouped(high, np.inf)], axis=2))
        next_levels = np.cumsum([len(level) for level in levels])
        children = [first + LANES * np.arange(len(level)) for first, level in zip(next_levels, levels, strict=True)]
        return _grouped(points, np.inf), np.concatenate(levels), np.concatenate(children)


def _reaching(points: np.ndarray, squares: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The pairs of a point and a box that lies within its squared distance."""

    def gaps(least: np.ndarray, most: np.ndarray, boxes: np.ndarray | slice) -> np.ndarray:
        return (np.maximum(np.maximum(low[boxes] - most, least - high[boxes]), 0) ** 2).sum(axis=-1) * (1 - 1e-12)

    near = np.flatnonzero(gaps(points.min(axis=0), points.max(axis=0), slice(None)) <= squares.max())
    rows, boxes = np.nonzero(gaps(points[:, None], points[:, None], near) <= squares[:, None])
    return np.array([rows, near[boxes]])


@kernel
def _grouped(points: np.ndarray, padding: float) -> np.ndarray:
    """As (group, column, lane)."""
    groups = np.full((-(-len(points) // LANES), points.shape[1], LANES), padding)
    for i in range(len(points)):
        for column in range(points.shape[1]):
            groups[i // LANES, column, i % LANES] = points[i, column]
    return groups


@kernel
def _bounds(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The box around each run of 16 boxes."""
    shape = (-(-len(low) // LANES), low.shape[1])
    lowest, highest = np.full(shape, np.inf), np.full(shape, -np.inf)
    for i in range(len(low)):
        for column in range(low.shape[1]):
            lowest[i // LANES, column] = min(lowest[i // LANES, column], low[i, column])
            highest[i // LANES, column] = max(highest[i // LANES, column], high[i, column])
    return lowest, highest


@kernel
def _search(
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
    crowded = 2 * k + 8
    squares, found = np.empty(crowded + LANES), np.empty(crowded + LANES, np.int32)
    best_squares, best = np.empty(crowded + LANES), np.empty(crowded + LANES, np.int32)
    slots = np.empty(2 * (crowded + LANES) + 2, np.int32)
    waiting, waiting_squares = np.empty(9 * LANES, np.int64), np.empty(9 * LANES)
    query, lanes = np.empty(columns), np.empty(LANES)
    margin, usual = (1.15 + 1.5 / np.sqrt(k)) ** min(1, 2 / columns), _ANY_DISTANCE
    for row in range(len(queries)):
        for column in range(columns):
            query[column] = queries[row, column]
        itself, count, attempt = own[row], uint(0), 0
        while count < uint(k) and attempt < 4:
            bound = min(usual * margin ** (1 + 2 * attempt), _ANY_DISTANCE) if attempt < 3 else _ANY_DISTANCE
            count, top, attempt = uint(0), uint(1), attempt + 1
            waiting[0], waiting_squares[0] = 0, 0.0
            while top > uint(0):
                top -= uint(1)
                node = waiting[top]
                if waiting_squares[top] > bound:
                    continue
                if node < len(boxes):
                    mask, first = within(boxes, node, query, bound, lanes), first_child[uint(node)]
                    nearest, least = top, np.inf
                    while mask:
                        lane = first_lane(mask)
                        mask &= mask - 1
                        waiting[top], waiting_squares[top] = first + np.int64(lane), lanes[lane]
                        nearest, least = (top, lanes[lane]) if lanes[lane] < least else (nearest, least)
                        top += uint(1)
                    if least < np.inf:  # the nearest child goes first
                        last = top - uint(1)
                        waiting[nearest], waiting[last] = waiting[last], waiting[nearest]
                        waiting_squares[nearest], waiting_squares[last] = waiting_squares[last], least
                    continue
                leaf = node - len(boxes)
                mask = within(leaves, leaf, query, bound, lanes)
                while mask:
                    lane = first_lane(mask)
                    mask &= mask - 1
                    point = leaf * LANES + np.int64(lane)
                    squares[count], found[count] = lanes[lane], point
                    count += uint(point != itself)
                if count >= uint(crowded):
                    sort_into(squares, found, np.int64(count), slots, best_squares, best)
                    for i in range(k):
                        squares[i], found[i] = best_squares[i], best[i]
                    count, bound = uint(k), best_squares[k - 1]
        sort_into(squares, found, np.int64(count), slots, best_squares, best)
        for i in range(k):
            neighbours[row, i], nearest_squares[row, i] = best[i], best_squares[i] if uint(i) < count else np.inf
        reach = nearest_squares[row, k - 1]
        usual = (usual + reach) / 2 if usual < 2 * reach else reach
