"""The engine's answers, in the caller's rows and units. The contract's messages have the same names."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True)
class Clustering:
    labels: np.ndarray  # int32: a cluster for every row, 0 having the heaviest members; -1 if all rows are noise
    noise: np.ndarray  # bool, for every row
    border: np.ndarray  # bool, for every row; False under methods without the notion
    confidence: np.ndarray  # float32 from 0 to 1, for every row
    density: np.ndarray | None  # for every row, with the option `decision_graph`
    separation: np.ndarray | None
    centres: np.ndarray  # float64, clusters x columns
    centre_rows: np.ndarray  # int64: the input row that each centre is
    representatives: np.ndarray  # int64, clusters x 5: typical input rows, the centre first
    sizes: np.ndarray  # int64: the rows with each label, noise included
    weights: np.ndarray  # float64: their total weight
    radii: np.ndarray  # float64: from each centre to its farthest row that is not noise; metres under haversine
    linkage: np.ndarray  # SciPy's matrix over the clusters; without rows under methods that have no hierarchy
    chosen: dict[str, Any]  # method, neighbours, scale, search, recall, and what the method chose
    seconds: dict[str, float]  # by stage, in order

    @property
    def members(self) -> np.ndarray:
        """int64: how many rows of each cluster are not noise."""
        return np.bincount(self.labels[~self.noise], minlength=len(self.sizes))

    @property
    def levels(self) -> list[int]:
        """Up to five counts of clusters that the data supports, coarse to fine."""
        return list(self.chosen.get("levels", [len(self.sizes)]))

    @property
    def level(self) -> int | None:
        """This result's position among the levels, or None if it was cut elsewhere."""
        return self.chosen.get("level") if "levels" in self.chosen else 0


class Assignment(NamedTuple):
    """For each new row: the nearest cluster or -1 if none exists, whether it is noise, and the confidence."""

    labels: np.ndarray
    noise: np.ndarray
    confidence: np.ndarray
