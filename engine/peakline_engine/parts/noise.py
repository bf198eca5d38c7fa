"""The rule by which rows are flagged as noise."""

import numpy as np

from peakline_engine.graph import Graph
from peakline_engine.parts.density import intrinsic_dimension, log_density
from peakline_engine.runner import Runner


def flag_noise(graph: Graph, labels: np.ndarray, runner: Runner, sensitivity: float = 1.0) -> np.ndarray:
    """Flag rows that are far sparser than their own cluster. A sensitivity of 0 flags nothing."""
    if sensitivity == 0:
        return np.zeros(len(graph), bool)
    density = log_density(graph, intrinsic_dimension(graph))
    runner.report()
    ranked = density[np.lexsort((density, labels))]
    sizes = np.bincount(labels)
    first = np.minimum(np.cumsum(sizes) - sizes, len(graph) - 1)
    median, upper = ranked[first + sizes // 2], ranked[first + (0.84 * sizes).astype(np.int64)]
    return density < (median - np.maximum(1, 6 * (upper - median)) / sensitivity)[labels]
