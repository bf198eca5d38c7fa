"""A cut-off distance, and the density within it, from the neighbour lists alone."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_LISTED_PAIRS = 4_000_000
_MOST_WITHIN = 64


def list_length(rows: int) -> int:
    """The neighbours that a density asks for: many while they are cheap."""
    return min(256, max(32, _LISTED_PAIRS // rows))


def cutoff_radius(graph: Graph, pair_share: float) -> float:
    """The distance that this share of all pairs is within, or less where the lists are too short for that."""
    within = min(pair_share * (len(graph) - 1), _MOST_WITHIN, graph.distances.shape[1] / 2)
    listed = graph.distances[:: 1 + graph.distances.size // (_LISTED_PAIRS // 4)]
    place = int(np.clip(round(within * len(listed)), 1, listed.size)) - 1
    return float(np.partition(listed, place, axis=None)[place])


def density_within(graph: Graph, radius: float, runner: Runner, *, gaussian: bool) -> np.ndarray:
    """The weight around each row, counted in lightest rows, less one for the row itself."""
    # Rounding to float32 keeps equal densities equal when all weights are multiplied by a constant.
    copies = np.minimum(graph.capped_weights / graph.weights.min(), 1e30).astype(np.float32)
    density, radius = np.empty(len(graph)), float(np.clip(radius, 1e-45, 1e45))
    runner.blocks(_sum_kernel, len(graph), graph.neighbours, graph.distances, copies, radius, gaussian, density)
    return density


@kernel
def _sum_kernel(
    start: int,
    stop: int,
    neighbours: np.ndarray,
    distances: np.ndarray,
    copies: np.ndarray,
    radius: float,
    gaussian: bool,
    density: np.ndarray,
) -> None:
    rows, k = neighbours.shape
    for row in range(start, stop):
        total = 0.0
        for place in range(k):
            ratio = distances[row, place] / radius
            if ratio >= (6 if gaussian else 1):
                break
            total += copies[neighbours[row, place]] * (np.exp(-(ratio**2)) if gaussian else 1.0)
        if k < rows - 1:
            # Where the list ends inside the kernel, the rest is taken to be an equally dense plane.
            # Otherwise all dense rows would tie.
            area = (distances[row, k - 1] / radius) ** 2
            total /= -np.expm1(-area) if gaussian else min(area, 1.0)
        density[row] = total + (copies[row] - 1.0)
