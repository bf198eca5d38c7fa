"""Exact search for few columns: a k-d tree whose nodes have 16 children, tested in one vector step."""

from functools import cached_property
from typing import Self

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.simd import SIMD_WIDTH
from peakline_engine.neighbours.index import Found, Index
from peakline_engine.neighbours.tree_order import tree_order
from peakline_engine.neighbours.tree_walk import walk
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import Runner

_REGION_POINTS = SIMD_WIDTH**4


class Tree(Index):
    """Leaves are runs of 16 points in tree order. Node 0 is the root, and each level follows the one above."""

    block_rows = 4096

    def __init__(self, space: Space, k: int, runner: Runner) -> None:
        points, self.order = tree_order(space, runner)
        self.space = space.holding(points)
        self.starts = np.append(np.arange(0, len(points), _REGION_POINTS), len(points))
        self._region_boxes: tuple[np.ndarray, np.ndarray] | None = None  # set in a restricted index
        self._nodes = _build(points)

    def search_block(self, queries: Space, own: np.ndarray, k: int, hints: np.ndarray | None = None) -> Found:
        points, found = queries.take(slice(None)), Found.empty(len(queries), k)
        walk(*self._nodes, points, own, found.points, found.squares)
        if self._region_boxes and hints is None:
            return found._replace(wanted=_reaching(points, found.squares[:, -1], *self._region_boxes))
        return found

    def restricted(self, regions: np.ndarray, points: np.ndarray) -> Self:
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
        """A restricted index builds its nodes on the machine that searches it."""
        return _build(self.space.take(slice(None)))


def _reaching(points: np.ndarray, squares: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The pairs of a point and a box that lies within its squared distance."""

    def gaps(least: np.ndarray, most: np.ndarray, boxes: np.ndarray | slice) -> np.ndarray:
        return (np.maximum(np.maximum(low[boxes] - most, least - high[boxes]), 0) ** 2).sum(axis=-1) * (1 - 1e-12)

    near = np.flatnonzero(gaps(points.min(axis=0), points.max(axis=0), slice(None)) <= squares.max())
    rows, boxes = np.nonzero(gaps(points[:, None], points[:, None], near) <= squares[:, None])
    return np.array([rows, near[boxes]])


@kernel
def _build(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The leaves' points, the boxes of each node's children, and each node's first child. The padding is infinite."""
    columns, levels = points.shape[1], [_bounds(points, points)]
    while len(levels[-1][0]) > SIMD_WIDTH:
        levels.append(_bounds(*levels[-1]))
    leaves, nodes = np.full((len(levels[0][0]), columns, SIMD_WIDTH), np.inf), 1
    for i in range(len(points)):
        for column in range(columns):
            leaves[i // SIMD_WIDTH, column, i % SIMD_WIDTH] = points[i, column]
    for low, _ in levels[1:]:
        nodes += len(low)
    boxes, first_child, above = np.full((nodes, columns, 2, SIMD_WIDTH), np.inf), np.empty(nodes, np.int64), 0
    for low, high in levels[::-1]:
        first = above - (-len(low) // SIMD_WIDTH)
        for i in range(len(low)):
            node, lane = above + i // SIMD_WIDTH, i % SIMD_WIDTH
            first_child[node] = first + i - lane
            for column in range(columns):
                boxes[node, column, 0, lane], boxes[node, column, 1, lane] = low[i, column], high[i, column]
        above = first
    return leaves, boxes, first_child


@kernel
def _bounds(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The box around each run of 16 boxes."""
    shape = (-(-len(low) // SIMD_WIDTH), low.shape[1])
    lowest, highest = np.full(shape, np.inf), np.full(shape, -np.inf)
    for i in range(len(low)):
        for column in range(low.shape[1]):
            lowest[i // SIMD_WIDTH, column] = min(lowest[i // SIMD_WIDTH, column], low[i, column])
            highest[i // SIMD_WIDTH, column] = max(highest[i // SIMD_WIDTH, column], high[i, column])
    return lowest, highest
