"""The sparse neighbour graph that every method reads."""

from dataclasses import dataclass

import numpy as np

from peakline_engine.rows.space import Space


@dataclass(frozen=True)
class Graph:
    """Distinct rows in a canonical order that keeps close rows together, each with its nearest others."""

    space: Space
    weights: np.ndarray  # float64: the copies of each row
    neighbours: np.ndarray  # int32, rows x k: nearest first, ties to the lower row, never the row itself
    distances: np.ndarray  # float32, rows x k: positive, in the space's units

    def __len__(self) -> int:
        return len(self.neighbours)
