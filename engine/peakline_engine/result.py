"""The engine's answer, in the caller's rows and units."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Clustering:
    labels: np.ndarray  # int32: a cluster for every row, 0 being the largest
    noise: np.ndarray  # bool, for every row
    centres: np.ndarray  # float64, clusters x columns
    centre_rows: np.ndarray  # int64: the input row that each centre is
    sizes: np.ndarray  # int64: the rows with each label, noise included
    radii: np.ndarray  # float64: from each centre to its farthest row that is not noise; metres under haversine
    chosen: dict[str, Any]  # method, neighbours, scale, search ("exact" or "approximate") and recall
    seconds: dict[str, float]  # by stage, in order
