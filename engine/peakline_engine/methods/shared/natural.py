"""Natural neighbours: rows that list each other, at a list length that the rows themselves suggest."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner


def most_natural_eigenvalue(rows: int) -> int:
    """Among very many rows some outlier is always still being found, which says nothing of the others."""
    return 32 if rows <= 50_000 else 16


def natural_eigenvalue(graph: Graph, runner: Runner) -> int:
    """The list length at which one more neighbour reaches no row that was in nobody's list, or all are reached."""
    reached, count = np.zeros(len(graph), bool), 0
    most = min(most_natural_eigenvalue(len(graph)), graph.neighbours.shape[1])
    for length in range(1, most):
        reached[graph.neighbours[:, length - 1]] = True
        before, count = count, int(np.count_nonzero(reached))
        if count in (before, len(graph)):
            return length
        runner.report()
    return most


def mutual_neighbours(graph: Graph, k: int, runner: Runner) -> np.ndarray:
    """Each row's `k` nearest, with -1 in place of those that do not have it among theirs."""
    mutual = np.empty((len(graph), k), np.int32)
    runner.blocks(_keep_mutual, len(graph), graph.neighbours, mutual)
    return mutual


@kernel
def _keep_mutual(start: int, stop: int, neighbours: np.ndarray, mutual: np.ndarray) -> None:
    k = mutual.shape[1]
    for row in range(start, stop):
        for place in range(k):
            other, listed = neighbours[row, place], False
            for back in range(k):
                listed |= neighbours[other, back] == row
            mutual[row, place] = other if listed else -1
