"""Weighted k-means for a few thousand points."""

import numpy as np

from peakline_engine.kernels.grouping import cluster_means
from peakline_engine.runtime.runner import Runner

_MOST_ROUNDS = 100


def kmeans(points: np.ndarray, weights: np.ndarray, count: int, restarts: int, runner: Runner) -> np.ndarray:
    """The labels of the best of several seeded runs. No cluster is empty."""
    random, padded = np.random.default_rng(0), _padded(points)
    weights = np.maximum(weights / weights.max(), 1e-20).astype(np.float32)
    runs = [_settle(padded, weights, _seeds(padded, weights, count, random), runner) for _ in range(restarts)]
    return min(runs, key=lambda run: run[0])[1]


def _padded(points: np.ndarray) -> np.ndarray:
    """With each point's squared length and a 1, so that one matrix product gives squared distances."""
    return np.column_stack([points, (points**2).sum(axis=1), np.ones(len(points))]).astype(np.float32)


def _squared_gaps(padded: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Points x centres. The centres' own padding is ignored."""
    probes = -2 * centres
    probes[:, -2], probes[:, -1] = 1, (centres[:, :-2] ** 2).sum(axis=1)
    return padded @ probes.T


def _seeds(padded: np.ndarray, weights: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Greedy k-means++: of a few points drawn by their squared distance from the seeds, the most useful joins them."""
    chosen, nearest, odds = [], np.full(len(padded), np.inf, np.float32), weights
    for _ in range(count):
        totals = np.cumsum(odds)
        drawn = np.searchsorted(totals, random.random(2 + int(np.log(count))) * totals[-1])
        with_each = np.minimum(_squared_gaps(padded, padded[drawn]).T, nearest, order="C")
        best = np.argmin(with_each @ weights)
        chosen.append(drawn[best])
        nearest = np.maximum(with_each[best], 0)
        odds = nearest * weights
    return padded[chosen]


def _settle(padded: np.ndarray, weights: np.ndarray, centres: np.ndarray, runner: Runner) -> tuple[float, np.ndarray]:
    """Lloyd's rounds, until the weighted sum of squares stops falling. Gives that sum and the labels."""
    before = np.inf
    for _ in range(_MOST_ROUNDS):
        runner.report()
        squares = _squared_gaps(padded, centres)
        labels = squares.argmin(axis=1)
        own = np.maximum(squares[np.arange(len(padded)), labels], 0)
        for empty in np.flatnonzero(np.bincount(labels, minlength=len(centres)) == 0):
            labels[np.argmax(np.where(np.bincount(labels)[labels] > 1, own, -1))] = empty
        if (cost := float(own @ weights)) >= before * (1 - 1e-4):
            break
        before, centres = cost, cluster_means(padded, weights, labels)
    return cost, labels
