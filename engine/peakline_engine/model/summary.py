"""Numbers a partition's clusters by the weight of their members, and finds their centres, radii and typical rows."""

import numpy as np

from peakline_engine.kernels.grouping import group_rows, sum_by
from peakline_engine.kernels.jit import kernel, summing_kernel
from peakline_engine.methods.base import Method, Partition
from peakline_engine.methods.shared.labelling import heaviest
from peakline_engine.model.fitted import Clusters
from peakline_engine.neighbours.nearest import nearest_among
from peakline_engine.prepare.space import Arrays, Space, locate, squared_distance
from peakline_engine.runtime.runner import Runner

REPRESENTATIVES = 5
_CANDIDATES = 32
_MOST_NOISE_CONFIDENCE = 0.25


def summarise(space: Space, weights: np.ndarray, partition: Partition, method: Method, runner: Runner) -> Clusters:
    """A cluster without members is none, unless it makes up a given count. With no cluster, every label is -1."""
    given, noise = partition.labels.astype(np.int32, copy=False), partition.noise
    border = np.zeros(len(space), bool) if partition.border is None else partition.border
    confidence = doubt_noise(np.asarray(partition.confidence, np.float32), noise)
    if noise.all():
        nobody, no_rows = np.full(len(space), -1, np.int32), np.empty((0, REPRESENTATIVES), np.int64)
        none, no_links = np.empty(0), np.empty((0, 4))
        return Clusters(nobody, noise, border, np.zeros_like(confidence), no_rows, none, no_links, none)

    masses = sum_by(given, weights * ~noise)
    kept = (np.bincount(given) if method.n_clusters else masses) > 0
    order = heaviest(masses)
    by_mass = order[kept[order]]
    numbers = np.full(len(masses), -1, np.int32)
    numbers[by_mass] = np.arange(len(by_mass))
    labels, count = numbers[given], len(by_mass)
    if len(orphans := np.flatnonzero(labels < 0)):
        nearest, _ = nearest_among(space, np.flatnonzero(~noise), orphans, method.search, runner)
        labels[orphans], confidence[orphans] = labels[nearest], 0

    starts, members = group_rows(np.where(noise, -1, labels), count)
    if (all_noise := starts[1:] == starts[:-1]).any():
        starts, members = group_rows(np.where(noise & ~all_noise[labels], -1, labels), count)
    typical, radii = np.empty((count, REPRESENTATIVES), np.int64), np.empty(count)
    typical[:, 0] = -1 if partition.peaks is None else partition.peaks[by_mass]
    size = 1 + count * 16384 // len(space)
    runner.blocks(_describe, count, space.arrays, weights, starts, members, typical, radii, size=size)
    linkage = np.empty((0, 4)) if partition.linkage is None else _renumbered(partition.linkage, by_mass)
    stability = partition.stability
    if stability is None:
        stability = np.bincount(given, confidence) / np.maximum(np.bincount(given), 1)
    return Clusters(labels, noise, border, confidence, typical, radii, linkage, stability[by_mass])


def doubt_noise(confidence: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """A noise row's label only names a cluster near it, however well its neighbours agree."""
    return np.where(noise, np.minimum(confidence, _MOST_NOISE_CONFIDENCE), confidence)


@kernel
def _renumbered(linkage: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """SciPy's matrix over the `kept` clusters alone, numbered in that order."""
    before, count = len(linkage) + 1, len(kept)
    numbers, sizes, merges = np.full(2 * before - 1, -1), np.ones(2 * count - 1), np.empty((count - 1, 4))
    for number, cluster in enumerate(kept):
        numbers[cluster] = number
    group = count
    for step in range(len(linkage)):
        a, b = numbers[int(linkage[step, 0])], numbers[int(linkage[step, 1])]
        if a < 0 or b < 0:
            numbers[before + step] = max(a, b)
            continue
        merge, numbers[before + step], sizes[group] = merges[group - count], group, sizes[a] + sizes[b]
        merge[0], merge[1], merge[2], merge[3] = a, b, linkage[step, 2], sizes[group]
        group += 1
    return merges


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
    """Write each cluster's typical rows and radius. A missing centre becomes the member nearest the mean."""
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
