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
        count = len(self.space if queries is None else queries)
        neighbours, distances = np.empty((count, k), np.int32), np.empty((count, k), np.float32)

        def fill(start: int, stop: int) -> None:
            block = slice(start, stop)
            if queries is None:
                self.search_block(self.space.subset(block), np.arange(start, stop), neighbours[block], distances[block])
            else:
                self.search_block(queries.subset(block), np.full(stop - start, -1), neighbours[block], distances[block])

        if k:
            runner.blocks(fill, count, size=self.block_rows)
        return neighbours, distances

    @abstractmethod
    def search_block(self, queries: Space, own: np.ndarray, neighbours: np.ndarray, distances: np.ndarray) -> None:
        """Fill both outputs. `own` is the point that each query is, to be left out, or -1."""
