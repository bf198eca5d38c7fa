"""Local density and intrinsic dimension, from the distances to each row's neighbours."""

import numpy as np

from peakline_engine.graph import Graph
from peakline_engine.jit import summing_kernel
from peakline_engine.runner import Runner

_SAMPLE_ROWS = 20_000
_DENSITY_NEIGHBOURS = 15
_SHARING_NEIGHBOURS = 4  # a row's weight counts together with theirs, so that uneven weights make no peaks


def intrinsic_dimension(graph: Graph) -> float:
    """How many dimensions the rows fill, judged by how fast the neighbour count grows with distance."""
    distances = graph.distances[:: 1 + len(graph) // _SAMPLE_ROWS]
    k = distances.shape[1]
    if k < 3:
        return 1.0
    growth = np.log(distances[:, -1:] / distances[:, k // 4 : -1]).mean(dtype=np.float64)
    expected = np.log(k / np.arange(k // 4 + 1, k)).mean()
    return float(np.clip(expected / max(growth, 1e-9), 1, 50))


def log_density(graph: Graph, dimension: float, runner: Runner) -> np.ndarray:
    """The log of each row's density, up to a constant, as float32."""
    density, tables = np.empty(len(graph), np.float32), (graph.neighbours, graph.distances, graph.weights)
    runner.blocks(_log_density, len(graph), *tables, graph.weights.min(), min(dimension, 4.0), density, size=32768)
    return density


@summing_kernel
def _log_density(
    start: int,
    stop: int,
    neighbours: np.ndarray,
    distances: np.ndarray,
    weights: np.ndarray,
    lightest: float,
    dimension: float,
    density: np.ndarray,
) -> None:
    k = min(neighbours.shape[1], _DENSITY_NEIGHBOURS)
    near = min(k, _SHARING_NEIGHBOURS)
    for row in range(start, stop):
        mass, radius = weights[row], 0.0
        for rank in range(near):
            mass += weights[neighbours[row, rank]]
        for rank in range(k):
            radius += distances[row, rank]
        density[row] = np.log(mass / lightest) - dimension * np.log(radius / k)
