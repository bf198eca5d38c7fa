"""Rows that belong to no group at any level: an even ground under dense clusters, and strangers among wide rows."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.jit import kernel, summing_kernel
from peakline_engine.kernels.union_find import find_owner, number_owners
from peakline_engine.methods.auto.hierarchy import FEWEST_ROWS
from peakline_engine.methods.auto.silhouette import sample_rows
from peakline_engine.neighbours.graph import Graph
from peakline_engine.prepare.space import Arrays, squared_distance
from peakline_engine.runtime.runner import Runner

_SAMPLE_ROWS, _FEWEST_GROUND_ROWS, _LEAST_GROUND_SHARE = 4096, 40, 0.12
_CLIPPING = 3.5  # deviations of log density above the ground's median, up to which a row belongs to it
_CONTRAST_DEVIATIONS = 6.0  # from the ground's median up to a clump
_LEAST_CLUMP_SHARE = 0.01  # of all rows
_EVEN = 0.5  # the most deviation of an even ground; sampling alone gives about 0.3
_FILLING = 0.85
_FEWEST_CLUMPS = 2  # on an uneven ground, since one may be a flaw in a real cluster
_LINKS = 8  # of each row, for what touches
_STRANGER_AFFINITY = 0.5  # of the affinity that a tenth of the rows pass
_CHANCE_AFFINITY = 4.5  # over the root of the columns: more than a random direction has with its nearest
_AFFINITY_NEIGHBOURS = 6


class Ground(NamedTuple):
    depth: np.ndarray  # for each row, how far its log density lies under the ground's top; -inf for other rows
    even: bool


def find_ground(graph: Graph, density: np.ndarray, least_contrast: float) -> Ground | None:
    """A ground is the sparsest level of density that many rows share. It touches clumps that are far denser."""
    if graph.dimension < _FILLING * min(graph.space.columns, 2):
        return None  # curves are no ground
    sample = np.sort(density[:: 1 + len(graph) // _SAMPLE_ROWS]).astype(np.float64)
    median, deviation, count = _sigma_clip(sample)
    top = median + _CLIPPING * deviation
    clear = median + max(least_contrast, _CONTRAST_DEVIATIONS * deviation)
    if count < max(_FEWEST_GROUND_ROWS, _LEAST_GROUND_SHARE * len(sample)):
        return None
    if np.count_nonzero(sample > clear) < _LEAST_CLUMP_SHARE * len(sample):
        return None
    dense = density > top
    part = _parts(graph.neighbours, dense)
    sizes, clump = np.bincount(part), np.bincount(part, density > clear) >= FEWEST_ROWS
    contacts = np.bincount(part, clump[part][graph.neighbours[:, :_LINKS]].any(axis=1))
    ground = (np.bincount(part, dense) == 0) & (contacts >= np.minimum(np.log(sizes + 1), 2**graph.dimension))
    if clump.sum() < (1 if deviation < _EVEN else _FEWEST_CLUMPS) or sizes @ ground < np.count_nonzero(~dense) / 2:
        return None
    # Chance raises a few rows of the ground above its top.
    aside = ground[part] | (dense & ~clump[part] & (sizes[part] < 2 * _LINKS))
    return Ground(np.where(aside, np.maximum(top - density, 0.1), -np.inf).astype(np.float32), deviation < _EVEN)


def strangeness(graph: Graph, runner: Runner) -> np.ndarray:
    """Above 0 for the rows whose nearest neighbours are hardly nearer than any other row."""
    points = graph.space.take(sample_rows(graph.space))
    mean = points.mean(axis=0)
    variance, affinity = np.square(points - mean).sum(axis=1).mean(), np.empty(len(graph), np.float32)
    runner.blocks(_affinity, len(graph), graph.space.arrays, graph.distances, mean, variance, affinity)
    usual = np.sort(affinity[:: 1 + len(graph) // _SAMPLE_ROWS])
    limit = min(_STRANGER_AFFINITY * usual[len(usual) * 9 // 10], _CHANCE_AFFINITY / graph.space.columns**0.5)
    return np.log(np.float32(limit) / affinity)


@kernel
def _sigma_clip(ascending: np.ndarray) -> tuple[float, float, int]:
    """The median, deviation and count of the lowest values that lie together, as astronomers measure the sky."""
    count, median, deviation = max(int(_LEAST_GROUND_SHARE * len(ascending)), 1), 0.0, 0.0
    while True:
        median, deviation = ascending[count // 2], (ascending[count * 5 // 6] - ascending[count // 6]) / 2
        reached = np.searchsorted(ascending, median + _CLIPPING * deviation)
        if reached <= count:
            return median, deviation, reached
        count = reached


@kernel
def _parts(neighbours: np.ndarray, dense: np.ndarray) -> np.ndarray:
    """The connected parts of the dense rows, and of the others."""
    owner = np.arange(len(dense))
    for row in range(len(dense)):
        for other in neighbours[row, :_LINKS]:
            if dense[row] == dense[other]:
                owner[find_owner(owner, np.int64(row))] = find_owner(owner, np.int64(other))
    return number_owners(owner)


@summing_kernel
def _affinity(
    start: int, stop: int, space: Arrays, distances: np.ndarray, mean: np.ndarray, variance: float, out: np.ndarray
) -> None:
    """The share of a row's mean squared distance to all rows that it saves with its nearest."""
    k = min(_AFFINITY_NEIGHBOURS, distances.shape[1])
    for row in range(start, stop):
        near = 0.0
        for rank in range(k):
            near += np.float64(distances[row, rank]) ** 2 / k
        out[row] = max(1 - near / (squared_distance(space, row, mean) + variance), 1e-3)
