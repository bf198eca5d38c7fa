"""Local density, from the distances to each row's neighbours."""

import numpy as np

from peakline_engine.kernels.jit import summing_kernel
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner, block_size

_DENSITY_NEIGHBOURS = 15
_SHARING_NEIGHBOURS = 4  # a row's weight counts together with theirs, so that uneven weights make no peaks


def log_density(graph: Graph, runner: Runner) -> np.ndarray:
    """The log of each row's density, up to a constant, as float32."""
    density, tables = np.empty(len(graph), np.float32), (graph.neighbours, graph.distances, graph.weights)
    lightest, dimension = graph.weights.min(), min(graph.dimension, 4.0)
    runner.blocks(
        _log_density, len(graph), *tables, lightest, dimension, density, size=block_size(len(graph), 4096, 32768)
    )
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
