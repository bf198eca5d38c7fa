"""What the three searches have in common."""

from abc import ABC, abstractmethod

import numpy as np

from peakline_engine.rows.space import Space
from peakline_engine.runner import Runner

Neighbours = tuple[np.ndarray, np.ndarray]


class Index(ABC):
    """Finds nearest points. It numbers them in its own order: its point `i` is `order[i]` of the given space."""

    space: Space
    order: np.ndarray
    block_rows: int
    recall: float | None = None  # estimated on a sample; None where the search is exact

    @abstractmethod
    def __init__(self, space: Space, k: int, runner: Runner) -> None: ...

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
            block = slice(start, stop)
            self.search_block(queries.subset(block), own[block], neighbours[block], distances[block])

        if k:
            runner.blocks(fill, count, size=self.block_rows)
        return neighbours, distances

    @abstractmethod
    def search_block(self, queries: Space, own: np.ndarray, neighbours: np.ndarray, distances: np.ndarray) -> None:
        """Fill both outputs. `own` is the point that each query is, to be left out, or -1."""
