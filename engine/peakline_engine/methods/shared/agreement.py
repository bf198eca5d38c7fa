"""Confidence for methods that have none of their own."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.neighbours.graph import Graph
from peakline_engine.runtime.runner import Runner

_NEIGHBOURS = 15


def agreement(graph: Graph, labels: np.ndarray, runner: Runner) -> np.ndarray:
    """The share of each row and its nearest neighbours that have its label."""
    shares = np.empty(len(graph), np.float32)
    runner.blocks(_agreement, len(graph), graph.neighbours, labels.astype(np.int32), shares, size=32768)
    return shares


@kernel
def _agreement(start: int, stop: int, neighbours: np.ndarray, labels: np.ndarray, shares: np.ndarray) -> None:
    k = min(_NEIGHBOURS, neighbours.shape[1])
    for row in range(start, stop):
        alike = 1
        for i in range(k):
            alike += labels[neighbours[row, i]] == labels[row]
        shares[row] = alike / (k + 1)
