"""The clusters on which several partitions agree. One run of Louvain ends in one of many optima that are as good."""

import numpy as np
from scipy.sparse import csr_array

from peakline_engine.kernels.grouping import without_gaps
from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.agglomeration import Merges

_AGREEMENT = 0.4


def consensus(partitions: list[np.ndarray], weights: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Small groups merge by average linkage while their rows are together in enough of the partitions.

    Each row then joins the merged group that it is most often with. The partitions' `weights` add up to 1.
    """
    counts = [int(labels.max()) + 1 for labels in partitions]
    clusters = np.column_stack(partitions) + np.cumsum([0, *counts[:-1]]).astype(np.int32)
    weight = np.repeat(weights, counts)
    together, sizes = _overlaps(group, clusters), np.bincount(group, np.ones(len(group)))
    merges = Merges(np.arange(len(sizes)))
    while True:
        pairs = (together * weight).tocsr() @ together.T
        partner, cost = _most_alike(pairs.indptr, pairs.indices, pairs.data, sizes)
        if np.isinf(cost.min()):
            break
        number = merges.round(partner, cost)
        together, sizes = _overlaps(np.arange(len(number)), number[:, None]).T @ together, np.bincount(number, sizes)
    shares = (together * weight / sizes[:, None]).tocsc()
    return without_gaps(_most_often_with(clusters, shares.indptr, shares.indices, shares.data, len(sizes)))


def _overlaps(group: np.ndarray, clusters: np.ndarray) -> csr_array:
    """For each group, how many of its rows each cluster has. A row has one in each column of `clusters`."""
    return csr_array((np.ones(clusters.size), (group.repeat(clusters.shape[1]), clusters.ravel())))


@kernel
def _most_alike(
    starts: np.ndarray, others: np.ndarray, pairs: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's partner and the inverse of their agreement, which is infinite if none has enough."""
    partner, cost = np.zeros(len(sizes), np.int32), np.full(len(sizes), np.inf)
    for group in range(len(sizes)):
        for entry in range(starts[group], starts[group + 1]):
            inverse = sizes[group] * sizes[others[entry]] / pairs[entry]
            if others[entry] != group and inverse < min(cost[group], 1 / _AGREEMENT):
                partner[group], cost[group] = others[entry], inverse
    return partner, cost


@kernel
def _most_often_with(
    clusters: np.ndarray, starts: np.ndarray, groups: np.ndarray, shares: np.ndarray, count: int
) -> np.ndarray:
    chosen, sums = np.empty(len(clusters), np.int32), np.zeros(count)
    for row, own in enumerate(clusters):
        most = 0.0
        for cluster in own:
            for entry in range(starts[cluster], starts[cluster + 1]):
                sums[groups[entry]] += shares[entry]
                if sums[groups[entry]] > most:
                    chosen[row], most = groups[entry], sums[groups[entry]]
        for cluster in own:
            for entry in range(starts[cluster], starts[cluster + 1]):
                sums[groups[entry]] = 0
    return chosen
