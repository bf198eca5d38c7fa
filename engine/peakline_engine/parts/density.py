"""Local density and intrinsic dimension, from the distances to each row's neighbours."""

import numpy as np

from peakline_engine.graph import Graph

_SAMPLE_ROWS = 20_000


def intrinsic_dimension(graph: Graph) -> float:
    """How many dimensions the rows fill, judged by how fast the neighbour count grows with distance."""
    distances = graph.distances[:: 1 + len(graph) // _SAMPLE_ROWS]
    k = distances.shape[1]
    if k < 3:
        return 1.0
    growth = np.log(distances[:, -1:] / distances[:, k // 4 : -1]).mean(dtype=np.float64)
    expected = np.log(k / np.arange(k // 4 + 1, k)).mean()
    return float(np.clip(expected / max(growth, 1e-9), 1, 50))


def log_density(graph: Graph, dimension: float) -> np.ndarray:
    """The log of each row's density, up to a constant."""
    copies = graph.weights / graph.weights.min()
    return np.log(copies) - min(dimension, 4) * np.log(graph.distances.mean(1, dtype=np.float64))
