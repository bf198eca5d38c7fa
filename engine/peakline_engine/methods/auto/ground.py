"""Finds a ground: sparse rows that have no peak of their own, and touch clumps that are far denser."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.hierarchy import FEWEST_ROWS
from peakline_engine.methods.shared.labelling import connected_parts
from peakline_engine.neighbours.graph import Graph

_SAMPLE_ROWS, _FEWEST_GROUND_ROWS = 4096, 40
_LEAST_GROUND_SHARE, _LEAST_CLUMP_SHARE = 0.12, 0.01  # of all rows
_FILLING = 0.85  # of a plane's dimension
# In deviations of log density above the ground's median:
_CLIPPING = 3.5  # up to here, a row belongs to the ground
_CONTRAST_DEVIATIONS = 6.0  # from here on, it is part of a clump
_EVEN = 0.5  # the most deviation of an even ground; sampling alone gives about 0.3
_FEWEST_CLUMPS = 2  # on an uneven ground, since one may be a flaw in a real cluster
_LINKS = 8  # of each row, for what touches


class Ground(NamedTuple):
    depth: np.ndarray  # for each row, how far its log density lies under the ground's top; -inf for other rows
    even: bool


def find_ground(graph: Graph, density: np.ndarray, least_contrast: float) -> Ground | None:
    """The sparsest level of log density that many rows share, if it lies `least_contrast` under clumps."""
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
    part = connected_parts(graph.neighbours[:, :_LINKS], dense.astype(np.int32))
    sizes, clump = np.bincount(part), np.bincount(part, density > clear) >= FEWEST_ROWS
    contacts = np.bincount(part, clump[part][graph.neighbours[:, :_LINKS]].any(axis=1))
    ground = (np.bincount(part, dense) == 0) & (contacts >= np.minimum(np.log(sizes + 1), 2**graph.dimension))
    if clump.sum() < (1 if deviation < _EVEN else _FEWEST_CLUMPS) or sizes @ ground < np.count_nonzero(~dense) / 2:
        return None
    # Chance raises a few rows of the ground above its top.
    aside = ground[part] | (dense & ~clump[part] & (sizes[part] < 2 * _LINKS))
    return Ground(np.where(aside, np.maximum(top - density, 0.1), -np.inf).astype(np.float32), deviation < _EVEN)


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
