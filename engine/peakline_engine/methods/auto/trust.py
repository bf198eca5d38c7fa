"""How sure each row's label is, and how much of each cluster another sample would show again."""

import numpy as np

from peakline_engine.kernels.grouping import sum_by
from peakline_engine.kernels.jit import kernel
from peakline_engine.methods.auto.cutting import Cuts, clusters, count_at
from peakline_engine.methods.auto.hierarchy import Hierarchy

_FINER, _COARSER = (-1, -2, -3, -4.5), (0.5, 1.5, 3)  # shifts of the bar, such as another sample brings about
_NO_EVIDENCE = -7.0  # weaker links lie in every cluster, and say nothing against it
_DOUBT_PER_SPARSENESS = 3  # a row at the limit of noise has half its confidence
_CONFIDENCE_PER_WHOLENESS = 0.3
# The powers whose product came closest to the Jaccard overlap of real clusters after a twentieth of the rows left.
_AGREEMENT, _WHOLENESS, _APARTNESS = 0.4, 0.12, 0.25


def in_tight_groups(tree: Hierarchy, labels: np.ndarray) -> np.ndarray:
    """Each row's confidence. A group may be a pair, so only the nearest other row counts, or a row's own copies."""
    return _confidence(np.maximum(_agreement(labels, tree.nearby, 1), np.bincount(labels)[labels] == 1))


def in_cut(tree: Hierarchy, cuts: Cuts, bar: float, cluster: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's confidence and each cluster's stability, where `bar` gives each leaf its `cluster`."""
    labels, sizes = cluster.take(tree.leaf), np.bincount(tree.leaf, minlength=len(cluster)) + 1e-9
    totals, agreement = sum_by(cluster, sizes), _agreement(labels, tree.nearby, tree.nearby.shape[1])

    def overlaps(shifts: tuple[float, ...]) -> np.ndarray:
        bars = np.maximum(np.add(bar, shifts), min(bar, _NO_EVIDENCE))
        return _overlaps(cuts.links, cuts.strengths, cuts.breakable, bars, sizes, totals[cluster])

    finer = overlaps(_FINER)
    stability = (
        (np.bincount(labels, agreement, len(totals)) / totals) ** _AGREEMENT
        * _best(finer, cluster) ** _WHOLENESS
        * _best(overlaps(_COARSER).mean(axis=0, keepdims=True), cluster) ** _APARTNESS
    )
    # The rows of a cluster's minor parts are the first to be something else, and a stray's label is only near it.
    central = (finer.mean(axis=0) ** _CONFIDENCE_PER_WHOLENESS * ~cuts.stray).astype(np.float32).take(tree.leaf)
    doubt = 1 + np.exp(_DOUBT_PER_SPARSENESS * tree.sparseness)
    return _confidence(agreement) * central * tree.closeness / doubt, stability


@kernel
def _overlaps(
    links: np.ndarray,
    strengths: np.ndarray,
    breakable: np.ndarray,
    bars: np.ndarray,
    sizes: np.ndarray,
    own: np.ndarray,
) -> np.ndarray:
    """At each bar, the Jaccard overlap of each leaf's cluster with its `own`. One holds the other."""
    overlaps = np.empty((len(bars), len(sizes)))
    for place, bar in enumerate(bars):
        other = clusters(links, breakable, count_at(strengths, breakable, bar))
        totals = sum_by(other, sizes)
        for leaf in range(len(sizes)):
            ratio = totals[other[leaf]] / own[leaf]
            overlaps[place, leaf] = min(ratio, 1 / ratio)
    return overlaps


@kernel
def _best(overlaps: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    """For each cluster, the best overlap among its leaves, as a mean over the bars."""
    total, most = np.zeros(cluster.max() + 1), np.empty(cluster.max() + 1)
    for at_bar in overlaps:
        most[:] = 0
        for leaf, overlap in enumerate(at_bar):
            most[cluster[leaf]] = max(most[cluster[leaf]], overlap)
        total += most
    return total / len(overlaps)


def _confidence(agreement: np.ndarray) -> np.ndarray:
    """The root lets a few neighbours of other clusters count."""
    return 1 - np.sqrt((1 - agreement) / 2)


@kernel
def _agreement(labels: np.ndarray, nearby: np.ndarray, count: int) -> np.ndarray:
    """The share of each row's first `count` nearby rows that are in its cluster."""
    shares = np.empty(len(labels), np.float32)
    for row, label in enumerate(labels):
        alike = 0
        for place in range(count):
            alike += labels[np.uint32(nearby[row, place])] == label
        shares[row] = alike / count
    return shares
