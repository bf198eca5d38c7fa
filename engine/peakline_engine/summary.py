"""Numbers a partition's clusters, heaviest first, and finds their centres, radii and typical members."""

import numpy as np

from peakline_engine.jit import summing_kernel
from peakline_engine.methods.base import Partition
from peakline_engine.model import Clusters
from peakline_engine.parts.grouping import group_rows, sum_by
from peakline_engine.parts.labelling import heaviest
from peakline_engine.rows.space import Arrays, Space, locate, squared_distance
from peakline_engine.runner import Runner

REPRESENTATIVES = 5
_CANDIDATES = 32


def summarise(space: Space, weights: np.ndarray, partition: Partition, runner: Runner) -> Clusters:
    masses = sum_by(partition.labels.astype(np.int32, copy=False), weights)
    order = heaviest(masses)
    by_mass = order[masses[order] > 0]
    numbers = np.empty(len(masses), np.int32)
    numbers[by_mass] = np.arange(len(by_mass))
    labels, count = numbers[partition.labels], len(by_mass)

    starts, members = group_rows(np.where(partition.noise, -1, labels), count)
    if (all_noise := starts[1:] == starts[:-1]).any():
        starts, members = group_rows(np.where(partition.noise & ~all_noise[labels], -1, labels), count)
    typical, radii = np.empty((count, REPRESENTATIVES), np.int64), np.empty(count)
    typical[:, 0] = -1 if partition.peaks is None else partition.peaks[by_mass]
    size = 1 + count * 16384 // len(space)
    runner.blocks(_describe, count, space.arrays, weights, starts, members, typical, radii, size=size)

    linkage = np.empty((0, 4)) if partition.linkage is None else partition.linkage.astype(np.float64)
    linkage[:, :2] = np.concatenate([numbers, np.arange(count, 2 * count)])[linkage[:, :2].astype(int)]
    border = np.zeros(len(space), bool) if partition.border is None else partition.border
    return Clusters(labels, partition.noise, border, np.asarray(partition.confidence, "f4"), typical, radii, linkage)


@summing_kernel
def _describe(
    first: int,
    last: int,
    space: Arrays,
    weights: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    typical: np.ndarray,
    radii: np.ndarray,
) -> None:
    """Where a cluster has no centre yet, take the member nearest its mean: that lies on the cluster even for a ring."""
    place, mean = np.empty(len(space[3])), np.empty(len(space[3]))
    for cluster in range(first, last):
        own = members[starts[cluster] : starts[cluster + 1]]
        if typical[cluster, 0] < 0:
            mean[:], mass, least = 0, 0.0, np.inf
            for point in own:
                mass += weights[point]
            for point in own:
                locate(space, point, place)
                share = weights[point] / mass
                for column in range(len(mean)):
                    mean[column] += share * place[column]
            for point in own:
                square = squared_distance(space, point, mean)
                if square < least:
                    typical[cluster, 0], least = point, square
        locate(space, typical[cluster, 0], place)
        farthest = 0.0
        for point in own:
            farthest = max(farthest, squared_distance(space, point, place))
        radii[cluster] = np.sqrt(farthest)
        _add_typical(space, own, typical[cluster])


@summing_kernel
def _add_typical(space: Arrays, members: np.ndarray, typical: np.ndarray) -> None:
    """After the centre, each next one is the candidate that brings the chosen nearest to all candidates."""
    count = min(_CANDIDATES, len(members))
    candidates, gaps, apart = np.empty(count, np.int64), np.empty(count), np.empty((count, count))
    coordinates = np.empty(len(space[3]))
    for i in range(count):
        candidates[i] = members[(2 * i + 1) * len(members) // (2 * count)]
        locate(space, candidates[i], coordinates)
        gaps[i] = np.sqrt(squared_distance(space, typical[0], coordinates))
        for j in range(i + 1):
            apart[i, j] = apart[j, i] = np.sqrt(squared_distance(space, candidates[j], coordinates))
    for place in range(1, len(typical)):
        best, most = -1, 0.0
        for i in range(count):
            gain = -0.999 * gaps[i]  # serving only itself counts for little, or outliers would be chosen
            for j in range(count):
                gain += gaps[j] - apart[i, j] if gaps[j] > apart[i, j] else 0.0
            if gain > most:
                best, most = i, gain
        typical[place] = typical[0] if best < 0 else candidates[best]
        for j in range(count):
            gaps[j] = min(gaps[j], apart[best, j])
