"""Let each row climb along its ties to a density peak. The rows of a peak are its basin."""

from typing import NamedTuple

import numpy as np

from peakline_engine.kernels.grouping import group_rows
from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.union_find import number_owners
from peakline_engine.methods.auto.density.ties import weigh_ties
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_OUTLIER_TIE = 1e-5
_DENSITY_RANGE = 70  # its exponential must fit a float32


class Basins(NamedTuple):
    ties: np.ndarray  # float32, one for each neighbour; 0 for those too far to be linked
    own_density: np.ndarray  # its log
    density: np.ndarray  # the same, evened out over the ties
    outlying: np.ndarray  # the rows that are hardly tied even to their nearest
    of_row: np.ndarray
    starts: np.ndarray  # where each basin's rows begin in `members`
    members: np.ndarray
    peaks: np.ndarray


def find_basins(graph: Graph, log_density: np.ndarray, reach: float, runner: Runner, climb: bool = True) -> Basins:
    """Rows farther apart than `reach` get no tie. Without `climb`, each row is a basin."""
    rows = len(graph)
    usual = np.sort(log_density[:: 1 + rows // 256])
    own = np.clip(log_density - usual[len(usual) // 2], -_DENSITY_RANGE, _DENSITY_RANGE)
    with runner.until(0.35):
        ties, density = weigh_ties(graph, own, reach, runner)
    # Fewer choices give smaller basins, which stray less across the close borders of many dimensions.
    nearest = min(4 if graph.dimension < 3 else 2, max(1, graph.neighbours.shape[1] // 3)) * climb
    parent, outlying = np.empty(rows, np.int32), np.empty(rows, bool)
    runner.blocks(_climb, rows, graph.neighbours, nearest, ties, density, parent, outlying, size=65536)
    peaks, basin = np.flatnonzero(parent == np.arange(rows, dtype=np.int32)), number_owners(parent)
    starts, members = group_rows(basin, len(peaks))
    return Basins(ties, own, density, outlying, basin, starts, members, peaks)


@kernel
def _climb(
    start: int,
    stop: int,
    neighbours: np.ndarray,
    nearest: int,
    ties: np.ndarray,
    density: np.ndarray,
    parent: np.ndarray,
    outlying: np.ndarray,
) -> None:
    """Each row follows its strongest tie to a denser row among its nearest few."""
    for row in range(start, stop):
        best, strongest, outlying[row] = row, np.float32(0), ties[row, 0] < _OUTLIER_TIE
        for rank in range(nearest):
            other = np.uint32(neighbours[row, rank])
            uphill = (density[other] > density[row]) | ((density[other] == density[row]) & (other < row))
            tie = ties[row, rank] * np.float32(uphill)
            best, strongest = best + (other - best) * (tie > strongest), max(tie, strongest)  # no branch to guess
        parent[row] = best
