"""Step 1: weigh the graph's ties, and let each row climb to a density peak. The rows of a peak are its basin."""

from typing import NamedTuple

import numpy as np

from peakline_engine.graph import Graph
from peakline_engine.jit import kernel
from peakline_engine.parts.density import intrinsic_dimension, log_density
from peakline_engine.parts.grouping import group_rows, number_owners
from peakline_engine.runner import Runner

_SCALE_NEIGHBOURS = 10
_ONE_WAY = 0.3  # what a tie counts if the neighbour does not return it
_WEAKEST_TIE = 1e-12
_DEEPEST_DROP = 2  # under its neighbours' density, so that an outlier does not sway its basin's sums
_DENSITY_RANGE = 70  # its exponential must fit a float32
_SLOTS = 4096


class Basins(NamedTuple):
    ties: np.ndarray  # float32, one for each neighbour; 0 for those too far to be linked
    own_density: np.ndarray  # its log
    density: np.ndarray  # the same, evened out over the ties
    dimension: float
    of_row: np.ndarray
    starts: np.ndarray  # where each basin's rows begin in `members`
    members: np.ndarray
    peaks: np.ndarray


def find_basins(graph: Graph, reach: float, runner: Runner, climb: bool = True) -> Basins:
    """Rows farther apart than `reach` get no tie. Without `climb`, each row is a basin."""
    rows, dimension = len(graph), intrinsic_dimension(graph)
    own = log_density(graph, dimension, runner)
    usual = np.sort(own[:: 1 + rows // 256])
    own = np.clip(own - usual[len(usual) // 2], -_DENSITY_RANGE, _DENSITY_RANGE)
    scales, density = np.empty((rows, 3), np.float32), np.empty(rows, np.float32)
    ties, parent = np.empty(graph.neighbours.shape, np.float32), np.empty(rows, np.int32)
    runner.blocks(_scale, rows, graph.distances, own, scales, size=65536)
    sharpness = max(1, dimension / 2) ** 0.5  # distances differ less in many dimensions
    with runner.until(0.4):
        runner.blocks(_tie, rows, graph.neighbours, graph.distances, reach, sharpness, scales, ties, density)
    # Fewer choices give smaller basins, which stray less across the close borders of many dimensions.
    nearest = min(4 if dimension < 3 else 2, max(1, graph.neighbours.shape[1] // 3)) * climb
    runner.blocks(_climb, rows, graph.neighbours, nearest, ties, density, parent, size=65536)
    peaks, basin = np.flatnonzero(parent == np.arange(rows, dtype=np.int32)), number_owners(parent)
    starts, members = group_rows(basin, len(peaks))
    return Basins(ties, own, density, dimension, basin, starts, members, peaks)


@kernel
def _scale(start: int, stop: int, distances: np.ndarray, own: np.ndarray, scales: np.ndarray) -> None:
    """Side by side, what a tie needs of each row: one over its usual distance, its farthest one, and its density."""
    count = min(_SCALE_NEIGHBOURS, distances.shape[1])
    for row in range(start, stop):
        total = 0.0
        for rank in range(count):
            total += distances[row, rank]
        scales[row, 0], scales[row, 1], scales[row, 2] = count / total, distances[row, -1], own[row]


@kernel
def _tie(
    start: int,
    stop: int,
    neighbours: np.ndarray,
    distances: np.ndarray,
    reach: float,
    sharpness: float,
    scales: np.ndarray,
    ties: np.ndarray,
    density: np.ndarray,
) -> None:
    """A self-tuning kernel times the cube of the share of common neighbours."""
    k = neighbours.shape[1]
    known = np.zeros(_SLOTS, np.uint8)  # a small hash set: the odd clash adds one common neighbour
    for row in range(start, stop):
        for rank in range(k):
            known[neighbours[row, rank] & (_SLOTS - 1)] = 1
        known[row & (_SLOTS - 1)] = 1
        total, around = 1e-30, 1e-30 * scales[row, 2]
        for rank in range(k):
            other, distance, common = np.uint32(neighbours[row, rank]), distances[row, rank], 1
            for place in range(k):
                common += known[np.uint32(neighbours[other, place]) & np.uint32(_SLOTS - 1)]
            share, square = common / (k + 1), (distance * scales[row, 0]) * (distance * scales[other, 0])
            closeness = np.exp(-(square if sharpness == 1 else square ** np.float32(sharpness)))
            closeness *= 1 if distance <= scales[other, 1] else _ONE_WAY
            tie = ties[row, rank] = (closeness * share * share * share + _WEAKEST_TIE) * (distance <= reach)
            total, around = total + tie, around + tie * scales[other, 2]
        density[row] = max((scales[row, 2] + around / total) / 2, around / total - _DEEPEST_DROP)
        for rank in range(k):
            known[neighbours[row, rank] & (_SLOTS - 1)] = 0
        known[row & (_SLOTS - 1)] = 0


@kernel
def _climb(
    start: int,
    stop: int,
    neighbours: np.ndarray,
    nearest: int,
    ties: np.ndarray,
    density: np.ndarray,
    parent: np.ndarray,
) -> None:
    """Each row follows its strongest tie to a denser row among its nearest few."""
    for row in range(start, stop):
        parent[row], strongest = row, 0.0
        for rank in range(nearest):
            other = neighbours[row, rank]
            uphill = density[other] > density[row] or (density[other] == density[row] and other < row)
            if uphill and ties[row, rank] > strongest:
                parent[row], strongest = other, ties[row, rank]
