"""Sparse similarities whose scale follows the local spacing of the rows."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from peakline_engine.kernels.jit import inlined, kernel
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_LEAST_SIMILARITY = 1e-12


def local_similarity(
    graph: Graph, k: int, scales: np.ndarray, widening: Callable[[int, int], np.ndarray], runner: Runner
) -> sp.csr_array:
    """exp(-d² / (scale x scale x widening)) from each row to its `k` nearest. `widening` gives a block of rows."""
    rows, index = len(graph), sp.get_index_dtype(maxval=len(graph) * k)
    values, columns = np.empty((rows, k), np.float32), np.empty((rows, k), index)

    def fill(start: int, stop: int) -> None:
        columns[start:stop] = others = graph.neighbours[start:stop, :k]
        squares = graph.distances[start:stop, :k].astype(np.float64) ** 2
        exponents = squares / (scales[start:stop, None] * scales[others] * widening(start, stop))
        values[start:stop] = np.exp(-np.minimum(exponents, -np.log(_LEAST_SIMILARITY)))

    runner.blocks(fill, rows)
    return sp.csr_array((values.ravel(), columns.ravel(), k * np.arange(rows + 1, dtype=index)), (rows, rows))


@kernel
def shared_neighbours(
    start: int, stop: int, neighbours: np.ndarray, distances: np.ndarray, k: int, radius: float
) -> np.ndarray:
    """For each row and each of its `k` nearest, how many listed rows are closer than `radius` to both."""
    shared, marks = np.zeros((stop - start, k)), _no_marks(neighbours.shape[1])
    for row in range(start, stop):
        for place in range(neighbours.shape[1]):
            if distances[row, place] < radius:
                slot, mark = _find(marks, row, neighbours[row, place])
                marks[slot] = mark
        for edge in range(k):
            other, count = neighbours[row, edge], 0
            for place in range(neighbours.shape[1]):
                if distances[other, place] >= radius:
                    break
                slot, mark = _find(marks, row, neighbours[other, place])
                count += marks[slot] == mark
            shared[row - start, edge] = count
    return shared


@kernel
def two_hop_means(start: int, stop: int, neighbours: np.ndarray, k: int, values: np.ndarray) -> np.ndarray:
    """The mean value over each row, its `k` nearest and their `k` nearest, each counted once."""
    means, marks = np.empty(stop - start), _no_marks(k * k + k + 1)
    for row in range(start, stop):
        total, count = 0.0, 0
        for edge in range(k + 1):
            via = neighbours[row, edge] if edge < k else row
            for place in range(k + 1):
                other = neighbours[via, place] if place < k else via
                slot, mark = _find(marks, row, other)
                new = marks[slot] != mark
                marks[slot], total, count = mark, total + new * values[other], count + new
        means[row - start] = total / count
    return means


@kernel
def _no_marks(most: int) -> np.ndarray:
    """A hash set of (row, other) for rising rows. Marks of earlier rows count as free, so it is never cleared."""
    size = 4096
    while size < 2 * most:
        size *= 2
    return np.full(size, -1, np.int64)


@inlined
def _find(marks: np.ndarray, row: int, other: int) -> tuple[np.uint64, int]:
    """The slot that holds this pair or is free for it, and the pair's mark."""
    mark, last = (row << 32) + other, np.uint64(len(marks) - 1)
    slot = np.uint64(other * 40503) & last
    while np.uint64(marks[slot] ^ mark) - np.uint64(1) < np.uint64(0xFFFFFFFF):  # taken by another of this row's pairs
        slot = (slot + np.uint64(1)) & last
    return slot, mark
