"""From the cores of clusters to a label for every row, and to a wanted number of clusters."""

import numpy as np

from peakline_engine.kernels.jit import kernel
from peakline_engine.kernels.union_find import find_owner, number_owners
from peakline_engine.neighbours.graph import Graph
from peakline_engine.neighbours.nearest import nearest_among
from peakline_engine.runtime.errors import InvalidInput
from peakline_engine.runtime.runner import Runner

UNLABELLED = -1
_ROUNDING = 1 - 1e-9  # of sums of weights


def least_weight(graph: Graph, at_most: float | None = None) -> float:
    """What the core of a cluster must weigh, so that outliers do not become clusters."""
    usual = max(3, np.ceil(np.sqrt(len(graph)) / 2)) * graph.capped_weights.mean()
    return float(min(usual, at_most or usual)) * _ROUNDING


def vote(graph: Graph, labels: np.ndarray, voters: np.ndarray, k: int, runner: Runner) -> np.ndarray:
    """Give each unlabelled row the commonest label of its first `k` voters, or else that of the nearest labelled row.

    `voters` is a neighbour table in which -1 stands for nobody. A tie goes to the nearest of the tied voters.
    """
    voted = labels.astype(np.int64)
    runner.blocks(_tally, len(graph), voters, k, labels.astype(np.int64), int(labels.max()) + 1, voted)
    left = np.flatnonzero(voted == UNLABELLED)
    if len(left):
        voted[left] = voted[
            nearest_among(graph.space, np.flatnonzero(voted != UNLABELLED), left, graph.search, runner)[0]
        ]
    return voted


def heaviest(masses: np.ndarray) -> np.ndarray:
    """Places from heaviest to lightest. Masses that differ only by rounding keep their order."""
    return np.argsort(-(masses / masses.max()).astype(np.float32), kind="stable")


def keep_largest(
    graph: Graph, labels: np.ndarray, count: int | None, runner: Runner, least: float | None = None
) -> np.ndarray:
    """Keep the `count` heaviest clusters that weigh `least`. Each other one joins, whole, the closest kept one."""
    masses = np.bincount(labels, graph.weights)
    heavy = max(1, int(np.count_nonzero(masses >= (least or 0) * _ROUNDING)))
    count = count or heavy
    if count == heavy == len(masses):
        return labels
    if count > heavy:
        raise InvalidInput(
            "INVALID_OPTION",
            f"n_clusters is {count}, but this method finds only {heavy} and cannot split them: "
            "lower neighbours or min_cluster_size, or choose another method",
        )
    kept = np.isin(labels, heaviest(masses)[:count])
    strays = np.flatnonzero(~kept)
    found, distances = nearest_among(graph.space, np.flatnonzero(kept), strays, graph.search, runner)
    gaps, joined = np.full(len(masses), np.inf, np.float32), np.arange(len(masses))
    np.minimum.at(gaps, labels[strays], distances)
    closest = distances == gaps[labels[strays]]
    joined[labels[strays[closest]]] = labels[found[closest]]
    return joined[labels]


@kernel
def _tally(
    start: int, stop: int, voters: np.ndarray, k: int, labels: np.ndarray, count: int, voted: np.ndarray
) -> None:
    votes = np.zeros(count, np.int32)
    for row in range(start, stop):
        if labels[row] != UNLABELLED:
            continue
        for voter in voters[row, :k]:
            if voter >= 0 and labels[voter] != UNLABELLED:
                votes[labels[voter]] += 1
        most = 0
        for voter in voters[row, :k]:
            if voter >= 0 and labels[voter] != UNLABELLED:
                if votes[labels[voter]] > most:
                    voted[row], most = labels[voter], votes[labels[voter]]
                votes[labels[voter]] = 0


@kernel
def connected_parts(neighbours: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A number for each row, the same for those that links within one label connect."""
    owner = np.arange(len(labels))
    for row, label in enumerate(labels):
        for other in neighbours[row]:
            if labels[other] == label:
                owner[find_owner(owner, np.int64(row))] = find_owner(owner, np.int64(other))
    return number_owners(owner)


def meet(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The groups of rows that are together in both partitions."""
    return np.unique(a * np.int64(b.max() + 1) + b, return_inverse=True)[1].astype(np.int32)
