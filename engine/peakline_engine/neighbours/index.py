"""What the three searches have in common."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import Runner, block_size

Neighbours = tuple[np.ndarray, np.ndarray]


class Found(NamedTuple):
    """The nearest points of a block of queries."""

    points: np.ndarray  # int32, queries x k
    squares: np.ndarray  # float64; infinite where there were too few
    # The rest is for searching shard by shard.
    wanted: np.ndarray  # 2 x pairs: a query, and a region that may hold nearer points
    hints: np.ndarray  # for each query, what it learned that speeds its search of those regions

    @classmethod
    def empty(cls, queries: int, k: int) -> Self:
        shape = (queries, k)
        return cls(np.empty(shape, np.int32), np.empty(shape), np.empty((2, 0), np.int64), np.empty((queries, 0)))


class Index(ABC):
    """Finds nearest points. It numbers them in its own order: its point `i` is `order[i]` of the given space."""

    space: Space
    order: np.ndarray
    starts: np.ndarray  # of its regions, which are runs of close points, and then the end
    gaps: np.ndarray | None = None  # how far each region lies from those before it, if that is known
    block_rows: int
    recall: float | None = None  # estimated on a sample; None where the search is exact

    @abstractmethod
    def __init__(self, space: Space, k: int, runner: Runner) -> None: ...

    @abstractmethod
    def search_block(self, queries: Space, own: np.ndarray, k: int, hints: np.ndarray | None = None) -> Found:
        """`own` is the point that each query is, to be left out, or -1."""

    @abstractmethod
    def restricted(self, regions: np.ndarray, points: np.ndarray) -> Self:
        """An index of these regions alone, which hold these points. It copies little until it is pickled."""

    def search(self, k: int, runner: Runner, queries: Space | None = None) -> Neighbours:
        """The `k` nearest points (int32) and their distances (float32), nearest first and ties to the lower.

        `queries` share the given space's stretch. Without them, each point gets its nearest others.
        """
        if queries is None:
            return self._search(self.space, np.arange(len(self.space)), k, runner)
        return self._search(queries, np.full(len(queries), -1), k, runner)

    def _search(self, queries: Space, own: np.ndarray, k: int, runner: Runner) -> Neighbours:
        count = len(queries)
        neighbours, distances = np.empty((count, k), np.int32), np.empty((count, k), np.float32)

        def fill(start: int, stop: int) -> None:
            found = self.search_block(queries.subset(slice(start, stop)), own[start:stop], k)
            neighbours[start:stop] = found.points
            take_roots(0, stop - start, found.squares, distances[start:stop])

        if k:
            runner.blocks(fill, count, size=block_size(count, 256, self.block_rows))
        return neighbours, distances


@kernel
def take_roots(start: int, stop: int, squares: np.ndarray, distances: np.ndarray) -> None:
    """Distances are never 0, and have squares that float32 can hold."""
    for row in range(start, stop):
        for i in range(squares.shape[1]):
            square = squares[row, i] if squares[row, i] > 1e-36 else 1e-36
            distances[row, i] = np.sqrt(square if square < 1e36 else 1e36)
