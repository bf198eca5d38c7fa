"""The sparse neighbour graph that every method reads."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.prepare.space import Space
from peakline_engine.runtime.runner import block_ranges

_SAMPLE_ROWS = 20_000
_PILE_RATIO, _PILE_NEIGHBOURS = 64, 15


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
    def capped_weights(self) -> np.ndarray:
        """The weights, each held to a multiple of its neighbours' median.

        One row with a great many copies would otherwise set the scale of every density and size.
        """
        capped, heavy = self.weights.copy(), np.flatnonzero(self.weights > _PILE_RATIO * self.weights.min())
        for start, stop in block_ranges(len(heavy), 65536):
            rows = heavy[start:stop]
            usual = np.median(self.weights[self.neighbours[rows, :_PILE_NEIGHBOURS]], axis=1)
            capped[rows] = np.minimum(capped[rows], _PILE_RATIO * usual)
        return capped

    @property
    def piles(self) -> np.ndarray:
        """Whether each row far outweighs its neighbours, which makes it a group by itself."""
        return self.weights > self.capped_weights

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
