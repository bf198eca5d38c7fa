"""Numbers a partition's clusters, largest first, and finds their centres and radii."""

from typing import NamedTuple

import numpy as np

from peakline_engine.graph import Graph
from peakline_engine.jit import kernel
from peakline_engine.methods.base import Partition
from peakline_engine.rows.space import Arrays, squared_distance
from peakline_engine.runner import Runner


class Clusters(NamedTuple):
    labels: np.ndarray  # of the graph's points
    centres: np.ndarray  # points of the graph
    radii: np.ndarray


def summarise(graph: Graph, partition: Partition, runner: Runner) -> Clusters:
    masses = np.bincount(partition.labels, graph.weights)
    by_size = np.argsort(-masses, kind="stable")[: np.count_nonzero(masses)]
    numbers = np.empty(len(masses), np.int32)
    numbers[by_size] = np.arange(len(by_size))
    labels, count = numbers[partition.labels], len(by_size)

    all_noise = np.bincount(labels[~partition.noise], minlength=count) == 0
    starts, members = _members(labels, ~partition.noise | all_noise[labels], count)
    centres = np.full(count, -1) if partition.peaks is None else partition.peaks[by_size].astype(np.int64)
    radii, size = np.empty(count), 1 + count * 16384 // len(graph)
    runner.blocks(_describe, count, graph.space.arrays, graph.weights, starts, members, centres, radii, size=size)
    return Clusters(labels, centres, graph.space.measure(radii))


@kernel
def _members(labels: np.ndarray, counted: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    starts, members = np.zeros(count + 2, np.int64), np.empty(len(labels), np.int32)
    for point in range(len(labels)):
        starts[labels[point] + 2] += counted[point]
    for cluster in range(count):
        starts[cluster + 2] += starts[cluster + 1]
    for point in range(len(labels)):
        if counted[point]:
            members[starts[labels[point] + 1]] = point
            starts[labels[point] + 1] += 1
    return starts, members


@kernel
def _describe(
    first: int,
    last: int,
    space: Arrays,
    weights: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    centres: np.ndarray,
    radii: np.ndarray,
) -> None:
    """Where a cluster has no centre yet, take the member nearest its mean: that lies on the cluster even for a ring."""
    source, rows, factors, stretch = space
    for cluster in range(first, last):
        own = members[starts[cluster] : starts[cluster + 1]]
        if centres[cluster] < 0:
            mean, mass, least = np.zeros((1, len(stretch))), 0.0, np.inf
            for point in own:
                mass += weights[point]
            for point in own:
                row, share = rows[point], weights[point] / mass * factors[point]
                for column in range(len(stretch)):
                    mean[0, column] += share * source[row, column]
            mean_space = (mean, np.zeros(1, np.int64), np.ones(1), stretch)
            for point in own:
                square = squared_distance(space, np.int64(point), mean_space, np.int64(0))
                if square < least:
                    centres[cluster], least = point, square
        farthest = 0.0
        for point in own:
            farthest = max(farthest, squared_distance(space, np.int64(point), space, centres[cluster]))
        radii[cluster] = np.sqrt(farthest)
