"""Sets aside the rows that belong to nothing among rows of many dimensions, where density says little."""

import numpy as np

from peakline_engine.kernels.jit import summing_kernel
from peakline_engine.methods.auto.cutting import own_labels
from peakline_engine.methods.auto.ground import find_ground
from peakline_engine.methods.auto.hierarchy import Tree
from peakline_engine.methods.auto.silhouette import sample_rows
from peakline_engine.neighbours.choice import MOST_TREE_COLUMNS
from peakline_engine.neighbours.graph import Graph
from peakline_engine.prepare.space import Arrays, squared_distance
from peakline_engine.runtime.runner import Runner

_NEIGHBOURS, _SAMPLE_ROWS = 6, 4096
_STRANGER_AFFINITY = 0.5  # of the affinity that a tenth of the rows pass
_CHANCE_AFFINITY = 4.5  # over the root of the columns: more than a random direction has with its nearest
_LEAST_CONTRAST = 4.0  # in log density over a ground. Loose topics are as even as a ground, but not that far down.
_MOSTLY = 0.8  # a cluster with this share of strangers is none


def without_strangers(
    graph: Graph, tree: Tree, density: np.ndarray, aside: np.ndarray, runner: Runner
) -> tuple[Tree, np.ndarray]:
    """The tree in which strangers count for nothing, and `aside` with them."""
    labels, further = own_labels(tree), _strangeness(graph, runner)
    ground = find_ground(graph, density, _LEAST_CONTRAST) if graph.space.columns > MOST_TREE_COLUMNS else None
    if ground and np.count_nonzero(_shares(ground.depth > 0, labels) > 0.5) <= 1:  # or it has clusters of its own
        further = np.maximum(further, ground.depth)
    further = np.where((_shares(further > 0, labels) > _MOSTLY)[labels], further.clip(0.1), further)
    rows = tree.rows - np.bincount(tree.leaf, (further > 0) & (aside <= 0), len(tree.rows))
    return tree._replace(rows=rows.clip(0)), np.maximum(aside, further)


def _shares(flags: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.bincount(labels, flags) / np.maximum(np.bincount(labels), 1)


def _strangeness(graph: Graph, runner: Runner) -> np.ndarray:
    """Above 0 for the rows whose nearest neighbours are hardly nearer than any other row."""
    points = graph.space.take(sample_rows(graph.space))
    mean = points.mean(axis=0)
    variance, affinity = np.square(points - mean).sum(axis=1).mean(), np.empty(len(graph), np.float32)
    runner.blocks(_affinity, len(graph), graph.space.arrays, graph.distances, mean, variance, affinity)
    usual = np.sort(affinity[:: 1 + len(graph) // _SAMPLE_ROWS])
    limit = min(_STRANGER_AFFINITY * usual[len(usual) * 9 // 10], _CHANCE_AFFINITY / graph.space.columns**0.5)
    return np.log(np.float32(limit) / affinity)


@summing_kernel
def _affinity(
    start: int, stop: int, space: Arrays, distances: np.ndarray, mean: np.ndarray, variance: float, out: np.ndarray
) -> None:
    """The share of a row's mean squared distance to all rows that it saves with its nearest."""
    k = min(_NEIGHBOURS, distances.shape[1])
    for row in range(start, stop):
        near = 0.0
        for rank in range(k):
            near += np.float64(distances[row, rank]) ** 2 / k
        out[row] = max(1 - near / (squared_distance(space, row, mean) + variance), 1e-3)
