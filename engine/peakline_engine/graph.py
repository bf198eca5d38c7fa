"""The sparse neighbour graph that every method reads."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peakline_engine.jit import kernel
from peakline_engine.rows.space import Space

_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Graph:
    """Distinct rows in a canonical order that keeps close rows together, each with its nearest others."""

    space: Space
    weights: np.ndarray  # float64: the copies of each row
    neighbours: np.ndarray  # int32, rows x k: nearest first, ties to the lower row, never the row itself
    distances: np.ndarray  # float32, rows x k: positive, in the space's units
    search: str = "auto"  # the caller's choice, which further searches among these rows follow too

    def __len__(self) -> int:
        return len(self.neighbours)

    @cached_property
    def dimension(self) -> float:
        """How many dimensions the rows fill, judged by how fast the neighbour count grows with distance."""
        k = self.distances.shape[1]
        if k < 3:
            return 1.0
        return min(max(_dimension(self.distances, 1 + len(self) // _SAMPLE_ROWS), 1.0), 50.0)


@kernel
def _dimension(distances: np.ndarray, step: int) -> float:
    k, rows = distances.shape[1], range(0, len(distances), step)
    growth, product = 1e-9, 1.0  # a product saves most of the logarithms
    for row in rows:
        for rank in range(k // 4, k - 1):
            product *= np.float64(distances[row, k - 1]) / distances[row, rank]
            if product > 1e200:
                growth, product = growth + np.log(product), 1.0
    return np.log(k / np.arange(k // 4 + 1, k)).sum() * len(rows) / (growth + np.log(product))
