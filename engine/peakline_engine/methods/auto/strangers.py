"""Finds the rows that belong to nothing among rows of many dimensions, where density says little."""

import numpy as np

from peakline_engine.kernels.jit import summing_kernel
from peakline_engine.methods.auto.communities.choice import are_tiles
from peakline_engine.methods.auto.ground import find_ground
from peakline_engine.methods.auto.silhouette import FAINT_SILHOUETTE, Silhouettes, sample_rows
from peakline_engine.methods.shared.density import log_density
from peakline_engine.neighbours.choice import MOST_TREE_COLUMNS
from peakline_engine.neighbours.graph import Graph
from peakline_engine.prepare.space import Arrays, squared_distance
from peakline_engine.runtime.runner import Runner

_NEIGHBOURS, _SAMPLE_ROWS = 6, 4096
_STRANGER_AFFINITY = 0.5  # of the affinity that a tenth of the rows pass
_CHANCE_AFFINITY = 4.5  # over the root of the columns: more than a random direction has with its nearest
_LEAST_CONTRAST = 4.0  # in log density over a ground. Loose topics are as even as a ground, but not that far down.
_MOSTLY = 0.8  # a cluster with this share of strangers is none


def strangeness(graph: Graph, labels: np.ndarray, runner: Runner) -> np.ndarray:
    """Above 0 for strangers, for a ground far under the clusters of `labels`, and for clusters of little else."""
    strange = _lack_of_affinity(graph, runner)
    wide = graph.space.columns > MOST_TREE_COLUMNS  # in fewer columns, a ground is set aside before all else
    ground = find_ground(graph, log_density(graph, runner), _LEAST_CONTRAST) if wide else None
    if ground and _is_one_cloud(graph, ground.depth > 0, labels, runner):
        strange = np.maximum(strange, ground.depth)
    return np.where((_shares(strange > 0, labels) > _MOSTLY)[labels], strange.clip(0.1), strange)


def _is_one_cloud(graph: Graph, flags: np.ndarray, labels: np.ndarray, runner: Runner) -> bool:
    """Whether the flagged rows have no clusters of their own, other than tiles that chance would give."""
    own = np.flatnonzero(_shares(flags, labels) > 0.5)
    if len(own) <= 1:
        return True
    rows = np.flatnonzero(flags & np.isin(labels, own))
    tile, space = np.searchsorted(own, labels[rows]).astype(np.int32), graph.space.subset(rows)
    silhouettes, each = Silhouettes(space, tile, sample_rows(space), runner), np.arange(len(own), dtype=np.int32)
    kept = np.mean(labels[graph.neighbours[rows, :_NEIGHBOURS]] == labels[rows, None])
    modularity = kept - 1 / silhouettes.effective_count(each)
    return silhouettes.of(each) < FAINT_SILHOUETTE and are_tiles(modularity, silhouettes.explained(each))


def _shares(flags: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.bincount(labels, flags) / np.maximum(np.bincount(labels), 1)


def _lack_of_affinity(graph: Graph, runner: Runner) -> np.ndarray:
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
